#include "evidence/campaign.h"

#include <inttypes.h>

const char *const capture_states[] = {"missing", "verification_failed", "identity_mismatch",
                                      "failed_run", "published"};

/* NULL if it is the run that was planned. */
static const char *mismatch(struct arena *arena, const struct campaign *campaign,
                            const struct capture *capture, const struct kept_run *run)
{
    if (!run->entrypoint || !run->capture_step.is_set)
        return text_format(arena, "the bundle was published without %s",
                           run->entrypoint ? "--capture-step" : "--workload");
    if (!texts_match(run->entrypoint, campaign->entrypoint))
        return text_format(arena, "the plan is for \"%s\", and the bundle's %s is \"%s\"",
                           campaign->entrypoint, run->profile ? "workload" : "entrypoint",
                           run->entrypoint);
    if (run->capture_step.value != capture->step)
        return text_format(arena,
                           "the plan is for step %" PRIu64 ", and the bundle holds step %" PRIu64,
                           capture->step, run->capture_step.value);
    return NULL;
}

void campaign_place(struct arena *arena, struct campaign *campaign, struct capture *capture,
                    const struct kept_run *run)
{
    const char *other = mismatch(arena, campaign, capture, run);

    campaign->has_profiles |= run->profile != NULL;
    capture->run = *run;
    capture->message = other ? other : run->failure;
    capture->state = other          ? CAPTURE_IDENTITY_MISMATCH
                     : run->failure ? CAPTURE_FAILED_RUN
                                    : CAPTURE_PUBLISHED;
}
