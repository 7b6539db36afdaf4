"""Times gpuscope on native reports, beside `nsys export` followed by `nsys stats`.

The inputs are the corpus's reports, and a large one of NVTX ranges that is recorded here. run.py
runs this; it also runs by itself.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from run import CORPUS, CUDA_SUMMARIES, GPUSCOPE, ROOT, WORK, side_by_side

STEPS = 500_000
TARGET = 10


def recorded(nsys: Path) -> Path:
    """Makes the large report, and checks that gpuscope reads all of it."""
    path, program = WORK / f"nvtx-{STEPS}-steps.nsys-rep", WORK / "nvtx_program"
    if not path.exists():
        print(f"Recording {path.name}", flush=True)
        partial, source = path.with_name("partial-" + path.name), ROOT / "bench/nvtx_program.c"
        headers = nsys.parent / "nvtx/include"
        subprocess.run(["cc", "-O2", "-I", headers, source, "-o", program, "-ldl"], check=True)
        options = ["--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none", "-f", "true"]
        subprocess.run(
            [nsys, "profile", *options, "-o", partial, program, str(STEPS)],
            env={"PATH": os.defpath, "HOME": str(WORK)},  # a report keeps its environment
            check=True,
            stdout=subprocess.DEVNULL,
        )
        partial.rename(path)
    report = json.loads(subprocess.check_output([GPUSCOPE, path, "--format", "json"]))
    ranges = sum(row["count"] for row in report["ranges"])
    if ranges != 4 * STEPS + 1:
        sys.exit(f"{path.name}: {ranges} ranges were read, not {4 * STEPS + 1}")
    return path


def compare(nsys: Path, path: Path) -> bool:
    sqlite = WORK / "export.sqlite"
    export, stats, ours = side_by_side(
        [nsys, "export", "-q", "true", "-t", "sqlite", "-f", "true", "-o", sqlite, path],
        [nsys, "stats", "-q", "-f", "csv", "-r", CUDA_SUMMARIES + ",nvtx_sum", sqlite],
        [GPUSCOPE, path, "--format", "json"],
    )
    sqlite.unlink()
    ratio = (export.seconds + stats.seconds) / ours.seconds
    print(f"\n{path.name}, {path.stat().st_size / 1e6:.2f} MB")
    for name, cost in (("nsys export", export), ("nsys stats", stats), ("gpuscope", ours)):
        print(f"  {name:<20} {cost.seconds:7.3f} s {cost.megabytes:7.0f} MB")
    print(f"  {ratio:.1f} times faster")
    print(f"  target: {TARGET} times: {'met' if ratio >= TARGET else 'MISSED'}")
    return ratio >= TARGET


def main() -> int:
    found = subprocess.run([ROOT / "scripts" / "peer", "nsys"], stdout=subprocess.PIPE, text=True)
    if found.returncode:
        return 1
    reports = sorted(CORPUS.glob("nvidia/nsys-rep/*rep"))
    if not reports:
        sys.exit(f"The benchmarks need the corpus, and {CORPUS} is not it. Set GPUSCOPE_CORPUS.")
    nsys = Path(found.stdout.strip())
    WORK.mkdir(parents=True, exist_ok=True)
    results = [compare(nsys, path) for path in (*reports, recorded(nsys))]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
