/* GPU time by NVTX, ROCTx or annotation range. A range owns the work whose launch call lies
 * wholly inside it, wherever that work then runs; nested ranges both count it. */
#ifndef ANALYSIS_RANGES_H
#define ANALYSIS_RANGES_H

#include "analysis/samples.h"
#include "analysis/work.h"

struct range_row {
    const char *name; /* with its domain */
    const char *label, *domain;
    struct stats host;
    struct work work;
    bool is_host_only;    /* the input cannot tie GPU work to it */
    int64_t with_work;    /* instances */
    int64_t projected_ns; /* over those: first start to last end of their work, gaps included */
};

struct range_table {
    struct range_row *items; /* the most GPU time first, then the most host time */
    uint32_t count, capacity;
};

struct range_table ranges_analyze(struct arena *arena, const struct view *view);

#endif
