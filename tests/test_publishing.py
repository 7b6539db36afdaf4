"""Publication under faults and races, and from the library."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from bundles import is_sound, small_trace
from conftest import BUILDS, Program
from model_rows import built_tool
from synthetic import small_program
from writers import write_kineto

LAST_CALLS = ["sync-folder", "rename", "sync-folder"]


@pytest.fixture(scope="module")
def faulty():
    """Runs a build without sanitizers, which must be first to be loaded, on a faulty disk."""
    programs = [Program(path).path for path in BUILDS]
    plain = [path for path in programs if b"__asan_init" not in path.read_bytes()]
    if not plain:
        pytest.skip("every build has sanitizers")
    shim = built_tool(plain[0].parent, "disk_faults").with_name("libdisk_faults.so")

    def run(*words, **faults):
        environment = (
            os.environ | {"LD_PRELOAD": str(shim)} | {k: str(v) for k, v in faults.items()}
        )
        command = [plain[0], *map(str, words)]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)

    return run


@pytest.mark.parametrize("fault", ["fail", "full", "kill"])
@pytest.mark.parametrize("kind", ["run trace", "profile"])
def test_the_destination_is_absent_or_verifies(faulty, tmp_path, kind, fault):
    trace = (
        write_kineto(small_program(), tmp_path)
        if kind == "profile"
        else small_trace(tmp_path / "run.jsonl")
    )
    faulty("report", trace, "--bundle", tmp_path / "first/b", FAULT_LOG=tmp_path / "log")
    calls = (tmp_path / "log").read_text().split()
    assert calls.count("create") == calls.count("sync") == (7 if kind == "profile" else 5)
    assert calls[-4:] == ["sync-folder" if kind == "profile" else "sync", *LAST_CALLS]

    def spoil(step):
        path = tmp_path / str(step) / "b"
        done = faulty("report", trace, "--bundle", path, FAULT=fault, FAULT_AT=step)
        assert (done.returncode, done.stdout) == (-signal.SIGKILL if fault == "kill" else 1, "")
        assert path.exists() == (step == len(calls))
        if fault != "kill":
            assert "write_failed" in done.stderr
            assert not list(path.parent.glob(".*"))
        assert path.exists() or faulty("report", trace, "--bundle", path).returncode == 0
        assert is_sound(path)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(spoil, range(1, len(calls) + 1)))


@pytest.mark.parametrize("system", [{}, {"NO_RENAME_FLAGS": 1}], ids=["local", "nfs"])
def test_one_of_several_publishers_wins(faulty, tmp_path, system):
    traces = [small_trace(tmp_path / f"{i}.jsonl", run_id=f"run-{i}") for i in range(4)]
    for attempt in range(5):
        path = tmp_path / str(attempt) / "b"

        def publish(trace, path=path):
            return faulty("report", trace, "--bundle", path, **system)

        with ThreadPoolExecutor(len(traces)) as pool:
            results = list(pool.map(publish, traces))
        (winner,) = (i for i, done in enumerate(results) if done.returncode == 0)
        assert sum("already_exists" in done.stderr for done in results) == len(traces) - 1
        assert (path / "trace.jsonl").read_bytes() == traces[winner].read_bytes()
        assert is_sound(path)
        assert os.listdir(path.parent) == ["b"]


def test_capture_and_publish(gpuscope, tmp_path):
    tool = built_tool(gpuscope.path.parent, "capture_step")

    def capture(name, step, *scene):
        command = [tool, tmp_path / name, str(step), *scene]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == (0 if done.stdout else 1), done.stderr
        return json.loads(done.stdout) if done.stdout else None, done.stderr

    for name, scene in [("complete", ""), ("failed", "failed")]:
        first, _ = capture(name, 10, scene)
        assert first["status"] == "published"
        health = json.loads(gpuscope.text("overview", tmp_path / name))["health"]
        assert health["capture_complete"] == (name == "complete")
        assert capture(name, 10) == (first | {"status": "already_published"}, "not recording\n")
    assert "holds another capture" in capture("complete", 11)[1]
    assert "inside_bundle" in capture("complete/inner", 10)[1]
    (tmp_path / "empty").mkdir()
    assert "already_exists" in capture("empty", 10)[1]
    assert capture("raced", 10, "overtaken")[0]["status"] == "already_published"
    publication, said = capture("open", 10, "open")
    assert publication["status"] == "published"
    assert "still open" in said
    assert not list(tmp_path.glob(".*"))
    assert "not_found" in capture("kept", 10, "nsight")[1]
    (kept,) = tmp_path.glob(".*")
    assert kept.match(".kept.trace-*-*.jsonl")
    gpuscope.text("report", kept, "--bundle", tmp_path / "kept")
