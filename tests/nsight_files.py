"""Folders of Nsight reports, and the run traces that they are evidence about."""

import csv
import hashlib
import io
import json
import random

import run_traces

KINDS = ["gpu-status", "gpu-correlation", "gpu-kernels", "gpu-phases", "gpu-attribution-gaps"]
KERNELS = "r_cuda_gpu_kern_sum.csv"
RANGES = "r_nvtx_gpu_proj_trace.csv"
OPERATIONS = "r_cuda_gpu_trace.csv"
MANIFEST = "capture-manifest.json"


def labels(required=("load", "fwd", "bwd"), gpu=("fwd", "bwd"), cpu=("load",)):
    return {
        "required_semantic_labels": list(required),
        "gpu_expected_semantic_labels": list(gpu),
        "cpu_only_semantic_labels": list(cpu),
    }


def save_trace(path, contract):
    events = [run_traces.meta(contract), *run_traces.span("all", None, 0, 1000, measured=True)]
    for i, label in enumerate(contract["required_semantic_labels"]):
        events += run_traces.span(label, "all", i, 1)
    return run_traces.save(path, [*events, run_traces.terminal(1000)])


def as_bytes(content):
    if isinstance(content, dict):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def artifact(name, content):
    data = as_bytes(content)
    return {"path": name, "size_bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def manifest(files, contract):
    return {
        "schema": "candle-graph/nsight-capture/1",
        "run": {"id": "run-1"},
        "correlation": {"id": "model/1"},
        "tool": {"name": "nsys", "version": "2026.1"},
        "commands": ["nsys profile ./train"],
        "hardware": {"devices": ["A100"]},
        "source_revisions": {"train": "abc", "model": "def"},
        **json.loads(json.dumps(contract)),
        "artifacts": [artifact(*item) for item in files.items()],
    }


def save_folder(folder, files):
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(as_bytes(content))
    return folder


KEY_COLUMNS = [
    (["CorrId", "Correlation ID", "corr-id"], ["1", "2"]),
    (["Device", "Device ID"], ["A100 (0)", "A100 (0)", ""]),
    (["Ctx", "Context", "context/id"], ["1", "1", "1", " 1"]),
    (["Strm", "Stream", "Stream ID"], ["7", "8"]),
]
BAD_NUMBERS = ["-1", "x", "inf", "NaN", "1e30", "18446744073709551616", "1 2", "0x1", "", "0"]
BREACHES = [
    lambda m: m.update(schema="other/1"),
    lambda m: m["run"].update(id="run-2"),
    lambda m: m["correlation"].update(id="model/2"),
    lambda m: m["required_semantic_labels"].extend(["twice", "twice"]),
    lambda m: m["gpu_expected_semantic_labels"].extend(m["required_semantic_labels"][:1]),
    lambda m: m.update(labels(m["required_semantic_labels"], m["required_semantic_labels"], [])),
    lambda m: m.update(labels(m["required_semantic_labels"] * 2, [], [])),
    lambda m: m["cpu_only_semantic_labels"].append("extra"),
    lambda m: m["artifacts"].extend(m["artifacts"][-1:]),
    lambda m: m.update(artifacts=m["artifacts"][1:]),
    lambda m: m["artifacts"].append(artifact("../trace.jsonl", "")),
    lambda m: m["artifacts"].append(artifact("absent", "")),
    lambda m: [a.update(size_bytes=2**64 - 1) for a in m["artifacts"][:1]],
    lambda m: [a.update(sha256="0" * 64) for a in m["artifacts"][-1:]],
    lambda m: [a.update(sha256=a["sha256"].upper()) for a in m["artifacts"]],
    lambda m: [a.update(path="./" + a["path"]) for a in m["artifacts"][:1]],
    lambda m: m.update(hardware={"host": "node", "other": 1}, extra=[{}]),
    lambda m: m["run"].update(started_at="2026-01-01"),
    lambda m: m.pop("tool", None),
    lambda m: m.update(commands=[1]),
]


class Drawing:
    """A contract and a folder from a seed, with few distinct times and names so that ties are
    common."""

    def __init__(self, seed):
        self.random = r = random.Random(seed)
        self.is_tidy = r.random() < 0.4
        required = [f"step/{i}" for i in range(r.choice([0, 1, 3, 3, 5, 120]))]
        cut = r.randint(0, len(required))
        self.contract = labels(required, *r.choice([([], []), (required[:cut], required[cut:])]))
        is_split = self.contract["cpu_only_semantic_labels"]
        self.expected = required[:cut] if is_split else required
        self.base = r.choice([0, 0, 10**12, 2**64 - 3000])
        self.operations = []
        self.files = {} if r.random() < 0.1 else {"r.nsys-rep": "report"}
        for report in ["cuda_gpu_kern_sum", "cuda_api_sum", "cuda_gpu_mem_time_sum"]:
            self.add(report, self.summary)
        self.add("cuda_gpu_trace", self.timeline)
        self.add("nvtx_gpu_proj_trace", self.projection)
        extras = {"status.txt": "x\nreason=no GPU\n", "z.nsys-rep": "", "um_sum.csv": "a\n"}
        self.files |= {name: text for name, text in extras.items() if r.random() < 0.3}
        if r.random() < 0.8:
            written = manifest(self.files, self.contract)
            for breach in r.sample(BREACHES, r.choice([0, 0, 0, 1, 1, 2, 4])):
                breach(written)
            self.files[MANIFEST] = written if r.random() < 0.95 else json.dumps(written)[:-1]

    def add(self, report, draw):
        r = self.random
        for prefix in r.sample("abc", r.choice([1] if self.is_tidy else [0, 0, 1, 1, 1, 2, 3])):
            header, rows = draw()
            if not self.is_tidy and rows and r.random() < 0.15:
                row = r.choice(rows)
                row[r.randrange(len(row))] = r.choice(BAD_NUMBERS)
            if not self.is_tidy and r.random() < 0.05:
                header[r.randrange(len(header))] = "Other"
            text = io.StringIO()
            quoting = r.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
            writer = csv.writer(text, quoting=quoting, lineterminator=r.choice(["\n", "\r\n"]))
            writer.writerows([header, *rows])
            self.files[f"{prefix}_{report}.csv"] = r.choice(["", "", "\ufeff\n"]) + text.getvalue()

    def count(self, limit):
        return self.random.choice([0, 1, 4, 30, 60, limit, limit + 1, limit + 150])

    def name(self):
        odd = ["", " pad\u00a0", 'f<"a", b>', "two\r\nlines", "é"]
        return self.random.choice([*odd, *[f"k{self.random.randrange(200)}"] * 10])

    def number(self, value):
        forms = [f"{value:,}", f" +{value} ", f"{value}.75", f"{value}e0"] if value < 2**53 else []
        return self.random.choice([str(value)] * 8 + forms)

    def summary(self):
        r = self.random
        header = [r.choice(["Name", "Operation", " kernel name", "Range"]), "Total Time (ns)"]
        header += r.sample(["Instances", "Num Calls", "Avg (ns)", "MINIMUM_NS", "Max (ns)"], 3)
        header += r.choice([[], ["Category"]])
        rows = [
            [self.name(), *(self.number(r.randrange(40) * 777) for _ in header[1:])]
            for _ in range(self.count(100))
        ]
        return header, [row[: r.choice([2, 4, 9, 9, 9])] for row in rows]

    def keyed(self, chosen):
        """Values for the chosen key columns, by column; a ragged row lacks the last ones."""
        kept = chosen[: self.random.choice([0, 1, *[4] * 10])]
        return {key: self.random.choice(KEY_COLUMNS[key][1]) for key in kept}

    def timeline(self):
        r = self.random
        chosen = r.sample(range(4), r.choice([1, 4, 4, 4]))
        header = [
            "Name",
            r.choice(["Start (ns)", "start"]),
            r.choice(["Duration (ns)", "Dur (ns)"]),
        ]
        rows = []
        for _ in range(self.count(500)):
            start, length = self.base + r.randrange(300) * 10, r.choice([1, 10, 10, 25, 400])
            name, keys = self.name(), self.keyed(chosen)
            rows.append([name, self.number(start), self.number(length), *keys.values()])
            self.operations += [(start, start + length, keys)] if name else []
        return header + [r.choice(KEY_COLUMNS[key][0]) for key in chosen], rows

    def projection(self):
        r = self.random
        chosen = r.sample(range(4), r.choice([0, 1, 1, 2, 4]))
        header = [
            "Name",
            *r.choice([["Orig Start (ns)", "Orig Duration (ns)"], ["Start", "Dur ns"]]),
        ]
        header += ["Projected Start (ns)", "Proj Dur (ns)", "NumGPUOps"]
        names = list(self.expected)
        if not self.is_tidy:
            others = self.contract["required_semantic_labels"][-3:]
            names = names[r.randrange(2) :] + [
                r.choice([self.name(), self.name(), *others]) for _ in range(self.count(500))
            ]
        rows = []
        for name in names:
            start, length = self.base + r.randrange(300) * 10, r.choice([1, 10, 300, 2000])
            keys = self.keyed(chosen)
            joined = sum(
                max(start, first) < min(start + length, last) and keys.items() <= its.items()
                for first, last, its in self.operations
            )
            declared = r.choice(["", joined + 1, *[joined] * 10])
            rows.append([name, r.randrange(50), 5, start, length, declared, *keys.values()])
        return header + [r.choice(KEY_COLUMNS[key][0]) for key in chosen], rows
