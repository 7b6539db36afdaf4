"""Arithmetic and traffic estimated from the shapes that PyTorch records."""

import gzip
import json
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
from corpus import CORPUS, each_file, needs_corpus
from reports import US, pick
from writers import event, write_events

FLOAT, HALF, BF16, FP8 = "float", "c10::Half", "c10::BFloat16", "c10::Float8_e4m3fn"


@dataclass
class Tensor:
    sizes: list
    type: str = BF16
    strides: list | None = None


def t(*sizes, type=BF16, strides=None):
    dense = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return Tensor(list(sizes), type, dense if strides is None else strides)


def recorded(argument):
    """Its sizes, type, strides and value."""
    if isinstance(argument, Tensor):
        return argument.sizes, argument.type, argument.strides, ""
    if argument is None:
        return [], "", [], ""
    return [], "ScalarList" if isinstance(argument, list) else "Scalar", [], str(argument)


def operator(name, *arguments, at=(100, 200), old=False):
    keys = ("Input Dims", "Input type", "Input Strides", "Concrete Inputs")[: 2 if old else 4]
    args = {key: [recorded(a)[i] for a in arguments] for i, key in enumerate(keys)}
    return event("cpu_op", f"aten::{name}", at[0] * US, at[1] * US, **args)


def launch(at=150, us=10, name="gemm", device=0):
    """A launch call and its kernel, which starts 1 ms later."""
    start = (at + 1000) * US
    return [
        event("cuda_runtime", "cudaLaunchKernel", at * US, (at + 1) * US, correlation=at),
        event("kernel", name, start, start + us * US, device=device, stream=7, correlation=at),
    ]


@pytest.fixture
def shapes(gpuscope, tmp_path):
    def of(*events, flags=()):
        report = gpuscope.report(write_events(tmp_path / "trace.json", list(events)), *flags)
        return [{"in": op["name"], **row} for op in report["operators"] for row in op["shapes"]]

    return of


@pytest.fixture
def cost(shapes):
    """The FLOPs and bytes of one call, or None if it is left out."""

    def of(name, *arguments, kernel="gemm", old=False):
        rows = shapes(operator(name, *arguments, old=old), *launch(name=kernel))
        return pick(rows[0], "flops", "bytes") if rows else None

    return of


A, B = t(2, 3), t(3, 5)  # 2*2*3*5 = 60 FLOPs; 6 and 15 elements in, 10 out


def test_instances_are_summed_and_timed_by_their_kernels(shapes):
    assert shapes(
        operator("mm", A, B, at=(100, 200)),
        *launch(150, us=10),
        *launch(170, us=2, name="split_k_reduce"),
        operator("mm", A, B, at=(300, 400)),
        *launch(350, us=20, device=1),
    ) == [
        {
            "in": "aten::mm",
            "shapes": "[2,3] [3,5]",
            "dtype": "bf16",
            "count": 2,
            "kernel_time_ns": 32 * US,
            "flops": 2 * 60,
            "bytes": 2 * 31 * 2,
        }
    ]


A8, B8, SCALE = t(2, 3, type=FP8), t(3, 5, type=FP8), t(type=FLOAT)
PRODUCTS = {
    "out": (("mm", A, B, t(2, 5)), (60, 62)),
    "fp32 result": (("mm", A, B, 6), (60, 42 + 40)),
    "bias": (("addmm", t(5), A, B, 1, 1), (70, 72)),
    "beta 0": (("addmm", t(2, 5), A, B, 0, 1), (60, 62)),
    "fp32 result and beta 0": (("addmm", t(2, 5), A, B, 6, 0, 1), (60, 82)),
    "broadcast bias": (("addmm", t(2, 5, strides=[0, 1]), A, B, 1, 1), (70, 72)),
    "activation": (("_addmm_activation", t(5), A, B, 1, 0, True), (70, 72)),
    "batch": (("bmm", t(4, 2, 3), t(4, 3, 5)), (240, 248)),
    "broadcast batch": (("bmm", t(4, 2, 3), t(4, 3, 5, strides=[0, 5, 1])), (240, 2 * 79)),
    "added batch": (("baddbmm", t(4, 2, 5), t(4, 2, 3), t(4, 3, 5), 1, 1), (280, 328)),
    "vector": (("mv", A, t(3)), (12, 22)),
    "added vector": (("addmv", t(2), A, t(3), 1, 1), (14, 26)),
    "int8": (("_int_mm", t(2, 3, type="signed char"), t(3, 5, type="signed char")), (60, 61)),
    "fp8 to bf16": (("_scaled_mm", A8, B8, SCALE, SCALE, None, None, 15, False), (60, 41)),
    "fp8 to bf16 in 2.3": (("_scaled_mm", A8, B8, None, 15, SCALE, SCALE, None, False), (60, 41)),
    "sizes that do not fit": (("mm", A, t(4, 5)), None),
    "mixed types": (("mm", A, t(3, 5, type=FLOAT)), None),
    "complex": (("mm", t(2, 2, type="c10::complex<float>"), t(2, 2)), None),
    "sparse": (("mm", t(2, 3, strides=[]), B), None),
}


@pytest.mark.parametrize("case", PRODUCTS)
def test_matrix_products(cost, case):
    call, expected = PRODUCTS[case]
    assert cost(*call) == expected


def convolution(input, weight, bias=None, stride=1, pad=0, dilation=1, extra=None, groups=1):
    """With `extra`, the output padding, it is transposed."""
    return input, weight, bias, [stride], [pad], [dilation], extra is not None, [extra or 0], groups


IMAGE, FILTER = t(1, 4, 8, 8), t(6, 4, 3, 3)  # 256 and 216 elements
CONVOLUTIONS = {
    "to 6x6x6": (convolution(IMAGE, FILTER), 2 * 216 * 36, 256 + 216 + 216),
    "with bias": (convolution(IMAGE, FILTER, t(6)), 2 * 216 * 36 + 216, 688 + 6),
    "strided to 6x4x4": (convolution(IMAGE, FILTER, stride=2, pad=1), 2 * 96 * 36, 472 + 96),
    "dilated to 6x4x4": (convolution(IMAGE, FILTER, dilation=2), 2 * 96 * 36, 472 + 96),
    "depthwise": (convolution(IMAGE, t(4, 1, 3, 3), groups=4), 2 * 144 * 9, 256 + 36 + 144),
    "reading a quarter": (convolution(IMAGE, t(6, 4, 1, 1), stride=2), 2 * 96 * 4, 64 + 24 + 96),
    "1-D to 2x5x8": (convolution(t(2, 4, 10), t(5, 4, 3)), 2 * 80 * 12, 80 + 60 + 80),
    "3-D to 3x3x3": (convolution(t(1, 1, 4, 4, 4), t(1, 1, 2, 2, 2)), 2 * 27 * 8, 64 + 8 + 27),
    "transposed to 6x16x16": (
        convolution(IMAGE, t(4, 3, 3, 3), stride=2, pad=1, extra=1, groups=2),
        2 * 256 * 27,
        256 + 108 + 1536,
    ),
}


@pytest.mark.parametrize("case", CONVOLUTIONS)
def test_convolutions(cost, case):
    arguments, flops, elements = CONVOLUTIONS[case]
    assert cost("convolution", *arguments) == (flops, 2 * elements)


@pytest.mark.parametrize(
    ("wanted", "flops", "elements"),
    [
        ([True, False, False], 15552, 216 + 216 + 256),
        ([False, True, True], 15552 + 216, 216 + 256 + 216 + 6),
        ([True, True, False], 2 * 15552, 216 + 2 * (216 + 256)),
    ],
)
def test_backward_convolution_counts_the_wanted_gradients(cost, wanted, flops, elements):
    arguments = t(1, 6, 6, 6), *convolution(IMAGE, FILTER, [6]), wanted
    assert cost("convolution_backward", *arguments) == (flops, 2 * elements)


def test_winograd_does_less_than_the_shapes_say(cost):
    assert not cost("convolution", *convolution(IMAGE, FILTER), kernel="volta_scudnn_winograd_128")


def test_old_files_settle_products_but_not_convolutions(cost):
    assert cost("addmm", t(5), A, B, 1, 1, old=True) == (70, 72)
    assert cost("addmm", t(2, 5), A, B, 1, 1, old=True) == (60, 62)  # beta may have been 0
    assert not cost("convolution", *convolution(IMAGE, FILTER), old=True)


# Four query heads share two key heads: 4*10*10 = 400 scores, of depth 8.
HEADS_FIRST = t(1, 4, 10, 8), t(1, 2, 10, 8), t(1, 2, 10, 8)
LENGTH_FIRST = t(1, 10, 4, 8), t(1, 10, 2, 8), t(1, 10, 2, 8)
SDPA = "_scaled_dot_product_"
CUDNN_BACKWARD = "q q k v q . . . mask lengths lengths 10 10 0. causal ."
ATTENTION = [
    (SDPA + "flash_attention", "q k v 0. causal False ."),
    (SDPA + "efficient_attention", "q k v mask True 0. causal ."),
    (SDPA + "cudnn_attention", "q k v mask True 0. causal False ."),
    (SDPA + "cudnn_attention", "q k v 0. causal False ."),
    ("_flash_attention_forward", "q k v lengths lengths 10 10 0. causal False . window -1 . ."),
    ("_efficient_attention_forward", "q k v mask lengths lengths . . 0. causal True . . window"),
    ("_efficient_attention_forward", "q k v mask lengths lengths . 0. causal True . . ."),
    ("_cudnn_attention_forward", "q k v mask lengths lengths 10 10 True 0. causal False ."),
    (SDPA + "flash_attention_backward", "q q k v q . lengths lengths 10 10 0. causal . . ."),
    (SDPA + "efficient_attention_backward", "q q k v mask q . . . 0. [True] causal ."),
    (SDPA + "cudnn_attention_backward", CUDNN_BACKWARD),
    ("_cudnn_attention_backward", CUDNN_BACKWARD),
    ("_flash_attention_backward", "q q k v q . lengths lengths 10 10 0. causal . . . window ."),
    (
        "_efficient_attention_backward",
        "q q k v mask q lengths lengths 10 10 . 0. . . causal False . . window False",
    ),
]


@pytest.mark.parametrize(("name", "signature"), ATTENTION)
def test_attention(cost, name, signature):
    def call(**given):
        q, k, v = LENGTH_FIRST if name.startswith(("_flash", "_efficient")) else HEADS_FIRST
        known = {"q": q, "k": k, "v": v, "causal": False}
        known |= dict.fromkeys((".", "mask", "lengths", "window")) | given
        return cost(name, *(known.get(word, word) for word in signature.split()))

    products, passes = (5, 2) if name.endswith("backward") else (2, 1)
    flops, size = products * 2 * 400 * 8, passes * 2 * (320 + 160 + 160 + 320)
    assert call() == (flops, size)
    assert call(causal=True) == (flops / 2, size)
    for word, value in ("mask", t(1, 4, 10, 10)), ("lengths", t(2, type="int")), ("window", 3):
        assert word not in signature or not call(**{word: value})


def test_attention_over_longer_keys_and_narrower_values(cost):
    name, tensors = SDPA + "efficient_attention", (t(1, 1, 2, 8), t(1, 1, 10, 8), t(1, 1, 10, 4))
    assert cost(name, *tensors, None, False, 0, False, None) == (2 * 20 * 12, 2 * 144)
    assert not cost(name, *tensors, None, False, 0, True, None)


def test_autocast_counts_what_ran_without_the_casts(shapes):
    (row,) = shapes(
        operator("mm", t(2, 3, type=FLOAT), t(3, 5, type=FLOAT)),
        *launch(110, us=5, name="cast"),
        operator("mm", A, B, at=(140, 160)),
        *launch(150, us=10),
        *launch(170, us=5, name="cast"),
    )
    assert pick(row, "dtype", "count", "kernel_time_ns") == ("bf16", 1, 10 * US)


def test_a_convolution_keeps_the_kernels_of_its_children(shapes):
    (row,) = shapes(
        operator("convolution", *convolution(IMAGE, FILTER, stride=2, pad=1)),
        *launch(110, us=5, name="im2col"),
        operator("mm", t(6, 36), t(36, 16), at=(140, 160)),
        *launch(150, us=10),
    )
    assert row["shapes"] == "[1,4,8,8] [6,4,3,3] stride [2] padding [1]"
    assert pick(row, "in", "kernel_time_ns") == ("aten::mm", 15 * US)


def test_a_product_done_by_an_unknown_operator_is_left_out(shapes):
    packed = operator("_weight_int4pack_mm", A, t(1, type="int"), at=(140, 160))
    assert not shapes(operator("mm", A, B), packed, *launch(150))


@pytest.mark.parametrize(
    ("kernel", "dtype"),
    [
        ("ampere_sgemm_128x64_nn", "fp32"),
        ("cutlass_80_tensorop_s1688gemm_128x128_16x5_tn_align4", "tf32"),
        ("sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n", "tf32"),
    ],
)
def test_tf32_is_told_from_the_kernel(shapes, kernel, dtype):
    square = t(4, 4, type=FLOAT)
    (row,) = shapes(operator("mm", square, square), *launch(name=kernel))
    assert pick(row, "dtype", "bytes") == (dtype, 3 * 16 * 4)


def test_instances_with_lost_kernel_time_are_left_out(shapes):
    call, kernel = launch(170)
    whole = operator("mm", A, B), *launch(150)
    assert not shapes(*whole, call)
    assert not shapes(*whole, call, {**kernel, "ts": 0, "dur": 0})
    assert not shapes(operator("mm", A, B), *launch(us=0))


def test_a_launch_through_the_driver_is_not_lost(shapes):
    runtime = event("cuda_runtime", "cudaLaunchKernel", 149 * US, 152 * US, correlation=1)
    assert shapes(operator("mm", A, B), runtime, *launch(150))


def test_instances_partly_in_view_are_left_out(shapes):
    events = operator("mm", A, B), *launch(110), *launch(170)
    assert shapes(*events, flags=("--window", "0us:100us"))
    assert not shapes(*events, flags=("--window", "0us:30us"))


def test_the_hundred_longest_are_listed(shapes):
    events = []
    for n in range(1, 121):
        events += [operator("mm", t(n, 3), B, at=(200 * n, 200 * n + 9)), *launch(200 * n + 4, n)]
    assert [row["shapes"] for row in shapes(*events)] == [
        f"[{n},3] [3,5]" for n in range(120, 20, -1)
    ]


@pytest.mark.parametrize(
    "sizes",
    [[-2, 3], [0, 3], [2**62, 3], [2**47, 3], [10**30, 3], [[2], [3]], [1] * 40, "x", None, {}],
    ids=lambda sizes: str(sizes)[:20],
)
def test_absurd_sizes_are_left_out(cost, sizes):
    assert not cost("mm", Tensor(sizes, strides=[3, 1]), B)


def test_absurd_arguments_are_left_out(cost, shapes):
    for wrong in {"stride": 0}, {"pad": -9}, {"dilation": 2**62}, {"groups": 0}, {"stride": "[,"}:
        assert not cost("convolution", *convolution(IMAGE, FILTER, **wrong))
    assert not cost("mm", *[A, B] * 30)
    for key in "Input Dims", "Input type":
        for value in 5, "x", [], [[2, 3]], [7, 7]:
            damaged = operator("mm", A, B)
            damaged["args"][key] = value
            assert not shapes(damaged, *launch())


def flops_of(name, args):
    """The textbook figure, for the operators that the corpus has."""
    sizes, values = args["Input Dims"], args.get("Concrete Inputs")
    if name in ("aten::mm", "aten::bmm"):
        return 2 * math.prod(sizes[0]) * sizes[1][-1]
    if name == "aten::addmm":
        return (2 * sizes[1][1] + 1) * sizes[1][0] * sizes[2][1]
    if name == "aten::_scaled_dot_product_flash_attention":
        return (2 if values[4] == "True" else 4) * math.prod(sizes[0]) * sizes[1][2]
    if name == "aten::convolution" and values:
        axes = zip(sizes[0][2:], sizes[1][2:], *map(json.loads, values[3:5]), strict=True)
        positions = math.prod(len(range(0, n + 2 * pad - k + 1, step)) for n, k, step, pad in axes)
        return 2 * sizes[0][0] * positions * math.prod(sizes[1])
    if name == "aten::convolution_backward":
        return 2 * values[10].count("True") * math.prod(sizes[0]) * math.prod(sizes[2][1:])
    return 0


def expected_totals(path):
    with gzip.open(path, "rt", errors="replace") as file:
        events = json.load(file, strict=False)["traceEvents"]
    kernel_us, calls, totals = Counter(), defaultdict(list), Counter()
    for e in events:
        if e.get("cat") in ("kernel", "Kernel"):
            kernel_us[e["args"]["correlation"]] += e["dur"]
        elif e.get("cat") in ("cuda_runtime", "cuda_driver", "Runtime"):
            calls[str(e["tid"])].append((e["ts"] + e["dur"] / 2, e["args"]["correlation"]))
    for thread in calls.values():
        thread.sort()
    for e in events:
        if flops := "Input Dims" in e.get("args", {}) and flops_of(e["name"], e["args"]):
            own = calls[str(e["tid"])]
            inside = own[bisect_left(own, (e["ts"],)) : bisect_left(own, (e["ts"] + e["dur"],))]
            if us := sum(kernel_us[correlation] for _, correlation in inside):
                totals.update(count=1, flops=flops, kernel_time_ns=round(us * US))
    return totals


def corpus_rows(gpuscope, path):
    return [(op["name"], row) for op in gpuscope.report(path)["operators"] for row in op["shapes"]]


@needs_corpus
@each_file("pytorch/*.json.gz", "pytorch/*/*.json.gz")
def test_real_recordings_agree_with_an_independent_count(gpuscope, path):
    totals = Counter()
    for _, row in corpus_rows(gpuscope, path):
        totals.update({key: row[key] for key in ("count", "flops", "kernel_time_ns")})
    assert totals == expected_totals(path)


@needs_corpus
@pytest.mark.parametrize(("name", "fastest"), [("h100-qwen05b", 690), ("mi300x-qwen05b", 550)])
def test_the_fastest_real_matmuls_lie_well_under_their_roofs(gpuscope, name, fastest):
    """A row is the mean of its instances, so it lies a little under the fastest of them."""
    rows = corpus_rows(gpuscope, CORPUS / f"pytorch/{name}.json.gz")
    tflops = max(row["flops"] / row["kernel_time_ns"] / 1000 for op, row in rows if "mm" in op)
    assert 0.9 * fastest < tflops <= fastest
