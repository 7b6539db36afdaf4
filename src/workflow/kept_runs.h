/* From bundles, raw traces and campaign manifests to the runs that they keep. */
#ifndef WORKFLOW_KEPT_RUNS_H
#define WORKFLOW_KEPT_RUNS_H

#include "base/parallel.h"
#include "evidence/campaign.h"

/* Verifies the bundle, and reads its trace or its run.json. */
bool kept_run_from_bundle(struct arena *arena, const char *path, const struct control *control,
                          struct kept_run *run, struct error *err);

bool kept_run_from_trace(struct arena *arena, const char *path, const struct control *control,
                         struct kept_run *run, struct error *err);

/* Reads the manifest and finds the state of each capture. A bad bundle is a state, not a failure.
 * Without `keeps_runs`, a capture's run has only its id and its digest. NULL on failure. */
const struct campaign *campaign_load(struct arena *arena, const char *path, bool keeps_runs,
                                     const struct control *control, struct error *err);

#endif
