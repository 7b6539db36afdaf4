/* The instructions at which each kernel stalls most. */
#ifndef ANALYSIS_STALLS_H
#define ANALYSIS_STALLS_H

#include "analysis/view.h"

#define TOP_STALLS 10

struct stalled_kernel {
    const char *name;
    bool is_sampled;
    int64_t instructions;
    int64_t hits, latency, stall, idle;        /* sums; UNKNOWN if no instruction has the figure */
    const struct instruction *top[TOP_STALLS]; /* the most stall first */
    uint32_t top_count;
};

struct stall_table {
    struct stalled_kernel *items; /* the most stall first */
    uint32_t count, capacity;
};

struct stall_table stalls_analyze(struct arena *arena, const struct view *view);

#endif
