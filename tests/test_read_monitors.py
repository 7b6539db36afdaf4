"""Logs of nvidia-smi, rocm-smi and amd-smi."""

import csv
import json
from collections import defaultdict
from statistics import fmean

import pytest
from corpus import each_file, expected_rows, needs_corpus
from reports import issues, pick, words
from saving import each_way_of_saving, saved, survives_damage

MIB = 1 << 20

NVIDIA = """\
timestamp, index, name, temperature.gpu, memory.used [MiB], clocks.current.sm [MHz], power.draw [W]
2025/04/24 15:58:57.879, 0, NVIDIA H100, 40, 1024 MiB, 1980 MHz, 100.25 W
2025/04/24 15:58:57.880, 1, NVIDIA H100, [N/A], 4 MiB, 345 MHz, 70.50 W
2025/04/24 15:58:57.979, 0, NVIDIA H100, 50, 3072 MiB, 1780 MHz, 300.75 W
"""
NVIDIA_FIGURES = {
    "0": {
        "temperature_core": ("C", 2, 40, 45, 50),
        "memory_used": ("byte", 2, 1024 * MIB, 2048 * MIB, 3072 * MIB),
        "clock_graphics": ("hz", 2, 1780e6, 1880e6, 1980e6),
        "power": ("W", 2, 100.25, 200.5, 300.75),
    },
    "1": {
        "memory_used": ("byte", 1, 4 * MIB, 4 * MIB, 4 * MIB),
        "clock_graphics": ("hz", 1, 345e6, 345e6, 345e6),
        "power": ("W", 1, 70.5, 70.5, 70.5),
    },
}


def figures(report):
    return {
        gpu["gpu"]: {
            name: pick(metric, "unit", "count", "min", "mean", "max")
            for name, metric in gpu["metrics"].items()
        }
        for gpu in report["device_samples"]
    }


def means(report):
    return {gpu: {n: m[3] for n, m in metrics.items()} for gpu, metrics in figures(report).items()}


def remarks(report):
    return {code: count for code, count in issues(report).items() if code != "no_timeline"}


@each_way_of_saving
def test_nvidia_smi(gpuscope, tmp_path, save):
    report = gpuscope.report(saved(tmp_path, save(NVIDIA)))

    assert figures(report) == NVIDIA_FIGURES
    assert [gpu["name"] for gpu in report["device_samples"]] == ["NVIDIA H100"] * 2
    assert (report["metadata"]["vendor"], remarks(report)) == ("nvidia", {})


def without_units(text):
    for unit in (" MiB", " MHz", " W"):
        text = text.replace(unit, "")
    return text


def with_decimal_commas(text):
    header, rows = text.replace(", ", ";").split("\n", 1)
    return header + "\n" + rows.replace(".", ",").replace("1024", "1.024")


@pytest.mark.parametrize(
    "change",
    [
        without_units,
        with_decimal_commas,
        lambda text: text.replace(", ", "\t"),
        lambda text: text.replace("NVIDIA H100", "NVIDIA\u00a0H100", 1),
        lambda text: text.replace("power.draw [W]", "POWER.DRAW [w]"),
        lambda text: text.replace("W\n", "W\n\0\0\0\n\0"),
        lambda text: text.replace("70.50 W\n", "70.50 W\n" + text.splitlines()[0] + "\n"),
        lambda text: "+ nvidia-smi --query-gpu=index,power.draw --format=csv\n" + text,
    ],
)
def test_nvidia_smi_in_other_forms(gpuscope, tmp_path, change):
    report = gpuscope.report(saved(tmp_path, change(NVIDIA)))

    assert (figures(report), remarks(report)) == (NVIDIA_FIGURES, {})


def test_lines_that_are_no_rows_are_counted_and_give_nothing(gpuscope, tmp_path):
    others = [
        "Epoch 1, loss 0.5",
        "2025/04/24 15:58:58.000, 0, NVIDIA H100, 99, 9 MiB, 9 MHz, 9 MiB",
        "2025/04/24 15:58:58.000, x, NVIDIA H100, 99, 9 MiB, 9 MHz, 9.00 W",
        "2025/04/24 15:58:58.000, 0, NVIDIA H100, 99, 9 MiB, 9 MHz, 9,50 W",
    ]
    report = gpuscope.report(saved(tmp_path, NVIDIA + "\n".join(others) + "\n"))

    assert (figures(report), remarks(report)) == (NVIDIA_FIGURES, {"skipped_lines": 4})


@pytest.mark.parametrize("rest", ["99, 9 Mi", "99, 9 MiB, 9 MHz, 2"])
def test_a_cut_row_is_left_out(gpuscope, tmp_path, rest):
    report = gpuscope.report(
        saved(tmp_path, NVIDIA + f"2025/04/24 15:58:58, 0, NVIDIA H100, {rest}")
    )

    assert figures(report) == NVIDIA_FIGURES
    assert "truncated" in issues(report)


def test_times_that_a_spreadsheet_ruined_are_reported(gpuscope, tmp_path):
    report = gpuscope.report(saved(tmp_path, NVIDIA.replace("2025/04/24 15:", "")))

    assert (figures(report), remarks(report)) == (NVIDIA_FIGURES, {"ruined_timestamps": 3})


@pytest.mark.parametrize("column", ["uuid", "pci.bus_id", "serial"])
def test_gpus_are_numbered_and_their_identities_kept_out(gpuscope, tmp_path, column):
    log = f"power.draw [W], {column}\n10 W, secret-b\n50 W, secret-a\n30 W, secret-b\n99 W, secr"
    report = gpuscope.report(saved(tmp_path, log))

    assert means(report) == {"0": {"power": 20}, "1": {"power": 50}}
    assert "secret" not in words(report)


def test_one_column_then_another_header(gpuscope, tmp_path):
    log = "power.draw [W]\n10,50 W\n20,50 W\nutilization.gpu [%]\n80 %\n"

    assert means(gpuscope.report(saved(tmp_path, log))) == {"0": {"power": 15.5, "utilization": 80}}


@pytest.mark.parametrize("family", ["clocks_throttle_reasons", "clocks_event_reasons"])
def test_throttle_reasons_come_from_flags_or_from_the_mask(gpuscope, tmp_path, family):
    flags = f"{family}.sw_power_cap, {family}.hw_slowdown\nActive, [N/A]\nNot Active, [N/A]\n"
    mask = f"{family}.active\n0x0000000000000044\n0x0000000000000004\n"

    assert figures(gpuscope.report(saved(tmp_path, flags))) == {
        "0": {"throttle_sw_power_cap": (None, 2, 0, 0.5, 1)}
    }
    found = means(gpuscope.report(saved(tmp_path, mask)))["0"]
    assert {name: mean for name, mean in found.items() if mean} == {
        "throttle_sw_power_cap": 1,
        "throttle_hw_thermal_slowdown": 0.5,
    }


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (NVIDIA.split("\n", 1)[1], "ambiguous which column"),
        ("0, 45, 1024\n1, 46, 2048\n", "ambiguous which column"),
        ("18.81 W\n", "ambiguous which column"),
        (NVIDIA.splitlines()[0], "holds no reading"),
        ("index, power.draw [W]\n0, 18,81 W\n", "decimal comma"),
        ('[{"gpu": 0, "bdf": "0000:0c:00.0"}]', "holds no reading"),
        ('{"card0": {"GPU use (%)": "1', "cut off"),
    ],
)
def test_logs_that_cannot_be_read_say_why(gpuscope, tmp_path, log, message):
    assert message in gpuscope.error(saved(tmp_path, log))


def rocm_smi(watts, power_key="Average Graphics Package Power (W)", indent=None):
    card = {
        "Unique ID": "secret",
        "Card series": "Instinct MI100",
        power_key: str(watts),
        "Temperature (Sensor edge) (C)": "N/A",
        "sclk clock speed:": "(300Mhz)",
        "mclk clock level": "0 (1200Mhz)",
        "VRAM Total Used Memory (B)": "6782976",
    }
    return json.dumps({"card1": card, "system": {"PID7": "secret"}}, indent=indent) + "\n"


@each_way_of_saving
def test_rocm_smi_in_a_loop(gpuscope, tmp_path, save):
    log = rocm_smi(40.5) + rocm_smi(60.5, "Current Socket Graphics Package Power (W)", indent=2)
    report = gpuscope.report(saved(tmp_path, save(log)))

    assert means(report) == {
        "card1": {
            "power": 50.5,
            "clock_graphics": 3e8,
            "clock_memory": 12e8,
            "memory_used": 6782976,
        }
    }
    assert (report["device_samples"][0]["name"], remarks(report)) == ("Instinct MI100", {})
    assert "secret" not in words(report)


@pytest.mark.parametrize("indent", [None, 4])
def test_damage_costs_only_its_own_document(gpuscope, tmp_path, indent):
    broken = rocm_smi(999, indent=indent)[:150] + "\n"
    log = rocm_smi(10) + broken + rocm_smi(30, indent=indent) + "Tue 10:00\n" + broken
    report = gpuscope.report(saved(tmp_path, log))

    assert figures(report)["card1"]["power"] == ("W", 2, 10, 20, 30)
    assert set(remarks(report)) == {"truncated", "skipped_events", "skipped_lines"}


def amount(value, unit):
    return {"value": value, "unit": unit}


def amd_smi_metric(watts, status="NOT ACTIVE"):
    return {
        "gpu": 3,
        "usage": {"gfx_activity": amount(42, "%"), "umc_activity": amount("N/A", "%")},
        "power": {"socket_power": amount(watts, "W"), "throttle_status": "UNTHROTTLED"},
        "clock": {"gfx_0": {"clk": amount(2100, "MHz")}, "mem_0": "N/A"},
        "temperature": {"edge": "N/A", "hotspot": amount(71, "C")},
        "fan": "N/A",
        "mem_usage": {"used_vram": amount(283, "MB")},
        "throttle": {"ppt_violation_status": status},
    }


RECORDS = [amd_smi_metric(100), amd_smi_metric(700, "ACTIVE")]


@pytest.mark.parametrize(
    "documents",
    [
        [[record] for record in RECORDS],
        [{"gpu_data": [record]} for record in RECORDS],
        [[{"timestamp": 1700000000 + i, **record} for i, record in enumerate(RECORDS)]],
    ],
    ids=["arrays", "gpu_data", "watch"],
)
@each_way_of_saving
def test_amd_smi(gpuscope, tmp_path, documents, save):
    static = [{"gpu": 3, "asic": {"market_name": "MI300X", "asic_serial": "secret"}}]
    static[0]["limit"] = {"socket_power": amount(750, "W")}
    log = "".join(json.dumps(document, indent=4) + "\n" for document in [*documents, static])
    report = gpuscope.report(saved(tmp_path, save(log)))

    assert means(report) == {
        "3": {
            "utilization": 42,
            "power": 400,
            "power_limit": 750,
            "clock_graphics": 21e8,
            "temperature_junction": 71,
            "memory_used": 283 * MIB,
            "throttle_any": 0,
            "throttle_sw_power_cap": 0.5,
        }
    }
    assert [gpu["name"] for gpu in report["device_samples"]] == ["MI300X"]
    assert (report["metadata"]["vendor"], remarks(report)) == ("amd", {})
    assert "secret" not in words(report)


def test_a_cut_array_keeps_its_whole_records(gpuscope, tmp_path):
    monitor = [{"gpu": 0, "power_usage": amount(25, "W"), "vram_used": amount(1.5, "GB")}] * 3
    report = gpuscope.report(saved(tmp_path, json.dumps(monitor, indent=4)[:-20]))

    assert figures(report)["0"]["power"][:2] == ("W", 2)
    assert means(report)["0"]["memory_used"] == 1536 * MIB
    assert set(remarks(report)) == {"truncated"}


def test_a_record_of_no_known_gpu_is_counted(gpuscope, tmp_path):
    report = gpuscope.report(saved(tmp_path, json.dumps([RECORDS[0], RECORDS[1] | {"gpu": None}])))

    assert (means(report)["3"]["power"], remarks(report)) == (100, {"skipped_events": 1})


LOGS = pytest.mark.parametrize(
    "log", [NVIDIA, rocm_smi(40) * 3, json.dumps(RECORDS)], ids=["nvidia", "rocm", "amd"]
)


@LOGS
def test_standard_input(gpuscope, tmp_path, log):
    assert figures(gpuscope.report("-", input=log)) == figures(
        gpuscope.report(saved(tmp_path, log))
    )


@LOGS
def test_random_damage(gpuscope, tmp_path, log):
    survives_damage(gpuscope, saved(tmp_path, log))


def test_the_section_for_people(gpuscope, tmp_path):
    text = gpuscope.text(saved(tmp_path, NVIDIA), "--format", "markdown")

    assert "| 2 | 1,780 MHz | 1,880 MHz | 1,980 MHz |" in text[text.index("Device monitor") :]


COLUMNS = {
    "power.draw [W]": ("power", 1),
    "enforced.power.limit [W]": ("power_limit", 1),
    "temperature.gpu": ("temperature_core", 1),
    "temperature.memory": ("temperature_memory", 1),
    "utilization.gpu [%]": ("utilization", 1),
    "utilization.memory [%]": ("utilization_memory", 1),
    "memory.used [MiB]": ("memory_used", MIB),
    "memory.free [MiB]": ("memory_free", MIB),
    "memory.total [MiB]": ("memory_total", MIB),
    "clocks.current.graphics [MHz]": ("clock_graphics", 1e6),
    "clocks.current.memory [MHz]": ("clock_memory", 1e6),
}


@needs_corpus
@each_file("nvidia/smi/*.csv")
def test_real_nvidia_smi_logs(gpuscope, path):
    lines = [line for line in path.read_text().replace("\0", "").splitlines() if ", " in line]
    gpus = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(lines, skipinitialspace=True):
        values = gpus[row.get("uuid"), row.get("name")]
        for column in row.keys() & COLUMNS:
            name, scale = COLUMNS[column]
            values[name].append(float(row[column].split()[0]) * scale)
        if mask := row.get("clocks_event_reasons.active"):
            values["throttle_sw_power_cap"].append(int(mask, 16) >> 2 & 1)
            values["throttle_gpu_idle"].append(
                int(row["clocks_event_reasons.gpu_idle"] == "Active")
            )

    report = gpuscope.report(path)

    assert [gpu["name"] for gpu in report["device_samples"]] == [name for _, name in gpus]
    for gpu, values in zip(report["device_samples"], gpus.values()):
        for name, series in values.items():
            assert pick(gpu["metrics"][name], "count", "min", "mean", "max") == pytest.approx(
                (len(series), min(series), fmean(series), max(series)), rel=1e-12
            )
    assert remarks(report) == {}
    assert "GPU-" not in words(report["device_samples"])


@needs_corpus
@each_file("amd/rocm_smi_*.json")
def test_real_rocm_smi_output(gpuscope, path):
    columns = {
        "utilization": "use_pct",
        "power": "power_w",
        "power_limit": "power_cap_w",
        "temperature_edge": "edge_temp_c",
        "memory_total": "vram_total_bytes",
        "memory_used": "vram_used_bytes",
    }
    cards, report = expected_rows(path, "cards.tsv"), gpuscope.report(path)

    assert {gpu: pick(found, *columns) for gpu, found in means(report).items()} == {
        card["card"]: tuple(float(card[column]) for column in columns.values()) for card in cards
    }
    assert [gpu["name"] for gpu in report["device_samples"]] == [
        None if card["series"].startswith(("-", "0x")) else card["series"] for card in cards
    ]
    assert remarks(report) == {}
