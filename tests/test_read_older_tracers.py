"""RPD databases, and rocprof v1's results.db and results.json."""

import json
import sqlite3
from contextlib import closing

import pytest
from corpus import CORPUS, each_file, expected_rows, needs_corpus
from reports import US, by_name, issues, pick
from saving import each_way_of_saving, saved, survives_damage
from writers import Strings, add_table, edit

BOOT = 2**53 + 1  # nanoseconds that a double cannot hold
FIRST_ID = 2**32


def at(us):
    return BOOT + us * US


def write_database(path, tables):
    with closing(sqlite3.connect(path)) as db, db:
        for name, rows in tables.items():
            add_table(db, name, rows)
    return path


def hotspots(report):
    return by_name(report["hotspots"], "calls", "total_duration_ns", "total_launch_delay_ns")


def blocks(report):
    return by_name(report["kernel_resources"]["kernels"], "blocks")


def copies(report):
    return {
        name: pick(row, "count", "total_duration_ns", "total_bytes")
        for name, row in report["memory_analysis"].items()
    }


def write_rpd(folder, version=2):
    strings = Strings()
    labels = Strings() if version == 3 else strings
    calls = [
        ("UserMarker", 0, 100, "forward"),
        ("UserMarker", 5, 25, "aten::mm"),
        ("hipLaunchKernel", 10, 20, ""),
        ("hipExtModuleLaunchKernel", 30, 40, ""),
        ("hipGraphLaunch", 50, 60, ""),
        ("hipMemcpyAsync", 110, 120, ""),
        ("hipMemsetAsync", 130, 140, ""),
        ("OpTable::writeRows", 400, 410, "count=7"),
    ]
    ops = [  # with the index of the call
        (2, "KernelExecution", "plain", 23, 33),
        (3, "KernelExecution", "tensile", 45, 55),
        (4, "Task", "replayed", 70, 80),
        (4, "Task", "replayed", 80, 95),
        (4, "Marker", "", 95, 96),
        (5, "CopyHostToDevice", "", 125, 145),
        (6, "FillBuffer", "", 150, 152),
    ]
    sizes = {"gridX": 1024, "gridY": 1, "gridZ": 1}
    sizes |= {"workgroupX": 256, "workgroupY": 1, "workgroupZ": 1}
    clock = {"deviceType": "gpu", "deviceId": 0, "monitorType": "sclk"}
    tables = {
        "metadata": [{"tag": "schema_version", "value": str(version)}],
        "api": [
            {"id": FIRST_ID + i, "pid": 7, "tid": 7, "start": at(start), "end": at(end)}
            | {"apiName_id": strings[name], "args_id": labels[label]}
            for i, (name, start, end, label) in enumerate(calls)
        ],
        "op": [
            {"id": FIRST_ID + i, "gpuId": 2, "queueId": 0, "start": at(start), "end": at(end)}
            | {"description_id": strings[name], "opType_id": strings[kind]}
            for i, (_, kind, name, start, end) in enumerate(ops)
        ],
        "api_ops": [
            {"api_id": FIRST_ID + op[0], "op_id": FIRST_ID + i} for i, op in enumerate(ops)
        ],
        "kernelapi": [{"api_ptr_id": FIRST_ID + i, **sizes} for i in (2, 3)],
        "copyapi": [{"api_ptr_id": FIRST_ID + 5, "size": 4096, "width": "", "kind": 1}],
        "monitor": [
            clock | {"start": at(0), "end": at(300), "value": "800"},
            clock | {"start": at(300), "end": at(400), "value": "1600"},
        ],
    }
    tables["string"] = [{"id": i, "string": text} for text, i in strings.items()]
    if version == 3:
        tables["ustring"] = [{"id": i, "string": text} for text, i in labels.items()]
    return write_database(folder / "t.rpd", {f"rocpd_{n}": rows for n, rows in tables.items()})


@pytest.mark.parametrize("version", [2, 3])
def test_rpd(gpuscope, tmp_path, version):
    report = gpuscope.report(write_rpd(tmp_path, version))
    clock = report["device_samples"][0]["metrics"]["clock_graphics"]

    assert by_name(report["hotspots"], "calls", "total_duration_ns") == {
        "plain": (1, 10 * US),
        "tensile": (1, 10 * US),
        "replayed": (2, 25 * US),
    }
    assert pick(blocks(report), "plain", "tensile") == (1024, 4)
    assert copies(report) == {"Host-to-Device": (1, 20 * US, 4096)}
    assert pick(report["memsets"], "count", "total_duration_ns") == (1, 2 * US)
    assert by_name(report["ranges"], "host_ns", "gpu_ops") == {
        "forward": (100 * US, 4),
        "aten::mm": (20 * US, 1),
    }
    assert "aten::mm" in json.dumps(report["operators"])
    assert "UserMarker" not in by_name(report["api_overhead"]["api_calls"], "calls")
    assert pick(clock, "count", "min", "mean", "max") == (2, 8e8, 10e8, 16e8)
    assert issues(report)["skipped_categories"] == 1


def test_rpd_without_calls(gpuscope, tmp_path):
    report = gpuscope.report(edit(write_rpd(tmp_path), "DELETE FROM rocpd_api"))

    assert hotspots(report)["replayed"] == (2, 25 * US, None)


def test_rpd_of_an_unknown_version(gpuscope, tmp_path):
    assert "schema version 4 is not known" in gpuscope.error(write_rpd(tmp_path, 4))


def row(name, start, end, index, **more):
    times = {"BeginNs": at(start), "EndNs": at(end)}
    return {**times, "pid": 7, "tid": 7, "Name": name, "Index": index, **more}


LANE = {"dev-id": 2, "queue-id": 0, "stream-id": 1}
SHAPE = "( numBlocks({z(1) y(2) x(8}) dimBlocks({z(1) y(1) x(256}) sharedMemBytes(0))"
EXT_SHAPE = (
    "( globalWorkSizeX(1024) globalWorkSizeY(1) globalWorkSizeZ(1)"
    " localWorkSizeX(256) localWorkSizeY(1) localWorkSizeZ(1))"
)
HIP_TRACE = {
    "rocTX": [row("forward", 0, 45, 0, pid=0), row("a mark", 1, 1, 1, pid=0, EndNs=at(1) + 1)],
    "COPY": [row("CopyHostToDevice", 65, 85, 3, **LANE), row("FillBuffer", 95, 97, 4, **LANE)],
    "HIP": [
        row("hipLaunchKernel", 10, 20, 1, args=SHAPE),
        row("hipExtModuleLaunchKernel", 30, 40, 2, args=EXT_SHAPE),
        row("hipMemcpyAsync", 50, 60, 3, args="( dst(0x7f00) sizeBytes(4096) kind(1))"),
        row("hipMemsetAsync", 80, 90, 4, args="( dst(0x7f00) value(0) sizeBytes(64))"),
    ],
    "OPS": [row("plain", 23, 33, 1, **LANE), row("tensile", 45, 55, 2, **LANE)],
}
KERN = {"Index": 1, "KernelName": '"plain"', "gpu-id": 2, "pid": 7, "grd": 4096, "wgr": 256}
KERN |= {"BeginNs": at(23), "EndNs": at(33)}
HSA_TRACE = {
    "HSA": [row("hsa_init", 0, 5, 1, args="()")],
    "KERN": [KERN],
    "COPY": [row("async-copy", 65, 85, 1)],
}


def chrome_trace(tables):
    """The tables as rocprof dumps them: numbers in quotes, no index, and arrows for the links."""
    sections = {"rocTX": 0, "COPY": 1, "HIP": 2, "HSA": 3, "OPS": 8, "KERN": 8}
    calls = {call["Index"]: call for call in tables.get("HIP", [])}
    events, arrows = [{}], []
    for table, rows in tables.items():
        for r in rows:
            place = {"pid": sections[table], "tid": 7, "ts": r["BeginNs"] // US}
            drawn = {**place, "dur": (r["EndNs"] - r["BeginNs"]) // US, "ph": "X"}
            args = {key: str(value) for key, value in r.items() if key != "Index"}
            events.append({key: str(value) for key, value in drawn.items()} | {"args": args})
            if calls and table in ("OPS", "COPY"):
                tail = {"pid": 2, "tid": 7, "ts": calls[r["Index"]]["BeginNs"] // US + 5}
                arrow = {"cat": "DataFlow", "id": len(arrows)}
                arrows += [{"ph": "s", **arrow, **tail}, {"ph": "t", **arrow, **place}]
    return '{ "traceEvents":[' + "\n,".join(map(json.dumps, events + arrows)) + "\n]}\n"


def write_results_db(folder, tables):
    return write_database(folder / "results.db", tables)


def write_results_json(folder, tables):
    return saved(folder, chrome_trace(tables))


both_forms = pytest.mark.parametrize("write", [write_results_db, write_results_json])


def check_hip_trace(report):
    assert hotspots(report) == {"plain": (1, 10 * US, 13 * US), "tensile": (1, 10 * US, 15 * US)}
    assert blocks(report) == {"plain": 16, "tensile": 4}
    assert copies(report) == {"Host-to-Device": (1, 20 * US, 4096)}
    assert pick(report["memsets"], "count", "total_bytes") == (1, 64)
    assert by_name(report["ranges"], "host_ns", "launches") == {"forward": (45 * US, 2)}


def test_rocprof1_database(gpuscope, tmp_path):
    check_hip_trace(gpuscope.report(write_results_db(tmp_path, HIP_TRACE)))


@each_way_of_saving
def test_rocprof1_json(gpuscope, tmp_path, save):
    check_hip_trace(gpuscope.report(saved(tmp_path, save(chrome_trace(HIP_TRACE)))))


def test_rocprof1_json_on_standard_input(gpuscope):
    check_hip_trace(gpuscope.report("-", input=chrome_trace(HIP_TRACE)))


@both_forms
def test_rocprof1_hsa_tracing(gpuscope, tmp_path, write):
    report = gpuscope.report(write(tmp_path, HSA_TRACE))

    assert (hotspots(report), blocks(report)) == ({"plain": (1, 10 * US, None)}, {"plain": 16})
    assert pick(report["totals"], "copies", "copy_ns", "api_calls") == (1, 20 * US, 1)
    assert [device["device"] for device in report["devices"]] == [2]


@both_forms
def test_work_that_both_kinds_of_tracing_saw_counts_once(gpuscope, tmp_path, write):
    seen_twice = [*HIP_TRACE["COPY"], row("async-copy", 66, 84, 1, **LANE)]

    check_hip_trace(
        gpuscope.report(write(tmp_path, HIP_TRACE | {"KERN": [KERN], "COPY": seen_twice}))
    )


def test_an_arrow_to_two_kernels_links_neither(gpuscope, tmp_path):
    ops = [row("plain", 45, 45, 1, **LANE, EndNs=at(45) + 9), row("tensile", 45, 55, 2, **LANE)]
    report = gpuscope.report(write_results_json(tmp_path, HIP_TRACE | {"OPS": ops}))

    assert hotspots(report) == {"plain": (1, 9, None), "tensile": (1, 10 * US, None)}


def test_an_invalid_event_is_skipped_and_a_cut_is_reported(gpuscope, tmp_path):
    text = chrome_trace(HIP_TRACE).replace("a mark", 'a "mark"')
    report = gpuscope.report(saved(tmp_path, text[: text.index("tensile")]))

    assert list(hotspots(report)) == ["plain"]
    assert issues(report)["skipped_events"] == 1
    assert "truncated" in issues(report)
    assert "(truncated)" in gpuscope.error(saved(tmp_path, text[: text.index("EndNs")]))


@both_forms
def test_random_damage_to_rocprof1(gpuscope, tmp_path, write):
    survives_damage(gpuscope, write(tmp_path, HIP_TRACE))


def test_random_damage_to_rpd(gpuscope, tmp_path):
    survives_damage(gpuscope, write_rpd(tmp_path))


FIGURES = ("calls", "total_ns", "min_ns", "max_ns")
DURATIONS = tuple(f"{figure}_duration_ns" for figure in ("total", "min", "max"))


def expected(path, table, key="name", figures=FIGURES):
    return {r[key]: tuple(int(r[f]) for f in figures) for r in expected_rows(path, table)}


def directions(report, *figures):
    return {
        "Copy" + name.replace("-to-", "To"): pick(row, *figures)
        for name, row in report["memory_analysis"].items()
    }


def check_kernels_and_copies(report, path):
    assert by_name(report["hotspots"], "calls", *DURATIONS) == expected(path, "kernels.tsv")
    assert directions(report, "count", *DURATIONS) == expected(path, "copies.tsv", "direction")


@needs_corpus
@each_file("amd/rpd_*.rpd")
def test_real_rpd(gpuscope, path):
    report = gpuscope.report(path, "--top-kernels", 0)
    rows, calls = expected(path, "api.tsv"), by_name(report["api_overhead"]["api_calls"], *FIGURES)
    ranges = by_name(report["ranges"], "count", "host_ns")
    pushed = [figures for name, figures in rows.items() if name not in calls]

    check_kernels_and_copies(report, path)
    assert directions(report, "total_bytes") == expected(
        path, "copies.tsv", "direction", ["bytes_where_known"]
    )
    assert calls == {n: f for n, f in rows.items() if n not in ("UserMarker", "run_to_completion")}
    for i in (0, 1):
        assert sum(figures[i] for figures in ranges.values()) == sum(f[i] for f in pushed)
    fills = expected(path, "op_types.tsv", "opType").get("FillBuffer", (0, 0))
    assert pick(report["memsets"], "count", "total_duration_ns") == fills[:2]
    assert report["devices"][0]["span_ns"] == int(
        expected_rows(path, "view_busy.tsv")[0]["WallTime"]
    )


@needs_corpus
def test_real_rocprof1_in_both_forms(gpuscope):
    folder = CORPUS / "amd/rocprof1_mi210_hip_trace"
    database, dump = (gpuscope.report(folder / f"results.{kind}") for kind in ("db", "json"))

    for report in (database, dump):
        check_kernels_and_copies(report, folder)
        assert by_name(report["api_overhead"]["api_calls"], *FIGURES) == expected(folder, "api.tsv")
    for key in ("hotspots", "memory_analysis", "launch_delay", "idle_causes"):
        assert dump[key] == database[key]
    assert hotspots(dump)["elementwise_kernel"][2] == 773902406300661 - 773902396887930
    assert dump["kernel_resources"]["arch"] == "gfx90a"
