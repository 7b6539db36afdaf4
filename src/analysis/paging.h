/* What unified memory moved and why, from the recorded migrations and page faults.
 *
 * A profiler does not say whether it looked for these, so a recording without any has UNKNOWN of
 * them. Only a view that leaves out all that were recorded has 0. */
#ifndef ANALYSIS_PAGING_H
#define ANALYSIS_PAGING_H

#include "analysis/view.h"

/* `bytes` and `ns` are UNKNOWN unless every migration has them. */
struct traffic {
    int64_t count, bytes, ns;
};

/* The memory that went to a GPU and to the host at least twice each. */
struct round_trips {
    int64_t distinct_bytes; /* its size; UNKNOWN without addresses */
    int64_t moved_bytes;    /* its migrations between host and GPU, either way */
    int64_t most;           /* the round trips of the address that made most */
};

struct paging {
    bool has_migrations; /* in the whole input, as is the next */
    bool has_faults;
    bool is_from_totals;
    struct traffic all, by_direction[DIRECTIONS], by_cause[MIGRATION_CAUSES];
    struct traffic routes[DIRECTIONS][MIGRATION_CAUSES];
    struct traffic on_demand; /* of a known cause that is not the program's own prefetch */
    int64_t failed;           /* migrations that the driver gave up; they are in no other figure */
    int64_t cpu_faults, gpu_faults, faults;
    int64_t between_gpus_bytes;
    struct round_trips round_trips;
    /* For each device, and then for none: when it served a fault, or a migration that is not known
     * to be a prefetch. */
    struct interval_set *serving;
    int64_t penalty_ns; /* their lengths, summed */
};

struct paging paging_analyze(struct arena *arena, const struct view *view);

static inline bool paging_knows_causes(const struct paging *paging)
{
    return paging->has_migrations && paging->by_cause[MIGRATION_UNKNOWN].count == 0;
}

struct traffic traffic_plus(struct traffic a, struct traffic b);

#endif
