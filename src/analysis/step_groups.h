/* Tells unlike steps apart: prefill from decode, and warm-up or a cut step from the rest. */
#ifndef ANALYSIS_STEP_GROUPS_H
#define ANALYSIS_STEP_GROUPS_H

#include "analysis/steps.h"

/* Fills in the series' groups and statistics, and each step's group and flags.
 * `may_generate`: its kernels are those of a transformer, and none of them trains it. */
void steps_group(struct arena *arena, struct step_series *series, bool may_generate);

#endif
