"""--source-dir: what is found in source code, alone and beside a trace."""

import json
import os
import resource
import textwrap
import time

import pytest
from reports import MS, US, advice, pick, words
from synthetic import Run, small_program
from writers import write_nsys, write_rocpd

PLAN_KEYS = {
    "profiling_plan",
    "profiling_plan_actions",
    "suggested_counters",
    "suggested_first_command",
}
APP = """
    __global__ void gemm(float *a, int n) {}
    int main() {
        cudaMemcpy(d, h, n, cudaMemcpyHostToDevice);
        gemm<<<1, 2>>>(d, n);
        cudaDeviceSynchronize();
    }
    """


@pytest.fixture
def tree(tmp_path):
    """Writes files into a folder. Line 1 of a text is the one after its opening quotes."""

    def write(files):
        for name, text in files.items():
            path = tmp_path / "src" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(text, str):
                text = textwrap.dedent(text).removeprefix("\n").encode()
            path.write_bytes(text)
        return tmp_path / "src"

    return write


@pytest.fixture
def scan(gpuscope, tree):
    return lambda files: gpuscope.report("--source-dir", tree(files))["tier0_findings"]


def sites(found, kind=""):
    return [pick(k, "name", "line") for k in found["detected_kernels"] if kind in k["launch_type"]]


def patterns(found):
    return {row["pattern_id"]: row["locations"] for row in found["detected_patterns"]}


def loops(found, *fields):
    return [pick(loop, *fields) for k in found["detected_kernels"] for loop in k.get("loops", [])]


def places(hotspot):
    return [pick(place, "file", "line", "kind") for place in hotspot["source_locations"]]


def trace_of(folder, **kernels_ns):
    run = Run()
    for name, ns in kernels_ns.items():
        run.launch(name, ns)
    return write_nsys(run, folder)


def test_comments_strings_and_dead_code_never_match(scan):
    found = scan({"a.cu": r"""
        // __global__ void in_comment() {} \
        __global__ void in_continued_comment() {}
        /* cudaMemcpy(a, b, n, kind);
           k<<<1, 1>>>(); */
        const char *s = "\" __global__ void in_string() {} // ", q = '"';
        const char *raw = R"x(")" __global__ void in_raw() {}
            cudaDeviceSynchronize(); )x";
        #if 0
        don't __global__ void dead() {}
        #ifdef NESTED
        #else
        __global__ void also_dead() {}
        #endif
        #elif 1
        int n = 1'000; __global__ void alive() {}
        #else
        __global__ void never() {}
        #endif
        #if 0 || MAYBE
        __glo\
        bal__ void spliced() {}
        #endif
        """})  # fmt: skip

    assert sites(found) == [("alive", 15), ("spliced", 21)]
    assert patterns(found) == {}


@pytest.mark.parametrize(
    "text",
    [
        'extern "C" __global__ void k(float *x) {}',
        "template <class T, int N = (3 > 2)> __global__ void k(T *x) {}",
        "template <> __global__ void k<pair<int, int>>(int *x) {}",
        "__global__ void __launch_bounds__(256, 2) k() {}",
        "__launch_bounds__(256) static __global__ void k() {}",
        "void __global__ k() noexcept(true) {}",
        "__global__ __attribute__((amdgpu_flat_work_group_size(1, 64))) void k() {}",
        "__global__ [[deprecated]] void MY_BOUNDS(128) k(void (*f)(int)) MY_NOTE(1) {}",
        "__global__ std::enable_if_t<(sizeof(T) > 2) && ok<T>(), void> k(T x) {}",
        "__global__ auto k(int n = f(1)) -> decltype(g(n)) {}",
        "namespace a { __global__ void k(int); } __global__ void a::k(int) {}",
        "__global__ void WITH_SUFFIX(k)(int n) {}",
    ],
)
def test_definitions(scan, text):
    assert sites(scan({"a.cu": text})) == [("k", 1)]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("k<<<g, b>>>(x);", "TRIPLE_ANGLE"),
        ("k << <g, b >> > (x);", "TRIPLE_ANGLE"),
        ("if (a < b) ns::k<T, vec<int, 1 << 2>><<<dim3(n >> 1), b, 0, s>>>(x);", "TRIPLE_ANGLE"),
        ("(k<1, 2>)<<<g, b>>>(x);", "TRIPLE_ANGLE"),
        ("auto chosen = &k<float>; chosen<<<g, b>>>(x);", "TRIPLE_ANGLE"),
        ("hipLaunchKernelGGL(k, g, b, 0, 0, x);", "HIP_KERNEL"),
        ("hipLaunchKernelGGL((k<T, 4>), g, b, 0, 0, x);", "HIP_KERNEL"),
        ("hipLaunchKernelGGL(HIP_KERNEL_NAME(ns::k<T, 4>), g, b, 0, 0, x);", "HIP_KERNEL"),
        ("CHECK(cudaLaunchKernel((const void *)&k<T>, g, b, args, 0, s));", "CUDA_KERNEL"),
        ("cudaLaunchCooperativeKernel(reinterpret_cast<void *>(k), g, b, args);", "CUDA_KERNEL"),
        ("return cudaLaunchKernelEx(&config, k<T>, x);", "CUDA_KERNEL"),
    ],
)
def test_launches(scan, text, kind):
    (site,) = scan({"a.cpp": text})["detected_kernels"]

    assert pick(site, "name", "launch_type") == ("k", f"{kind}_LAUNCH")


def test_lookalikes_are_neither_kernels_nor_calls(scan):
    found = scan({"a.h": """
        __global__ void only_declared(int);
        template __global__ void only_declared<int>(int);
        friend ostream &operator<<<vec<vec<T>>>(ostream &, T);
        cudaError_t cudaMemcpy(void *to, const void *from);
        #define cudaDeviceSynchronize hipDeviceSynchronize
        void run(Kernel kernel, F __kernel) { my_cudaMemcpy(a); cudaMemcpyKind kind; }
        <<<<<<< HEAD
        >>>>>>> theirs
        """})  # fmt: skip

    assert (sites(found), patterns(found)) == ([], {})


def test_macros_define_and_launch_kernels_where_they_are_used(scan):
    found = scan(
        {
            "z.cuh": r"""
                #define KERNEL extern "C" __global__
                #define LAUNCH(grid, name, ...) \
                    name<<<grid, 256>>>(__VA_ARGS__)
                """,
            "a.cu": r"""
                #define BINARY(name, op) __global__ void name##_kernel(int *x) { *x op 1; }
                #define RUN_COPY(T) \
                    copy<T><<<1, 1>>>()
                #define TWICE(which) LAUNCH(1, which, x); LAUNCH(1, which, x)
                KERNEL void copy() {}
                BINARY(add, +=)
                void f() { LAUNCH(dim3(1, 2), add_kernel, x); }
                void g() { TWICE(copy); }
                """,
        }
    )

    assert sites(found, "DEF") == [("copy", 5), ("add_kernel", 6)]
    assert sites(found, "LAUNCH") == [("copy", 3), ("add_kernel", 7), ("copy", 8)]


def test_kernels_are_counted_once_each(scan):
    found = scan({"a.cu": """
        namespace a { __global__ void k(int) {} __global__ void k(float) {} }
        namespace b { __global__ void k(int) {} }
        void f() { a::k<<<1, 1>>>(1); a::k<<<1, 1>>>(2); elsewhere<<<1, 1>>>(); }
        void g(void (*pointer)(int)) { pointer<<<1, 1>>>(1); }
        """})  # fmt: skip

    assert pick(found, "kernel_count", "detected_kernel_count") == (3, 6)


def test_triton(scan):
    found = scan(
        {
            "kernels.py": '''
                import triton as tr
                from numba import jit
                """@triton.jit
                def in_docstring(): pass"""
                @triton.autotune(configs=[
                    triton.Config({"N": 64}),
                ], key=["n"])
                @tr.jit(do_not_specialize=["n"])  # it's tuned
                @other
                def add(x, n):
                    for i in range(n):
                        for j in tl.static_range(2, 11, 4):
                            x += helper(
                x)
                        x += 1
                @triton.jit
                def helper(x): return x
                @jit
                def on_the_cpu(x): pass
                ''',
            "app.py": """
                # add[grid](x)
                kernels.add[lambda meta: (n // meta["N"],)](x, n)
                handlers[name](x)
                torch.cuda.synchronize()
                """,
        }
    )

    assert (sites(found, "DEF"), sites(found, "LAUNCH")) == ([("add", 10)], [("add", 2)])
    assert loops(found, "line", "depth", "innermost", "trip_count", "statements", "has_pragma") == [
        (11, 1, False, None, 3, False),
        (12, 2, True, 3, 1, True),
    ]
    assert patterns(found) == {"device_sync": ["app.py:4"]}


def test_opencl(scan):
    found = scan(
        {
            "k.cl": """
                __kernel void a(__global float *x) {}
                kernel __attribute__((reqd_work_group_size(8, 1, 1))) void b() {}
                float helper(float kernel) { return kernel; }
                """,
            "host.c": """
                clEnqueueWriteBuffer(q, d, CL_FALSE, 0, n, h, 0, 0, 0);
                clEnqueueReadBuffer(q, d, CL_TRUE, 0, n, h, 0, 0, 0);
                clFinish(q);
                """,
        }
    )

    assert sites(found, "OPENCL_KERNEL_DEF") == [("a", 1), ("b", 2)]
    assert patterns(found) == {"memcpy_sync": ["host.c:2"], "device_sync": ["host.c:3"]}
    assert "cuda" not in words(found["code_patterns"])


@pytest.mark.parametrize(
    ("files", "model", "command"),
    [
        ({"a.cu": APP}, "CUDA", "nsys profile "),
        ({"a.cu": APP.replace("cuda", "hip")}, "HIP", "rocprofv3 --sys-trace -d ./profile_out -- "),
        ({"a.h": "__global__ void k() {}", "b.cpp": "#include <hip/hip_runtime.h>"}, "HIP", "roc"),
        ({"a.cl": "kernel void k() {}"}, "OpenCL", "rocprofv3 "),
        ({"a.py": "@triton.jit\ndef k(): pass"}, "Triton", "nsys profile "),
        ({"a.cpp": "int main() {}"}, "Unknown", ""),
    ],
)
def test_the_plan_uses_the_tools_of_the_language(scan, files, model, command):
    found = scan(files)

    assert found["programming_model"] == model
    assert found["suggested_first_command"].startswith(command)
    assert bool(found["suggested_first_command"]) == bool(command)


def test_advice_names_one_vendor(scan):
    cuda, hip = words(scan({"a.cu": APP})), words(scan({"a.cu": APP.replace("cuda", "hip")}))

    assert all(word in cuda for word in ("cudaMemcpyAsync", "ncu --metrics", "nvtxRangePush"))
    assert not any(word in cuda for word in ("hipMemcpy", "rocprof", "SQ_WAVES", "roctxRange"))
    assert all(word in hip for word in ("hipMemcpyAsync", "SQ_WAVES", "roctxRangePush"))
    assert not any(word in hip for word in ("cudaMemcpy", "nsys", "sm__", "nvtxRange"))


@pytest.mark.parametrize(
    ("text", "is_default"),
    [
        ("k<<<1, 1>>>(); k<<<f(1, 2), 1, 0, 0>>>();", True),
        ("hipLaunchKernelGGL(HIP_KERNEL_NAME(k<1, 2>), g, b, 64, nullptr, x);", True),
        ("k<<<1, 1, 0, at::cuda::getCurrentCUDAStream()>>>();", False),
        ("cudaStreamCreateWithFlags(&s, 1); k<<<1, 1>>>();", False),
        ("hipMemcpyAsync(a, b, n, kind); k<<<1, 1>>>();", False),
    ],
)
def test_default_stream(scan, text, is_default):
    assert patterns(scan({"a.cu": text})) == ({"default_stream": ["a.cu:1"]} if is_default else {})


def test_markers(scan):
    found = scan(
        {
            "a.cpp": 'roctxRangePush("a"); roctxRangePop(); nvtx3::scoped_range r{"b"};',
            "b.py": 'with torch.cuda.nvtx.range("c"): range(3)',
        }
    )

    assert pick(found, "already_instrumented", "roctx_marker_count", "nvtx_marker_count") == (
        True,
        2,
        2,
    )


def test_the_shape_of_loops(scan):
    found = scan({"a.cu": """
        void host() { for (;;) {} }
        __global__ void k(int n) {
            for (int i = 0; i < n; i++) {
                #pragma unroll 4
                for (int j = 0; j < n; j++)
                    if (a[j]) b(); else { c(); d(); }
                e();
            }
            while (n--)
                PRAGMA_UNROLL for (auto x : xs) f(x);
        #ifdef FAST
            for (;;) { do g(); while (n);
        #else
            {
        #endif
            }
            #pragma clang loop unroll(full)
            for (;;);
        }
        """})  # fmt: skip
    shapes = loops(found, "line", "depth", "innermost", "statements", "has_pragma")

    assert shapes[:3] == [(3, 1, False, 6, False), (5, 2, True, 4, True), (10, 2, True, 1, True)]
    assert shapes[-1][0::4] == (18, True)


@pytest.mark.parametrize(
    ("header", "trips"),
    [
        ("int i = 0; i < 1'024; ++i", 1024),
        ("unsigned i = 1; i <= 0x10u; i += 5", 4),
        ("int i = 7; i >= 0; i--", 8),
        ("int i = 0; i != TILE; i++", 16),
        ("int i = 0; i < HALF + 1; i++", 9),
        ("int i = 0; i < kArea / local; i++", 64),
        ("int i = 16; i > 0; i >>= 1", 5),
        ("int i = 1; i < 1 << 5; i *= 2", 5),
        ("int i = 9; i < 3; i++", 0),
        ("int i = 0; i < 3; i--", None),
        ("int i = 0; i < 8; i *= 2", None),
        ("int i = 0; i < 8 && go; i++", None),
        ("int i = threadIdx.x; i < 8; i++", None),
        ("int i = 0; i < 8 / 0; i++", None),
        ("int i = 0; i < 2 * SUM; i++", None),
        ("int i = 0; i < EITHER; i++", None),
        ("int i = 0; i < n; i++", None),
        ("int i = 0; i < N; i++", None),
        ("int i = 0; i < of_host; i++", None),
        ("int changed = 0; changed < 8; changed++", None),
    ],
)
def test_trip_counts(scan, header, trips):
    found = scan({"a.cu": f"""
        #define TILE 16
        #define HALF (TILE / 2)
        #define SUM 1 + 1
        #ifdef BIG
        #define EITHER 8
        #else
        #define EITHER 4
        #endif
        constexpr int kArea = TILE * TILE;
        const int n = 3;
        const int N = 5;
        void host(int kArea) {{ const int of_host = 2; }}
        template <int N = 2> __global__ void k(int n) {{
            const int local = 4;
            for ({header}) changed += 2;
        }}
        """})  # fmt: skip

    assert loops(found, "trip_count") == [(trips,)]


def test_a_report_on_source_alone(gpuscope, tree):
    report = gpuscope.report("analyze", "--source-dir", tree({"app/main.cu": APP}))
    found = report["tier0_findings"]

    assert report["tier0"] == found
    assert pick(report["profiling_info"], "profiling_mode", "analysis_tier") == ("source_only", 0)
    assert (report["metadata"]["database_file"], report["execution_breakdown"]) == (None, None)
    assert pick(report, "time_breakdown", "hotspots", "memory_analysis") == ({}, [], {})
    assert pick(report["summary"], "primary_bottleneck", "confidence") == ("unknown", 0)
    assert report["summary"]["key_findings"] == found["risk_areas"]
    assert len(found["risk_areas"]) == 2
    assert patterns(found) == {
        "memcpy_sync": ["app/main.cu:3"],
        "device_sync": ["app/main.cu:5"],
        "default_stream": ["app/main.cu:4"],
    }
    assert [pick(r, "id", "priority", "max_speedup") for r in report["recommendations"]] == [
        ("ROCPD-MEMCPY-001", "MEDIUM", None),
        ("ROCPD-SYNCHRONIZAT-001", "MEDIUM", None),
        ("ROCPD-NO-STREAMS-001", "MEDIUM", None),
    ]
    assert found["code_patterns"] == found["recommendations"] == report["recommendations"]
    assert set(found) > PLAN_KEYS
    assert [pick(r, "priority", "category") for r in found["profiling_plan_actions"]] == [
        ("INFO", "Tier-0 Profiling Plan")
    ]


def test_source_alone_cannot_be_narrowed(gpuscope, tree):
    error = gpuscope.error("--source-dir", tree({"a.cu": APP}), "--range", "step")

    assert "source code: has no timeline" in error


def test_people_see_no_empty_sections(gpuscope, tree):
    text = gpuscope.text("--source-dir", tree({"a.cu": APP}), "--format", "markdown")

    assert [line for line in text.splitlines() if line.startswith("## ")] == [
        "## Profiling plan",
        "## Recommendations",
        "## Source scan (tier 0)",
    ]


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_a_trace_carves_the_plan_out(gpuscope, tree, tmp_path, form):
    flags = "--source-dir", tree({"a.cu": APP}), "--format", form
    trace = write_nsys(small_program(), tmp_path)
    alone, with_trace = gpuscope.text(*flags), gpuscope.text(trace, *flags)

    for part in ("rofiling plan" if form != "json" else "profiling_plan", "your_app", "sm__warps"):
        assert part in alone
        assert part not in with_trace
    assert "CRITICAL" in with_trace
    assert "a.cu:3" in with_trace
    if form == "json":
        assert "tier0" not in json.loads(with_trace)
        assert not PLAN_KEYS & set(json.loads(with_trace)["tier0_findings"])


def test_without_the_flag_there_is_no_scan(gpuscope, tmp_path):
    trace = write_nsys(small_program(), tmp_path)

    assert "tier0" not in words(list(gpuscope.report(trace)))
    assert "source_locations" not in gpuscope.report(trace)["hotspots"][0]
    assert "Source scan" not in gpuscope.text(trace)


def test_severity_follows_the_share_of_kernel_time(gpuscope, tree, tmp_path):
    trace = trace_of(tmp_path, library=735 * US, a=200 * US, b=50 * US, c=10 * US, d=5 * US)
    source = tree({"k.cu": "".join(f"__global__ void {name}() {{}}\n" for name in "abcd")})

    hotspots = gpuscope.report(trace, "--source-dir", source)["hotspots"]

    assert [
        [pick(place, "line", "severity", "severity_label") for place in row["source_locations"]]
        for row in hotspots
    ] == [
        [],
        [(1, "HIGH", "CRITICAL")],
        [(2, "MEDIUM", "HOT")],
        [(3, "LOW", "WARM")],
        [(4, "INFO", "COOL")],
    ]


SCALE = [("z.cu", 1, "definition"), ("a.cu", 1, "launch")]


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        ("scale", SCALE),
        ("void scale<float, 4>(float*, int)", SCALE),
        ("void (anonymous namespace)::scale<float>(float*) [clone .kd]", SCALE),
        ("_ZN12_GLOBAL__N_15scaleIfEEvPT_.kd", SCALE),
        ("scale.kd", SCALE),
        ("SCALE", SCALE),
        ("fast::sum(int*)", [("z.cu", 2, "definition"), ("a.cu", 2, "launch")]),
        ("_ZN4slow3sumEPi", [("z.cu", 3, "definition")]),
        ("add_kernel_0d1d2de", [("t.py", 2, "definition")]),
        ("void at::native::scale<float>(float*)", []),
        ("scale_more", []),
    ],
)
def test_recorded_names_find_their_source(gpuscope, tree, tmp_path, recorded, expected):
    source = tree(
        {
            "a.cu": "scale<float><<<1, 1>>>(x);\nfast::sum<<<1, 1>>>(x);",
            "t.py": "@triton.jit\ndef add_kernel(x): pass",
            "z.cu": """
                namespace { template <class T> __global__ void scale(T *x) {} }
                namespace lib::fast { __global__ void sum(int *x) {} }
                namespace slow { __global__ void sum(int *x) {} }
                """,
        }
    )

    report = gpuscope.report(trace_of(tmp_path, **{recorded: MS}), "--source-dir", source)

    assert places(report["hotspots"][0]) == expected


@pytest.mark.parametrize("write", [write_nsys, write_rocpd])
def test_a_measured_wait_gains_its_places(gpuscope, tree, tmp_path, write):
    run = Run()
    for _ in range(50):
        run.launch("gemm", 200 * US)
        run.synchronize()
        run.work(150 * US)
    source = tree({"a.cu": APP, "unused.cu": "cudaStreamSynchronize(s);"})

    report = gpuscope.report(write(run, tmp_path), "--source-dir", source)

    (wait,) = [r for r in report["recommendations"] if r["category"] == "Synchronization"]
    assert wait["max_speedup"] > 1
    assert wait["actions"][-1] == "The source waits at `a.cu:5`."
    assert wait in report["tier0_findings"]["code_patterns"]


def test_what_the_trace_does_not_support_comes_last(gpuscope, tree, tmp_path):
    run = Run()
    for i in range(50):
        run.launch("gemm", MS, stream=7 + i % 2)
    trace, source = write_nsys(run, tmp_path), tree({"a.cu": APP})

    measured = gpuscope.report(trace)["recommendations"]
    report = gpuscope.report(trace, "--source-dir", source)

    assert report["recommendations"][:-2] == measured
    assert pick(advice(report, "Memory Transfer"), "priority", "max_speedup") == ("INFO", None)
    assert advice(report, "No Streams") is None
    first_screen = gpuscope.text(trace, "--source-dir", source).split("Recommendations")[0]
    assert "pinned" not in first_screen


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "latin-1"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_ways_of_saving(scan, encoding, newline):
    text = "#if 0\nk<<<1, 1>>>();\n#endif // é \\\nstill\n__global__ void k() {}\n"
    text = "\ufeff" * (encoding == "utf-16-be") + text.replace("\n", newline)

    assert sites(scan({"a.cu": text.encode(encoding)})) == [("k", 5)]


def test_what_cannot_be_scanned_is_counted(gpuscope, tree):
    kernel = "__global__ void k() {}\n"
    source = tree(
        {
            "z/good.cu": kernel,
            "binary.cu": b"\x7fELF\0" + kernel.encode(),
            "huge.cu": kernel + ";" * (4 << 20),
            "notes.txt": kernel,
            "build/made.cu": kernel,
            ".git/old.cu": kernel,
        }
    )
    os.mkfifo(source / "pipe.cu")
    links = {"z/up": "..", "self.cu": "self.cu", "gone.cu": "absent", "again.cu": "z/good.cu"}
    for name, target in links.items():
        (source / name).symlink_to(target)

    found = gpuscope.report("--source-dir", source)["tier0"]

    assert [k["file"] for k in found["detected_kernels"]] == ["z/good.cu"]
    assert pick(found, "files_scanned", "files_skipped", "folders_ignored") == (1, 7, 2)
    assert {row["file"]: row["reason"] for row in found["skipped_files"]} == {
        "again.cu": "duplicate",
        "binary.cu": "binary",
        "gone.cu": "unreadable",
        "huge.cu": "too_large",
        "pipe.cu": "not_regular",
        "self.cu": "unreadable",
        "z/up": "folder_link",
    }
    assert "7 skipped" in gpuscope.text("--source-dir", source)


def test_a_missing_folder_does_not_fail_the_report(gpuscope, tmp_path):
    trace, flags = write_nsys(small_program(), tmp_path), ("--source-dir", tmp_path / "absent")

    for report in (gpuscope.report(*flags), gpuscope.report(trace, *flags)):
        found = report["tier0_findings"]
        assert pick(found, "has_data", "files_scanned", "kernel_count") == (False, 0, 0)
        assert found["risk_areas"] == [found["reason"]]
    assert report["hotspots"][0]["source_locations"] == []
    assert "was not scanned" in gpuscope.text(trace, *flags)


def test_running_out_of_memory_fails_only_the_scan(gpuscope, tree, tmp_path):
    if gpuscope.path.parent.name != "build":
        pytest.skip("the sanitizers need more address space than this allows")
    trace, source = write_nsys(small_program(), tmp_path), tree({"a.cu": ";" * 4_000_000})

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (100 << 20, 100 << 20))

    report = gpuscope.report(trace, "--source-dir", source, "--threads", 1, preexec_fn=limit)

    assert "out of memory" in report["tier0_findings"]["reason"]
    assert report["hotspots"]


def test_a_limit_is_reported(gpuscope, tree):
    source = tree({f"{name}.cu": "hipMemcpy();" * 300_000 for name in "abcde"})

    found = gpuscope.report("--source-dir", source)["tier0"]

    assert found["truncated"]
    assert found["detected_patterns"][0]["count"] == 1_000_000
    assert found["skipped_files"] == [{"file": "e.cu", "reason": "over_limit"}]
    assert "too large to scan whole" in gpuscope.text("--source-dir", source)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("(", ")"),
        ("{", ""),
        ("", "}"),
        ("a<", ""),
        ("a><<<", ""),
        ("__global__ a<", ""),
        ("__global__ void k(){", "}"),
        ("for(i=0;i<2;i++)", ""),
        ("if(a)b;else ", ""),
        ("hipLaunchKernelGGL(a<", ")"),
        ("namespace a{const int n=1;", "}"),
        ("\n#if 1\n(", "\n#else\n)"),
        ('R"a(', ""),
        ("\n@triton.jit\ndef k(): a[", "]("),
    ],
)
def test_absurd_nesting_takes_linear_time(gpuscope, tree, opening, closing):
    text = "__global__ void k() {" + opening * 50_000 + closing * 50_000 + "}"
    source, start = tree({"a.cu": text, "a.py": text}), time.monotonic()

    gpuscope.text("--source-dir", source)

    assert time.monotonic() - start < 30
