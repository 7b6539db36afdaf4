/* What the analysis report says first about a run trace. */
#ifndef EVIDENCE_RUN_VERDICT_H
#define EVIDENCE_RUN_VERDICT_H

#include "advice/verdict.h"

/* Adds the trace's health and its limits to `quality`. The verdict names no cause, as nothing in
 * the trace ties the device's time to the host's; it says where the host's went. */
struct verdict run_verdict_reach(struct arena *arena, const struct analysis *analysis,
                                 struct quality *quality);

#endif
