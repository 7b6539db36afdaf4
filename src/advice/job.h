/* The ranks of a run, side by side. Every report has one, if only of one recording. */
#ifndef ADVICE_JOB_H
#define ADVICE_JOB_H

#include "advice/digest.h"
#include "analysis/activity.h"
#include "analysis/meetings.h"

enum rank_source { RANKS_BY_PROCESS, RANKS_RECORDED, RANKS_BY_NAME, RANKS_BY_FILE };

/* What is to be made of the rank that the others wait for most. */
enum lateness {
    LATE_NONE,          /* the difference is small */
    LATE_WITHIN_CLOCKS, /* the clocks' uncertainty could explain it */
    LATE_IN_PIPELINE,   /* it may itself have waited, in sends and receives */
    LATE_BY_CHANCE,
    LATE_HERE, /* each time, or starkly; but too few times to rule out chance */
    LATE_SURELY,
};

struct job_rank {
    const struct digest *file;
    const struct rank_digest *digest;
    const struct device_digest *device; /* NULL if it shares its GPU */
    const struct party *party;
};

/* A rank that spends much more time on something than the others do. */
struct outlier {
    uint32_t rank; /* among the job's */
    enum cause cause;
    int64_t ns, median_ns; /* in a step, if the job `counts_steps`; else in the steady state */
    const char *kernel;    /* that makes most of the difference, or NULL */
    double kernel_ratio;   /* its mean time there, over that on the median rank */
};

struct failed_file {
    const char *path, *code, *message;
};

struct job {
    /* Given. */
    VEC(const struct digest *) files; /* by rank */
    VEC(struct failed_file) failures;
    VEC(struct source) left_out;
    enum rank_source rank_source;
    int64_t other_captures; /* files of the same ranks, from earlier cycles of the profiler */
    bool is_narrowed; /* some files have nothing in the selection, so gaps in the ranks mean little
                       */

    /* Made by job_assess(). */
    VEC(struct device_digest) devices;
    struct account sum;
    int64_t wall_ns;  /* the longest of the files' */
    struct sums sums; /* only where there are several files */
    VEC(struct job_rank) ranks;
    int64_t world_size;   /* or UNKNOWN */
    VEC(int64_t) missing; /* the first thousands of them */
    int64_t missing_count;
    struct meetings meetings;
    int64_t unmatched; /* communication kernels, over all ranks */
    bool clocks_agree, counts_steps;
    int64_t unlinked; /* ranks that meet others, but never through them the first */
    enum lateness lateness;
    const struct job_rank *latest;    /* NULL if nobody waits */
    const struct job_rank *straggler; /* the same, if it is late here or surely; else NULL */
    VEC(int64_t) also_late;           /* ranks that are nearly as late as that */
    int64_t others_wait_ns;           /* the median of those that it meets */
    VEC(struct outlier) outliers;     /* the largest excess first */
    const struct job_rank *focus;     /* that the details are about; NULL without ranks */

    /* Made by job_explain(): what the straggler did while others waited for it; or NULL. */
    const struct activity *activity;
};

void job_assess(struct arena *arena, struct job *job);

/* `analysis` is that of the focus's file. Returns the device that the verdict should judge, or
 * NULL to leave that open. */
const struct device_time *job_explain(struct arena *arena, struct job *job,
                                      const struct analysis *analysis);

static inline bool job_has_ranks(const struct job *job)
{
    return job->ranks.count > 1 || job->failures.count > 0;
}

static inline bool job_has_files(const struct job *job)
{
    return job->files.count > 1;
}

bool job_is_complete(const struct job *job);

/* Whether the wait for the straggler is a noticeable part of the run. */
bool job_is_held_up(const struct job *job);

#endif
