"""Thread traces and source pages: by class and line, and in the contract's shape."""

import ncu_files
import pytest
from corpus import each_file, expected_rows, needs_corpus
from reports import advice, by_name, pick
from synthetic import small_program
from writers import write_nsys, write_rocpd

HEADER = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n"
ROWS = """\
1,0,; _Z5scalePf,0,0,0,0,scale(float*)
1,8,global_load_dword v1,500,2000,1000,0,a.hip:7
1,16,s_waitcnt vmcnt(0) lgkmcnt(0),500,6000,6000,0,a.hip:7
1,24,s_waitcnt lgkmcnt(0),500,500,500,0,a.hip:8
1,32,v_mfma_f32_16x16x16_bf16,500,1000,300,0,a.hip:9
1,40,v_new_instruction,500,500,200,0,a.hip:9
"""


def analyse(gpuscope, folder, files):
    for name, text in files.items():
        (folder / "att" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "att" / name).write_text(text)
    return gpuscope.report(write_rocpd(small_program(), folder), "--att-dir", folder / "att")


@pytest.mark.parametrize("name", ["stats_1.csv", "host/stats_1.csv"])
def test_a_thread_trace(gpuscope, tmp_path, name):
    report = analyse(gpuscope, tmp_path, {name: HEADER + ROWS})
    (own,), (kernel,) = report["instruction_stalls"], report["att_trace"]["kernels"]

    assert by_name(own["classes"], "stall") == {
        "att_vmem_latency": 7000,
        "att_short_wait": 500,
        "att_busy_unit": 300,
        "att_other": 200,
    }
    assert by_name(own["source_lines"], "stall") == {
        "a.hip:7": 7000,
        "a.hip:8": 500,
        "a.hip:9": 500,
    }
    assert pick(kernel, "name", "avg_stall_ratio", "stall_category", "total_weighted_stall") == (
        "scale",
        0.8,
        "att_vmem_latency",
        8000,
    )
    assert report["thread_trace"] == report["att_trace"]
    assert report["att_trace"]["summary"] == {"kernel_count": 1, "high_stall_kernels": 1}
    assert (report["schema_version"], report["profiling_info"]["analysis_tier"]) == ("0.4.0", 3)
    found = advice(report, "ATT VMEM Latency")
    assert pick(found, "id", "priority") == ("ROCPD-ATT-VMEM-LAT-001", "HIGH")
    assert "a.hip:7" in found["evidence"]


def test_busy_matrix_units_are_no_fault(gpuscope, tmp_path):
    report = analyse(
        gpuscope, tmp_path, {"stats_gemm.csv": HEADER + "1,8,v_mfma_f32,9000,9000,8000,0,\n"}
    )

    assert report["att_trace"]["kernels"][0]["name"] == "gemm"
    assert advice(report, "ATT Analysis")["priority"] == "INFO"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({}, "No such file"),
        ({"notes.csv": "a,b\n"}, "has no `stats_"),
        ({"stats_1.csv": HEADER}, "no instruction"),
        ({"stats_1.csv": "\0\1"}, "could not be read"),
    ],
)
def test_no_data_does_not_fail_the_report(gpuscope, tmp_path, files, reason):
    report = analyse(gpuscope, tmp_path, files)

    assert (report["att_trace"]["has_att_data"], report["schema_version"]) == (False, "0.3.0")
    assert reason in report["att_trace"]["reason"]


def test_a_damaged_file_is_named_beside_the_good_one(gpuscope, tmp_path):
    files = {"stats_1.csv": HEADER + ROWS, "stats_2.csv": HEADER + "1,nowhere,s_nop,1,1,1,0,\n"}

    good, bad = analyse(gpuscope, tmp_path, files)["att_trace"]["kernels"]

    assert ("error" in good, bad["stall_category"], "line 2" in bad["error"]) == (
        False,
        "unknown",
        True,
    )


def test_ncus_source_page_gives_the_same_table(gpuscope, tmp_path):
    (tmp_path / "source.csv").write_text(ncu_files.source_csv())

    report = gpuscope.report(write_nsys(small_program(), tmp_path), "--att-dir", tmp_path)

    (kernel,) = report["att_trace"]["kernels"]
    assert pick(kernel, "stall_category", "total_weighted_stall") == ("att_vmem_latency", 84)
    assert "FADD" in kernel["top_stalling_instructions"][0]["pc_offset"]


@needs_corpus
@each_file("amd/att_stats_mi*.csv")
def test_real_thread_traces(gpuscope, tmp_path, path):
    (kernel,) = analyse(gpuscope, tmp_path, {path.name: path.read_text()})["att_trace"]["kernels"]
    (totals,) = expected_rows(path, "totals.tsv")

    assert pick(kernel, "instruction_count", "total_weighted_stall") == (
        int(totals["instructions"]),
        int(totals["stall"]),
    )
    assert [
        pick(row, "pc_offset", "hitcount", "total_latency_cycles", "stall_cycles")
        for row in kernel["top_stalling_instructions"]
    ] == [
        (row["instruction"], int(row["hitcount"]), int(row["latency"]), int(row["stall"]))
        for row in expected_rows(path, "top_stalls.tsv")
        if int(row["stall"])
    ]


def test_a_source_page_beside_its_report_counts_once(gpuscope, tmp_path):
    (tmp_path / "source.csv").write_text(ncu_files.source_csv())
    (tmp_path / "kernel.ncu-rep").write_bytes(ncu_files.source_native())

    report = gpuscope.report(tmp_path / "kernel.ncu-rep", "--att-dir", tmp_path)

    assert [kernel["stall"] for kernel in report["instruction_stalls"]] == [84]


def test_the_references_headers_and_a_row_that_is_no_numbers(gpuscope, tmp_path):
    text = "pc_offset,hit count,latency (cycles),stall cycles\ns_nop,8,10,9\ns_nop,x,y,z\n"

    (kernel,) = analyse(gpuscope, tmp_path, {"stats_k.csv": text})["att_trace"]["kernels"]

    assert pick(kernel, "name", "instruction_count", "avg_stall_ratio") == ("k", 1, 0.9)
