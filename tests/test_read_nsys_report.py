"""Native Nsight Systems reports: synthetic ones, and real ones against the vendor's trace."""

import gzip
import json
import random
import shlex
import shutil
import struct
import subprocess

import pytest
from corpus import each_file, expected_rows, needs_corpus
from model_rows import apart_from_source, model_rows
from nsys_report import (
    A100,
    EVERY_KIND,
    START_NS,
    Report,
    container,
    encode,
    every_kind,
    packed_frame,
    plain_frame,
    report_of,
    varint,
)
from reports import US, by_name, issues, pick, words
from synthetic import Run
from writers import edit, write_nsys

NO_NSYS = {"PATH": "/nonexistent"}


def training(steps=5):
    run = Run()
    for _ in range(steps):
        with run.range("step"):
            run.copy("HtoD", 1 << 20, 90 * US)
            run.launch("gemm", 300 * US, shared=4096)
            run.launch("relu", 20 * US, stream=8, blocks=4)
            run.synchronize()
    return run


@pytest.mark.parametrize("frame", [plain_frame, packed_frame])
@pytest.mark.parametrize("per_frame", [1, 7000])
def test_every_kind_of_record(gpuscope, tmp_path, frame, per_frame):
    path = every_kind().write(tmp_path, frame=frame, per_frame=per_frame)
    rows = model_rows(gpuscope, path)
    del rows["notes"]

    assert rows == EVERY_KIND
    assert {"backtrace_rows", "unclosed_ranges", "maybe_incomplete"} <= set(
        issues(gpuscope.report(path))
    )


def test_a_report_reads_as_its_export_does(gpuscope, tmp_path):
    export = edit(
        write_nsys(training(), tmp_path),
        f"""CREATE TABLE TARGET_INFO_SESSION_START_TIME AS SELECT {START_NS} AS utcEpochNs;
        ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD localMemoryPerThread DEFAULT 0""",
    )
    report = gpuscope.report(report_of(training()).write(tmp_path))

    assert report["metadata"]["format"] == "nsys-rep"
    assert by_name(report["hotspots"], "total_duration_ns") == {"gemm": 1500 * US, "relu": 100 * US}
    assert apart_from_source(report) == apart_from_source(gpuscope.report(export))


def test_threads_do_not_change_the_report(gpuscope, tmp_path):
    path = report_of(training(1500)).write(tmp_path, frame=plain_frame, per_frame=100)
    one, many = (gpuscope.report(path, "--threads", threads) for threads in (1, 7))

    assert path.stat().st_size > 7 << 16  # or fewer threads are started
    assert one["totals"]["kernel_launches"] == 3000
    assert one == many


def test_processes_that_each_call_their_gpu_0(gpuscope, tmp_path):
    report = Report(gpus=[A100, {**A100, 1: 1, 2: "NVIDIA H100"}])
    for report.pid, gpu in ((100, 1), (200, 0)):
        report.numbering.append({1: gpu, 2: 0, 3: report.pid})
        report.kernel("gemm", 100, 200)

    rows = model_rows(gpuscope, report.write(tmp_path))

    assert [row[5:7] for row in rows["kernel"]] == [(100, 1), (200, 0)]
    assert [row[0] for row in rows["device"]] == ["NVIDIA H100", "NVIDIA A100"]


def test_a_plain_frame_that_starts_like_a_packed_one(gpuscope, tmp_path):
    """Its tag passes for a raw size of 10, and its first length for an LZ4 token and a 9."""
    report = Report()
    report.nvtx("x" * 1200, 1, 2)
    assert encode({1: report.events})[:3:2] == b"\x0a\x09"

    rows = model_rows(gpuscope, report.write(tmp_path, frame=plain_frame))

    assert rows["range"] == [("x" * 1200, 1, 2, 100, 100, None)]


def test_a_report_without_events(gpuscope, tmp_path):
    assert "no_gpu_work" in issues(gpuscope.report(Report().write(tmp_path)))


def test_private_strings_stay_out(gpuscope, tmp_path):
    report = report_of(training())
    report.string("TOKEN=hunter2")
    report.diagnostic("No CUDA events collected for /home/hunter2/app")

    assert "hunter2" not in words(gpuscope.report(report.write(tmp_path)))


def test_what_is_not_gpu_work_is_passed_over_or_counted(gpuscope, tmp_path):
    report = report_of(training())
    report.events += [{1: 41, 106: {1: 5}}, {1: 41, 180: {1: 5}}]  # scheduling, old and new
    report.call("a new library", 1, 2, event_class=500)
    report.record(110, {1: 5}, 1, 2)  # decompression
    frames = [packed_frame({1: report.events, 2: {2: 5}}), packed_frame({2: {2: 6}})]

    result = gpuscope.report(report.write(tmp_path, event_frames=frames), env=NO_NSYS)

    assert result["totals"]["kernel_launches"] == 10
    assert issues(result)["skipped_categories"] == 3


def with_event(event):
    def sections(report):
        report.events.append(event)
        return report.sections(per_frame=10)

    return sections


def with_section(name, change):
    def sections(report):
        made = report.sections()
        return {**made, name: change(made[name])}

    return sections


def without_machine(data):
    return data[: -len(plain_frame({1: {1: 1 << 48, 2: {7: A100}}, 10: 3}))]


PLACE = {1: 1, 2: 2, 4: 0, 6: 7}
NOT_UNDERSTOOD = {
    "a GPU record of unknown kind 150": with_event({1: 80, 107: {**PLACE, 150: {}}}),
    "a GPU record of unknown kind 0": with_event({1: 80, 107: PLACE}),
    "an unknown layout in a record of kind 101": with_event({1: 79, 107: {**PLACE, 101: {1: 1}}}),
    "an unknown layout in a record of kind 107": with_event({1: 79, 107: {1: "start"}}),
    "an unknown layout in event": with_event({}),
    "GPU work in an event of type 79": with_event({1: 79, 121: {}}),
    "GPU work in an event of type 200": with_event({1: 200, 180: {}}),
    "imported NVTXT ranges": with_event({1: 70, 115: {}}),
    "events in the unknown list 3": lambda r: r.sections(event_frames=[plain_frame({3: {}})]),
    "40 events where it declares 41": lambda r: r.sections(counts={1: 41}),
    "6 strings where it declares 9": lambda r: r.sections(counts={3: 9}),
    "no count of events": lambda r: r.sections(counts={1: []}),
    'no section "Raw Sampling Data"': lambda r: {"Events": b""},
    "an unknown layout of events": with_section("Raw Sampling Data", lambda d: b"QDTEXT01" + d[8:]),
    "no description of its GPUs": with_section("Raw Sampling Data", without_machine),
    "an unknown compression": with_section(
        "Sampling Data Offsets", lambda data: data.replace(b"lz4", b"zst")
    ),
}


def strange_report(folder, reason="a GPU record of unknown kind 150"):
    path = folder / "-odd name; $(x).nsys-rep"
    path.write_bytes(container(NOT_UNDERSTOOD[reason](report_of(training()))))
    return path


@pytest.mark.parametrize("reason", NOT_UNDERSTOOD)
def test_what_is_not_understood_is_refused_without_nsys(gpuscope, tmp_path, reason):
    error = gpuscope.error(strange_report(tmp_path, reason), env=NO_NSYS)

    assert "(unsupported)" in error
    assert reason in error
    assert "`nsys` is not on PATH" in error


def stand_in(folder, script):
    """An environment whose `nsys` runs the script, with the export's path in $5."""
    for name in ("bin", "temp"):
        (folder / name).mkdir()
    program = folder / "bin/nsys"
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "$0.words"\n{script}\n')
    program.chmod(0o755)
    return {"PATH": f"/nonexistent::{folder}/bin", "TMPDIR": str(folder / "temp")}


def exporter(folder, run):
    source = shlex.quote(str(write_nsys(run, folder)))
    return stand_in(folder, f'echo progress; {shutil.which("cp")} {source} "$5"')


def test_nsys_exports_what_is_not_understood(gpuscope, tmp_path):
    path, env = strange_report(tmp_path), exporter(tmp_path, training(3))

    report = gpuscope.report(path, env=env)
    given = (tmp_path / "bin/nsys.words").read_text().splitlines()

    assert report["totals"]["kernel_launches"] == 6  # and none of the 10 that were decoded
    assert pick(report["metadata"], "format", "database_file") == ("nsys-rep", str(path))
    assert issues(report)["vendor_export"] == 1
    assert given[:4] + given[5:] == ["export", "-t", "sqlite", "-o", str(path)]
    assert given[4].startswith(env["TMPDIR"])
    assert not list((tmp_path / "temp").iterdir())


def test_nsys_is_not_run_without_need(gpuscope, tmp_path):
    path, env = report_of(training()).write(tmp_path), exporter(tmp_path, training(3))

    assert "vendor_export" not in issues(gpuscope.report(path, env=env))
    path.write_bytes(path.read_bytes()[:-1])
    assert "(truncated)" in gpuscope.error(path, env=env)
    assert not (tmp_path / "bin/nsys.words").exists()


def test_nsys_is_not_taken_from_the_current_folder(gpuscope, tmp_path):
    exporter(tmp_path, training())
    error = gpuscope.error(
        strange_report(tmp_path), env={"PATH": ":.:../bin"}, cwd=tmp_path / "bin"
    )

    assert "`nsys` is not on PATH" in error


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (
            'echo half > "$5"; printf "[=1%%]\\rToo new\\n\\n" >&2; exit 1',
            "(exit status 1): Too new",
        ),
        ("kill -9 $$", "gave up (exit status 137): (no message)"),
        ("echo SKIPPED", "wrote nothing (exit status 0): SKIPPED"),
        ('echo text > "$5"', "something other than an SQLite export"),
    ],
)
def test_a_failed_export(gpuscope, tmp_path, script, message):
    error = gpuscope.error(strange_report(tmp_path), env=stand_in(tmp_path, script))

    assert "a GPU record of unknown kind 150" in error
    assert message in error
    assert not list((tmp_path / "temp").iterdir())


def test_no_place_for_the_export(gpuscope, tmp_path):
    env = {**exporter(tmp_path, training()), "TMPDIR": str(tmp_path / "missing")}

    assert "set TMPDIR" in gpuscope.error(strange_report(tmp_path), env=env)


def test_a_cut_off_report(gpuscope, tmp_path):
    path = every_kind().write(tmp_path)
    whole = path.read_bytes()
    for size in (29, 40, len(whole) // 2, len(whole) - 16, len(whole) - 1):
        path.write_bytes(whole[:size])

        assert f"the report is cut off: it stops at byte {size} " in gpuscope.error(path)


@pytest.mark.parametrize(
    "frame",
    [
        packed_frame({1: [{1: 41, 106: {1: at}} for at in range(99)]})[:-1],
        packed_frame({1: [{1: 41, 106: {1: at}} for at in range(99)]})[:-9] + b"\xff" * 9,
        plain_frame(b"\x0a\x7f"),
        plain_frame({1: {1: 79, 107: b"\x08"}}),
        b"\xff" * 11,
    ],
    ids=["short", "lz4", "list", "record", "size"],
)
def test_a_damaged_frame_is_named(gpuscope, tmp_path, frame):
    path = Report().write(tmp_path, event_frames=[frame])
    error = gpuscope.error(path)

    assert "(corrupt)" in error
    assert f"the frame at byte {path.read_bytes().index(frame)} is damaged" in error


def test_a_section_list_outside_the_file(gpuscope, tmp_path):
    path = Report().write(tmp_path)
    path.write_bytes(path.read_bytes()[:-16] + struct.pack("<Q", 1 << 63) + b"U3w[END]")

    assert "the place of the section list" in gpuscope.error(path)


def test_a_frame_that_would_unpack_beyond_the_limit(gpuscope, tmp_path):
    raw_size = 300 << 20
    block = (
        b"\x6f"
        + varint(raw_size - 5)
        + b"\0\1\0"
        + b"\xff" * (raw_size // 255)
        + b"\0\x50"
        + bytes(5)
    )
    frame = varint(len(block)) + varint(raw_size) + block

    assert "the limit is 256 MiB" in gpuscope.error(Report().write(tmp_path, event_frames=[frame]))


def test_gzip_and_pipes_are_refused(gpuscope, tmp_path):
    path = every_kind().write(tmp_path)
    packed = tmp_path / "trace.nsys-rep.gz"
    packed.write_bytes(gzip.compress(path.read_bytes()))

    assert "cannot be read compressed" in gpuscope.error(packed)
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        assert "or from a pipe" in gpuscope.error("/dev/stdin", stdin=cat.stdout)


@pytest.mark.parametrize("frame", [plain_frame, packed_frame])
def test_random_damage_gives_a_report_or_one_error(gpuscope, tmp_path, frame):
    path = every_kind().write(tmp_path, frame=frame, per_frame=9)
    whole, chance = path.read_bytes(), random.Random(3)
    for _ in range(100):
        data = bytearray(whole)
        for _ in range(chance.choice((1, 1, 2, 8))):
            data[chance.randrange(31, len(data) - 8)] = chance.choice(
                (0, 255, chance.randrange(256))
            )
        path.write_bytes(data)

        result = gpuscope.run(path, "--format", "json", env=NO_NSYS)

        if result.returncode:
            assert (result.stdout, len(result.stderr.splitlines())) == ("", 2)
        else:
            assert json.loads(result.stdout)["metadata"]["format"] == "nsys-rep"


@needs_corpus
@each_file(*(f"nvidia/nsys-rep/20{year}*rep" for year in (20, 22, 25)))
def test_real_operations_equal_the_vendors_trace(gpuscope, path):
    rows, expected = model_rows(gpuscope, path), expected_rows(path, "cuda_gpu_trace.csv")
    ops = [op for kind in ("kernel", "copy", "memset") for op in rows.get(kind, [])]
    launch = ("GrdX", "GrdY", "GrdZ", "BlkX", "BlkY", "BlkZ", "Reg/Trd")

    assert sorted((start, end - start, *ids[:2]) for _, start, end, *ids in ops) == sorted(
        tuple(int(row[column]) for column in ("Start (ns)", "Duration (ns)", "CorrId", "Strm"))
        for row in expected
    )
    assert sorted((op[1], op[0], *op[11:18]) for op in rows["kernel"]) == sorted(
        (int(row["Start (ns)"]), row["Name"], *(int(row[column]) for column in launch))
        for row in expected
        if row["GrdX"]
    )
    assert {f"{device[0]} ({device[3]})" for device in rows["device"]} == {
        row["Device"] for row in expected
    }
