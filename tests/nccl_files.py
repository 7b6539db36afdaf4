"""Saves NCCL's NVTX ranges and their payloads in each form that Nsight Systems has for them."""

import json
import sqlite3
import struct
from contextlib import closing
from dataclasses import dataclass, field

from nsys_report import Report
from writers import add_table

ID, BYTES, RANKS = "NCCL communicator ID", "Message size [bytes]", "No. of ranks"
KERNEL = "ncclDevKernel_Generic_1(ncclDevKernelArgsStorage<4096ul>)"
FORMS = ("native", "blobs", "json")
DOMAIN = 3
NVTX_TYPES = {ID: (18, "Q"), BYTES: (22, "Q"), "Bytes": (22, "Q")}  # any other is an int


@dataclass
class Range:
    name: str
    start: int
    end: int
    values: dict
    schema: int = 0
    data: bytes = b""


@dataclass
class Calls:
    """One thread's calls of NCCL. A schema's entry is a name, a type, an offset and flags."""

    domain: str = "NCCL"
    ranges: list = field(default_factory=list)
    launches: list = field(default_factory=list)
    schemas: list = field(default_factory=list)

    def call(self, name, values=None, launches=False):
        start = 2_000_000 * (len(self.ranges) + 1)
        added = Range(name, start, start + 100, values or {}, (1 << 24) + len(self.ranges))
        entries = []
        for key, value in added.values.items():
            kind, code = NVTX_TYPES.get(key, (5, "i"))
            added.data += bytes(-len(added.data) % struct.calcsize(code))
            entries.append([key, kind, len(added.data), 0])
            added.data += struct.pack("<" + code, value)
        if entries:
            self.schemas.append((added.schema, entries, len(added.data)))
        if launches:
            self.launches.append(start + 10)
        self.ranges.append(added)
        return added

    def write(self, folder, form):
        return self.report().write(folder) if form == "native" else self.export(folder, form)

    def report(self):
        report = Report()
        report.nvtx(self.domain, 1, event_type=75, domain=DOMAIN)
        for each in self.ranges:
            report.nvtx(each.name, each.start, each.end, domain=DOMAIN, registered=True)
            if each.values:
                report.payload((each.schema, each.data))
        for schema in self.schemas:
            report.schema(DOMAIN, *schema)
        for correlation, at in enumerate(self.launches, 1):
            report.call("cuLaunchKernelEx", at, at + 10, correlation)
            report.kernel(KERNEL, at + 100, at + 1_000_100, correlation)
        return report

    def export(self, folder, form):
        path, process = folder / "trace.sqlite", Report().process
        strings = [KERNEL, "cuLaunchKernelEx", *(each.name for each in self.ranges)]
        place = {"globalTid": process | 100, "domainId": DOMAIN}
        events = [
            {"start": 1, "end": None, "eventType": 75, "text": self.domain, "textId": None}
            | {**place, "jsonText": None, "binaryData": None}
        ]
        for index, each in enumerate(self.ranges, 2):
            blob = struct.pack("<4Q", 1, each.schema, len(each.data), 32) + each.data
            events.append(
                {**events[0], "start": each.start, "end": each.end, "eventType": 59}
                | {"text": None, "textId": index}
                | {"jsonText": json.dumps(each.values) if each.values and form == "json" else None}
                | {"binaryData": blob if each.values and form == "blobs" else None}
            )
        entries = [
            {"domainId": DOMAIN, "schemaId": schema, "idx": index, "flags": flags or None}
            | {"type": kind, "name": name, "offset": offset or None}
            for schema, listed, _ in self.schemas
            for index, (name, kind, offset, flags) in enumerate(listed)
        ]
        launches = list(enumerate(self.launches, 1))
        calls = [
            {"start": at, "end": at + 10, "correlationId": number, "nameId": 1, **place}
            for number, at in launches
        ]
        kernels = [
            {"start": at + 100, "end": at + 1_000_100, "correlationId": number, "demangledName": 0}
            | {"deviceId": 0, "streamId": 7, "globalPid": process}
            for number, at in launches
        ]
        with closing(sqlite3.connect(path)) as db, db:
            add_table(db, "StringIds", [{"id": i, "value": s} for i, s in enumerate(strings)])
            add_table(db, "NVTX_EVENTS", events)
            add_table(db, "NVTX_PAYLOAD_SCHEMA_ENTRIES", entries)
            add_table(db, "CUPTI_ACTIVITY_KIND_RUNTIME", calls)
            add_table(db, "CUPTI_ACTIVITY_KIND_KERNEL", kernels)
        return path
