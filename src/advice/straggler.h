/* Whether the ranks wait for one of them more than chance would have it. */
#ifndef ADVICE_STRAGGLER_H
#define ADVICE_STRAGGLER_H

#include "advice/job.h"

/* Fills in the job's `lateness`, `latest`, `straggler`, `also_late` and `others_wait_ns`. */
void straggler_find(struct arena *arena, struct job *job);

#endif
