"""Reading run traces, and their health. Figures are worked out by hand, or are candle-graph's."""

import json

import pytest
from run_traces import (
    gradient,
    gradient_contract,
    interval,
    memory,
    meta,
    op,
    random_trace,
    save,
    span,
    stats,
    tensor,
    terminal,
)

TOP = span("top", None, 0, 100, measured=True)


def packet(gpuscope, tmp_path, *body, head=None, reason=None):
    events = [head or meta(), *TOP, *body, terminal(2**64 - 1, reason)]
    return json.loads(gpuscope.text("import", save(tmp_path / "run.jsonl", events)))


def codes(document):
    issues = document["health"]["issues"]
    return [issue["code"] for issue in issues if not issue["code"].endswith("_absent")]


def call(source, target, duration):
    ends = {"from_span": source, "to_span": target, "host_duration_ns": duration}
    return {"kind": "edge", "edge_kind": "call", **ends}


def data(source, target):
    return {"kind": "edge", "edge_kind": "data", "from_tensor": source, "to_tensor": target}


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b'{"kind":"span_end","id":"top",}', "not valid JSON"),
        (b'{"kind":"span_end","id":"top"} x', "not valid JSON"),
        (b'{"kind":"span_end","id":"\xff"}', "not UTF-8"),
        (b'{"kind":"span_end","id":"top","x":"\\ud800"}', "bad escape"),
        (b'{"kind":"span_end","id":"top","x":' + b"[" * 9999 + b"}", "nested too deeply"),
        (b'{"kind":"Span_end"}', '"kind" must be span_start,'),
        (b'{"kind":"span_end"}', '"id" is missing'),
        (b'{"kind":"span_end","id":"top","id":"top"}', '"id" is given twice'),
        (b'{"kind":"span_end","id":"top","duration_ns":1.0}', "whole number"),
        (b'{"kind":"span_end","id":"top","duration_ns":null}', "whole number"),
        (b'{"kind":"span_end","id":"top","duration_ns":18446744073709551616}', "whole number"),
        (b'{"kind":"span_end","id":"other"}', "has not started"),
        (TOP[0], "starts a second time"),
        (meta(), "a second meta"),
        (stats("top", "\u2003"), "blank"),
        (stats("top", "x", elements=5), "the shape holds 4"),
        (stats("top", "x", shape=[2**63, 2]), "more than 2^64-1"),
        (stats("top", "x", non_finite=5), "above"),
        (stats("top", "x", rms=-1), "negative"),
        (terminal(0) | {"reason": "why"}, "takes no reason"),
        (terminal(0, " "), "needs a reason"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_parse_failure_names_its_line(gpuscope, tmp_path, line, fault):
    path = save(tmp_path / "run.jsonl", [meta(), TOP[0]])
    line = line if isinstance(line, bytes) else json.dumps(line).encode()
    path.write_bytes(path.read_bytes() + b"\r\n" + line + b"\n")
    for flags in ([], ["--salvage"]):
        error = gpuscope.error("overview", path, *flags)
        assert "line 4: " in error
        assert fault in error


@pytest.mark.parametrize(
    ("events", "fault"),
    [
        (TOP, "line 1: the first event must be meta"),
        ([meta(schema="candle-graph/trace/8")], "line 1: the schema"),
        ([meta(schema="candle-graph/trace/9"), stats("top", "x")], "line 2: tensor_stats needs"),
        ([meta(), *TOP, TOP[1]], 'line 4: span "top" ends a second time'),
        ([meta(), *TOP, terminal(99)], "line 4: the terminal is at 99 ns"),
        ([meta(), terminal(0), TOP[0]], "line 3: nothing may follow"),
    ],
)
def test_the_order_of_events(gpuscope, tmp_path, events, fault):
    assert fault in gpuscope.error("import", save(tmp_path / "run.jsonl", events))


@pytest.mark.parametrize(
    ("tail", "place"), [(b"", "after line 3"), (b'{"a":"\xc3', "inside line 4")]
)
def test_salvage(gpuscope, tmp_path, tail, place):
    path = save(tmp_path / "run.jsonl", [meta(), TOP[0], op("top", "add", 5, 10)])
    path.write_bytes(path.read_bytes() + tail)
    error = gpuscope.error("summary", path)
    assert place in error
    assert "--salvage" in error
    summary = json.loads(gpuscope.text("summary", path, "--salvage"))
    assert codes(summary) == ["capture_failed", "open_span"]
    assert (summary["health"]["coverage"]["operations"], summary["summary"]) == (1, None)


def test_any_text_survives_and_sorts_bytewise(gpuscope, tmp_path):
    names = ["a", "a\0", "a\0b", "a\x01", "aaaaaaaaa1", "aaaaaaaaa2", "é", "\U0001f600"]
    body = [event for name in reversed(names) for event in span(name, "top", 0, 1)]
    nodes = packet(gpuscope, tmp_path, *body)["graph"]["spans"]
    assert [node["id"] for node in nodes] == sorted([*names, "top"])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (span("b", None, 0, 1, measured=True), "root_count measurement_count"),
        (span("b", "ghost", 0, 1)[:1], "open_span unknown_parent"),
        (span("b", "top", 50, 51), "child_outside_parent"),
        (span("b", "b", 0, 1) + span("c", "b", 0, 1), "span_cycle span_cycle"),
        ([interval("ghost", 0, 0)], "unknown_span empty_device_interval"),
        ([op("top", "add", 90, 11), op("top", "add", 90, 10)], "operation_outside_span"),
        ([memory("free", "top", "m", 101, 8)], "memory_outside_span unpaired_free"),
        (
            [{"kind": "device_memory", "timestamp_ns": 0, "device": "d"}],
            "empty_device_memory_sample",
        ),
        ([call("top", "ghost", 0)], "unknown_call_edge_span"),
        ([call("top", "top", 1)], "call_edge_hierarchy_mismatch call_edge_duration_mismatch"),
        ([data("", "t"), data("t", "t")], "empty_data_edge_endpoint unknown_data_edge_tensor"),
        (
            [memory("alloc", "top", "m", 1, size) for size in (8, 9, 8)],
            "allocation_size_mismatch duplicate_allocation retained_allocations",
        ),
        (
            [gradient("w", "missing", event_id=""), gradient("", "zero", event_id="", norm=-0.0)],
            "empty_gradient_event_id empty_gradient_event_id empty_gradient_parameter_key "
            "duplicate_gradient_event_id gradient_state_norm_inconsistent",
        ),
    ],
)
def test_health(gpuscope, tmp_path, body, expected):
    document = packet(gpuscope, tmp_path, *body)
    assert codes(document) == expected.split()
    assert "graph" not in document
    assert document["capabilities"]["outer_wall_time"]["level"] == "invalid"


@pytest.mark.parametrize(
    ("rule", "states", "expected"),
    [
        (("active", 1), "present zero", ""),
        (("active", 2), "present zero", "active_family_below_minimum"),
        (("active", 1), "present non_finite", "family_non_finite"),
        (("active", 1), "present", "manifest_missing_key"),
        (("active", 1), "present zero zero", "manifest_undeclared_key"),
        (("active", 3), "present present", "contract_invalid"),
        (("inactive", 0), "missing zero", "inactive_family_leakage"),
        (("data_conditional", 2), "zero missing", ""),
        (("data_conditional", 2), "present zero", "conditional_family_below_minimum"),
    ],
)
def test_gradient_contract(gpuscope, tmp_path, rule, states, expected):
    contract = gradient_contract({"a": "f", "b": "f"}, {"f": rule})
    head = meta({"gradients": "complete", "gradient_contract": contract})
    body = [gradient(key, state) for key, state in zip("abc", states.split(), strict=False)]
    document = packet(gpuscope, tmp_path, *body, head=head)
    assert codes(document) == [f"gradient_{code}" for code in expected.split()]
    level = document["capabilities"]["gradient_coverage"]["level"]
    assert level == ("invalid" if expected else "complete")


def test_label_faults_only_warn_in_a_failed_capture(gpuscope, tmp_path):
    head = meta({"required_semantic_labels": ["top", "x"], "cpu_only_semantic_labels": ["top"]})
    faults = ["required_semantic_label_cardinality", "incomplete_semantic_label_partition"]
    complete = packet(gpuscope, tmp_path, head=head)
    failed = packet(gpuscope, tmp_path, head=head, reason="crash")
    assert (codes(complete), complete["health"]["structurally_valid"]) == (faults, False)
    assert (codes(failed)[1:], failed["health"]["structurally_valid"]) == (faults, True)


def test_time_memory_and_activations(gpuscope, tmp_path):
    document = packet(
        gpuscope,
        tmp_path,
        *span("a", "top", 10, 40, span_kind="op"),
        *span("b", "top", 30, 40),
        op("a", "matmul", 10, 25, output="h", device="cuda:0"),
        memory("alloc", "a", "h", 20, 2**63, category="activation"),
        memory("free", "b", "h", 60, 2**63),
        memory("alloc", "b", "g", 60, 7),
        interval("a", 0, 9),
        interval("a", 6, 7, stream_id="1"),
    )
    a, b, top = document["graph"]["spans"][:3]
    assert [node["host_self_time_ns"] for node in (a, b, top)] == [15, 40, 40]
    assert (top["peak_live_bytes"], top["residual_bytes"], a["residual_bytes"]) == (2**63, 7, 2**63)
    assert "allocated_bytes" not in top  # The memory events are not declared complete.
    assert document["timing"]["device_clocks"][0]["busy_ns"] == 13
    [made] = document["activations"]["operations"]
    assert (made["id"], made["logical_byte_nanoseconds"]) == ("a", str(40 * 2**63))


@pytest.mark.parametrize("name", ["top/op/0", "tensor/t"])
def test_two_nodes_with_one_id(gpuscope, tmp_path, name):
    body = [op("top", "add", 0, 1), tensor("top", "t"), *span(name, "top", 0, 1)]
    path = save(tmp_path / "run.jsonl", [meta(), *TOP, *body, terminal(100)])
    assert name in gpuscope.error("overview", path)


@pytest.mark.parametrize("is_cycle", [False, True])
def test_a_very_deep_tree(gpuscope, tmp_path, is_cycle):
    depth = 50_000
    body = span("0", str(depth - 1) if is_cycle else "top", 0, 100)
    for i in range(1, depth):
        body += [*span(str(i), str(i - 1), 0, 100), memory("alloc", str(i), f"m{i}", i % 99, 1)]
    path = save(tmp_path / "run.jsonl", [meta(), *TOP, *body, terminal(100)])
    if is_cycle:
        assert json.loads(gpuscope.text("overview", path))["health"]["error_count"] == depth
    else:
        page = json.loads(gpuscope.text("query", path, "--kind", "spans", "--label", "10"))
        assert page["result"]["rows"][0]["peak_live_bytes"] == depth - 10


@pytest.mark.parametrize("seed", range(15))
def test_span_peaks_equal_a_plain_sweep(gpuscope, tmp_path, seed):
    document = json.loads(gpuscope.text("import", save(tmp_path / "r.jsonl", random_trace(seed))))
    nodes = {node["id"]: node for node in document.get("graph", {}).get("spans", [])}
    under = {name: [] for name in nodes}
    for life in document["memory"].get("logical", {}).get("lifetimes", []) if nodes else []:
        name = life["allocation_span_id"]
        while name:
            times = range(life["start_timestamp_ns"], life.get("end_timestamp_ns", 9999))
            under[name].append((times, life["bytes"]))
            name = nodes[name]["parent_id"]
    for name, node in nodes.items():
        instants = range(node["start_ns"], node["start_ns"] + node["host_total_time_ns"])
        live = [sum(size for times, size in under[name] if at in times) for at in instants]
        assert node.get("peak_live_bytes", 0) == max(live, default=0)
