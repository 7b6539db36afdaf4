"""A simulated job, whose collectives begin when the last rank arrives. Times are nanoseconds."""

import dataclasses
import random

from reports import MS, US
from synthetic import Run
from writers import kineto_events, write_events

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
TRANSFER = 200 * US


def meet(runs, name=ALL_REDUCE, ns=TRANSFER, **details):
    """Returns how long each waits."""
    for run in runs:
        run.launch(name, 0, **details)
    latest = max(run.ops[-1].start for run in runs)
    for run in runs:
        op = run.ops[-1]
        op.end = run.free_at[op.device, op.stream] = latest + ns
    return [latest - run.ops[-1].start for run in runs]


def train(ranks=4, steps=8, gemm=lambda rank, step: MS, load=lambda rank, step: 0, groups=None):
    """Each step loads, computes and all-reduces. Returns the runs, and each one's waits by step."""
    runs, waits = [Run() for _ in range(ranks)], [[] for _ in range(ranks)]
    noise = random.Random(1)
    for step in range(steps):
        starts, pause = [run.now for run in runs], noise.randrange(300 * US)
        for rank, run in enumerate(runs):
            run.work(pause)
            with run.range("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"):
                run.work(US + load(rank, step))
            run.launch("gemm", gemm(rank, step))
            run.launch("relu", 50 * US)
        for group in groups or [range(ranks)]:
            for rank, wait in zip(group, meet([runs[r] for r in group])):
                waits[rank].append(wait)
        for run, start in zip(runs, starts):
            run.synchronize()
            end, run.now = run.now, start
            with run.range(f"ProfilerStep#{step}"):
                run.now = end
    return runs, waits


def on_clock(run, offset, drift=0.0, since=0):
    """The run as a host with another clock records it, from the time `since` on."""

    def moved(rows):
        def at(ns):
            return ns + offset + round(ns * drift)

        return [
            dataclasses.replace(row, start=at(row.start), end=at(row.end))
            for row in rows
            if row.start >= since
        ]

    return Run(calls=moved(run.calls), ops=moved(run.ops), spans=moved(run.spans))


def write_rank(run, path, rank, world, gpu="NVIDIA A100-SXM4-80GB", describe=lambda index: {}):
    """`describe` gives the arguments of each collective's kernel."""
    events = kineto_events(run)
    for index, row in enumerate(e for e in events if e["name"].startswith("nccl")):
        row["args"].update(describe(index))
    device = {"id": 0, "name": gpu, "computeMajor": 8, "computeMinor": 0, "numSms": 108}
    device["totalGlobalMem"] = 80 << 30
    info = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": world}}
    return write_events(path, events, deviceProperties=[device], **info)


def write_job(runs, folder, **options):
    return [
        write_rank(run, folder / f"worker{rank}.json", rank, len(runs), **options)
        for rank, run in enumerate(runs)
    ]
