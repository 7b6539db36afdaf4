/* A profiler's own summary rows, which stand in for the timeline rows that an input lacks. */
#ifndef ANALYSIS_TOTALS_H
#define ANALYSIS_TOTALS_H

#include "analysis/view.h"
#include "base/stats.h"

struct total_list {
    struct total *items;
    uint32_t count, capacity;
};

/* The rows of one kind, one for each name or direction. Empty if the timeline has rows of that
 * kind, or if the view is narrowed: a total cannot be split. */
struct total_list totals_of(struct arena *arena, const struct view *view, enum total_kind kind);

struct stats total_stats(const struct total *total);

#endif
