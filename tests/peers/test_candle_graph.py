"""Every command and kind on run traces, against the real candle-graph."""

import json
import os
import random
from pathlib import Path

import pytest
from candle import ROOT, answer, assert_same, oracle
from run_traces import random_trace, save

GPUSCOPE = ROOT / "build/gpuscope"
EXAMPLES = Path(os.environ.get("GPUSCOPE_CORPUS", ROOT / "../shared/corpus")) / "run-trace"
PAGED = ["labels", "spans", "tensors", "tensor-stats", "gradients"]
FIXED = ["slowest-host", "slowest-device", "activations", "heaviest", "memory", "capabilities"]
GPU = ["gpu-status", "gpu-correlation", "gpu-phases", "gpu-kernels", "gpu-attribution-gaps"]
FILTERS = ["", "--label add", "--label t1", "--label w", "--label-prefix a", "--label-prefix r/"]
PAGES = ["", "--all", "--limit 2", "--offset 1", "--limit 3 --offset 2", "--offset 999"]


def compare(*words: object) -> None:
    (our_status, ours), (status, theirs) = answer(GPUSCOPE, *words), answer(oracle(), *words)
    assert our_status == status, words
    assert_same(ours, theirs)


def compare_everything(path: Path, seed: int) -> None:
    chance = random.Random(seed)
    for command in ("import", "overview"):
        compare(command, path)
    compare("summary", path, *chance.choice([[], ["--require-valid"]]))
    for kind in PAGED + FIXED + GPU:
        compare("query", path, "--kind", kind)
    for kind in [*PAGED, chance.choice(FIXED)]:
        flags = f"{chance.choice(FILTERS)} {chance.choice(PAGES)}"
        compare("query", path, "--kind", kind, *flags.split())
    compare("query", path, "--kind", "spans", "--all")


@pytest.mark.parametrize("name", ["train-step", "failed-capture", "infer-trace9"])
def test_examples(name: str) -> None:
    if not EXAMPLES.is_dir():
        pytest.skip("no corpus")
    compare_everything(EXAMPLES / f"{name}.jsonl", 0)


@pytest.mark.parametrize("seed", range(200))
def test_random_traces(tmp_path: Path, seed: int) -> None:
    compare_everything(save(tmp_path / "run.jsonl", random_trace(seed)), seed)


@pytest.mark.parametrize("seed", range(20))
def test_both_refuse_the_same_fields(tmp_path: Path, seed: int) -> None:
    chance = random.Random(seed)
    for _ in range(15):
        events = json.loads(json.dumps(random_trace(seed)))
        kind = chance.choice(sorted({event["kind"] for event in events}))
        event = next(event for event in events if event["kind"] == kind)
        key = chance.choice(list(event))
        event[key] = chance.choice([None, "absent", -1, 1.0, 2**64, "", True, [1], "\ud800"])
        if event[key] == "absent":
            del event[key]
        compare("import", save(tmp_path / "run.jsonl", events))


@pytest.mark.parametrize(
    "flags",
    ["--limit 0", "--limit 1001", "--all --offset 0", "--label a --label-prefix b", "--wrong"],
)
def test_wrong_usage(tmp_path: Path, flags: str) -> None:
    path = save(tmp_path / "run.jsonl", random_trace(0))
    compare("query", path, "--kind", "labels", *flags.split())


def test_input_forms(tmp_path: Path) -> None:
    compare("overview", tmp_path)
    compare("overview", tmp_path / "absent")
    trace = save(tmp_path / "trace.jsonl", random_trace(0))
    compare("overview", tmp_path)
    compare("overview", f"{tmp_path}/")
    (tmp_path / "nsight").mkdir()
    compare("overview", tmp_path)
    compare("overview", trace)


def test_protocol_claims_only_its_schema_versions() -> None:
    ours, theirs = answer(GPUSCOPE, "protocol")[1], answer(oracle(), "protocol")[1]
    assert set(ours) >= set(theirs)
    assert ours["schema"] == theirs["schema"]
    for name in ours["schemas"].keys() & theirs["schemas"].keys():
        assert ours["schemas"][name] in (theirs["schemas"][name], None)
