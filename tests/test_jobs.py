"""Jobs of several ranks: who waits for whom, and which files belong together."""

import json
import random
import statistics

import amd_files
import pytest
from corpus import CORPUS, needs_corpus
from jobs import TRANSFER, meet, on_clock, train, write_job, write_rank
from reports import MS, US, advice, by_name, issues, pick
from synthetic import Run, small_program
from writers import write_nsys, write_rocpd

DLRM = CORPUS / "pytorch/v100-dlrm-8ranks"


def slow(late, by=500 * US):
    return lambda rank, step: MS + by * (rank == late)


def waits_of(report):
    return [row["wait_ns"] for row in report["ranks"]["per_rank"]]


def test_a_slow_gpu_is_the_straggler_and_its_kernel_is_named(gpuscope, tmp_path):
    runs, waits = train(gemm=slow(2))
    write_job(runs, tmp_path)

    report = gpuscope.report(tmp_path)

    ranks = report["ranks"]
    assert pick(ranks, "count", "straggler", "complete", "clocks") == (4, 2, True, "agree")
    assert waits_of(report) == [sum(own) for own in waits] == [4 * MS, 4 * MS, 0, 4 * MS]
    assert [pick(c, "last_rank", "start_skew_ns", "shortest_ns") for c in ranks["collectives"]] == [
        (2, 500 * US, TRANSFER)
    ] * 8
    assert ranks["straggler_activity"]["parts_ns"]["kernels"] == 4 * MS
    assert [pick(o, "rank", "cause", "kernel") for o in ranks["outliers"]] == [
        (2, "kernels", "gemm")
    ]
    assert pick(report["verdict"], "rank", "cause") == (2, "kernels")


def test_the_gain_from_fixing_the_straggler_is_what_the_fixed_job_gains(gpuscope, tmp_path):
    def span(runs):
        return runs[2].ops[-1].end - runs[2].ops[0].start

    late, fixed = train(gemm=slow(2))[0], train()[0]

    report = gpuscope.report(*write_job(late, tmp_path))

    gain = advice(report, "Load Imbalance")["max_speedup"]
    assert gain == pytest.approx(span(late) / span(fixed), abs=0.01)


def test_a_straggler_that_waits_for_its_data(gpuscope, tmp_path):
    runs, _ = train(load=lambda rank, step: 3 * MS * (rank == 1))

    ranks = gpuscope.report(*write_job(runs, tmp_path))["ranks"]

    parts = ranks["straggler_activity"]["parts_ns"]
    assert (ranks["straggler"], max(parts, key=parts.get)) == (1, "data_loading")
    assert sum(parts.values()) == ranks["straggler_activity"]["duration_ns"] == 24 * MS
    assert pick(ranks["outliers"][0], "rank", "cause") == (1, "data_loading")


def test_no_straggler_where_the_ranks_take_turns(gpuscope, tmp_path):
    runs, _ = train(gemm=lambda rank, step: MS + 500 * US * (rank == step % 4))

    report = gpuscope.report(*write_job(runs, tmp_path))

    assert pick(report["ranks"], "straggler", "outliers") == (None, [])
    assert waits_of(report) == [3 * MS] * 4


@pytest.mark.parametrize("offset", [-900 * MS, 40 * US, 1700 * US, 3600_000 * MS])
def test_clocks_need_not_agree(gpuscope, tmp_path, offset):
    runs, waits = train(gemm=slow(2))
    runs[3] = on_clock(runs[3], offset)

    report = gpuscope.report(*write_job(runs, tmp_path))

    assert pick(report["ranks"], "straggler", "clocks") == (2, "aligned")
    assert waits_of(report) == [sum(own) for own in waits]
    assert [row["clock_offset_ns"] for row in report["ranks"]["per_rank"]] == [0, 0, 0, offset]


def test_a_drifting_clock_and_a_capture_that_starts_late(gpuscope, tmp_path):
    runs, waits = train(steps=30, gemm=lambda rank, step: MS + step * 9 * US * (rank == 0))
    runs[1] = on_clock(runs[1], 7000 * MS, drift=1e-4, since=runs[1].ops[3 * 5].start - 6 * US)

    report = gpuscope.report(*write_job(runs, tmp_path))

    assert pick(report["ranks"], "straggler", "matched_collectives") == (0, 30)
    del waits[1][:5]
    assert waits_of(report) == pytest.approx([sum(own) for own in waits], rel=1e-3)


def test_a_lost_collective_does_not_shift_the_rest(gpuscope, tmp_path):
    runs, waits = train(steps=30, gemm=lambda rank, step: MS + step * 9 * US * (rank == 0))
    del runs[1].ops[3 * 20 + 2]

    report = gpuscope.report(*write_job(runs, tmp_path))

    del waits[1][20]
    assert waits_of(report) == [sum(own) for own in waits]


def test_collectives_meet_within_their_group_by_number(gpuscope, tmp_path):
    runs, waits = train(gemm=slow(3), groups=[(0, 1), (2, 3)])
    for rank, run in enumerate(runs):
        group = {"Collective name": "allreduce", "Group size": 2, "Process Group Name": "1"}
        group["Process Group Ranks"] = str([rank & 2, rank | 1])
        write_rank(
            run, tmp_path / f"{rank}.json", rank, 4, describe=lambda i, g=group: {**g, "Seq": i}
        )

    report = gpuscope.report(tmp_path)

    assert waits_of(report) == [sum(own) for own in waits] == [0, 0, 4 * MS, 0]
    assert report["ranks"]["straggler"] == 3
    assert [None, None, 500 * US, 0] in [
        c["wait_ns_by_rank"] for c in report["ranks"]["collectives"]
    ]


def test_the_tables_add_up_over_the_ranks(gpuscope, tmp_path):
    runs, _ = train(gemm=slow(2))
    times = [op.end - op.start for run in runs for op in run.ops if op.name == "gemm"]

    report = gpuscope.report(*write_job(runs, tmp_path))

    gemm = by_name(report["hotspots"], "calls", "total_duration_ns", "median_duration_ns")["gemm"]
    assert gemm == (32, sum(times), None)
    assert report["hotspots"][0]["stddev_duration_ns"] == pytest.approx(statistics.stdev(times))
    assert [device["rank"] for device in report["devices"]] == [0, 1, 2, 3]
    assert report["totals"]["api_calls"] == sum(len(run.calls) for run in runs)


def test_rank_narrows_to_the_report_of_its_file(gpuscope, tmp_path):
    paths = write_job(train(gemm=slow(2))[0], tmp_path)

    narrowed, alone = gpuscope.report(tmp_path, "--rank", 1), gpuscope.report(paths[1])

    for key in ("verdict", "devices", "hotspots", "recommendations"):
        assert narrowed[key] == alone[key]
    assert "no rank 9" in gpuscope.error(tmp_path, "--rank", 9)
    assert "only rank 1" in gpuscope.error(paths[1], "--rank", 0)


def test_ranks_in_one_file(gpuscope, tmp_path):
    runs, waits = train(ranks=2, gemm=slow(1))
    for rank, run in enumerate(runs):
        for op in run.ops:
            op.device = rank
        path = write_rocpd(run, tmp_path, pid=100 + rank, suffix=f"_{rank}")

    report, narrowed = gpuscope.report(path), gpuscope.report(path, "--rank", 0)

    assert (report["ranks"]["straggler"], waits_of(report)) == (1, [sum(own) for own in waits])
    assert [pick(d, "rank", "compute_ns") for d in narrowed["devices"]] == [(0, 8 * 1050 * US)]


def test_a_missing_rank(gpuscope, tmp_path):
    paths = write_job(train(ranks=6)[0], tmp_path)

    report = gpuscope.report(paths[0], paths[3], paths[4])

    assert pick(report["ranks"], "count", "missing", "complete") == (3, [1, 2, 5], False)
    assert issues(report)["missing_ranks"] == 3


@pytest.mark.parametrize("content", [b"", b"\x1f\x8b\x08rubbish", b"no trace", b'{"a": 1}'])
@pytest.mark.parametrize("ranks", [2, 4])
def test_one_bad_file_is_named_and_the_rest_are_analysed(gpuscope, tmp_path, content, ranks):
    paths = write_job(train(ranks)[0], tmp_path)
    paths[1].write_bytes(content)
    (tmp_path / "config.json").write_text("{}")

    report = gpuscope.report(tmp_path)

    assert pick(report["ranks"], "count", "complete") == (ranks - 1, False)
    assert [row["file"] for row in report["ranks"]["failed"]] == [str(paths[1])]
    assert not report["capture_quality"]["trustworthy"]
    assert "worker1.json" in gpuscope.text(tmp_path).split("Recommendations")[0]


def test_a_file_that_is_cut_short_marks_the_job(gpuscope, tmp_path):
    paths = write_job(train(gemm=slow(2))[0], tmp_path)
    paths[0].write_bytes(paths[0].read_bytes()[:-900])

    report = gpuscope.report(tmp_path)

    assert pick(report["ranks"], "count", "complete", "straggler") == (4, False, 2)
    assert "cut off" in report["ranks"]["per_rank"][0]["doubt"]


def test_two_captures_of_one_rank_are_refused(gpuscope, tmp_path):
    write_job(train()[0], tmp_path)
    write_rank(train(gemm=slow(1))[0][1], tmp_path / "again.json", 1, 4)

    assert "both are rank 1" in gpuscope.error(tmp_path)


def test_ranks_are_taken_from_names_or_from_collectives_that_line_up(gpuscope, tmp_path):
    runs, _ = train(ranks=3, gemm=slow(1))
    for rank, run in enumerate(runs):
        for name in (f"named/job_rank{rank * 2}", f"plain/host{9 + rank}"):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            write_nsys(on_clock(run, rank * 90_000 * MS), tmp_path).rename(tmp_path / f"{name}.db")

    named, plain = (gpuscope.report(tmp_path / name)["ranks"] for name in ("named", "plain"))

    assert pick(named, "rank_source", "straggler", "missing") == ("file_name", 2, [1, 3])
    assert pick(plain, "rank_source", "straggler") == ("file_order", 1)


def test_unrelated_runs_are_a_job_only_on_request(gpuscope, tmp_path):
    write_nsys(small_program(), tmp_path).rename(tmp_path / "before.sqlite")
    write_nsys(small_program(100 * US), tmp_path).rename(tmp_path / "after.sqlite")

    assert "--job" in gpuscope.error(tmp_path)
    assert pick(gpuscope.report(tmp_path, "--job")["ranks"], "count", "straggler") == (2, None)


def test_each_rank_in_two_forms_counts_once(gpuscope, tmp_path):
    runs, waits = train(ranks=2, gemm=slow(0))
    for rank, run in enumerate(runs):
        amd_files.write_set(run, tmp_path, f"{70 + rank}_")
        write_rocpd(run, tmp_path, pid=70 + rank).rename(tmp_path / f"{70 + rank}_results.db")

    report = gpuscope.report(tmp_path)

    assert waits_of(report) == [sum(own) for own in waits]
    assert report["totals"]["kernel_launches"] == 48


def test_sends_and_receives_name_no_straggler(gpuscope, tmp_path):
    runs = [Run(), Run()]
    for _ in range(5):
        runs[0].work(MS)
        meet(runs, "ncclDevKernel_SendRecv")
    paths = write_job(runs, tmp_path, describe=lambda i: {"Collective name": "send"})

    ranks = gpuscope.report(*paths)["ranks"]

    assert pick(ranks, "straggler", "unmatched_kernels") == (None, 10)


def test_the_same_bytes_on_any_number_of_threads(gpuscope, tmp_path):
    write_job(train(ranks=9, gemm=slow(2))[0], tmp_path)

    texts = {gpuscope.text(tmp_path, "--format", "json", "--threads", n) for n in (1, 3, 16)}

    assert len(texts) == 1


def test_no_rank_is_overwritten_by_the_report(gpuscope, tmp_path):
    paths = write_job(train()[0], tmp_path)

    assert "would replace" in gpuscope.error(tmp_path, "-o", paths[3], status=2)


def test_whatif_says_which_rank_it_covers(gpuscope, tmp_path):
    write_job(train(gemm=slow(2))[0], tmp_path)

    answer = json.loads(gpuscope.text("whatif", tmp_path, "--format", "json"))

    assert any("covers rank 2, the straggler" in line for line in answer["assumptions"])


@needs_corpus
def test_eight_real_ranks(gpuscope):
    expected = json.loads((DLRM / "set.expected.json").read_text())

    report = gpuscope.report(DLRM)

    assert pick(report["ranks"], "count", "straggler", "complete") == (8, 7, True)
    assert waits_of(report) == expected["total_wait_ns_by_rank"]
    keys = "start_skew_ns", "end_skew_ns", "shortest_ns", "wait_ns_by_rank"
    assert [pick(c, *keys) for c in report["ranks"]["collectives"]] == [
        pick(c, *keys) for c in expected["collectives"]
    ]
    each = [json.loads((DLRM / f"rank{n}.expected.json").read_text()) for n in range(8)]
    assert report["totals"]["kernel_ns"] == sum(e["kernel_total_ns"] for e in each)


@needs_corpus
def test_two_real_ranks_on_two_hosts(gpuscope):
    report = gpuscope.report(*CORPUS.glob("nvidia/nsys-sqlite/*nccl_rank?.sqlite"))

    # By SQL, rank 0's two all-reduces take 24,165,576 ns and rank 1's 18,326,307.
    assert (report["ranks"]["straggler"], waits_of(report)) == (1, [24_165_576 - 18_326_307, 0])


@pytest.mark.parametrize(("ranks", "steps"), [(2, 5), (4, 3), (8, 5)])
def test_chance_seldom_makes_a_straggler(gpuscope, tmp_path, ranks, steps):
    noise, certain = random.Random(ranks), 0
    for _ in range(12):
        runs, _ = train(ranks, steps, gemm=lambda rank, step: round(noise.gauss(10, 0.4) * MS))
        document = json.loads(gpuscope.text(*write_job(runs, tmp_path), "--format", "json"))
        certain += document["ranks"]["straggler_is_certain"]

    assert certain <= 1


def test_two_stragglers(gpuscope, tmp_path):
    runs, _ = train(6, gemm=lambda rank, step: MS * (1 + (rank in (1, 4))))

    ranks = gpuscope.report(*write_job(runs, tmp_path))["ranks"]

    assert {ranks["straggler"], *ranks["also_late"]} == {1, 4}
    assert "2.00x as long" in ranks["outliers"][0]["summary"]


def test_a_short_capture_takes_nothing_from_the_others(gpuscope, tmp_path):
    runs, waits = train(steps=20, gemm=lambda rank, step: MS + 2 * MS * (rank == 3 and step > 2))
    del runs[1].ops[9:]

    report = gpuscope.report(*write_job(runs, tmp_path))

    assert (report["ranks"]["straggler"], waits_of(report)[0]) == (3, sum(waits[0]))


def test_the_last_stage_of_a_pipeline_is_not_blamed(gpuscope, tmp_path):
    first, last = runs = Run(), Run()
    for _ in range(12):
        first.launch("gemm", 3 * MS)
        meet(runs, "ncclDevKernel_SendRecv", 10 * US)
        last.launch("gemm", MS)
        meet(runs)
    paths = write_job(
        runs, tmp_path, describe=lambda i: {} if i % 2 else {"Collective name": "send"}
    )

    report = gpuscope.report(*paths)

    assert (report["ranks"]["straggler"], report["verdict"]["rank"]) == (None, 0)


def test_the_latest_cycle_of_a_repeating_profiler(gpuscope, tmp_path):
    for cycle in (0, 1):
        for rank, run in enumerate(train(gemm=slow(cycle))[0]):
            write_rank(
                on_clock(run, cycle * 5000 * MS), tmp_path / f"w{rank}.{cycle}.json", rank, 4
            )

    report = gpuscope.report(tmp_path)

    assert (report["ranks"]["straggler"], issues(report)["other_captures"]) == (1, 4)


def test_a_rank_in_a_name_is_not_always_one(gpuscope, tmp_path):
    for rank in (8, 16):
        path = write_nsys(small_program(rank * 10 * US), tmp_path)
        path.rename(tmp_path / f"lora_rank{rank}.sqlite")
    (tmp_path / "job").mkdir()
    for rank, run in enumerate(train(gemm=slow(2))[0]):
        write_rank(run, tmp_path / f"job/node{rank // 2}_rank{rank % 2}.json", None, None)

    assert "--job" in gpuscope.error(tmp_path)
    assert gpuscope.report(tmp_path / "job")["ranks"]["straggler"] == 2


@needs_corpus
def test_a_window_does_not_upset_the_matching(gpuscope):
    expected = json.loads((DLRM / "set.expected.json").read_text())["collectives"]

    rows = gpuscope.report(DLRM, "--window", "5ms:12ms")["ranks"]["collectives"]

    assert rows
    assert all(r["wait_ns_by_rank"] in [c["wait_ns_by_rank"] for c in expected] for r in rows)
