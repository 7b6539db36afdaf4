/* A size over time, as a chart. */
#ifndef RENDER_CHART_LEVELS_H
#define RENDER_CHART_LEVELS_H

#include "render/chart.h"

struct chart_level {
    uint64_t at_ns, bytes;
};

struct chart_levels {
    struct chart chart;
    VEC(struct chart_level) points; /* at least one, in the order of time */
    bool is_sampled; /* dots, as nothing is known between them; else each holds until the next */
    const char *peak_label; /* beside the first of the highest */
};

/* Any number of points draws in bounded room, and keeps its highs and lows. */
void chart_add_levels(struct page *page, const struct chart_levels *levels);

#endif
