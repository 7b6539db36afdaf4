"""Flags, output formats and where output goes."""

import json
import os
import pty
import re
import subprocess
import sys

import pytest
from conftest import ROOT
from reports import US
from synthetic import Run
from writers import WRITERS, write_kineto

EXAMPLE = ROOT / "examples/synthetic-training.json"


def test_the_first_screen_answers(gpuscope):
    screen = "\n".join(gpuscope.text(EXAMPLE).splitlines()[:24])

    assert "Verdict: Starved by the data loader" in screen
    assert re.search(r"^█+▒+░+", screen, re.MULTILINE)
    assert re.search(r"^1\. .*num_workers.*\n.*\n2\. .*\n(.*\n)+3\. ", screen, re.MULTILINE)


def test_text_and_markdown_have_the_same_sections(gpuscope):
    text = re.findall(r"^(.+) ─+$", gpuscope.text(EXAMPLE), re.MULTILINE)

    assert text == re.findall(
        r"^## (.+)$", gpuscope.text(EXAMPLE, "--format", "markdown"), re.MULTILINE
    )
    assert {"Hotspots", "Idle time by cause", "Steps", "Copies", "Capture quality"} < set(text)


def test_the_ways_to_name_an_input_agree(gpuscope):
    assert (
        gpuscope.text(EXAMPLE)
        == gpuscope.text("analyze", "-i", EXAMPLE)
        == gpuscope.text("analyze", f"--input={EXAMPLE}")
    )


@pytest.mark.parametrize("write", WRITERS)
def test_output_is_the_same_for_any_thread_count_and_locale(gpuscope, tmp_path, write):
    run = Run()
    for index in range(9000):
        run.launch(f"k{index % 13}", (index % 17) * US, stream=index % 3, device=index % 2)
        run.work(index % 5 * US)
    path = write(run, tmp_path)

    outputs = {
        gpuscope.text(path, "--format", "json", "--threads", n, env={"LC_ALL": locale})
        for n, locale in ((1, "C"), (7, "de_DE.UTF-8"))
    }

    assert len(outputs) == 1
    assert (
        json.loads(outputs.pop())["metadata"]["analysis_timestamp"] == "2023-11-14T22:13:20+00:00"
    )


@pytest.mark.parametrize(
    ("flags", "name", "start"),
    [
        (["-o", "r.json"], "r.json", "{"),
        (["-o", "r.md"], "r.md", "# "),
        (["-o", "r", "--format", "json"], "r.json", "{"),
        (["-d", "new/folder"], "new/folder/synthetic-training.txt", "synthetic"),
        (["-d", "out", "-o", "r", "--format", "markdown"], "out/r.md", "# "),
    ],
)
def test_output_files(gpuscope, tmp_path, flags, name, start):
    result = gpuscope.run(EXAMPLE, *flags, cwd=tmp_path)

    assert (result.returncode, result.stdout, result.stderr) == (0, "", f"gpuscope: wrote {name}\n")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / name]
    assert (tmp_path / name).read_text().startswith(start)


@pytest.mark.parametrize("flags", [["-o", "trace.json"], ["-d", ".", "--format", "json"]])
def test_a_report_never_replaces_its_input(gpuscope, tmp_path, flags):
    (tmp_path / "trace.json").write_bytes(EXAMPLE.read_bytes())

    assert "would replace the input" in gpuscope.error("trace.json", *flags, status=2, cwd=tmp_path)
    assert (tmp_path / "trace.json").read_bytes() == EXAMPLE.read_bytes()


def test_a_failed_write_is_an_error_and_a_closed_pipe_is_not(gpuscope):
    read_end, write_end = os.pipe()
    os.close(read_end)

    result = gpuscope.run(EXAMPLE, stdout=write_end)

    os.close(write_end)
    assert (result.returncode, result.stderr) == (0, "")
    assert "No space left" in gpuscope.error(EXAMPLE, "-o", "/dev/full")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([], "no input"),
        (["analyze"], "no input"),
        (["analyse", EXAMPLE], "did you mean `gpuscope analyze`"),
        ([EXAMPLE, "--top-kernel", "3"], "did you mean --top-kernels"),
        ([EXAMPLE, "--top-kernels", "-3"], "a whole number"),
        ([EXAMPLE, "--min-duration", "nan"], "a number"),
        ([EXAMPLE, "--range"], "needs a value"),
        ([EXAMPLE, "--format", "yaml"], "choose text, json, markdown, webview or html"),
        ([EXAMPLE, "--window", "1:2"], "with their units"),
        ([EXAMPLE, "--window", "2s:1s"], "does not end after"),
        ([EXAMPLE, "--step-marker", "("], "--step-marker"),
    ],
)
def test_wrong_usage(gpuscope, words, expected):
    assert expected in gpuscope.error(*words, status=2)


def test_help_version_and_schema(gpuscope):
    flags = re.findall(r"--[a-z-]+", gpuscope.text("analyze", "--help"))

    assert {
        "--range",
        "--window",
        "--device",
        "--step-marker",
        "--top-kernels",
        "--min-duration",
    } < set(flags)
    assert "analyze" in gpuscope.text("--help")
    assert re.fullmatch(r"gpuscope \d+\.\d+\.\d+\n", gpuscope.text("--version"))
    assert gpuscope.text("schema") == (ROOT / "schemas/analysis.schema.json").read_text()


def test_names_stay_text(gpuscope, tmp_path):
    name = "\x1b[2Jx|`<script>`|[a](b)\n# y\u202e"
    run = Run()
    with run.range(name):
        run.launch(name, 50 * US)
    path = write_kineto(run, tmp_path)
    markdown = gpuscope.text(path, "--format", "markdown")
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", markdown, flags=re.DOTALL)

    assert gpuscope.report(path)["ranges"][0]["name"] == name
    assert not re.search("[\x1b\u202e]", gpuscope.text(path) + markdown)
    assert not re.search(r"<script|\[a\]\(b\)|^# y", prose, re.MULTILINE)
    row = next(line for line in markdown.splitlines() if line.startswith("| 50.0 µs | 50.0 µs"))
    assert len(re.findall(r"(?<!\\)\|", row)) == 7


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_colour_only_on_a_terminal(gpuscope, no_colour, coloured):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [gpuscope.path, EXAMPLE], stdout=terminal, env={"TERM": "xterm", "NO_COLOR": no_colour}
    ):
        output = b""
        while b"Bottleneck class" not in output:
            output += os.read(screen, 65536)
    os.close(terminal)
    os.close(screen)

    assert (b"\x1b[" in output) == coloured
    assert "\x1b" not in gpuscope.text(EXAMPLE)


def test_a_slow_read_shows_progress_on_a_terminal(gpuscope):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [gpuscope.path, "/dev/stdin"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env={"TERM": "xterm"},
    ) as process:
        os.set_blocking(screen, False)
        process.stdin.write(b'{"schemaVersion": 1, "traceEvents": [')
        shown = b""
        for _ in range(20_000):  # until it has been reading for long enough to say so
            process.stdin.write(b" " * (1 << 20))
            try:
                shown = os.read(screen, 4096)
                break
            except BlockingIOError:
                continue
        process.stdin.write(b"]}")
    os.close(terminal)
    os.close(screen)

    assert b"gpuscope: reading" in shown


def test_the_layer_check_finds_an_include_that_points_the_wrong_way(tmp_path):
    for folder, used in (("analysis", "read"), ("render", "trace"), ("workflow", "read")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.c").write_text(f'#include "{used}/y.h"\n')

    result = subprocess.run(
        [sys.executable, ROOT / "scripts/check_layers.py", tmp_path], capture_output=True, text=True
    )

    assert re.findall(r"\w+ may not use \w+", result.stderr) == [
        "analysis may not use read",
        "render may not use trace",
    ]
    assert result.returncode == 1
