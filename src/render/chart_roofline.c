/* The roofline, with both axes in powers of ten. */
#include "render/chart.h"

#include <math.h>

#include "render/html.h"

#define PLOT_HEIGHT 320
#define MOST_TICKS 8
#define NUMBERED 9

struct axis {
    double low, high; /* exponents */
};

static void include(struct axis *axis, double value)
{
    if (!(value > 0 && isfinite(value)))
        return;
    axis->low = fmin(axis->low, floor(log10(value) - 0.1));
    axis->high = fmax(axis->high, ceil(log10(value) + 0.15));
}

static double across(struct axis axis, double exponent)
{
    return 100 * (exponent - axis.low) / (axis.high - axis.low);
}

static double down(struct axis axis, double exponent)
{
    return PLOT_HEIGHT * (1 - across(axis, exponent) / 100);
}

/* "0.1", "10", "100 G" */
static const char *phrase_power(struct arena *arena, int exponent)
{
    if (exponent < 3 || exponent >= 21)
        return text_format(arena, "%g", pow(10, exponent));
    return text_format(arena, "%g %c", pow(10, exponent % 3), " kMGTPE"[exponent / 3]);
}

static void put_axes(struct buffer *out, struct axis x, struct axis y)
{
    for (int i = (int)x.low; i <= (int)x.high; i += 1 + (int)(x.high - x.low) / MOST_TICKS) {
        chart_put_line(out, "grid", across(x, i), 0, across(x, i), PLOT_HEIGHT);
        chart_put_text(out, "middle", across(x, i), PLOT_HEIGHT + 16, phrase_power(out->arena, i));
    }
    for (int i = (int)y.low; i <= (int)y.high; i += 1 + (int)(y.high - y.low) / MOST_TICKS) {
        chart_put_line(out, "grid", 0, down(y, i), 100, down(y, i));
        chart_put_text(out, "side", 0, down(y, i), phrase_power(out->arena, i));
    }
    chart_put_text(out, "side", 0, -18, "FLOP/s");
    chart_put_text(out, "middle", 50, PLOT_HEIGHT + 34, "Arithmetic intensity (FLOP/byte)");
}

static void put_roofs(struct buffer *out, const struct chart_roofline *roofline, struct axis x,
                      struct axis y)
{
    double slope = log10(roofline->memory.value), highest = roofline->roofs.count ? y.low : y.high;

    for (uint32_t i = 0; i < roofline->roofs.count; i++) {
        const struct mark *roof = &roofline->roofs.items[i];
        double level = log10(roof->value), ridge = isfinite(slope) ? level - slope : x.low;

        chart_put_line(out, "roof", across(x, ridge), down(y, level), 100, down(y, level));
        chart_put_text(out, "end roof", 99.5, down(y, level) - 5, roof->label);
        highest = fmax(highest, level);
    }
    double from = fmax(x.low, y.low - slope), to = fmin(x.high, highest - slope);
    if (!isfinite(slope) || from >= to)
        return;
    chart_put_line(out, "roof", across(x, from), down(y, from + slope), across(x, to),
                   down(y, to + slope));
    double at = from + 0.7 * (to - from);
    chart_put_text(out, "end roof", across(x, at) - 1, down(y, at + slope) - 8,
                   roofline->memory.label);
}

static const char *list_points(const struct page *page, const struct chart_roofline *roofline)
{
    struct buffer out = {.arena = page->arena};

    buffer_put(&out, "<ol>");
    for (uint32_t i = 0; i < MIN(roofline->points.count, NUMBERED); i++) {
        const struct mark *mark = &roofline->points.items[i].mark;
        bool is_link = page_can_follow(page, mark->link);

        buffer_put(&out, "<li>");
        if (is_link)
            html_open_link(&out, mark->link);
        buffer_format(&out, "<code>%s</code>%s</li>", html_text(page->arena, mark->label),
                      is_link ? "</a>" : "");
    }
    buffer_put(&out, "</ol>");
    return buffer_text(&out);
}

void chart_add_roofline(struct page *page, const struct chart_roofline *roofline)
{
    struct buffer out = chart_begin(page, &roofline->chart, PLOT_HEIGHT + 40);
    struct axis x = {INFINITY, -INFINITY}, y = x;

    for (uint32_t i = 0; i < roofline->points.count; i++) {
        include(&x, roofline->points.items[i].intensity);
        include(&y, roofline->points.items[i].rate);
    }
    for (uint32_t i = 0; i < roofline->roofs.count; i++) {
        double ridge = roofline->roofs.items[i].value / roofline->memory.value;

        include(&y, roofline->roofs.items[i].value);
        include(&x, ridge / 3);
        include(&x, ridge * 3);
    }
    if (roofline->roofs.count == 0)
        include(&y, roofline->memory.value * pow(10, x.high - 0.5));
    include(&y, roofline->memory.value * pow(10, x.low + 0.1));
    put_axes(&out, x, y);
    put_roofs(&out, roofline, x, y);
    /* The first is drawn last, so that it is on top. */
    for (uint32_t i = roofline->points.count; i-- > 0;) {
        const struct chart_point *point = &roofline->points.items[i];
        double cx = across(x, log10(point->intensity)), cy = down(y, log10(point->rate));
        struct buffer number = {.arena = page->arena};

        if (i < NUMBERED)
            chart_put_text(&number, "middle number", cx, cy + 4,
                           text_format(page->arena, "%u", i + 1));
        chart_put_mark(
            page, &out, &point->mark,
            text_format(page->arena, "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"%.1f\"", cx, cy,
                        (i < NUMBERED ? 7 : 4) + 7 * sqrt(fmin(fmax(point->mark.value, 0), 1))),
            buffer_text(&number));
    }
    chart_end(page, &roofline->chart, &out, list_points(page, roofline));
}
