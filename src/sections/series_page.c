/* A series for people: the time at each step, then the figures that moved most. */
#include <inttypes.h>

#include "advice/phrases.h"
#include "base/units.h"
#include "render/plot.h"
#include "sections/cohort.h"

#define TOP_ROWS 20
#define HTML_TOP_ROWS 100
#define TOP_PLOTS 8

static const char *value_text(struct arena *arena, double value, bool is_time)
{
    return isnan(value) ? "-"
           : is_time    ? units_time(arena, stats_round(value))
                        : text_format(arena, "%.4g", value);
}

static void add_point(struct arena *arena, struct plot_line *plot, const struct kept_run *run,
                      double value)
{
    const char *step = text_format(arena, "step %" PRIu64, run->capture_step.value);

    *VEC_PUSH(arena, &plot->points) = (struct plot_point){
        (double)run->capture_step.value,
        {.value = value,
         .style = "main",
         .label = step,
         .title = text_format(arena, "%s: %s", step, value_text(arena, value, plot->is_time))}};
}

static double time_ns(const struct kept_run *run)
{
    return series_time_ns(run).is_set ? (double)run->sample_ns.value : NAN;
}

static void add_lead(const struct series *series, struct page *page)
{
    const struct kept_run *first = NULL, *last = NULL;

    for (uint32_t i = 0; i < series->runs.count; i++) {
        last = isnan(time_ns(&series->runs.items[i])) ? last : &series->runs.items[i];
        first = first ? first : last;
    }
    if (!first || !last) {
        page_add(page, BLOCK_LEAD, "No capture has a measured time.");
        return;
    }
    page_add(page, BLOCK_LEAD, "The %s took %s at step %" PRIu64 "%s.",
             phrase_metric(series->metric), value_text(page->arena, time_ns(first), true),
             first->capture_step.value,
             first == last ? ""
                           : text_format(page->arena, ", and %s at step %" PRIu64,
                                         value_text(page->arena, time_ns(last), true),
                                         last->capture_step.value));
    page_add(page, BLOCK_NOTE,
             "Each figure is of one capture, so a difference may be noise. `compare` can tell.");
}

static void add_times(const struct series *series, struct page *page)
{
    static const struct column columns[] = {{"Step", COLUMN_NUMBER},
                                            {"Time", COLUMN_NUMBER},
                                            {"Bundle", COLUMN_NAME},
                                            {"Outcome", COLUMN_PROSE}};
    struct arena *arena = page->arena;
    struct plot_line plot = {
        .chart = {.name = "curve",
                  .caption = text_format(arena, "The %s.", phrase_metric(series->metric))},
        .is_time = true};

    page_add(page, BLOCK_HEADING, "Captures");
    for (uint32_t i = 0; page->is_html && i < series->runs.count; i++)
        add_point(arena, &plot, &series->runs.items[i], time_ns(&series->runs.items[i]));
    plot_add_line(page, &plot);
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < series->runs.count; i++) {
        const struct kept_run *run = &series->runs.items[i];

        PAGE_ROW(page, text_format(arena, "%" PRIu64, run->capture_step.value),
                 value_text(arena, time_ns(run), true), run->path,
                 run->failure ? text_format(arena, "failed: %s", run->failure) : "complete");
    }
}

static bool is_non_finite(enum curve_kind kind, const struct curve_point *point)
{
    return kind == CURVE_STATS ? point->stats->non_finite > 0
                               : kind == CURVE_GRADIENT && point->gradient->state == RUN_NON_FINITE;
}

/* NaN if there is none: a recorder writes 0 for what was not finite. A scalar keeps its sign. */
static double value_of(enum curve_kind kind, const struct curve_point *point)
{
    if (is_non_finite(kind, point))
        return NAN;
    if (kind == CURVE_STATS)
        return point->stats->elements == 1 ? point->stats->mean : point->stats->rms;
    if (kind == CURVE_GRADIENT)
        return point->gradient->norm;
    return point->part->ns == UNKNOWN ? NAN : (double)point->part->ns;
}

struct outline {
    const struct curve *curve;
    const char *label;
    double first, last, least, most;
    const struct kept_run *broken; /* the first with a value that is not finite */
    double weight;
};

static struct outline outline_of(enum curve_kind kind, const struct curve *curve)
{
    const struct curve_point *points = curve->points.items;
    struct outline o = {.curve = curve,
                        .label = kind == CURVE_KERNEL && points->part->label ? points->part->label
                                                                             : curve->name,
                        .first = value_of(kind, points),
                        .last = value_of(kind, &points[curve->points.count - 1]),
                        .least = NAN,
                        .most = NAN};

    for (uint32_t i = curve->points.count; i-- > 0;) {
        o.least = fmin(o.least, value_of(kind, &points[i]));
        o.most = fmax(o.most, value_of(kind, &points[i]));
        o.broken = is_non_finite(kind, &points[i]) ? points[i].run : o.broken;
    }
    if (o.most > o.least)
        o.weight =
            (o.most - o.least) / (kind >= CURVE_CAUSE ? 1 : fmax(fabs(o.most), fabs(o.least)));
    o.weight = o.broken ? INFINITY : o.weight;
    return o;
}

static int by_weight(const void *x, const void *y)
{
    const struct outline *a = x, *b = y;
    int order = COMPARE(b->weight, a->weight);

    return order ? order : COMPARE(a->curve, b->curve);
}

static void add_curve_plot(enum curve_kind kind, const struct outline *outline, struct page *page)
{
    const struct curve *curve = outline->curve;
    struct plot_line plot = {.chart = {.name = "curve", .caption = outline->label},
                             .is_time = kind >= CURVE_CAUSE};

    for (uint32_t i = 0; i < curve->points.count; i++)
        add_point(page->arena, &plot, curve->points.items[i].run,
                  value_of(kind, &curve->points.items[i]));
    plot_add_line(page, &plot);
}

static void add_curves(const struct series *series, enum curve_kind kind, struct page *page)
{
    static const char *const headings[] = {"Tensor statistics (RMS, or a scalar's value)",
                                           "Gradient norms", "Time by cause", "Time by kernel"};
    static const struct column columns[] = {{"Name", COLUMN_NAME},    {"Points", COLUMN_NUMBER},
                                            {"First", COLUMN_NUMBER}, {"Last", COLUMN_NUMBER},
                                            {"Least", COLUMN_NUMBER}, {"Most", COLUMN_NUMBER}};
    struct arena *arena = page->arena;
    bool is_time = kind >= CURVE_CAUSE;
    VEC(struct outline) rows = {0};

    for (uint32_t i = 0; i < series->curves[kind].count; i++) {
        struct outline outline = outline_of(kind, &series->curves[kind].items[i]);

        if (!is_time || outline.most != 0)
            *VEC_PUSH(arena, &rows) = outline;
    }
    if (rows.count == 0)
        return;
    VEC_SORT(&rows, by_weight);
    uint32_t shown = MIN(rows.count, page->is_html ? HTML_TOP_ROWS : TOP_ROWS);
    page_add(page, BLOCK_HEADING, "%s%s", headings[kind],
             metric_is_per_step(series->metric) ? " (in a mean step)" : "");
    for (uint32_t i = 0; i < shown && rows.items[i].broken; i++)
        page_add(page, BLOCK_WARNING, "%s is first not finite at step %" PRIu64 ".",
                 phrase_name(arena, rows.items[i].label), rows.items[i].broken->capture_step.value);
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < shown; i++) {
        const struct outline *o = &rows.items[i];

        PAGE_ROW(page, page_name_cell(page, o->label, o->curve->name),
                 units_count(arena, o->curve->points.count), value_text(arena, o->first, is_time),
                 value_text(arena, o->last, is_time), value_text(arena, o->least, is_time),
                 value_text(arena, o->most, is_time));
    }
    page_more(page, shown, rows.count, "the JSON has them all");
    for (uint32_t i = 0; page->is_html && i < MIN(shown, TOP_PLOTS); i++)
        add_curve_plot(kind, &rows.items[i], page);
}

void series_add_blocks(const struct series *series, struct page *page)
{
    const char *name = series->runs.items->entrypoint;

    page_add(page, BLOCK_TITLE, "Series%s%s", name ? ": " : "", name ? name : "");
    add_lead(series, page);
    add_times(series, page);
    for (enum curve_kind kind = 0; kind < CURVE_KINDS; kind++)
        add_curves(series, kind, page);
}
