"""What PyTorch's profiler writes, sound or damaged."""

import gzip
import json

import pytest
from reports import US, by_name, issues, pick
from synthetic import ORIGIN, Run
from writers import event, kineto_events, write_events, write_kineto


def kernels(count):
    run = Run()
    for index in range(count):
        run.launch(f"kernel_{index % 7}", 10 * US)
    return run


def totals(report):
    return pick(report["totals"], "kernel_launches", "kernel_ns", "api_calls")


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        lambda text: gzip.compress(text[:300]) + gzip.compress(text[300:]),
        lambda text: b"\xef\xbb\xbf" + text.replace(b", ", b",\r\n"),
        lambda text: json.dumps(json.loads(text)["traceEvents"]).encode(),
        lambda text: json.dumps(json.loads(text), sort_keys=True, separators=(",", ":")).encode(),
        lambda text: text.replace(b'"dur": 10.0', b'"dur": 1e1'),
        lambda text: text.replace(b'"dur": 10.0', b'"dur": "10.0000004"'),
    ],
    ids=[
        "gzip",
        "two gzip members",
        "BOM and CRLF",
        "bare array",
        "sorted keys",
        "exponent",
        "quoted",
    ],
)
def test_other_spellings_of_one_trace(gpuscope, tmp_path, change):
    path = write_kineto(kernels(9), tmp_path)
    path.write_bytes(change(path.read_bytes()))

    report = gpuscope.report(path)

    assert (totals(report), issues(report)) == ((9, 90 * US, 9), {})


def test_a_pipe(gpuscope, tmp_path):
    assert totals(
        gpuscope.report("/dev/stdin", input=write_kineto(kernels(9), tmp_path).read_text())
    ) == (9, 90 * US, 9)


def test_large_metadata_that_looks_like_events_on_both_sides(gpuscope, tmp_path):
    decoys = kineto_events(kernels(3000))
    events = kineto_events(kernels(5000))
    events[4000]["args"]["nested"] = decoys
    path = write_events(tmp_path / "t.json", events, indent=1, before=decoys)
    path.write_text(
        path.read_text()[:-1]
        + f', "after": {json.dumps(decoys)}, "distributedInfo": {{"rank": 3}}}}'
    )

    reports = [gpuscope.report(path, "--threads", threads) for threads in (1, 5)]

    assert (totals(reports[0]), issues(reports[0])) == ((5000, 50_000 * US, 5000), {})
    assert reports[0]["devices"][0]["rank"] == 3
    assert reports[0] == reports[1]


@pytest.mark.parametrize(
    ("damage", "name"),
    [
        (b'"name": "say "hi", twice"', 'say "hi", twice'),
        (b'"name": "a"}, {b"', 'a"}, {b'),
        (b'"name": "ends\\"', "ends\\"),
        (b'"name": "C:\\dir"', "C:\\dir"),
        (b'"name": "bad \xff byte"', "bad \ufffd byte"),
        (b'"name": "two\nlines"', "two\nlines"),
    ],
)
def test_damaged_names_are_repaired_all_through_a_large_file(gpuscope, tmp_path, damage, name):
    path = write_kineto(kernels(7000), tmp_path)
    path.write_bytes(path.read_bytes().replace(b'"name": "kernel_6"', damage))

    report = gpuscope.report(path)

    assert (totals(report), issues(report)) == (
        (7000, 70_000 * US, 7000),
        {"repaired_events": 1000},
    )
    assert by_name(report["hotspots"], "calls")[name] == 1000


@pytest.mark.parametrize("value", [b"N/A", b"", b"inf", b'"a"b"', b"[1, oops]"])
def test_a_damaged_argument_does_not_cost_the_others(gpuscope, tmp_path, value):
    path = write_kineto(kernels(3), tmp_path)
    path.write_bytes(
        path.read_bytes().replace(b'"device": 0', b'"odd": ' + value + b', "device": 4')
    )

    report = gpuscope.report(path)

    assert (totals(report), issues(report)) == ((3, 30 * US, 3), {"repaired_events": 3})
    assert (report["devices"][0]["device"], report["launch_delay"]["count"]) == (4, 3)


def test_damaged_metadata_does_not_cost_the_events(gpuscope, tmp_path):
    path = write_kineto(kernels(3), tmp_path, traceName="@")
    path.write_text(path.read_text().replace("@", 'a "b" c'))

    report = gpuscope.report(path)

    assert (totals(report), issues(report)) == ((3, 30 * US, 3), {"damaged_metadata": 1})


@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text + b" " * 99, 0)[:-107]])
def test_a_cut_file_gives_its_whole_events_and_no_verdict(gpuscope, tmp_path, pack):
    path = write_kineto(kernels(30), tmp_path)
    text = path.read_bytes()
    path.write_bytes(pack(text[: text.rindex(b'"dur"')]))

    report = gpuscope.report(path)

    assert totals(report) == (29, 290 * US, 30)
    assert pick(report["capture_quality"], "partial", "trustworthy") == (True, False)
    assert report["verdict"]["cause"] == "unknown"
    assert "partial" in gpuscope.text(path).split("Recommendations")[0]


def test_a_second_document_is_not_dropped_silently(gpuscope, tmp_path):
    path = write_kineto(kernels(3), tmp_path)
    path.write_bytes(path.read_bytes() * 2)

    assert "trailing_data" in issues(gpuscope.report(path))


def test_the_layout_of_2021(gpuscope, tmp_path):
    stack = "/opt/lib/python3.7/site-packages/torch/nn/x.py(1): f;/home/bob/train.py(44): <module>"
    path = write_events(
        tmp_path / "t.json",
        [
            event("Operator", "ProfilerStep#5", ORIGIN, ORIGIN + 90 * US, "100"),
            event("Operator", "aten::mm", ORIGIN, ORIGIN + 20 * US, "100", **{"Call stack": stack}),
            event(
                "Runtime", "cudaLaunchKernel", ORIGIN + US, ORIGIN + 9 * US, "100", correlation=1
            ),
            event(
                "Kernel",
                "sgemm",
                ORIGIN + 10 * US,
                ORIGIN + 50 * US,
                "stream 7",
                device=0,
                correlation=1,
            ),
            event("xpu_runtime", "other", ORIGIN, ORIGIN + US),
        ],
    )

    report = gpuscope.report(path)

    assert by_name(report["steps"], "gpu_time_ns") == {"ProfilerStep#5": 40 * US}
    assert by_name(report["operators"], "python_line") == {"aten::mm": "train.py(44): <module>"}
    assert issues(report) == {"skipped_categories": 1}


def test_on_rocm_the_call_corrects_a_copy_and_supplies_a_grid(gpuscope, tmp_path):
    gpu = {"device": 2, "stream": 0}
    path = write_events(
        tmp_path / "t.json",
        [
            event(
                "cuda_runtime",
                "hipMemcpyWithStream",
                ORIGIN,
                ORIGIN + 9 * US,
                correlation=1,
                size="2560",
                kind="2",
            ),
            event(
                "gpu_memcpy",
                "Memcpy DtoD (Device -> Device)",
                ORIGIN + US,
                ORIGIN + 5 * US,
                correlation=1,
                **gpu,
            ),
            event(
                "cuda_runtime",
                "hipExtModuleLaunchKernel",
                ORIGIN + 10 * US,
                ORIGIN + 12 * US,
                correlation=2,
                grid=[512, 1, 1],
                block=[256, 1, 1],
            ),
            event("kernel", "Cijk_Alik", ORIGIN + 20 * US, ORIGIN + 30 * US, correlation=2, **gpu),
        ],
        deviceProperties=[
            {
                "id": 0,
                "name": "AMD Instinct MI300X",
                "warpSize": 64,
                "computeMajor": 9,
                "computeMinor": 4,
            }
        ],
    )

    report = gpuscope.report(path)

    assert {name: row["total_bytes"] for name, row in report["memory_analysis"].items()} == {
        "Device-to-Host": 2560
    }
    assert (
        report["kernel_resources"]["arch"],
        report["kernel_resources"]["kernels"][0]["blocks"],
    ) == ("gfx942", 2)
    assert report["devices"][0]["name"] == "AMD Instinct MI300X"


def test_memory_peak_is_the_allocators_own_total(gpuscope, tmp_path):
    def memory(kind, change, total):
        args = {
            "Device Type": kind,
            "Device Id": 0,
            "Bytes": change,
            "Total Allocated": total,
            "Total Reserved": 2 * total,
        }
        return {"ph": "i", "name": "[memory]", "ts": 1000001, "args": args}

    events = [
        *kineto_events(kernels(1)),
        memory(1, 100, 900),
        memory(1, -100, 800),
        memory(0, 5000, 5000),
    ]

    (peak,) = gpuscope.report(write_events(tmp_path / "t.json", events))["gpu_memory"]

    assert pick(peak, "peak_allocated_bytes", "peak_reserved_bytes", "lower_bound") == (
        900,
        1800,
        False,
    )


def test_lost_times_are_counted_and_kept_out_of_the_span(gpuscope, tmp_path):
    events = kineto_events(kernels(5))
    events[-1].update(ts=0, dur=0)
    events[-2].update(dur=-3)

    report = gpuscope.report(write_events(tmp_path / "t.json", events))

    assert pick(report["totals"], "kernel_launches", "kernel_ns") + pick(
        report["devices"][0], "span_ns"
    ) == (5, 30 * US, 30 * US)
    assert issues(report) == {"untimed_operations": 2}


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_the_recorded_environment_never_reaches_a_report(gpuscope, tmp_path, form):
    path = write_kineto(
        kernels(3),
        tmp_path,
        host_name="hunter2",
        metadata={"env": {"TOKEN": "hunter2"}},
        INFO=["hunter2"],
    )

    assert "hunter2" not in gpuscope.text(path, "--format", form, "--verbose")
