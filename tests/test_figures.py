"""The tables of a report, on synthetic runs that can be checked by hand, in every format."""

import random

import pytest
from reports import MS, US, by_name, issues, pick
from synthetic import ORIGIN, Op, Run
from writers import WRITERS, write_kineto, write_nsys, write_rocpd

every_format = pytest.mark.parametrize("write", WRITERS)


def small_run():
    """In µs: copy 0-100, gemm 105-405, all-reduce 110-510, gemm 405-505, relu 505-508."""
    run = Run()
    run.copy("HtoD", 1_000_000, 100 * US)
    with run.range("forward"):
        run.launch("void gemm<float>(float*)", 300 * US)
        run.launch("ncclDevKernel_AllReduce", 400 * US, stream=9)
        with run.range("inner"):
            run.launch("void gemm<float>(float*)", 100 * US)
    run.launch("relu", 3 * US)
    run.synchronize()
    return run


@every_format
def test_kernels_copies_and_device_time(gpuscope, tmp_path, write):
    report = gpuscope.report(write(small_run(), tmp_path))

    assert by_name(
        report["hotspots"], "calls", "total_duration_ns", "avg_duration_ns", "category"
    ) == {
        "ncclDevKernel_AllReduce": (1, 400 * US, 400 * US, "NCCL"),
        "void gemm<float>(float*)": (2, 400 * US, 200 * US, "GEMM"),
        "relu": (1, 3 * US, 3 * US, "Elementwise"),
    }
    assert pick(
        report["devices"][0],
        "span_ns",
        "compute_ns",
        "exposed_communication_ns",
        "exposed_copy_ns",
        "idle_ns",
    ) == (510 * US, 403 * US, 2 * US, 100 * US, 5 * US)
    assert pick(
        report["memory_analysis"]["Host-to-Device"], "count", "total_bytes", "bandwidth_gbps"
    ) == (1, 1_000_000, 10)
    assert pick(report["short_kernels"], "short_kernel_count", "wasted_ns", "histogram") == (
        1,
        3 * US,
        [{"bucket_label": "1-5μs", "count": 1}],
    )
    assert pick(
        report["execution_breakdown"],
        "kernel_time_ns",
        "memcpy_time_ns",
        "api_overhead_ns",
        "idle_time_ns",
    ) == (405 * US, 100 * US, 5 * US, 0)
    assert report["api_overhead"]["launch_overhead_ns"] == 20 * US
    assert pick(report["launch_delay"], "count", "total_ns") == (4, (5 + 5 + 295 + 390) * US)


@every_format
def test_a_range_owns_what_it_launches_not_what_runs_meanwhile(gpuscope, tmp_path, write):
    ranges = gpuscope.report(write(small_run(), tmp_path))["ranges"]

    assert by_name(ranges, "host_ns", "kernels", "gpu_time_ns", "gpu_span_ns") == {
        "forward": (15 * US, 3, 800 * US, 405 * US),
        "inner": (5 * US, 1, 100 * US, 100 * US),
    }


@pytest.mark.parametrize("seed", range(4))
def test_random_work_equals_a_count_of_microseconds(gpuscope, tmp_path, seed):
    dice, run = random.Random(seed), Run()
    covered = {"kernel": set(), "nccl": set(), "HtoD": set()}
    for stream in range(120):
        name, start = dice.choice(list(covered)), dice.randrange(2000)
        end = start + dice.randrange(40)
        covered[name] |= set(range(start, end))
        run.ops.append(
            Op(
                "copy" if name == "HtoD" else "kernel",
                name,
                ORIGIN + start * US,
                ORIGIN + end * US,
                0,
                stream,
            )
        )
    compute, communication, copies = covered.values()

    device = gpuscope.report(write_nsys(run, tmp_path))["devices"][0]

    assert pick(device, "compute_ns", "exposed_communication_ns", "exposed_copy_ns") == tuple(
        len(part) * US
        for part in (compute, communication - compute, copies - compute - communication)
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_nested_ranges_equal_a_plain_sum(gpuscope, tmp_path, seed):
    dice, run, expected = random.Random(seed), Run(), {}

    def nest(depth):
        name, first = f"range {len(run.calls)}/{depth}", len(run.ops)
        with run.range(name):
            for _ in range(dice.randrange(1, 12)):
                run.launch("k", dice.randrange(1, 20) * US)
                if depth < 3 and dice.random() < 0.7:
                    nest(depth + 1)
        expected[name] = sum(op.end - op.start for op in run.ops[first:])

    nest(0)
    assert by_name(gpuscope.report(write_nsys(run, tmp_path))["ranges"], "gpu_time_ns") == expected


@pytest.mark.parametrize(
    ("write", "launch", "percent", "limit"),
    [
        (write_nsys, {"registers": 64}, 50, "VGPR"),  # 16384 / (64 x 32) = 8 of 16 warps
        (write_kineto, {"shared": 40 * 1024}, 50, "LDS"),  # 164 / 41 = 4 blocks of 8 warps
        (write_rocpd, {"registers": 128}, 50, "VGPR"),  # 512 / 128 = 4 of 8 waves
        (write_rocpd, {"shared": 32 * 1024}, 25, "LDS"),  # 2 blocks of 4 waves, of 32
    ],
)
def test_occupancy(gpuscope, tmp_path, write, launch, percent, limit):
    run = Run()
    run.launch("k", 50 * US, blocks=12, **launch)

    kernel = gpuscope.report(write(run, tmp_path))["kernel_resources"]["kernels"][0]

    assert pick(kernel["occupancy"], "percent", "limiting_resource") == (percent, limit)
    assert pick(kernel, "blocks", "block") == (12, "256x1x1")


def test_a_slow_first_launch_is_warm_up_only_beside_its_likes(gpuscope, tmp_path):
    run = Run()
    run.launch("cold", 900 * US)
    run.launch("larger_problem_first", 900 * US, blocks=9000)
    for _ in range(5):
        run.launch("cold", 100 * US)
        run.launch("larger_problem_first", 100 * US)

    outliers = gpuscope.report(write_nsys(run, tmp_path))["warmup_issues"]["outliers"]

    assert outliers == [
        {
            "kernel_name": "cold",
            "first_duration_ns": 900 * US,
            "avg_duration_ns": 100 * US,
            "ratio": 9,
        }
    ]


def test_work_goes_to_the_innermost_operator_and_the_users_own_frame(gpuscope, tmp_path):
    run = Run()
    with run.range("/home/alice/project/model.py(12): forward", "python_function"):
        run.work(US)
        with (
            run.range("torch/nn/linear.py(99): forward", "python_function"),
            run.range("aten::linear", "cpu_op"),
        ):
            run.work(US)
            with run.range("aten::addmm", "cpu_op"):
                run.launch("gemm", 70 * US)

    operators = gpuscope.report(write_kineto(run, tmp_path))["operators"]

    assert by_name(operators, "gpu_time_ns", "python_line") == {
        "aten::addmm": (70 * US, "model.py(12): forward")
    }


def test_an_annotation_owns_the_backward_pass_that_it_waits_for(gpuscope, tmp_path):
    run = Run()
    with run.range("train"):
        run.launch("forward_kernel", 10 * US)
        run.thread = 101
        with run.range("autograd::engine::evaluate_function: MmBackward0", "cpu_op"):
            run.launch("backward_kernel", 30 * US)
        run.thread = 102
        run.launch("unrelated_kernel", 500 * US)
        run.thread = 100

    assert by_name(gpuscope.report(write_kineto(run, tmp_path))["ranges"], "gpu_time_ns") == {
        "train": 40 * US
    }


@every_format
def test_a_duration_across_later_work_of_its_stream_is_cut(gpuscope, tmp_path, write):
    run = Run()
    for _ in range(8):
        run.launch("k", 100 * US)
    run.ops[2].end += 900 * MS

    report = gpuscope.report(write(run, tmp_path))

    assert pick(report["totals"], "kernel_ns", "recorded_kernel_ns") == (
        800 * US,
        900 * MS + 800 * US,
    )
    assert issues(report) == {"implausible_duration": 1}


def test_a_long_kernel_beside_another_stream_is_believed(gpuscope, tmp_path):
    run = Run()
    run.launch("persistent", 900 * MS, stream=9)
    for _ in range(8):
        run.launch("k", 100 * US)

    assert gpuscope.report(write_nsys(run, tmp_path))["totals"]["kernel_ns"] == 900 * MS + 800 * US


@every_format
def test_range_flag_accounts_only_for_the_ranges_own_time(gpuscope, tmp_path, write):
    run = Run()
    for _ in range(3):
        with run.range("hot"):
            run.launch("a", 100 * US)
            run.work(115 * US)
            run.launch("b", 50 * US)
        run.work(MS)
        run.launch("other", 10 * US)
        run.work(MS)

    report = gpuscope.report(write(run, tmp_path), "--range", "hot")

    assert by_name(report["hotspots"], "calls") == {"a": 3, "b": 3}
    assert pick(report["devices"][0], "span_ns", "idle_ns") == (
        (170 + 2 * 175) * US,
        (20 + 2 * 25) * US,
    )
    assert report["totals"]["api_calls"] == 6


@pytest.mark.parametrize(
    ("window", "span", "busy"),
    [
        ("50us:0.2ms", 150, 145),
        (":103us", 103, 100),
        ("500us:", 10, 10),
        ("101us:104us", 3, 0),
        ("0:1s", 510, 505),
    ],
)
def test_window_flag_clips_busy_time(gpuscope, tmp_path, window, span, busy):
    report = gpuscope.report(write_nsys(small_run(), tmp_path), "--window", window)

    assert pick(report["devices"][0], "span_ns", "busy_ns") == (span * US, busy * US)


@every_format
def test_device_flag(gpuscope, tmp_path, write):
    run = Run()
    run.launch("on_zero", 100 * US)
    run.launch("on_one", 30 * US, device=1)
    path = write(run, tmp_path)

    assert pick(
        gpuscope.report(path)["execution_breakdown"], "total_runtime_ns", "normalized_runtime_ns"
    ) == (100 * US, 130 * US)
    assert by_name(gpuscope.report(path, "--device", 1)["hotspots"], "calls") == {"on_one": 1}
    assert "devices with work in this trace: 0, 1" in gpuscope.error(path, "--device", 5)


def test_top_kernels_and_min_duration_change_only_the_hotspots(gpuscope, tmp_path):
    path = write_nsys(small_run(), tmp_path)
    filtered = gpuscope.report(path, "--min-duration", 100.5)

    assert len(gpuscope.report(path, "--top-kernels", 1)["hotspots"]) == 1
    assert [pick(k, "calls", "total_duration_ns") for k in filtered["hotspots"]] == [
        (1, 400 * US),
        (1, 300 * US),
    ]
    assert filtered["totals"]["kernel_launches"] == 4


def test_communication_patterns(gpuscope, tmp_path):
    run = Run()
    run.launch("my_exchange_v2", 40 * US)
    run.launch("triton_poi_fused_all_reduce_add_3", 10 * US)
    run.launch("void copy<BroadcastAllReduceLayout>(int)", 10 * US)
    path = write_nsys(run, tmp_path)

    assert gpuscope.report(path)["devices"][0]["communication_ns"] == 0
    assert (
        gpuscope.report(path, "--comm-pattern", "^nothing", "--comm-pattern", r"exchange_v\d")[
            "devices"
        ][0]["communication_ns"]
        == 40 * US
    )


def test_a_selection_that_matches_nothing_is_an_error(gpuscope, tmp_path):
    path = write_nsys(small_run(), tmp_path)

    assert 'nearest names are "forward"' in gpuscope.error(path, "--range", "forwrad")
    assert "the last ends at 510 µs" in gpuscope.error(path, "--window", "1s:2s")
    assert "no range matches" in gpuscope.error(path, "--step-marker", "^step")
