"""The output of `nsys stats`: synthetic tables in each form, and the real ones."""

import json

import pytest
from corpus import CORPUS, expected_rows, needs_corpus
from reports import by_name, issues, pick
from saving import each_way_of_saving, saved, survives_damage

HEADER = ["Time (%)", "Total Time (ns)", "Instances", "Min (ns)", "Max (ns)", "Name"]
ROWS = [
    [75.0, 1234500, 1000, 1200, 1300, "gemm<a, b>(int)"],
    [25.0, 411500, 2, 200000, 211500, "relu"],
]
KERNELS = {"gemm<a, b>(int)": (1000, 1234500), "relu": (2, 411500)}
CALLS = "Time (%),Total Time (ns),Num Calls,Name\n100.0,5000,1002,cudaLaunchKernel\n"
SYSTEM_CALLS = "Time (%),Total Time (ns),Num Calls,Name\n100.0,9000000,3,poll\n"
TRACE = """\
Start (us),Duration (us),CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,Bytes (MiB),\
SrcMemKd,Device,Strm,Name
10.000,5.000,1,,,,,,,,2.000,Pageable,Tesla T4 (0),7,[CUDA memcpy Host-to-Device]
20.000,30.500,2,40,1,1,256,1,1,32,,,Tesla T4 (0),7,relu
"""


def delimited(mark):
    return "".join(
        mark.join(f'"{cell}"' if "," in str(cell) else str(cell) for cell in row) + "\n"
        for row in [HEADER, *ROWS]
    )


def columns(marks=",."):
    local = str.maketrans(",.", marks)
    rows = [
        [cell if isinstance(cell, str) else f"{cell:,}".translate(local) for cell in row]
        for row in ROWS
    ]
    lines = [HEADER, ["-" * 16] * len(HEADER), *rows]
    title = "\n ** CUDA GPU Kernel Summary (cuda_gpu_kern_sum):\n\n"
    return title + "".join(
        " " + "  ".join(cell.rjust(16) for cell in line) + "\n" for line in lines
    )


FORMS = {
    "csv": delimited(","),
    "tsv": delimited("\t"),
    "semicolons": delimited(";").replace(".0", ",0"),
    "columns": columns(),
    "german-columns": columns(".,"),
    "json": json.dumps([dict(zip(HEADER, row)) for row in ROWS]) + "\n",
    "milliseconds": "Time (%),Total Time (ms),Instances,Name\n"
    '75.0,1.2345,1000,"gemm<a, b>(int)"\n25.0,0.4115,2,relu\n',
}


def kernels(report):
    return by_name(report["hotspots"], "calls", "total_duration_ns")


@each_way_of_saving
@pytest.mark.parametrize("form", FORMS)
def test_a_kernel_summary(gpuscope, tmp_path, form, save):
    report = gpuscope.report(saved(tmp_path, save(FORMS[form])))

    assert kernels(report) == KERNELS
    assert (report["verdict"]["cause"], report["execution_breakdown"]) == ("unknown", None)


def test_several_reports_in_one_stream(gpuscope):
    report = gpuscope.report(
        "-", input="\n".join([SYSTEM_CALLS, FORMS["csv"], CALLS, FORMS["csv"]])
    )

    assert kernels(report) == KERNELS
    assert by_name(report["api_overhead"]["api_calls"], "calls") == {"cudaLaunchKernel": 1002}


def test_two_runs_in_one_stream_are_refused(gpuscope):
    other = FORMS["csv"].replace("411500", "911500")

    assert "another run" in gpuscope.error("-", input=FORMS["csv"] + "\n" + other)


def test_a_gpu_trace_is_a_timeline(gpuscope, tmp_path):
    report = gpuscope.report(saved(tmp_path, TRACE))

    assert pick(report["devices"][0], "name", "span_ns", "idle_ns") == ("Tesla T4", 40500, 5000)
    assert report["totals"]["copy_bytes"] == 2 << 20
    assert "rounded_values" in issues(report)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SYSTEM_CALLS, "no row about kernels"),
        (FORMS["csv"].replace("Time (ns)", "Time (jiffies)"), "unit of"),
    ],
)
def test_what_cannot_be_used(gpuscope, tmp_path, text, words):
    assert words in gpuscope.error(saved(tmp_path, text))


@pytest.mark.parametrize(
    "text", [FORMS["columns"], FORMS["json"], TRACE], ids=["columns", "json", "trace"]
)
def test_damage(gpuscope, tmp_path, text):
    survives_damage(gpuscope, saved(tmp_path, text), rounds=15)


@needs_corpus
@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("2022.4_gpukernsum_split_by_grid.csv", "2020_rtx8000_cudf_nvtx_domains"),
        ("2022.4_gputrace.csv", "2022.2_a100_mpi_saxpy"),
        ("2022.4_multi_report_stdout.csv", "2023.2_t4_unified_memory"),
        ("2026.1_kern_sum.json", "2023.2_t4_unified_memory"),
        ("2026.1_kern_sum_ms.tsv", "2023.2_t4_unified_memory"),
        ("2026.1_columns_de_DE.txt", "2026.1_rtx4060ti_four_streams"),
        ("2026.1_multi_report_de_DE.csv", "2026.1_rtx4060ti_four_streams"),
        ("2026.1_multi_report_quiet_us_mib.csv", "2026.1_rtx4060ti_four_streams"),
        ("2026.1_columns_en_US.txt", "2025.3_t4_cupy_nvtx"),
        ("2026.1_multi_report_stdout.csv", "2024.2_a100_cublas_copy_compute"),
        ("author_2023.1_julia_cuda_gpu_kern_sum.csv", "2023.1_v100_julia_one_kernel"),
        ("author_2023.1_julia_cuda_gpu_trace.csv", "2023.1_v100_julia_one_kernel"),
        ("author_2024.6_pytorch_cuda_gpu_trace.csv", "2024.6_a4500_pytorch_cnn"),
    ],
)
def test_real_output_has_the_totals_of_its_recording(gpuscope, name, run):
    path, recording = CORPUS / "nvidia/nsys-csv" / name, CORPUS / f"nvidia/nsys-sqlite/{run}.sqlite"
    totals = {row["figure"]: int(row["value"]) for row in expected_rows(recording, "totals.tsv")}

    found = gpuscope.report(path)["totals"]
    both = gpuscope.report(path, recording)

    assert found["kernel_launches"] == totals["kernel_count"]
    assert found["kernel_ns"] == pytest.approx(
        totals["kernel_total_ns"], abs=500 if "_ms" in name else 0
    )
    assert found["copy_ns"] in (None, totals["memcpy_total_ns"])
    assert pick(both["totals"], "kernel_launches", "copies") == pick(
        totals, "kernel_count", "memcpy_count"
    )
    assert (both["metadata"]["format"], issues(both)["duplicate_files"]) == ("nsys-sqlite", 1)
