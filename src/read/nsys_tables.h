/* The tables of an Nsight Systems recording, and their columns. They are those of the vendor's
 * SQLite export, and a native report is decoded into the same. */
#ifndef READ_NSYS_TABLES_H
#define READ_NSYS_TABLES_H

#include "read/database.h"

enum nsys_table {
    NSYS_STRINGS,        /* STRING_ */
    NSYS_KERNELS,        /* WORK_, then KERNEL_ */
    NSYS_COPIES,         /* WORK_, then COPY_ */
    NSYS_MEMSETS,        /* WORK_, then COPY_BYTES */
    NSYS_GRAPHS,         /* WORK_ */
    NSYS_CALLS,          /* CALL_ */
    NSYS_OVERHEAD,       /* CALL_ */
    NSYS_WAITS,          /* WAIT_ */
    NSYS_EVENT_RECORDS,  /* WAIT_ */
    NSYS_MEMORY_USE,     /* USE_ */
    NSYS_CPU_FAULTS,     /* FAULT_, up to the process */
    NSYS_GPU_FAULTS,     /* FAULT_ */
    NSYS_NVTX,           /* NVTX_ */
    NSYS_PAYLOADS,       /* PAYLOAD_ */
    NSYS_SCHEMA_ENTRIES, /* ENTRY_ */
    NSYS_DIAGNOSTICS,    /* one column: the text */
    NSYS_START_TIME,     /* one column: Unix nanoseconds */
    NSYS_NUMBERING,      /* NUMBERING_ */
    NSYS_GPUS,           /* GPU_ */
    NSYS_TABLES,
};

typedef void nsys_row_fn(void *arg, const union cell *cells);

enum { STRING_ID, STRING_TEXT, STRING_COLUMNS };

enum {
    WORK_START,
    WORK_END,
    WORK_DEVICE,
    WORK_STREAM,
    WORK_CORRELATION,
    WORK_PROCESS,
    WORK_GRAPH,
    WORK_GRAPH_NODE,
    WORK_COLUMNS,
};

enum {
    KERNEL_NAME = WORK_COLUMNS,
    KERNEL_SHORT_NAME,
    KERNEL_GRID,
    KERNEL_BLOCK = KERNEL_GRID + 3,
    KERNEL_REGISTERS = KERNEL_BLOCK + 3,
    KERNEL_STATIC_SHARED,
    KERNEL_DYNAMIC_SHARED,
    KERNEL_LOCAL,
    KERNEL_CARVEOUT,
    KERNEL_COLUMNS,
};

enum {
    COPY_BYTES = WORK_COLUMNS,
    COPY_KIND,
    COPY_SOURCE_KIND,
    COPY_TARGET_KIND,
    COPY_MIGRATION_CAUSE,
    COPY_ADDRESS,
    COPY_COLUMNS,
};

enum { CALL_START, CALL_END, CALL_CLASS, CALL_THREAD, CALL_CORRELATION, CALL_NAME, CALL_COLUMNS };

/* Values of CALL_CLASS. */
enum { CLASS_RUNTIME, CLASS_DRIVER, CLASS_OVERHEAD = 3, CLASS_EGL = 13, CLASS_BACKTRACE = 67 };

enum {
    WAIT_PROCESS,
    WAIT_CORRELATION,
    WAIT_STREAM_ID,
    WAIT_EVENT_ID,
    WAIT_EVENT_USE,
    WAIT_TYPE,
    WAIT_OLD_TYPE,
    WAIT_COLUMNS,
};

enum {
    USE_START,
    USE_PROCESS,
    USE_DEVICE,
    USE_ADDRESS,
    USE_BYTES,
    USE_KIND,
    USE_OPERATION,
    USE_COLUMNS,
};

enum { FAULT_START, FAULT_PROCESS, FAULT_END, FAULT_DEVICE, FAULT_COUNT, FAULT_COLUMNS };

enum {
    NVTX_START,
    NVTX_END,
    NVTX_TYPE,
    NVTX_TEXT,
    NVTX_TEXT_ID,
    NVTX_THREAD,
    NVTX_DOMAIN,
    NVTX_COLUMNS,
};

/* NVTX events with their extended payloads. A source may leave out the events that have none. */
enum {
    PAYLOAD_START,
    PAYLOAD_END,
    PAYLOAD_NAME,
    PAYLOAD_THREAD,
    PAYLOAD_DOMAIN,
    PAYLOAD_BYTES, /* in hexadecimal */
    PAYLOAD_JSON,  /* only an export has it */
    PAYLOAD_COLUMNS,
};

/* The bytes start with four 64-bit words: the number of payloads, then the first one's schema,
 * size and offset. NCCL gives one payload of a few words; several, or a larger one, are not read.
 */
#define PAYLOAD_HEADER_BYTES 32
#define PAYLOAD_MOST_BYTES 256

enum {
    ENTRY_PROCESS, /* an export lacks it */
    ENTRY_DOMAIN,
    ENTRY_SCHEMA,
    ENTRY_INDEX,
    ENTRY_FLAGS,
    ENTRY_TYPE,
    ENTRY_OFFSET,
    ENTRY_NAME,
    ENTRY_COLUMNS,
};

enum { NUMBERING_GPU_ID, NUMBERING_CUDA_ID, NUMBERING_PID, NUMBERING_COLUMNS };

enum {
    GPU_ID,
    GPU_NAME,
    GPU_UNITS,
    GPU_MEMORY,
    GPU_MEMORY_MIB,
    GPU_WARPS,
    GPU_BLOCKS,
    GPU_REGISTERS,
    GPU_SHARED,
    GPU_MAJOR,
    GPU_MINOR,
    GPU_COLUMNS,
};

#endif
