/* The collectives of a job, matched across its ranks: who came last, and how long the rest waited.
 */
#ifndef ANALYSIS_MEETINGS_H
#define ANALYSIS_MEETINGS_H

#include "analysis/alignment.h"

/* A rank. */
struct party {
    const struct arrival *arrivals; /* by start */
    uint32_t count;
    uint64_t clock;    /* equal for those that one profiler recorded together */
    int64_t origin_ns; /* what its times are counted from, for the order of the meetings */

    /* Filled in. */
    int64_t selected;    /* its arrivals that are */
    int64_t exchange_ns; /* of those, the time in sends and receives that were not matched */
    int64_t met, met_ns; /* its arrivals that were matched, and their time */
    int64_t wait_ns;
    int64_t doubt_ns;  /* how far the clocks leave that uncertain */
    int64_t last;      /* the meetings at which it was the last to arrive */
    int64_t offset_ns; /* of its clock from the first party's; 0 if they agree; or UNKNOWN */
    bool is_in_step;   /* several of its ends match another party's too closely for chance */
};

/* One collective, as the parties that recorded it saw it. */
struct meeting {
    struct interval order;         /* the first party's end, from its origin */
    const struct arrival *arrival; /* the last party's */
    uint32_t last;
    uint32_t team_size, count;
    const uint32_t *team, *parties; /* its whole group, and those of it that recorded it */
    const int64_t *waits_ns;        /* for each of those */
    int64_t skew_ns, lead_ns;       /* the longest wait, and that of the last but one */
    int64_t shortest_ns;
    int64_t end_skew_ns; /* UNKNOWN if the clocks disagree: the ends are then taken to coincide */
};

struct meetings {
    struct meeting *items; /* in order of time */
    uint32_t count, capacity;
};

struct meetings meetings_find(struct arena *arena, struct party *parties, uint32_t count);

#endif
