/* Charts as inline SVG, which only HTML shows. Across, they are laid out in percent, so that they
 * fit any width while their text keeps its size. viewer/charts.css styles them.
 *
 * Each function adds a block. A `style` is one of our CSS classes; all other text may be a trace's.
 */
#ifndef RENDER_CHART_H
#define RENDER_CHART_H

#include "render/page.h"

/* Anything that is drawn for one value. */
struct mark {
    double value;
    const char *style;
    const char *label; /* written on it, or in the legend; may be NULL */
    const char *title; /* shown when it is pointed at */
    struct link link;  /* may be empty */
};

struct marks {
    struct mark *items;
    uint32_t count, capacity;
};

struct chart {
    const char *name;    /* a CSS class, such as "roofline" */
    const char *caption; /* says what is drawn, also to a screen reader */
    struct marks legend;
};

/* Adds to the legend, unless that has the style. */
void chart_key(struct arena *arena, struct chart *chart, const char *style, const char *label);

/* Times in nanoseconds, side by side. One above `top_ns` is cut, and marked so. */
struct chart_columns {
    struct chart chart;
    struct marks marks;       /* the labels of the first and the last are shown */
    double top_ns, median_ns; /* the second may be NaN */
};

void chart_add_columns(struct page *page, const struct chart_columns *columns);

/* Boxes end to end. Their values are parts of the chart's width. */
struct chart_row {
    const char *label,
        *note;        /* above it, left and right; without a label it joins the row before */
    const char *tail; /* after its last box, or NULL */
    struct marks boxes;
};

struct chart_rows {
    struct chart chart;
    VEC(struct chart_row) rows;
    unsigned height; /* of a box, in pixels */
};

void chart_add_rows(struct page *page, const struct chart_rows *rows);

struct chart_grid {
    struct chart chart;
    uint32_t rows, columns;
    const char **row_labels;
    const char *first_label, *last_label; /* of the columns */
    struct mark *cells; /* row by row. One without a style is left blank; a value of 1 adds a dot */
};

void chart_add_grid(struct page *page, const struct chart_grid *grid);

struct chart_point {
    double intensity, rate; /* FLOP/byte and FLOP/s, both finite and above 0 */
    struct mark mark;       /* its value is its share of the time, from 0 to 1 */
};

struct chart_roofline {
    struct chart chart;
    VEC(struct chart_point) points; /* at least one; the first few are numbered and listed */
    struct marks roofs;             /* in FLOP/s */
    struct mark memory;             /* in bytes/s; NaN if unknown */
};

void chart_add_roofline(struct page *page, const struct chart_roofline *roofline);

/* What those are drawn with. */
/* 1, 2 or 5 times a power of ten, of which `top` takes at most five. */
double chart_tick_size(double top);
struct buffer chart_begin(struct page *page, const struct chart *chart, unsigned height);
/* `after` is markup that follows the drawing. */
void chart_end(struct page *page, const struct chart *chart, struct buffer *out, const char *after);
/* `shape` is the start of a tag, such as `<rect x="0"`. `over` is markup that belongs with it. */
void chart_put_mark(const struct page *page, struct buffer *out, const struct mark *mark,
                    const char *shape, const char *over);
void chart_put_text(struct buffer *out, const char *style, double x_pct, double y,
                    const char *text);
void chart_put_line(struct buffer *out, const char *style, double x1_pct, double y1, double x2_pct,
                    double y2);

#endif
