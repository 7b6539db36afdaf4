/* The rows of a trace that lie on no timeline: totals, counters, stalls and samples. As in
 * model.h, names are indexes into the trace's strings. */
#ifndef TRACE_MEASURES_H
#define TRACE_MEASURES_H

#include "trace/model.h"

enum total_kind { TOTAL_KERNEL, TOTAL_CALL, TOTAL_COPY, TOTAL_MEMSET, TOTAL_RANGE, TOTAL_KINDS };

/* A row of a profiler's own summary. What it does not give is UNKNOWN, or NaN. A copy's time and
 * its bytes come in different rows. */
struct total {
    enum total_kind kind;
    uint32_t name, domain;
    enum direction direction;
    int64_t calls, total_ns, min_ns, max_ns, bytes;
    double median_ns, stddev_ns;
};

/* A launch that ran with counters on: alone, perhaps replayed, and so on no timeline. */
struct profiled_launch {
    uint32_t name;
    uint32_t launch;     /* its grid and resources, as far as they are known; never NONE */
    uint32_t source;     /* the file that it came from, and so its pass */
    int64_t id;          /* the profiler's number for it */
    int64_t duration_ns; /* or UNKNOWN */
};

struct metric {
    uint32_t name, unit; /* the unit is a base one, such as "byte" or "ns"; 0 for none */
};

/* One metric of one launch, summed over the hardware's instances. A launch has each once. */
struct reading {
    uint32_t profiled, metric;
    double value;
};

/* One instruction of a thread trace, or of a sampled profile. Absent figures are UNKNOWN. */
struct instruction {
    uint32_t kernel, text, source_line;
    uint32_t source; /* the file that it came from */
    uint32_t reason; /* the main stall reason, where the profiler names one */
    bool is_sampled; /* `latency` and `stall` count samples, not cycles */
    int64_t address;
    int64_t hits;                 /* executions */
    int64_t latency, stall, idle; /* latency includes stall */
};

struct unread_file {
    const char *path, *message;
};

/* One value that a device monitor reported. */
struct device_sample {
    uint32_t gpu, gpu_name; /* what the log calls the GPU, such as "0" or "card1"; its model */
    uint32_t metric;
    bool starts_record; /* the values of one GPU at one time follow each other */
    int64_t at_ns;      /* on the log's own clock, or UNKNOWN */
    int64_t held_ns;    /* how long the value lasted, in a log of changes only; else 0 */
    double value;
};

/* A peak that was measured on the GPU, in bytes or operations a second. */
struct measured_roof {
    int64_t device_id;
    uint32_t name;
    double per_second;
};

/* A GPU that a file describes apart from any work on it. */
struct listed_gpu {
    int64_t id;     /* that of `struct device`; UNKNOWN if it stands for every GPU of the run */
    int64_t number; /* its place among the GPUs, or UNKNOWN */
    struct gpu_info info;
};

enum source_use { SOURCE_READ, SOURCE_DUPLICATE, SOURCE_UNRELATED };

struct source {
    const char *path, *format;
    enum source_use use;
};

#endif
