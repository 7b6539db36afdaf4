/* A campaign: the captures that a long run plans, and what has become of each. */
#ifndef EVIDENCE_CAMPAIGN_H
#define EVIDENCE_CAMPAIGN_H

#include "evidence/kept_run.h"

#define CAMPAIGN_SCHEMA "candle-graph/campaign/1"
#define PROFILE_CAMPAIGN_SCHEMA "gpuscope/campaign/1"

enum capture_state {
    CAPTURE_MISSING,
    CAPTURE_VERIFICATION_FAILED,
    CAPTURE_IDENTITY_MISMATCH,
    CAPTURE_FAILED_RUN,
    CAPTURE_PUBLISHED,
    CAPTURE_STATES,
};

extern const char *const capture_states[CAPTURE_STATES];

struct capture {
    uint64_t step;
    const char *bundle; /* relative to the manifest's folder */
    enum capture_state state;
    const char *message; /* for the three states of failure */
    struct kept_run run; /* for the last two states */
};

struct campaign {
    const char *id, *entrypoint;
    bool has_profiles;            /* by its schema, or by a bundle that was found */
    VEC(struct capture) captures; /* by step */
};

/* Gives a capture its state, from the run that its bundle holds. */
void campaign_place(struct arena *arena, struct campaign *campaign, struct capture *capture,
                    const struct kept_run *run);

#endif
