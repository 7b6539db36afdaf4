"""Nsight Systems exports and rocpd databases."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from reports import US, by_name, idle, issues, pick, words
from synthetic import ORIGIN, Run
from writers import edit, write_nsys, write_rocpd


def one_kernel(name="k", delay=0, **details):
    run = Run()
    with run.range("outer"):
        run.launch(name, 100 * US, **details)
    run.ops[0].start += delay
    run.ops[0].end += delay
    return run


def delays(report):
    return [pick(row, "rank", "device", "total_ns") for row in report["launch_delay"]["by_device"]]


def test_nsys_processes_reuse_correlation_ids(gpuscope, tmp_path):
    (tmp_path / "b").mkdir()
    path = write_nsys(one_kernel(), tmp_path, pid=100)
    later = one_kernel(delay=20 * US)
    later.calls[0].start += 2 * US
    other = write_nsys(later, tmp_path / "b", pid=200)
    edit(
        path,
        f"""
        ATTACH '{other}' AS b;
        INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT * FROM b.CUPTI_ACTIVITY_KIND_KERNEL;
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT * FROM b.CUPTI_ACTIVITY_KIND_RUNTIME;
        CREATE TABLE TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid);
        INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (4, 0, 100), (6, 0, 200);
    """,
    )

    assert delays(gpuscope.report(path)) == [(0, 4, 5 * US), (1, 6, 23 * US)]


def test_nsys_backtraces_nested_calls_domains_and_open_ranges(gpuscope, tmp_path):
    path = edit(
        write_nsys(one_kernel(), tmp_path),
        """
        INSERT INTO StringIds VALUES (50, 'cuLaunchKernel'), (51, 'aten::mm, seq = 3, op_id = 9');
        CREATE TEMP TABLE c AS SELECT * FROM CUPTI_ACTIVITY_KIND_RUNTIME;
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT start, end, 67, globalTid, 1, nameId FROM c;
        INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT start+9, end-9, 1, globalTid, 1, 50 FROM c;
        INSERT INTO NVTX_EVENTS SELECT start, NULL, 59, 'open', NULL, globalTid, 2 FROM c;
        INSERT INTO NVTX_EVENTS SELECT start, end, 59, NULL, 51, globalTid, 0 FROM c;
        INSERT INTO NVTX_EVENTS SELECT end + 7, NULL, 75, 'lib', NULL, globalTid, 2 FROM c;
    """,
    )

    report = gpuscope.report(path)

    assert by_name(report["api_overhead"]["api_calls"], "calls") == {
        "cudaLaunchKernel": 1,
        "cuLaunchKernel": 1,
    }
    assert report["api_overhead"]["launch_overhead_ns"] == 5 * US
    assert by_name(report["ranges"], "domain", "host_ns") == {
        "outer": (None, 5000),
        "open": ("lib", 5007),
        "aten::mm": (None, 5000),
    }
    assert by_name(report["operators"], "gpu_time_ns") == {"aten::mm": 100 * US}
    assert issues(report) == {"backtrace_rows": 1, "unclosed_ranges": 1}
    assert gpuscope.report(path, "--range", "lib:open")["totals"]["kernel_launches"] == 1


def test_nsys_whole_graphs_migrations_and_memory(gpuscope, tmp_path):
    process = 1 << 48 | 100 << 24
    path = edit(
        write_nsys(one_kernel(), tmp_path),
        f"""
        CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE AS SELECT end AS start, end + 300000 AS end,
            deviceId, streamId, globalPid, 1 AS graphId FROM CUPTI_ACTIVITY_KIND_KERNEL;
        CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY AS SELECT end + 50000 AS start, end + 60000 AS end,
            deviceId, globalPid, 4096 AS bytes, 12 AS copyKind FROM CUPTI_ACTIVITY_KIND_GRAPH_TRACE;
        CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS(
            start, globalPid, address, bytes, memKind, memoryOperationType);
        INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (1, {process}, 8, 500, 2, 1),
            (2, {process}, 16, 100, 2, 0), (3, {process}, 32, 70, 2, 0),
            (4, {process}, 16, 100, 2, 1), (5, {process}, 64, 60, 2, 0),
            (6, {process}, 99, 9000, 1, 0);
    """,
    )

    report = gpuscope.report(path)

    assert (report["devices"][0]["compute_ns"], len(report["hotspots"])) == (400 * US, 1)
    assert (list(report["memory_analysis"]), idle(report)) == (
        ["Unified Device-to-Host"],
        {"host": 50 * US},
    )
    assert pick(report["gpu_memory"][0], "peak_allocated_bytes", "lower_bound") == (170, True)


def test_nsys_diagnostics_explain_an_empty_trace_without_being_quoted(gpuscope, tmp_path):
    path = edit(
        write_nsys(Run(), tmp_path),
        """
        CREATE TABLE DIAGNOSTIC_EVENT AS SELECT 'No CUDA events collected in /home/hunter2' AS text
    """,
    )

    report = gpuscope.report(path)

    assert "collected no CUDA events" in report["verdict"]["summary"]
    assert "hunter2" not in words(report)


def test_merged_rocpd_recordings_keep_their_ids_apart(gpuscope, tmp_path):
    write_rocpd(one_kernel("from_a"), tmp_path, suffix="_a")
    path = write_rocpd(one_kernel("from_b", delay=20 * US, device=1), tmp_path, suffix="_b")

    report = gpuscope.report(path)

    assert by_name(report["hotspots"], "total_launch_delay_ns") == {
        "from_a": 5 * US,
        "from_b": 25 * US,
    }
    assert delays(report) == [(0, 0, 5 * US), (1, 1, 25 * US)]
    assert "hunter2" not in words(report)


def test_rocpd_recordings_that_share_tables_are_told_apart_by_guid(gpuscope, tmp_path):
    write_rocpd(one_kernel("from_a"), tmp_path, suffix="_a")
    path = write_rocpd(one_kernel("from_b", delay=20 * US, device=1), tmp_path, suffix="_b")
    stems = (
        "metadata info_process info_agent string info_kernel_symbol event region kernel_dispatch"
    )
    for table in (f"rocpd_{stem}" for stem in stems.split()):
        edit(
            path,
            f"""
            CREATE TABLE {table} AS SELECT *, 'a' AS guid FROM {table}_a
                UNION ALL SELECT *, 'b' FROM {table}_b;
            DROP TABLE {table}_a; DROP TABLE {table}_b;
        """,
        )

    assert by_name(gpuscope.report(path)["hotspots"], "total_launch_delay_ns") == {
        "from_a": 5 * US,
        "from_b": 25 * US,
    }


def test_rocpd_copy_calls_give_sizes_and_page_events_are_no_calls(gpuscope, tmp_path):
    run = one_kernel()
    run.call("Memcpy", 400 * US)
    path = edit(
        write_rocpd(run, tmp_path),
        f"""
        CREATE TABLE rocpd_arg_a(event_id, name, value);
        INSERT INTO rocpd_arg_a VALUES (2, 'sizeBytes', '4000000'), (2, 'kind', 'DeviceToHost');
        INSERT INTO rocpd_string_a VALUES (90, 'KFD_PAGE_FAULT');
        INSERT INTO rocpd_event_a VALUES (90, 90, 0, 0, '');
        INSERT INTO rocpd_region_a VALUES (100, {ORIGIN}, {ORIGIN + 5}, 90, 100, 90);
    """,
    )

    report = gpuscope.report(path)

    assert pick(
        report["copy_calls"]["Device-to-Host"], "count", "total_bytes", "bandwidth_gbps"
    ) == (1, 4_000_000, 10)
    assert (report["totals"]["api_calls"], issues(report)) == (
        2,
        {"page_events": 1, "unrecorded_copies": 1},
    )


def test_an_unknown_rocpd_version_is_refused(gpuscope, tmp_path):
    path = edit(write_rocpd(one_kernel(), tmp_path), "UPDATE rocpd_metadata_a SET value = '4.0.0'")

    assert "schema version 4" in gpuscope.error(path)


def test_a_missing_column_is_named(gpuscope, tmp_path):
    path = edit(
        write_nsys(one_kernel(), tmp_path),
        'ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL RENAME "end" TO stop',
    )

    assert "table CUPTI_ACTIVITY_KIND_KERNEL has no column end" in gpuscope.error(path)


def snapshot(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


@pytest.mark.parametrize("pending", [False, True])
def test_a_write_ahead_log_is_read_and_nothing_is_touched(gpuscope, tmp_path, pending):
    path, copy = write_nsys(one_kernel(), tmp_path), tmp_path / "odd ?#%41 name"
    copy.mkdir()
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute('UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET "end" = "end" + 11')
        if pending:
            shutil.copy(f"{path}-wal", copy)
        else:
            db.execute("PRAGMA wal_checkpoint")
        shutil.copy(path, copy)
    copy.chmod(0o555)
    before = snapshot(copy)

    assert gpuscope.report(copy / path.name)["totals"]["kernel_ns"] == 100 * US + 11
    assert snapshot(copy) == before
