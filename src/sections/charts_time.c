/* Step times, and the ranks' waits at each collective. */
#include "sections/charts.h"

#include <inttypes.h>

#include "render/chart.h"
#include "sections/links.h"
#include "sections/section.h"

#define MOST_COLUMNS 120
#define MOST_RANKS 16
#define MOST_CELLS 384
#define WAIT_LEVELS 5
#define LEVEL_RATIO 3

static const char *step_label(struct arena *arena, const struct step_series *series, uint32_t index)
{
    const char *name = series->steps.items[index].name;

    return name ? text_shorten(arena, name, 24) : text_format(arena, "step %u", index);
}

static struct mark step_mark(const struct report *report, const struct step_series *series,
                             uint32_t index, struct chart *chart)
{
    struct arena *arena = report->arena;
    const struct step *step = &series->steps.items[index];
    bool is_whole = !step->is_warmup && !step->is_partial;
    const char *style = is_whole ? "main" : "faint", *label = step_label(arena, series, index);

    chart_key(arena, chart, style, is_whole ? "whole step" : "warm-up or partial");
    return (struct mark){
        .value = (double)step->duration_ns,
        .style = style,
        .label = label,
        .title = text_format(arena, "%s: %s", label, units_time(arena, step->duration_ns)),
        .link = link_to_step(report, step, NULL)};
}

void charts_add_steps(const struct report *report, const struct step_series *series,
                      struct page *page)
{
    struct arena *arena = page->arena;
    uint32_t count = series->steps.count, each = (count + MOST_COLUMNS - 1) / MOST_COLUMNS;
    struct chart_columns columns = {.chart.name = "steps",
                                    .median_ns =
                                        series->duration.count > 1 ? series->duration.median : NAN};

    if (!page->is_html || count < 3)
        return;
    for (uint32_t first = 0; first < count; first += each) {
        uint32_t longest = first;

        for (uint32_t i = first; i < MIN(first + each, count); i++)
            if (series->steps.items[i].duration_ns > series->steps.items[longest].duration_ns)
                longest = i;
        *VEC_PUSH(arena, &columns.marks) = step_mark(report, series, longest, &columns.chart);
        columns.top_ns = fmax(columns.top_ns, (double)series->steps.items[longest].duration_ns);
    }
    /* A first step that compiles would flatten all the others. */
    bool is_cut = series->duration.count > 0 && columns.top_ns > 4 * (double)series->duration.max;
    columns.top_ns = is_cut ? 1.5 * (double)series->duration.max : columns.top_ns;
    columns.marks.items[0].label = step_label(arena, series, 0);
    columns.marks.items[columns.marks.count - 1].label = step_label(arena, series, count - 1);
    columns.chart.caption =
        text_format(arena, "%s%s%s",
                    each > 1 ? text_format(arena, "Each bar is the longest of %u steps.", each)
                             : "The duration of each step.",
                    isnan(columns.median_ns) ? "" : " The dashed line is the median.",
                    is_cut ? " A broken bar is off the scale." : "");
    chart_add_columns(page, &columns);
}

static int compare_waits(const void *a, const void *b)
{
    const struct job_rank *x = *(const struct job_rank *const *)a,
                          *y = *(const struct job_rank *const *)b;

    return x->party->wait_ns != y->party->wait_ns ? COMPARE(x->party->wait_ns, y->party->wait_ns)
                                                  : COMPARE(x, y);
}

/* Labels the rows, and returns each rank's, or NONE. A large job shows those that wait least. */
static uint32_t *choose_rows(struct arena *arena, const struct job *job, struct chart_grid *grid)
{
    VEC(const struct job_rank *) met = {0};
    uint32_t *rows = arena_indexes(arena, job->ranks.count);

    for (uint32_t i = 0; i < job->ranks.count; i++)
        if (job->ranks.items[i].party->met)
            *VEC_PUSH(arena, &met) = &job->ranks.items[i];
    if (met.count > MOST_RANKS)
        VEC_SORT(&met, compare_waits);
    grid->rows = MIN(met.count, MOST_RANKS);
    grid->row_labels = NEW_ARRAY(arena, const char *, MOST_RANKS);
    grid->chart.caption =
        met.count > MOST_RANKS
            ? text_format(arena, " These are the %d ranks that wait least.", MOST_RANKS)
            : "";
    for (uint32_t i = 0; i < grid->rows; i++) {
        rows[met.items[i] - job->ranks.items] = i;
        grid->row_labels[i] = text_format(arena, "rank %" PRId64, met.items[i]->digest->rank);
    }
    return rows;
}

/* Each level begins at a third of the next. The cells' values are their waits until now. */
static void shade_cells(struct arena *arena, const struct job *job, uint32_t each,
                        struct chart_grid *grid)
{
    static const char *const styles[WAIT_LEVELS] = {"w0", "w1", "w2", "w3", "w4"};
    double most = 1, from[WAIT_LEVELS] = {0};

    for (uint32_t i = 0; i < grid->rows * grid->columns; i++)
        most = fmax(most, grid->cells[i].value);
    for (int level = 1; level < WAIT_LEVELS; level++)
        from[level] = ceil(most / pow(LEVEL_RATIO, WAIT_LEVELS - level));
    for (int level = 0; level < WAIT_LEVELS; level++)
        chart_key(arena, &grid->chart, styles[level],
                  text_format(arena, "%s %s", level ? "from" : "under",
                              units_mean(arena, from[MAX(level, 1)])));
    for (uint32_t i = 0; i < grid->rows * grid->columns; i++) {
        struct mark *cell = &grid->cells[i];
        uint32_t first = i % grid->columns * each;
        int level = WAIT_LEVELS - 1;

        if (!cell->style)
            continue;
        while (level > 0 && cell->value < from[level])
            level--;
        cell->style = styles[level];
        cell->title = each == 1
                          ? text_format(arena, "%s, #%u: %s",
                                        collective_name(job->meetings.items[first].arrival->type),
                                        first + 1, units_mean(arena, cell->value))
                          : text_format(arena, "#%u-%u: %s", first + 1,
                                        MIN(first + each, job->meetings.count),
                                        units_mean(arena, cell->value));
        cell->value = 0;
    }
}

void charts_add_waits(const struct job *job, struct page *page)
{
    struct arena *arena = page->arena;
    struct chart_grid grid = {.chart.name = "waits", .first_label = "#1"};
    uint32_t count = job->meetings.count;

    if (!page->is_html || count == 0)
        return;
    const uint32_t *rows = choose_rows(arena, job, &grid);
    if (grid.rows == 0)
        return;
    uint32_t most = MIN(MOST_CELLS / grid.rows, 64), each = (count + most - 1) / most;
    grid.columns = (count + each - 1) / each;
    grid.cells = NEW_ARRAY(arena, struct mark, (size_t)grid.rows * grid.columns);
    for (uint32_t i = 0; i < count; i++) {
        const struct meeting *meeting = &job->meetings.items[i];

        for (uint32_t j = 0; j < meeting->count; j++) {
            if (rows[meeting->parties[j]] == NONE)
                continue;
            struct mark *cell = &grid.cells[rows[meeting->parties[j]] * grid.columns + i / each];
            cell->value += (double)meeting->waits_ns[j];
            cell->style = "";
        }
    }
    shade_cells(arena, job, each, &grid);
    for (uint32_t i = 0; i < count && each == 1; i++)
        if (rows[job->meetings.items[i].last] != NONE && job->meetings.items[i].skew_ns > 0)
            grid.cells[rows[job->meetings.items[i].last] * grid.columns + i].value = 1;
    grid.last_label = text_format(arena, "#%u", count);
    grid.chart.caption = text_format(
        arena, "How long each rank waits at %s, in order of time. %s%s",
        each == 1 ? "each collective" : text_format(arena, "each %u collectives together", each),
        each == 1 ? "A dot marks the last to arrive."
                  : "A late rank is one that waits little while the others wait.",
        grid.chart.caption);
    chart_add_grid(page, &grid);
}
