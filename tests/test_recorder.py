"""The recorder, in real programs. tests/unit/test_record.c has its refusals."""

import os
import re
import shutil
import subprocess
from collections import Counter

import pytest
from recording import BUILD, ROOT, SCENES, built, events, play, scenes_in
from reports import issues

WRITE_FAILED = 4


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return scenes_in(tmp_path_factory.mktemp("scenes"))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new" / "folder" / "trace.jsonl"


def test_the_example_learns_and_its_trace_is_sound(gpuscope, path):
    losses = [float(n) for n in re.findall(r"loss (\S+)", play(BUILD / "train_mlp", path))]
    report = gpuscope.report(path)
    region = report["run_trace"]["measured_region"]

    assert losses[-1] < losses[0] / 10
    assert report["capture_quality"]["trustworthy"]
    assert sum(row["self_ns"] for row in region["self_time"]) == region["duration_ns"]
    assert {row["name"]: row["ops"] for row in region["self_time"]}["matmul"] == 5
    assert report["gpu_memory"] == []


def test_every_kind_of_event(scenes, path):
    play(scenes, "everything", path)
    meta, *_, root_end, terminal = events(path)

    assert len({event["kind"] for event in events(path)}) == 12
    assert re.fullmatch(r"run-\d+-\d{19}", meta["run_id"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", meta["timestamp"])
    assert list(meta["tags"].items()) == [('a"', "é"), ("z", "new")]
    assert meta["capture_contract"]["gradient_contract"]["manifest_sha256"] == (
        "sha256:d82c848adf99cbc38d45bff9785553af5b8c8ba89607dd52b007c602781e3a77"
    )
    assert [(g["key"], g["state"], g.get("norm")) for g in events(path, "gradient")] == [
        ("embed.table", "missing", None),
        ("gate.scale", "zero", 0),
        ("linear.bias", "present", 5),
        ("linear.weight", "present", 5),
    ]
    assert [(t["category"], t["dense_bytes"]) for t in events(path, "tensor")] == [
        ("activation", 12),
        ("gradient", 12),
        ("optimizer", 12),
    ]
    assert [(s["non_finite"], s["rms"], s["mean"]) for s in events(path, "tensor_stats")] == [
        (0, 0.1, -0.1),
        (1, 0, 0),
    ]
    assert (terminal["outcome"], terminal["timestamp_ns"]) == ("complete", root_end["duration_ns"])


def test_a_gradient_with_a_nan_is_non_finite(scenes, path):
    play(scenes, "everything", path, 1)
    assert events(path, "gradient")[-1]["state"] == "non_finite"


def test_a_decimal_comma_stays_out_of_the_trace(scenes, path, tmp_path):
    source = tmp_path / "comma.def"
    source.write_text(
        'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    )
    if shutil.which("localedef"):
        subprocess.run(["localedef", "-c", "-i", source, tmp_path / "comma"], capture_output=True)
    env = {"LOCPATH": str(tmp_path), "LC_NUMERIC": "comma"}
    if "0,5" not in play(scenes, "everything", path, env=env):
        pytest.skip("localedef could not make a locale")
    assert events(path, "tensor_stats")[0]["mean"] == -0.1


def test_threads_make_a_valid_tree(gpuscope, scenes, path):
    play(scenes, "threads", path)
    names = {span["id"]: span["name"] for span in events(path, "span_start")}
    pairs = Counter((names[s["parent_id"]], s["name"]) for s in events(path, "span_start")[2:])

    assert pairs == dict.fromkeys(
        [("scene", "free"), ("free", "inner"), ("measured", "tied"), ("tied", "inner")], 1000
    )
    assert issues(gpuscope.report(path)) == {"unsynchronized": 1}


def test_threads_do_not_race(path, tmp_path):
    sources = sorted((ROOT / "src/record").glob("*.c"))
    program = built(SCENES, tmp_path, "-fsanitize=thread", "-g", "-I", ROOT / "src", *sources)
    done = subprocess.run([program, "threads", path], capture_output=True, text=True, timeout=120)
    if "mirrors" not in done.stdout and "WARNING" not in done.stderr:
        pytest.skip("ThreadSanitizer does not start under this kernel")
    assert (done.returncode, done.stderr) == (0, "")


def test_no_failed_write_leaves_a_terminal(scenes, path):
    """The disk fills at each byte of the last two lines in turn, up to the final newline."""
    for room in range(200):
        status = subprocess.run([scenes, "limited", path, str(room)], capture_output=True)
        if status.returncode != WRITE_FAILED:
            break
        assert "terminal" not in path.read_text()
    assert (status.returncode, room > 90) == (0, True)


def test_what_was_flushed_before_a_crash_can_be_salvaged(gpuscope, scenes, path):
    play(scenes, "crash", path, status=101)

    assert "--salvage" in gpuscope.error(path)
    assert "`doomed`" in gpuscope.report(path, "--salvage")["verdict"]["summary"]


def test_a_failed_capture_leaves_its_spans_open(scenes, path):
    play(scenes, "failed", path, status=2)

    assert events(path, "span_end") == []
    assert events(path)[-1]["reason"] == "out of luck"


def test_spans_are_mirrored_to_a_stand_in_for_roctx(scenes, path, tmp_path):
    source = tmp_path / "stand_in.c"
    source.write_text(
        "#include <stdio.h>\n"
        'int roctxRangePushA(const char *name) { return printf("(%s", name); }\n'
        'int roctxRangePop(void) { return printf(")"); }\n'
    )
    built(source, tmp_path, "-shared", "-fPIC").rename(tmp_path / "librocprofiler-sdk-roctx.so.1")

    assert play(scenes, "everything", path, env={"LD_LIBRARY_PATH": str(tmp_path)}) == (
        "mirrors 2, 0.5\n(measured(forward(mul))(backward(mul))(optimizer(mul)))"
    )


def test_a_missing_nvtx_tool_does_no_harm(scenes, path, tmp_path):
    env = {"NVTX_INJECTION64_PATH": str(tmp_path / "missing.so")}
    assert re.match("mirrors [02],", play(scenes, "everything", path, env=env))


def test_cxx_guards_end_their_spans_when_an_exception_passes(path, tmp_path):
    source = tmp_path / "guards.cpp"
    source.write_text("""
        #include <gpuscope_record.h>
        int main(int, char **words) {
            gpuscope_run *run = gpuscope_run_new(GPUSCOPE_INFER, "f", 1, "cpu");
            gpuscope_recorder *r;
            gpuscope_recorder_open(run, words[1], &r, nullptr);
            try {
                auto all = gpuscope::span::measured(r, "all");
                gpuscope::span step(r, "step", GPUSCOPE_STEP_FORWARD), nothing(nullptr, "nothing");
                auto early = gpuscope::span::under(r, all, "early");
                early.end();
                gpuscope_record_scalar(r, early, "x", 1);
                throw 1;
            } catch (int) {}
            return gpuscope_recorder_finish(r) || gpuscope_recorder_error(r, nullptr);
        }""")
    flags = ["-std=c++11", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-Wl,-rpath,{BUILD}"]
    play(built(source, tmp_path, *flags, f"-L{BUILD}", "-lgpuscope_record", compiler="c++"), path)

    assert [end["id"] for end in events(path, "span_end")] == ["s4", "s3", "s2", "s1"]


def test_the_library_needs_only_libc_and_exports_only_its_header():
    library = BUILD / "libgpuscope_record.so"
    env = {**os.environ, "LC_ALL": "C"}
    needed = re.findall(r"NEEDED.*\[(\w+)", play("readelf", "-d", library, env=env))
    symbols = play("nm", "-D", library)
    header = (ROOT / "include/gpuscope_record.h").read_text()
    declared = re.findall(r"^GPUSCOPE_RECORD_API[^(]*?(\w+)\(", header, re.MULTILINE)

    assert set(needed) <= {"libc", "libdl", "libpthread"}
    assert set(re.findall(r" T (\w+)", symbols)) == set(declared)
    assert not re.search("pthread_create|sigaction|signal", symbols)
