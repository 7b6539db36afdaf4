"""Times `overview` of a million-event run trace beside candle-graph's release build.

candle-graph's time grows faster than the number of ops, tensors and storages, and it takes over
three minutes on a million such events. So the race is on spans, statistics and device intervals,
and gpuscope runs alone on the other input.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from run import GPUSCOPE, ROOT, WORK, report, side_by_side

OPS = 83  # in a layer
OP_NS = 1000
Events = Iterator[dict[str, Any]]


def one_op(n: int, layer: str, start: int) -> Events:
    span, name = f"s{n}", ("matmul", "add", "gelu", "softmax")[n % 4]
    look = {"shape": [8, 64 << n % 5], "dtype": "f32", "device": "cuda:0"}
    storage = {"kind": "memory", "storage_id": f"m{n}", "tensor_id": f"t{n}", "span_id": span}
    storage |= {"op_name": name}
    held = {**storage, **look, "bytes": 2048 << n % 5, "category": "activation"}
    first = {"kind": "span_start", "id": span, "parent_id": layer, "name": name}
    yield {**first, "start_ns": start, "span_kind": "op"}
    yield {**held, "action": "alloc", "timestamp_ns": start + 10}
    event = {"kind": "op", "span_id": span, "op_name": name, "output": f"t{n}"}
    times = {"duration_ns": 500 + n % 300, "timestamp_ns": start + 20, "input_dense_bytes": 2048}
    yield {**event, "inputs": [f"t{n - 1}"], **look, **times}
    yield {"kind": "tensor", "span_id": span, "tensor_id": f"t{n}", **look}
    yield {**held, "action": "free", "timestamp_ns": start + 890}
    yield {"kind": "span_end", "id": span, "duration_ns": 900}


def one_timed_span(n: int, layer: str, start: int) -> Events:
    span, name = f"s{n}", ("matmul", "add", "gelu", "softmax")[n % 4]
    first = {"kind": "span_start", "id": span, "parent_id": layer, "name": name}
    yield {**first, "start_ns": start, "span_kind": "function"}
    look = {"shape": [8, 64], "dtype": "f32", "elements": 512, "non_finite": 0}
    figures = {"rms": n % 997 / 100, "abs_max": 10.5, "mean": 0.125}
    yield {"kind": "tensor_stats", "span_id": span, "label": name, **look, **figures}
    clock = {"device": "cuda:0", "stream_id": "0", "clock_id": "events", "backend": "cuda_event"}
    times = {"start_ns": start, "duration_ns": 500 + n % 300}
    yield {"kind": "device_interval", "span_id": span, **clock, **times}
    yield {"kind": "span_end", "id": span, "duration_ns": 900}


def events(layers: int, work: Callable[[int, str, int], Events]) -> Events:
    levels = dict.fromkeys(["operations", "activations", "logical_memory"], "partial")
    levels |= {"physical_memory": "none", "device_timing": "none", "measurement_scope": "unknown"}
    texts = dict.fromkeys(["run_id", "correlation_id", "entrypoint", "timestamp"], "bench")
    texts |= {"schema": "candle-graph/trace/10", "phase": "infer", "device": "cuda:0"}
    rest = {"capture_step": 1, "warmup_steps": 0, "timing_mode": "host", "tags": {}}
    yield {"kind": "meta", **texts, **rest, "capture_contract": levels}
    opening = {"kind": "span_start", "span_kind": "module"}
    yield {**opening, "id": "root", "name": "step", "start_ns": 0, "measured": True}
    for index in range(layers):
        layer, start = f"layer{index}", index * OPS * OP_NS
        yield {**opening, "id": layer, "parent_id": "root", "name": layer, "start_ns": start}
        for i in range(OPS):
            yield from work(index * OPS + i, layer, start + i * OP_NS)
        yield {"kind": "span_end", "id": layer, "duration_ns": OPS * OP_NS}
    yield {"kind": "span_end", "id": "root", "duration_ns": layers * OPS * OP_NS}
    yield {"kind": "terminal", "outcome": "complete", "timestamp_ns": layers * OPS * OP_NS}


def made(name: str, content: Events) -> Path:
    """Makes the input, and checks that its overview is small and finds it sound."""
    path = WORK / name
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        partial = path.with_name("partial-" + path.name)
        with partial.open("w") as file:
            file.writelines(json.dumps(e, separators=(",", ":")) + "\n" for e in content)
        partial.rename(path)
    text = subprocess.run([GPUSCOPE, "overview", path], check=True, capture_output=True).stdout
    if not json.loads(text)["timing"] or len(text) > 16000:
        sys.exit(f"{name}: the overview has no timing, or is over 16 KB")
    return path


def main() -> int:
    found = subprocess.run(
        [ROOT / "scripts" / "peer", "candle-graph"], stdout=subprocess.PIPE, text=True
    )
    if found.returncode:
        return 1
    ops = made("million-ops.jsonl", events(2000, one_op))
    [alone] = side_by_side([GPUSCOPE, "overview", ops])
    print(f"\n{ops.name}, {ops.stat().st_size / 1e6:.0f} MB, synthetic")
    print(f"  {'gpuscope':<20} {alone.seconds:7.2f} s {alone.megabytes:7.0f} MB", flush=True)
    path = made("million-spans.jsonl", events(3000, one_timed_span))
    peer, ours = side_by_side(
        [found.stdout.strip(), "overview", path], [GPUSCOPE, "overview", path]
    )
    return 0 if report(path, "candle-graph", peer, ours, 5, peer.megabytes) else 1


if __name__ == "__main__":
    sys.exit(main())
