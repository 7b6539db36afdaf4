/* What a scan of the source says by itself: its patterns, its risks, and how to profile it. */
#ifndef ADVICE_SOURCE_ADVICE_H
#define ADVICE_SOURCE_ADVICE_H

#include "advice/recommendation.h"

/* The report contract's words for a habit. */
struct habit_terms {
    const char *id, *severity, *category, *description;
    bool is_risk;
};

extern const struct habit_terms habit_terms[HABITS];

/* The verdict of a report that has no trace. */
struct verdict source_verdict(struct arena *arena, const struct source_scan *scan);

struct profiling_plan {
    const char *first_command;   /* "" if there is no kernel to profile */
    const char *const *counters; /* ended by NULL */
    struct recommendation advice;
};

struct profiling_plan source_plan(struct arena *arena, const struct source_scan *scan);

#endif
