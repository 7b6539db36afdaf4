/* The plan of a campaign, as its producer writes it. */
#ifndef WORKFLOW_CAMPAIGN_MANIFEST_H
#define WORKFLOW_CAMPAIGN_MANIFEST_H

#include "base/parallel.h"
#include "evidence/campaign.h"

/* Leaves every capture missing. NULL on failure. */
struct campaign *campaign_manifest_read(struct arena *arena, const char *path,
                                        const struct control *control, struct error *err);

#endif
