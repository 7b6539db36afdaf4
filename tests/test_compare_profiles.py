"""`compare`, `campaign-status` and `series` on bundles of profiles."""

import functools
import gzip
import json
import shutil

import pytest
from cohorts import bundle, flags, plan, seal, timed_run
from conftest import BUILDS, Program
from reports import US
from synthetic import Run
from writers import WRITERS, write_kineto, write_nsys

GEMM = "gemm(float*, int)"
JITTER = [0, 4, 1, 3, 2]  # µs


def training(gemm_us, host_us=50, steps=8):
    """A step is the host's work, a launch of 5 µs, the gemm, and 20 µs of relu."""
    run = Run()
    for i in range(steps):
        with run.range(f"ProfilerStep#{i}"):
            run.work(host_us * US)
            with run.range("matmul"):
                run.launch(GEMM, gemm_us * US)
            run.launch("relu", 20 * US)
            run.synchronize()
    return run


def report(gpuscope, recording, *more, name="a"):
    target = recording.with_name(recording.name + ".bundle")
    identity = ["--workload", "model", "--implementation", name]
    gpuscope.text("report", recording, "--bundle", target, *identity, *more)
    return target


def publish(gpuscope, folder, run, *more, write=write_kineto):
    folder.mkdir()
    return report(gpuscope, write(run, folder), *more, name=folder.name[0])


def cohort(gpuscope, folder, name, gemm_us, *more, host_us=50, write=write_kineto):
    return [
        publish(
            gpuscope, folder / f"{name}{i}", training(gemm_us + us, host_us), *more, write=write
        )
        for i, us in enumerate(JITTER)
    ]


def compare(gpuscope, *sides):
    return json.loads(gpuscope.text(*flags(*sides)))


def codes(result):
    return [reason["code"] for reason in result["reasons"]]


def found(parts):
    return {p["name"]: p["delta_ns"] for p in parts if p["verdict"] != "inconclusive"}


@pytest.mark.parametrize("write", WRITERS)
def test_a_slower_kernel_is_found(gpuscope, tmp_path, write):
    before = cohort(gpuscope, tmp_path, "a", 300, write=write)
    after = cohort(gpuscope, tmp_path, "b", 330, write=write)

    done = gpuscope.run(*flags(before, after), "--fail-if-slower")

    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"]) == (1, "candidate_slower")
    assert (result["schema"], result["metric"]) == ("gpuscope/comparison/1", "median_step_ns")
    assert result["baseline"]["samples_ns"] == [(375 + us) * US for us in JITTER]
    # Of the 25 differences, 26, 27, 27, ... 33, 33, 34, the tables leave out two at each end.
    interval = result["confidence_interval"]
    assert [interval[f"{end}delta_ns"] for end in ("lower_", "", "upper_")] == [27e3, 30e3, 33e3]
    assert found(result["parts"]["kernels"]) == {GEMM: 30 * US}
    assert found(result["parts"]["causes"]) == {"kernels": 30 * US}


def test_a_range_is_measured_alone(gpuscope, tmp_path):
    before = cohort(gpuscope, tmp_path, "a", 300, "--range", "matmul")
    after = cohort(gpuscope, tmp_path, "b", 300, "--range", "matmul", host_us=90)

    result = compare(gpuscope, before, after)

    assert (result["metric"], result["verdict"]) == ("range_per_step_ns", "inconclusive")
    assert [kernel["name"] for kernel in result["parts"]["kernels"]] == [GEMM]
    assert result["detectable_change"]["ns"] == round(3 * US * 2.8 / 1.96)
    assert "could have shown a change of about 1.4%" in gpuscope.text(
        *flags(before, after), "--format", "text", "--fail-if-slower"
    )


def test_runs_without_steps_must_share_their_window(gpuscope, tmp_path):
    def run(name, ns, *more):
        program = Run()
        for kernel in "abc":
            program.launch(kernel, ns)
        return publish(gpuscope, tmp_path / name, program, *more)

    whole, slower = run("a", 100 * US), run("b", 110 * US)
    late = run("c", 120 * US, "--window", "120us:")

    result = compare(gpuscope, [whole], [slower])

    assert (result["metric"], result["median_delta_ns"]) == ("steady_state_ns", 30 * US)
    assert "measurement_mismatch" in codes(compare(gpuscope, [whole], [late]))


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    """The candidate's host takes 40 µs less in each step."""
    program, folder = Program(BUILDS[0]), tmp_path_factory.mktemp("sides")
    return cohort(program, folder, "a", 300, host_us=90), cohort(program, folder, "b", 300)


def edited(source, target, **changes):
    """A copy of a bundle, with other members in its run.json."""
    shutil.copytree(source, target)
    run = json.loads((target / "run.json").read_text())
    run_id = run["run_id"]
    for key, value in changes.items():
        run[key] = run[key] | value if isinstance(value, dict) else value
    (target / "run.json").unlink()
    (target / "run.json").write_text(json.dumps(run))
    (target / "bundle.json").unlink()
    return seal(target, run_id, "gpuscope/bundle/1")


def test_less_idle_time_is_put_on_its_cause(gpuscope, sides):
    result = compare(gpuscope, *sides)

    assert result["verdict"] == "candidate_faster"
    # The GPU's eight steps have seven gaps between them, each after a wait for the device.
    assert found(result["parts"]["causes"]) == {"synchronization": -40 * US * 7 / 8}
    assert found(result["parts"]["kernels"]) == {}
    assert "| -35.0 µs |" in gpuscope.text(*flags(*sides), "--format", "markdown")
    assert gpuscope.text(*flags(*sides), "--format", "html").count('class="chart dots"') == 3


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"later": [1], "device": {"later": 2}}, ""),
        ({"device": {"name": "NVIDIA H100"}}, "device_mismatch"),
        ({"device": {"count": 2}}, "device_mismatch"),
        ({"device": {"rank": 3}}, "rank_mismatch"),
        ({"identity": {"workload": "other"}}, "workload_mismatch"),
        ({"identity": {"workload": None}}, "workload_mismatch identity_missing"),
        ({"identity": {"capture_step": 2}}, "capture_step_mismatch"),
        ({"identity": {"implementation": None}}, "implementation_id_missing"),
        ({"identity": {"pair": "1"}}, "pairing_incomplete"),
        ({"measurement": {"range": "matmul"}}, "measurement_mismatch"),
        ({"measurement": {"metric": "steady_state_ns"}}, "measurement_mismatch"),
        ({"measurement": {"step_source": "inferred"}}, "measurement_mismatch"),
        ({"measurement": {"step_marker": "matmul"}}, "measurement_mismatch"),
        ({"measurement": {"sample_ns": None, "unmeasured_reason": "cut"}}, "incomplete_capture"),
    ],
)
def test_reasons(gpuscope, sides, tmp_path, changes, expected):
    odd = edited(sides[1][0], tmp_path / "odd", **changes)
    assert codes(compare(gpuscope, sides[0], [odd, *sides[1][1:]])) == expected.split()


def test_refusals_that_follow_from_the_files(gpuscope, sides, tmp_path):
    def refusal(extra):
        done = gpuscope.run(*flags(sides[0], [*sides[1], extra]), "--fail-if-slower")
        assert done.returncode == 1
        return codes(json.loads(done.stdout))

    packed = tmp_path / "again.json.gz"
    packed.write_bytes(gzip.compress((sides[1][0].parent / "trace.json").read_bytes()))
    shapes = functools.partial(write_kineto, record_shapes=1)

    assert refusal(sides[1][0]) == ["duplicate_recording"]
    assert refusal(report(gpuscope, packed, name="b")) == ["duplicate_recording"]
    for write, name in ((write_nsys, "b-nsys"), (shapes, "b-shapes")):
        other = publish(gpuscope, tmp_path / name, training(310), write=write)
        assert "profiler_mismatch" in refusal(other)
    assert refusal(bundle(tmp_path / "trace", timed_run("b", 1))) == ["bundle_kinds_mixed"]


def test_pairs_cancel_a_drift(gpuscope, sides, tmp_path):
    def run(side, pair, ns):
        name = f"{side}{pair}"
        changes = {"recording_sha256": name, "timings_sha256": name}
        changes |= {"identity": {"pair": str(pair)}, "measurement": {"sample_ns": ns}}
        return edited(sides[side][0], tmp_path / name, **changes)

    before = [run(0, i, 1000 * i) for i in range(1, 7)]
    after = [run(1, i, 1001 * i) for i in range(1, 7)]

    six = compare(gpuscope, before, after[::-1])["confidence_interval"]
    five = compare(gpuscope, before[:5], after[:5])

    # With six pairs, the interval runs from the least difference to the greatest.
    assert (six["method"], six["lower_delta_ns"], six["upper_delta_ns"]) == ("signed_rank", 1, 6)
    assert (five["confidence_interval"]["method"], five["verdict"]) == ("rank_sum", "inconclusive")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"schema": "gpuscope/run/2"}, "gpuscope/run/2"),
        ({"measurement": {"sample_ns": -1}}, "sample_ns"),
        ({"kernels": [{"ns": 1}]}, "name"),
        ({"run_id": "other"}, "other"),
    ],
)
def test_a_bad_sample_is_an_error(gpuscope, sides, tmp_path, changes, words):
    error = gpuscope.error(*flags(sides[0], [edited(sides[1][0], tmp_path / "odd", **changes)]))
    assert "run.json" in error
    assert words in error


def test_a_campaign_of_profiles(gpuscope, sides, tmp_path):
    for step, gemm_us in ((10, 300), (20, 400)):
        publish(gpuscope, tmp_path / f"a{step}", training(gemm_us), "--capture-step", step)
    manifest = plan(tmp_path, [(s, f"a{s}/trace.json.bundle") for s in (20, 10)])

    status = json.loads(gpuscope.text("campaign-status", "--manifest", manifest))
    series = json.loads(gpuscope.text("series", "--manifest", manifest))

    assert (status["schema"], status["published"]) == ("gpuscope/campaign-status/1", 2)
    assert [point["sample_ns"] for point in series["samples"]] == [375 * US, 475 * US]
    assert [point["ns"] for point in series["kernels"][GEMM]] == [300 * US, 400 * US]
    assert "375 µs at step 10, and 475 µs at step 20" in gpuscope.text(
        "series", "--manifest", manifest, "--format", "text"
    )
    assert "--capture-step" in gpuscope.error("series", "--bundle", *sides[0])
