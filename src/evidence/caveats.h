/* The reasons to doubt that two runs can be compared, or that the metric tells the whole story. */
#ifndef EVIDENCE_CAVEATS_H
#define EVIDENCE_CAVEATS_H

#include "evidence/comparison.h"

/* Fills the caveats of a comparison that is otherwise complete. */
void caveats_find(struct comparison *c);

#endif
