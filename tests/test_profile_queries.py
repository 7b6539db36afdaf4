"""overview, summary, import and query on vendors' profiles."""

import json
import subprocess

import pytest
from amd_files import counter_rows, stats_rows, write_table
from corpus import CORPUS, needs_corpus
from jobs import train, write_job
from reports import MS, US, pick
from synthetic import LAUNCH, Run, small_program
from writers import WRITERS, write_kineto, write_nsys

KINDS = (
    "labels spans kernels launches copies api-calls single-calls idle-gaps steps ranges operators "
    "collectives ranks counters critical-path tensors tensor-stats gradients "
    "capabilities slowest-host slowest-device heaviest activations memory gpu-status gpu-kernels "
    "gpu-phases gpu-correlation gpu-attribution-gaps"
)


def ask(gpuscope, *words):
    return json.loads(gpuscope.text(*words))


def query(gpuscope, path, kind, *flags):
    return ask(gpuscope, "query", path, "--kind", kind, *flags)["result"]


def rows(gpuscope, path, kind, *fields, flags=()):
    return [pick(row, *fields) for row in query(gpuscope, path, kind, *flags)["rows"]]


def nested():
    run = Run()
    run.copy("HtoD", 4_000_000, 200 * US)
    for step in range(3):
        with run.range(f"ProfilerStep#{step}"):
            with run.range("forward"):
                run.work(MS * (step + 1))
                with run.range("aten::linear", "cpu_op"):
                    with run.range("aten::addmm", "cpu_op"):
                        run.launch("void gemm<float>(float*)", (300 + step) * US)
                    run.work(US)
                run.launch("relu", 20 * US, stream=8)
            run.synchronize()
    return run


@pytest.mark.parametrize("write", WRITERS)
def test_the_envelopes(gpuscope, tmp_path, write):
    path = write(small_program(), tmp_path)

    overview, summary, packet = (ask(gpuscope, c, path) for c in ("overview", "summary", "import"))

    assert [d["schema"] for d in (overview, summary, packet)] == [
        f"gpuscope/{name}/1" for name in ("overview", "summary", "evidence")
    ]
    assert list(overview) == sorted(overview)
    assert overview["gpu"]["totals"]["kernel_ns"] == 960 * US
    assert pick(summary["health"], "structurally_valid", "capture_complete") == (True, True)
    assert packet["analysis"]["totals"]["kernel_launches"] == 6
    levels = {key: row["level"] for key, row in overview["capabilities"].items()}
    assert pick(levels, "gpu_timeline", "gradient_coverage") == ("complete", "unavailable")


def test_a_launch_with_its_call_and_ranges(gpuscope, tmp_path):
    path = write_kineto(nested(), tmp_path)

    result = query(gpuscope, path, "launches", "--label", "gemm", "--limit", 1)

    assert pick(result, "total", "matched", "next_offset", "truncated") == (6, 3, 1, True)
    (row,) = result["rows"]
    assert pick(row, "duration_ns", "launch_delay_ns", "blocks") == (302 * US, LAUNCH, 1024)
    assert row["call"]["name"] == "cudaLaunchKernel"
    assert row["ranges"] == ["ProfilerStep#2", "forward"]
    assert row["operators"] == ["aten::linear", "aten::addmm"]


def test_sorting_and_paging(gpuscope, tmp_path):
    path = write_kineto(nested(), tmp_path)

    def durations(*flags):
        return [ns // US for (ns,) in rows(gpuscope, path, "launches", "duration_ns", flags=flags)]

    assert durations() == [302, 301, 300, 20, 20, 20]
    assert durations("--sort", "start_ns") == [300, 20, 301, 20, 302, 20]
    assert durations("--order", "asc", "--offset", 2, "--limit", 2) == [20, 300]
    assert durations("--label-prefix", "void ge", "--all") == [302, 301, 300]
    assert durations("--range", "ProfilerStep#1") == [301, 20]
    assert durations("--offset", 99) == []


def test_spans_have_their_own_time_and_their_work(gpuscope, tmp_path):
    run = Run()
    with run.range("outer"):
        run.work(MS)
        with run.range("aten::mm", "cpu_op"):
            run.work(US)
            run.launch("gemm", 300 * US)
        run.launch("relu", 100 * US, stream=8)
    path = write_kineto(run, tmp_path)

    fields = "name", "parent_id", "host_self_time_ns", "gpu_time_ns"
    assert rows(gpuscope, path, "spans", *fields) == [
        ("outer", None, MS + LAUNCH, 400 * US),
        ("aten::mm", "s0", US + LAUNCH, 300 * US),
    ]
    busiest = query(gpuscope, path, "slowest-device")["slowest_device_spans"][0]
    assert pick(busiest, "name", "device_busy_ns") == ("outer", 300 * US)


def test_the_gaps_add_up_to_the_idle_time(gpuscope, tmp_path):
    path = write_kineto(nested(), tmp_path)

    gaps = rows(gpuscope, path, "idle-gaps", "duration_ns", "cause", "next_operation")

    assert gaps == [(ms * MS + LAUNCH, "host", "gemm") for ms in (3, 2, 1)]


def test_the_critical_path_leaves_out_what_runs_beside_it(gpuscope, tmp_path):
    run = Run()
    run.launch("long", MS)
    run.launch("aside", 100 * US, stream=8)
    run.launch("last", 200 * US)

    path = rows(gpuscope, write_nsys(run, tmp_path), "critical-path", "name", "on_path_ns")

    assert path == [("long", MS), ("last", 200 * US)]


def test_each_label_is_found_by_its_kind(gpuscope, tmp_path):
    path = write_kineto(nested(), tmp_path)

    labels = rows(gpuscope, path, "labels", "kind", "label", "events")

    assert {("spans", "forward", 3), ("kernels", "gemm", 3), ("copies", "Host-to-Device", 1)} < set(
        labels
    )
    assert all(
        query(gpuscope, path, kind, "--label", label)["matched"] for kind, label, _ in labels
    )


def test_what_is_not_recorded_is_unknown_and_not_zero(gpuscope, tmp_path):
    path = write_table(tmp_path, "kernel_stats.csv", stats_rows(small_program()))

    for kind in ("launches", "idle-gaps", "gradients", "steps"):
        result = query(gpuscope, path, kind)
        assert pick(result, "status", "total", "rows") == ("unavailable", None, [])
        assert result["reason"]
    assert rows(gpuscope, path, "kernels", "calls", "total_ns")[0] == (3, 900 * US)


def test_counters_by_name_or_by_kernel(gpuscope, tmp_path):
    counters = counter_rows(small_program(), {"relu": {"SQ_WAVES": 8, "FETCH_SIZE": 10}})
    path = write_table(tmp_path, "counter_collection.csv", counters)

    def found(label):
        return rows(gpuscope, path, "counters", "name", "total", flags=("--label", label))

    assert found("SQ_WAVES") == [("SQ_WAVES", 24)]
    assert found("relu") == [("FETCH_SIZE", 30), ("SQ_WAVES", 24)]


def test_every_kind_answers_for_a_job(gpuscope, tmp_path):
    runs, waits = train(gemm=lambda rank, step: MS + 500 * US * (rank == 2))
    write_job(runs, tmp_path)

    results = {kind: query(gpuscope, tmp_path, kind) for kind in KINDS.split()}

    assert [row["wait_ns"] for row in results["ranks"]["rows"]] == [sum(own) for own in waits]
    assert (results["kernels"]["rows"][0]["calls"], results["collectives"]["total"]) == (32, 8)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--kind", "launches", "--sort", "speed"), "duration_ns"),
        (("--kind", "kernel"), "kernels"),
        (("--kind", "launches", "--limit", 1001), "1000"),
    ],
)
def test_wrong_usage(gpuscope, tmp_path, flags, words):
    assert words in gpuscope.error("query", write_nsys(nested(), tmp_path), *flags, status=2)


def test_require_valid_fails_a_cut_file_after_its_summary(gpuscope, tmp_path):
    path = write_kineto(nested(), tmp_path)
    assert gpuscope.run("summary", path, "--require-valid").returncode == 0
    path.write_bytes(path.read_bytes()[:-200])

    result = gpuscope.run("summary", path, "--require-valid")

    assert (result.returncode, json.loads(result.stdout)["health"]["capture_complete"]) == (
        1,
        False,
    )
    assert "capture_complete" in result.stderr


def test_the_overview_is_bounded_whatever_the_names(gpuscope, tmp_path):
    run = Run()
    for index in range(40):
        with run.range(f'{index}\x01"' * 3000):
            run.work(MS)
            run.launch(f"kernel{index}_" + "é" * 3000, MS)

    assert len(gpuscope.text("overview", write_kineto(run, tmp_path)).encode()) < 16_000


def check_next_queries(gpuscope, *words):
    text = gpuscope.text("overview", *words)
    assert len(text.encode()) < 16_000
    suggested = [entry["argv"] for entry in json.loads(text)["next_queries"]]
    for argv in suggested:
        assert argv[0] == str(gpuscope.path)
        assert json.loads(subprocess.run(argv, check=True, capture_output=True).stdout)
    return suggested


def test_next_queries_follow_the_verdict_and_keep_the_selection(gpuscope, tmp_path):
    first = check_next_queries(gpuscope, write_kineto(nested(), tmp_path), "--range", "forward")[0]

    assert {"idle-gaps", "--range=forward"} < set(first)


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "pytorch/v100-dlrm-8ranks",
        "pytorch/cpu-only.json.gz",
        "nvidia/nsys-sqlite/2026.2_h100_pytorch_2proc_nccl.sqlite",
        "amd/pmc_mi300x_uncoalesced",
        "amd/att_stats_mi350x_gemm.csv",
    ],
)
def test_real_overviews(gpuscope, name):
    assert check_next_queries(gpuscope, CORPUS / name)
