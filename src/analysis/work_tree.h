/* The GPU work that a range or an operator launched, with all that lies inside it. */
#ifndef ANALYSIS_WORK_TREE_H
#define ANALYSIS_WORK_TREE_H

#include "analysis/work.h"

/* The work of each short run of calls, in the order of `calls_by_thread`, under a segment tree. A
 * span then costs a logarithm, however long it is and however deep spans nest. */
struct work_tree {
    const struct view *view;
    struct work *nodes;
    size_t leaves;
    uint32_t *hints; /* for each thread; so one thread may use a tree at a time */
};

struct work_tree work_tree_build(struct arena *arena, const struct view *view);

/* A range also owns what the threads that run backward() for it launch. */
struct work work_of_span(const struct work_tree *tree, const struct span *span, bool is_range);

/* While any of that work ran. It takes time in proportion to the work. */
int64_t busy_ns_of_span(struct arena *arena, const struct view *view, const struct span *span,
                        bool is_range);

#endif
