"""Writes synthetic Nsight Compute files, and looks into their reports."""

import csv
import io
import struct

DURATION = "gpu__time_duration.sum"
SCALE = "scale(float *, int)"
REDUCE = "void reduce<1, 2>(const float *)"
STALLED = "smsp__pcsamp_warps_issue_stalled_"

# id, section, label, unit and value as printed, base unit and value in it.
METRICS = [
    (DURATION, "GPU Speed Of Light Throughput", "Duration", "us", "336.70", "ns", 336700),
    ("gpc__cycles_elapsed.max", "GPU Speed Of Light Throughput", "Elapsed Cycles",
     "cycle", "505,649", "cycle", 505649),
    ("gpc__cycles_elapsed.avg.per_second", "GPU Speed Of Light Throughput", "SM Frequency",
     "Ghz", "1.50", "hz", 1.5e9),
    ("gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed",
     "GPU Speed Of Light Throughput", "Memory Throughput", "%", "53.25", "%", 53.25),
    ("dram__bytes.sum.per_second", "Memory Workload Analysis", "Memory Throughput",
     "Gbyte/s", "232.65", "byte/s", 232.65e9),
    ("sm__cycles_active.avg", "GPU and Memory Workload Distribution", "Average SM Active Cycles",
     "cycle", "2,048", "cycle", 2048),
    ("launch__registers_per_thread", "Launch Statistics", "Registers Per Thread",
     "register/thread", "64", "register/thread", 64),
    ("launch__shared_mem_per_block_static", "Launch Statistics", "Static Shared Memory Per Block",
     "Kbyte/block", "4.10", "byte/block", 4096),
    ("launch__shared_mem_per_block_dynamic", "Launch Statistics",
     "Dynamic Shared Memory Per Block", "byte/block", "512", "byte/block", 512),
]  # fmt: skip
LAUNCHES = [SCALE, REDUCE, SCALE]
HEADINGS = ["ID", "Process ID", "Process Name", "Host Name", "Kernel Name", "Context", "Stream",
            "Block Size", "Grid Size", "Device", "CC"]  # fmt: skip
DETAILS = ["Section Name", "Metric Name", "Metric Unit", "Metric Value", "Rule Name", "Rule Type"]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def framed(message):
    return struct.pack("<I", len(message)) + message


def metric(name_id, value, instances=()):
    total = field({str: 1, float: 3, int: 5}[type(value)], value)
    each = (field(3, field(1, field(5, at)) + field(2, field(5, n))) for at, n in instances)
    return field(1, name_id) + field(2, total) + b"".join(each)


def result(name, metrics):
    grid, block = (field(1, x) + field(2, y) + field(3, 1) for x, y in ((2000, 2), (256, 1)))
    named = field(5, "_Z1k") + field(7, name) + field(10, grid) + field(11, block)
    return named + b"".join(field(13, m) for m in metrics)


def block(names=(), results=(), sources=(), count_field=2):
    payload = b"".join(framed(message) for message in (*sources, *results))
    header = field(1, len(sources)) + field(count_field, len(results))
    header += field(4, b"".join(field(1, name) for name in names)) + field(5, len(payload))
    return framed(header + field(6, field(2, "secret-host"))) + payload


def report_of(*blocks, version=7):
    return b"NVR\0" + framed(field(1, version)) + b"".join(blocks)


def native():
    values = {row[0]: row[6] for row in METRICS}
    values["device__attribute_compute_capability_major"] = 8
    values["device__attribute_compute_capability_minor"] = 6
    values["breakdown:sm__throughput"] = "a,b"
    metrics = [metric(i, value) for i, value in enumerate(values.values())]
    first, *rest = (result(name, metrics + metrics[:1]) for name in LAUNCHES)
    source = field(4, b"\x7fELF")
    return report_of(block(sources=[source]), block(values, [first]), block(results=rest))


def table(rows, **options):
    out = io.StringIO()
    csv.writer(out, **{"quoting": csv.QUOTE_ALL, "lineterminator": "\n", **options}).writerows(rows)
    return out.getvalue()


def german(number):
    return number.translate(str.maketrans(".,", ",."))


def identity(number, name=SCALE):
    return [number, 77, "secret-app", "secret-host", name, 1, 7, "(256, 1, 1)", "(2000, 2, 1)", 0,
            "8.6"]  # fmt: skip


def raw_csv(local=str, metrics=METRICS, **options):
    rows = [HEADINGS + [m[0] for m in metrics], [""] * len(HEADINGS) + [m[3] for m in metrics]]
    rows += [identity(i, name) + [local(m[4]) for m in metrics] for i, name in enumerate(LAUNCHES)]
    return table(rows, **options)


def details_csv(local=str, named="{label}", metrics=METRICS, **options):
    rows = [HEADINGS + DETAILS]
    for i, name in enumerate(LAUNCHES):
        for id_, section, label, unit, value, *_ in metrics:
            shown = named.format(label=label, id=id_)
            rows.append([*identity(i, name), section, shown, unit, local(value), ""])
        rows.append([*identity(i, name), "SpeedOfLight", "", "", "", "SOLBottleneck", "OPT"])
    return table(rows, **options)


def gui_csv(local=str, **options):
    rows = [["ID", 0, 1, 2], ["Function Name", *"fff"], ["Demangled Name", *LAUNCHES]]
    rows += [["Process", *["[77] secret-app"] * 3], ["Grid Size", *[" 2000,    2,    1"] * 3]]
    rows += [["Block Size [block]", *["  256,    1,    1"] * 3]]
    rows += [["device__attribute_compute_capability_major", *"888"]]
    rows += [["device__attribute_compute_capability_minor", *"666"]]
    rows += [[f"{m[0]} [{m[3]}]", *[local(m[4]) + " {4}"] * 3] for m in METRICS]
    return table(rows, **{"quoting": csv.QUOTE_MINIMAL, **options})


def text(local=str, is_raw=False):
    def row(*cells):
        return "    {:<70} {:>15} {:>12}".format(*cells)

    ruler, header = (
        row("-" * 70, "-" * 15, "-" * 12),
        row("Metric Name", "Metric Unit", "Metric Value"),
    )
    lines = ["[77] secret-app@secret-host"]
    for name in LAUNCHES:
        lines.append(f"  {name} (2000, 2, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.6")
        if is_raw:
            lines += [header, ruler, *(row(m[0], m[3], local(m[4])) for m in METRICS), ""]
            continue
        for _, section, label, unit, value, *_ in METRICS:
            lines += [f"    Section: {section}", ruler, header, ruler]
            lines += [row(label, unit, local(value)), ruler, "", "    OPT   Advice, 12 of it.", ""]
    return "\n".join(lines) + "\n"


def raw_text(local=str):
    return text(local, is_raw=True)


SOURCE_HEADINGS = ["Address", "Source", "Warp Stall Sampling (All Samples)",
                   "Warp Stall Sampling (Not-issued Samples)", "Instructions Executed",
                   "stall_long_sb (Not Issued)", "stall_wait (Not Issued)"]  # fmt: skip
INSTRUCTIONS = [
    ["0x7f00", "      LDG.E R2, [R2.64]", 10, 4, 2048, 1, 3],
    ["0x7f10", "@P0   FADD R0, R2, R3", 90, 80, 2048, 75, 5],
    ["0x7f20", "      NOP", 0, 0, 0, 0, 0],
]


def source_csv(**options):
    return table([["Kernel Name", SCALE, ""], SOURCE_HEADINGS, *INSTRUCTIONS], **options)


def source_text():
    widths = [18, 16, 6, 6, 6, 6, 6]

    def wrapped(cells):
        for part in range(max(-(-len(str(c)) // w) for c, w in zip(cells, widths))):
            yield " ".join(str(c)[part * w :][:w].ljust(w) for c, w in zip(cells, widths))

    ruler = ["-" * width for width in widths]
    rows = [ruler, ["Kernel Name", SCALE, *[""] * 5], ruler, SOURCE_HEADINGS, *INSTRUCTIONS]
    return "".join(line + "\n" for row in rows for line in wrapped(row))


def source_native():
    columns = {
        "inst_executed": [2048, 2048],
        STALLED + "long_scoreboard": [2, 80],
        STALLED + "wait": [8, 10],
        STALLED + "long_scoreboard_not_issued": [1, 75],
        STALLED + "wait_not_issued": [3, 5],
    }
    metrics = [metric(i, sum(n), zip((0x7F00, 0x7F10), n)) for i, n in enumerate(columns.values())]
    return report_of(block(columns, [result(SCALE, metrics * 2)]))


def counters(report):
    return report["hardware_counters"]["counters"]


def kernel_counters(report):
    return {k["name"]: k["counters"] for k in report["hardware_counters"]["kernels"]}


def check_against_raw_export(report, export, has_all_units=False):
    """Compares a report with `ncu --page raw --csv --print-units base`, metric by metric."""
    units, *rows = csv.DictReader(io.StringIO(export))
    ids = [i for i in units if "_" in i and "/" not in i and not i.startswith("device__attribute_")]
    expected = {}
    for row in rows:
        for id_ in ids:
            if row[id_][:1].isdigit():
                expected.setdefault(row["Kernel Name"], {}).setdefault(id_, []).append(row[id_])
    found = kernel_counters(report)
    assert {k: set(v) for k, v in found.items()} == {k: set(v) for k, v in expected.items()}
    for kernel, metrics in expected.items():
        for id_, cells in metrics.items():
            counter, total = found[kernel][id_], sum(map(float, cells))
            slack = 0.00501 * len(cells) + 1e-9 * total
            assert abs(counter["total_value"] - total) <= slack, id_
            assert counter["sample_count"] == len(cells), id_
            assert (counter["unit"] or "") in (units[id_], units[id_] if has_all_units else ""), id_


def check_within_rounding(report, exact):
    """Compares a report from an export, whose values have two decimals, with an exact one."""
    expected = kernel_counters(exact)
    assert set(kernel_counters(report)) == set(expected)
    for kernel, metrics in kernel_counters(report).items():
        assert DURATION in metrics
        for id_, counter in metrics.items():
            if ": " not in id_:
                value = expected[kernel][id_]["avg_value"]
                assert abs(counter["avg_value"] - value) <= 0.00501 * max(1, value), id_
                assert counter["sample_count"] == expected[kernel][id_]["sample_count"], id_
                assert expected[kernel][id_]["unit"] in (counter["unit"], None), id_
