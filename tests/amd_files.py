"""A simulated run (synthetic.py) as rocprofv3's CSV set and JSON, and counter passes for it."""

import csv
import io
import json
from collections import defaultdict

WAYS = {"HtoD": "HOST_TO_DEVICE", "DtoH": "DEVICE_TO_HOST", "DtoD": "DEVICE_TO_DEVICE"}
GPU_AGENT = 2


def table(rows, **options):
    text = io.StringIO()
    options = {"quoting": csv.QUOTE_NONNUMERIC, "lineterminator": "\n", **options}
    writer = csv.DictWriter(text, list(rows[0]), **options)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def times(row):
    return {"Start_Timestamp": row.start, "End_Timestamp": row.end}


def kernels(run):
    return [op for op in run.ops if op.kind == "kernel"]


def kernel_rows(run):
    return [
        {
            "Kind": "KERNEL_DISPATCH",
            "Agent_Id": f"Agent {GPU_AGENT}",
            "Queue_Id": 1,
            "Stream_Id": op.stream,
            "Dispatch_Id": number,
            "Kernel_Name": op.name,
            "Correlation_Id": op.correlation,
            **times(op),
            "LDS_Block_Size": op.shared,
            "Scratch_Size": 0,
            "VGPR_Count": op.registers,
            "Accum_VGPR_Count": 0,
            "SGPR_Count": 16,
            **dict(zip([f"Workgroup_Size_{a}" for a in "XYZ"], [op.threads, 1, 1])),
            **dict(zip([f"Grid_Size_{a}" for a in "XYZ"], [op.blocks * op.threads, 1, 1])),
        }
        for number, op in enumerate(kernels(run), 1)
    ]


def host_rows(rows, domain, prefix=""):
    return [
        {
            "Domain": domain,
            "Function": prefix + row.name,
            "Process_Id": 100,
            "Thread_Id": row.thread,
            "Correlation_Id": getattr(row, "correlation", 0),
            **times(row),
        }
        for row in rows
    ]


def copy_rows(run):
    return [
        {
            "Kind": "MEMORY_COPY",
            "Direction": f"MEMORY_COPY_{WAYS[op.name]}",
            "Stream_Id": op.stream,
            "Source_Agent_Id": f"Agent {0 if op.name == 'HtoD' else GPU_AGENT}",
            "Destination_Agent_Id": f"Agent {0 if op.name == 'DtoH' else GPU_AGENT}",
            "Correlation_Id": op.correlation,
            **times(op),
        }
        for op in run.ops
        if op.kind == "copy"
    ]


def stats_rows(run):
    lengths = defaultdict(list)
    for op in kernels(run):
        lengths[op.name].append(op.end - op.start)
    return [
        {
            "Name": name,
            "Calls": len(ns),
            "TotalDurationNs": sum(ns),
            "MinNs": min(ns),
            "MaxNs": max(ns),
        }
        for name, ns in lengths.items()
    ]


def agent_rows(product="AMD Instinct MI300X", architecture="gfx942", units=304):
    return [
        {
            "Node_Id": node,
            "Logical_Node_Id": node,
            "Agent_Type": kind,
            "Cu_Count": count,
            "Name": name,
            "Product_Name": model,
        }
        for node, kind, count, name, model in [
            (0, "CPU", 64, "EPYC", "EPYC"),
            (GPU_AGENT, "GPU", units, architecture, product),
        ]
    ]


def counter_rows(run, counters, scratch=0):
    """`counters` has the values of one launch, for each kernel that is measured."""
    return [
        {
            "Dispatch_Id": number,
            "Agent_Id": f"Agent {GPU_AGENT}",
            "Grid_Size": op.blocks * op.threads,
            "Kernel_Name": op.name,
            "Workgroup_Size": op.threads,
            "LDS_Block_Size": op.shared,
            "Scratch_Size": scratch,
            "VGPR_Count": op.registers,
            "Counter_Name": name,
            "Counter_Value": value,
            **times(op),
        }
        for number, op in enumerate(kernels(run), 1)
        for name, value in counters.get(op.name, {}).items()
    ]


def write_table(folder, name, rows):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(table(rows))
    return folder / name


def write_set(run, folder, prefix="7_"):
    """Returns the kernel trace."""
    tables = {
        "agent_info": agent_rows(),
        "hip_api_trace": host_rows(run.calls, "HIP_RUNTIME_API", "hip"),
        "marker_api_trace": host_rows(run.spans, "MARKER_CORE_RANGE_API"),
        "memory_copy_trace": copy_rows(run),
        "kernel_stats": stats_rows(run),
        "kernel_trace": kernel_rows(run),
    }
    return [
        write_table(folder, f"{prefix}{name}.csv", rows) for name, rows in tables.items() if rows
    ][-1]


def json_text(run):
    names = sorted({op.name for op in kernels(run)})
    calls, ways = sorted({call.name for call in run.calls}), list(WAYS)
    gpu, cpu = {"handle": 51}, {"handle": 50}

    def record(row, kind, correlation, **more):
        stamps = {"start_timestamp": row.start, "end_timestamp": row.end}
        return {"kind": kind, "correlation_id": {"internal": correlation}, **stamps, **more}

    def dispatch(op):
        return {
            "agent_id": gpu,
            "queue_id": {"handle": 1},
            "kernel_id": names.index(op.name),
            "group_segment_size": op.shared,
            "private_segment_size": 0,
            "workgroup_size": {"x": op.threads, "y": 1, "z": 1},
            "grid_size": {"x": op.blocks * op.threads, "y": 1, "z": 1},
        }

    process = {
        "metadata": {"pid": 100},
        "agents": [
            {"id": cpu, "type": 1, "name": "EPYC"},
            {
                "id": gpu,
                "type": 2,
                "gpu_index": 0,
                "name": "gfx942",
                "cu_count": 304,
                "product_name": "AMD Instinct MI300X",
            },
        ],
        "strings": {
            "buffer_records": [
                {"kind": "HIP_RUNTIME_API", "operations": [f"hip{name}" for name in calls]},
                {"kind": "MARKER_CORE_RANGE_API", "operations": ["roctxThreadRangeA"]},
                {
                    "kind": "MEMORY_COPY",
                    "operations": [f"MEMORY_COPY_{way}" for way in WAYS.values()],
                },
            ],
            "marker_api": [
                {"key": 9000 + i, "value": span.name} for i, span in enumerate(run.spans)
            ],
        },
        "kernel_symbols": [
            {"kernel_id": i, "formatted_kernel_name": name, "arch_vgpr_count": 32}
            for i, name in enumerate(names)
        ],
        "buffer_records": {
            "kernel_dispatch": [
                record(op, 3, op.correlation, dispatch_info=dispatch(op)) for op in kernels(run)
            ],
            "hip_api": [
                record(c, 0, c.correlation, operation=calls.index(c.name), thread_id=c.thread)
                for c in run.calls
            ],
            "marker_api": [
                record(s, 1, 9000 + i, operation=0, thread_id=s.thread)
                for i, s in enumerate(run.spans)
            ],
            "memory_copy": [
                record(
                    op,
                    2,
                    op.correlation,
                    operation=ways.index(op.name),
                    bytes=op.size,
                    src_agent_id=cpu,
                    dst_agent_id=gpu,
                )
                for op in run.ops
                if op.kind == "copy"
            ],
        },
    }
    return json.dumps({"rocprofiler-sdk-tool": [process]}) + "\n"
