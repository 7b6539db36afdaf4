"""`compare`, `campaign-status` and `series` on run traces."""

import json

import pytest
from cohorts import bundle, flags, plan, timed_run
from run_traces import gradient, save, stats, terminal

# The worked example of candle-graph's comparison/6.
BASELINE = [10007, 10410, 9833, 10129, 10951, 9902, 10263, 10588]
CANDIDATE = [9514, 9871, 9290, 9703, 10042, 9377, 9958, 9611]


def example(paired=False):
    sides = [
        [timed_run(f"{name}{i}", ns) for i, ns in enumerate(samples)]
        for name, samples in (("a", BASELINE), ("b", CANDIDATE))
    ]
    for side in sides if paired else []:
        for i, run in enumerate(side):
            run[0]["comparison_identity"]["pair_id"] = f"p{i}"
    return sides


def publish(folder, sides):
    return [
        [bundle(folder / f"{side}-{i}", run) for i, run in enumerate(runs)]
        for side, runs in enumerate(sides)
    ]


def compare(gpuscope, folder, sides):
    return json.loads(gpuscope.text(*flags(*publish(folder, sides))))


def test_the_unpaired_vector(gpuscope, tmp_path):
    result = compare(gpuscope, tmp_path, example())

    assert (result["schema"], result["verdict"]) == (
        "candle-graph/comparison/6",
        "candidate_faster",
    )
    assert list(result["baseline"].values()) == [BASELINE, 10196, pytest.approx(10823.95), 254]
    assert list(result["candidate"].values()) == [CANDIDATE, 9657, pytest.approx(10012.6), 247]
    assert result["median_delta_ns"] == -539
    assert list(result["confidence_interval"].values()) == [0.95, -982.5, -115]


def test_the_paired_vector_goes_by_pair_id(gpuscope, tmp_path):
    baseline, candidate = example(paired=True)

    result = compare(gpuscope, tmp_path, [baseline[::-1], candidate[3:] + candidate[:3]])

    assert (result["paired"], result["median_delta_ns"]) == (True, -532)
    assert list(result["confidence_interval"].values()) == [0.95, -909, -426]


@pytest.mark.parametrize(
    ("part", "change", "codes"),
    [
        (None, {"run_id": "b1"}, "duplicate_run_ids"),
        (None, {"device": "cuda:0"}, "unsynchronized_device_region capture_semantics_mismatch"),
        (
            None,
            {"comparison_identity": None},
            "identity_missing implementation_id_missing pairing_incomplete",
        ),
        (
            "capture_contract",
            {"measurement_scope": "unknown"},
            "not_production_equivalent capture_semantics_mismatch",
        ),
        ("comparison_identity", {"precision": "f16"}, "identity_conditions_differ"),
        ("comparison_identity", {"implementation_id": "c"}, "implementation_id_inconsistent"),
        (
            "comparison_identity",
            {"implementation_id": " "},
            "incomplete_capture identity_invalid implementation_id_empty",
        ),
        ("comparison_identity", {"pair_id": "p1"}, "pair_ids_duplicated"),
        ("comparison_identity", {"pair_id": "q"}, "pair_sets_mismatch"),
    ],
)
def test_reasons(gpuscope, tmp_path, part, change, codes):
    sides = example(paired=True)
    first = sides[0][0][0]
    (first[part] if part else first).update(change)

    result = compare(gpuscope, tmp_path, sides)

    assert [reason["code"] for reason in result["reasons"]] == codes.split()
    assert (result["verdict"], result["confidence_interval"]) == ("ineligible", None)


def test_raw_traces_get_tensor_statistics_but_no_verdict(gpuscope, tmp_path):
    def at(**rms):
        return [stats("s", label, rms=value) for label, value in rms.items()]

    before = timed_run("a", 10, *at(same=1, half=1, dead=0, old=1), *at(half=3))
    after = timed_run("b", 10, *at(same=1, half=1, dead=1, new=1))
    after[1]["measured"] = False
    words = flags([save(tmp_path / "a", before)], [save(tmp_path / "b", after)])

    done = gpuscope.run(*words, "--unverified-traces", "--require-eligible")

    assert done.returncode == 1
    assert done.stderr.endswith(
        ": incomplete_capture, insufficient_runs, measured_region_count_invalid, "
        "unverified_inputs\n"
    )
    tensors = json.loads(done.stdout)["tensor_stats"]
    rows = [(r["label"], r["rms_ratio"], r["samples_a"], r["runs_a"]) for r in tensors["matched"]]
    assert rows == [("dead", None, 1, 1), ("half", 0.5, 2, 1), ("same", 1, 1, 1)]
    assert (tensors["unmatched_a"], tensors["unmatched_b"]) == (["old"], ["new"])
    assert "Only the baseline has `old`" in gpuscope.text(
        *words, "--unverified-traces", "--format", "markdown"
    )
    assert "replace the input" in gpuscope.error(
        *words, "--unverified-traces", "-o", tmp_path / "a", status=2
    )


def test_the_gate_fails_what_is_slower_or_ineligible(gpuscope, tmp_path):
    slow, fast = publish(tmp_path, example())

    def gate(*sides):
        done = gpuscope.run(*flags(*sides), "--fail-if-slower")
        return done.returncode, json.loads(done.stdout)["verdict"]

    assert gate(slow, fast) == (0, "candidate_faster")
    assert gate(fast, slow) == (1, "candidate_slower")
    assert gate(slow, fast[:4]) == (1, "ineligible")


def test_bad_input(gpuscope, tmp_path):
    a, b = publish(tmp_path, example())

    assert "needs --candidate" in gpuscope.error("compare", "--baseline", *a, status=2)
    assert "needs a value" in gpuscope.error(*flags([], b), status=2)
    assert "is a folder" in gpuscope.error(*flags(a, b), "--unverified-traces")
    assert "bundle" in gpuscope.error(*flags(a, b), "-o", b[0] / "new/out.json")
    assert not (b[0] / "new").exists()
    (a[2] / "trace.jsonl").write_text("changed")
    assert str(a[2]) in gpuscope.error(*flags(a, b))


def test_readable_formats_keep_names_as_text(gpuscope, tmp_path):
    sides = example()
    for run in sides[1]:
        run[0]["comparison_identity"]["implementation_id"] = "<img src=x>"
    words = [*flags(*publish(tmp_path, sides)), "--format"]

    text, page = gpuscope.text(*words, "text"), gpuscope.text(*words, "html")

    # 539, 982.5 and 115 of 10196.
    assert "its measured span is 5.3% shorter (95% interval -9.6% to -1.1%)" in text
    assert "<img src=x>" not in page
    assert page.count("<circle") == 16


@pytest.fixture
def campaign(tmp_path):
    def at(step, *body):
        return timed_run(f"a{step}", 100 * step, *body, capture_step=step)

    bundle(tmp_path / "one", at(1, stats("s", "loss"), gradient("w", "present")))
    bundle(tmp_path / "two", at(2, stats("s", "loss", non_finite=4), gradient("w", "missing")))
    bundle(tmp_path / "failed", [*at(3)[:2], terminal(5, "out of memory")])
    (bundle(tmp_path / "changed", at(4)) / "added").touch()
    return tmp_path


def test_each_state_of_a_capture(gpuscope, campaign):
    planned = [(2**64 - 1, "later"), (1, "one"), (5, "two"), (3, "failed"), (4, "changed")]
    manifest = plan(campaign, planned)

    status = json.loads(gpuscope.text("campaign-status", "--manifest", manifest))

    assert [(c["capture_step"], c["state"]["state"]) for c in status["captures"]] == [
        (1, "published"),
        (3, "failed_run"),
        (4, "verification_failed"),
        (5, "identity_mismatch"),
        (2**64 - 1, "missing"),
    ]
    assert status["captures"][1]["state"]["reason"] == "out of memory"
    assert [status[key] for key in ("planned", "published", "missing", "failed")] == [5, 1, 1, 3]
    assert "step 3 (failed_run), step 4 (" in gpuscope.error("series", "--manifest", manifest)


@pytest.mark.parametrize(
    ("planned", "fields", "words"),
    [
        ([], {}, "plans no capture"),
        ([(1, "a"), (1, "b")], {}, "step 1 twice"),
        ([(1, "a"), (2, "a")], {}, '"a" twice'),
        ([(1, "../a")], {}, "unsafe"),
        ([(1.5, "a")], {}, "capture_step"),
        ([(1, None)], {}, "bundle"),
        ([(1, "a")], {"entrypoint": " "}, "entrypoint"),
        ([(1, "a")], {"schema": "candle-graph/campaign/2"}, "schema"),
    ],
)
def test_bad_manifests(gpuscope, tmp_path, planned, fields, words):
    error = gpuscope.error("campaign-status", "--manifest", plan(tmp_path, planned, **fields))
    assert words in error.splitlines()[0]


def test_series(gpuscope, campaign):
    words = ["series", "--bundle", *(campaign / name for name in ("failed", "two", "one"))]

    series = json.loads(gpuscope.text(*words))

    assert [p["outer_wall_time_ns"] for p in series["outer_wall_time"]] == [100, 200, None]
    assert [p["non_finite"] for p in series["tensor_stats"]["loss"]] == [0, 4]
    assert [p["norm"] for p in series["gradients"]["r/w"]] == [0.5, None]
    assert json.loads(gpuscope.text(*words, "--label-prefix", "r/"))["tensor_stats"] == {}
    assert "`loss` is first not finite at step 2" in gpuscope.text(*words, "--format", "markdown")
    assert gpuscope.text(*words, "--format", "html").count("<circle") == 4
    assert "both of step 1" in gpuscope.error(*words, campaign / "one")
    other = bundle(campaign / "other", timed_run("b", 1, capture_step=9, phase="train"))
    assert "different phases" in gpuscope.error(*words, other)
    gpuscope.error(*words, "--manifest", "campaign.json", status=2)
