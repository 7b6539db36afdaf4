/* What to change, on what evidence, and the most that it can gain. */
#ifndef ADVICE_RECOMMENDATION_H
#define ADVICE_RECOMMENDATION_H

#include "advice/source.h"
#include "advice/verdict.h"

#define MOST_ARGUMENTS 8

/* A flag with its value; NULL for none. A value with `is_list` is several words. */
struct argument {
    const char *name, *value;
    bool is_list;
};

struct command {
    const char *tool, *description;
    struct argument arguments[MOST_ARGUMENTS]; /* up to the first with no name */
    const char *line;                          /* as a shell takes it */
};

struct recommendation {
    const char *id, *priority;
    const char *category, *stem;
    const char *issue;      /* what is wrong */
    const char *suggestion; /* what to do, in one line */
    const char *evidence, *impact;
    VEC(const char *) actions;
    VEC(struct command) commands;
    int64_t saved_ns;      /* at most, over the whole run; UNKNOWN if it cannot be told */
    double max_speedup;    /* of the whole run; NaN likewise */
    double steady_speedup; /* of the steady state */
    bool cites_source;     /* it names the places of a pattern in the source */
    bool is_minor;         /* the trace gives it no support, so the first screen leaves it out */
};

struct recommendations {
    struct recommendation *items; /* the largest gain first */
    uint32_t count, capacity;
};

/* `scan` may be NULL. */
struct recommendations recommendations_make(struct arena *arena, const struct analysis *analysis,
                                            const struct quality *quality,
                                            const struct verdict *verdict,
                                            const struct source_scan *scan);

#endif
