"""Collectives: their sizes, bus bandwidth and overlap. Factors are those of nccl-tests."""

import json

import pytest
from corpus import CORPUS, needs_corpus
from jobs import ALL_REDUCE, write_rank
from reports import MS, US, pick
from synthetic import Run, small_program
from writers import edit, event, kineto_events, write_events, write_kineto, write_rocpd

GENERIC = "ncclDevKernel_Generic_1(ncclDevKernelArgsStorage<4096ul>)"


def one_collective(name=GENERIC):
    run = Run()
    run.launch(name, MS)
    return run


def described(name, elements=25_000_000, ranks=4):
    sizes = {"In msg nelems": elements // ranks, "Out msg nelems": elements, "dtype": "Float"}
    return {"Collective name": name, "Group size": ranks, **sizes}


def only(report):
    (collective,) = report["communication"]["collectives"]
    return collective


@pytest.mark.parametrize(
    ("name", "op_type", "gbps", "label"),
    [
        ("allreduce", "AllReduce", 150, "fair"),
        ("_allgather_base", "AllGather", 75, "poor"),
        ("reduce_scatter_tensor_coalesced", "ReduceScatter", 75, "poor"),
        ("all_to_allv", "AllToAll", 75, "poor"),
        ("broadcast", "Broadcast", 100, "poor"),
        ("send", "SendRecv", 100, "poor"),
    ],
)
def test_100_mb_in_1_ms_on_four_a100(gpuscope, tmp_path, name, op_type, gbps, label):
    path = write_rank(one_collective(), tmp_path / "t", 0, 8, describe=lambda _: described(name))

    row = only(gpuscope.report(path))

    assert pick(row, "op_type", "msg_bytes", "ranks") == (op_type, 100_000_000, 4)
    assert pick(row, "effective_bw_gbps", "peak_bw_gbps", "efficiency_label") == (gbps, 300, label)
    assert row["efficiency_pct"] == pytest.approx(gbps / 3, abs=0.01)


def test_across_nodes_the_peak_is_unknown_until_given(gpuscope, tmp_path):
    message = described("allreduce", ranks=16)
    path = write_rank(one_collective(), tmp_path / "t", 0, 16, describe=lambda _: message)

    plain, given = gpuscope.report(path), gpuscope.report(path, "--peak-link-gbps", 250)

    assert pick(only(plain), "peak_bw_gbps", "topology_hint") == (None, "multi-node")
    assert pick(only(given), "efficiency_pct", "efficiency_label") == (75, "good")


def test_an_unknown_size_stays_unknown(gpuscope, tmp_path):
    report = gpuscope.report(write_kineto(one_collective(ALL_REDUCE), tmp_path))

    keys = "op_type", "msg_bytes", "effective_bw_gbps", "efficiency_label", "ranks"
    assert pick(only(report), *keys) == ("AllReduce", None, None, "unknown", None)
    assert report["communication"]["summary"]["capture_incomplete"]
    assert report["schema_version"] == "0.3.2"


def test_absent_without_collectives(gpuscope, tmp_path):
    path = write_kineto(small_program(), tmp_path)

    assert "communication" not in gpuscope.report(path)
    assert json.loads(gpuscope.text("payload", path))["communication"] is None


def test_exposed_and_hidden_time(gpuscope, tmp_path):
    run = one_collective()
    run.launch("gemm", 250 * US, stream=8)
    run.launch("gemm", 500 * US, device=1)

    report = gpuscope.report(write_kineto(run, tmp_path))

    summary = report["communication"]["summary"]
    assert pick(summary, "exposed_ns", "overlapped_ns", "overlap_pct") == (750 * US, 250 * US, 25)
    assert only(report)["overlap_ratio"] == 25


@pytest.mark.parametrize(
    ("category", "name", "arguments", "expected"),
    [
        ("cpu_op", "record_param_comms", described("allreduce", 1000), ("AllReduce", 4000, False)),
        ("user_annotation", "nccl:all_reduce", {}, ("AllReduce", None, True)),
        (
            "user_annotation",
            "nccl:_all_gather_base",
            {"Input Dims": [[10, 20]], "Input type": ["long int"]},
            ("AllGather", 200 * 8 * 4, True),
        ),
        (
            "cpu_op",
            "_C_custom_ar::all_reduce",
            {"Input Dims": [[], [8, 64], [8, 64]], "Input type": ["Scalar", *["c10::Half"] * 2]},
            ("AllReduce", 1024, True),
        ),
    ],
)
def test_the_host_describes_a_kernel(gpuscope, tmp_path, category, name, arguments, expected):
    run = one_collective()
    around = event(category, name, run.calls[0].start - US, run.now + US, **arguments)
    events, info = [around, *kineto_events(run)], {"rank": 0, "world_size": 4}

    report = gpuscope.report(write_events(tmp_path / "t.json", events, distributedInfo=info))

    assert pick(only(report), "op_type", "msg_bytes", "ranks_assumed") == expected


@pytest.mark.parametrize("is_grouped", [False, True])
def test_an_rccl_call_gives_the_size_and_its_kernel_the_time(gpuscope, tmp_path, is_grouped):
    for rank in range(2):
        run = Run()
        run.call("GroupStart", US)
        run.call("AllGather", US)
        if is_grouped:
            run.call("GroupEnd", US)
        run.launch(GENERIC, MS, device=rank)
        run.calls[-2].end = run.now + US
        path = write_rocpd(run, tmp_path, pid=100 + rank, suffix=f"_{rank}")
        edit(
            path,
            f"""UPDATE rocpd_string_{rank} SET string = 'nccl' || substr(string, 4)
                WHERE string LIKE 'hipGroup%' OR string = 'hipAllGather';
            CREATE TABLE rocpd_arg_{rank} (event_id, name, value);
            INSERT INTO rocpd_arg_{rank}
                VALUES (2, 'sendcount', '16000000'), (2, 'datatype', '9')""",
        )

    row = gpuscope.report(path)["communication"]["collectives"][0]

    # Two ranks of bf16; two MI300X share one link of 64 GB/s.
    assert pick(row, "op_type", "msg_bytes", "duration_ns") == ("AllGather", 64_000_000, MS)
    assert pick(row, "effective_bw_gbps", "peak_bw_gbps", "efficiency_pct") == (32, 64, 50)


@needs_corpus
@pytest.mark.parametrize("name", ["a100-ddp-nccl-rank0of2", "b200-llm-eager-rank0of8"])
def test_real_collectives(gpuscope, name):
    expected = json.loads((CORPUS / f"pytorch/{name}.expected.json").read_text())

    summary = gpuscope.report(CORPUS / f"pytorch/{name}.json.gz")["communication"]["summary"]

    assert pick(summary, "op_count", "total_ns", "overlapped_ns") == pick(
        expected["devices"][0], "comm_launches", "comm_union_ns", "comm_overlapped_by_compute_ns"
    )
    assert summary["unsized_count"] == 0
