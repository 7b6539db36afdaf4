"""Steps: marked, inferred and grouped."""

import pytest
from reports import MS, US, pick
from synthetic import Run
from writers import WRITERS, write_kineto, write_nsys


def forward_pass(run, scale=1, layers=6):
    run.launch("at::native::embedding", 20 * US * scale)
    for _ in range(layers):
        for name in ("rms_norm", "gemm", "flash_attention", "gemm"):
            run.launch(name, 20 * US * scale)
    run.launch("argmax", 20 * US * scale)


def test_marked_steps_own_their_launches_and_flag_warm_up_and_cut_ones(gpuscope, tmp_path):
    run = Run()
    for number, host in enumerate([50, 2, 3, 2, 4]):
        with run.range(f"ProfilerStep#{number}"):
            run.work(host * MS - 10 * US)
            run.launch("a", 300 * US)
            run.launch("b", 100 * US)
    with run.range("ProfilerStep#5"):
        run.launch("a", 300 * US)

    report = gpuscope.report(write_kineto(run, tmp_path))

    assert [pick(s, "gpu_time_ns", "warmup", "partial") for s in report["steps"]] == [
        (400 * US, True, False),
        *[(400 * US, False, False)] * 4,
        (300 * US, False, True),
    ]
    assert pick(report["step_summary"][0], "median_ns", "p99_ns", "steady_count") == (
        2500 * US,
        4 * MS,
        4,
    )


def test_step_marker_with_ranges_that_only_queue_work(gpuscope, tmp_path):
    run = Run()
    for number in range(4):
        with run.range(f"iter {number}"):
            run.launch("a", MS)

    report = gpuscope.report(write_nsys(run, tmp_path), "--step-marker", r"^iter \d")

    assert [pick(s, "name", "host_ns", "duration_ns") for s in report["steps"]] == [
        (f"iter {n}", 5 * US, MS) for n in range(4)
    ]


@pytest.mark.parametrize("write", WRITERS)
def test_inferred_steps_are_tokens_with_prefill_apart(gpuscope, tmp_path, write):
    run = Run()
    for _ in range(3):
        for scale in [10] + [1] * 7:
            forward_pass(run, scale)
            run.copy("DtoH", 8, 2 * US)

    report = gpuscope.report(write(run, tmp_path))

    assert [pick(s, "role", "kernels", "inferred") for s in report["steps"]] == [
        ("prefill", 26, True),
        *[("decode", 26, True)] * 7,
    ] * 3
    assert [pick(g, "role", "median_ns") for g in report["step_summary"][0]["groups"]] == [
        ("prefill", 5207 * US),
        ("decode", 527 * US),
    ]


def test_passes_without_waits_are_steps_and_their_layers_are_not(gpuscope, tmp_path):
    once, often = Run(), Run()
    forward_pass(once, layers=24)
    for _ in range(5):
        forward_pass(often)

    assert gpuscope.report(write_nsys(once, tmp_path))["steps"] == []
    assert [s["kernels"] for s in gpuscope.report(write_kineto(often, tmp_path))["steps"]] == [
        26
    ] * 5


def test_each_graph_replay_is_a_step(gpuscope, tmp_path):
    run = Run()
    for _ in range(6):
        run.replay(*[("gemm", 30 * US), ("norm", 10 * US)] * 4)

    assert [
        pick(s, "kernels", "duration_ns")
        for s in gpuscope.report(write_nsys(run, tmp_path))["steps"]
    ] == [(8, 160 * US)] * 6


def test_a_servers_annotations_name_prefill_and_decode(gpuscope, tmp_path):
    run = Run()
    for name in ["execute_context_2(512)_generation_0(0)"] + [
        "execute_context_0(0)_generation_2(2)"
    ] * 2:
        with run.range(name):
            forward_pass(run)
            run.synchronize()

    assert [s["role"] for s in gpuscope.report(write_kineto(run, tmp_path))["steps"]] == [
        "prefill",
        "decode",
        "decode",
    ]


def test_numbered_layers_are_not_steps_even_if_each_waits(gpuscope, tmp_path):
    run = Run()
    for number in range(8):
        with run.range(f"forward (blocks.{number})"):
            forward_pass(run, layers=2)
            run.synchronize()

    assert gpuscope.report(write_nsys(run, tmp_path))["steps"] == []
