/* Durations collected for their statistics, and the order of the report's tables. */
#ifndef ANALYSIS_SAMPLES_H
#define ANALYSIS_SAMPLES_H

#include <string.h>

#include "base/stats.h"
#include "base/vec.h"

struct samples {
    int64_t *items;
    uint32_t count, capacity;
};

/* The most time first, and then by name, so that the order never depends on the input's. */
static inline int rank_by_time(int64_t a_ns, const char *a, int64_t b_ns, const char *b)
{
    return a_ns != b_ns ? COMPARE(b_ns, a_ns) : strcmp(a, b);
}

#endif
