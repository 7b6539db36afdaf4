"""Times a recorded span. The exit status is 1 if the target is missed."""

import statistics
import subprocess
import sys
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
TARGET_NS = 150
RUNS = 7


def costs(spans: int) -> list[float]:
    trace = BUILD / "bench" / "spans.jsonl"
    command = [str(BUILD / "record_span"), str(trace), str(spans)]
    rounds = [map(float, subprocess.check_output(command).split()) for _ in range(RUNS)]
    trace.unlink()
    return [statistics.median(column) for column in zip(*rounds)]


def main() -> int:
    subprocess.run(
        ["cmake", "--build", BUILD, "--target", "record_span"],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    print(f"\nA span, begin plus end, through the shared library; medians of {RUNS}")
    worst = 0.0
    for spans in (10_000, 1_000_000):
        recorded, skipped, written = costs(spans)
        worst = max(worst, recorded)
        print(
            f"  {spans:>9,} spans: {recorded:.0f} ns recorded, {skipped:.1f} ns with no recorder,"
            f" {written:.0f} ns to write afterwards"
        )
    print(f"  target: under {TARGET_NS} ns: {'met' if worst < TARGET_NS else 'MISSED'}")
    return 0 if worst < TARGET_NS else 1


if __name__ == "__main__":
    sys.exit(main())
