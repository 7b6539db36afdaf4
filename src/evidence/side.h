/* One run, measured for comparing with another. */
#ifndef EVIDENCE_SIDE_H
#define EVIDENCE_SIDE_H

#include "advice/quality.h"

enum scope {
    SCOPE_WHOLE,  /* all that is in view */
    SCOPE_STEADY, /* what starts in the steady state */
    SCOPE_STEPS,  /* what the whole steps after warm-up own */
    SCOPES,
};

struct usage {
    int64_t calls; /* untimed ones too */
    struct stats time;
};

struct side_kernel {
    const char *name, *label;
    const struct kernel
        *kernel; /* NULL for the row of the graph replays that were recorded whole */
    struct usage usage[SCOPES];
};

struct copy_usage {
    int64_t count, ns, bytes; /* `ns` and `bytes` may be UNKNOWN */
};

struct side {
    const struct analysis *analysis;
    const struct quality *quality;
    const struct device_time *device; /* the one that computes most; NULL without a timeline */
    const struct step_series *series; /* NULL unless its steps make up the steady state */
    bool is_of_job;                   /* it is one rank of several files */
    bool is_cut; /* --window ends before the work, so slower work only means less of it */
    VEC(struct side_kernel) kernels;
    int64_t launches[SCOPES];
    int64_t kernel_ns[SCOPES]; /* sums of durations; UNKNOWN if no kernel is timed */
    bool knows_copies;         /* else having none may only mean that none was recorded */
    struct copy_usage copies[SCOPES][DIRECTIONS];
};

struct side side_measure(struct arena *arena, const struct analysis *analysis,
                         const struct quality *quality);

static inline int64_t side_steps(const struct side *side)
{
    return side->series ? side->series->duration.count : 0;
}

static inline bool side_is_counter_pass(const struct side *side)
{
    return side->analysis->kernels.basis == BASIS_COUNTER_PASS;
}

/* Whether it has the API calls that tell one cause of idle time from another. */
static inline bool side_explains_idle(const struct side *side)
{
    return side->analysis->trace->calls.count > 0;
}

/* NULL if the input does not say. */
const char *side_gpu(const struct side *side);

#endif
