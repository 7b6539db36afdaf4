"""protocol, overview, summary, query and import, as a program would use them on a run trace."""

import json
import subprocess

import pytest
from run_traces import gradient, gradient_contract, meta, save, span, stats, tensor, terminal

TOP = span("top", None, 0, 100, measured=True)


@pytest.fixture
def trace(tmp_path):
    body = [stats("top", label) for label in ("loss/a", "other", "loss/b", "loss/a")]
    body += [tensor("top", "t", label="weight"), gradient("w", "present")]
    return save(tmp_path / "run/trace.jsonl", [meta(), *TOP, *body, terminal(100)])


def result(gpuscope, path, words):
    return json.loads(gpuscope.text("query", path, "--kind", *words.split()))["result"]


def test_filter_and_then_page(gpuscope, trace):
    page = result(gpuscope, trace, "tensor-stats --label-prefix loss/ --limit 1 --offset 1")
    assert [row["label"] for row in page.pop("rows")] == ["loss/b"]
    counts = {"total": 4, "matched": 3, "displayed": 1, "offset": 1, "next_offset": 2}
    assert page == counts | {"truncated": True}
    assert result(gpuscope, trace, "labels --label loss/a")["rows"][0]["events"] == 2
    assert result(gpuscope, trace, "gradients --label r/w")["matched"] == 1
    assert result(gpuscope, trace, "spans")["edges"] is None
    assert result(gpuscope, trace, "spans --all")["edges"] == []


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("nonsense", 2),
        ("labels --limit 0", 2),
        ("labels --limit 1001", 2),
        ("labels --all --offset 0", 2),
        ("labels --label a --label-prefix b", 2),
        ("memory --all", 1),
        ("heaviest --label a", 1),
    ],
)
def test_refusals(gpuscope, trace, words, status):
    gpuscope.error("query", trace, "--kind", *words.split(), status=status)


def test_a_failed_capture_has_no_graph_and_fails_the_gate(gpuscope, tmp_path):
    path = save(tmp_path / "run.jsonl", [meta(), TOP[0], stats("top", "x"), terminal(0, "crash")])
    assert "needs the graph" in gpuscope.error("query", path, "--kind", "spans")
    assert result(gpuscope, path, "labels")["total"] == 1
    gate = gpuscope.run("summary", path, "--require-valid")
    assert (gate.returncode, json.loads(gate.stdout)["summary"]) == (1, None)
    assert "capture_complete" in gate.stderr


def test_input_forms_and_output(gpuscope, trace, tmp_path):
    gpuscope.text("overview", trace.parent, "-o", tmp_path / "new/look")
    text = (tmp_path / "new/look").read_text()
    assert text == json.dumps(json.loads(text), indent=2, sort_keys=True) + "\n"
    assert json.loads(text)["input"]["trace_path"] == str(trace)
    assert "replace the input" in gpuscope.error("import", trace.parent, "-o", trace, status=2)
    (trace.parent / "nsight").mkdir()
    assert "--nsight-dir" in gpuscope.error("overview", trace)
    gpuscope.text("overview", trace, "--nsight-dir", trace.parent / "nsight")
    (trace.parent / "bundle.json").write_text("{}")
    assert "bundle" in gpuscope.error("overview", trace.parent)


def test_next_queries_run_as_printed(gpuscope, tmp_path):
    path = save(tmp_path / "cut short.jsonl", [meta(), TOP[0]])
    link = tmp_path / "cargo-candle-graph"
    link.symlink_to(gpuscope.path)
    look = subprocess.check_output([link, "candle-graph", "overview", path, "--salvage"])
    for suggestion in json.loads(look)["next_queries"]:
        assert suggestion["argv"][0] == str(link)
        assert "rows" in json.loads(subprocess.check_output(suggestion["argv"]))["result"]


def test_the_overview_of_a_large_model_stays_small(gpuscope, tmp_path):
    members = {f"layers.{i}.attention.weight": "all" for i in range(2000)}
    contract = gradient_contract(members, {"all": ("active", 1)})
    head = meta({"gradients": "complete", "gradient_contract": contract})
    body = [gradient(key, "present") for key in members]
    body += [e for i in range(6) for e in span(str(i), "top", i, 1, name="kernel<" * 999)]
    path = save(tmp_path / "run.jsonl", [head, *TOP, *body, terminal(100)])
    text = gpuscope.text("overview", path)
    assert len(text.encode()) < 16000
    assert json.loads(text)["shortened"]["expected"]["total"] == 2000


def test_protocol(gpuscope):
    protocol = json.loads(gpuscope.text("protocol"))
    assert protocol["schemas"]["query"] == "candle-graph/trace-query/7"
    assert protocol["tool"]["package"] == "gpuscope"
    assert {"query", "analyze"} <= {command["name"] for command in protocol["commands"]}
