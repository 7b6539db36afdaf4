/* A run as `compare`, `campaign-status` and `series` see it: a run trace, or a profile's sample. */
#ifndef EVIDENCE_KEPT_RUN_H
#define EVIDENCE_KEPT_RUN_H

#include "evidence/run_sample.h"

#define RUN_TRACE_METRIC "outer_wall_time_ns"

struct kept_run {
    const char *path, *run_id;
    const char *manifest_sha256;   /* NULL for a raw trace */
    const struct run_trace *trace; /* one of these two is NULL */
    const struct profile_sample *profile;
    const char *entrypoint;            /* a profile's is its workload, or NULL */
    const char *implementation, *pair; /* or NULL */
    struct maybe capture_step;
    const char *failure;     /* why the run failed, or a profile gave no sample; or NULL */
    struct maybe sample_ns;  /* of a trace: its first closed measured span */
    uint32_t measured_spans; /* the closed ones; for a profile, 1 if it has a sample */
};

struct kept_runs {
    struct kept_run *items;
    uint32_t count, capacity;
};

/* Both leave `path` and `manifest_sha256` to the caller. */
struct kept_run kept_run_of_trace(const struct run_trace *trace);
struct kept_run kept_run_of_profile(const struct profile_sample *profile);

/* Whether they are equal, or both NULL. */
static inline bool texts_match(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* What keeps two profiles' samples from being set side by side. Each says how `a` and `b` differ,
 * as "this against that", or gives NULL if they do not. */
struct profile_check {
    const char *code, *subject;
    const char *(*differ)(struct arena *arena, const struct profile_sample *a,
                          const struct profile_sample *b);
};

/* Up to the first with no code. */
extern const struct profile_check profile_checks[];

/* A sentence on the first of `runs` that differs from an earlier one; NULL if none does. */
const char *profile_check_runs(struct arena *arena, const struct profile_check *check,
                               const struct kept_runs *runs);

#endif
