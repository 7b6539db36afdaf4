"""Run traces for tests: events built by hand, and whole traces drawn from a seed."""

import hashlib
import json
import random
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

Event = dict[str, Any]
LEVELS = ["none", "partial", "complete"]
COVERED = ["operations", "activations", "tensors", "logical_memory", "physical_memory"]
CATEGORIES = ["parameter", "activation", "gradient", "optimizer", "other"]
NAMES = ["matmul", "add", "relu", 'é\u00a0"x"', "a\0b", "a", "layer/1", "layer/10"]
DTYPES = ["f32", "f32", "bf16", " F16 ", "u8", "i64", "q4"]


def meta(contract: Event | None = None, **fields: Any) -> Event:
    levels = dict.fromkeys(["operations", "logical_memory", "physical_memory"], "none")
    return {
        "kind": "meta",
        "schema": "candle-graph/trace/10",
        "run_id": "run-1",
        "correlation_id": "model/1",
        "entrypoint": "model",
        "phase": "infer",
        "timestamp": "2026-01-01T00:00:00.000Z",
        "capture_step": 1,
        "warmup_steps": 0,
        "device": "cpu",
        "timing_mode": "host",
        "capture_contract": {"measurement_scope": "unknown", "device_timing": "none"}
        | levels
        | (contract or {}),
        "tags": {},
    } | fields


def span(name: str, parent: str | None, start: int, duration: int, /, **fields: Any) -> list[Event]:
    """Its start and its end. The id is the name."""
    first = {"kind": "span_start", "id": name, "parent_id": parent, "name": name}
    first |= {"start_ns": start, "span_kind": "function"}  # type: ignore[dict-item]
    return [first | fields, {"kind": "span_end", "id": name, "duration_ns": duration}]


def op(span_id: str, name: str, start: int, duration: int, /, **fields: Any) -> Event:
    event = {"kind": "op", "span_id": span_id, "op_name": name, "shape": [2, 3], "dtype": "f32"}
    times = {"timestamp_ns": start, "duration_ns": duration, "input_dense_bytes": 0}
    return {**event, "device": "cpu", **times, **fields}


def tensor(span_id: str, tensor_id: str, /, **fields: Any) -> Event:
    event = {"kind": "tensor", "span_id": span_id, "tensor_id": tensor_id, "shape": [2, 3]}
    return {**event, "dtype": "f32", "device": "cpu", **fields}


def memory(action: str, span_id: str, storage: str, at: int, size: int, /, **fields: Any) -> Event:
    event = {"kind": "memory", "timestamp_ns": at, "storage_id": storage, "tensor_id": storage}
    rest = {"device": "cpu", "bytes": size, "action": action, "dtype": "f32"}
    return {**event, "span_id": span_id, **rest, **fields}


def interval(span_id: str, start: int, duration: int, /, **fields: Any) -> Event:
    event = {"kind": "device_interval", "span_id": span_id, "device": "cuda:0", "stream_id": "0"}
    times = {"start_ns": start, "duration_ns": duration}
    return {**event, "clock_id": "c", "backend": "event", **times, **fields}


def stats(span_id: str, label: str, /, **fields: Any) -> Event:
    event = {"kind": "tensor_stats", "span_id": span_id, "label": label, "shape": [4]}
    figures = {"elements": 4, "non_finite": 0, "rms": 1.5, "abs_max": 2, "mean": -0.25}
    return {**event, "dtype": "f32", **figures, **fields}


def gradient(key: str, state: str, /, **fields: Any) -> Event:
    norm = {"present": 0.5, "zero": 0.0}.get(state)
    event = {"kind": "gradient", "event_id": f"g-{key}", "root": "r", "key": key}
    return {**event, "state": state, "norm": norm, **fields}


def terminal(at: int, reason: str | None = None) -> Event:
    outcome = "failed" if reason else "complete"
    return {"kind": "terminal", "outcome": outcome, "timestamp_ns": at, "reason": reason}


def gradient_contract(members: dict[str, str], rules: dict[str, tuple[str, int]]) -> Event:
    """`members` maps keys under the root "r" to families."""
    digest = hashlib.sha256(b"candle-graph/gradient-manifest/1\0")
    for key, family in members.items():
        for text in (b"r", key.encode(), family.encode()):
            digest.update(struct.pack("<Q", len(text)) + text)
    return {
        "manifest_sha256": "sha256:" + digest.hexdigest(),
        "expected": [{"root": "r", "key": k, "family": f} for k, f in members.items()],
        "families": [
            {"family": name, "expectation": rule, "min_present": least}
            for name, (rule, least) in rules.items()
        ],
    }


def save(path: Path, events: list[Event]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(e, separators=(",", ":")) + "\n" for e in events))
    return path


class Drawing:
    """A trusted trace, with few distinct times and names so that ties are common."""

    def __init__(self, seed: int) -> None:
        self.random = r = random.Random(seed)
        self.devices = r.choice([["cpu"], ["cuda:0"], ["cuda:1", "cuda:0", "cpu"]])
        self.spans: list[tuple[str, str | None, int, int]] = []
        self.body: list[Event] = []
        self.starts: list[Event] = []
        self.tensors: list[str] = []
        self.end = r.choice([40, 1000])
        self.draw_spans(r.choice([1, 4, 12, 12, 40]))
        drawers = [self.draw_ops, self.draw_tensors, self.draw_memory, self.draw_device]
        for draw in [*drawers, self.draw_notes]:
            if r.random() < 0.85:
                draw()
        self.meta = self.draw_meta()

    def within(self, start: int, duration: int) -> tuple[int, int]:
        if self.random.random() < 0.3:
            return start, duration
        first, last = sorted(self.random.randint(start, start + duration) for _ in range(2))
        return first, last - first

    def draw_spans(self, count: int) -> None:
        r = self.random
        measured = min(r.choice([0, 0, 1, 1, 2]), count - 1)
        for i in range(count):
            parent = r.choice(self.spans[-r.choice([2, 50]) :]) if i else None
            times = self.within(*parent[2:]) if parent else (0, self.end)
            self.spans.append((f"s{i + 1}", parent[0] if parent else None, *times))
            first, last = span(*self.spans[-1], measured=i == measured)
            first["name"] = r.choice([f"span{i}", r.choice(NAMES)])
            first["span_kind"] = r.choice(["function", "op", "op", "module"])
            first["step"] = r.choice([None, None, "forward", "backward", "optimizer"])
            self.starts.append(first)
            self.body.append(last)

    def look(self) -> Event:
        r = self.random
        shape = [r.choice([0, 1, 2, 8, 8]) for _ in range(r.randrange(3))]
        return {"shape": shape, "dtype": r.choice(DTYPES), "device": r.choice(self.devices)}

    def category(self) -> str:
        return self.random.choice([*CATEGORIES, "activation", "activation", "activation"])

    def some_tensor(self) -> str:
        self.tensors.append(f"t{self.random.randrange(2 * len(self.spans) + 2)}")
        return self.tensors[-1]

    def draw_ops(self) -> None:
        r = self.random
        for name, _, start, duration in self.spans:
            for _ in range(r.choice([0, 1, 1, 2, 4])):
                event = op(name, r.choice(NAMES), *self.within(start, duration), **self.look())
                event["inputs"] = [self.some_tensor() for _ in range(r.randrange(3))]
                event["output"] = self.some_tensor() if r.random() < 0.85 else None
                event["output_dense_bytes"] = r.choice([None, None, 0, 64])
                self.body.append(event)

    def draw_tensors(self) -> None:
        r = self.random
        for _ in range(r.randint(1, 2 * len(self.spans))):
            event = tensor(r.choice(self.spans)[0], self.some_tensor(), **self.look())
            event |= {"label": r.choice([None, *NAMES[:4]]), "category": self.category()}
            event |= {"requires_grad": r.random() < 0.5, "dense_bytes": r.choice([None, 12])}
            self.body.append(event)

    def draw_memory(self) -> None:
        r = self.random
        ops = [event for event in self.body if event["kind"] == "op"]
        spans = {row[0]: row for row in self.spans}
        for i in range(r.randint(1, 3 * len(self.spans))):
            cause = r.choice(ops) if ops and r.random() < 0.8 else {}
            name, _, start, duration = spans[cause["span_id"]] if cause else r.choice(self.spans)
            at = r.randint(start, start + duration)
            first = memory("alloc", name, f"m{i}", at, r.choice([0, 64, 64, 100]), **self.look())
            first["op_name"] = r.choice([cause.get("op_name")] * 4 + [None, "add"])
            first["tensor_id"] = r.choice([cause.get("output")] * 2 + [None]) or f"t{i}"
            first["category"] = self.category()
            self.body.append(first)
            if at < self.end and r.random() < 0.3:
                at = r.randint(at + 1, self.end)
                later = {"span_id": "s1", "timestamp_ns": at, "category": self.category()}
                alias = r.choice(ops)["output"] if ops else None
                alias = alias if alias and alias != first["tensor_id"] else f"v{i}"
                self.body.append(first | later | {"tensor_id": alias})
            if at < self.end and r.random() < 0.7:
                at = r.randint(at + 1, self.end)
                last = first | {"action": "free", "span_id": "s1", "timestamp_ns": at}
                self.body.append(last | {"tensor_id": r.choice([first["tensor_id"], "t0"])})
                if at < self.end and r.random() < 0.2:
                    self.body.append(last | {"action": "alloc", "timestamp_ns": at + 1})

    def draw_device(self) -> None:
        r = self.random
        for _ in range(r.choice([0, 1, 2]) * len(self.spans)):
            event = interval(r.choice(self.spans)[0], r.randrange(30), r.randint(1, 9))
            event |= {"device": r.choice(self.devices), "clock_id": r.choice("ccb")}
            self.body.append(event | {"stream_id": r.choice("210"), "backend": r.choice("yx")})
        for _ in range(r.choice([0, 2, 8])):
            event = {"kind": "device_memory", "timestamp_ns": r.randrange(4)}
            kinds = r.sample(["used", "free", "reserved", "capacity"], r.randint(1, 4))
            event |= {f"{kind}_bytes": r.randrange(3) for kind in kinds}
            self.body.append(event | {"device": r.choice(self.devices)})

    def draw_notes(self) -> None:
        r = self.random
        for _ in range(r.randrange(6)):
            figures = {"non_finite": r.choice([0, 0, 3]), "rms": round(r.random(), 6)}
            self.body.append(stats(r.choice(self.spans)[0], r.choice(NAMES), **figures))
        for name, parent, _, duration in r.choices(self.spans, k=r.randrange(4)):
            edge = {"from_span": parent, "to_span": name, "host_duration_ns": duration}
            self.body += [{"kind": "edge", "edge_kind": "call", **edge}] if parent else []
        for _ in range(r.randrange(4) if self.tensors else 0):
            edge = {"from_tensor": r.choice(self.tensors), "to_tensor": r.choice(self.tensors)}
            self.body.append({"kind": "edge", "edge_kind": "data", **edge})

    def draw_meta(self) -> Event:
        r = self.random
        kinds = [*COVERED, "device_timing", "gradients"]
        contract: Event = {kind: r.choice([*LEVELS, "complete"]) for kind in kinds}
        if contract["activations"] == "complete" and r.random() < 0.9:
            contract["operations"] = "complete"
        if contract["gradients"] == "complete":
            members = {"w": "on", "a\0b": "on", "ice": "off", "x": "maybe", "y": "maybe"}
            rules = {"on": ("active", 1), "off": ("inactive", 0), "maybe": ("data_conditional", 2)}
            contract["gradient_contract"] = gradient_contract(members, rules)
        if contract["gradients"] == "complete" or r.random() < 0.5:
            routed = r.choice(["present", "zero", "missing"])
            states = {"w": "present", "a\0b": "zero", "ice": "missing", "x": routed, "y": routed}
            self.body += [gradient(key, state) for key, state in states.items()]
        names = [start["name"] for start in self.starts if start["name"].startswith("span")]
        contract["required_semantic_labels"] = labels = names[: r.randrange(4)]
        if r.random() < 0.5:
            contract["gpu_expected_semantic_labels"] = labels[1:]
            contract["cpu_only_semantic_labels"] = labels[:1]
        event = meta(contract, phase=r.choice(["train", "infer"]), device=self.devices[0])
        event["tags"] = dict.fromkeys(r.sample(NAMES, 3), "tag")
        event["timing_mode"] = r.choice(["host", "device_synchronized"])
        event["candle_version"] = r.choice([None, "0.9"])
        if r.random() < 0.3:
            texts = ["workload_id", "model_id", "config_id", "data_id", "seed_policy", "precision"]
            identity: Event = dict.fromkeys([*texts, "device_state"], "same")
            identity |= {"physical_batch": 8, "accumulation_steps": 1}
            event["comparison_identity"] = identity | {"pair_id": r.choice([None, "p"])}
        return event

    def change(self, kind: str, **choices: list[Any]) -> None:
        """Gives one field of one event of this kind another value."""
        events = [e for e in self.starts + self.body if e["kind"] == kind]
        if events:
            key = self.random.choice(list(choices))
            self.random.choice(events)[key] = self.random.choice(choices[key])

    def change_contract(self) -> None:
        r, contract = self.random, self.meta["capture_contract"]
        key = r.choice(["required", "gpu_expected", "cpu_only"]) + "_semantic_labels"
        if r.random() < 0.6:
            extra = r.choices([" ", "span0", "span1", "add", "absent"], k=r.randint(1, 2))
            contract[key] = contract.get(key, []) + extra
        elif "gradient_contract" in contract and r.random() < 0.5:
            r.choice(contract["gradient_contract"]["families"])["min_present"] = r.randrange(4)
        else:
            contract["gradients"] = r.choice(LEVELS)

    def damage(self) -> None:
        """Breaks a rule of health, most of the time, but none of parsing."""
        r, ids = self.random, [row[0] for row in self.spans] + ["nowhere"]
        index = r.randrange(len(self.body)) if self.body else None
        states = ["present", "missing", "zero", "non_finite"]
        faults: list[Callable[[], object]] = [
            lambda: self.change("span_start", parent_id=[None, *ids], measured=[True, False]),
            lambda: self.change("span_start", parent_id=ids, start_ns=[0, 7]),
            lambda: self.change("span_end", duration_ns=[0, 9, self.end]),
            lambda: self.change("op", span_id=ids, timestamp_ns=[0, self.end]),
            lambda: self.change(r.choice(["tensor", "tensor_stats"]), span_id=["nowhere"]),
            lambda: self.change("memory", span_id=ids, bytes=[1], action=["alloc", "free"]),
            lambda: self.change("memory", storage_id=["m0"], timestamp_ns=[0, 5]),
            lambda: self.change("device_interval", span_id=["nowhere"], duration_ns=[0]),
            lambda: self.body.append({"kind": "device_memory", "timestamp_ns": 0, "device": "d"}),
            lambda: self.change("edge", from_span=ids, to_span=ids, host_duration_ns=[3]),
            lambda: self.change("edge", from_tensor=["", "ghost"], to_tensor=["", "ghost"]),
            lambda: self.change("gradient", event_id=[" ", "g-w"], key=["", "w", "new"]),
            lambda: self.change("gradient", state=states, norm=[None, -0.0, 0, 1]),
            lambda: self.meta.update(r.choice([{"run_id": "\u2003"}, {"warmup_steps": 1}])),
            lambda: index is None or self.body.pop(index),
            lambda: index is None or self.body.append(dict(self.body[index])),
            self.change_contract,
            self.change_contract,
        ]
        r.choice(faults)()

    def events(self, reason: str | None) -> list[Event]:
        self.random.shuffle(self.starts)
        self.random.shuffle(self.body)
        ends = {e["id"]: e for e in self.body if e["kind"] == "span_end"}
        body = [e for e in self.body if e["kind"] != "span_end" or ends[e["id"]] is e]
        return [self.meta, *self.starts, *body, terminal(3 * self.end, reason)]


def random_trace(seed: int) -> list[Event]:
    """By the seed modulo 5: two are drawn valid, one damaged, one failed, and one both."""
    drawing = Drawing(seed)
    if seed % 5 in (2, 4):
        for _ in range(drawing.random.choice([1, 2, 8])):
            drawing.damage()
    if seed % 5 < 3:
        return drawing.events(None)
    unwritten = ("span_end", "gradient")
    drawing.body = [
        e for e in drawing.body if e["kind"] not in unwritten or drawing.random.random() < 0.8
    ]
    return drawing.events("out of memory")
