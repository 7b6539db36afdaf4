"""Reading and rewriting bundles, without the program."""

import hashlib
import json
from pathlib import Path
from typing import Any

from run_traces import meta, save, span, terminal


def small_trace(path: Path, **fields: Any) -> Path:
    """One measured span of 1,000 ns, with a child of 400."""
    spans = [*span("all", None, 0, 1000, measured=True), *span("part", "all", 100, 400)]
    return save(path, [meta(**fields), *spans, terminal(1000)])


def listing(bundle: Path) -> list[dict[str, Any]]:
    """What the manifest's `files` must be."""
    paths = sorted(str(p.relative_to(bundle)) for p in bundle.rglob("*") if p.is_file())
    contents = {path: (bundle / path).read_bytes() for path in paths if path != "bundle.json"}
    return [
        {"path": path, "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for path, data in contents.items()
    ]


def is_sound(bundle: Path) -> bool:
    return bool(json.loads((bundle / "bundle.json").read_text())["files"] == listing(bundle))


def edit_json(path: Path, change: Any) -> None:
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def reseal(bundle: Path) -> None:
    """Makes the manifest fit the files again."""
    edit_json(bundle / "bundle.json", lambda manifest: manifest.update(files=listing(bundle)))
