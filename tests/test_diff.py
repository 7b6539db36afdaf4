"""Comparisons of simulated programs whose difference is known, and of real pairs of recordings."""

import json
import os
import sqlite3
from contextlib import closing

import jsonschema
import pytest
from amd_files import counter_rows, kernel_rows, stats_rows, write_table
from conftest import ROOT, closed
from corpus import CORPUS, each_file, needs_corpus
from jobs import train, write_job
from reports import MS, US, by_name, issues, pick
from synthetic import LAUNCH, Run, small_program
from test_limits import amd, workload
from writers import write_kineto, write_nsys, write_rocpd

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
SCHEMA = ROOT / "schemas/diff.schema.json"
VALIDATOR = jsonschema.Draft7Validator(closed(json.loads(SCHEMA.read_text())))


def training(
    steps=8, loading=3 * MS, copy=MS, kernels=(("gemm", 6 * MS),), marked=True, extra=None
):
    """Nothing overlaps but launch calls. `extra` adds to the loading of single steps."""
    run = Run()
    for step in range(steps):
        with run.range(f"ProfilerStep#{step}" if marked else "iteration"):
            with run.range(LOADER):
                run.work(loading + (extra or {}).get(step, 0))
            run.copy("HtoD", 10**7, copy, blocking=False, pinned=True)
            with run.range("forward"):
                for name, ns in kernels:
                    run.launch(name, ns)
            run.synchronize()
    return run


STEP = 10 * MS + LAUNCH


def once(*kernels):
    run = Run()
    for name, ns in kernels:
        run.launch(name, ns)
    return run


@pytest.fixture
def save(tmp_path):
    """Saves each run in a folder of its own."""

    def saved(*runs, write=write_kineto):
        paths = []
        for run in runs:
            folder = tmp_path / str(len(list(tmp_path.iterdir())))
            folder.mkdir()
            paths.append(write(run, folder))
        return paths

    return saved


def write_summary(run, folder):
    write_table(folder, "7_kernel_stats.csv", stats_rows(run))
    return folder


def write_counter_pass(run, folder):
    counters = {op.name: {"SQ_WAVES": 1} for op in run.ops}
    write_table(folder, "7_counter_collection.csv", counter_rows(run, counters))
    return folder


def write_kernels_only(run, folder):
    write_table(folder, "7_kernel_trace.csv", kernel_rows(run))
    return folder


def diff(gpuscope, *words, **options):
    """The document, checked against its schema, its sums and what `ci` makes of the same runs."""
    document = json.loads(gpuscope.text("diff", *words, "--format", "json", **options))
    gate = gpuscope.run("ci", *words, "--format", "json", **options)

    VALIDATOR.validate(document)
    fails = document["verdict"] in ("regressed", None)
    assert (gate.returncode, json.loads(gate.stdout)) == (fails, document)
    assert gate.stderr.startswith("gpuscope: FAIL: " if fails else "gpuscope: PASS: ")
    assert gate.stderr.count("\n") == 1
    assert (document["verdict"] is None) == (document["metric"]["reason"] is not None)
    if document["verdict"]:
        assert fails == (document["wall_delta_pct"] > document["verdict_threshold_pct"])
    for breakdown in pick(document, "steady_state", "span"):
        for side in ("baseline_ns", "new_ns"):
            parts = [part[side] for part in breakdown["parts"].values()]
            assert None in parts or sum(parts) == breakdown["total"][side]
    return document


def warnings(document):
    return [warning["code"] for warning in document["warnings"]]


def outcome(document):
    return document["verdict"], document["metric"]["name"], document["cause"]


@pytest.mark.parametrize("write", [write_kineto, write_nsys, write_rocpd])
@pytest.mark.parametrize(
    ("change", "verdict", "cause", "ns"),
    [
        ({"kernels": [("gemm", 8 * MS)]}, "regressed", "kernels", 2 * MS),
        ({"loading": MS}, "improved", "data_loading", -2 * MS),
        ({"copy": 4 * MS}, "regressed", "copies", 3 * MS),
        (
            {"kernels": [("gemm", 6 * MS), ("ncclDevKernel_AllReduce", MS)]},
            "regressed",
            "communication",
            MS,
        ),
    ],
)
def test_a_change_is_put_on_its_cause(gpuscope, save, write, change, verdict, cause, ns):
    document = diff(gpuscope, *save(training(), training(**change), write=write))

    assert outcome(document) == (verdict, "step", cause)
    assert pick(document["metric"], "baseline_ns", "new_ns") == (STEP, STEP + ns)
    assert pick(document, "wall_delta_ns", "wall_delta_pct") == (ns, round(100 * ns / STEP, 4))
    assert document["steady_state"]["parts"][cause]["delta_ns"] == ns
    assert warnings(document) == []


def test_other_step_counts_are_compared_per_step(gpuscope, save):
    paths = save(training(steps=4), training(steps=12, kernels=[("gemm", 3 * MS)]))

    document = diff(gpuscope, *paths)

    (gemm,) = document["primary_improvements"]
    assert (document["verdict"], document["basis"]) == ("improved", "per_step")
    assert pick(gemm, "baseline_ns", "new_ns", "delta_pct") == (6 * MS, 3 * MS, -50)
    assert pick(gemm["new"], "calls", "total_calls", "total_ns") == (1, 12, 36 * MS)
    assert document["span"]["total"]["delta_ns"] is None
    assert pick(document["copies"][0], "new_count", "new_bytes") == (1, 10**7)
    assert diff(gpuscope, *paths, "--metric", "kernel-time")["wall_delta_pct"] == -50
    assert diff(gpuscope, *paths, "--metric", "span")["verdict"] is None


def test_time_per_call_is_told_from_the_number_of_calls(gpuscope, save):
    before = once(("slower", MS), *[("oftener", MS)] * 2, ("same", 9 * MS))
    after = once(("slower", 3 * MS), *[("oftener", MS)] * 5, ("same", 9 * MS))

    document = diff(gpuscope, *save(before, after))

    assert by_name(document["per_kernel"], "by_duration_ns", "by_calls_ns", "regressed") == {
        "same": (0, 0, False),
        "oftener": (0, 3 * MS, True),
        "slower": (2 * MS, 0, True),
    }
    assert list(by_name(document["primary_regressions"], "delta_ns")) == ["oftener", "slower"]


def test_a_trivial_kernel_is_no_regression(gpuscope, save):
    before, after = [("gemm", 6 * MS), ("tiny", US)], [("gemm", 6 * MS), ("tiny", 3 * US)]

    document = diff(gpuscope, *save(once(*before), once(*after, ("new", US))))

    assert pick(document, "verdict", "primary_regressions") == ("neutral", [])
    assert by_name(document["per_kernel"], "was_hot") == {"gemm": True, "tiny": False}
    assert by_name(document["added_kernels"], "delta_pct", "baseline") == {"new": (100, None)}


def test_overlap_is_a_gain_that_kernel_time_does_not_see(gpuscope, save):
    overlapped = once(("a", MS))
    overlapped.launch("b", MS, stream=8)
    paths = save(once(("a", MS), ("b", MS)), overlapped)

    assert diff(gpuscope, *paths)["wall_delta_ns"] == LAUNCH - MS
    assert diff(gpuscope, *paths, "--metric", "kernel-time")["wall_delta_ns"] == 0


def test_changes_that_cancel_are_told(gpuscope, save):
    paths = save(training(), training(loading=5 * MS, kernels=[("gemm", 4 * MS)]))

    document = diff(gpuscope, *paths)

    assert outcome(document) == ("neutral", "step", None)
    assert "data loading +2.00 ms, kernels -2.00 ms" in document["narrative"]


def test_a_warm_up_kernel_is_not_blamed_for_a_step(gpuscope, save):
    after = training(kernels=[("gemm", 7 * MS)])
    after.launch("autotune", 500 * MS)

    document = diff(gpuscope, *save(training(), after))

    assert "`gemm` grew 16.7%" in document["narrative"]
    assert "autotune" not in document["narrative"]


WRAPPER = "void at::native::vectorized_elementwise_kernel<{}, at::native::{}<float> >(int)"


@pytest.mark.parametrize(
    ("before", "after", "matches"),
    [
        (["triton_poi_fused_add_3"], ["triton_poi_fused_add_17"], {(0, 0): "triton_suffix"}),
        (["triton_poi_fused_add_3"], ["triton_poi_fused_mul_3"], {}),
        (
            ["triton_red_fused_sum_9", "triton_red_fused_sum_10"],
            ["triton_red_fused_sum_10", "triton_red_fused_sum_11"],
            {(0, 0): "triton_suffix", (1, 1): "triton_suffix"},
        ),
        (["void tile<16>(float*)"], ["void tile<32>(float*)"], {(0, 0): "template_arguments"}),
        (["void tile<16>(float*)"], ["void tile<32>(float*)", "void tile<64>(float*)"], {}),
        (["void k<1>(int)", "void k<2>(int)"], ["void k<2>(int)"], {(1, 0): "exact"}),
        (["void ns::k<true>(int)"], ["k<(bool)1>(int)"], {(0, 0): "spelling"}),
        (["void long_name_of_a_ker…"], ["void long_name_of_a_kernel(int)"], {(0, 0): "spelling"}),
        ([WRAPPER.format(4, "AddFunctor")], [WRAPPER.format(4, "MulFunctor")], {}),
        (
            [WRAPPER.format(4, "AddFunctor")],
            [WRAPPER.format(8, "AddFunctor")],
            {(0, 0): "template_arguments"},
        ),
        (["stage_1"], ["stage_2"], {}),
    ],
)
def test_renamed_kernels(gpuscope, save, before, after, matches):
    paths = save(*(once(*((name, MS) for name in names)) for names in (before, after)))

    document = diff(gpuscope, *paths)

    assert {
        (before.index(row["name"]), after.index(row["new"]["name"])): row["match"]
        for row in document["per_kernel"]
    } == matches
    assert len(document["added_kernels"]) == len(after) - len(matches)
    assert len(document["removed_kernels"]) == len(before) - len(matches)
    assert ("Renamed (*)" in gpuscope.text("diff", *paths)) == bool({*matches.values()} - {"exact"})


def test_one_run_in_two_formats(gpuscope, save):
    document = diff(gpuscope, *save(training()), *save(training(), write=write_rocpd))

    assert pick(document, "verdict", "wall_delta_ns") == ("neutral", 0)
    assert warnings(document) == ["other_gpu", "other_profiler"]


def test_a_summary_is_judged_on_kernel_time(gpuscope, save):
    paths = (
        *save(small_program(300 * US), write=write_rocpd),
        *save(small_program(400 * US), write=write_summary),
    )

    document = diff(gpuscope, *paths)

    assert outcome(document) == ("regressed", "kernel_time", "kernels")
    assert document["wall_delta_ns"] == 300 * US
    assert pick(document["span"]["total"], "new_ns", "delta_ns") == (None, None)
    assert document["copies"][0]["time"]["new_ns"] is None
    assert "no timeline" in diff(gpuscope, *paths, "--metric", "span")["metric"]["reason"]


def test_a_counter_pass_of_fewer_launches_is_no_gain(gpuscope, save):
    before, after = once(*[("work", MS)] * 5, ("other", MS)), once(("work", 2 * MS))

    document = diff(gpuscope, *save(before, after, write=write_counter_pass))

    assert pick(document, "verdict", "basis", "wall_delta_pct") == (
        "regressed",
        "baseline_calls",
        100,
    )


def test_counters(gpuscope, tmp_path):
    paths = workload(tmp_path / "a", amd(read_mib=10)), workload(tmp_path / "b", amd(read_mib=40))

    (kernel,) = diff(gpuscope, *paths)["counters"]

    assert pick(kernel["counters"][0], "name", "delta_pct") == ("FETCH_SIZE", 300)
    assert by_name(kernel["figures"], "baseline", "new")["read_bytes"] == (10 << 20, 40 << 20)
    assert "FETCH_SIZE" in gpuscope.text("diff", *paths)


def test_idle_time_is_not_explained_without_api_calls(gpuscope, save):
    paths = save(training(steps=30), training(steps=30, loading=9 * MS), write=write_kernels_only)

    document = diff(gpuscope, *paths)

    assert outcome(document) == ("regressed", "steady_state", "unknown")
    assert document["steady_state"]["parts"]["data_loading"]["new_ns"] is None


def test_steps_that_are_inferred_from_another_loop_are_not_compared(gpuscope, save):
    pair = [("a", MS), ("b", MS)]
    paths = save(once(*pair * 60), once(*[*pair * 6, ("c", US)] * 10))

    document = diff(gpuscope, *paths)

    assert document["verdict"] == "neutral"
    assert "steps_differ" in warnings(document)
    assert diff(gpuscope, *paths, "--metric", "step")["verdict"] is None


def test_a_shorter_steady_state_is_no_gain(gpuscope, save):
    """A name that first comes late moves the start of the steady state."""
    names = [f"k{i * i % 7}" if i % 5 else f"k{i % 3}" for i in range(40)]
    paths = save(
        once(*((name, MS) for name in names)),
        once(*(("late" if i == 18 else name, 1200 * US) for i, name in enumerate(names))),
    )

    document = diff(gpuscope, *paths, "--window", "0:")
    assert document["wall_delta_pct"] == 20
    assert outcome(diff(gpuscope, *paths))[:2] == ("regressed", "span")


@pytest.mark.parametrize(
    ("after", "code"),
    [
        (training(extra={4: 9 * MS, 5: 9 * MS, 6: 9 * MS}), "mean_disagrees"),
        (training(kernels=[("conv", 6 * MS)]), "other_workload"),
        (training(kernels=[("gemm", 3 * MS)] * 2), "other_amount_of_work"),
    ],
)
def test_a_pass_that_is_in_doubt_says_so(gpuscope, save, after, code):
    paths = save(training(), after)

    assert warnings(diff(gpuscope, *paths)) == [code]
    assert gpuscope.run("ci", *paths).stderr.endswith(f"(threshold +5%); warnings: {code}\n")


def test_a_few_slow_steps_are_not_blamed_for_the_median(gpuscope, save):
    after = training(kernels=[("gemm", 7 * MS)], extra={5: 30 * MS, 6: 30 * MS})

    document = diff(gpuscope, *save(training(), after))

    assert outcome(document) == ("regressed", "step", "unknown")
    assert warnings(document) == ["mean_disagrees"]


def test_another_mix_of_steps_is_told(gpuscope, save):
    def serving(tokens):
        run = Run()
        for step in range(tokens):
            with run.range(f"ProfilerStep#{step}"):
                run.launch(*(("prefill", 20 * MS) if step == 3 else ("decode", MS)))
                run.synchronize()
        return run

    document = diff(gpuscope, *save(serving(10), serving(40)))

    assert (document["verdict"], warnings(document)) == ("neutral", ["other_step_mix"])


def test_a_new_stall_is_told(gpuscope, save):
    after = training(steps=12)
    for item in (*after.calls, *after.ops, *after.spans):
        if item.start >= after.spans[2].start + 6 * STEP:
            item.start, item.end = item.start + 900 * MS, item.end + 900 * MS

    assert warnings(diff(gpuscope, *save(training(), after))) == ["new_stalls"]


def test_narrowing_applies_to_both_runs(gpuscope, save):
    paths = save(training(), training(loading=MS, kernels=[("gemm", 7 * MS)]))

    assert diff(gpuscope, *paths)["verdict"] == "improved"
    narrowed = diff(gpuscope, *paths, "--range", "forward")
    assert (*outcome(narrowed), narrowed["wall_delta_ns"]) == (
        "regressed",
        "steady_state",
        "kernels",
        MS,
    )


def test_a_window_compares_its_whole_steps(gpuscope, save):
    paths = save(training(), training(kernels=[("gemm", 9 * MS)]))

    document = diff(gpuscope, *paths, "--window", "4ms:58ms")

    assert pick(document, "wall_delta_ns", "basis") == (3 * MS, "per_step")
    assert document["steady_state"]["parts"]["kernels"]["delta_ns"] == 3 * MS


def test_the_step_marker_applies_to_both_runs(gpuscope, save):
    paths = save(training(marked=False), training(marked=False, copy=2 * MS))

    document = diff(gpuscope, *paths, "--step-marker", "iteration")

    assert (document["baseline"]["steps"], document["wall_delta_ns"]) == (8, MS)


def test_a_gate_that_cannot_be_evaluated_fails(gpuscope, save):
    whole, cut, idle, short, slow = save(
        training(),
        training(),
        Run(),
        once(("a", 5 * MS), ("b", MS)),
        once(("a", 9 * MS), ("b", MS)),
    )
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])

    for words, reason in [
        ((whole, cut), "the new run is only part of a recording"),
        ((whole, idle), "the new run has no timed kernel"),
        ((short, slow, "--metric", "step"), "the baseline has no steps"),
        ((short, slow, "--window", ":3ms"), "`--window` cuts both runs"),
    ]:
        document = diff(gpuscope, *words)

        assert pick(document, "verdict", "wall_delta_pct") == (None, None)
        assert document["metric"]["reason"].startswith(reason)


@pytest.mark.parametrize(
    ("flags", "env", "threshold"),
    [
        ([], {}, 5),
        ([], {"PERFXPERT_CI_REGRESSION_THRESHOLD": "10"}, 10),
        (
            [],
            {"GPUSCOPE_CI_REGRESSION_THRESHOLD": "9.5", "PERFXPERT_CI_REGRESSION_THRESHOLD": "20"},
            9.5,
        ),
        ([], {"GPUSCOPE_CI_REGRESSION_THRESHOLD": "lots"}, 5),
        (["--threshold", "12"], {"GPUSCOPE_CI_REGRESSION_THRESHOLD": "1"}, 12),
    ],
)
def test_the_threshold(gpuscope, save, flags, env, threshold):
    document = diff(gpuscope, *save(once(("a", MS)), once(("a", 1100 * US))), *flags, env=env)

    assert document["verdict_threshold_pct"] == threshold
    assert document["verdict"] == ("regressed" if threshold < 10 else "neutral")


def test_a_reader_that_stops_early_does_not_undo_a_failed_gate(gpuscope, save):
    reader, writer = os.pipe()
    os.close(reader)

    result = gpuscope.run("ci", *save(once(("a", MS)), once(("a", 2 * MS))), stdout=writer)

    os.close(writer)
    assert (result.returncode, result.stderr[:14]) == (1, "gpuscope: FAIL")


@pytest.mark.parametrize("command", ["diff", "ci"])
def test_bad_requests(gpuscope, save, tmp_path, command):
    before, after = save(training(), training())
    (tmp_path / "notes").write_text("no profile")

    assert "(not_found)" in gpuscope.error(command, before, tmp_path / "gone", status=2)
    assert "was given 1" in gpuscope.error(command, before, status=2)
    assert "both runs" in gpuscope.error(command, "-", "-", status=2)
    assert "replace the input" in gpuscope.error(command, before, after, "-o", after, status=2)
    assert "notes" in gpuscope.error(command, before, tmp_path / "notes")


def test_the_forms_and_formats(gpuscope, save, tmp_path):
    before, after = save(training(), training(copy=2 * MS))

    text = gpuscope.text("diff", before, after)
    gpuscope.text("diff", before, after, "-d", tmp_path / "out", "--format", "markdown")

    assert text == gpuscope.text(
        "diff", "-i", before, "-i", after, "--llm", "x", "--source-dir", "y"
    )
    assert "Regressed: the median step grew 10.0%, from 10.0 ms to 11.0 ms" in text
    assert "One run a side cannot tell a small change from noise." in " ".join(text.split())
    assert "## Time by cause" in (tmp_path / "out/diff_report.md").read_text()
    assert gpuscope.text("schema", "diff") == SCHEMA.read_text()


def test_top_kernels_cuts_the_table_and_not_the_primary_lists(gpuscope, save):
    paths = save(*(once(*((f"k{i}", i * ns) for i in range(1, 5))) for ns in (MS, 2 * MS)))

    document = diff(gpuscope, *paths, "--top-kernels", 2)

    assert [row["name"] for row in document["per_kernel"]] == ["k4", "k3"]
    assert len(document["primary_regressions"]) == 4


def test_the_report_with_a_baseline(gpuscope, save):
    before, after = save(training(), training(copy=2 * MS))

    report = gpuscope.report(after, "--baseline", before)

    assert "Against the baseline. Regressed" in gpuscope.text(after, "--baseline", before)
    assert report["trace_diff"] == diff(gpuscope, before, after)
    assert "replace the input" in gpuscope.error(
        after, "--baseline", before, "-o", before, status=2
    )
    assert "need a baseline" in gpuscope.error(after, "--threshold", 1, status=2)


def test_a_missing_baseline_is_a_note(gpuscope, save, tmp_path):
    words = (*save(training()), "--baseline", tmp_path / "gone")

    report = gpuscope.report(*words)

    assert ("trace_diff" in report, issues(report)["missing_baseline"]) == (False, 1)
    assert "baseline does not exist" in gpuscope.run(*words).stderr


def by_sql(path):
    with closing(sqlite3.connect(f"file:{path}?immutable=1", uri=True)) as db:
        return db.execute(
            "SELECT sum(iif(name LIKE '%matrix%', duration, 0)), max(end) - min(start) FROM kernels"
        ).fetchone()


@needs_corpus
def test_a_faster_gemm_with_a_slower_start(gpuscope):
    paths = [CORPUS / f"amd/rocpd_mi300x_gemm_{name}.db" for name in ("before", "after")]
    gemm, span = zip(*map(by_sql, paths), strict=True)

    document = diff(gpuscope, *paths)

    assert outcome(document) == ("improved", "step", "kernels")
    assert pick(document["primary_improvements"][0], "baseline_ns", "new_ns") == gemm
    assert pick(document["span"]["total"], "baseline_ns", "new_ns") == span
    assert document["span"]["cause"] == "startup"
    for words in ("from 9.95 ms to 4.51 ms", "from 26.2 ms to 30.9 ms, which is put on start-up"):
        assert words in document["narrative"]


@needs_corpus
def test_two_runs_of_one_program_differ_in_their_loader(gpuscope):
    document = diff(
        gpuscope, *(CORPUS / f"pytorch/v100-resnet50-2021-workers0-{run}.json.gz" for run in "ab")
    )

    assert outcome(document) == ("improved", "step", "data_loading")
    assert pick(document, "primary_regressions", "primary_improvements", "warnings") == ([], [], [])


@needs_corpus
def test_jobs_are_compared_by_one_rank(gpuscope):
    job = CORPUS / "pytorch/v100-dlrm-8ranks"

    chosen = diff(gpuscope, job, job, "--rank", 3)

    assert (chosen["baseline"]["rank"], chosen["new"]["rank"], chosen["wall_delta_ns"]) == (3, 3, 0)
    assert diff(gpuscope, job / "rank0.json.gz", job)["new"]["rank"] == 0
    assert "other_rank" in warnings(diff(gpuscope, job / "rank0.json.gz", job / "rank1.json.gz"))


def test_a_straggler_that_is_gone_is_compared_on_its_rank(gpuscope, tmp_path):
    for name, by in (("before", 500 * US), ("after", 0)):
        (tmp_path / name).mkdir()
        write_job(train(gemm=lambda rank, step, by=by: MS + by * (rank == 2))[0], tmp_path / name)

    document = diff(gpuscope, tmp_path / "before", tmp_path / "after")

    assert outcome(document) == ("improved", "step", "kernels")
    assert (document["new"]["rank"], document["wall_delta_ns"]) == (2, -500 * US)


@needs_corpus
@each_file(
    "pytorch/*.json.gz", "nvidia/nsys-*/*.sqlite", "nvidia/ncu/*", "nvidia/nsys-csv/*", "amd/*.db"
)
def test_a_recording_against_itself(gpuscope, path):
    if gpuscope.run(path).returncode:
        pytest.skip("it gives no report")

    document = diff(gpuscope, path, path, "--top-kernels", 0)

    assert pick(document, "verdict", "wall_delta_ns") in (("neutral", 0), (None, None))
    assert all(row["match"] == "exact" and not row["delta_ns"] for row in document["per_kernel"])
    assert document["added_kernels"] == document["removed_kernels"] == []
    assert set(warnings(document)) <= {"doubtful_capture"}
