/* How well the calls and the GPU work of a capture account for each other. */
#ifndef ANALYSIS_COVERAGE_H
#define ANALYSIS_COVERAGE_H

#include "analysis/view.h"

struct coverage {
    int64_t replays, empty_replays;   /* graph launches, and those with no recorded work */
    int64_t launches, empty_launches; /* likewise for single kernels */
    int64_t ops_without_call;
    int64_t untimed, cut;
    int64_t cut_ns; /* the recorded time that was not believed */
};

/* A launch counts as empty only if its work must have run: something later ran, or was waited
 * for. Launches that are being captured into a graph run nothing, and do not count. */
struct coverage coverage_analyze(struct arena *arena, const struct view *view);

#endif
