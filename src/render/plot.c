#include "render/plot.h"

#include <math.h>

#include "base/stats.h"
#include "base/units.h"

#define ROW_HEIGHT 42
#define LINE_HEIGHT 110
#define LABEL_HEIGHT 20
#define LABEL_COLUMNS 60
#define MOST_TICKS 8
#define LARGEST 1e300 /* so that a difference is finite */

struct axis {
    double low, high, tick;
};

#define NO_AXIS ((struct axis){INFINITY, -INFINITY, 0})

static bool can_draw(double value)
{
    return fabs(value) < LARGEST;
}

static void axis_include(struct axis *axis, double value)
{
    if (can_draw(value))
        *axis = (struct axis){fmin(axis->low, value), fmax(axis->high, value), 0};
}

/* Widens it to round ticks, which three digits tell apart. */
static void axis_round(struct axis *axis, double least_tick)
{
    double size = fmax(fabs(axis->low), fabs(axis->high));
    double step = fmax(fmax((axis->high - axis->low) / 4, size / 100), least_tick),
           power = pow(10, floor(log10(step)));

    axis->tick = power * (step <= power ? 1 : step <= 2 * power ? 2 : step <= 5 * power ? 5 : 10);
    axis->low = floor(axis->low / axis->tick) * axis->tick;
    axis->high = fmax(ceil(axis->high / axis->tick) * axis->tick, axis->low + axis->tick);
}

static double axis_share(const struct axis *axis, double value)
{
    return (value - axis->low) / (axis->high - axis->low);
}

static int axis_ticks(const struct axis *axis)
{
    return (int)fmin(round((axis->high - axis->low) / axis->tick), MOST_TICKS);
}

static double axis_value(const struct axis *axis, int tick)
{
    return (round(axis->low / axis->tick) + tick) * axis->tick;
}

static void put_dot(const struct page *page, struct buffer *out, const struct mark *mark,
                    double x_pct, double y)
{
    chart_put_mark(page, out, mark,
                   text_format(page->arena, "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"4\"", x_pct, y),
                   "");
}

static void put_row(const struct page *page, struct buffer *out, const struct plot_row *row,
                    const struct axis *axis, double y)
{
    chart_put_text(out, "label", 0, y + 10, text_shorten(page->arena, row->label, LABEL_COLUMNS));
    chart_put_text(out, "end", 100, y + 14, row->note);
    if (can_draw(row->lower) && can_draw(row->upper))
        chart_put_line(out, "range", 100 * axis_share(axis, row->lower), y + 28,
                       100 * axis_share(axis, row->upper), y + 28);
    for (uint32_t i = 0; i < row->dots.count; i++)
        if (can_draw(row->dots.items[i].value))
            put_dot(page, out, &row->dots.items[i],
                    100 * axis_share(axis, row->dots.items[i].value), y + 28);
}

void plot_add_rows(struct page *page, const struct plot_rows *plot)
{
    struct axis axis = plot->shows_zero ? (struct axis){0} : NO_AXIS;
    unsigned height = plot->rows.count * ROW_HEIGHT;

    for (uint32_t i = 0; i < plot->rows.count; i++) {
        const struct plot_row *row = &plot->rows.items[i];

        axis_include(&axis, row->lower);
        axis_include(&axis, row->upper);
        for (uint32_t j = 0; j < row->dots.count; j++)
            axis_include(&axis, row->dots.items[j].value);
    }
    if (plot->rows.count == 0 || axis.low > axis.high)
        return;
    axis_round(&axis, 1);
    struct buffer out = chart_begin(page, &plot->chart, height + LABEL_HEIGHT);
    for (int i = 0, ticks = axis_ticks(&axis); i <= ticks; i++) {
        double value = axis_value(&axis, i), x = 100 * axis_share(&axis, value);

        chart_put_line(&out, value == 0 ? "zero" : "grid", x, 0, x, height);
        chart_put_text(&out,
                       i == 0       ? "start"
                       : i == ticks ? "end"
                                    : "middle",
                       x, height + 16, units_time(page->arena, stats_round(value)));
    }
    for (uint32_t i = 0; i < plot->rows.count; i++)
        put_row(page, &out, &plot->rows.items[i], &axis, i * ROW_HEIGHT);
    chart_end(page, &plot->chart, &out, "");
}

static double point_pct(const struct plot_line *plot, uint32_t index)
{
    double first = plot->points.items[0].x, last = plot->points.items[plot->points.count - 1].x;

    return last > first ? 100 * (plot->points.items[index].x - first) / (last - first) : 0;
}

static double height_of(const struct axis *axis, double value)
{
    return LINE_HEIGHT * (1 - axis_share(axis, value));
}

void plot_add_line(struct page *page, const struct plot_line *plot)
{
    const struct plot_point *points = plot->points.items;
    struct axis axis = NO_AXIS;

    for (uint32_t i = 0; i < plot->points.count; i++)
        axis_include(&axis, points[i].mark.value);
    if (axis.low > axis.high)
        return;
    axis_round(&axis, plot->is_time || (axis.low == 0 && axis.high == 0) ? 1 : 1 / LARGEST);
    struct buffer out = chart_begin(page, &plot->chart, LINE_HEIGHT + LABEL_HEIGHT);
    for (int i = 0; i <= axis_ticks(&axis); i++) {
        double value = axis_value(&axis, i), y = height_of(&axis, value);

        chart_put_line(&out, "grid", 0, y, 100, y);
        chart_put_text(&out, "side", 0, y,
                       plot->is_time ? units_time(page->arena, stats_round(value))
                                     : text_format(page->arena, "%.4g", value));
    }
    for (uint32_t i = 0; i < plot->points.count; i++) {
        if (!can_draw(points[i].mark.value))
            continue;
        double y = height_of(&axis, points[i].mark.value);
        if (i + 1 < plot->points.count && can_draw(points[i + 1].mark.value))
            chart_put_line(&out, "path", point_pct(plot, i), y, point_pct(plot, i + 1),
                           height_of(&axis, points[i + 1].mark.value));
        put_dot(page, &out, &points[i].mark, point_pct(plot, i), y);
    }
    chart_put_text(&out, "start", 0, LINE_HEIGHT + 18, points[0].mark.label);
    if (point_pct(plot, plot->points.count - 1) > 0)
        chart_put_text(&out, "end", 100, LINE_HEIGHT + 18,
                       points[plot->points.count - 1].mark.label);
    chart_end(page, &plot->chart, &out, "");
}
