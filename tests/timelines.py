"""Programs for the timeline's tests. As a script, it saves them for the browser's."""

import sys
from pathlib import Path

from reports import MS, US
from synthetic import Run
from writers import write_kineto, write_nsys

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
GEMM = "void blas::gemm<float>(float*, int)"
HOSTILE = "</script><img src=x onerror=alert(1)>\"'\u2028&amp;<!--"


def training(second="relu"):
    """Step n loads for 3 ms (the sixth for 9), then runs a kernel of 4 ms + n ns and one of 1 ms.

    Counted from the first kernel, the second step's is launched at 8 ms and starts at 8.005 ms.
    """
    run = Run()
    for step in range(8):
        with run.range(f"ProfilerStep#{step}"):
            with run.range(LOADER):
                run.work(9 * MS if step == 5 else 3 * MS)
            with run.range("aten::mm", "cpu_op"):
                run.launch(GEMM, 4 * MS + step, blocks=96)
            run.launch(second, MS)
            run.synchronize()
    return run


def long_run():
    """1,050 steps of 1 ms and 100 launches, with a stall of 50 ms before the last but ten."""
    run = Run()
    for step in range(1050):
        run.work(50 * MS if step == 1040 else 0)
        with run.range(f"ProfilerStep#{step}"):
            for launch in range(100):
                run.work(5 * US)
                run.launch("rare" if (step, launch) == (800, 7) else "tick", 4 * US)
    return run


if __name__ == "__main__":
    for name, run, write in (
        ("training", training(), write_kineto),
        ("hostile", training(HOSTILE), write_kineto),
        ("long", long_run(), write_nsys),
    ):
        folder = Path(sys.argv[1]) / f"timeline-{name}"
        folder.mkdir()
        write(run, folder)
