"""Writes synthetic-training.json: a made-up PyTorch trace of a run that waits for its loader.

No GPU recorded it. Run it from anywhere: python3 examples/make_synthetic.py
"""

import json
from pathlib import Path

# Operator, kernel, microseconds, blocks.
LAYERS = [
    ("aten::cudnn_convolution", "synthetic_conv_fprop", 2100, 896),
    ("aten::cudnn_batch_norm", "synthetic_batch_norm", 420, 256),
    ("aten::relu_", "synthetic_relu", 180, 3136),
    ("aten::addmm", "synthetic_gemm", 650, 512),
    ("aten::mm", "synthetic_gemm_backward", 1100, 512),
    ("aten::convolution_backward", "synthetic_conv_wgrad", 3300, 896),
    ("aten::_foreach_add_", "synthetic_multi_tensor_apply", 240, 320),
]
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


class Recorder:
    def __init__(self) -> None:
        self.events: list[dict[str, object]] = []
        self.host = self.gpu = 1000
        self.correlation = 0

    def span(self, category: str, name: str, start: int, end: int, **args: object) -> None:
        owner = {"pid": 0, "tid": 7} if "stream" in args else {"pid": 100, "tid": 100}
        times = {"ts": start, "dur": end - start}
        self.events.append(
            {"ph": "X", "cat": category, "name": name, **owner, **times, "args": args}
        )

    def submit(
        self, call: str, category: str, name: str, micros: int, args: dict[str, object]
    ) -> None:
        self.correlation += 1
        start = max(self.gpu + 2, self.host + 12)
        self.gpu = start + micros
        returned = self.gpu if category == "gpu_memcpy" else self.host + 8
        self.span("cuda_runtime", call, self.host, returned, correlation=self.correlation)
        self.span(
            category,
            name,
            start,
            self.gpu,
            device=0,
            stream=7,
            correlation=self.correlation,
            **args,
        )
        self.host = returned

    def step(self, number: int) -> None:
        began = self.host
        self.host += 14000 + 300 * (number % 3)
        self.span("user_annotation", LOADER, began, self.host)
        self.submit(
            "cudaMemcpyAsync",
            "gpu_memcpy",
            "Memcpy HtoD (Pageable -> Device)",
            1900,
            {"bytes": 19267584},
        )
        for operator, kernel, micros, blocks in LAYERS:
            entered = self.host
            self.host += 25
            launch = {
                "grid": [blocks, 1, 1],
                "block": [256, 1, 1],
                "registers per thread": 64,
                "shared memory": 0,
            }
            self.submit("cudaLaunchKernel", "kernel", kernel, micros, launch)
            self.host += 5
            self.span("cpu_op", operator, entered, self.host)
        self.span("user_annotation", f"ProfilerStep#{number}", began, self.host)


def main() -> None:
    recorder = Recorder()
    for number in range(1, 6):
        recorder.step(number)
    gpu = {"id": 0, "name": "Synthetic GPU", "computeMajor": 8, "computeMinor": 0, "numSms": 108}
    events = ",\n".join(json.dumps(event) for event in recorder.events)
    head = f'"schemaVersion": 1, "deviceProperties": [{json.dumps(gpu)}]'
    text = f'{{{head}, "traceEvents": [\n{events}\n]}}\n'
    Path(__file__).with_name("synthetic-training.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
