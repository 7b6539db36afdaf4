"""report and verify, and bundles as the input of other commands."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import jobs
import nsight_files
import pytest
from bundles import edit_json, is_sound, listing, reseal, small_trace
from run_traces import random_trace, save
from synthetic import small_program
from writers import WRITERS, write_kineto

FIXTURES = Path(__file__).parent / "fixtures"


def ask(gpuscope, *words, **options):
    return json.loads(gpuscope.text(*words, **options))


@pytest.fixture
def bundle(gpuscope, tmp_path):
    gpuscope.text("report", small_trace(tmp_path / "run.jsonl"), "--bundle", tmp_path / "b")
    return tmp_path / "b"


@pytest.fixture
def profile_bundle(gpuscope, tmp_path):
    trace = write_kineto(small_program(), tmp_path)
    gpuscope.text("report", trace, "--bundle", tmp_path / "p", "--workload", "w")
    return tmp_path / "p"


def test_a_run_trace_is_published_with_its_receipt(gpuscope, tmp_path):
    trace, path = small_trace(tmp_path / "run.jsonl"), tmp_path / "new/folder/b"
    publication = ask(gpuscope, "report", trace, "--bundle", path)
    files = listing(path)
    names = ["evidence.json", "report.md", "trace.jsonl", "viewer.html"]
    assert [file["path"] for file in files] == names
    assert (path / "trace.jsonl").read_bytes() == trace.read_bytes()
    manifest = (path / "bundle.json").read_bytes()
    schema = "candle-graph/bundle/1"
    assert json.loads(manifest) == {"schema": schema, "run_id": "run-1", "files": files}
    receipt = {
        "schema": "candle-graph/bundle-verification/1",
        "bundle_schema": schema,
        "run_id": "run-1",
        "manifest_path": "bundle.json",
        "manifest_sha256": hashlib.sha256(manifest).hexdigest(),
        "files_verified": 4,
        "bytes_verified": sum(file["bytes"] for file in files),
    }
    assert publication == {
        "schema": "candle-graph/publication/1",
        "status": "published",
        "bundle_path": str(path),
        "run_id": "run-1",
        "verification": receipt,
    }
    verified = ask(gpuscope, "verify", path, "--semantic")
    assert (verified["receipt"], verified["semantic"]) == (receipt, {"status": "rederived_match"})
    assert ask(gpuscope, "verify", path)["semantic"] is None
    assert os.listdir(path.parent) == ["b"]


@pytest.mark.parametrize("seed", range(8))
def test_a_bundle_answers_as_its_trace_does(gpuscope, tmp_path, seed):
    trace, path = save(tmp_path / "run.jsonl", random_trace(seed)), tmp_path / "b"
    gpuscope.text("report", trace, "--bundle", path)
    for command in ("import", "summary", "overview"):
        stored, derived = ask(gpuscope, command, path), ask(gpuscope, command, trace)
        for key in ("input", "next_queries"):
            stored.pop(key, None), derived.pop(key, None)
        assert stored == derived
    assert gpuscope.text("view", path, "-o", "-") == (path / "viewer.html").read_text()


def test_the_stored_evidence_is_what_answers(gpuscope, bundle):
    def change(packet):
        packet["graph"]["summary"].update(outer_wall_time_ns=7, later=[{}])

    edit_json(bundle / "evidence.json", change)
    reseal(bundle)
    overview = ask(gpuscope, "overview", bundle / "report.md")
    assert overview["timing"]["outer_wall_time_ns"] == 7
    assert overview["input"]["evidence_source"] == "verified_evidence_json"
    assert overview["input"]["bundle_root"] == str(bundle)
    assert "semantic_mismatch" in gpuscope.error("verify", bundle, "--semantic")


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("evidence.json", lambda d: d.update(schema="candle-graph/evidence/4"), "evidence/5"),
        ("evidence.json", lambda d: d["graph"].update(schema="x"), "graph/5"),
        ("evidence.json", lambda d: d["provenance"].update(device="cuda"), "provenance"),
        ("evidence.json", lambda d: d["health"].update(issues=3), "health.issues"),
        ("evidence.json", lambda d: d.pop("timing"), "timing is missing"),
        ("evidence.json", lambda d: d.pop("graph"), "graph is missing"),
        ("bundle.json", lambda d: d.update(run_id="other"), "other"),
    ],
)
def test_evidence_that_does_not_fit_is_refused(gpuscope, bundle, file, change, words):
    edit_json(bundle / file, change)
    reseal(bundle)
    assert words in gpuscope.error("summary", bundle)


def flip(path):
    path.write_bytes(b"?" + path.read_bytes()[1:])


def link(path):
    path.symlink_to(path.rename(path.parent.parent / "moved"))


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("report.md", flip, "has changed"),
        ("report.md", lambda path: path.write_text(""), "has changed"),
        ("viewer.html", Path.unlink, "is missing"),
        (".extra", Path.touch, "was added"),
        ("trace.jsonl", link, "is a symbolic link"),
        ("bundle.json", link, "is a symbolic link"),
        ("pipe", os.mkfifo, "is not a regular file"),
    ],
)
def test_damage_is_named(gpuscope, bundle, name, damage, words):
    damage(bundle / name)
    for command in ("verify", "overview", "analyze"):
        error = gpuscope.error(command, bundle)
        assert "verification_failed" in error
        assert f"{name} {words}" in error


def test_a_manifest_is_checked(gpuscope, bundle):
    manifest = json.loads((bundle / "bundle.json").read_text())
    first, *rest = manifest["files"]
    paths = ["", "/etc/passwd", "../run.jsonl", "./evidence.json", "a\\b", "bundle.json"]
    for wrong in [*({"path": p} for p in paths), rest[0], {"sha256": "ab"}, {"bytes": -1}]:
        (bundle / "bundle.json").write_text(
            json.dumps(manifest | {"files": [first | wrong, *rest]})
        )
        assert "verification_failed" in gpuscope.error("verify", bundle)
    for text in ("", "{", "[]", json.dumps(manifest | {"schema": "candle-graph/bundle/2"})):
        (bundle / "bundle.json").write_text(text)
        assert "verification_failed" in gpuscope.error("verify", bundle)
    files = [*rest, first | {"sha256": first["sha256"].upper(), "later": 1}]
    (bundle / "bundle.json").write_text(json.dumps(manifest | {"files": files, "later": {}}))
    (bundle / "empty").mkdir()
    gpuscope.text("verify", bundle, "--semantic")


@pytest.mark.parametrize("kind", ["bundle", "profile_bundle"])
def test_semantic_tells_another_version_from_the_rest(gpuscope, request, kind):
    path = request.getfixturevalue(kind)
    report = (path / "report.md").read_text()
    older = report[: report.rindex(" ")] + " 0.0.1\n"
    (path / "report.md").write_text(older)
    reseal(path)
    gpuscope.text("verify", path, "--semantic")
    edit_json(path / "evidence.json", lambda packet: packet["gaps"].append("in other words"))
    reseal(path)
    assert "(derived_by_other_version)" in gpuscope.error("verify", path, "--semantic")
    gpuscope.text("overview", path)
    (path / "report.md").write_text(report)
    reseal(path)
    error = gpuscope.error("verify", path, "--semantic")
    assert "(semantic_mismatch)" in error
    assert "at gaps" in error


def test_nothing_is_overwritten(gpuscope, tmp_path, bundle):
    before = listing(bundle)
    (tmp_path / "empty").mkdir()
    (tmp_path / "dangling").symlink_to("nowhere")
    for name in ("b", "empty", "empty/", "dangling", "run.jsonl"):
        words = ["report", tmp_path / "run.jsonl", "--bundle", f"{tmp_path}/{name}"]
        assert "already_exists" in gpuscope.error(*words)
    assert (listing(bundle), os.listdir(tmp_path / "empty")) == (before, [])


def test_no_command_writes_into_a_bundle(gpuscope, tmp_path, bundle):
    trace, profile = tmp_path / "run.jsonl", write_kineto(small_program(), tmp_path)
    (tmp_path / "door").symlink_to(bundle)
    (tmp_path / "alias.md").symlink_to(bundle / "report.md")
    for output in ("b/x.json", "door/new/x.json", "new/../b/x.json", "b/../x.json", "alias.md"):
        assert "inside_bundle" in gpuscope.error("overview", bundle, "-o", output, cwd=tmp_path)
    for words in (
        ["analyze", profile, "-o", "x.json"],
        ["analyze", profile, "-d", "new"],
        ["diff", profile, profile, "-o", "x.json"],
        ["view", profile, "-o", "x.html"],
        ["view", trace, "-o", "x.html"],
        ["verify", ".", "-o", "x.json"],
        ["protocol", "-o", "x.json"],
        ["report", trace, "--bundle", "new/inner"],
        ["report", trace, "--bundle", "../c", "-o", "x.json"],
        ["report", trace, "--bundle", "../c", "-o", "../c/x.json"],
    ):
        assert "inside_bundle" in gpuscope.error(*words, cwd=bundle)
    assert is_sound(bundle)
    assert not any((bundle / "new").exists() or (tmp_path / n).exists() for n in ("c", "new"))


def test_another_programs_bundle_json_stops_only_publishing(gpuscope, tmp_path):
    profile = write_kineto(small_program(), tmp_path)
    (tmp_path / "bundle.json").write_text('{"entry": "index.js"}')
    gpuscope.text("analyze", profile, "-o", tmp_path / "out.json")
    assert "inside_bundle" in gpuscope.error("report", profile, "--bundle", tmp_path / "b")


def test_nsight_reports_are_kept_and_bound(gpuscope, tmp_path):
    contract = nsight_files.labels()
    files = {"r.nsys-rep": "raw", nsight_files.KERNELS: "Name,Total Time (ns)\ngemm,70\n"}
    files[nsight_files.MANIFEST] = nsight_files.manifest(files, contract)
    folder, path = nsight_files.save_folder(tmp_path / "reports", files), tmp_path / "b"
    words = ["report", nsight_files.save_trace(tmp_path / "t.jsonl", contract), "--nsight-dir"]
    gpuscope.text(*words, folder, "--bundle", path)
    answer = ask(gpuscope, "query", path, "--kind", "gpu-kernels")
    assert answer["input"]["gpu_identity_bound"]
    assert answer["result"]["rows"] == [{"name": "gemm", "total_ns": 70}]
    gpuscope.text("verify", path, "--semantic")
    assert "--nsight-dir" in gpuscope.error("view", path, "--nsight-dir", folder, "-o", "-")
    (folder / "inner").mkdir()
    assert "inner" in gpuscope.error(*words, folder, "--bundle", tmp_path / "c")
    assert "absent" in gpuscope.error(*words, tmp_path / "absent", "--bundle", tmp_path / "c")
    assert sorted(os.listdir(tmp_path)) == ["b", "reports", "t.jsonl"]


def test_bad_input_is_named_and_leaves_nothing(gpuscope, tmp_path):
    for name in ("bad.jsonl", "bad.sqlite"):
        (tmp_path / name).write_text("nonsense\n")
        error = gpuscope.error("report", tmp_path / name, "--bundle", tmp_path / "b")
        assert name in error
        assert ".tmp-" not in error
    assert len(os.listdir(tmp_path)) == 2
    trace = small_trace(tmp_path / "run.jsonl")
    gpuscope.error("report", trace, status=2)
    gpuscope.error("report", trace, "--bundle", tmp_path / "b", "--workload", "w", status=2)


@pytest.mark.parametrize("write", WRITERS)
def test_a_profile_is_published(gpuscope, tmp_path, write):
    trace, path = write(small_program(), tmp_path), tmp_path / "b"
    flags = ["--workload", "w", "--implementation", "i", "--pair", "p", "--capture-step", 3]
    done = gpuscope.run("report", trace, "--bundle", path, "--range", "round", *flags)
    assert "environment" in done.stderr
    assert json.loads(done.stdout)["schema"] == "gpuscope/publication/1"
    kept = f"recording/{trace.name}"
    names = ["evidence.json", kept, "report.md", "request.json", "run.json", "viewer.html"]
    assert [file["path"] for file in listing(path)] == names
    assert (path / kept).read_bytes() == trace.read_bytes()
    for name in set(names) - {kept}:
        assert str(tmp_path) not in (path / name).read_text()
    moved = path.rename(tmp_path / "it's moved")
    gpuscope.text("verify", moved, "--semantic", env={"SOURCE_DATE_EPOCH": "5"})
    assert gpuscope.text("import", moved) == (moved / "evidence.json").read_text()
    assert ask(gpuscope, "overview", moved / "run.json")["input"]["kind"] == "verified_bundle"
    direct = gpuscope.report(trace, "--range", "round")
    assert gpuscope.report(moved)["devices"] == direct["devices"]
    assert is_sound(moved)


def test_a_changed_sample_fails_semantic(gpuscope, profile_bundle):
    edit_json(profile_bundle / "run.json", lambda run: run.update(run_id="other"))
    reseal(profile_bundle)
    assert "run.json differs" in gpuscope.error("verify", profile_bundle, "--semantic")


def test_a_job_keeps_its_ranks_and_nothing_else(gpuscope, tmp_path):
    folder, path = tmp_path / "job", tmp_path / "rank7"
    folder.mkdir()
    files = jobs.write_job(jobs.train(ranks=3, steps=4)[0], folder)
    files[2].write_text("")
    (folder / "notes.txt").write_text("private")
    gpuscope.text("report", folder, "--bundle", path)
    assert sorted(os.listdir(path / "recording/job")) == [file.name for file in files]
    assert str(tmp_path) not in (path / "evidence.json").read_text()
    gpuscope.text("verify", path.rename(tmp_path / "b"), "--semantic")
    assert gpuscope.report(tmp_path / "b")["devices"] == gpuscope.report(folder)["devices"]


@pytest.mark.parametrize("name", ["run-trace-1", "profile-1"])
def test_the_first_formats_still_open(gpuscope, tmp_path, name):
    """Never make these again: they stand for the bundles that users have."""
    path = shutil.copytree(FIXTURES / name, tmp_path / name)
    gpuscope.text("verify", path)
    assert ask(gpuscope, "import", path) == json.loads((path / "evidence.json").read_text())
    assert ask(gpuscope, "overview", path)["health"]["structurally_valid"]
    gpuscope.text("summary", path)
    gpuscope.text("query", path, "--kind", "spans")
    gpuscope.text("view", path, "-o", "-")
    gpuscope.text("series", "--bundle", path)
    gpuscope.report(path)
