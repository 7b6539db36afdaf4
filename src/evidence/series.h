/* The figures of one program at several of its steps. */
#ifndef EVIDENCE_SERIES_H
#define EVIDENCE_SERIES_H

#include "evidence/kept_run.h"

/* Those of run traces, then those of profiles. */
enum curve_kind { CURVE_STATS, CURVE_GRADIENT, CURVE_CAUSE, CURVE_KERNEL, CURVE_KINDS };

struct curve_point {
    const struct kept_run *run;
    union {
        const struct run_stats *stats;
        const struct run_gradient *gradient;
        const struct sample_part *part;
    };
};

struct curve {
    const char *name;
    VEC(struct curve_point) points; /* by step; a run may give several, or none */
};

struct curves {
    struct curve *items; /* by name */
    uint32_t count, capacity;
};

struct series {
    struct arena *arena;
    struct kept_runs runs;    /* by step */
    const char *label_prefix; /* or NULL */
    bool has_profiles;
    const char *metric; /* NULL if no profile has a sample */
    struct curves curves[CURVE_KINDS];
};

/* Reorders `runs`, of which there is at least one. NULL if they do not belong together. */
const struct series *series_make(struct arena *arena, struct kept_runs runs,
                                 const char *label_prefix, struct error *err);

/* A run's time, unless it has none or several. */
static inline struct maybe series_time_ns(const struct kept_run *run)
{
    return run->measured_spans == 1 ? run->sample_ns : (struct maybe){0};
}

#endif
