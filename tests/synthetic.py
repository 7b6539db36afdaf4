"""A simulated GPU program, which writers.py saves in each format. Times are nanoseconds.

A launch call takes 5 µs. Its work starts when the call returns, or when its stream is free.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field

from reports import US

ORIGIN = 1_000_000_000
LAUNCH = 5 * US


@dataclass
class Call:
    name: str  # without "cuda" or "hip"
    start: int
    end: int
    correlation: int
    thread: int


@dataclass
class Op:
    kind: str
    name: str  # for a copy: HtoD, DtoH or DtoD
    start: int
    end: int
    correlation: int
    stream: int = 7
    device: int = 0
    blocks: int = 1024
    threads: int = 256
    registers: int = 32
    shared: int = 0
    size: int = 0
    pinned: bool = False


@dataclass
class Span:
    kind: str  # user_annotation, cpu_op or python_function
    name: str
    start: int
    end: int
    thread: int


@dataclass
class Run:
    now: int = ORIGIN
    thread: int = 100
    calls: list = field(default_factory=list)
    ops: list = field(default_factory=list)
    spans: list = field(default_factory=list)
    free_at: dict = field(default_factory=dict)

    def work(self, ns):
        self.now += ns

    def call(self, name, ns):
        self.calls.append(Call(name, self.now, self.now + ns, len(self.calls) + 1, self.thread))
        self.now += ns

    def queue(self, kind, name, ns, **details):
        lane = details.get("device", 0), details.get("stream", 7)
        start = max(self.now, self.free_at.get(lane, 0))
        self.ops.append(Op(kind, name, start, start + ns, len(self.calls), **details))
        self.free_at[lane] = start + ns

    def launch(self, name, ns, **details):
        self.call("LaunchKernel", LAUNCH)
        self.queue("kernel", name, ns, **details)

    def replay(self, *kernels):
        self.call("GraphLaunch", LAUNCH)
        for name, ns in kernels:
            self.queue("kernel", name, ns)

    def copy(self, direction, size, ns, blocking=True, **details):
        self.call("Memcpy" if blocking else "MemcpyAsync", LAUNCH)
        self.queue("copy", direction, ns, size=size, **details)
        if blocking:
            self.now = self.calls[-1].end = self.ops[-1].end

    def synchronize(self):
        self.call("DeviceSynchronize", max(self.now, *self.free_at.values()) - self.now)

    @contextmanager
    def range(self, name, kind="user_annotation"):
        start = self.now
        yield
        self.spans.append(Span(kind, name, start, self.now, self.thread))


def small_program(gemm_ns=300 * US):
    """One upload, then three rounds of two kernels, each round in a range."""
    run = Run()
    run.copy("HtoD", 4_000_000, 200 * US)
    for _ in range(3):
        with run.range("round"):
            run.launch("gemm(float*, int)", gemm_ns)
            run.launch("relu", 20 * US)
        run.synchronize()
    return run
