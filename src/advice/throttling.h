/* The throttling analysis in words. */
#ifndef ADVICE_THROTTLING_H
#define ADVICE_THROTTLING_H

#include "advice/verdict.h"

struct throttling_words {
    const char *headline; /* a few words */
    const char *summary;
    const char *issue, *suggestion; /* NULL unless a GPU is throttled */
    VEC(const char *) actions;
    VEC(const char *) notes; /* what was assumed, and what the log cannot tell */
};

struct throttling_words throttling_describe(struct arena *arena, const struct thermal *thermal);

/* Makes the answer the verdict's own for a log alone. Otherwise it is added if it matters. */
void throttling_amend_verdict(struct arena *arena, const struct analysis *analysis,
                              struct verdict *verdict);

/* "3", or "0 (Tesla V100)" where the number alone is ambiguous. */
const char *throttling_gpu_label(struct arena *arena, const struct thermal *thermal,
                                 const struct thermal_gpu *gpu);

/* A command that logs all that the analysis uses. */
const char *throttling_log_command(enum vendor vendor);

#endif
