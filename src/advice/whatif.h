/* What a change would do to the run, and which changes would do most. */
#ifndef ADVICE_WHATIF_H
#define ADVICE_WHATIF_H

#include "advice/verdict.h"

struct outcome {
    const char *label; /* for people */
    const char *flags; /* that ask for this change, or NULL */
    int64_t baseline_ns, predicted_ns;
    int64_t step_baseline_ns, step_predicted_ns; /* or UNKNOWN */
    double steady_speedup;
    struct path path;      /* of the steady state, after the change */
    enum cause bottleneck; /* with most of that path */
};

/* How far a replay of this trace can be trusted. */
struct footing {
    const char *confidence; /* "high", "medium" or "low" */
    VEC(const char *) caveats;
};

struct whatif {
    struct arena *arena;
    const struct analysis *analysis;
    const struct device_time *time;
    int64_t *room, step_ns;
};

/* The analysis must have GPU work in view. */
struct whatif whatif_begin(struct arena *arena, const struct analysis *analysis,
                           const struct verdict *verdict);

/* The words that --remove takes, ended by NULL. */
extern const char *const whatif_removals[];

/* Adds one of those to `change`, and returns what it assumes. */
const char *whatif_remove(const struct whatif *whatif, const char *removal, struct change *change);

struct outcome whatif_try(struct whatif *whatif, const struct change *change);

struct outcomes {
    struct outcome *items; /* the largest gain first */
    uint32_t count, capacity;
};

/* Each removal; all kernels twice as fast; and each of the top kernels so. */
struct outcomes whatif_rank(struct whatif *whatif);

struct footing footing_assess(struct arena *arena, const struct analysis *analysis,
                              const struct quality *quality);

static inline double outcome_speedup(const struct outcome *outcome)
{
    return outcome->baseline_ns > 0
               ? (double)outcome->baseline_ns / (double)MAX(outcome->predicted_ns, 1)
               : 1;
}

#endif
