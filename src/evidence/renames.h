/* Which kernel of one run is which of another, even if its name changed. */
#ifndef EVIDENCE_RENAMES_H
#define EVIDENCE_RENAMES_H

#include "evidence/delta.h"
#include "evidence/side.h"

enum match {
    MATCH_EXACT,
    MATCH_SPELLING, /* another profiler's spelling, a name cut short, or other parameters */
    MATCH_TRITON,   /* another number at the end of a generated name */
    MATCH_TEMPLATE, /* other template arguments */
    MATCH_ADDED,
    MATCH_REMOVED,
};

struct kernel_pair {
    const struct side_kernel *of[SIDES]; /* one is NULL if it was added or removed */
    enum match match;
};

struct kernel_pairs {
    struct kernel_pair *items;
    uint32_t count, capacity;
};

/* Every kernel that runs in `scope` is in one pair. Where a renaming could be read in several ways,
 * the kernels count as added and removed. */
struct kernel_pairs renames_match(struct arena *arena, const struct side *sides, enum scope scope);

/* The name in reports, such as "triton_suffix". */
const char *match_name(enum match match);

#endif
