"""Cohorts and campaigns of run traces, in the smallest bundles that verify."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from run_traces import Event, meta, save, span, terminal

IDENTITY = dict.fromkeys(["workload_id", "model_id", "config_id", "data_id", "seed_policy"], "x")
IDENTITY |= {"precision": "f32", "device_state": "warm"}


def seal(folder: Path, run_id: str, schema: str = "candle-graph/bundle/1") -> Path:
    """Writes the bundle.json of whatever the folder holds."""
    contents = {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != "bundle.json"
    }
    files = [
        {"path": name, "bytes": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in sorted(contents.items())
    ]
    manifest = {"schema": schema, "run_id": run_id, "files": files}
    (folder / "bundle.json").write_text(json.dumps(manifest))
    return folder


def bundle(folder: Path, events: list[Event]) -> Path:
    save(folder / "trace.jsonl", events)
    return seal(folder, events[0]["run_id"])


def timed_run(run_id: str, ns: int, *body: Event, **fields: Any) -> list[Event]:
    """An eligible run. Its implementation is the first letter of its id."""
    counts = {"physical_batch": 1, "accumulation_steps": 1}
    identity = {"implementation_id": run_id[0], **IDENTITY, **counts}
    scope = {"measurement_scope": "production_equivalent"}
    first = meta(scope, run_id=run_id, comparison_identity=identity, **fields)
    return [first, *span("s", None, 0, ns, measured=True), *body, terminal(ns)]


def flags(baseline: Sequence[object], candidate: Sequence[object]) -> list[object]:
    return ["compare", "--baseline", *baseline, "--candidate", *candidate]


def plan(folder: Path, planned: Sequence[tuple[object, object]], /, **fields: Any) -> Path:
    manifest = {"schema": "candle-graph/campaign/1", "campaign_id": "c", "entrypoint": "model"}
    rows = [{"capture_step": step, "bundle": path} for step, path in planned]
    path = folder / "campaign.json"
    path.write_text(json.dumps({**manifest, "planned": rows, **fields}))
    return path
