/* The recordings among the inputs, told apart without reading them. */
#ifndef WORKFLOW_RECORDINGS_H
#define WORKFLOW_RECORDINGS_H

#include "workflow/load.h"

/* A file that may hold a timeline, or is named like those that do. */
struct recording {
    const char *path;
    int64_t named_rank; /* as in "rank3" in its path, or UNKNOWN */
    bool is_named;      /* by the user, and not only found in a folder */
    bool is_expected;   /* to be a recording: it is named, or its name is like that of one */
};

struct recordings {
    struct recording *items; /* in the natural order of their paths: 9 before 10 */
    uint32_t count, capacity;
    bool repeats_format;      /* two are of one format, or named alike, as the ranks of a job are */
    VEC(const char *) extras; /* other profiles that the user named, such as counters */
    VEC(struct source) others; /* those that were only found */
};

bool recordings_find(struct arena *arena, const struct inputs *inputs,
                     const struct control *control, struct recordings *recordings,
                     struct error *err);

#endif
