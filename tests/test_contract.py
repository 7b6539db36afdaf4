"""The report contract: every key in every format, the versions, the payload and the pragmas."""

import json
import re

import pytest
from jobs import train, write_job
from reports import pick
from test_limits import MS, amd, workload
from test_stalls import HEADER, ROWS

# Each top-level key of the JSON report, under the heading that shows it in the readable formats.
SECTIONS = {
    None: "schema schema_version verdict primary_bottleneck summary narrative "
    "llm_enhanced_explanation",
    "Recommendations": "recommendations",
    "Device time": "devices execution_breakdown time_breakdown interval_timeline",
    "Idle time by cause": "idle_causes",
    "Critical path": "critical_path",
    "Steps": "step_summary steps",
    "Hotspots": "hotspots",
    "Kernel categories": "kernel_categories",
    "Short kernels": "short_kernels",
    "Fusion candidates": "fusion_candidates",
    "Launch resources": "kernel_resources",
    "Warm-up": "warmup_issues",
    "Copies": "memory_analysis memsets copy_calls",
    "Unified memory": "unified_memory",
    "API calls": "api_overhead api_breakdown launch_delay",
    "Ranges": "ranges",
    "Operators": "operators",
    "GPU memory": "gpu_memory",
    "Device monitor": "device_samples",
    "Throttling": "thermal",
    "Hardware counters": "hardware_counters",
    "Roofline": "roofline",
    "Instruction stalls": "instruction_stalls att_trace thread_trace",
    "Source scan (tier 0)": "tier0_findings",
    "Changes against the baseline": "trace_diff",
    "Capture quality": "capture_quality warnings errors",
    "Recording": "metadata profiling_info totals",
}
SOURCE = """\
__global__ void work(float *a, int n) {
    for (int i = 0; i < 8; i++)
        a[i] += 1;
    for (int i = 0; i < n; i++)
        a[i] *= 2;
    #pragma unroll
    for (int i = 0; i < 4; i++)
        a[i] -= 1;
}
"""


def with_source(folder, counters, file="hot.hip", **options):
    (folder / "src" / file).parent.mkdir(parents=True)
    (folder / "src" / file).write_text(SOURCE)
    return workload(folder / "run", counters, **options), "--source-dir", folder / "src"


@pytest.fixture
def everything(tmp_path):
    (tmp_path / "stats_1.csv").write_text(HEADER + ROWS)
    return (*with_source(tmp_path, amd(fma=1e6, vector=0.8)), "--att-dir", tmp_path)


def test_every_key_is_in_every_format_in_order(gpuscope, everything):
    titles = [title for title in SECTIONS if title]
    everything = (*everything, "--baseline", everything[0])

    keys = list(gpuscope.report(*everything))
    text, markdown, html = (
        gpuscope.text(*everything, "--format", name, "-o", "-")
        for name in ("text", "markdown", "webview")
    )
    cards = re.findall(r'<section class="scard".*?>(?:<h2>(.+?)</h2>)?(.*?)</section>', html, re.S)

    assert keys == " ".join(SECTIONS.values()).split()
    for parts in (
        re.split(r"^(.+) ─+$", text, flags=re.M),
        re.split(r"^## (.+)$", markdown, flags=re.M),
    ):
        assert [title.replace("\\", "") for title in parts[1::2]] == titles
        assert all(body.strip() for body in parts[::2])
    assert [title for title, _ in cards] == ["", "Timeline", *titles]
    assert all(body.strip() for _, body in cards)


def test_a_job_has_its_two_sections_in_every_format(gpuscope, tmp_path):
    write_job(train()[0], tmp_path)

    keys = list(gpuscope.report(tmp_path))

    assert keys[keys.index("recommendations") + 1] == "ranks"
    assert keys[keys.index("copy_calls") + 1] == "communication"
    for name, heading in (
        ("text", r"^(.+) ─+$"),
        ("markdown", r"^## (.+)$"),
        ("webview", r"<h2>(?!Timeline)(.+)</h2>"),
    ):
        output = gpuscope.text(tmp_path, "--format", name, "-o", "-")
        titles = re.findall(heading, output, flags=re.M)
        assert titles[1] == "Ranks"
        assert titles[titles.index("Copies") + 1].startswith("Communication")


def test_the_highest_version_wins(gpuscope, tmp_path, everything):
    plain = with_source(tmp_path / "plain", {"SQ_WAVES": 1})

    versions = [
        gpuscope.report(*words)["schema_version"]
        for words in (plain[:1], plain, everything[:3], everything)
    ]

    assert versions == ["0.3.0", "0.3.1", "0.3.4", "0.4.0"]


def test_a_baseline_lifts_the_version_and_never_lowers_it(gpuscope, tmp_path, everything):
    plain = workload(tmp_path / "plain", {"SQ_WAVES": 1})

    versions = [
        gpuscope.report(run, "--baseline", plain)["schema_version"]
        for run in (plain, everything[0])
    ]

    assert versions == ["0.3.1", "0.3.4"]


def pragmas(recommendations):
    return [pick(r, "pragma_id", "suggestion") for r in recommendations if "subtype" in r]


def test_pragmas_are_anchored_at_their_loops(gpuscope, everything):
    report = gpuscope.report(*everything, "--advanced")

    assert pragmas(report["recommendations"]) == [
        ("clang_loop_unroll_full", "#pragma clang loop unroll(full) at hot.hip:2"),
        ("clang_loop_unroll_count", "#pragma clang loop unroll_count(4) at hot.hip:4"),
    ]
    assert pick(report["recommendations"][-1], "source_file", "source_line", "factor_sweep") == (
        "hot.hip",
        4,
        [2, 4, 8],
    )


@pytest.mark.parametrize("form", ["text", "markdown", "json", "webview"])
def test_pragmas_are_hidden_unless_asked_for(gpuscope, everything, form):
    words = (*everything, "--format", form, "-o", "-")

    shown = gpuscope.text(*words, env={"PERFXPERT_ADVANCED_RECS": "1"})

    assert "Loop Hint" not in gpuscope.text(*words)
    assert shown == gpuscope.text(*words, "--advanced")
    assert ('"subtype": "pragma"' if form == "json" else "MEDIUM [advanced]") in shown.replace(
        "\\", ""
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"registers": 256}, ["#pragma clang loop unroll(disable) at hot.hip:2"]),
        ({"file": "hot.cu"}, ["#pragma unroll at hot.cu:2"]),
        ({"others_ns": 25 * MS}, []),
        ({"file": "cache.triton/hot.hip"}, []),
        ({"name": "elsewhere"}, []),
    ],
)
def test_which_pragma(gpuscope, tmp_path, options, expected):
    report = gpuscope.report(*with_source(tmp_path, amd(), **options), "--advanced")

    assert [suggestion for _, suggestion in pragmas(report["recommendations"])] == expected


def test_the_payload_hides_nothing(gpuscope, everything):
    payload, report = (
        json.loads(gpuscope.text("payload", *everything)),
        gpuscope.report(*everything, "--advanced"),
    )

    assert payload.pop("recommendations_deterministic") == report["recommendations"]
    assert pick(payload.pop("hotspots")[0], "name", "total_duration", "percent_of_total") == (
        "work",
        2 * MS,
        100,
    )
    assert payload.pop("database_path") == report["metadata"]["database_file"]
    assert payload == {key: report.get(key) for key in payload}
    assert {"time_breakdown", "thread_trace", "tier0_findings", "roofline"} < set(payload)


def test_the_payload_has_null_for_what_is_absent(gpuscope, tmp_path):
    payload = json.loads(gpuscope.text("payload", workload(tmp_path, {"SQ_WAVES": 1})))

    assert pick(payload, "thread_trace", "tier0_findings", "roofline") == (None, None, None)
