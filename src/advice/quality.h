/* How far the capture can be trusted. */
#ifndef ADVICE_QUALITY_H
#define ADVICE_QUALITY_H

#include "analysis/analysis.h"

enum severity {
    SEVERITY_NOTE,    /* worth knowing; the figures stand */
    SEVERITY_DOUBT,   /* some figures may be off */
    SEVERITY_IDLE,    /* work is missing, so what looks idle may not be */
    SEVERITY_PARTIAL, /* part of the recording is missing */
};

struct issue {
    const char *code, *message;
    int64_t count;
    enum severity severity;
};

struct quality {
    VEC(struct issue) issues; /* the gravest first */
    enum severity worst;
};

/* Of a run trace this has only the reader's notes; run_verdict_reach() adds the rest. */
struct quality quality_assess(struct arena *arena, const struct analysis *analysis);

/* After the issues that are at least as grave. */
void quality_add(struct arena *arena, struct quality *quality, struct issue issue);

static inline bool quality_is_trustworthy(const struct quality *quality)
{
    return quality->worst == SEVERITY_NOTE;
}

static inline bool quality_trusts_idle(const struct quality *quality)
{
    return quality->worst < SEVERITY_IDLE;
}

#endif
