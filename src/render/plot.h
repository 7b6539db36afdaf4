/* Charts of measured values on a numbered axis. As in chart.h, each function adds a block. */
#ifndef RENDER_PLOT_H
#define RENDER_PLOT_H

#include "render/chart.h"

/* Dots along a line, and a bar from `lower` to `upper` unless those are NaN. */
struct plot_row {
    const char *label, *note; /* above it, left and right */
    struct marks dots;
    double lower, upper;
};

/* Times in nanoseconds, which all rows share an axis of. */
struct plot_rows {
    struct chart chart;
    VEC(struct plot_row) rows;
    bool shows_zero;
};

void plot_add_rows(struct page *page, const struct plot_rows *plot);

struct plot_point {
    double x;
    struct mark mark; /* a value that is not finite breaks the line */
};

struct plot_line {
    struct chart chart;
    VEC(struct plot_point) points; /* by x; the labels of the first and the last are shown */
    bool is_time;                  /* in nanoseconds */
};

/* Adds nothing without a finite value. */
void plot_add_line(struct page *page, const struct plot_line *plot);

#endif
