/* The bundle of a run trace: candle-graph/bundle/1. */
#ifndef WORKFLOW_RUN_BUNDLE_H
#define WORKFLOW_RUN_BUNDLE_H

#include "sections/packet.h"
#include "workflow/bundle.h"

/* `nsight_dir` may be NULL. Gives the verified bundle, or NULL on failure. */
const struct bundle *run_bundle_publish(struct arena *arena, const char *trace,
                                        const char *nsight_dir, const char *destination,
                                        const struct control *control, struct error *err);

/* The stored packet of a verified bundle, with these parts; NULL on failure. */
const struct packet *run_bundle_packet(struct arena *arena, const struct bundle *bundle,
                                       unsigned parts, const struct control *control,
                                       struct error *err);

/* Derives the packet again, and fails unless it is the stored one. */
bool run_bundle_rederive(struct arena *arena, const struct bundle *bundle,
                         const struct control *control, struct error *err);

#endif
