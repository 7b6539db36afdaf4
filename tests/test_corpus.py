"""Real recordings, against the vendor's figures and independent sums that lie beside them."""

import json
import re
from collections import Counter

import pytest
from corpus import CORPUS, each_file, expected_rows, needs_corpus
from reports import advice, by_name, issues, pick, words

pytestmark = needs_corpus
NATIVE_WITH_RANGES = ("nvidia/nsys-rep/2020*rep", "nvidia/nsys-rep/a100*rep")
NSYS = ("nvidia/nsys-sqlite/*.sqlite", "nvidia/nsys-rep/*rep")
ALL_KERNELS = ("--top-kernels", 0)
DIRECTIONS = {
    "HtoD": "Host-to-Device",
    "DtoH": "Device-to-Host",
    "DtoD": "Device-to-Device",
    "PtoP": "Peer-to-Peer",
}


def numbers(row, *columns):
    return tuple(float(row[column]) for column in columns)


def summed(rows, name, *columns):
    """The vendor lists a name twice where two of its strings read alike."""
    sums = [Counter() for _ in columns]
    for row in rows:
        for total, column in zip(sums, columns):
            total[name(row)] += int(row[column])
    return {key: tuple(total[key] for total in sums) for key in sums[0]}


@each_file(*NSYS)
def test_nsys_kernels_and_copies(gpuscope, path):
    report = gpuscope.report(path, *ALL_KERNELS)
    totals = {row["figure"]: int(row["value"]) for row in expected_rows(path, "totals.tsv")}
    kernels = expected_rows(path, "cuda_gpu_kern_sum.csv")

    assert by_name(
        report["hotspots"],
        "calls",
        *(f"{f}_duration_ns" for f in ("total", "min", "max", "median")),
    ) == {
        row["Name"]: numbers(
            row, "Instances", "Total Time (ns)", "Min (ns)", "Max (ns)", "Med (ns)"
        )
        for row in kernels
    }
    assert by_name(report["hotspots"], "stddev_duration_ns") == pytest.approx(
        {row["Name"]: float(row["StdDev (ns)"]) for row in kernels}, abs=0.11
    )
    assert pick(
        report["totals"],
        "kernel_launches",
        "kernel_ns",
        "whole_graph_replays",
        "whole_graph_replay_ns",
    ) == pick(
        totals, "kernel_count", "kernel_total_ns", "graph_launch_count", "graph_launch_total_ns"
    )
    assert pick(report["totals"], "copies", "copy_ns", "copy_bytes") == pick(
        totals, "memcpy_count", "memcpy_total_ns", "memcpy_bytes"
    )
    assert pick(report["memsets"], "count", "total_duration_ns", "total_bytes") == pick(
        totals, "memset_count", "memset_total_ns", "memset_bytes"
    )
    directions = {}
    for row in expected_rows(path, "cuda_gpu_mem_time_sum.csv") or expected_rows(
        path, "gpumemtimesum.csv"
    ):
        if "memcpy" in row["Operation"]:
            name = row["Operation"][len("[CUDA memcpy ") : -1]
            directions[DIRECTIONS.get(name, name)] = numbers(
                row, "Count", "Total Time (ns)", "Min (ns)", "Max (ns)"
            )
    assert directions == {
        name: pick(row, "count", "total_duration_ns", "min_duration_ns", "max_duration_ns")
        for name, row in report["memory_analysis"].items()
    }


@each_file(*NSYS)
def test_nsys_calls(gpuscope, path):
    report = gpuscope.report(path)
    calls = by_name(report["api_overhead"]["api_calls"], "calls", "total_ns")

    if "mpi_saxpy" in path.name:  # the vendor counts its backtrace rows as calls
        assert (report["totals"]["api_calls"], calls["cudaLaunchKernel"][0]) == (57, 5)
    else:
        assert calls == summed(
            expected_rows(path, "cuda_api_sum.csv"),
            lambda row: row["Name"],
            "Num Calls",
            "Total Time (ns)",
        )


def label(text):
    return re.sub(r", (seq|op_id) = \d+", "", text)


@each_file(
    *(
        f"nvidia/nsys-sqlite/*{name}*.sqlite"
        for name in ("cudf", "saxpy", "no_kernels", "nccl_rank", "cnn", "cupy")
    ),
    *NATIVE_WITH_RANGES,
)
def test_nsys_range_host_time(gpuscope, path):
    ranges = {
        f"{r['domain'] or ''}:{r['name']}": pick(r, "count", "host_ns")
        for r in gpuscope.report(path)["ranges"]
    }
    expected = summed(
        expected_rows(path, "nvtx_sum.csv"),
        lambda row: label(row["Range"] or ":"),
        "Instances",
        "Total Time (ns)",
    )

    assert expected
    assert ranges == expected


@each_file(
    *(f"nvidia/nsys-sqlite/*{name}*.sqlite" for name in ("cudf", "saxpy", "nccl", "cnn", "cupy")),
    *NATIVE_WITH_RANGES,
)
def test_nsys_range_gpu_time(gpuscope, path):
    ranges = {
        f"{r['domain'] or ''}:{r['name']}": pick(r, "gpu_span_ns", "launches")
        for r in gpuscope.report(path)["ranges"]
        if r["gpu_ops"]
    }
    expected = summed(
        expected_rows(path, "nvtx_gpu_proj_trace.csv"),
        lambda row: label(row["Name"]),
        "Projected Duration (ns)",
        "NumGPUOps",
    )

    assert expected
    assert ranges == expected


@each_file("amd/rocpd_*.db")
def test_rocpd(gpuscope, path):
    report = gpuscope.report(path, *ALL_KERNELS)
    figures = ("calls", "total_ns", "min_ns", "max_ns")
    regions = by_name(report["api_overhead"]["api_calls"], *figures)
    regions.update(by_name(report["ranges"], "count", "host_ns", "min_host_ns", "max_host_ns"))

    assert by_name(
        report["hotspots"], "calls", *(f"{f}_duration_ns" for f in ("total", "min", "max"))
    ) == {row["name"]: numbers(row, *figures) for row in expected_rows(path, "kernels.tsv")}
    assert regions == {
        row["name"]: numbers(row, *figures) for row in expected_rows(path, "api.tsv")
    }
    for row in expected_rows(path, "launches.tsv"):
        assert by_name(report["hotspots"], "total_launch_delay_ns")[row["kernel"]] == int(
            row["total_launch_delay_ns"]
        )
    for row in expected_rows(path, "view_busy.tsv"):
        assert report["devices"][0]["span_ns"] == int(row["WallTime"])
    for key, table, name, time in (
        ("memory_analysis", "copies.tsv", "direction", "total_ns"),
        ("copy_calls", "memcpy_calls.tsv", "kind", "host_total_ns"),
    ):
        assert {
            n.replace("-to-", "To"): pick(r, "count", "total_bytes", "total_duration_ns")
            for n, r in report[key].items()
        } == {row[name]: numbers(row, "calls", "bytes", time) for row in expected_rows(path, table)}


@each_file("pytorch/*.json.gz", "pytorch/*/*.json.gz")
def test_pytorch(gpuscope, path):
    expected = json.loads(
        path.with_name(path.name.replace(".json.gz", ".expected.json")).read_text()
    )
    report = gpuscope.report(path, "--top-kernels", 5)
    copies = list(expected["copies"].values())

    assert pick(report["totals"], "kernel_launches", "kernel_ns") == pick(
        expected, "kernel_launches", "kernel_total_ns"
    )
    assert [pick(k, "name", "calls", "total_duration_ns") for k in report["hotspots"]] == [
        pick(k, "name", "launches", "total_ns") for k in expected["top_kernels"]
    ]
    assert [
        pick(d, "device", "span_ns", "busy_ns", "compute_ns", "communication_ns", "first_start_ns")
        for d in report["devices"]
    ] == [
        pick(
            d,
            "device",
            "span_ns",
            "busy_union_ns",
            "compute_union_ns",
            "comm_union_ns",
            "first_start_ns",
        )
        for d in expected["devices"]
    ]
    assert pick(report["totals"], "copies", "copy_ns") == tuple(
        sum(c[f] for c in copies) for f in ("count", "total_ns")
    )
    assert pick(report["memsets"], "count", "total_duration_ns") == pick(
        expected["memsets"], "count", "total_ns"
    )
    if report["metadata"]["vendor"] == "nvidia":  # on ROCm the calls correct directions and sizes
        assert {
            n: pick(r, "count", "total_duration_ns", "total_bytes")
            for n, r in report["memory_analysis"].items()
        } == {
            DIRECTIONS[n]: pick(c, "count", "total_ns", "bytes")
            for n, c in expected["copies"].items()
        }
    steps = [
        pick(s, "name", "host_ns") for s in report["steps"] if s["name"].startswith("ProfilerStep")
    ]
    assert steps == [pick(s, "name", "host_ns") for s in expected["steps"]]
    if expected["peak_gpu_allocated_bytes"]:
        assert (
            report["gpu_memory"][0]["peak_allocated_bytes"] == expected["peak_gpu_allocated_bytes"]
        )


@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("pytorch/v100-resnet50-2021-workers0-a.json.gz", "data_loading"),
        ("pytorch/v100-resnet50-2021-workers0-b.json.gz", "data_loading"),
        ("pytorch/v100-resnet50-2021-workers4.json.gz", "host kernels"),
        ("pytorch/h100-bert-small.json.gz", "host launch"),
        ("pytorch/h100-qwen05b.json.gz", "kernels"),
        ("pytorch/mi300x-resnet-rccl-rank0of8.json.gz", "communication"),
        ("pytorch/a100-cudagraphs-compile-rank0of16.json.gz", "unknown"),
        ("nvidia/nsys-sqlite/2024.6_a4500_pytorch_cnn.sqlite", "kernels"),
        ("nvidia/nsys-sqlite/2026.1_rtx4060ti_four_streams.sqlite", "copies"),
        ("amd/rocpd_mi300x_gemm_before.db", "kernels"),
    ],
)
def test_verdict(gpuscope, name, causes):
    assert gpuscope.report(CORPUS / name)["verdict"]["cause"] in causes.split()


def test_whole_graph_replays_count_as_busy(gpuscope):
    path = CORPUS / "nvidia/nsys-sqlite/2025.5_rtx3060_graph_level.sqlite"
    totals = {row["figure"]: int(row["value"]) for row in expected_rows(path, "totals.tsv")}

    assert (
        gpuscope.report(path)["devices"][0]["compute_ns"]
        == totals["kernel_total_ns"] + totals["graph_launch_total_ns"]
    )


def test_a_full_queue_is_not_launch_cost(gpuscope):
    calls = gpuscope.report(CORPUS / "pytorch/v100-resnet-epoch-ns.json.gz")["api_overhead"]

    assert calls["launch_queue_wait_ns"] > calls["launch_overhead_ns"]


def test_pinned_copies_on_four_streams_are_told_neither(gpuscope):
    report = gpuscope.report(CORPUS / "nvidia/nsys-sqlite/2026.1_rtx4060ti_four_streams.sqlite")

    assert not re.search("pin|stream", words(advice(report, "Memory Transfer")))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("pytorch/a100-counter-ranges.json.gz", "counter mode"),
        ("pytorch/cpu-only.json.gz", "CPU"),
        ("nvidia/nsys-sqlite/2024.2_a100_api_calls_no_kernels.sqlite", "launched no kernel"),
    ],
)
def test_no_gpu_work_says_why(gpuscope, name, reason):
    report = gpuscope.report(CORPUS / name)

    assert reason in report["verdict"]["summary"]
    assert "no_gpu_work" in issues(report)


@each_file(*NSYS, "amd/rocpd_*.db", "pytorch/*.json.gz")
def test_reports_name_no_home_folder_and_no_other_vendor(gpuscope, path):
    text = gpuscope.text(path.name, "--verbose", cwd=path.parent)
    recommendations = text[text.index("Recommendations") : text.index("Device time")]
    is_amd = path.name.startswith(("rocpd", "mi"))

    assert "/home/" not in text
    assert not re.search(
        r"\b(ncu|nsys|CUDA graph|cudaM)" if is_amd else r"rocprof|HIP|\bhip[A-Z]", recommendations
    )
