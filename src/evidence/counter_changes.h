/* How a kernel's hardware counters changed, where both runs have them. */
#ifndef EVIDENCE_COUNTER_CHANGES_H
#define EVIDENCE_COUNTER_CHANGES_H

#include "evidence/kernel_changes.h"

struct counter_change {
    const char *name, *unit; /* `unit` may be NULL */
    const char *label;       /* of a figure, for people; a counter's is its name */
    double before, after;    /* means for one launch */
};

struct counter_change_list {
    struct counter_change *items;
    uint32_t count, capacity;
};

struct kernel_counters {
    const struct kernel_change *kernel;
    enum bound bounds[SIDES];
    struct counter_change_list figures;  /* in the same terms for either vendor */
    struct counter_change_list counters; /* as recorded; the largest relative change first */
};

struct counter_changes {
    struct kernel_counters *items; /* in the order of the matched kernels */
    uint32_t count, capacity;
};

struct counter_changes counters_compare(struct arena *arena, const struct side *sides,
                                        const struct kernel_changes *kernels);

/* NaN for a change from 0. */
double counter_change_pct(const struct counter_change *change);

#endif
