/* Where each device's time went: over all that is in view, and in the steady state. */
#ifndef ANALYSIS_DEVICES_H
#define ANALYSIS_DEVICES_H

#include "analysis/account.h"
#include "analysis/steady.h"

/* What an idle cause was mostly made of. */
struct idle_evidence {
    uint32_t name; /* of the API call or loader range with most of its time; 0 if none */
    int64_t name_ns;
    uint32_t call;           /* the call of that name with most of it, or NONE */
    struct interval longest; /* its longest single piece */
    uint32_t longest_before; /* the operation that ended that gap, or NONE */
};

/* What one kernel adds to a device's compute time. Of kernels that overlap, the first has it. */
struct kernel_share {
    int64_t name;
    int64_t whole_ns, steady_ns;
};

struct device_time {
    uint32_t device, process;
    int64_t number, rank; /* `rank` is UNKNOWN if several processes share the device */
    struct interval span;
    int64_t ops;
    struct account whole, steady;
    struct steady window;
    struct idle_evidence evidence[IDLE_CAUSES];
    TABLE(struct kernel_share) shares;
    uint32_t loader; /* the name of its process's data-loading ranges, or 0 */
};

/* All zero for a kernel that added nothing. */
struct kernel_share device_kernel_share(const struct device_time *time, uint32_t name);

struct device_table {
    VEC(struct device_time) rows; /* those with timed work in view, by rank and number */
    struct account sum;           /* of their whole accounts */
    int64_t wall_ns;              /* from the first operation on any of them to the last */
};

/* The one that computes most. There must be one. */
const struct device_time *devices_busiest(const struct device_table *devices);

/* When the steady state begins, if the capture shows start-up before it; else INT64_MIN. */
static inline int64_t device_startup_end(const struct device_time *time)
{
    return time->whole.ns[CAUSE_STARTUP] > time->steady.ns[CAUSE_STARTUP]
               ? time->window.time.start_ns
               : INT64_MIN;
}

bool devices_analyze(struct arena *arena, const struct view *view, const struct step_table *steps,
                     const struct control *control, struct device_table *table, struct error *err);

#endif
