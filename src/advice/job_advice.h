/* What the ranks, taken together, add to the verdict and to the capture's quality. */
#ifndef ADVICE_JOB_ADVICE_H
#define ADVICE_JOB_ADVICE_H

#include "advice/job.h"
#include "advice/verdict.h"

/* Who the straggler is and what it costs, or why none is named. */
const char *phrase_straggler(struct arena *arena, const struct job *job);

/* What it did meanwhile; "" if that is not known. */
const char *phrase_activity(struct arena *arena, const struct job *job);

const char *phrase_outlier(struct arena *arena, const struct job *job,
                           const struct outlier *outlier);

/* "2, 5-7" */
const char *phrase_missing_ranks(struct arena *arena, const struct job *job);

/* For an answer that covers one file of a job: a sentence that says so. NULL for any other. */
const char *phrase_job_scope(struct arena *arena, const struct job *job);

void job_amend_verdict(struct arena *arena, const struct job *job, struct verdict *verdict);
void job_amend_quality(struct arena *arena, const struct job *job, struct quality *quality);

#endif
