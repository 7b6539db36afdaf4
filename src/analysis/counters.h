/* Hardware counters, added up by kernel and over all of them. */
#ifndef ANALYSIS_COUNTERS_H
#define ANALYSIS_COUNTERS_H

#include "analysis/view.h"

struct counter {
    const char *name, *unit;
    int64_t samples; /* launches that have it */
    double total, min, max;
};

struct counter_list {
    struct counter *items; /* by name */
    uint32_t count, capacity;
};

struct profiled_kernel {
    const char *name;
    const char *timeline_name; /* how the timeline or the summary spells it; NULL if it lacks it */
    bool is_varied;            /* its launches have several configurations */
    uint32_t string;
    uint32_t launch;                               /* the configuration of its longest launch */
    int64_t launches, timed, total_ns, longest_ns; /* in the first pass that has it */
    struct counter_list counters;
};

struct counter_table {
    struct counter_list all;
    VEC(struct profiled_kernel) kernels; /* the most time first */
    int64_t passes;
};

/* A pass reruns the program, so a kernel's counter comes from the first pass that has it. Passes
 * are on no timeline: narrowing keeps the kernels that ran in the view, with all their launches. */
struct counter_table counters_analyze(struct arena *arena, const struct view *view);

/* NULL if the list does not have it. */
const struct counter *counter_find(const struct counter_list *list, const char *name);

#endif
