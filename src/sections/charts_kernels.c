/* The roofline, and the flame graph of instruction stalls. */
#include "sections/charts.h"

#include "knowledge/symbol.h"
#include "render/chart.h"
#include "sections/links.h"
#include "sections/section.h"

#define MOST_POINTS 60
#define MOST_ROOFS 4
#define MOST_FLAME_ROWS 20
#define LONGEST_LABEL 80

/* The same label keeps its colour, for as long as there are colours. */
static const char *series_style(struct arena *arena, struct chart *chart, const char *label)
{
    static const char *const styles[] = {"series0", "series1", "series2", "series3", "series4",
                                         "series5", "series6", "series7", "faint"};
    uint32_t i = 0;

    while (i < chart->legend.count && strcmp(chart->legend.items[i].label, label) != 0)
        i++;
    i = MIN(i, COUNT_OF(styles) - 1);
    chart_key(arena, chart, styles[i], i + 1 < COUNT_OF(styles) ? label : "others");
    return styles[i];
}

static bool is_positive(double value)
{
    return value > 0 && isfinite(value);
}

/* Types with the same peak share a line, and its label. */
static void add_roof(struct arena *arena, const struct point *point, struct marks *roofs)
{
    double peak = point->roof.per_second;
    const char *type = text_format(arena, "%s ", dtype_name(point->dtype));

    if (!point->roof.source || !is_positive(peak))
        return;
    for (uint32_t i = 0; i < roofs->count; i++) {
        struct mark *roof = &roofs->items[i];

        if (roof->value != peak)
            continue;
        if (!strstr(roof->label, type))
            roof->label = text_format(arena, "%s/ %s", type, roof->label);
        return;
    }
    if (roofs->count < MOST_ROOFS)
        *VEC_PUSH(arena, roofs) = (struct mark){
            .value = peak,
            .label = text_format(arena, "%s%s TFLOP/s", type, units_real(arena, peak / 1e12))};
}

static struct mark point_mark(const struct report *report, const struct point *point,
                              struct chart *chart)
{
    struct arena *arena = report->arena;
    const char *name = text_shorten(arena,
                                    point->shaped  ? point->name
                                    : point->label ? point->label
                                                   : symbol_short(arena, point->name),
                                    LONGEST_LABEL);
    const char *style = series_style(arena, chart, dtype_name(point->dtype));

    return (struct mark){
        .value = percent(point->duration_ns, report->analysis->limits.roofline.total_ns) / 100,
        .style = point->is_above_peak ? text_format(arena, "%s doubted", style) : style,
        .label = name,
        .title = text_format(arena, "%s: %s GFLOP/s at %s FLOP/byte, for %s%s", name,
                             units_real(arena, point_rate(point) / 1e9),
                             units_real(arena, point_intensity(point)),
                             units_time(arena, point->duration_ns),
                             point->is_above_peak ? "; above the peak, so not believed" : ""),
        .link = link_to_kernel(report, point->shaped ? point->shaped->kernel : point->name)};
}

void charts_add_roofline(const struct report *report, uint32_t count, struct page *page)
{
    struct arena *arena = page->arena;
    const struct roofline *roofline = &report->analysis->limits.roofline;
    struct peak memory = roofline->main->peaks->memory;
    struct chart_roofline chart = {.chart.name = "roofline", .memory.value = NAN};

    if (!page->is_html)
        return;
    if (memory.source && is_positive(memory.per_second))
        chart.memory = (struct mark){.value = memory.per_second,
                                     .label = units_rate(arena, memory.per_second / 1e9)};
    add_roof(arena, roofline->main, &chart.roofs);
    for (uint32_t i = 0; i < MIN(count, MOST_POINTS); i++) {
        const struct point *point = &roofline->points.items[i];

        if (!is_positive(point_intensity(point)) || !is_positive(point_rate(point)))
            continue;
        add_roof(arena, point, &chart.roofs);
        struct mark mark = point_mark(report, point, &chart.chart);
        *VEC_PUSH(arena, &chart.points) =
            (struct chart_point){point_intensity(point), point_rate(point), mark};
    }
    if (chart.points.count == 0)
        return;
    chart.chart.caption =
        text_format(arena,
                    "%sA larger dot took more time; the table says which are estimates. A dot "
                    "links to its kernel's recommendation, if there is one.",
                    chart.points.count < roofline->points.count
                        ? text_format(arena, "%u of %s, by time. ", chart.points.count,
                                      units_counted(arena, roofline->points.count, "point"))
                        : "");
    chart_add_roofline(page, &chart);
}

static struct chart_row flame_row(const struct report *report, const struct stalled_kernel *kernel,
                                  struct chart *chart)
{
    struct arena *arena = report->arena;
    const char *unit = kernel->is_sampled ? "samples" : "cycles";
    struct chart_row row = {
        .label = text_shorten(arena, symbol_short(arena, kernel->name), LONGEST_LABEL),
        .note = text_format(arena, "%s %s", units_count(arena, kernel->stall), unit)};
    struct link link = link_to_kernel(report, kernel->name);

    for (uint32_t i = 0; i < kernel->classes.count; i++) {
        const struct stall_part *part = &kernel->classes.items[i];
        const struct stall_class *class = part->worst.class;
        double share_pct = percent(part->stall, kernel->stall);
        const char *label =
            text_format(arena, "%s %s", units_percent(arena, share_pct), class->label);

        if (part->stall > 0)
            *VEC_PUSH(arena, &row.boxes) =
                (struct mark){.value = share_pct / 100,
                              .style = series_style(arena, chart, class->label),
                              .label = label,
                              .title = text_format(arena, "%s: %s %s", label,
                                                   units_count(arena, part->stall), unit),
                              .link = link};
    }
    return row;
}

void charts_add_flame(const struct report *report, uint32_t count, struct page *page)
{
    struct chart_rows flame = {
        .chart = {.name = "flame",
                  .caption = "Each kernel's stalls, by class. A box links to the kernel's "
                             "recommendation, if there is one."},
        .height = 28};

    for (uint32_t i = 0; page->is_html && i < MIN(count, MOST_FLAME_ROWS); i++) {
        struct chart_row row = flame_row(report, &report->analysis->stalls.items[i], &flame.chart);

        if (row.boxes.count > 0)
            *VEC_PUSH(page->arena, &flame.rows) = row;
    }
    if (flame.rows.count > 0)
        chart_add_rows(page, &flame);
}
