/* Two cohorts of runs compared: whether they may be, and whether the change is beyond the noise. */
#ifndef EVIDENCE_COHORT_H
#define EVIDENCE_COHORT_H

#include "base/inference.h"
#include "evidence/delta.h"
#include "evidence/kept_run.h"

enum cohort_verdict { COHORT_INELIGIBLE, COHORT_FASTER, COHORT_SLOWER, COHORT_INCONCLUSIVE };
enum cohort_method { METHOD_BOOTSTRAP, METHOD_RANK_SUM, METHOD_SIGNED_RANK };

extern const char *const cohort_verdicts[], *const cohort_methods[], *const cohort_titles[SIDES];

struct cohort_reason {
    const char *code, *message;
};

struct cohort {
    struct kept_runs runs;            /* in the order given */
    const char *implementation;       /* NULL if there is a reason about it */
    uint32_t *order;                  /* of the runs in the statistics: by pair id if paired */
    double median_ns, p95_ns, mad_ns; /* NaN where profiles' samples do not go together */
};

struct tensor_side {
    double rms, abs_max; /* means over the events */
    uint64_t non_finite, events, runs;
};

struct tensor_change {
    const char *label;
    struct tensor_side sides[SIDES];
    double rms_ratio, abs_max_ratio; /* NaN for a rise from 0 */
};

/* A kernel or a cause. Its figures are NaN if some run did not measure it. */
struct part_change {
    const char *name, *label;
    double mean_ns[SIDES], calls[SIDES];
    struct shift change;
};

struct part_changes {
    struct part_change *items; /* the largest change first */
    uint32_t count, capacity;
};

struct cohorts {
    struct arena *arena;
    struct kept_runs all; /* the baseline's, then the candidate's */
    struct cohort sides[SIDES];
    bool is_verified, has_traces, has_profiles;
    VEC(struct cohort_reason) reasons;
    bool is_paired;
    const char *metric;                /* NULL if the runs have none in common */
    double median_delta_ns, delta_pct; /* or NaN */
    enum cohort_verdict verdict;
    enum cohort_method method; /* these two only if it is eligible */
    struct shift change;

    /* Of run traces. */
    const struct run_identity *identity; /* NULL if there is a reason about it */
    VEC(struct tensor_change) tensors;   /* the largest change first */
    VEC(const char *) unmatched[SIDES];

    /* Of profiles. */
    const struct profile_sample *common; /* any of them, if they are alike; else NULL */
    VEC(struct cohort_reason) caveats;
    struct part_changes causes, kernels; /* only if it is eligible */
    uint32_t kernels_left_out;           /* those with least time, where there are very many */
};

/* Each side has a run or more. */
const struct cohorts *cohorts_compare(struct arena *arena, const struct kept_runs sides[SIDES],
                                      bool is_verified);

/* `ns` as a percentage of the baseline's median; NaN if that is 0. */
static inline double cohorts_pct(const struct cohorts *c, double ns)
{
    return c->sides[BEFORE].median_ns == 0 ? NAN : ns / c->sides[BEFORE].median_ns * 100;
}

#endif
