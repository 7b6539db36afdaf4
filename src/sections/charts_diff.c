/* Before against after, on one scale. */
#include "sections/charts.h"

#include "evidence/narrative.h"
#include "render/chart.h"
#include "sections/section.h"

#define MOST_PAIRS 6
/* Of the width; the rest is for the figure after a bar. */
#define LONGEST_BAR 0.82

static const char *const side_labels[SIDES] = {"Baseline", "New"};

static int64_t of_side(struct delta delta, int side)
{
    return side == BEFORE ? delta.before : delta.after;
}

static struct chart_row cause_row(struct arena *arena, const struct breakdown *breakdown, int side,
                                  struct chart *chart)
{
    int64_t longest_ns = MAX(breakdown->total.before, breakdown->total.after);
    struct chart_row row = {.label = side_labels[side],
                            .tail = units_time(arena, of_side(breakdown->total, side))};

    for (unsigned i = 0; i < CAUSES; i++) {
        enum cause cause = causes_in_order[i];
        int64_t ns = of_side(breakdown->parts[cause], side);

        /* Without API calls, all idle time is of unknown cause. */
        if (cause == CAUSE_UNKNOWN && ns == UNKNOWN)
            ns = of_side(breakdown->idle, side);
        if (ns == UNKNOWN || percent(ns, longest_ns) < 0.05)
            continue;
        const char *style = text_format(arena, "cause-%s", cause_name(cause));
        chart_key(arena, chart, style, phrase_cause(cause));
        *VEC_PUSH(arena, &row.boxes) = (struct mark){
            .value = LONGEST_BAR * percent(ns, longest_ns) / 100,
            .style = style,
            .title = text_format(arena, "%s: %s", phrase_cause(cause), units_time(arena, ns))};
    }
    return row;
}

void charts_add_causes(const struct breakdown *breakdown, const char *what, struct page *page)
{
    struct chart_rows chart = {.chart = {.name = "causes", .caption = what}, .height = 26};

    if (!page->is_html || !delta_is_known(breakdown->total))
        return;
    for (int side = 0; side < SIDES; side++) {
        struct chart_row row = cause_row(page->arena, breakdown, side, &chart.chart);

        *VEC_PUSH(page->arena, &chart.rows) = row;
    }
    chart_add_rows(page, &chart);
}

void charts_add_kernel_changes(const struct kernel_change_list *moved, uint32_t count,
                               struct page *page)
{
    static const char *const styles[SIDES] = {"faint", "main"};
    struct arena *arena = page->arena;
    struct chart_rows chart = {
        .chart = {.name = "pairs", .caption = "The kernels whose time changed most."},
        .height = 12};
    int64_t longest_ns = 0;
    uint32_t shown = 0;

    for (; page->is_html && shown < MIN(count, MOST_PAIRS) &&
           delta_weight(moved->items[shown].time) > 0;
         shown++)
        longest_ns =
            MAX(longest_ns, MAX(moved->items[shown].time.before, moved->items[shown].time.after));
    for (uint32_t i = 0; i < shown; i++) {
        const struct kernel_change *change = &moved->items[i];

        for (int side = 0; side < SIDES; side++) {
            int64_t ns = of_side(change->time, side);
            struct chart_row row = {.label = side == BEFORE ? text_shorten(arena, change->label, 80)
                                                            : NULL,
                                    .note = phrase_signed_time(arena, delta_size(change->time)),
                                    .tail = units_time(arena, ns)};

            *VEC_PUSH(arena, &row.boxes) =
                (struct mark){.value = LONGEST_BAR * percent(ns, longest_ns) / 100,
                              .style = styles[side],
                              .title = side_labels[side]};
            *VEC_PUSH(arena, &chart.rows) = row;
            chart_key(arena, &chart.chart, styles[side], side_labels[side]);
        }
    }
    if (shown > 0)
        chart_add_rows(page, &chart);
}
