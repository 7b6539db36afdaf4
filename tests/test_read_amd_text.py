"""AMD's CSV and JSON files: synthetic ones in every way of saving, and the real ones."""

import csv
import random
import re
from collections import Counter

import amd_files
import pytest
from amd_files import counter_rows, kernel_rows, table
from corpus import CORPUS, each_file, expected_rows, needs_corpus
from reports import US, by_name, issues, pick
from saving import each_way_of_saving, saved, survives_damage
from synthetic import Run, small_program

KERNELS = {"gemm(float*, int)": (3, 900 * US), "relu": (3, 60 * US)}
THREAD_TRACE = """\
"CodeObj","Vaddr","Instruction","Hitcount","Latency","Stall","Idle","Source"
2,256,"; _Z5scalePf",0,0,0,0,"scale(float*)"
2,256,"global_load_dword v1, v[2:3], off",10,400,360,4,"/home/someone/scale.hip:7"
2,264,"s_waitcnt vmcnt(0)",10,9000,9000,0,"/home/someone/scale.hip:8"
2,512,"; _Z4fillPf",0,0,0,0,"fill(float*)"
2,512,"s_endpgm",5,20,0,1,""
"""


def kernels(report):
    return by_name(report["hotspots"], "calls", "total_duration_ns")


def counters(report):
    return {
        (kernel["name"], name): pick(counter, "sample_count", "total_value")
        for kernel in report["hardware_counters"]["kernels"]
        for name, counter in kernel["counters"].items()
    }


def check_whole_run(report):
    assert kernels(report) == KERNELS
    assert pick(report["totals"], "api_calls", "copies", "copy_ns") == (10, 1, 200 * US)
    assert by_name(report["ranges"], "count", "gpu_time_ns") == {"round": (3, 960 * US)}
    assert pick(report["profiling_info"]["gpus"][0], "device", "name") == (0, "AMD Instinct MI300X")


def test_a_csv_set(gpuscope, tmp_path):
    amd_files.write_set(small_program(), tmp_path)

    report = gpuscope.report(tmp_path)

    check_whole_run(report)
    assert report["totals"]["copy_bytes"] is None


@each_way_of_saving
def test_json(gpuscope, tmp_path, save):
    report = gpuscope.report(saved(tmp_path, save(amd_files.json_text(small_program()))))

    check_whole_run(report)
    assert report["totals"]["copy_bytes"] == 4_000_000


def test_cut_json_is_partial(gpuscope, tmp_path):
    text = amd_files.json_text(small_program())

    report = gpuscope.report(saved(tmp_path, text[: text.index('"hip_api"')]))

    assert (kernels(report), report["capture_quality"]["partial"]) == (KERNELS, True)
    assert "truncated" in gpuscope.error(saved(tmp_path, text[:300]))


@each_way_of_saving
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_kernel_trace(gpuscope, tmp_path, save, delimiter):
    text = table(kernel_rows(small_program()), delimiter=delimiter, quoting=csv.QUOTE_MINIMAL)

    assert kernels(gpuscope.report(saved(tmp_path, save(text)))) == KERNELS


def test_letter_case_blank_rows_and_a_pipe(gpuscope):
    header, *rows = table(kernel_rows(small_program())).splitlines()

    report = gpuscope.report("-", input="\n\n".join([header.upper(), *rows, ",,,"]))

    assert kernels(report) == KERNELS


def test_time_stamps_that_a_spreadsheet_rounded_are_not_used(gpuscope, tmp_path):
    rows = [
        {**row, "Start_Timestamp": "8.1097E+14", "End_Timestamp": "8.1098E+14"}
        for row in kernel_rows(small_program())
    ]

    report = gpuscope.report(saved(tmp_path, table(rows)))

    assert issues(report)["ruined_timestamps"] == 6
    assert (report["verdict"]["cause"], report["devices"]) == ("unknown", [])


def test_a_cell_that_is_no_number_names_its_place(gpuscope, tmp_path):
    rows = kernel_rows(small_program())
    rows[2]["End_Timestamp"] = "soon"

    assert re.search(r"line 4.*soon", gpuscope.error(saved(tmp_path, table(rows))))


def test_a_summary_gives_totals_and_nothing_that_needs_a_timeline(gpuscope, tmp_path):
    report = gpuscope.report(saved(tmp_path, table(amd_files.stats_rows(small_program()))))

    assert (kernels(report), report["totals"]["kernel_basis"]) == (KERNELS, "summary")
    assert pick(report, "interval_timeline", "devices") == (None, [])
    assert (report["verdict"]["cause"], "no_timeline" in issues(report)) == ("unknown", True)


def test_a_counter_pass_is_no_timeline(gpuscope, tmp_path):
    rows = counter_rows(small_program(), {"relu": {"SQ_WAVES": 4096, "FETCH_SIZE": 10.5}})

    report = gpuscope.report(saved(tmp_path, table(rows)))

    assert counters(report) == {("relu", "SQ_WAVES"): (3, 12288), ("relu", "FETCH_SIZE"): (3, 31.5)}
    assert (report["devices"], report["totals"]["kernel_basis"]) == ([], "counter_pass")


def test_a_wide_table_adds_up_channels_and_takes_decimal_commas(gpuscope, tmp_path):
    text = "Index;KernelName;grd;wgr;TCC_HIT[0];TCC_HIT[1];L2CacheHit;BeginNs;EndNs\n"

    report = gpuscope.report(saved(tmp_path, text + "0;k;1024;256;3;4;12,5;100;900\n"))

    assert counters(report) == {("k", "TCC_HIT_sum"): (1, 7), ("k", "L2CacheHit"): (1, 12.5)}


def test_rocprof_2(gpuscope, tmp_path):
    text = (
        "Dispatch_ID,GPU_ID,Queue_ID,PID,TID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,"
        "Scratch_Per_Workitem,Arch_VGPR,Accum_VGPR,SGPR,Wave_Size,Kernel_Name,Start_Timestamp,"
        'End_Timestamp,Correlation_ID\n0,2,1,9,9,1024,256,0,0,8,0,16,64,"k(int) (.kd)",100,900,0\n'
    )

    report = gpuscope.report(saved(tmp_path, text))

    assert (kernels(report), report["totals"]["kernel_basis"]) == (
        {"k(int) (.kd)": (1, 800)},
        "timeline",
    )


@each_way_of_saving
def test_a_thread_trace_is_split_at_its_kernels(gpuscope, tmp_path, save):
    stalls = gpuscope.report(saved(tmp_path, save(THREAD_TRACE)))["instruction_stalls"]

    assert [pick(kernel, "kernel", "instructions", "stall") for kernel in stalls] == [
        ("scale(float*)", 2, 9360),
        ("fill(float*)", 1, 0),
    ]
    assert pick(stalls[0]["top"][0], "address", "source_line") == (264, "scale.hip:8")


def test_measured_roofs(gpuscope, tmp_path):
    text = "device,HBMBw,HBMBwLow,hbmBwHigh,FP32Flops\n0,1388.5,1380,1390,20000\n"

    roofs = gpuscope.report(saved(tmp_path, text))["profiling_info"]["measured_roofs"]

    assert by_name(roofs, "per_second") == {"HBMBw": 1388.5e9, "FP32Flops": 2e13}


@pytest.mark.parametrize("seed", range(10))
def test_any_run_has_the_same_kernels_as_csv_and_as_json(gpuscope, tmp_path, seed):
    dice, run, expected = random.Random(seed), Run(), Counter()
    for _ in range(dice.randrange(1, 60)):
        name, ns = dice.choice(["a", 'b<"x", 1>', "c;d\te", "ü()"]), dice.randrange(1, 900 * US)
        run.launch(name, ns, stream=dice.randrange(3))
        expected[name] += ns
    text = table(kernel_rows(run), delimiter=dice.choice(",;\t"))

    for content in (text, amd_files.json_text(run)):
        report = gpuscope.report(saved(tmp_path, content))
        assert by_name(report["hotspots"], "total_duration_ns") == expected


@pytest.mark.parametrize("form", ["trace", "counters", "json", "thread trace"])
def test_damage(gpuscope, tmp_path, form):
    run = small_program()
    text = {
        "trace": table(kernel_rows(run)),
        "counters": table(counter_rows(run, {"relu": {"SQ_WAVES": 4}})),
        "json": amd_files.json_text(run),
        "thread trace": THREAD_TRACE,
    }[form]

    survives_damage(gpuscope, saved(tmp_path, text), rounds=15)


def sums(rows, name="name"):
    found = Counter(), Counter()
    for row in rows:
        found[0][row[name]] += int(row["calls"])
        found[1][row[name]] += float(row["total_ns"])
    return {
        key: (
            found[0][key],
            pytest.approx(found[1][key], abs=found[0][key] if found[1][key] % 1 else 0),
        )
        for key in found[0]
    }


@needs_corpus
@each_file(
    *(
        f"amd/{name}"
        for name in (
            "csv_gfx1151*decode",
            "csv_gfx950*counters",
            "csv_mi325x*header",
            "csv_mi350x*attn",
        )
    ),
    *(
        f"amd/{name}"
        for name in (
            "json_*.gz",
            "pmc_*vcopy",
            "pmc_*conflict",
            "pmc_*gemm",
            "pmc_*uncoalesced",
            "rocprof1_stencil",
        )
    ),
)
def test_real_kernels(gpuscope, path):
    report = gpuscope.report(path, "--top-kernels", 0)

    assert kernels(report) == sums(
        expected_rows(path.with_name(path.name.removesuffix(".gz")), "kernels.tsv")
    )
    assert by_name(report["api_overhead"]["api_calls"], "calls", "total_ns") == sums(
        expected_rows(path, "api.tsv")
    )


@needs_corpus
@each_file("amd/*.expected/*counter*.tsv")
def test_real_counters(gpuscope, path):
    source = path.parent.with_suffix("")
    source = source / path.with_suffix(".csv").name if "excerpts" in source.name else source

    found = counters(gpuscope.report(source, "--top-kernels", 0))

    for row in expected_rows(path.parent, path.name):
        assert found[row["kernel"], row["counter"]] == pytest.approx(
            (int(row["rows"]), float(row["sum"]))
        )


@needs_corpus
@each_file("amd/csv_vendor_doc_excerpts/*trace.csv", "amd/csv_mi350_torch*.csv")
def test_real_calls_ranges_and_copies(gpuscope, path):
    rows = expected_rows(path, "ranges.tsv") or expected_rows(path.parent, f"{path.stem}.tsv")
    report = gpuscope.report(path)

    if "copy" in path.name:
        found = {
            "MEMORY_COPY_" + name.upper().replace("-", "_"): pick(row, "count", "total_duration_ns")
            for name, row in report["memory_analysis"].items()
        }
    elif "marker" in path.name:
        found = by_name(report["ranges"], "count", "host_ns")
    else:
        found = by_name(report["api_overhead"]["api_calls"], "calls", "total_ns")
    assert found == sums(
        rows, next(key for key in ("name", "direction", "operation") if key in rows[0])
    )


@needs_corpus
@each_file("amd/att_stats_*.csv")
def test_real_thread_traces(gpuscope, path):
    stalls = gpuscope.report(path)["instruction_stalls"]
    (totals,), top = expected_rows(path, "totals.tsv"), expected_rows(path, "top_stalls.tsv")

    assert [
        sum(kernel[key] for kernel in stalls)
        for key in ("instructions", "hits", "latency", "stall", "idle")
    ] == [int(value) for value in totals.values()]
    found = [
        pick(row, "address", "instruction", "stall") for kernel in stalls for row in kernel["top"]
    ]
    assert found == [
        (int(row["vaddr"]), row["instruction"], int(row["stall"]))
        for row in top
        if int(row["stall"])
    ]


@needs_corpus
def test_real_rounded_times(gpuscope):
    report = gpuscope.report(CORPUS / "amd/pmc_mi300x_vcopy_rounded_times")

    assert issues(report)["ruined_timestamps"] == 3
    assert pick(report["hotspots"][0], "calls", "untimed_calls", "avg_duration_ns") == (3, 3, None)


def test_rows_that_people_add_are_no_kernels(gpuscope, tmp_path):
    header, *rows = table(amd_files.stats_rows(small_program())).splitlines()
    text = "\n".join(["```csv", header, ",,ns,ns,ns", *rows, "Total,6,960000,,", "```"])

    report = gpuscope.report(saved(tmp_path, text))

    assert (kernels(report), issues(report)["skipped_lines"]) == (KERNELS, 2)


def test_a_mark_that_may_group_thousands_is_not_guessed_at(gpuscope, tmp_path):
    text = "Index;KernelName;SQ_WAVES;BeginNs;EndNs\n0;k;4.096;100;900\n"

    assert "4.096" in gpuscope.error(saved(tmp_path, text))


def test_another_number_of_the_file_settles_the_mark(gpuscope, tmp_path):
    text = "Index;KernelName;SQ_WAVES;L2CacheHit;BeginNs;EndNs\n0;k;4.096;12,5;100;900\n"

    assert counters(gpuscope.report(saved(tmp_path, text)))["k", "SQ_WAVES"] == (1, 4096)
