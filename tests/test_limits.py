"""What limits a kernel, its roofline point, and what is predicted: on counters made by hand."""

import shlex
from collections import Counter

import ncu_files
import pytest
from amd_files import agent_rows, counter_rows, json_text, write_set, write_table
from reports import US, advice, issues, pick, words
from synthetic import Run

MS = 1000 * US
MIB = 1024  # in the KiB that FETCH_SIZE counts
# A millisecond at 2 GHz, on each of an MI300X's eight dies; and that many cycles on every CU.
CYCLES, CU_CYCLES = 8 * 2_000_000, 304 * 2_000_000


def amd(read_mib=10, write_mib=10, vector=0.01, fma=0, **more):
    return {
        "FETCH_SIZE": read_mib * MIB,
        "WRITE_SIZE": write_mib * MIB,
        "GRBM_GUI_ACTIVE": CYCLES,
        "SQ_ACTIVE_INST_VALU": vector * CU_CYCLES,
        "SQ_VALU_MFMA_BUSY_CYCLES": 0,
        "SQ_INSTS_VALU_ADD_F32": 0,
        "SQ_INSTS_VALU_MUL_F32": 0,
        "SQ_INSTS_VALU_FMA_F32": fma,
        **more,
    }


def workload(folder, counters, name="work", others_ns=0, gpu=(), scratch=0, **launch):
    """Two launches of 1 ms, as a trace and a counter pass."""
    run = Run()
    for _ in range(2):
        run.launch(name, MS, **{"blocks": 100_000, **launch})
        if others_ns:
            run.launch("other", others_ns)
    write_set(run, folder)
    write_table(folder, "7_agent_info.csv", agent_rows(*gpu))
    present = {key: value for key, value in counters.items() if value is not None}
    write_table(folder, "8_counter_collection.csv", counter_rows(run, {name: present}, scratch))
    return folder


def kernel(report):
    return report["hardware_counters"]["kernels"][0]


def findings(report):
    return [finding["code"] for finding in kernel(report)["findings"]]


@pytest.mark.parametrize(
    ("counters", "bound", "bottleneck"),
    [
        (amd(read_mib=2000, write_mib=2000), "bandwidth", "memory_transfer"),  # 4.2 of 5.3 TB/s
        (amd(vector=0.9), "compute", "compute"),
        (amd(), "latency", "latency"),
        (amd(SQ_LDS_IDX_ACTIVE=0.8 * CU_CYCLES), "on_chip_memory", "memory_transfer"),
        (amd(WRITE_SIZE=None), None, "data_insufficient"),  # the writes may be what binds it
        (amd(read_mib=4000, WRITE_SIZE=None), "bandwidth", "memory_transfer"),
        ({"SQ_WAVES": 5}, None, "data_insufficient"),
    ],
)
def test_one_classifier(gpuscope, tmp_path, counters, bound, bottleneck):
    report = gpuscope.report(workload(tmp_path, counters))

    assert (kernel(report)["bound"], report["verdict"]["cause"]) == (bound, "kernels")
    assert report["primary_bottleneck"] == report["summary"]["primary_bottleneck"] == bottleneck


def test_a_kernel_with_little_of_the_time_does_not_class_the_run(gpuscope, tmp_path):
    report = gpuscope.report(workload(tmp_path, amd(vector=0.9), others_ns=9 * MS))

    assert (kernel(report)["bound"], report["primary_bottleneck"]) == (
        "compute",
        "data_insufficient",
    )


def test_two_classes_of_equal_time_are_mixed(gpuscope, tmp_path):
    run = Run()
    run.launch("a", MS)
    run.launch("b", MS)
    write_set(run, tmp_path)
    write_table(
        tmp_path,
        "8_counter_collection.csv",
        counter_rows(run, {"a": amd(vector=0.9), "b": amd(read_mib=4000)}),
    )

    assert gpuscope.report(tmp_path)["primary_bottleneck"] == "mixed"


@pytest.mark.parametrize(
    ("counters", "options", "code", "evidence"),
    [
        (
            amd(TCP_TOTAL_CACHE_ACCESSES_sum=6400, TA_TOTAL_WAVEFRONTS_sum=100),
            {},
            "uncoalesced_access",
            "64 L1 accesses",
        ),
        (
            amd(SQ_LDS_BANK_CONFLICT=0.3 * CU_CYCLES, SQ_LDS_IDX_ACTIVE=0.4 * CU_CYCLES),
            {},
            "bank_conflicts",
            "3 conflicts",
        ),
        (amd(vector=0.7), {"name": "my_gemm"}, "unused_matrix_units", "0.0%"),
        (amd(), {"scratch": 400}, "spills", "400 B"),
        (amd(), {"blocks": 38}, "too_few_blocks", "38 blocks"),
        (amd(), {"registers": 256}, "low_occupancy", "256 registers"),
        (amd(), {"shared": 65536}, "low_occupancy", "of LDS"),
        (
            amd(read_mib=4000, fma=1e8, TCC_HIT_sum=1, TCC_MISS_sum=9),
            {},
            "poor_cache_hits",
            "10.0%",
        ),
    ],
)
def test_each_finding(gpuscope, tmp_path, counters, options, code, evidence):
    (finding,) = kernel(gpuscope.report(workload(tmp_path, counters, **options)))["findings"]

    assert finding["code"] == code
    assert evidence in finding["message"]


@pytest.mark.parametrize(
    ("counters", "options"),
    [
        (amd(TCP_TOTAL_CACHE_ACCESSES_sum=1600, TA_TOTAL_WAVEFRONTS_sum=100), {}),
        (amd(SQ_LDS_BANK_CONFLICT=30, SQ_LDS_IDX_ACTIVE=40), {}),  # too few to matter
        (amd(read_mib=4000, TCC_HIT_sum=1, TCC_MISS_sum=9), {}),  # a copy has nothing to reuse
        (amd(read_mib=4000), {"registers": 256}),  # it is at its roof all the same
        (amd(vector=0.7), {"name": "my_gemv"}),
    ],
)
def test_what_is_no_fault(gpuscope, tmp_path, counters, options):
    assert findings(gpuscope.report(workload(tmp_path, counters, **options))) == []


def test_a_gain_is_bounded_by_the_fault_and_scaled_to_the_run(gpuscope, tmp_path):
    counters = amd(TCP_TOTAL_CACHE_ACCESSES_sum=6400, TA_TOTAL_WAVEFRONTS_sum=100)

    found = advice(
        gpuscope.report(workload(tmp_path, counters, others_ns=MS)), "Uncoalesced Access"
    )

    assert pick(found, "kernel", "max_kernel_speedup", "max_speedup") == ("work", 4, 1.6)


def test_a_point(gpuscope, tmp_path):
    report = gpuscope.report(workload(tmp_path, amd(fma=1e6, SQ_INSTS_VALU_MFMA_MOPS_BF16=1e7)))
    roofline, (point,) = report["roofline"], report["roofline"]["kernels"]
    flops, size = 2 * (64 * 2 * 1e6 + 512 * 1e7), 2 * 20 * 2**20

    assert pick(point, "flops", "bytes", "duration_ns", "ai") == (flops, size, 2 * MS, flops / size)
    assert pick(point, "fp_type", "bottleneck_class", "confidence") == ("bf16", "balanced", "high")
    assert roofline["ridge_point"] == {"ai": 1307.4e12 / 5.3e12, "flops_per_s": 1307.4e12}
    assert pick(roofline["arch_peaks"], "fp32", "fp64") == (163.4e12, 81.7e12)
    assert report["schema_version"] == report["metadata"]["analysis_version"] == "0.3.4"


def test_one_byte_counter_and_plain_instructions(gpuscope, tmp_path):
    counters = {"FETCH_SIZE": 1000, "SQ_INSTS_VALU": 2000}

    roofline = gpuscope.report(workload(tmp_path, counters, name="k_bf16"))["roofline"]

    assert pick(roofline["kernels"][0], "ai", "confidence", "estimate", "lower_bound") == (
        0.125,
        "low",
        True,
        True,
    )
    assert pick(roofline, "dtype", "dtype_confidence") == ("bf16", "from_kernel_name")


@pytest.mark.parametrize(
    ("gpu", "fp32", "bandwidth"),
    [
        (("AMD Instinct MI325X", "gfx942", 304), 163.4e12, 6e12),
        (("AMD Radeon Graphics", "gfx90a", 110), 23.9e12, 1.6e12),
        (("AMD Radeon Graphics", "gfx942", 304), 163.4e12, None),  # an MI300X or an MI325X
        (("AMD Instinct MI300X", "gfx942", 38), None, None),  # a partition
        (("Something new", "gfx9999", 512), None, None),
    ],
)
def test_roofs_by_product(gpuscope, tmp_path, gpu, fp32, bandwidth):
    roofline = gpuscope.report(workload(tmp_path, amd(fma=1e6), gpu=gpu))["roofline"]

    assert (roofline["arch_peaks"].get("fp32"), roofline["hbm_bandwidth_bytes_per_s"]) == (
        fp32,
        bandwidth,
    )
    assert (roofline["ridge_point"] is None) == (bandwidth is None)


def test_an_unknown_gpu_takes_the_users_roofs_before_measured_ones(gpuscope, tmp_path):
    workload(tmp_path, amd(fma=1e6), gpu=("Something new", "gfx9999", 512))
    (tmp_path / "7_roofs.csv").write_text("device,HBMBw,FP32Flops\n0,2000,40000\n")

    measured = gpuscope.report(tmp_path)["roofline"]
    given = gpuscope.report(tmp_path, "--peak-tflops", "fp32=50", "--peak-gbps", 1000)["roofline"]

    assert (measured["ridge_point"]["ai"], measured["memory_peak_source"]) == (20, "measured")
    assert (given["ridge_point"]["ai"], given["compute_peak_source"]) == (50, "given")


@pytest.mark.parametrize(
    "flag", ["--peak-tflops=fp12=3", "--peak-tflops=0", "--peak-tflops=fast", "--peak-gbps=0"]
)
def test_a_roof_that_is_none(gpuscope, tmp_path, flag):
    assert flag.split("=")[0] in gpuscope.error(workload(tmp_path, amd()), flag, status=2)


def test_a_result_above_the_peak_is_flagged(gpuscope, tmp_path):
    report = gpuscope.report(workload(tmp_path, amd(read_mib=9000, fma=1e6)))

    assert pick(report["roofline"]["kernels"][0], "above_peak", "bottleneck_class") == (True, None)
    assert (kernel(report)["bound"], issues(report)["above_peak"]) == (None, 1)


@pytest.mark.parametrize(("architecture", "read_bytes"), [("gfx1201", None), ("gfx942", 0)])
def test_a_false_zero_is_unmeasured(gpuscope, tmp_path, architecture, read_bytes):
    report = gpuscope.report(workload(tmp_path, amd(read_mib=0), gpu=("", architecture, 64)))

    assert kernel(report)["figures"]["read_bytes"] == read_bytes


@pytest.mark.parametrize("architecture", ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100"])
def test_the_passes_fit_the_hardware_and_skip_what_is_there(gpuscope, tmp_path, architecture):
    limits = {"SQ": 8, "TCC": 4, "TCP": 4, "GRBM": 2, "TA": 2, "FETCH": 1}
    report = gpuscope.report(workload(tmp_path, {"WRITE_SIZE": 5}, gpu=("", architecture, 64)))
    escalation = report["hardware_counters"]["escalation"]

    for counted, command in zip(escalation["passes"], escalation["commands"]):
        blocks = Counter(name.split("_")[0] for name in counted["counters"])
        assert all(count <= limits[block] for block, count in blocks.items())
        assert "FETCH" not in blocks or len(blocks) == 1
        assert set(counted["counters"]) < set(shlex.split(command))
    assert escalation["pass_count"] >= 2


def matmul_at_the_memory_roof(folder, vector=0.01, **options):
    counters = amd(read_mib=4000, vector=vector, SQ_VALU_MFMA_BUSY_CYCLES=0.08 * CU_CYCLES)
    return workload(folder, counters, name="my_gemm", **options)


def predicted(report):
    return [r for r in report["recommendations"] if "predicted_impact_range" in r]


def test_a_prediction_follows_the_contract(gpuscope, tmp_path):
    folder = matmul_at_the_memory_roof(tmp_path, others_ns=MS)

    (found,) = predicted(report := gpuscope.report(folder))

    assert pick(found, "predicted_impact_range", "predicted_confidence") == ([2.5, 5.1], 0.65)
    assert found["predicted_whole_run_range"] == pytest.approx(
        [1 / 0.7, 1 / (0.5 + 0.5 / 5.1)], abs=1e-3
    )
    assert found["source_citation"] == "knowledge/proven_optimizations.yaml#lds_tiling_matmul"
    assert ("prior" in found["predicted_rationale"], report["schema_version"]) == (True, "0.3.3")
    assert "Predicted: 2.50-5.10x (conf 65%)" in gpuscope.text(folder)


def test_a_prediction_is_capped_by_the_headroom(gpuscope, tmp_path):
    (found,) = predicted(gpuscope.report(matmul_at_the_memory_roof(tmp_path, vector=0.5)))

    assert pick(found, "predicted_impact_range", "predicted_prior_range") == ([2, 2], [2.5, 5.1])


@pytest.mark.parametrize(
    "options", [{"others_ns": 25 * MS}, {"shared": 16384}], ids=["small", "tiled"]
)
def test_no_prediction(gpuscope, tmp_path, options):
    assert predicted(gpuscope.report(matmul_at_the_memory_roof(tmp_path, **options))) == []


def test_fewer_registers_for_a_kernel_above_the_ridge(gpuscope, tmp_path):
    (found,) = predicted(gpuscope.report(workload(tmp_path, amd(fma=1e8), registers=128)))

    assert pick(found, "technique", "predicted_impact_range") == ("vgpr_reduction", [1.15, 1.445])


def test_overlap_is_predicted_only_with_counters(gpuscope, tmp_path):
    run = Run()
    for _ in range(12):
        run.copy("HtoD", 20_000_000, MS)
        run.launch("work", MS)
        run.synchronize()
    (tmp_path / "trace.json").write_text(json_text(run))
    plain = gpuscope.report(tmp_path)
    write_table(tmp_path, "8_counter_collection.csv", counter_rows(run, {"work": {"SQ_WAVES": 4}}))

    (found,) = predicted(gpuscope.report(tmp_path))

    assert (advice(plain, "Memory Transfer")["technique"], predicted(plain)) == (
        "hip_stream_overlap",
        [],
    )
    assert found["predicted_impact_range"] == [1.3, 1.445]


def ncu(folder, name="work", **metrics):
    """One launch of 1 ms at 1 GHz."""
    metrics = {
        "gpu__time_duration.sum": 1e6,
        "smsp__cycles_elapsed.avg.per_second": 1e9,
        "dram__bytes_read.sum": 3e6,
        "dram__bytes_write.sum": 1e6,
        **{
            f"smsp__sass_thread_inst_executed_op_f{op}_pred_on.sum.per_cycle_elapsed": 10
            for op in ("add", "mul", "fma")
        },
        **metrics,
    }
    rows = [
        ncu_files.HEADINGS + list(metrics),
        [""] * len(ncu_files.HEADINGS) + ["ns"] + [""] * (len(metrics) - 1),
        ncu_files.identity(0, name) + [f"{value:.0f}" for value in metrics.values()],
    ]
    (folder / "raw.csv").write_text(ncu_files.table(rows))
    return folder / "raw.csv"


PIPE = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"
TENSOR = "sm__ops_path_tensor_"


def test_tensor_work_is_counted_once_however_it_is_listed(gpuscope, tmp_path):
    metrics = {
        PIPE: 50,
        TENSOR + "src_bf16_dst_fp32.sum": 9e9,
        TENSOR + "src_bf16_dst_fp32.sum.per_cycle_elapsed": 9000,
        TENSOR + "src_bf16_dst_fp32.sum.peak_sustained": 40000,
        TENSOR + "op_hmma_src_bf16_dst_fp32_sparsity_off.sum": 1e9,
        TENSOR + "op_hgmma_src_bf16_dst_fp32_sparsity_off.sum": 8e9,
        TENSOR + "op_hgmma_src_bf16_dst_fp32_sparsity_off.sum.peak_sustained": 20000,
    }

    (point,) = gpuscope.report(ncu(tmp_path, **metrics))["roofline"]["kernels"]

    assert pick(point, "flops", "fp_type", "peak_flops_per_s", "lower_bound") == (
        9.04e9,
        "bf16",
        2e13,
        False,
    )


@pytest.mark.parametrize(("pipe_pct", "is_lower_bound"), [(50, True), (0, False)])
def test_uncounted_tensor_work_makes_a_lower_bound(gpuscope, tmp_path, pipe_pct, is_lower_bound):
    (point,) = gpuscope.report(ncu(tmp_path, **{PIPE: pipe_pct}))["roofline"]["kernels"]

    assert pick(point, "ai", "lower_bound") == (10, is_lower_bound)


def test_ncus_main_stall_reason_and_spills(gpuscope, tmp_path):
    stalled = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio".format
    requests = "l1tex__t_requests_pipe_lsu_mem_{}_op_ld.sum".format
    metrics = {
        stalled("not_selected"): 5,
        stalled("barrier"): 3,
        stalled("wait"): 2,
        requests("global"): 30,
        requests("local"): 10,
    }

    report = gpuscope.report(ncu(tmp_path, **metrics))

    assert findings(report) == ["spills", "main_stall"]
    assert "30.0% of their cycles in `barrier`" in words(kernel(report)["findings"])


def test_a_pass_that_counted_nothing_gives_no_class(gpuscope, tmp_path):
    report = gpuscope.report(workload(tmp_path, amd(GRBM_GUI_ACTIVE=0, read_mib=0, write_mib=0)))

    assert (kernel(report)["bound"], kernel(report)["figures"]["bytes"]) == (None, None)


def test_counters_of_an_untypical_launch_say_nothing_of_the_run(gpuscope, tmp_path):
    run = Run()
    run.launch("work", 10 * US, blocks=1)
    write_table(tmp_path, "8_counter_collection.csv", counter_rows(run, {"work": amd(0.01, 0.01)}))
    for _ in range(9):
        run.launch("work", MS, blocks=8192)
    write_set(run, tmp_path)

    report = gpuscope.report(tmp_path)

    assert (advice(report, "Low Occupancy"), report["primary_bottleneck"]) == (
        None,
        "data_insufficient",
    )
    assert "unlike" in kernel(report)["evidence"]


def test_passes_over_different_launches_are_not_combined(gpuscope, tmp_path):
    run = Run()
    run.launch("work", 10 * US, blocks=1)
    write_table(
        tmp_path, "8_counter_collection.csv", counter_rows(run, {"work": {"FETCH_SIZE": 1}})
    )
    run.launch("work", MS, blocks=8192)
    write_table(
        tmp_path, "9_counter_collection.csv", counter_rows(run, {"work": {"SQ_INSTS_VALU": 1e9}})
    )

    assert "roofline" not in gpuscope.report(tmp_path)


def test_the_details_pages_advice_gives_the_access_pattern(gpuscope, tmp_path):
    said = "a total of 300 excessive sectors (75% of the total 400 sectors). Check"
    header = [*ncu_files.HEADINGS, *ncu_files.DETAILS, "Rule Description"]
    rows = [
        ["Speed", "Duration", "ns", "500"],
        ["SourceCounters", "", "", "", "Uncoalesced", "OPT", said],
    ]
    (tmp_path / "details.csv").write_text(
        ncu_files.table([header, *(ncu_files.identity(0) + row for row in rows)])
    )
    (tmp_path / "details.txt").write_text(
        ncu_files.text()
        + "\n    OPT   "
        + said.replace(" total 400", "\n          total 400")
        + "\n"
    )

    for name in ("details.csv", "details.txt"):
        kernels = gpuscope.report(tmp_path / name)["hardware_counters"]["kernels"]
        assert 4 in [counted["figures"]["access_excess"] for counted in kernels]
