"""Message sizes and communicators from the payloads of NCCL's NVTX ranges."""

import random
import struct

import pytest
from nccl_files import BYTES, FORMS, ID, RANKS, Calls
from reports import pick
from writers import edit

WORLD, HALF = 0xFEDCBA9876543210, 0x1111
each_form = pytest.mark.parametrize("form", FORMS)


def collectives(gpuscope, path, *keys):
    rows = gpuscope.report(path)["communication"]["collectives"]
    return [pick(row, *keys) for row in sorted(rows, key=lambda row: row["start_ns"])]


def sizes(gpuscope, path):
    return [size for _, size in collectives(gpuscope, path, "op_type", "msg_bytes")]


def one_all_reduce(domain="NCCL"):
    calls = Calls(domain)
    calls.call("ncclAllReduce", {ID: WORLD, BYTES: 4096}, launches=True)
    return calls


@each_form
def test_100_mb_in_1_ms_on_four_ranks(gpuscope, tmp_path, form):
    calls = Calls()
    calls.call("ncclCommInitRankConfig", {ID: WORLD, RANKS: 4, "Rank": 3})
    for name in ("AllReduce", "Broadcast", "Reduce", "Send"):
        calls.call("nccl" + name, {ID: WORLD, BYTES: 100_000_000}, launches=True)
    for name in ("AllGather", "ReduceScatter", "AlltoAll"):
        calls.call("nccl" + name, {ID: WORLD, BYTES: 25_000_000}, launches=True)
    path = calls.write(tmp_path, form)

    assert collectives(gpuscope, path, "op_type", "effective_bw_gbps") == [
        ("AllReduce", 150),
        ("Broadcast", 100),
        ("Reduce", 100),
        ("SendRecv", 100),
        ("AllGather", 75),
        ("ReduceScatter", 75),
        ("AllToAll", 75),
    ]
    assert set(collectives(gpuscope, path, "msg_bytes", "ranks", "ranks_assumed", "group")) == {
        (100_000_000, 4, False, "0xfedcba9876543210")
    }
    assert gpuscope.report(path)["metadata"]["world_size"] is None


@each_form
def test_without_an_id_no_communicator_is_tied(gpuscope, tmp_path, form):
    calls = Calls()
    calls.call("ncclCommInitRank", {"Rank": 1, RANKS: 4})
    calls.call("ncclBroadcast", {"Bytes": 5_000_000_000, "Root": 0}, launches=True)
    calls.call("ncclAllGather", {BYTES: 64}, launches=True)

    assert collectives(gpuscope, calls.write(tmp_path, form), "msg_bytes", "ranks", "group") == [
        (5_000_000_000, None, None),
        (None, None, None),
    ]


@each_form
@pytest.mark.parametrize(
    ("communicator", "said", "ranks"),
    [
        (HALF, [("ncclCommSplit", 8)], None),
        (HALF, [("ncclCommSplit", 8), ("ncclCommDestroy", 4)], 4),
        (HALF, [("ncclCommInitRank", 8), ("ncclCommAbort", 4), ("ncclCommDestroy", 4)], None),
        (HALF, [("ncclCommInitRank", -1)], None),
        (0, [("ncclCommInitRank", 8)], None),
    ],
)
def test_a_communicators_size(gpuscope, tmp_path, form, communicator, said, ranks):
    calls = Calls()
    calls.call("ncclAllReduce", {ID: communicator, BYTES: 64}, launches=True)
    for name, count in said:
        calls.call(name, {ID: communicator, RANKS: count})

    assert collectives(gpuscope, calls.write(tmp_path, form), "msg_bytes", "ranks") == [(64, ranks)]


@each_form
@pytest.mark.parametrize(
    ("steps", "size"),
    [
        (["AllReduce"], 64),
        (["AllReduce", "AllReduce"], None),
        (["AllReduce", "unreadable"], None),
        (["Send", "Recv"], None),
        (["GroupStart", "AllReduce", "GroupEnd", "AllReduce"], None),
    ],
)
def test_a_group_has_a_size_only_if_one_call_made_it(gpuscope, tmp_path, form, steps, size):
    calls = Calls()
    for step in ["GroupStart", *steps]:
        if step == "unreadable":
            calls.call("ncclAllReduce", {"Elements": 16})
        else:
            calls.call("nccl" + step, None if "Group" in step else {ID: WORLD, BYTES: 64})
    calls.call("ncclGroupEnd", launches=True)

    assert sizes(gpuscope, calls.write(tmp_path, form)) == [size]


@each_form
def test_another_librarys_payloads_are_not_read(gpuscope, tmp_path, form):
    assert sizes(gpuscope, one_all_reduce("other").write(tmp_path, form)) == [None]


def test_a_domain_whose_name_is_not_recorded(gpuscope, tmp_path):
    path = edit(
        one_all_reduce().write(tmp_path, "blobs"), "DELETE FROM NVTX_EVENTS WHERE start = 1"
    )

    assert sizes(gpuscope, path) == [4096]


@pytest.mark.parametrize("form", ["native", "blobs"])
@pytest.mark.parametrize(
    ("kind", "offset", "flags"),
    [(20, 8, 0), (22, 9, 0), (22, -8, 0), (22, (1 << 32) + 8, 0), (22, 0, 0), (22, 8, 2)],
)
def test_an_entry_that_is_not_understood(gpuscope, tmp_path, form, kind, offset, flags):
    calls = one_all_reduce()
    calls.schemas[0][1][1] = [BYTES, kind, offset, flags]

    assert sizes(gpuscope, calls.write(tmp_path, form)) == [None]


@pytest.mark.parametrize("form", ["native", "blobs"])
@pytest.mark.parametrize("data", [b"", bytes(15), b"\xff" * 16, bytes(9000)], ids=len)
def test_data_that_does_not_fit(gpuscope, tmp_path, form, data):
    calls = one_all_reduce()
    calls.ranges[0].data = data

    assert sizes(gpuscope, calls.write(tmp_path, form)) == [None]


@pytest.mark.parametrize("library", ["", "ALTER TABLE NVTX_EVENTS ADD made AS (1);"])
@pytest.mark.parametrize(
    ("header", "size"),
    [
        ((1, 1 << 24, 16, 32), 4096),
        ((2, 1 << 24, 16, 32), None),
        ((1, 77, 16, 32), None),
        ((1, 1 << 24, 17, 32), None),
        ((1, 1 << 24, -1, 32), None),
        ((1, 1 << 24, 16, 40), None),
        ((1,), None),
    ],
)
def test_a_blobs_header(gpuscope, tmp_path, library, header, size):
    calls = one_all_reduce()
    blob = struct.pack(f"<{len(header)}q", *header) + calls.ranges[0].data
    change = f"UPDATE NVTX_EVENTS SET binaryData = x'{blob.hex()}' WHERE end; {library}"

    assert sizes(gpuscope, edit(calls.write(tmp_path, "blobs"), change)) == [size]


@pytest.mark.parametrize(
    "text",
    [
        "[1]",
        '{"Bytes":64',
        '{"Bytes":',
        '{"Bytes":-1}',
        '{"Bytes":6.4e1}',
        '{"Bytes":[64]}',
        '{"Bytes":18446744073709551680}',
        '{"Bytes":64,"Bytes":32}',
        '{"Bytes":64}{"Bytes":32}',
    ],
)
def test_json_that_is_not_understood(gpuscope, tmp_path, text):
    change = f"UPDATE NVTX_EVENTS SET jsonText = '{text}' WHERE end"

    assert sizes(gpuscope, edit(one_all_reduce().write(tmp_path, "json"), change)) == [None]


@pytest.mark.parametrize(("offset", "size"), [(8, 4096), (4, None)])
def test_an_export_does_not_say_whose_schema_is_whose(gpuscope, tmp_path, offset, size):
    calls = one_all_reduce()
    calls.schemas.append((1 << 24, [[ID, 18, 0, 0], [BYTES, 22, offset, 0]], 16))

    assert sizes(gpuscope, calls.write(tmp_path, "blobs")) == [size]


def test_a_native_report_does(gpuscope, tmp_path):
    report = one_all_reduce().report()
    report.pid = 200
    report.schema(3, 1 << 24, [[BYTES, 22, 0, 0]], 8)

    assert sizes(gpuscope, report.write(tmp_path)) == [4096]


def test_two_payloads_on_one_range_are_not_read(gpuscope, tmp_path):
    calls = one_all_reduce()
    report = calls.report()
    payloads = report.events[1][102][8][9]
    payloads.append(payloads[0])

    assert sizes(gpuscope, report.write(tmp_path)) == [None]


def test_random_bytes_in_a_native_payload_or_schema(gpuscope, tmp_path):
    report, chance = one_all_reduce().report(), random.Random(1)
    event = report.events[1]
    for size in range(300):
        noise = chance.randbytes(size % 40)
        value = chance.choice([noise, {9: noise}, {9: {1: 1 << 24, 2: noise[:15]}}])
        report.events.append({**event, 102: {**event[102], 2: 5, 10: 6, 8: value}})
        report.schemas.append({1: 1, 2: chance.choice([noise, {4: noise}])})

    assert sizes(gpuscope, report.write(tmp_path)) == [4096]
