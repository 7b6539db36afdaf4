"""The HTML file itself: where it goes, its policy and its size. tests/viewer opens it."""

import base64
import hashlib
import json
import re

import pytest
from conftest import ROOT
from reports import MS, US
from synthetic import Run, small_program
from writers import write_kineto

EXAMPLE = ROOT / "examples/synthetic-training.json"


def page(gpuscope, *words):
    return gpuscope.text("view", *words, "-o", "-")


def card(html, name):
    return re.search(f'<section class="scard" id="{name}".*?</section>', html, re.S).group()


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["view", EXAMPLE, "--output", "a.html"], "a.html"),
        (["view", EXAMPLE], "synthetic-training.html"),
        (["analyze", EXAMPLE, "-o", "a.htm"], "a.htm"),
        (["analyze", EXAMPLE, "--format", "html", "-o", "a"], "a.html"),
        (["analyze", EXAMPLE, "--format", "webview"], "synthetic-training.html"),
    ],
)
def test_one_page_by_every_way(gpuscope, tmp_path, words, name):
    assert gpuscope.text(*words, cwd=tmp_path) == ""
    assert (tmp_path / name).read_text() == page(gpuscope, EXAMPLE, "--threads", "1")


def test_a_diff_has_a_name_of_its_own(gpuscope, tmp_path):
    gpuscope.text("diff", EXAMPLE, EXAMPLE, "--format", "webview", cwd=tmp_path)

    assert "<h2>Time by cause</h2>" in (tmp_path / "diff_report.html").read_text()


def test_view_narrows_and_a_failure_leaves_no_file(gpuscope, tmp_path):
    trace = write_kineto(small_program(), tmp_path)

    assert "gemm" not in card(page(gpuscope, trace, "--window", "0:100us"), "hotspots")
    assert "no_match" in gpuscope.error("view", trace, "--range", "absent", cwd=tmp_path)
    assert list(tmp_path.iterdir()) == [trace]


def test_the_policy_allows_only_the_pages_own_script_and_style(gpuscope):
    html = page(gpuscope, EXAMPLE)

    def digest(pattern):
        text = re.search(pattern, html, re.S).group(1)
        return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()

    script, style = digest('<script type="module">(.*?)</script>'), digest("<style>(.*?)</style>")
    assert re.search('Policy" content="(.*?)"', html).group(1) == (
        f"default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


def test_the_payload_is_compact_and_cannot_end_its_element(gpuscope, tmp_path):
    name = '</script> "a  b\\" \u2028\\'
    run = Run()
    run.launch(name, MS)

    html = page(gpuscope, write_kineto(run, tmp_path))

    payload = re.search('id="cg-payload" type="application/json">(.*?)</script>', html).group(1)
    assert not re.search("[<>\u2028]", payload)
    assert json.dumps(name) in json.dumps(json.loads(payload))


def test_long_names_cost_rows_and_not_size(gpuscope, tmp_path):
    run = Run()
    for i in range(150):
        run.launch(f"void kernel{i}<{'Argument, ' * 80}int>(float*)", 50 * US + i)
    trace = write_kineto(run, tmp_path)

    html = page(gpuscope, trace)

    assert len(html.encode()) < 500_000
    assert 10 < card(html, "hotspots").count("<tr>") - 1 < 100
    assert card(page(gpuscope, trace, "--top-kernels", "3"), "hotspots").count("<tr>") - 1 == 3
    assert card(page(gpuscope, trace, "--top-kernels", "0"), "hotspots").count("<tr>") - 1 == 150


def test_many_steps_share_bars_and_keep_the_slow_one(gpuscope, tmp_path):
    run = Run()
    for step in range(600):
        with run.range(f"ProfilerStep#{step}"):
            run.launch("gemm", (3 * MS if step == 333 else MS) - 5 * US)
            run.synchronize()

    steps = card(page(gpuscope, write_kineto(run, tmp_path)), "steps")

    assert steps.count("<rect") == 120
    assert "<title>ProfilerStep#333: 3.00 ms</title>" in steps
    assert "the longest of 5 steps" in steps
