"""`view` on a run trace: its refusals, and the page's bounds. tests/viewer opens the page."""

import json
import re

import pytest
from run_traces import memory, meta, random_trace, save, span, terminal

SMALL = [meta(), *span("all", None, 0, 1000, measured=True), terminal(1000)]


def payload(html):
    return json.loads(re.search('id="cg-payload"[^>]*>(.*?)</script>', html).group(1))


def page(gpuscope, tmp_path, events, *words):
    return gpuscope.text("view", save(tmp_path / "t.jsonl", events), *words, "--output", "-")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("d/trace.jsonl --output new/folder/page", 0),
        ("d/trace.jsonl --output new/folder/page --nsight-dir missing", 0),
        ("d/trace.jsonl", 2),
        ("d/trace.jsonl --output new/folder/page --top-kernels 3", 2),
        ("d/trace.jsonl --output d/trace.jsonl", 2),
        ("d --output new/folder/page", 1),
        ("missing.jsonl --output new/folder/page", 1),
    ],
)
def test_exit_status(gpuscope, tmp_path, words, status):
    save(tmp_path / "d/trace.jsonl", SMALL)
    (tmp_path / "d/nsight").mkdir()
    assert gpuscope.run("view", *words.split(), cwd=tmp_path).returncode == status
    assert (tmp_path / "new/folder/page").exists() == (status == 0)


def test_protocol_lists_the_payloads_schema(gpuscope, tmp_path):
    listed = json.loads(gpuscope.text("protocol"))["schemas"]["viewer"]
    assert listed == payload(page(gpuscope, tmp_path, SMALL))["schema"] == "candle-graph/viewer/6"


def test_a_salvaged_trace_is_not_trusted(gpuscope, tmp_path):
    html = page(gpuscope, tmp_path, SMALL[:-1], "--salvage")
    assert "Not trusted: the capture failed" in html
    assert payload(html)["graph"] is None


def test_a_spike_among_many_changes_is_drawn_and_listed(gpuscope, tmp_path):
    events = [meta(), *span("all", None, 0, 10**6, measured=True)]
    for i in range(4000):
        size = 9000 if i == 3210 else 10
        events += [memory("alloc", "all", f"m{i}", 2 * i, size)]
        events += [memory("free", "all", f"m{i}", 2 * i + 1, size)]
    html = page(gpuscope, tmp_path, [*events, terminal(10**6)])
    assert "V24.8" in html  # 190 pixels hold 1.15 times the peak
    assert "<td>6,420<td>9.00 kB<td>+9.00 kB" in html
    assert "holds 500 of 8,000 rows" in html
    assert len(html) < 400_000


@pytest.mark.parametrize("seed", range(20))
def test_every_link_leads_somewhere(gpuscope, tmp_path, seed):
    trace = save(tmp_path / "t.jsonl", random_trace(seed))
    result = gpuscope.run("view", trace, "--output", "-")
    assert result.returncode == gpuscope.run("import", trace).returncode
    ids = re.findall(' id="([^"]*)"', result.stdout)
    assert len(ids) == len(set(ids))
    assert set(re.findall('href="#([^"]*)"', result.stdout)) <= set(ids)
