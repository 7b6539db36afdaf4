"""A file that cannot be analysed gets one clear error, and damage never crashes the program."""

import gzip
import json
import random

import pytest
from reports import US
from synthetic import Run
from writers import WRITERS, edit, write_nsys


def busy_run():
    run = Run()
    for number in range(40):
        with run.range(f"ProfilerStep#{number}"):
            run.copy("HtoD", 4096, 5 * US)
            run.launch("void gemm<float>(float*)" + "x" * 300 * (number % 20), 30 * US)
            run.replay(("a", 3 * US), ("ncclKernel", 9 * US))
            run.synchronize()
    return run


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", "(empty_input)"),
        (gzip.compress(b""), "(empty_input)"),
        (b"hello, world\n", "(unknown_format)"),
        (bytes(range(256)), "(unknown_format)"),
        (b'{"a": [1, 2]}', "no traceEvents"),
        (
            b'{"traceEvents": [{"ph": "X", "cat": "v8", "name": "gc", "ts": 1, "dur": 2}]}',
            "none of the events",
        ),
        (b'{"schemaVersion": 1, "traceEvents": [{"ph": "X", "ca', "(truncated)"),
        (b'{"traceEvents": [' + b"[" * 200_000, "(truncated)"),
        (b"SQLite format 3\0\x10", "(truncated)"),
        (gzip.compress(b"SQLite format 3\0" + bytes(200)), "unpack"),
        (gzip.compress(b'{"traceEvents": []}')[:-8] + bytes(8), "gzip data is damaged"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_error_that_names_the_file(gpuscope, tmp_path, content, expected):
    path = tmp_path / "input.bin"
    path.write_bytes(content)

    message = gpuscope.error(path, "-o", tmp_path / "report")

    assert expected in message
    assert str(path) in message
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_file_is_not_created(gpuscope, tmp_path):
    assert "(not_found)" in gpuscope.error(tmp_path / "absent.sqlite")
    assert list(tmp_path.iterdir()) == []


def test_a_foreign_database(gpuscope, tmp_path):
    assert "no profiler's tables" in gpuscope.error(
        edit(tmp_path / "t.db", "CREATE TABLE notes(text)")
    )


def test_a_cut_database(gpuscope, tmp_path):
    path = write_nsys(busy_run(), tmp_path)
    size = path.stat().st_size
    path.write_bytes(path.read_bytes()[: size // 2])

    assert f"{size // 2} of its {size} bytes" in gpuscope.error(path)


def test_times_a_year_apart_are_refused(gpuscope, tmp_path):
    run = busy_run()
    run.ops[0].start, run.ops[0].end = 10**18, 10**18 + 5

    assert "more than a year" in gpuscope.error(write_nsys(run, tmp_path))


@pytest.mark.parametrize("write", WRITERS)
def test_random_damage_gives_an_error_or_a_report_that_adds_up(gpuscope, tmp_path, write):
    path, dice = write(busy_run(), tmp_path), random.Random(1)
    original = path.read_bytes()
    for _ in range(40):
        damaged = bytearray(original)
        for _ in range(dice.choice([1, 5, 60])):
            damaged[dice.randrange(16, len(damaged))] = dice.choice(
                [*b'"{}[],:\\-9', 0, 255, dice.randrange(256)]
            )
        path.write_bytes(damaged)

        result = gpuscope.run(path, "--format", "json")

        if result.returncode:
            assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 2)
        else:
            report = json.loads(result.stdout)
            assert sum(row["ns"] for row in report["idle_causes"]) == sum(
                d["idle_ns"] for d in report["devices"]
            )
