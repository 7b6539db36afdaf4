"""Heat and power, from the logs of device monitors."""

import csv
import json
from statistics import fmean

import pytest
from corpus import CORPUS, each_file, needs_corpus
from reports import advice, issues, pick, words
from synthetic import small_program
from writers import write_nsys, write_rocpd

FULL = (
    "index, utilization.gpu [%], temperature.gpu, power.draw [W], power.limit [W], "
    "clocks.sm [MHz], clocks_event_reasons.active"
)
OUTCOME = ("verdict", "throttle_events", "power_throttle_suspected", "thermal_headroom_c")
HOT_SECOND_GPU = (
    "0, 100, 60, 300, 400, 1400, 0x0",
    "1, 100, 80, 300, 400, 1400, 0x0",
    "0, 100, 62, 310, 400, 1400, 0x0",
    "1, 100, 88, 250, 400, 700, 0x20",
)


def nvidia_log(folder, header, *rows):
    path = folder / "smi.csv"
    path.write_text("".join(f"{line}\n" for line in (header, *rows)))
    return path


def json_log(folder, *documents):
    path = folder / "smi.json"
    path.write_text("\n".join(map(json.dumps, documents)))
    return path


def card(**readings):
    keys = {
        "edge": "Temperature (Sensor edge) (C)",
        "junction": "Temperature (Sensor junction) (C)",
        "power": "Average Graphics Package Power (W)",
        "cap": "Max Graphics Package Power (W)",
    }
    return {"card0": {keys[name]: str(value) for name, value in readings.items()}}


def answer(gpuscope, *arguments):
    return json.loads(gpuscope.text(*arguments, "--format", "json"))


def thermal(gpuscope, path):
    """The operation's JSON, which is also the report's section."""
    found = answer(gpuscope, "thermal", path)
    assert found == gpuscope.report(path)["thermal"]
    return found


def test_the_reported_flag_names_the_gpu_and_what_it_lost(gpuscope, tmp_path):
    path = nvidia_log(tmp_path, FULL, *HOT_SECOND_GPU)

    found, report = thermal(gpuscope, path), gpuscope.report(path)

    assert pick(found, *OUTCOME) == ("throttling", 1, False, 2)
    assert pick(found, "max_temp_c", "avg_temp_c", "max_power_w") == (88, 72.5, 310)
    assert [pick(gpu, "gpu_id", "verdict", "clock_loss_pct") for gpu in found["gpus"]] == [
        (0, "healthy", None),
        (1, "throttling", 50),
    ]
    assert pick(advice(report, "Throttling"), "priority", "issue", "max_speedup") == (
        "HIGH",
        "GPU 1 is throttled by heat.",
        None,
    )
    assert "Verdict: Throttled by heat" in gpuscope.text(path).splitlines()[2]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        pytest.param("0, 0, 40, 50, 400, 210, 0x1", ("healthy", 0, False, 50), id="idle"),
        pytest.param("0, 99, 40, 50, 400, 900, 0x2", ("healthy", 0, False, 50), id="set clocks"),
        pytest.param("0, 0, 40, 50, 400, 210, 0x4", ("healthy", 0, False, 50), id="idle, capped"),
        pytest.param("0, 99, 40, 200, 400, 900, 0x4", ("throttling", 1, True, 50), id="capped"),
        pytest.param("0, 99, 40, 200, 400, 900, 0x8", ("throttling", 1, False, 50), id="slowdown"),
        pytest.param("0, 99, 89, 399, 400, 900, 0x0", ("hot", 0, False, 1), id="flags decide"),
        pytest.param("0, 99, 40, 380, 400, 900, N/A", ("throttling", 0, True, 50), id="95%"),
        pytest.param("0, 99, 40, 379, 400, 900, N/A", ("healthy", 0, False, 50), id="under 95%"),
        pytest.param("0, 99, 92, 200, N/A, 900, N/A", ("hot", 0, None, 0), id="assumed limit"),
        pytest.param(
            "0, 99, N/A, 200, 400, 900, N/A", ("unknown", None, False, None), id="no heat"
        ),
        pytest.param("0, 99, 0, 0, 0, 900, N/A", ("unknown", None, None, None), id="false zeros"),
    ],
)
def test_one_nvidia_sample(gpuscope, tmp_path, row, expected):
    path = nvidia_log(tmp_path, FULL, row)

    assert pick(thermal(gpuscope, path), *OUTCOME) == expected
    assert bool(advice(gpuscope.report(path), "Throttling")) == (expected[0] == "throttling")


def test_nvidias_margin_is_a_recorded_limit(gpuscope, tmp_path):
    path = nvidia_log(tmp_path, "temperature.gpu, temperature.gpu.tlimit", "70, 17", "84, 3")

    found = thermal(gpuscope, path)

    assert pick(found, *OUTCOME, "throttle_basis") == ("throttling", 1, None, 3, "inferred")
    assert pick(found["gpus"][0], "temp_limit_c", "temp_limit_source") == (87, "recorded")


@pytest.mark.parametrize(
    ("readings", "sensor", "expected"),
    [
        ({"edge": 70, "junction": 101}, "junction", ("throttling", 1, None, 4)),
        ({"edge": 70, "junction": 95}, "junction", ("hot", 0, None, 10)),
        ({"edge": 70, "junction": 0}, "edge", ("healthy", 0, None, 20)),
        ({"junction": 72.5, "power": 290, "cap": 300}, "junction", ("throttling", 0, True, 32.5)),
    ],
)
def test_one_rocm_sample(gpuscope, tmp_path, readings, sensor, expected):
    found = thermal(gpuscope, json_log(tmp_path, card(**readings)))

    assert (found["gpus"][0]["temp_sensor"], pick(found, *OUTCOME)) == (sensor, expected)
    assert "is assumed" in found["notes"][0]


def test_the_95th_percentile_is_the_contracts(gpuscope, tmp_path):
    """Of 31 values, at index round(28.5) = 28."""
    path = json_log(tmp_path, *(card(junction=70 - i) for i in range(31)))

    assert pick(thermal(gpuscope, path), "p95_temp_c", "avg_temp_c") == (68, 55)


def test_given_limits_replace_the_logs(gpuscope, tmp_path):
    path = json_log(tmp_path, card(junction=80, power=200, cap=300))

    found = answer(gpuscope, "thermal", path, "--tjmax-c", 84, "--tdp-w", 205)

    assert pick(found, *OUTCOME) == ("throttling", 1, True, 4)
    assert pick(found["gpus"][0], "temp_limit_source", "power_limit_source") == ("given", "given")
    assert answer(gpuscope, "thermal", path, "--tdp-w", 0) == thermal(gpuscope, path)


def test_amd_smis_static_limits_hold_for_its_metrics(gpuscope, tmp_path):
    limits = {"slowdown_hotspot_temperature": 100, "slowdown_vram_temperature": 95}
    metrics = {"temperature": {"edge": "N/A", "hotspot": 80, "mem": 87}}
    path = json_log(tmp_path, [{"gpu": 2, **metrics}], [{"gpu": 2, "limit": limits}])

    found = thermal(gpuscope, path)

    assert pick(found, *OUTCOME, "sample_count") == ("hot", 0, None, 8, 1)
    assert pick(found["gpus"][0], "temp_limit_c", "temp_limit_sensor") == (95, "memory")


@pytest.mark.parametrize(
    "document",
    [
        {"gpu": [{"gpu_id": 1, "temp_edge_c": 72.5, "power_w": 410, "sclk_mhz": 1700}]},
        [{"gpus": [{"id": 1, "temp": 72.5, "power": 410, "sclk": 1700}]}],
        {
            "gpus": [
                {"id": 1, "temperature": {"edge": 72.5}, "power": {"socket": 410}, "sclk": 1700}
            ]
        },
    ],
)
def test_samples_in_perfxperts_spellings(gpuscope, tmp_path, document):
    envelope = answer(gpuscope, "samples", json_log(tmp_path, document))

    assert pick(envelope, "source", "gpu_count") == ("amd-smi", 1)
    keys = "gpu_id", "temp_c", "power_w", "sclk_mhz", "mclk_mhz", "gfx_busy_pct"
    assert [pick(s, *keys) for s in envelope["samples"]] == [(1, 72.5, 410, 1700, None, None)]


def test_the_envelope_can_stand_for_the_log(gpuscope, tmp_path):
    path = nvidia_log(tmp_path, FULL, *HOT_SECOND_GPU)

    envelope = answer(gpuscope, "samples", path)

    assert pick(envelope, "source", "gpu_count") == ("nvidia-smi", 2)
    assert answer(gpuscope, "thermal", "--metrics", words(envelope)) == thermal(gpuscope, path)
    assert "sw_thermal_slowdown" in gpuscope.text("samples", path).splitlines()[-1]


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ([{"gpu_id": 0, "temp_c": 72.5, "power_w": 0}], ("healthy", 0, None, 32.5)),
        ([{"gpu_id": 0, "temp_c": 50}, {"gpu_id": 1, "temp_c": None}], ("unknown", 0, None, 55)),
        ([], ("unknown", None, None, None)),
    ],
)
def test_the_contracts_own_envelope(gpuscope, samples, expected):
    metrics = words({"source": "amd-smi", "samples": samples})

    assert pick(answer(gpuscope, "thermal", "--metrics", metrics), *OUTCOME) == expected
    assert gpuscope.text("thermal", "--metrics", metrics)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "no input"),
        (["smi.csv", "--tjmax-c", 0], "temperature limit"),
        (["--metrics", "{"], "JSON object"),
        (["--metrics", "{}"], "no list of samples"),
        (["--metrics", '{"samples": [3]}'], "must be an object"),
        (["--metrics", '{"samples": [{"temp_c": "hot"}]}'], "temp_c must be a number"),
        (["smi.csv", "--metrics", '{"samples": []}'], "both"),
    ],
)
def test_wrong_usage(gpuscope, arguments, said):
    assert said in gpuscope.error("thermal", *arguments, status=2)


def test_a_trace_without_a_log(gpuscope, tmp_path):
    trace = write_nsys(small_program(), tmp_path)

    assert gpuscope.report(trace)["thermal"] is None
    assert "no reading of a device monitor" in gpuscope.error("thermal", trace)


@pytest.mark.parametrize("prefix", ["GPUSCOPE", "PERFXPERT"])
def test_the_environment_adds_a_log_once(gpuscope, tmp_path, prefix):
    trace, log = write_nsys(small_program(), tmp_path), nvidia_log(tmp_path, FULL, *HOT_SECOND_GPU)
    env = {f"{prefix}_GPU_MONITOR_LOG": str(log)}

    report = gpuscope.report(trace, env=env)

    assert report == gpuscope.report(trace, log) == gpuscope.report(trace, log, env=env)
    assert report["verdict"]["summary"].endswith("GPU 1 is throttled by heat.")


@pytest.mark.parametrize("name", ["absent.csv", "smi.csv"], ids=["absent", "other vendor"])
def test_a_stale_variable_does_not_fail_the_report(gpuscope, tmp_path, name):
    nvidia_log(tmp_path, FULL, *HOT_SECOND_GPU)
    env = {"GPUSCOPE_GPU_MONITOR_LOG": str(tmp_path / name)}

    report = gpuscope.report(write_rocpd(small_program(), tmp_path), env=env)

    assert (report["thermal"], issues(report)["unused_monitor_log"]) == (None, 1)


def test_a_log_cut_in_mid_line_leaves_the_trace_its_verdict(gpuscope, tmp_path):
    trace, log = write_nsys(small_program(), tmp_path), nvidia_log(tmp_path, FULL, *HOT_SECOND_GPU)
    log.write_text(log.read_text() + "0, 100, 6")

    report = gpuscope.report(trace, log)

    assert report["verdict"]["cause"] == gpuscope.report(trace)["verdict"]["cause"] != "unknown"
    assert "cut off" in words(answer(gpuscope, "thermal", log)["notes"])


@needs_corpus
def test_a_real_power_cap_that_costs_little(gpuscope):
    path = CORPUS / "nvidia/smi/h800_41_fields_clock_events.csv"
    rows = list(csv.DictReader(path.read_text().splitlines(), skipinitialspace=True))
    temps = sorted(int(row["temperature.gpu"]) for row in rows)
    capped = [row for row in rows if int(row["clocks_event_reasons.active"], 16) & 4]
    clock = fmean(int(row["clocks.current.graphics [MHz]"].split()[0]) for row in capped)

    found = thermal(gpuscope, path)

    assert pick(found, *OUTCOME) == ("throttling", len(capped), True, 90 - temps[-1])
    assert pick(found, "avg_temp_c", "p95_temp_c") == (round(fmean(temps), 2), temps[284])
    assert found["gpus"][0]["clock_loss_pct"] == round(100 * (1 - clock / 1980), 2)
    assert advice(gpuscope.report(path), "Throttling")["priority"] == "LOW"


@needs_corpus
@each_file("nvidia/smi/*power*.csv")
def test_real_logs_of_power_alone_are_not_healthy(gpuscope, path):
    assert pick(thermal(gpuscope, path), *OUTCOME) == ("unknown", None, None, None)


@needs_corpus
@each_file("amd/rocm_smi_*.json")
def test_real_rocm_smi_snapshots(gpuscope, path):
    cards = [value for key, value in json.loads(path.read_text()).items() if key != "system"]

    found = thermal(gpuscope, path)

    assert [pick(gpu, "max_temp_c", "power_limit_w") for gpu in found["gpus"]] == [
        (float(c["Temperature (Sensor junction) (C)"]), float(c["Max Graphics Package Power (W)"]))
        for c in cards
    ]
    assert (found["verdict"], "is idle" in found["summary"]) == ("healthy", True)
    assert pick(answer(gpuscope, "samples", path), "source", "gpu_count") == (
        "rocm-smi",
        len(cards),
    )
