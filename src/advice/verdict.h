/* The one answer to "why is this slow?". */
#ifndef ADVICE_VERDICT_H
#define ADVICE_VERDICT_H

#include "advice/quality.h"

struct verdict {
    enum cause cause;
    const struct device_time *device; /* the one that is judged; NULL without GPU work */
    const struct kernel *top_kernel;  /* with most of its steady compute time; or NULL */
    double share_pct;                 /* of the steady state; NaN if the verdict is withheld */
    double confidence;
    bool is_withheld, is_too_little;
    bool is_of_kernel;    /* there is no timeline, so the headline is about the top kernel */
    const char *headline; /* a few words */
    const char *summary;
    const char *bottleneck; /* the report contract's class */
};

/* `judged` is NULL for the device that computes most. */
struct verdict verdict_reach(struct arena *arena, const struct analysis *analysis,
                             const struct quality *quality, const struct device_time *judged);

#endif
