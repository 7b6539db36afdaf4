"""Unified-memory migrations and page faults."""

import json
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from corpus import CORPUS, needs_corpus
from reports import MS, US, advice, issues, pick, words
from synthetic import ORIGIN, Run
from writers import add_table, write_nsys, write_rocpd

PROCESS = 1 << 48 | 100 << 24
TO_GPU, TO_HOST, BETWEEN_GPUS = 11, 12, 13
PREFETCH, FAULT, SPECULATIVE, EVICTION = 1, 2, 3, 4
PAGE, BASE = 4096, 0x7F0000000000
CONTRACT = ("paging_events", "cross_die_bytes", "page_faults", "estimated_penalty_ns")
T4 = CORPUS / "nvidia/nsys-sqlite/2023.2_t4_unified_memory.sqlite"


def two_kernels():
    """They run from 5 to 1005 µs, and from 2010 to 3010 µs."""
    run = Run()
    for name in ("first", "second"):
        with run.range(name):
            run.launch(name, 1 * MS)
            run.synchronize()
        run.work(1 * MS)
    return run


def during(start_us, us):
    return {"start": ORIGIN + start_us * US, "end": ORIGIN + (start_us + us) * US}


def migration(start_us, us, kind, cause, pages=1, first_page=0, device=0):
    return during(start_us, us) | {
        **{"deviceId": device, "globalPid": PROCESS, "copyKind": kind, "migrationCause": cause},
        **{"bytes": pages * PAGE, "virtualAddress": BASE + first_page * PAGE},
    }


def nsys_trace(folder, migrations=(), gpu_faults=(), cpu_faults=(), run=None):
    path = write_nsys(run or two_kernels(), folder)
    gpu = [
        during(start_us, us) | {"globalPid": PROCESS, "deviceId": 0, "numberOfPageFaults": count}
        for start_us, us, count in gpu_faults
    ]
    cpu = [{"start": ORIGIN + at_us * US, "globalPid": PROCESS} for at_us in cpu_faults]
    with closing(sqlite3.connect(path)) as db, db:
        add_table(db, "CUPTI_ACTIVITY_KIND_MEMCPY", list(migrations))
        add_table(db, "CUDA_UM_GPU_PAGE_FAULT_EVENTS", gpu)
        add_table(db, "CUDA_UM_CPU_PAGE_FAULT_EVENTS", cpu, ["start", "globalPid"])
    return path


def paging(gpuscope, *arguments):
    """The operation's JSON, which is also the report's section."""
    answer = json.loads(gpuscope.text("paging", *arguments, "--format", "json"))
    assert answer == gpuscope.report(*arguments)["unified_memory"]
    return answer


def sizes(rows):
    return {key: pick(row, "count", "total_bytes") for key, row in rows.items()}


def test_migrations_by_direction_and_cause(gpuscope, tmp_path):
    moves = [
        migration(100, 10, TO_GPU, FAULT),
        migration(110, 30, TO_GPU, SPECULATIVE, pages=15),
        migration(1200, 50, TO_HOST, PREFETCH, pages=16),
        migration(2100, 5, BETWEEN_GPUS, FAULT, pages=2),
    ]

    answer = paging(gpuscope, nsys_trace(tmp_path, moves))

    assert pick(answer, *CONTRACT) == (4, 2 * PAGE, None, 45 * US)
    assert pick(answer, "migrated_bytes", "migration_time_ns") == (34 * PAGE, 95 * US)
    assert (answer["on_demand"]["count"], answer["prefetches"]["count"]) == (3, 1)
    assert sizes(answer["by_direction"]) == {
        "Host-to-Device": (2, 16 * PAGE),
        "Device-to-Host": (1, 16 * PAGE),
        "Device-to-Device": (1, 2 * PAGE),
    }
    assert sizes(answer["by_cause"]) == {
        "prefetch": (1, 16 * PAGE),
        "page_fault": (2, 3 * PAGE),
        "speculative": (1, 15 * PAGE),
    }
    [line] = answer["recommendations"]
    assert line.startswith("Prefetch to the GPU with `cudaMemPrefetchAsync`")


def test_a_fault_and_the_migration_that_serves_it_count_once(gpuscope, tmp_path):
    path = nsys_trace(
        tmp_path,
        [migration(120, 10, TO_GPU, FAULT), migration(1500, 7, TO_HOST, FAULT)],
        gpu_faults=[(100, 400, 25), (2100, 300, 5)],
        cpu_faults=[1490, 1600],
    )

    answer = paging(gpuscope, path)

    assert pick(answer, "page_faults", "gpu_page_faults", "cpu_page_faults") == (32, 30, 2)
    assert answer["estimated_penalty_ns"] == (400 + 300 + 7) * US


def test_faults_hidden_inside_kernels_get_a_recommendation(gpuscope, tmp_path):
    run = Run()
    run.launch("stalls", 1 * MS)

    report = gpuscope.report(nsys_trace(tmp_path, gpu_faults=[(100, 500, 9)], run=run))

    found = advice(report, "Memory Transfer")
    assert pick(found, "max_saved_ns", "max_speedup") == (500 * US, 2)
    assert pick(report["unified_memory"], *CONTRACT) == (None, None, 9, 500 * US)


def test_nothing_recorded_is_null_and_a_plain_copy_is_no_paging(gpuscope, tmp_path):
    run = two_kernels()
    run.copy("HtoD", 1 << 31, 100 * MS)

    answer = paging(gpuscope, nsys_trace(tmp_path, run=run))

    assert pick(answer, "has_data", *CONTRACT) == (False, None, None, None, None)
    assert answer["recommendations"] == ["No migration or page fault is recorded."]


def test_managed_memory_without_records_says_how_to_get_them(gpuscope, tmp_path):
    run = two_kernels()
    run.call("MallocManaged", 10 * US)

    [line] = paging(gpuscope, write_rocpd(run, tmp_path))["recommendations"]

    assert "rocprofv3 --kfd-trace" in line


def test_prefetches_alone_cost_no_penalty(gpuscope, tmp_path):
    answer = paging(gpuscope, nsys_trace(tmp_path, [migration(1200, 50, TO_GPU, PREFETCH)]))

    assert answer["estimated_penalty_ns"] == 0
    assert answer["recommendations"][0].startswith("Nothing to change")


def test_back_and_forth_goes_by_address(gpuscope, tmp_path):
    """Pages 0-3 go to the GPU three times. Pages 2-3 come back three times, and 0-1 once."""
    moves = [migration(100 + 20 * i, 5, TO_GPU, FAULT, pages=4) for i in range(3)]
    moves += [migration(110 + 20 * i, 5, TO_HOST, FAULT, pages=2, first_page=2) for i in range(3)]
    moves += [migration(200, 5, TO_HOST, FAULT, pages=2)]

    answer = paging(gpuscope, nsys_trace(tmp_path, moves))

    assert answer["back_and_forth"] == {
        "distinct_bytes": 2 * PAGE,
        "migrated_bytes": 12 * PAGE,
        "max_round_trips": 3,
    }
    assert "goes back and forth" in answer["recommendations"][-1]


@pytest.mark.parametrize(
    ("move", "said"),
    [
        (migration(100, 5, TO_HOST, EVICTION), "fits in GPU memory"),
        (migration(100, 5, BETWEEN_GPUS, PREFETCH, pages=1 << 18), "Partition"),
        (migration(100, 5, TO_HOST, 99), "Unless the program does so already"),
    ],
)
def test_advice_follows_the_cause(gpuscope, tmp_path, move, said):
    [line] = paging(gpuscope, nsys_trace(tmp_path, [move]))["recommendations"]

    assert said in line


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--range", "first"], (1, 0, 3, 20 * US)),
        (["--range", "second"], (2, 0, 0, 70 * US)),
        (["--window", "1100us:1900us"], (1, 0, 1, 20 * US)),
        (["--window", "500us:600us"], (0, 0, 0, 0)),
        (["--device", "1"], (1, 0, 1, 40 * US)),
    ],
)
def test_narrowing(gpuscope, tmp_path, flags, expected):
    moves = [
        migration(100, 10, TO_GPU, FAULT),
        migration(1500, 20, TO_HOST, FAULT),
        migration(2100, 30, TO_GPU, FAULT),
        migration(2100, 40, TO_GPU, FAULT, device=1),
    ]
    path = nsys_trace(tmp_path, moves, gpu_faults=[(95, 20, 3)], cpu_faults=[1490])

    assert pick(paging(gpuscope, path, *flags), *CONTRACT) == expected


def kfd_trace(folder, records):
    """Agent 1 is the CPU, and 2 and 3 are GPUs."""
    path = write_rocpd(two_kernels(), folder)
    with closing(sqlite3.connect(path)) as db, db:
        for i, (category, operation, time, fields) in enumerate(records, 1000):
            texts = [(i, category), (-i, f"ROCPROFILER_{category}_{operation}")]
            data = json.dumps({"kfd": {key: str(value) for key, value in fields.items()}})
            event = {"id": i, "category_id": i, "stack_id": 0, "correlation_id": 0, "extdata": data}
            region = {"pid": 100, **time, "event_id": i, "tid": 100, "name_id": -i}
            db.executemany("INSERT INTO rocpd_string_a VALUES (?, ?)", texts)
            add_table(db, "rocpd_event_a", [event])
            add_table(db, "rocpd_region_a", [region])
    return path


def moved(source, target, pages, error=0):
    ends = {"start_address": BASE, "end_address": hex(BASE + pages * PAGE)}
    return {**ends, "src_agent_id": source, "dst_agent_id": target, "error_code": error}


UNPAIRED = [
    ("KFD_EVENT_PAGE_FAULT", "START_READ_FAULT", during(100, 0), {"agent_id": 2}),
    ("KFD_EVENT_PAGE_MIGRATE", "PAGEFAULT_GPU", during(150, 0), moved(1, 2, 8)),
    ("KFD_EVENT_PAGE_MIGRATE", "END", during(450, 0), moved(1, 2, 8)),
    ("KFD_EVENT_PAGE_FAULT", "END_PAGE_MIGRATED", during(600, 0), {"agent_id": 2}),
]


def test_kfd_records(gpuscope, tmp_path):
    paired = [
        ("KFD_PAGE_FAULT", "READ_FAULT_MIGRATED", during(100, 500), {"agent_id": 2}),
        ("KFD_PAGE_MIGRATE", "PAGEFAULT_GPU", during(150, 300), moved(1, 2, 8)),
        ("KFD_PAGE_MIGRATE", "PAGEFAULT_CPU", during(1100, 40), moved(2, -1, 1)),
        ("KFD_PAGE_MIGRATE", "PREFETCH", during(1200, 60), moved(2, 3, 4)),
        ("KFD_PAGE_MIGRATE", "PREFETCH", during(1300, 60), moved(1, 2, 4, error=-12)),
        ("KFD_QUEUE", "EVICT_SVM", during(1400, 60), {"agent_id": 2}),
    ]
    path = kfd_trace(tmp_path, UNPAIRED + paired)

    answer, report = paging(gpuscope, path), gpuscope.report(path)

    assert pick(answer, *CONTRACT) == (3, 4 * PAGE, 1, 540 * US)
    assert sizes(answer["by_direction"]) == {
        "Host-to-Device": (1, 8 * PAGE),
        "Device-to-Host": (1, PAGE),
        "Device-to-Device": (1, 4 * PAGE),
    }
    assert "1 migration that ended in an error" in words(answer["notes"])
    assert advice(report, "Memory Transfer")["max_saved_ns"] == 540 * US
    assert "hipMemPrefetchAsync" in words(report["recommendations"])
    assert (len(report["devices"]), issues(report)["page_events"]) == (1, 10)


def test_unpaired_kfd_records_give_counts_and_no_time(gpuscope, tmp_path):
    answer = paging(gpuscope, kfd_trace(tmp_path, UNPAIRED))

    assert pick(answer, *CONTRACT) == (1, 0, 1, None)
    assert pick(answer, "migrated_bytes", "migration_time_ns") == (8 * PAGE, None)


@needs_corpus
def test_a_real_trace(gpuscope):
    with closing(sqlite3.connect(f"file:{T4}?immutable=1", uri=True)) as db:
        rows = db.execute(
            "SELECT copyKind, migrationCause, virtualAddress, bytes, start, end"
            " FROM CUPTI_ACTIVITY_KIND_MEMCPY ORDER BY start"
        ).fetchall()
    visits = {TO_GPU: Counter(), TO_HOST: Counter()}
    busy_ns = busy_until = 0
    for kind, cause, address, size, start, end in rows:
        if cause != PREFETCH and end > busy_until:
            busy_ns, busy_until = busy_ns + end - max(start, busy_until), end
        visits[kind].update(range(address, address + size, PAGE))
    trips = {page: n for page, n in (visits[TO_GPU] & visits[TO_HOST]).items() if n > 1}

    answer = paging(gpuscope, T4)

    assert pick(answer, "paging_events", "migrated_bytes", "page_faults") == (735, 77_348_864, None)
    assert answer["estimated_penalty_ns"] == busy_ns
    assert answer["prefetches"]["total_bytes"] == sum(row[3] for row in rows if row[1] == PREFETCH)
    assert answer["back_and_forth"] == {
        "distinct_bytes": len(trips) * PAGE,
        "migrated_bytes": sum(visits[TO_GPU][p] + visits[TO_HOST][p] for p in trips) * PAGE,
        "max_round_trips": max(trips.values()),
    }
    for form in ("text", "markdown"):
        assert "735, moving 77.3 MB (77,348,864 bytes)" in gpuscope.text(T4, "--format", form)


@needs_corpus
def test_the_totals_of_nsys_stats(gpuscope):
    answer = paging(gpuscope, CORPUS / "nvidia/nsys-csv/2022.4_multi_report_stdout.csv")

    assert pick(answer, *CONTRACT) == (445 + 290, 0, None, 3945621 + 3412416)
    assert answer["migrated_bytes"] == 39_526_000 + 37_822_000
    assert pick(answer, "on_demand", "prefetches", "back_and_forth") == (None, None, None)
    assert "rounded" in words(answer["notes"])
