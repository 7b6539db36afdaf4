"""--nsight-dir: what a folder of `nsys stats` reports says about a run trace."""

import gzip
import json
import os
import subprocess

import nsight_files as nf
import pytest
from model_rows import built_tool
from nsight_files import KERNELS, MANIFEST, OPERATIONS, RANGES

SUMS = "Name,Total Time (ns)\n"
PROJECTED = "Name,Orig Start (ns),Orig Duration (ns),Projected Start (ns),Projected Duration (ns)"
JOINABLE = PROJECTED + ",NumGPUOps,Strm\n"
TIMELINE = "Start (ns),Duration (ns),Strm,Name\n"
FILES = {
    "r.nsys-rep": "abc",
    KERNELS: "Time (%),Total Time (ns),Instances,Avg (ns),Name\n"
    '25.0,40,2,20.0,relu\n75.0,"1,120",3,373.9,"gemm<a, ""b"">"\n',
    RANGES: JOINABLE + "bwd,20,5,200,100,1,7\nfwd,10,5,100,100,3,7\n",
    OPERATIONS: TIMELINE
    + "60,40,7,ends_as_fwd_starts\n90,30,7,a\n110,40,7,b\n120,50,8,other_stream\n"
    + "190,30,7,in_both\n300,5,7,starts_as_bwd_ends\n",
}


def bound(files):
    return files | {MANIFEST: nf.manifest(files, nf.labels())}


@pytest.fixture
def ask(gpuscope, tmp_path):
    """Runs a command on a trace that expects "fwd" and "bwd" on the GPU, and not "load"."""
    trace = nf.save_trace(tmp_path / "run.jsonl", nf.labels())

    def run(files, command="import", *words):
        folder = files
        if isinstance(files, dict):
            folder = nf.save_folder(tmp_path / f"reports-{len(os.listdir(tmp_path))}", files)
        flag = ["--nsight-dir", folder] if folder else []
        answer = json.loads(gpuscope.text(command, trace, *flag, *words))
        assert str(tmp_path) not in json.dumps(answer.get("gpu") or answer["result"])
        return answer

    return run


@pytest.fixture
def query(ask):
    return lambda files, kind: ask(files, "query", "--kind", kind)["result"]


def test_phases_are_the_clipped_union_of_the_joined_operations(ask):
    gpu = ask(bound(FILES))["gpu"]
    assert (gpu["status"], gpu["provenance"]["binding"]) == ("available", "bound")
    assert gpu["correlation"]["complete"]
    assert gpu["raw_report"] == {
        "path": "r.nsys-rep",
        "size_bytes": 3,
        "sha256": "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    }
    assert gpu["kernels"] == [
        {"name": 'gemm<a, "b">', "total_ns": 1120, "count": 3, "average_ns": 373},
        {"name": "relu", "total_ns": 40, "count": 2, "average_ns": 20},
    ]
    # fwd: 100..150 and 190..200. bwd: 200..220.
    assert [
        (p["semantic_key"], p["gpu_busy_ns"], p["gpu_operation_count"], p["join_keys"])
        for p in gpu["phase_attribution"]
    ] == [("fwd", 60, 3, ["stream"]), ("bwd", 20, 1, ["stream"])]


def test_bound_reports_complete_the_capabilities_and_name_the_top_kernel(ask):
    packet = ask(bound(FILES))
    for name in ("gpu_correlation", "provenance_binding"):
        assert packet["capabilities"][name]["level"] == "complete"
    assert packet["findings"][-1]["code"] == "largest_nsight_kernel_total"
    assert "gemm" in packet["findings"][-1]["summary"]


@pytest.mark.parametrize(
    ("ranges", "complete", "phases"),
    [
        (PROJECTED + "\nfwd,1,1,100,100\nbwd,2,1,200,100\n", True, []),
        (JOINABLE + "fwd,1,1,100,100,,7\nbwd,2,1,200,100,1,7\n", True, ["bwd"]),
        (JOINABLE + "fwd,1,1,100,100,4,7\nbwd,2,1,200,100,1,7\n", False, ["bwd"]),
        (JOINABLE + "fwd,1,1,100,100,0,9\nbwd,2,1,200,100,1,7\n", False, ["fwd", "bwd"]),
    ],
    ids=["no keys", "no count", "wrong count", "no operation"],
)
def test_operation_counts_decide_phases_and_completeness(ask, ranges, complete, phases):
    gpu = ask(FILES | {RANGES: ranges})["gpu"]
    assert gpu["correlation"]["complete"] == complete
    assert [phase["semantic_key"] for phase in gpu["phase_attribution"]] == phases


def test_the_ledger_sorts_out_each_label(query):
    rows = "fwd,1,1,1,1,,7\nfwd,2,1,1,1,,7\nload,3,1,1,1,,7\n:bwd,4,1,200,100,1,7\n"
    gaps = query(FILES | {RANGES: JOINABLE + rows}, "gpu-attribution-gaps")
    expected = {
        "missing_expected": ["bwd"],
        "unexpected_observed": [":bwd"],
        "unexpected_cpu_only": ["load"],
        "duplicate_labels": [{"semantic_key": "fwd", "occurrences": 2}],
        "matched_without_exact_gpu_busy_attribution": ["fwd"],
        "attributed_unexpected": [":bwd"],
        "truncated_reports": [],
    }
    assert {key: gaps[key]["rows"] for key in expected} == expected
    assert 'the NVTX domain before "bwd"' in gaps["correlation_reason"]


@pytest.mark.parametrize(
    ("change", "binding", "words"),
    [
        (lambda m: m.update(schema="x"), "mismatch", ['schema is "x"']),
        (lambda m: m["run"].update(id="x"), "mismatch", ['run id is "x", not "run-1"']),
        (lambda m: m["correlation"].update(id="x"), "mismatch", ["correlation id"]),
        (lambda m: m["cpu_only_semantic_labels"].append("load"), "mismatch", ["repeats"]),
        (lambda m: m.update(nf.labels(gpu=[], cpu=[])), "mismatch", ['adds "load"', "lacks"]),
        (lambda m: m["artifacts"].pop(0), "mismatch", ["r.nsys-rep is not among"]),
        (lambda m: m["artifacts"].append(m["artifacts"][0]), "mismatch", ["again"]),
        (lambda m: m["artifacts"][0].update(size_bytes=4), "mismatch", ["has 3 bytes"]),
        (lambda m: m["artifacts"][0].update(sha256="0"), "mismatch", ["SHA-256"]),
        (lambda m: m["artifacts"].append(nf.artifact("gone", "")), "mismatch", ["gone is in"]),
        (lambda m: m["artifacts"].append(nf.artifact("../run.jsonl", "")), "mismatch", ["inside"]),
        (lambda m: m["tool"].pop("name"), "partial", ["tool.name is missing", "without"]),
        (lambda m: m["artifacts"][0].update(size_bytes=3.0), "partial", ["whole", "without"]),
        (lambda m: m.update(later={"a": [None]}), "bound", []),
    ],
)
def test_each_breach_of_the_binding_is_named(ask, change, binding, words):
    files = bound(FILES)
    change(files[MANIFEST])
    gpu = ask(files)["gpu"]
    assert (gpu["status"], gpu["provenance"]["binding"]) == ("available", binding)
    assert len(gpu["provenance"]["diagnostics"]) == len(words)
    for word, diagnostic in zip(words, gpu["provenance"]["diagnostics"]):
        assert word in diagnostic


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("Name,Total Time (us)\nk,1\n", 'line 1: no column "Total Time (ns)"'),
        ("Name;Total Time (ns)\nk;1\n", "only commas"),
        (SUMS + "k,1\nj\n", "line 3: no value"),
        (SUMS + "k,-1\n", "is negative"),
        (SUMS + "k,nan\n", "is not a number"),
        (SUMS + "k,18446744073709551616\n", "is too large"),
        (SUMS + 'k,"12,5"\n', "does not group thousands"),
        ('Total ns,Name\n1,"k\n2,j\n', "line 2: a quote is never closed"),
        (SUMS + "k,1\0\n", "NUL"),
        (SUMS.encode() + b"\xe9,1\n", "not UTF-8"),
        ((SUMS + "k,1\n").encode("utf-16"), "UTF-16"),
        (gzip.compress(SUMS.encode(), mtime=0), "compressed"),
    ],
)
def test_a_bad_file_adds_one_diagnostic_and_nothing_else(ask, text, words):
    gpu = ask({KERNELS: text})["gpu"]
    (diagnostic,) = gpu["diagnostics"]
    assert diagnostic.startswith(KERNELS)
    assert words in diagnostic
    assert (gpu["kernels"], gpu["source_csv"], gpu["limits"]) == ([], [], {})
    assert gpu["status"] == "unavailable"


def test_cells_are_read_as_standard_csv(ask):
    text = "\ufeff\r\n kernel-name ,TOTAL_NS,Category\r\n"
    text += '" a\r\nb ", 1e3 , x \r\n,skipped\r\n\r\nbig,18446744073709551615\r\nc,.5,'
    assert ask({KERNELS: text})["gpu"]["kernels"] == [
        {"name": "big", "total_ns": 2**64 - 1},
        {"name": "a\r\nb", "total_ns": 1000, "category": " x "},
        {"name": "c", "total_ns": 0, "category": ""},
    ]


def test_one_failed_file_makes_its_report_unknown(ask):
    files = FILES | {"s_cuda_gpu_trace.csv": TIMELINE + "1,0,7,k\n"}
    headline = ask(files, "summary")["gpu"]
    assert {name: (r["status"], r["total"]) for name, r in headline["normalized_rows"].items()} == {
        "kernels": ("available", 2),
        "runtime_calls": ("unavailable", None),
        "memory_operations": ("unavailable", None),
        "projected_ranges": ("available", 2),
        "gpu_timeline": ("failed", None),
    }
    assert headline["attributed_phases"]["total"] is None
    assert headline["diagnostic_count"] == 3
    assert ask(files, "overview")["gpu"] == headline


def test_a_folder_with_no_rows_or_no_folder(ask, query, tmp_path):
    assert ask({"status.txt": "code=1\nreason=no GPU\r\n"})["gpu"]["reason"] == "no GPU"
    assert ask(tmp_path / "absent")["gpu"]["status"] == "failed"
    assert ask(None)["gpu"]["status"] == "unavailable"
    kernels = query(None, "gpu-kernels")
    assert (kernels["population_total"], kernels["rows"]) == (None, [])
    assert query(None, "gpu-correlation")["ledger"] is None


def test_pipes_in_the_folder_are_not_waited_for(ask, tmp_path):
    folder = nf.save_folder(tmp_path / "pipes", {})
    for name in (KERNELS, MANIFEST, "status.txt", "r.nsys-rep"):
        os.mkfifo(folder / name)
    status = ask(folder, "query", "--kind", "gpu-status")["result"]
    assert status["source_artifacts"] == {"raw_report": False, "csv_files": 0}
    assert status["diagnostics"]["total"] == 3


def test_long_reports_are_cut_after_the_join(query):
    """Each of 30,000 nested ranges covers most of 30,000 operations: 450 million pairs."""
    n = 30_000
    files = {
        KERNELS: SUMS + "".join(f"k{i},{i}\n" for i in range(130)),
        RANGES: JOINABLE + "".join(f"r{i},{i},1,0,{10 * i},{i},7\n" for i in range(n, 0, -1)),
        OPERATIONS: TIMELINE + "".join(f"{10 * i},4,7,k\n" for i in range(n)),
    }
    kernels = query(files, "gpu-kernels")
    assert (kernels["population_total"], kernels["display_truncated"]) == (130, True)
    assert [row["total_ns"] for row in kernels["rows"]] == list(range(129, 79, -1))
    result = query(files, "gpu-phases")
    ranges, phases = result["projected_ranges"], result["attributed_phases"]
    assert (ranges["population_total"], ranges["retained_sample_total"]) == (n, 500)
    assert ranges["rows"][0]["name"] == "r500"
    assert (phases["population_total"], phases["rows"][0]["gpu_busy_ns"]) == (n, 4 * n)


def restore(gpuscope, gpu):
    tool = built_tool(gpuscope.path.parent, "restore_nsight")
    return subprocess.run([tool], input=json.dumps({"gpu": gpu}), capture_output=True, text=True)


@pytest.mark.parametrize("seed", range(8))
def test_a_stored_packet_reads_back_the_same(gpuscope, ask, seed):
    gpu = ask(nf.Drawing(seed).files)["gpu"]
    assert json.loads(restore(gpuscope, {"later": [{}], **gpu}).stdout) == gpu


def test_a_damaged_packet_is_refused(gpuscope, ask):
    gpu = ask(bound(FILES))["gpu"]
    for change, words in [
        ({"status": "fine"}, "gpu.status must be one of"),
        ({"kernels": [{"name": "k", "total_ns": 2**64}]}, "kernels.total_ns must be a whole"),
        ({"kernels": [7]}, "gpu.kernels must be an object"),
        ({"limits": []}, "gpu.limits must be an object"),
        ({"coverage": {}}, "coverage.kernel_summary is missing"),
    ]:
        result = restore(gpuscope, gpu | change)
        assert (result.returncode, result.stdout) == (1, "")
        assert words in result.stderr
