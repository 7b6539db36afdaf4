"""The corpus's field cases, with the right results that its README states."""

import pytest
from corpus import CORPUS, needs_corpus
from reports import advice, by_name, issues, pick, words

pytestmark = needs_corpus


@pytest.fixture
def case(gpuscope):
    return lambda name: gpuscope.report(CORPUS / "field-cases" / name)


def figures(report):
    return pick(report["totals"], "kernel_launches", "kernel_ns") + pick(
        report["devices"][0], "span_ns", "idle_ns"
    )


def test_bad_utf8(case):
    report = case("bad-utf8.json")
    assert figures(report)[:3] == (2, 120000, 130000)
    assert issues(report)["repaired_events"] == 1


def test_unescaped_quotes(case):
    report = case("unescaped-quotes.json")
    assert figures(report)[:3] == (2, 95000, 115000)
    assert issues(report)["repaired_events"] == 1


def test_bare_values(case):
    report = case("bare-values.json")
    assert figures(report)[:2] == (2, 100000)
    assert report["devices"][0]["communication_ns"] == 40000
    assert pick(
        report["memory_analysis"]["Host-to-Device"],
        "count",
        "total_bytes",
        "total_duration_ns",
        "bandwidth_gbps",
    ) == (1, 8, 0, None)
    assert issues(report)["repaired_events"] == 2


def test_zero_timestamps(case):
    report = case("zero-timestamps.json")
    assert figures(report) == (5, 90000, 130000, 40000)
    assert report["hotspots"][0]["avg_duration_ns"] == 30000
    assert issues(report)["untimed_operations"] == 2
    assert not report["devices"][0]["idle_reliable"]


def test_epoch_nanoseconds(case):
    report = case("epoch-nanoseconds.json")
    assert figures(report) == (3, 783, 1234, 451)
    assert report["devices"][0]["first_start_ns"] == 1712000000000000100


def test_annotations_on_gpu(case):
    report = case("annotations-on-gpu.json")
    assert figures(report) == (2, 100000, 300000, 200000)
    assert len(report["steps"]) == 1


def test_graph_replay(case):
    report = case("graph-replay.json")
    assert figures(report)[:3] == (6, 192000, 210000)
    assert by_name(report["hotspots"], "total_duration_ns") == {
        "attention_a": 120000,
        "gemm_b": 60000,
        "norm_c": 12000,
    }
    assert report["api_overhead"]["launch_overhead_ns"] == 40000
    assert "graph" not in words(report["recommendations"]).lower()


def test_graph_replay_unrecorded(case):
    report = case("graph-replay-unrecorded.json")
    assert figures(report) == (6, 192000, 1090000, 898000)
    assert "8 of 10 graph replays" in report["warnings"][0]
    assert report["verdict"]["cause"] == "unknown"
    assert not report["devices"][0]["idle_reliable"]
    assert not advice(report, "Launch Overhead")


def test_same_stream_overlap(case):
    report = case("same-stream-overlap.json")
    assert figures(report) == (3, 170000, 170000, 10000)
    assert issues(report) == {}


def test_overlong_duration(case):
    report = case("overlong-duration.json")
    assert figures(report)[:3] == (8, 730000, 790000)
    assert report["totals"]["recorded_kernel_ns"] == 1500630000
    assert issues(report)["implausible_duration"] == 1


def test_comm_overlap(case):
    report = case("comm-overlap.json")
    assert figures(report)[1:] == (450000, 400000, 30000)
    assert pick(
        report["devices"][0], "compute_ns", "communication_ns", "exposed_communication_ns"
    ) == (250000, 200000, 120000)


def test_two_processes(case):
    report = case("two-processes.sqlite")
    assert figures(report)[:2] == (4, 260000)
    assert [pick(d, "device", "busy_ns", "span_ns") for d in report["devices"]] == [
        (0, 120000, 140000),
        (1, 140000, 180000),
    ]
    assert [pick(d, "min_ns", "max_ns") for d in report["launch_delay"]["by_device"]] == [
        (10000, 10000),
        (30000, 30000),
    ]
