/* Short kernels that follow each other closely on a stream, and so might be one. */
#ifndef ANALYSIS_FUSION_H
#define ANALYSIS_FUSION_H

#include "analysis/view.h"

/* All the times that `second` came straight after `first`. */
struct fusion {
    const char *first, *second;
    int64_t count;
    int64_t kernels_ns, gaps_ns, least_gap_ns;
};

struct fusion_table {
    struct fusion *items; /* the most time in gaps first */
    uint32_t count, capacity;
    int64_t most_gap_ns;
};

struct fusion_table fusion_analyze(struct arena *arena, const struct view *view,
                                   int64_t most_gap_ns);

#endif
