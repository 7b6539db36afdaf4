"""Writes the browser tests' inputs into the folder that is named."""

import json
import sys
from pathlib import Path

from jobs import train, write_job
from reports import MS, US
from synthetic import Run, small_program
from test_limits import amd, workload
from test_stalls import HEADER, ROWS
from writers import write_events, write_kineto

HOSTILE = [
    "</script><script>alert(1)</script>",
    "\"'><img src=x onerror=alert(2)>",
    "line\u2028break\u2029<!--",
    "`</code>`&amp;\\",
]
LONG_NAME = "void ns::wide<" + ", ".join(f"Argument{i}" for i in range(40)) + ">(float*)"


def folder(name):
    path = Path(sys.argv[1]) / name
    path.mkdir()
    return path


def launches(kernels):
    run = Run()
    for name, ns in kernels:
        run.launch(name, ns)
    run.synchronize()
    return run


def hostile(ns):
    run = Run()
    for step in range(4):
        with run.range(f"ProfilerStep#{step}"):
            for name in HOSTILE:
                with run.range(name), run.range(name, "cpu_op"):
                    run.launch(name, ns)
            run.synchronize()
    return run


write_job(train(gemm=lambda rank, step: 2 * MS if rank == 2 else MS)[0], folder("job"))
write_kineto(small_program(), folder("before"))
write_kineto(small_program(600 * US), folder("after"))
write_kineto(hostile(MS), folder("hostile"))
write_kineto(hostile(2 * MS), folder("hostile-after"))
(folder("names") / "hostile.json").write_text(json.dumps(HOSTILE))
sizes = [("seconds", 1200 * MS), (LONG_NAME, 3 * MS), ("micros", 900 * US), ("nanos", 950)]
write_kineto(launches(sizes + [(f"filler{i}", 20 * US + i) for i in range(26)]), folder("many"))
workload(folder("counters"), amd(fma=1e6, vector=0.8))
(folder("att") / "stats_1.csv").write_text(HEADER + ROWS)
(folder("source") / "a.cu").write_text(
    "__global__ void work() {}\nint main() { work<<<1, 1>>>(); }\n"
)
(folder("summary") / "kernels.csv").write_text(
    "Time (%),Total Time (ns),Instances,Min (ns),Max (ns),Name\n100.0,4000,2,1000,3000,relu\n"
)
idle = Run()
with idle.range("aten::add", "cpu_op"):
    idle.work(MS)
write_kineto(idle, folder("no-gpu"))
write_events(folder("empty") / "trace.json", [])
broken = folder("broken-job")
write_job(train()[0], broken)[1].write_text('{"schemaVersion": 1, "traceEvents": [{"ph')
