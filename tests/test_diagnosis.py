"""Synthetic runs with one planted fault each: the verdict must name it, and the advice fit it."""

import re
import shlex

import pytest
from reports import MS, US, advice, idle, issues, pick, words
from synthetic import Run
from writers import WRITERS, write_kineto, write_nsys, write_rocpd

every_format = pytest.mark.parametrize("write", WRITERS)
LOADER = "enumerate(DataLoader)#_{}DataLoaderIter.__next__"


def loop(body, turns=12):
    run = Run()
    for _ in range(turns):
        body(run)
    return run


def compute(run, ns=400 * US):
    run.launch("first", ns)
    run.launch("second", ns)


@pytest.mark.parametrize(
    ("loader", "advises_workers"), [("SingleProcess", True), ("MultiProcessing", False)]
)
def test_data_loader(gpuscope, tmp_path, loader, advises_workers):
    def step(run):
        with run.range(LOADER.format(loader)):
            run.work(3 * MS)
        compute(run)
        run.synchronize()

    report = gpuscope.report(write_kineto(loop(step), tmp_path))
    top = report["recommendations"][0]

    assert pick(report["verdict"], "cause") + pick(report, "primary_bottleneck") == (
        "data_loading",
        "latency",
    )
    assert idle(report)["data_loading"] == 11 * 3 * MS
    assert top["max_speedup"] == pytest.approx(
        (12 * 800 + 11 * 3005) / (12 * 800 + 11 * 5), abs=0.001
    )
    assert ("num_workers" in words(top)) == advises_workers


def test_a_loader_that_the_gpu_does_not_wait_for_is_not_blamed(gpuscope, tmp_path):
    def step(run):
        with run.range(LOADER.format("SingleProcess")):
            run.work(500 * US)
        compute(run)

    report = gpuscope.report(write_kineto(loop(step), tmp_path))

    assert (report["verdict"]["cause"], idle(report)) == ("kernels", {})


def test_the_wait_before_a_lone_steps_first_kernel_counts(gpuscope, tmp_path):
    run = Run()
    with run.range("ProfilerStep#1"):
        with run.range(LOADER.format("SingleProcess")):
            run.work(9 * MS)
        compute(run, 500 * US)

    assert pick(gpuscope.report(write_kineto(run, tmp_path))["verdict"], "cause", "share_pct") == (
        "data_loading",
        90,
    )


@pytest.mark.parametrize(
    ("write", "graphs"),
    [
        (write_nsys, "cudaGraphLaunch"),
        (write_rocpd, "hipGraphLaunch"),
        (write_kineto, "torch.compile"),
    ],
)
@pytest.mark.parametrize(("host", "cause"), [(20 * US, "host"), (0, "launch")])
def test_launch_bound(gpuscope, tmp_path, write, graphs, host, cause):
    def step(run):
        for name in "abc":
            run.launch(name, US)
            run.work(host)

    report = gpuscope.report(write(loop(step), tmp_path))

    assert report["verdict"]["cause"] == cause
    assert idle(report) == (
        {"host": 35 * 19 * US, "launch": 35 * 5 * US} if host else {"launch": 35 * 4 * US}
    )
    assert graphs in words(report["recommendations"][0])
    assert not advice(report, "Kernel Hotspot")


def test_a_run_that_replays_graphs_is_not_told_to_adopt_them(gpuscope, tmp_path):
    def step(run):
        run.replay(("a", 5 * US), ("b", 5 * US))
        run.work(60 * US)

    top = gpuscope.report(write_kineto(loop(step), tmp_path))["recommendations"][0]

    assert top["category"] == "Launch Overhead"
    assert not re.search("graph|reduce-overhead", words(top), re.IGNORECASE)


@every_format
def test_host_work_after_a_long_wait_is_the_waits_fault(gpuscope, tmp_path, write):
    def step(run):
        compute(run)
        run.synchronize()
        run.work(500 * US)

    report = gpuscope.report(write(loop(step), tmp_path))

    assert pick(report["verdict"], "cause") + pick(report, "primary_bottleneck") == (
        "synchronization",
        "api_overhead",
    )
    assert idle(report) == {"synchronization": 11 * 505 * US}
    assert "DeviceSynchronize" in advice(report, "Synchronization")["evidence"]


def test_long_host_work_after_a_short_wait_is_the_hosts(gpuscope, tmp_path):
    def step(run):
        compute(run, 50 * US)
        run.synchronize()
        run.work(20 * MS)

    report = gpuscope.report(write_nsys(loop(step), tmp_path))

    assert report["verdict"]["cause"] == "host"
    assert [r["category"] for r in report["recommendations"]] == ["GPU Utilization"]


@every_format
def test_allocation_in_the_loop(gpuscope, tmp_path, write):
    def step(run):
        run.call("Malloc", 600 * US)
        compute(run, 100 * US)
        run.synchronize()
        run.call("Free", 400 * US)

    report = gpuscope.report(write(loop(step), tmp_path))

    assert (report["verdict"]["cause"], idle(report)["allocation"]) == ("allocation", 11 * MS)
    assert "outside the loop" in report["recommendations"][0]["suggestion"]


@pytest.mark.parametrize(
    ("pinned", "copy", "suggestion"),
    [
        (False, 900 * US, "Pin the host memory"),
        (True, 900 * US, "Copy the next input"),
        (True, 9 * MS, "Move fewer bytes"),
    ],
)
def test_large_copies(gpuscope, tmp_path, pinned, copy, suggestion):
    def step(run):
        run.copy("HtoD", 10_000_000, copy, pinned=pinned)
        compute(run)

    report = gpuscope.report(write_nsys(loop(step), tmp_path))
    found = advice(report, "Memory Transfer")

    assert pick(report["verdict"], "cause") + pick(report, "primary_bottleneck") == (
        "copies",
        "memory_transfer",
    )
    assert found["suggestion"].startswith(suggestion)
    assert ("cudaMallocHost" in words(found)) == (not pinned)


def test_copies_hidden_under_compute_cost_nothing(gpuscope, tmp_path):
    def step(run):
        compute(run)
        run.copy("HtoD", 10_000_000, 700 * US, blocking=False, pinned=True, stream=9)

    report = gpuscope.report(write_nsys(loop(step), tmp_path))

    assert (report["verdict"]["cause"], advice(report, "Memory Transfer")) == ("kernels", None)


def test_tiny_copies(gpuscope, tmp_path):
    def step(run):
        for _ in range(10):
            run.copy("HtoD", 16, 3 * US)
        compute(run, 20 * US)

    assert (
        "120 copies"
        in advice(gpuscope.report(write_nsys(loop(step), tmp_path)), "Memory Bandwidth")["evidence"]
    )


def test_blocking_copy_calls_without_their_copies_are_still_copies(gpuscope, tmp_path):
    def step(run):
        run.call("Memcpy", 5 * MS)
        compute(run)
        run.synchronize()

    assert gpuscope.report(write_rocpd(loop(step), tmp_path))["verdict"]["cause"] == "copies"


@every_format
def test_exposed_communication(gpuscope, tmp_path, write):
    def step(run):
        compute(run)
        run.launch("ncclDevKernel_Generic", 1200 * US)

    report = gpuscope.report(write(loop(step), tmp_path))

    assert pick(report["verdict"], "cause", "share_pct") == ("communication", 60)
    assert pick(report["recommendations"][0], "category", "max_speedup") == ("Communication", 2.5)


@pytest.mark.parametrize(
    ("write", "tool", "flag"),
    [(write_nsys, "ncu", "--kernel-name"), (write_rocpd, "rocprofv3", "--kernel-include-regex")],
)
@pytest.mark.parametrize("name", ["void ns::solve<3>(double*)", "it's+$(odd)"])
def test_a_dominant_kernel_gets_a_command_that_selects_it(
    gpuscope, tmp_path, write, tool, flag, name
):
    def step(run):
        run.launch(name, 750 * US)
        run.launch("other", 250 * US)

    found = advice(gpuscope.report(write(loop(step), tmp_path)), "Kernel Hotspot")
    command = shlex.split(found["commands"][0]["full_command"])
    pattern = command[command.index(flag) + 1].removeprefix("regex:")

    assert (command[0], found["max_speedup"]) == (tool, pytest.approx(4, abs=0.01))
    assert re.search(pattern, "solve" if "solve" in name else "it's+$")
    assert not re.search(pattern, "other")


@every_format
def test_too_few_blocks(gpuscope, tmp_path, write):
    report = gpuscope.report(write(loop(lambda run: run.launch("narrow", MS, blocks=4)), tmp_path))

    assert "4 blocks" in advice(report, "Low Occupancy")["evidence"]


@every_format
def test_start_up_and_a_one_off_stall_do_not_decide_the_verdict(gpuscope, tmp_path, write):
    run = Run()
    run.launch("initialise", 10 * US)
    run.call("Malloc", 300 * MS)
    for turn in range(30):
        compute(run)
        run.work(100 * MS if turn == 20 else 0)

    report = gpuscope.report(write(run, tmp_path))

    assert pick(report["verdict"], "cause", "share_pct") == ("kernels", 100)
    assert len(report["verdict"]["window"]["stalls"]) == 1
    assert idle(report)["startup"] == 300 * MS - 5 * US
    assert advice(report, "Warmup")["max_speedup"] is None


@every_format
def test_missing_replays_withhold_the_verdict(gpuscope, tmp_path, write):
    run = loop(lambda run: (run.replay(("a", 100 * US)), run.work(95 * US)))
    del run.ops[1:-1]

    report = gpuscope.report(write(run, tmp_path))

    assert pick(report["verdict"], "cause", "share_pct") == ("unknown", None)
    assert issues(report) == {"unrecorded_graph_replays": 10}
    assert not advice(report, "Launch Overhead")


def test_launches_that_are_being_captured_are_not_missing(gpuscope, tmp_path):
    run = Run()
    run.call("StreamBeginCapture", US)
    for _ in range(20):
        run.call("LaunchKernel", US)
    run.call("StreamEndCapture", US)
    run.replay(("a", 100 * US))

    assert issues(gpuscope.report(write_nsys(run, tmp_path))) == {}


def test_idle_time_without_calls_is_unexplained(gpuscope, tmp_path):
    run = loop(lambda run: (compute(run, 10 * US), run.work(MS)))
    run.calls.clear()

    report = gpuscope.report(write_rocpd(run, tmp_path))

    assert (report["verdict"]["cause"], list(idle(report))) == ("unknown", ["unknown"])
    assert "--runtime-trace" in words(report["recommendations"])


def test_a_handful_of_operations_is_too_little(gpuscope, tmp_path):
    assert (
        "too little to generalise"
        in gpuscope.report(write_nsys(loop(compute, 1), tmp_path))["verdict"]["summary"]
    )


@pytest.mark.parametrize("flags", [[], ["--range", "ProfilerStep"]])
def test_a_loader_that_starves_the_gpu_in_bursts(gpuscope, tmp_path, flags):
    run = Run()
    for number in range(10):
        with run.range(f"ProfilerStep#{number}"):
            with run.range(LOADER.format("MultiProcessing")):
                run.work(40 * MS if number in (3, 7) else US)
            compute(run)
            run.synchronize()

    assert (
        gpuscope.report(write_kineto(run, tmp_path), *flags)["verdict"]["cause"] == "data_loading"
    )


def test_a_range_around_the_whole_loop_is_no_loader(gpuscope, tmp_path):
    run = Run()
    with run.range("epoch over train_dataloader"):
        for _ in range(30):
            compute(run, US)
            run.work(50 * US)

    assert gpuscope.report(write_nsys(run, tmp_path))["verdict"]["cause"] == "host"


def test_a_small_loop_does_not_stand_for_the_work_after_it(gpuscope, tmp_path):
    run = loop(lambda run: (compute(run, US), run.work(50 * US)), turns=100)
    for _ in range(4):
        run.launch("solver", 500 * MS)

    verdict = gpuscope.report(write_nsys(run, tmp_path))["verdict"]

    assert verdict["cause"] == "kernels"
    assert "solver" in verdict["summary"]


def test_the_hotspot_advice_is_about_the_time_and_device_that_were_judged(gpuscope, tmp_path):
    run = Run()
    run.launch("autotune", 50 * MS)
    run.launch("elsewhere", 55 * MS, device=1)
    for _ in range(12):
        run.launch("first", 900 * US)
        run.launch("second", 100 * US)

    found = advice(gpuscope.report(write_nsys(run, tmp_path)), "Kernel Hotspot")

    assert "`first`" in found["suggestion"]
    assert pick(found, "max_saved_ns", "max_steady_speedup") == (12 * 900 * US, 10)


def test_a_gap_at_a_hand_over_between_threads(gpuscope, tmp_path):
    def step(run):
        run.thread = 100
        run.launch("forward", 5 * US)
        run.call("Malloc", 2 * MS)
        run.thread = 101
        run.launch("backward", 5 * US)

    assert gpuscope.report(write_nsys(loop(step), tmp_path))["verdict"]["cause"] == "allocation"


@pytest.mark.parametrize(("call", "times"), [("Free", 1), ("StreamQuery", 100)])
def test_a_blocking_free_and_polling_are_waits(gpuscope, tmp_path, call, times):
    def step(run):
        compute(run)
        for _ in range(times):
            run.call(call, 795 * US // times)
        run.work(500 * US)

    assert (
        gpuscope.report(write_nsys(loop(step), tmp_path))["verdict"]["cause"] == "synchronization"
    )


def test_copies_that_already_hide_all_compute_are_not_told_to_overlap(gpuscope, tmp_path):
    def step(run):
        run.copy("HtoD", 10_000_000, MS, blocking=False, pinned=True, stream=9)
        compute(run, 300 * US)
        run.synchronize()

    found = advice(gpuscope.report(write_nsys(loop(step), tmp_path)), "Memory Transfer")

    assert found["suggestion"].startswith("Move fewer bytes")


def test_an_idle_second_gpu_is_on_the_first_screen(gpuscope, tmp_path):
    run = loop(lambda run: (compute(run), run.launch("little", US, device=1)))

    assert "uneven: GPU 1" in gpuscope.report(write_nsys(run, tmp_path))["verdict"]["summary"]
