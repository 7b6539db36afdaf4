"""The real candle-graph reads our bundles, and we read its."""

import json
import os
from pathlib import Path

import nsight_files
import pytest
from bundles import edit_json, reseal, small_trace
from candle import ROOT, answer, assert_same, oracle
from run_traces import random_trace, save

GPUSCOPE = ROOT / "build/gpuscope"
EXAMPLES = Path(os.environ.get("GPUSCOPE_CORPUS", ROOT / "../shared/corpus")) / "run-trace"
KINDS = ["labels", "spans", "tensors", "tensor-stats", "gradients", "slowest-host"]
KINDS += [
    "slowest-device",
    "activations",
    "heaviest",
    "memory",
    "capabilities",
    *nsight_files.KINDS,
]


def compare(*words: object) -> None:
    (our_status, ours), (status, theirs) = answer(GPUSCOPE, *words), answer(oracle(), *words)
    assert our_status == status, words
    assert_same(ours, theirs)


def exchange(folder: Path, *inputs: object) -> None:
    ours, theirs = folder / "ours", folder / "theirs"
    status, publication = answer(oracle(), "report", *inputs, "--bundle", theirs)
    our_status, our_publication = answer(GPUSCOPE, "report", *inputs, "--bundle", ours)
    assert our_status == status
    if status != 0:
        return
    assert list(our_publication) == list(publication)
    assert list(our_publication["verification"]) == list(publication["verification"])
    manifests = [json.loads((path / "bundle.json").read_text()) for path in (ours, theirs)]
    assert [f["path"] for f in manifests[0]["files"]] == [f["path"] for f in manifests[1]["files"]]
    assert answer(GPUSCOPE, "verify", theirs, "--semantic")[0] == 0
    # It rejects its own bundle if a diagnostic names the staging folder.
    if ".theirs.tmp-" not in (theirs / "evidence.json").read_text():
        compare("verify", theirs, "--semantic")
    for bundle in (ours, theirs):
        # Both answer from the stored packet, so even the prose is the same.
        assert answer(GPUSCOPE, "import", bundle) == answer(oracle(), "import", bundle)
        compare("verify", bundle)
        compare("overview", bundle / "trace.jsonl")
        compare("summary", bundle, "--require-valid")
        compare("query", bundle, "--kind", "spans", "--all")
        for kind in KINDS:
            compare("query", bundle, "--kind", kind)


@pytest.mark.parametrize("name", ["train-step", "failed-capture", "infer-trace9"])
def test_examples(tmp_path: Path, name: str) -> None:
    if not EXAMPLES.is_dir():
        pytest.skip("no corpus")
    exchange(tmp_path, EXAMPLES / f"{name}.jsonl")


@pytest.mark.parametrize("seed", range(20))
def test_random_traces(tmp_path: Path, seed: int) -> None:
    exchange(tmp_path, save(tmp_path / "run.jsonl", random_trace(seed)))


@pytest.mark.parametrize("seed", range(15))
def test_random_nsight_folders(tmp_path: Path, seed: int) -> None:
    drawing = nsight_files.Drawing(seed)
    trace = nsight_files.save_trace(tmp_path / "run.jsonl", drawing.contract)
    folder = nsight_files.save_folder(tmp_path / "reports", drawing.files)
    exchange(tmp_path, trace, "--nsight-dir", folder)


def test_a_changed_figure_in_its_bundle_fails_semantic(tmp_path: Path) -> None:
    bundle = tmp_path / "b"
    answer(oracle(), "report", small_trace(tmp_path / "run.jsonl"), "--bundle", bundle)
    edit_json(bundle / "evidence.json", lambda packet: packet["facts"][0]["value"].update(value=9))
    reseal(bundle)
    compare("verify", bundle)
    assert answer(GPUSCOPE, "verify", bundle, "--semantic") == (1, None)


def test_it_opens_our_fixture() -> None:
    compare("summary", ROOT / "tests/fixtures/run-trace-1")
