/* A figure before and after a change. */
#ifndef EVIDENCE_DELTA_H
#define EVIDENCE_DELTA_H

#include <math.h>

#include "base/stats.h"

enum { BEFORE, AFTER, SIDES };

struct delta {
    int64_t before, after; /* either may be UNKNOWN */
};

#define NO_DELTA ((struct delta){UNKNOWN, UNKNOWN})

/* One of `parts` equal shares of a total, which may be UNKNOWN. */
static inline int64_t share_of(int64_t total, double parts)
{
    return total == UNKNOWN || parts == 1 ? total : stats_round((double)total / parts);
}

static inline bool delta_is_known(struct delta delta)
{
    return delta.before != UNKNOWN && delta.after != UNKNOWN;
}

static inline int64_t delta_size(struct delta delta)
{
    return delta_is_known(delta) ? delta.after - delta.before : UNKNOWN;
}

/* For ranking: how far it moved either way, and 0 if that is not known. */
static inline double delta_weight(struct delta delta)
{
    return delta_is_known(delta) ? fabs((double)delta_size(delta)) : 0;
}

/* To four decimals, so that a threshold meets the figure that is printed. NaN for a rise from 0. */
static inline double delta_pct(struct delta delta)
{
    if (!delta_is_known(delta) || (delta.before <= 0 && delta.after != delta.before))
        return NAN;
    return round(percent(delta_size(delta), delta.before) * 1e4) / 1e4;
}

#endif
