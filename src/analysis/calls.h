/* What the host spent in API calls, and how long launched work took to start. */
#ifndef ANALYSIS_CALLS_H
#define ANALYSIS_CALLS_H

#include "analysis/samples.h"
#include "analysis/view.h"

struct call_row {
    const char *name;
    enum call_kind kind;
    struct stats time;
};

struct call_table {
    VEC(struct call_row) rows; /* the most time first */
    int64_t count, total_ns;   /* a call inside another counts too, as in the vendors' tables */
    int64_t kind_count[CALL_KINDS],
        kind_ns[CALL_KINDS]; /* without those inside one of their kind */
};

struct call_table calls_analyze(struct arena *arena, const struct view *view);
void calls_sort(struct call_table *table);

/* From the start of a launch call to the start of its kernel; a graph replay counts once. */
struct launch_delays {
    struct stats all;
    struct stats when_idle; /* of launches that found the device idle: the latency itself */
    struct stats *by_device;
    int64_t early; /* kernels stamped before their call; their delay counts as 0 */
    /* A launch call blocks while the queue is full. That is waiting, not the cost of a launch. */
    int64_t blocked, blocked_ns;
};

struct launch_delays delays_analyze(struct arena *arena, const struct view *view);

#endif
