"""`compare`, `campaign-status` and `series` on seeded cohorts, against the real candle-graph."""

import random
from pathlib import Path
from typing import Any

import pytest
from candle import ROOT, answer, assert_same, oracle
from cohorts import bundle, flags, plan, timed_run
from run_traces import Event, gradient, random_trace, span, stats, terminal

GPUSCOPE = ROOT / "build/gpuscope"
LABELS = ["loss", "layer/1", "layer/10", "é", "a\0b", "a", "Z"]
META: dict[str, list[Any]] = {
    "run_id": ["a0", "b1", " "],
    "entrypoint": ["other"],
    "phase": ["train"],
    "device": ["cuda:0", "cpu:1", "CPU"],
    "timing_mode": ["device_synchronized"],
    "measured_region_device_synchronized": [True],
    "capture_step": [0, 2],
    "warmup_steps": [1],
    "tags": [{"a": "b"}],
    "comparison_identity": [None],
}
CONTRACT: dict[str, list[Any]] = {
    "measurement_scope": ["unknown", "profiled_work"],
    "activations": ["none", "partial"],
    "gradients": ["partial", "complete"],
    "required_semantic_labels": [["s"], ["t"]],
    "cpu_only_semantic_labels": [[], ["s"]],
}
IDENTITY: dict[str, list[Any]] = {
    "implementation_id": [None, "", " ", "c"],
    "pair_id": [None, "", "p0", "p1", "other"],
    "workload_id": ["", "y"],
    "precision": ["f16"],
    "physical_batch": [0, 2],
    "accumulation_steps": [0, 2],
}


def agree(*words: object) -> Any:
    (our_status, ours), (status, theirs) = answer(GPUSCOPE, *words), answer(oracle(), *words)
    assert our_status == status, words
    assert_same(ours, theirs)
    return ours


def draw_body(dice: random.Random) -> list[Event]:
    """Few digits, because the oracle may read the seventeenth wrongly."""
    body = [
        stats(
            "s",
            label,
            rms=dice.choice([0, 1, 2, round(dice.random(), 6)]),
            abs_max=dice.choice([0, 0.1]),
        )
        | {"non_finite": dice.choice([0, 0, 3])}
        for label in dice.choices(LABELS, k=dice.choice([0, 1, 5]))
    ]
    states = ["present", "zero", "missing", "non_finite"]
    return body + [gradient(key, dice.choice(states)) for key in dice.sample(LABELS, 2)]


def damage(dice: random.Random, runs: list[list[Event]]) -> None:
    """Changes one thing in one run, or the same thing in all."""
    table = dice.choice([META, CONTRACT, IDENTITY, IDENTITY, {"ending": [0, 1, 2, 3]}])
    key = dice.choice(list(table))
    value = dice.choice(table[key])
    for run in dice.choice([runs, runs[:1], *([run] for run in dice.choices(runs, k=4))]):
        if key != "ending":
            part = "capture_contract" if table is CONTRACT else "comparison_identity"
            ((run[0] if table is META else run[0][part]) or {})[key] = value
        elif value == 0:
            run[-1] = terminal(run[-1]["timestamp_ns"], "out of memory")
        elif value == 1:
            run[:] = [event for event in run if event["kind"] != "span_end"]
        elif value == 2:
            run[1]["measured"] = False
        else:
            run[-1:-1] = span(f"m{len(run)}", "s", 0, 0, measured=True)


def draw_cohorts(dice: random.Random) -> list[list[list[Event]]]:
    is_paired, size = dice.random() < 0.5, dice.choice([1, 4, 5, 5, 6, 9, 12, 21])
    base = dice.choice([0, 1000, 10**9, 10**9, 2**53, 2**63])
    spread = dice.choice([0, 3, base // 20])
    sides = []
    for name in "ab":
        count = size if dice.random() < (0.9 if is_paired else 0.3) else dice.randint(5, 13)
        shift = dice.choice([0, spread])
        runs = [
            timed_run(f"{name}{i}", base + shift + dice.randint(0, spread), *draw_body(dice))
            for i in range(count)
        ]
        for i, run in enumerate(dice.sample(runs, count) if is_paired else []):
            run[0]["comparison_identity"]["pair_id"] = f"p{i}"
        sides.append(runs)
    for _ in range(dice.choice([0, 0, 1, 1, 3, 8])):
        damage(dice, sides[0] + sides[1])
    return sides


@pytest.mark.parametrize("seed", range(300))
def test_compare(tmp_path: Path, seed: int) -> None:
    dice = random.Random(seed)
    baseline, candidate = (
        [bundle(tmp_path / f"{side}-{i}", run) for i, run in enumerate(runs)]
        for side, runs in enumerate(draw_cohorts(dice))
    )
    assert agree(*flags(baseline, candidate), *dice.choice([[], ["--require-eligible"]]))
    if seed % 10 == 0:
        raw = [[path / "trace.jsonl" for path in side] for side in (baseline, candidate)]
        assert agree(*flags(*raw), "--unverified-traces")


@pytest.mark.parametrize("seed", range(20))
def test_compare_rich_traces_that_the_oracle_published(tmp_path: Path, seed: int) -> None:
    paths = []
    for i in range(4):
        trace = bundle(tmp_path / f"raw{i}", random_trace(seed * 4 + i)) / "trace.jsonl"
        (trace.parent / "bundle.json").unlink()
        if answer(oracle(), "report", trace, "--bundle", tmp_path / str(i))[0] == 0:
            paths.append(tmp_path / str(i))
    assert agree(*flags(paths[:2], paths[2:]))
    assert agree("series", "--bundle", paths[0])


@pytest.mark.parametrize("seed", range(80))
def test_campaign_and_series(tmp_path: Path, seed: int) -> None:
    dice = random.Random(seed)
    steps = dice.sample([1, 2, 3, 10, 200, 2**64 - 1], dice.randint(1, 6))
    runs = [timed_run(f"a{s}", dice.randrange(99), *draw_body(dice), capture_step=s) for s in steps]
    for _ in range(dice.choice([0, 0, 1, 4])):
        damage(dice, runs)
    paths = [bundle(tmp_path / f"runs/{i}", run) for i, run in enumerate(runs)]
    planned: list[tuple[object, object]] = [(s, f"runs/{i}") for i, s in enumerate(steps)]
    if dice.random() < 0.2:
        (dice.choice(paths) / "added").write_text("")
    if dice.random() < 0.4:
        places = ["gone", "runs", "runs/0", "runs/0/", "./x", "a/../b", "/x", "", "a\\b", "a/./b"]
        planned.append((dice.choice([0, 7, 7, 7, 1, -1, 1.0]), dice.choice(places)))
    odd: list[Event] = [{"campaign_id": " "}, {"schema": "x"}, {"planned": []}, {"more": [1]}]
    manifest = plan(tmp_path, planned, **dice.choice([{}] * 16 + odd))
    prefix = dice.choice([[], *(["--label-prefix", start] for start in ("l", "r/a", ""))])
    agree("campaign-status", "--manifest", manifest)
    agree("series", "--manifest", manifest, *prefix)
    agree("series", "--bundle", *paths, *prefix)
