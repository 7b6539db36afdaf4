"""Writes synthetic .nsys-rep files. peers/test_nsys.py checks that the real nsys reads them alike.

A message is a dict from field numbers to values, with a list for a repeated field.
"""

import struct
from dataclasses import dataclass, field

MACHINE = 1 << 48
START_NS = 1_700_000_000_000_000_000
A100 = {1: 0, 2: "NVIDIA A100", 3: "0000:01:00.0", 4: 1, 14: 108, 41: 8, 42: 0}


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(data):
    return varint(len(data)) + data


def encode(message):
    if not isinstance(message, dict):
        return message.encode() if isinstance(message, str) else message
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + sized(encode(value))
        for number, values in message.items()
        for value in (values if isinstance(values, list) else [values])
    )


def lz4_sequence(literals, distance=0, matched=4):
    def rest(length):
        return (
            b"\xff" * ((length - 15) // 255) + bytes([(length - 15) % 255]) if length > 14 else b""
        )

    token = min(len(literals), 15) << 4 | min(matched - 4, 15)
    match = struct.pack("<H", distance) + rest(matched - 4) if distance else b""
    return bytes([token]) + rest(len(literals)) + literals + match


def lz4_block(data):
    """A block may start no match in its last 12 bytes, and end none in its last 5."""
    sequences, seen, done, at = [], {}, 0, 0
    while at < len(data) - 12:
        earlier, seen[data[at : at + 4]] = seen.get(data[at : at + 4]), at
        if earlier is None or at - earlier > 0xFFFF:
            at += 1
            continue
        length = 4
        while at + length < len(data) - 5 and data[earlier + length] == data[at + length]:
            length += 1
        sequences.append(lz4_sequence(data[done:at], at - earlier, length))
        at = done = at + length
    return b"".join(sequences) + lz4_sequence(data[done:])


def plain_frame(message):
    return sized(encode(message))


def packed_frame(message):
    raw = plain_frame(message)
    block = lz4_block(raw)
    return varint(len(block)) + varint(len(raw)) + block


def container(sections):
    data, entries = b"NVIDIA Tegra Profiler Report 1.", []
    for name, content in sections.items():
        entries.append({1: name, 2: len(data), 3: len(content)})
        data += content
    return data + encode({1: entries}) + struct.pack("<Q", len(data)) + b"U3w[END]"


def session():
    """The session starts at START_NS. The file spells some negative offsets as unsigned."""
    here = str(MACHINE)
    clocks = [
        (7, 1, "", "", -1000),
        (1, 3, "", here, -200),
        (3, 9, here, here, (1200 - START_NS) % (1 << 64)),
    ]
    conversions = [{1: a, 2: b, 3: c, 4: d, 5: str(ns), 6: "Offset"} for a, b, c, d, ns in clocks]
    return {
        1: {1: "Local (CLI)", 2: {}, 3: MACHINE},
        2: {1: "Local (CLI)", 2: {1: 123}, 4: 2, 5: 3, 8: 3},
        **{15: 0, 16: {1: conversions}, 17: 1000, 18: 2000, 19: 2000},
    }


@dataclass
class Report:
    """Events are added for the process `pid`."""

    pid: int = 100
    events: list = field(default_factory=list)
    strings: dict = field(default_factory=lambda: {"": 0})
    gpus: list = field(default_factory=lambda: [A100])
    numbering: list = field(default_factory=list)
    schemas: list = field(default_factory=list)

    @property
    def process(self):
        return MACHINE | self.pid << 24

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def record(self, kind, body, start=0, end=0, correlation=0, stream=7, device=0):
        types = {101: (79, 3), 102: (80, 1), 103: (80, 2), 105: (106, 5), 106: (127, 6)}
        event_type, event_class = types.get(kind, (130, 7))
        place = {4: device, 5: 1, 6: stream, 7: event_class, 8: self.process}
        self.events.append(
            {1: event_type, 107: {1: start, 2: end, 3: correlation, **place, kind: body}}
        )

    def kernel(self, name, *when, more=None, **where):
        """`more` are fields of the kernel."""
        names = dict.fromkeys((1, 2, 8), self.string(name))
        sizes = {**dict.fromkeys(range(10, 16), 1), **dict.fromkeys(range(16, 22), 0)}
        self.record(101, {**names, **sizes, **(more or {})}, *when, **where)

    def call(self, name, start, end, correlation=0, thread=100, event_class=0):
        what = {6: event_class, 7: self.string(name), 8: 0, 13: self.process | thread}
        self.events.append({1: 48, 108: {1: start, 2: end, 3: correlation, **what}})

    def nvtx(self, label, start, end=None, thread=100, event_type=59, domain=0, registered=False):
        text = {12: self.string(label)} if registered else {7: label}
        until = {} if end is None else {10: end}
        place = {9: self.process | thread, 13: domain, 14: 1}
        self.events.append(
            {1: event_type, 102: {1: event_type, 2: start, **until, **text, **place}}
        )

    def payload(self, *payloads):
        """Gives the last NVTX event these, each a schema's id and bytes."""
        self.events[-1][102][8] = {9: [{1: schema, 2: data} for schema, data in payloads]}

    def schema(self, domain, schema, entries, size):
        """An entry is a name, a type, an offset and flags."""
        listed = [
            {number: value for number, value in zip((7, 1, 3, 2), entry) if value}
            for entry in entries
        ]
        self.schemas.append({1: self.process, 2: {1: schema, 2: 1, 4: listed, 6: size, 9: domain}})

    def memory(self, at, address, size, is_free=False, kind=2, device=0):
        block = {6: address, 7: 1, 8: size, 9: kind, 10: int(is_free)}
        self.events.append({1: 117, 123: {1: at, 2: at, 3: device, 4: 1, 5: self.process, **block}})

    def diagnostic(self, text):
        self.events.append(
            {1: 49, 110: {1: {1: 0, 2: 1, 3: 1}, 2: 3, 3: 1, 4: text, 5: self.process}}
        )

    def sections(self, frame=packed_frame, per_frame=7000, counts=None, event_frames=None):
        """`counts` replace the true ones, and `event_frames` the frames that hold the events."""
        true_counts = {1: len(self.events), 3: len(self.strings), 5: 0, 9: "lz4", 10: 1, 12: 1}
        frames = event_frames or [
            frame({1: self.events[at : at + per_frame]})
            for at in range(0, len(self.events), per_frame)
        ]
        head = plain_frame(session()) + plain_frame(true_counts | (counts or {})) + b"".join(frames)
        machine = {1: MACHINE, 2: {7: self.gpus, 9: self.numbering}}
        tail = frame({1: list(self.strings)}) + plain_frame({1: machine, 10: 3})
        tail += frame({3: self.schemas}) if self.schemas else b""
        return {
            "Raw Sampling Data": b"QDTEXT00" + head + tail,
            "Sampling Data Offsets": encode({1: "lz4", 2: len(head)}),
        }

    def write(self, folder, **layout):
        path = folder / "trace.nsys-rep"
        path.write_bytes(container(self.sections(**layout)))
        return path


def report_of(run):
    """The report of a run from synthetic.py."""
    report = Report()
    for op in run.ops:
        when, where = (op.start, op.end, op.correlation), {"stream": op.stream, "device": op.device}
        if op.kind == "kernel":
            sizes = {10: op.blocks, 13: op.threads, 17: op.shared, 21: op.registers}
            report.kernel(op.name, *when, more=sizes, **where)
        else:
            host = int(op.pinned)
            route = {"HtoD": (1, host, 2), "DtoH": (2, 2, host), "DtoD": (8, 2, 2)}[op.name]
            report.record(102, {1: op.size, **dict(zip((2, 4, 5), route))}, *when, **where)
    for call in run.calls:
        report.call(f"cuda{call.name}_v3020", call.start, call.end, call.correlation, call.thread)
    for span in run.spans:
        report.nvtx(span.name, span.start, span.end, span.thread)
    return report


def every_kind():
    """One of each record that is decoded, with no two fields alike. EVERY_KIND has its rows."""
    limits = {11: 1 << 34, 14: 132, 25: 1, 28: 233472, 29: 65536, 32: 64, 33: 32, 43: 2, 44: 3}
    h100 = {**A100, **limits, 1: 3, 2: "NVIDIA H100", 41: 9, 42: 1}
    report = Report(gpus=[A100, h100], numbering=[{1: 3, 2: 1, 3: 100}])
    sizes = {10: 2, 11: 3, 12: 4, 13: 5, 14: 6, 15: 7, 16: 800, 17: 90, 18: 11, 21: 12, 22: 1300}
    here = {"device": 1, "stream": 9}

    report.call("cudaGraphLaunch_v10000", -50, 20, 31, thread=101)
    report.call("cudaGraphLaunch_v10000", -50, 20, 31, thread=101, event_class=67)
    report.call("cuMemcpyHtoD_v2", 30, 40, 32, event_class=1)
    report.call("cuGraphicsEGLRegisterImage", 41, 42, 38, event_class=13)
    report.call("pthread_mutex_lock", 50, 60, event_class=27)
    report.call("Chunk Allocation", 70, 80, event_class=3)
    report.kernel("gemm(int)", 100, 200, 31, more={**sizes, 27: 1 << 33, 29: 14}, **here)
    report.record(102, {1: 4096, 2: 1, 4: 1, 5: 2, 11: 15, 13: 16}, 300, 400, 32, **here)
    report.record(102, {1: 512, 2: 2, 4: 2, 5: 0}, 410, 420, 39, **here)
    report.record(102, {1: 8192, 2: 11, 10: 2, 12: 0x9000}, 430, 440, 0, stream=0, device=1)
    report.record(103, {1: 64, 2: 255, 3: 17, 4: 2, 5: 18}, 500, 600, 33, **here)
    report.record(107, {1: 19, 2: 20}, 700, 800, 34, **here)
    report.record(106, {1: 21, 2: 22}, correlation=35, **here)
    report.record(105, {1: 21, 3: 22, 4: 2}, 810, 820, 36, **here)
    report.record(105, {1: 0xFFFFFFFF, 2: 3}, 830, 840, 37, **here)
    report.record(109, {3: 23, 5: 24}, 850, 860, 40, **here)
    report.memory(900, 0x7000, 256, device=1)
    report.memory(910, 0x7000, 256, is_free=True, device=1)
    report.memory(920, 0x8000, 128, kind=1, device=1)
    report.events.append(
        {1: 119, 124: {1: 425, 2: report.process, 3: 0x9000, 4: {1: 0, 2: 0, 3: 0, 4: 0}}}
    )
    report.events.append(
        {1: 120, 125: {1: 426, 2: 445, 3: 1, 4: report.process, 5: 0x9000, 6: 25, 7: 2}}
    )
    report.nvtx("NCCL", 1, event_type=75, domain=5)
    report.nvtx("ncclAllReduce", 2, 45, domain=5, registered=True)
    report.nvtx("épocha", 3, 46, thread=101, event_type=60)
    report.nvtx("left open", 90)
    report.nvtx("a mark", 950, event_type=34)
    report.diagnostic("Not all CUDA events might have been collected.")
    return report


# An operation: name, start, end, correlation, stream, pid, GPU, graph, node, flags, call, details.
EVERY_KIND = {
    "start": [(None, START_NS)],
    "device": [("NVIDIA H100", "sm_91", 3, 1, 132, 1 << 34, 64, 32, 65536, 233472)],
    "kernel": [
        (
            "gemm(int)",
            100,
            200,
            31,
            9,
            100,
            3,
            14,
            1 << 33,
            2,
            0,
            2,
            3,
            4,
            5,
            6,
            7,
            12,
            890,
            11,
            1300,
        )
    ],
    "copy": [
        ("Host-to-Device", 300, 400, 32, 9, 100, 3, None, 15, 2, 1, 4096, 2, 0),
        ("Device-to-Host", 410, 420, 39, 9, 100, 3, None, None, 0, None, 512, 1, 0),
        ("Unified Host-to-Device", 430, 440, 0, 0, 100, 3, None, None, 4, None, 8192, 0, 2, 0x9000),
    ],
    "memset": [("Memset", 500, 600, 33, 9, 100, 3, None, 17, 2, None, 64, 0, 0)],
    "graph": [("Graph 19", 700, 800, 34, 9, 100, 3, 19, None, 2, None)],
    "call": [
        ("cudaGraphLaunch_v10000", -50, 20, 31, 100, 101),
        ("cuMemcpyHtoD_v2", 30, 40, 32, 100, 100),
        ("cuGraphicsEGLRegisterImage", 41, 42, 38, 100, 100),
    ],
    "range": [
        ("ncclAllReduce", 2, 45, 100, 100, "NCCL"),
        ("épocha", 3, 46, 100, 101, None),
        ("left open", 90, 950, 100, 100, None),
    ],
    "overhead": [(None, 70, 80)],
    "wait": [(None, 36, 9, 21, 22, 100, 2), (None, 37, 9, None, None, 100, 3)],
    "record": [(None, 35, 9, 21, 22, 100)],
    "page": [(None, 2, 425, 425, 1, 100, None), (None, 3, 426, 445, 25, 100, 3)],
    "memory": [("allocate", 900, 256, 0x7000, 1, 100), ("free", 910, 256, 0x7000, 1, 100)],
}
