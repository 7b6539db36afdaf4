"""Saves a synthetic run in the layout of each profiler."""

import json
import re
import sqlite3
from contextlib import closing

DIRECTIONS = {"HtoD": "HOST_TO_DEVICE", "DtoH": "DEVICE_TO_HOST", "DtoD": "DEVICE_TO_DEVICE"}


def add_table(db, name, rows, columns=None):
    """Columns are those of the first row. With no rows and no columns there is no table."""
    names = columns or (list(rows[0]) if rows else None)
    if not names:
        return
    declared = [f'"{c}" INTEGER PRIMARY KEY' if c == "id" else f'"{c}"' for c in names]
    db.execute(f'CREATE TABLE IF NOT EXISTS "{name}" ({", ".join(declared)})')
    db.executemany(
        f'INSERT INTO "{name}" VALUES ({", ".join("?" * len(names))})',
        [[row[c] for c in names] for row in rows],
    )


def edit(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


class Strings(dict):
    def __missing__(self, text):
        self[text] = len(self) + 1
        return self[text]


def event(category, name, start, end, tid=100, **args):
    times = {"ts": f"<{start // 1000}.{start % 1000:03}>", "dur": (end - start) / 1000}
    return {"ph": "X", "cat": category, "name": name, "pid": 100, "tid": tid, **times, "args": args}


def kineto_events(run, api="cuda"):
    events = [event(s.kind, s.name, s.start, s.end, s.thread) for s in run.spans]
    for c in run.calls:
        events.append(
            event("cuda_runtime", api + c.name, c.start, c.end, c.thread, correlation=c.correlation)
        )
    for op in run.ops:
        args = {"device": op.device, "stream": op.stream, "correlation": op.correlation}
        if op.kind == "kernel":
            args.update({"grid": [op.blocks, 1, 1], "block": [op.threads, 1, 1]})
            if api == "cuda":
                args.update({"registers per thread": op.registers, "shared memory": op.shared})
            events.append(event("kernel", op.name, op.start, op.end, **args))
        else:
            memory = "Pinned" if op.pinned else "Pageable"
            route = {"HtoD": f"{memory} -> Device", "DtoH": f"Device -> {memory}"}.get(
                op.name, "Device -> Device"
            )
            events.append(
                event(
                    "gpu_memcpy",
                    f"Memcpy {op.name} ({route})",
                    op.start,
                    op.end,
                    bytes=op.size,
                    **args,
                )
            )
    return events


def write_events(path, events, indent=None, **metadata):
    text = json.dumps({"schemaVersion": 1, **metadata, "traceEvents": events}, indent=indent)
    path.write_text(re.sub(r'"<(\d+\.\d+)>"', r"\1", text))
    return path


def write_kineto(run, folder, api="cuda", minor=0, **metadata):
    gpu = {
        "name": "NVIDIA A100",
        "computeMajor": 8,
        "computeMinor": minor,
        "numSms": 108,
        "warpSize": 32,
    }
    if api == "hip":
        gpu = {"name": "", "computeMajor": 9, "computeMinor": 4, "numSms": 304, "warpSize": 64}
    return write_events(
        folder / "trace.json",
        kineto_events(run, api),
        deviceProperties=[{"id": 0, **gpu}],
        **metadata,
    )


def write_nsys(run, folder, pid=100, minor=0):
    path, strings, process = folder / "trace.sqlite", Strings(), 1 << 48 | pid << 24
    kernels, copies = [], []
    for op in run.ops:
        row = {"start": op.start, "end": op.end, "deviceId": op.device, "streamId": op.stream}
        row.update(correlationId=op.correlation, globalPid=process)
        if op.kind == "kernel":
            row.update(demangledName=strings[op.name], registersPerThread=op.registers)
            row.update(gridX=op.blocks, gridY=1, gridZ=1, blockX=op.threads, blockY=1, blockZ=1)
            kernels.append({**row, "staticSharedMemory": 0, "dynamicSharedMemory": op.shared})
        else:
            host = int(op.pinned)
            kind, source, target = {"HtoD": (1, host, 2), "DtoH": (2, 2, host), "DtoD": (8, 2, 2)}[
                op.name
            ]
            copies.append(
                {**row, "bytes": op.size, "copyKind": kind, "srcKind": source, "dstKind": target}
            )
    calls = [
        {"start": c.start, "end": c.end, "eventClass": 0, "globalTid": process | c.thread}
        | {"correlationId": c.correlation, "nameId": strings[f"cuda{c.name}_v3020"]}
        for c in run.calls
    ]
    ranges = [
        {"start": s.start, "end": s.end, "eventType": 59, "text": s.name, "textId": None}
        | {"globalTid": process | s.thread, "domainId": 0}
        for s in run.spans
    ]
    gpu = {"id": 0, "name": "NVIDIA A100", "smCount": 108, "computeMajor": 8, "computeMinor": minor}
    with closing(sqlite3.connect(path)) as db, db:
        add_table(
            db,
            "StringIds",
            [{"id": i, "value": text} for text, i in strings.items()],
            ["id", "value"],
        )
        add_table(db, "TARGET_INFO_GPU", [gpu])
        add_table(db, "CUPTI_ACTIVITY_KIND_KERNEL", kernels)
        add_table(db, "CUPTI_ACTIVITY_KIND_MEMCPY", copies)
        add_table(db, "CUPTI_ACTIVITY_KIND_RUNTIME", calls)
        add_table(db, "NVTX_EVENTS", ranges)
    return path


def rocpd_tables(run, pid):
    strings, symbols, events = Strings(), {}, []
    regions, dispatches, copies = [], [], []

    def row(item, category, stack_id=0, data=None):
        events.append(
            {"id": len(events) + 1, "category_id": strings[category], "stack_id": stack_id}
            | {"correlation_id": 0, "extdata": json.dumps(data or {})}
        )
        return {"pid": pid, "start": item.start, "end": item.end, "event_id": len(events)}

    for c in run.calls:
        regions.append(
            row(c, "HIP_RUNTIME_API_EXT", c.correlation)
            | {"tid": c.thread, "name_id": strings["hip" + c.name]}
        )
    for s in run.spans:
        regions.append(
            row(s, "MARKER_CORE_RANGE_API", data={"message": s.name})
            | {"tid": s.thread, "name_id": strings["roctxThreadRangeA"]}
        )
    for op in run.ops:
        lane = {"queue_id": 1, "stream_id": op.stream}
        if op.kind == "kernel":
            symbol = symbols.setdefault(
                op.name,
                {"id": len(symbols) + 1, "display_name": op.name, "arch_vgpr_count": op.registers},
            )
            sizes = {f"{what}_size_{axis}": 1 for what in ("grid", "workgroup") for axis in "xyz"}
            sizes.update(
                grid_size_x=op.blocks * op.threads,
                workgroup_size_x=op.threads,
                group_segment_size=op.shared,
            )
            dispatches.append(
                row(op, "KERNEL_DISPATCH", op.correlation)
                | lane
                | sizes
                | {"agent_id": op.device + 2, "kernel_id": symbol["id"]}
            )
        else:
            source, target = (1 if side == "H" else op.device + 2 for side in op.name[::3])
            ends = {"src_agent_id": source, "dst_agent_id": target, "size": op.size}
            copies.append(
                row(op, "MEMORY_COPY", op.correlation)
                | lane
                | ends
                | {"name_id": strings["MEMORY_COPY_" + DIRECTIONS[op.name]]}
            )
    agent = {
        "nid": 1,
        "name": "gfx942",
        "product_name": "AMD Instinct MI300X",
        "extdata": '{"cu_count": 304}',
    }
    agents = [(1, "CPU", 0), (2, "GPU", 0), (3, "GPU", 1)]
    return {
        "metadata": [{"tag": "schema_version", "value": "3"}],
        "info_process": [{"id": pid, "pid": pid, "environment": '{"SECRET": "hunter2"}'}],
        "info_agent": [
            {"id": i, "type": kind, "type_index": index, **agent} for i, kind, index in agents
        ],
        "string": [{"id": i, "string": text} for text, i in strings.items()],
        "info_kernel_symbol": list(symbols.values()),
        "event": events,
        "region": regions,
        "kernel_dispatch": dispatches,
        "memory_copy": copies,
    }


def write_rocpd(run, folder, pid=100, suffix="_a"):
    """Writing again with another suffix adds a recording, as `rocpd merge` does."""
    path = folder / "trace.db"
    with closing(sqlite3.connect(path)) as db, db:
        for stem, rows in rocpd_tables(run, pid).items():
            columns = (
                ["start", "end", "kernel_id"] if stem == "kernel_dispatch" and not rows else None
            )
            add_table(db, f"rocpd_{stem}{suffix}", rows, columns)
    return path


WRITERS = [write_nsys, write_rocpd, write_kineto]
