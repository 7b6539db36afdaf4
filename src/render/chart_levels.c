#include "render/chart_levels.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"

#define PLOT_HEIGHT 190
#define AXIS_HEIGHT 22
#define PLOT_COLUMNS 1000
#define LARGEST_TICK 9e18

struct scale {
    uint64_t origin_ns;
    double span_ns, top_bytes;
};

static double column_of(const struct scale *scale, uint64_t at_ns)
{
    return PLOT_COLUMNS * (double)(at_ns - scale->origin_ns) / scale->span_ns;
}

static double height_of(const struct scale *scale, double bytes)
{
    return PLOT_HEIGHT * (1 - bytes / scale->top_bytes);
}

static void put_axes(struct buffer *out, const struct scale *scale)
{
    int64_t bytes_step = llround(fmax(chart_tick_size(scale->top_bytes), 1)),
            ns_step = llround(fmax(chart_tick_size(scale->span_ns), 1));

    for (int i = 0; i * (double)bytes_step <= fmin(scale->top_bytes, LARGEST_TICK); i++) {
        double y = height_of(scale, i * (double)bytes_step);

        chart_put_line(out, "grid", 0, y, 100, y);
        chart_put_text(out, "side", 0, y, units_bytes(out->arena, i * bytes_step));
    }
    for (int i = 0; i * (double)ns_step <= fmin(scale->span_ns, LARGEST_TICK); i++) {
        double x = 100 * i * (double)ns_step / scale->span_ns;

        chart_put_line(out, "grid", x, PLOT_HEIGHT, x, PLOT_HEIGHT + 4);
        chart_put_text(out, x > 95 ? "end" : "middle", x, PLOT_HEIGHT + AXIS_HEIGHT - 4,
                       units_time(out->arena, i * ns_step));
    }
}

/* The points that share a column become one stroke, from their lowest to their highest. */
static void put_path(struct buffer *out, const struct chart_levels *levels,
                     const struct scale *scale)
{
    const struct chart_level *at = levels->points.items, *end = at + levels->points.count;

    buffer_format(out,
                  "<svg width=\"100%%\" height=\"%d\" viewBox=\"0 0 %d %d\" "
                  "preserveAspectRatio=\"none\"><path class=\"%s\" d=\"M0 %d",
                  PLOT_HEIGHT, PLOT_COLUMNS, PLOT_HEIGHT, levels->is_sampled ? "dots" : "stairs",
                  PLOT_HEIGHT);
    while (at < end) {
        long column = lround(column_of(scale, at->at_ns));
        uint64_t low = at->bytes, high = at->bytes;

        for (; at < end && lround(column_of(scale, at->at_ns)) == column; at++) {
            low = MIN(low, at->bytes);
            high = MAX(high, at->bytes);
        }
        double top = height_of(scale, (double)high), bottom = height_of(scale, (double)low);
        if (levels->is_sampled)
            buffer_format(out, "M%ld %.1fv0M%ld %.1fv0", column, top, column, bottom);
        else if (low == high)
            buffer_format(out, "H%ldV%.1f", column, top);
        else
            buffer_format(out, "H%ldV%.1fV%.1fV%.1f", column, top, bottom,
                          height_of(scale, (double)at[-1].bytes));
    }
    /* The last level holds on: the outline leaves the plot before it drops to close the area. */
    if (!levels->is_sampled)
        buffer_format(out, "H%dV%d", 2 * PLOT_COLUMNS, PLOT_HEIGHT);
    buffer_put(out, "\"/></svg>");
}

void chart_add_levels(struct page *page, const struct chart_levels *levels)
{
    const struct chart_level *first = levels->points.items,
                             *last = first + levels->points.count - 1, *peak = first;
    struct chart chart = levels->chart;
    struct scale scale = {
        .origin_ns =
            first->at_ns > last->at_ns / 10 * 9 && last->at_ns > first->at_ns ? first->at_ns : 0};

    for (const struct chart_level *at = first; at <= last; at++)
        peak = at->bytes > peak->bytes ? at : peak;
    scale.span_ns = fmax((double)(last->at_ns - scale.origin_ns) * 1.03, 1);
    scale.top_bytes = fmax((double)peak->bytes * 1.15, 1);
    if (levels->points.count > PLOT_COLUMNS)
        chart.caption = text_format(
            page->arena,
            "%s Of values too close to tell apart, the lowest and the highest are drawn.",
            chart.caption);
    if (scale.origin_ns)
        chart.caption = text_format(page->arena, "%s Times count from %" PRIu64 " ns.",
                                    chart.caption, scale.origin_ns);

    struct buffer out = chart_begin(page, &chart, PLOT_HEIGHT + AXIS_HEIGHT);
    double x = 100 * column_of(&scale, peak->at_ns) / PLOT_COLUMNS,
           y = height_of(&scale, (double)peak->bytes);
    put_axes(&out, &scale);
    put_path(&out, levels, &scale);
    buffer_format(&out, "<circle class=\"peak\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"4.5\"/>", x, y);
    chart_put_text(&out,
                   x > 70   ? "peak end"
                   : x > 30 ? "peak middle"
                            : "peak",
                   x, y - 10, levels->peak_label);
    chart_end(page, &chart, &out, "");
}
