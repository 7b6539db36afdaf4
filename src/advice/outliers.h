/* The ranks that spend their time unlike the rest. */
#ifndef ADVICE_OUTLIERS_H
#define ADVICE_OUTLIERS_H

#include "advice/job.h"

/* Fills in the job's `outliers` and `counts_steps`. */
void outliers_find(struct arena *arena, struct job *job);

#endif
