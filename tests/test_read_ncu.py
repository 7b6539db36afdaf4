"""Nsight Compute's report and its exports."""

import csv
import gzip
import random

import ncu_files as ncu
import pytest
from corpus import CORPUS, each_file, needs_corpus
from ncu_files import DURATION, REDUCE, SCALE, counters
from reports import by_name, issues, pick, words

EXPORTS = [ncu.raw_csv, ncu.details_csv, ncu.gui_csv, ncu.text, ncu.raw_text]
SOURCE_PAGES = [ncu.source_csv, ncu.source_text]
SAVED_AS = {
    "plain": str.encode,
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "live": lambda text: f'==PROF== Connected\nloss, "0.5\n{text}==PROF== Disconnected\n'.encode(),
}
REAL = CORPUS / "nvidia/ncu"


@pytest.fixture
def save(tmp_path):
    def write(content, name="profile"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def check_the_three_launches(report):
    assert by_name(report["hotspots"], "calls", "total_duration_ns") == {
        SCALE: (2, 673400),
        REDUCE: (1, 336700),
    }
    assert {id_: pick(c, "sample_count", "unit") for id_, c in counters(report).items()} == {
        m[0]: (3, m[5]) for m in ncu.METRICS
    }
    for id_, *_, value in ncu.METRICS:
        rounding = 4 if id_.endswith("_static") else 0
        assert abs(counters(report)[id_]["max_value"] - value) <= rounding
    # 65536 registers hold four blocks of 256 threads with 64 each: 32 of sm_86's 48 warps.
    for kernel in report["kernel_resources"]["kernels"]:
        assert pick(kernel, "vgpr", "lds_bytes") == (64, 4608)
        assert pick(kernel, "block", "grid") == ("256x1x1", "2000x2x1")
        assert kernel["occupancy"]["percent"] == pytest.approx(66.67, abs=0.05)
    assert "secret" not in words(report)
    assert "truncated" not in issues(report)


def test_native_report(gpuscope, save):
    check_the_three_launches(gpuscope.report(save(ncu.native())))
    with save(gzip.compress(ncu.native())).open() as file:
        check_the_three_launches(gpuscope.report("-", stdin=file))


@pytest.mark.parametrize("form", EXPORTS)
@pytest.mark.parametrize("saved", SAVED_AS)
def test_export(gpuscope, save, form, saved):
    check_the_three_launches(gpuscope.report(save(SAVED_AS[saved](form()))))


@pytest.mark.parametrize("form", EXPORTS)
@pytest.mark.parametrize("local", [ncu.german, lambda n: ncu.german(n).replace(".", "\u202f")])
def test_other_locales(gpuscope, form, local):
    check_the_three_launches(gpuscope.report("-", input=form(local)))


@pytest.mark.parametrize("form", [ncu.raw_csv, ncu.details_csv, ncu.gui_csv])
def test_saved_by_a_german_spreadsheet(gpuscope, form):
    content = form(ncu.german, delimiter=";", quoting=csv.QUOTE_MINIMAL)
    check_the_three_launches(gpuscope.report("-", input=content))


@pytest.mark.parametrize("named", ["{id}", "{label} ({id})"])
def test_details_with_metric_ids(gpuscope, named):
    check_the_three_launches(gpuscope.report("-", input=ncu.details_csv(named=named)))


def test_details_sorted_by_metric(gpuscope):
    header, *rows = ncu.details_csv().splitlines(keepends=True)
    rows.sort(key=lambda row: row.split('"8.6"')[1])
    check_the_three_launches(gpuscope.report("-", input=header + "".join(rows)))


def test_other_tables_among_the_details(gpuscope):
    header, first, *rows = ncu.details_csv().splitlines(keepends=True)
    other = '"GPU ID","GPU Name","CPU Affinity"\n"0","Some GPU","0-15"\n'
    check_the_three_launches(gpuscope.report("-", input=header + first + other + "".join(rows)))


def test_a_label_is_kept_if_it_or_its_unit_is_not_known(gpuscope):
    metrics = [
        ("", "Mine", "Widgets", "Kbyte", "1.50"),
        ("", "Memory Workload Analysis", "Memory Throughput", "%", "7"),
    ]
    found = counters(gpuscope.report("-", input=ncu.details_csv(metrics=metrics)))
    assert {name: pick(c, "avg_value", "unit") for name, c in found.items()} == {
        "Mine: Widgets": (1500, "byte"),
        "Memory Workload Analysis: Memory Throughput": (7, "%"),
    }


@pytest.mark.parametrize(
    ("unit", "value", "base"),
    [
        ("msecond", 2.5e6, "ns"),
        ("s", 2.5e9, "ns"),
        ("cycle/nsecond", 2.5e9, "hz"),
        ("Mhz", 2.5e6, "hz"),
        ("Tbyte/second", 2.5e12, "byte/s"),
        ("sector/us", 2.5e6, "sector/s"),
        ("%/Kbyte", 0.0025, "%/byte"),
        ("thread", 2.5, "thread"),
    ],
)
def test_units(gpuscope, unit, value, base):
    report = gpuscope.report("-", input=ncu.raw_csv(metrics=[("a__b.avg", "", "", unit, "2.50")]))
    assert pick(counters(report)["a__b.avg"], "max_value", "unit") == (value, base)


def test_joined_runs_keep_their_own_units(gpuscope):
    runs = (ncu.raw_csv(metrics=[(DURATION, "", "", unit, "1.50")]) for unit in ("us", "ms"))
    duration = counters(gpuscope.report("-", input="".join(runs)))[DURATION]
    assert pick(duration, "sample_count", "min_value", "max_value") == (6, 1500, 1500000)


def test_text_of_old_versions(gpuscope):
    ruler = "    " + "-" * 20 + " " + "-" * 10 + " " + "-" * 10
    lines = [f"  {SCALE}, 2021-Mar-04 10:00:00, Context 1, Stream 7"]
    lines += ["    Section: GPU Speed Of Light", ruler]
    lines += [f"    {'Duration':<20} {'usecond':>10} {'2.50':>10}", ruler, ""]
    report = gpuscope.report("-", input="\n".join(lines))
    assert by_name(report["hotspots"], "total_duration_ns") == {SCALE: 2500}


def test_one_mark_before_three_digits(gpuscope):
    def export(unit):
        return ncu.raw_csv(metrics=[(DURATION, "", "", unit, "3,232")])

    assert counters(gpuscope.report("-", input=export("ns")))[DURATION]["max_value"] == 3232
    assert f'line 3: "3,232" for {DURATION} is ambiguous' in gpuscope.error("-", input=export("us"))


@pytest.mark.parametrize("cell", ["n/a", "(!) n/a", "no data", "nan", ""])
def test_an_unmeasured_metric_is_absent(gpuscope, cell):
    report = gpuscope.report("-", input=ncu.raw_csv().replace("232.65", cell))
    assert "dram__bytes.sum.per_second" not in counters(report)


def without_line(text, number):
    return "".join(line for i, line in enumerate(text.splitlines(True), 1) if i != number)


REFUSALS = {
    "file version 8": ncu.report_of(version=8),
    "profiled no kernel": ncu.report_of(ncu.block()),
    "byte 10: the header of a block is damaged": ncu.report_of(ncu.framed(b"\xff\xff")),
    "a block is damaged": ncu.report_of(ncu.block(results=[b"\x08\x01"], count_field=15)),
    "before its first result is whole": ncu.native()[:200],
    'line 3: "12x" for gpu__time': ncu.raw_csv().replace("336.70", "12x"),
    "the row of units": without_line(ncu.raw_csv(), 2),
    "has no unit of time": ncu.details_csv().replace('"us"', '""'),
    "do not fit the header": ncu.details_csv().replace('"505,649"', "505,649"),
    "more values than launches": ncu.gui_csv().replace('"505,649 {4}"', "505,649"),
    "--print-summary": '"Process ID","Kernel Name","Invocations","Metric Name","Minimum"\n',
    "a summary by ncu": ncu.text().replace("Context 1, Stream 7", "Invocations 2"),
    "==ERROR==": "==PROF== Connected to process 7\n==ERROR== ERR_NVGPUCTRPERM\n",
    "no instruction with samples": '"Kernel Name","k"\n"Address","Source"\n"0x10","NOP"\n',
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal(gpuscope, save, message):
    assert message in gpuscope.error(save(REFUSALS[message]))


def test_compressed_report_is_refused(gpuscope, save):
    assert "zstd -d" in gpuscope.error(save(b"\x28\xb5\x2f\xfd" + bytes(40), "a.ncu-repz"))


def test_names_may_follow_the_result_that_uses_them(gpuscope, save):
    first = ncu.block([DURATION], [ncu.result(SCALE, [ncu.metric(0, 5), ncu.metric(1, 9)])])
    whole = gpuscope.report(save(ncu.report_of(first, ncu.block(["late__bytes.sum"]))))
    assert counters(whole)["late__bytes.sum"]["total_value"] == 9
    cut = gpuscope.report(save(ncu.report_of(first)))
    assert list(counters(cut)) == [DURATION]
    assert "truncated" in issues(cut)


def test_a_profiled_range(gpuscope, save):
    block = ncu.block([DURATION], [ncu.field(4, ncu.metric(0, 500))], count_field=7)
    report = gpuscope.report(save(ncu.report_of(block)))
    assert by_name(report["hotspots"], "total_duration_ns") == {"range": 500}


@pytest.mark.parametrize("form", [ncu.native, ncu.raw_csv, ncu.details_csv, ncu.text, ncu.raw_text])
def test_a_cut_file_says_so(gpuscope, save, form):
    content = form()
    report = gpuscope.report(
        save(content[: content.rindex("512") + 2 if form != ncu.native else -9])
    )
    assert "truncated" in issues(report)
    assert counters(report)["launch__shared_mem_per_block_dynamic"]["min_value"] == 512


@pytest.mark.parametrize("form", [*SOURCE_PAGES, ncu.source_native])
def test_instructions(gpuscope, save, form):
    (kernel,) = gpuscope.report(save(form()))["instruction_stalls"]
    assert pick(kernel, "kernel", "instructions", "latency", "stall") == (SCALE, 2, 100, 84)
    assert [pick(row, "hits", "latency", "stall", "reason") for row in kernel["top"]] == [
        (2048, 90, 80, "long_scoreboard"),
        (2048, 10, 4, "wait"),
    ]
    if form != ncu.source_native:
        assert kernel["top"][0]["instruction"] == "@P0 FADD R0, R2, R3"


@pytest.mark.parametrize("ending", ["", "\r"])
def test_source_lines_over_two_launches_with_inlined_code(gpuscope, ending):
    def listing(path, line):
        return [
            ["File Path", path],
            ["Function Name", SCALE],
            ["Line No", "Source", *ncu.SOURCE_HEADINGS],
            [line, "y = x[i];" + ending, "-", "-", *ncu.INSTRUCTIONS[1][2:]],
            ["", "", *ncu.INSTRUCTIONS[1]],
            ["", "", *ncu.INSTRUCTIONS[1]],
        ]

    launch = listing("/home/secret/scale.cu", 12) + listing("C:\\secret\\caller.cu", 40)
    report = gpuscope.report("-", input=ncu.table(launch * 2))
    (row,) = report["instruction_stalls"][0]["top"]
    assert pick(row, "source_line", "latency") == ("scale.cu:12", 180)
    assert "skipped_lines" not in issues(report)
    assert "secret" not in words(report)


@pytest.mark.parametrize("form", [ncu.native, ncu.source_native, *EXPORTS, *SOURCE_PAGES])
def test_random_damage_gives_a_report_or_an_error(gpuscope, save, form):
    chance = random.Random(form.__name__)
    whole = save(form()).read_bytes()
    for _ in range(30):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(data))
            data[at : at + chance.choice((0, 1, 1, 1, 20))] = [chance.choice(b'\0\n\xff\x80",-9 (')]
        size = chance.choice((len(data), chance.randrange(len(data))))
        outcome = gpuscope.run(save(data[:size]), "--format", "json")
        assert outcome.returncode == 0 or "hint: " in outcome.stderr


def everything(gpuscope, path):
    return gpuscope.report(path, "--top-kernels", "0")


@needs_corpus
@each_file("nvidia/ncu/*.ncu-rep")
def test_real_report_equals_the_vendors_exports(gpuscope, path):
    report, expected = everything(gpuscope, path), path.with_suffix(".expected")
    export = expected / "raw_base_units.csv"
    ncu.check_against_raw_export(report, export.read_text())
    ncu.check_against_raw_export(everything(gpuscope, export), export.read_text(), True)
    ncu.check_within_rounding(everything(gpuscope, expected / "details.csv"), report)


@needs_corpus
@pytest.mark.parametrize(
    ("export", "exact"),
    [
        ("details.txt", "rtx3070_scan_full.ncu-rep"),
        ("details_de_DE.csv", "rtx3070_scan_full.ncu-rep"),
        ("details_metric_ids.csv", "2022_rtx3070_vector_add_basic.ncu-rep"),
        ("raw_scaled_units_en_US.csv", "2022_rtx3070_nvtx_three_kernels.ncu-rep"),
        ("h100_rmsnorm_details.csv", "h100_rmsnorm_raw_base_units.csv"),
    ],
)
def test_real_exports_agree(gpuscope, export, exact):
    ncu.check_within_rounding(*(everything(gpuscope, REAL / name) for name in (export, exact)))


@needs_corpus
def test_real_exports_by_their_authors(gpuscope):
    numba = gpuscope.report(REAL / "author_t4_numba_details.csv")
    assert numba["hotspots"][0]["total_duration_ns"] == 21_058_944
    gui = gpuscope.report(REAL / "author_gui_export_transposed.csv")
    assert counters(gui)["inst_executed"]["total_value"] == 171_401_041
    (kernel,) = gui["kernel_resources"]["kernels"]
    assert pick(kernel, "vgpr", "grid", "block") == (86, "16384x2x1", "256x1x1")


@needs_corpus
@each_file("nvidia/ncu/*.*[vtp]")
def test_occupancy_equals_ncus_own(gpuscope, path):
    report = everything(gpuscope, path)
    assert report["kernel_resources"]["kernels"]
    for kernel in report["kernel_resources"]["kernels"]:
        theirs = ncu.kernel_counters(report)[kernel["name"]][
            "sm__maximum_warps_per_active_cycle_pct"
        ]
        assert kernel["occupancy"]["percent"] == pytest.approx(theirs["avg_value"], abs=0.05)
