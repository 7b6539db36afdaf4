"""Times `overview` of a million-event run trace beside candle-graph's release build."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from run import GPUSCOPE, ROOT, WORK, report, side_by_side

LAYERS = 2_000
OPS = 83  # in a layer; each is six events
OP_NS = 1000


def one_op(n: int, layer: str, start: int) -> Iterator[dict[str, Any]]:
    span, name = f"s{n}", ("matmul", "add", "gelu", "softmax")[n % 4]
    look = {"shape": [8, 64 << n % 5], "dtype": "f32", "device": "cuda:0"}
    storage = {"kind": "memory", "storage_id": f"m{n}", "tensor_id": f"t{n}", "span_id": span}
    storage |= {"op_name": name}
    held = {**storage, **look, "bytes": 2048 << n % 5, "category": "activation"}
    first = {"kind": "span_start", "id": span, "parent_id": layer, "name": name}
    yield {**first, "start_ns": start, "span_kind": "op"}
    yield {**held, "action": "alloc", "timestamp_ns": start + 10}
    made = {"kind": "op", "span_id": span, "op_name": name, "output": f"t{n}"}
    times = {"duration_ns": 500 + n % 300, "timestamp_ns": start + 20, "input_dense_bytes": 2048}
    yield {**made, "inputs": [f"t{n - 1}"], **look, **times}
    yield {"kind": "tensor", "span_id": span, "tensor_id": f"t{n}", **look}
    yield {**held, "action": "free", "timestamp_ns": start + 890}
    yield {"kind": "span_end", "id": span, "duration_ns": 900}


def events() -> Iterator[dict[str, Any]]:
    levels = dict.fromkeys(["operations", "activations", "logical_memory"], "complete")
    levels |= {"physical_memory": "none", "device_timing": "none", "measurement_scope": "unknown"}
    texts = dict.fromkeys(["run_id", "correlation_id", "entrypoint", "timestamp"], "bench")
    texts |= {"schema": "candle-graph/trace/10", "phase": "infer", "device": "cuda:0"}
    rest = {"capture_step": 1, "warmup_steps": 0, "timing_mode": "host", "tags": {}}
    yield {"kind": "meta", **texts, **rest, "capture_contract": levels}
    opening = {"kind": "span_start", "span_kind": "module"}
    yield {**opening, "id": "root", "name": "step", "start_ns": 0, "measured": True}
    for index in range(LAYERS):
        layer, start = f"layer{index}", index * OPS * OP_NS
        yield {**opening, "id": layer, "parent_id": "root", "name": layer, "start_ns": start}
        for i in range(OPS):
            yield from one_op(index * OPS + i, layer, start + i * OP_NS)
        yield {"kind": "span_end", "id": layer, "duration_ns": OPS * OP_NS}
    yield {"kind": "span_end", "id": "root", "duration_ns": LAYERS * OPS * OP_NS}
    yield {"kind": "terminal", "outcome": "complete", "timestamp_ns": LAYERS * OPS * OP_NS}


def million_events() -> Path:
    path = WORK / "million-events.jsonl"
    if not path.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        partial = path.with_name("partial-" + path.name)
        with partial.open("w") as file:
            file.writelines(json.dumps(e, separators=(",", ":")) + "\n" for e in events())
        partial.rename(path)
    return path


def main() -> int:
    found = subprocess.run(
        [ROOT / "scripts" / "peer", "candle-graph"], stdout=subprocess.PIPE, text=True
    )
    if found.returncode:
        return 1
    path = million_events()
    text = subprocess.run([GPUSCOPE, "overview", path], check=True, capture_output=True).stdout
    if json.loads(text)["activations"]["observed_operations"] != LAYERS * OPS or len(text) > 16000:
        sys.exit(f"{path.name}: the overview is wrong, or over 16 KB")
    peer, ours = side_by_side(
        [found.stdout.strip(), "overview", path], [GPUSCOPE, "overview", path]
    )
    return 0 if report(path, "candle-graph", peer, ours, 5, peer.megabytes) else 1


if __name__ == "__main__":
    sys.exit(main())
