"""`analyze` on run traces. Every figure is worked out by hand."""

import json

import pytest
from corpus import CORPUS, needs_corpus

LEVELS = ("operations", "logical_memory", "physical_memory", "device_timing")
COMPLETE = {"kind": "terminal", "outcome": "complete", "timestamp_ns": 2000}


def span(name, parent, start, duration, **more):
    begin = {"kind": "span_start", "id": name, "parent_id": parent, "name": name, "start_ns": start}
    end = {"kind": "span_end", "id": name, "duration_ns": duration}
    return [{**begin, "span_kind": "function", **more}, *([] if duration is None else [end])]


def op(name, inside, start, duration):
    event = {"kind": "op", "span_id": inside, "op_name": name, "shape": [], "dtype": "f32"}
    times = {"timestamp_ns": start, "duration_ns": duration}
    return [{**event, "device": "cpu", "input_dense_bytes": 0, **times}]


def interval(inside, start, duration, clock="c"):
    event = {"kind": "device_interval", "span_id": inside, "device": "cuda:1", "stream_id": "0"}
    return [
        {**event, "clock_id": clock, "backend": "b", "start_ns": start, "duration_ns": duration}
    ]


def memory(action, storage, tensor, at, size):
    event = {"kind": "memory", "span_id": "root", "device": "cuda:1", "dtype": "f32", "bytes": size}
    return [
        {**event, "action": action, "storage_id": storage, "tensor_id": tensor, "timestamp_ns": at}
    ]


def write(path, *groups, device="cpu", terminal=COMPLETE):
    meta = {"kind": "meta", "schema": "candle-graph/trace/10", "phase": "infer", "tags": {}}
    meta |= dict.fromkeys(("run_id", "correlation_id", "entrypoint", "timestamp"), "x")
    meta |= {"capture_step": 1, "warmup_steps": 0, "device": device, "timing_mode": "host"}
    meta["capture_contract"] = {"measurement_scope": "unknown", **dict.fromkeys(LEVELS, "none")}
    lines = [meta, *(event for group in groups for event in group), *filter(None, [terminal])]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


TREE = [
    span("root", None, 0, 2000),
    span("step", "root", 500, 1000, measured=True),
    span("forward", "step", 600, 700, step="forward"),
    op("matmul", "forward", 700, 450),
    span("beside", "root", 0, 1900),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.txt"


def self_times(report):
    rows = report["run_trace"]["measured_region"]["self_time"]
    return [(row["name"], row["self_ns"]) for row in rows]


def codes(report):
    return {issue["code"] for issue in report["capture_quality"]["issues"]}


def test_the_measured_region_is_split_by_self_time(gpuscope, path):
    report = gpuscope.report(write(path, *TREE))
    region = report["run_trace"]["measured_region"]

    assert self_times(report) == [("matmul", 450), ("step", 300), ("forward", 250)]
    assert (region["forward_ns"], region["backward_ns"], region["overlaps"]) == (700, None, False)
    assert report["capture_quality"]["trustworthy"]
    assert report["recommendations"] == []
    assert {row["gpu_time_ns"] for row in report["ranges"]} == {None}
    assert "45.0%" in gpuscope.text(path).splitlines()[2]


def test_overlapping_children_are_said_to_overlap(gpuscope, path):
    report = gpuscope.report(write(path, *TREE, span("worker", "step", 500, 900)))

    assert dict(self_times(report))["step"] == 100
    assert report["run_trace"]["measured_region"]["overlaps"]


def test_device_time_is_never_set_against_host_time(gpuscope, tmp_path):
    def report_at(zero):
        work = [interval("step", zero, 400), interval("forward", zero + 100, 100)]
        work += [interval("forward", zero + 900, 100), interval("step", 0, 50, clock="other")]
        return gpuscope.report(write(tmp_path / "trace", *TREE, *work, device="cuda:1"))

    report = report_at(0)
    [device] = report["devices"]

    assert report == report_at(600) == report_at(7000)
    assert (device["device"], device["span_ns"], device["busy_ns"]) == (1, 1000, 500)
    assert [clock["busy_ns"] for clock in report["run_trace"]["device_clocks"]] == [500, 50]
    assert {row["cause"] for row in report["idle_causes"]} == {"unknown"}
    assert (report["verdict"]["cause"], report["recommendations"]) == ("unknown", [])
    assert {"sampled_device_time", "several_device_clocks", "unsynchronized"} <= codes(report)


def test_an_alias_allocates_nothing(gpuscope, path):
    events = [memory("free", "a", "y", 30, 64), memory("alloc", "a", "x", 10, 64)]
    events += [memory("alloc", "a", "y", 15, 64), memory("alloc", "b", "z", 20, 32)]
    report = gpuscope.report(write(path, *TREE, *events, interval("step", 5, 5)))
    [peak] = report["gpu_memory"]

    assert (peak["peak_allocated_bytes"], peak["peak_at_ns"], peak["allocations"]) == (96, 20, 2)
    assert report["run_trace"]["logical_memory"][0]["peak_bytes"] == 96


def test_an_invalid_tree_gets_no_verdict(gpuscope, path):
    cycle = [span("a", "b", 0, 1, measured=True), span("b", "a", 0, 1), op("lost", "nowhere", 0, 1)]
    report = gpuscope.report(write(path, span("root", None, 0, 2000), *cycle))

    assert {"span_cycle", "unknown_span"} <= codes(report)
    assert not report["capture_quality"]["trustworthy"]
    assert "invalid" in report["narrative"]


def test_a_cut_trace_needs_salvage(gpuscope, path):
    spans = span("root", None, 0, None), span("step", "root", 100, None, measured=True)
    write(path, *spans, op("matmul", "step", 200, 300), terminal=None)
    report = gpuscope.report(path, "--salvage")

    assert "--salvage" in gpuscope.error(path)
    assert report["capture_quality"]["partial"]
    assert self_times(report) == [("matmul", 300), ("step", 100)]


def test_what_cannot_be_answered_is_refused(gpuscope, path, tmp_path):
    other = write(tmp_path / "other", *TREE)
    write(path, *TREE, interval("step", 0, 5))

    assert "cannot be joined" in gpuscope.error(path, other)
    assert "cannot be narrowed" in gpuscope.error(path, "--window", "0ns:5ns")
    assert "run trace" in gpuscope.error("whatif", path)
    assert "run trace" in gpuscope.error("ci", path, other)


@needs_corpus
def test_the_corpus_examples(gpuscope):
    train, infer, failed = (
        gpuscope.report(CORPUS / "run-trace" / f"{name}.jsonl")
        for name in ("train-step", "infer-trace9", "failed-capture")
    )

    assert sum(ns for _, ns in self_times(train)) == 10000
    assert dict(self_times(train))["mlp/update-3/backward"] == 1400
    assert train["devices"][0]["busy_ns"] == 3800
    assert train["run_trace"]["logical_memory"][0]["peak_bytes"] == 6912
    assert infer["run_trace"]["measured_region"]["duration_ns"] == 1000
    assert "capture_failed" in codes(failed)
