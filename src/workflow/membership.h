/* Whether recordings are the ranks of one job, and which rank each is. */
#ifndef WORKFLOW_MEMBERSHIP_H
#define WORKFLOW_MEMBERSHIP_H

#include "advice/job.h"
#include "workflow/recordings.h"

struct member {
    const struct recording *recording;
    struct digest *digest; /* NULL if it could not be read */
    struct error *error;   /* why not */
};

struct members {
    struct member *items;
    uint32_t count, capacity;
};

/* Moves failures, second forms of a recording and processes without GPU work from `members` to the
 * job's lists. */
void membership_sift(struct arena *arena, struct members *members, struct job *job);

/* Numbers the ranks, sorts the members by them and makes them the job's files. Fails if two claim
 * one rank, or they cannot be of one job. */
bool membership_number(struct arena *arena, struct members *members, struct job *job,
                       struct error *err);

/* After job_assess(): fails unless something shows that the files were recorded together. */
bool membership_check(struct arena *arena, const struct job *job, struct error *err);

#endif
