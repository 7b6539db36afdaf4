"""Writes the run traces of run.test.js into the folder that is named."""

import sys
from pathlib import Path

import nsight_files
from run_traces import (
    gradient,
    gradient_contract,
    interval,
    memory,
    meta,
    op,
    save,
    span,
    stats,
    tensor,
    terminal,
)

FOLDER = Path(sys.argv[1])
HOSTILE = "</script><img src=x onerror=alert(1)>\"'\u2028&amp;\x01"
LABELS = nsight_files.labels(("fwd", "bwd"), ("fwd", "bwd"), ())


def training():
    """Self times: step 10000 - 3000 - 6000, fwd 3000 - 2500, bwd 6000. The peak is 3000 B."""
    families = gradient_contract(
        {"w": "live", HOSTILE: "frozen"}, {"live": ("active", 1), "frozen": ("inactive", 0)}
    )
    contract = {"gradients": "complete", "gradient_contract": families, **LABELS}
    return [
        meta(contract | {"logical_memory": "complete"}, entrypoint=HOSTILE, tags={HOSTILE: "x"}),
        *span("step", None, 0, 10000, measured=True),
        *span("fwd", "step", 100, 3000),
        *span("bwd", "step", 3500, 6000),
        tensor("fwd", "x", label=HOSTILE),
        op("fwd", "matmul", 200, 2500, inputs=["x"], output="y"),
        memory("alloc", "fwd", "a", 200, 2000, category="activation"),
        memory("alloc", "bwd", HOSTILE, 4000, 1000, category="gradient"),
        memory("free", "bwd", "a", 5000, 2000, category="activation"),
        {"kind": "device_memory", "timestamp_ns": 10, "device": "cuda:0", "used_bytes": 5000},
        {"kind": "device_memory", "timestamp_ns": 900, "device": "cuda:0", "used_bytes": 8000},
        interval("fwd", 0, 700),
        interval("bwd", 0, 900, clock_id=HOSTILE),
        stats("fwd", "hidden"),
        stats("bwd", HOSTILE, non_finite=1, rms=0, mean=0),
        stats("bwd", "loss", shape=[], elements=1, rms=0.25, abs_max=0.25),
        gradient("w", "present"),
        gradient(HOSTILE, "missing"),
    ]


def wide():
    """7000 children, of which the nth lasts n ns."""
    events = [meta(), *span("step", None, 0, 10**8, measured=True)]
    for i in range(1, 7001):
        events += span(f"child{i}", "step", i * 10**4, i)
    return [*events, terminal(10**8)]


save(FOLDER / "run.jsonl", [*training(), terminal(10000)])
save(FOLDER / "failed.jsonl", [*training(), terminal(10000, "out of memory")])
save(FOLDER / "bare.jsonl", [meta(), terminal(0)])
save(FOLDER / "wide.jsonl", wide())
reports = {
    "r.nsys-rep": "raw",
    nsight_files.KERNELS: "Total Time (ns),Instances,Name\n4000,2,<b>gemm</b>\n",
    nsight_files.RANGES: "Name,Orig Start (ns),Orig Duration (ns),Projected Start (ns),"
    "Projected Duration (ns),NumGPUOps,Stream\nfwd,1,50,100,900,2,7\n",
    nsight_files.OPERATIONS: "Start (ns),Duration (ns),Strm,Name\n100,300,7,a\n800,200,7,b\n",
}
manifest = nsight_files.manifest(reports, LABELS)
nsight_files.save_folder(FOLDER / "reports", reports | {nsight_files.MANIFEST: manifest})
