#include "sections/section.h"

#include <math.h>

#include "knowledge/symbol.h"

#define NO_COUNTERS                                                                                \
    "The input has no counters, so it cannot say whether a kernel is bound by compute or by "      \
    "memory."
#define KERNELS_SHOWN 3
#define COUNTERS_SHOWN 12

static const char *why_none(const struct report *report)
{
    return report->analysis->trace->notes[NOTE_COUNTER_MODE]
               ? "The metrics of PyTorch's counter mode are not read."
               : NO_COUNTERS;
}

static double mean_of(const struct counter *counter)
{
    return counter ? counter->total / (double)counter->samples : NAN;
}

static void write_counters(const struct counter_list *list, struct json_writer *w)
{
    jw_object(w, "counters");
    for (uint32_t i = 0; i < list->count; i++) {
        const struct counter *counter = &list->items[i];

        jw_object(w, counter->name);
        jw_int(w, "sample_count", counter->samples);
        jw_real(w, "avg_value", mean_of(counter));
        jw_real(w, "min_value", counter->min);
        jw_real(w, "max_value", counter->max);
        jw_real(w, "total_value", counter->total);
        jw_text(w, "unit", counter->unit);
        jw_end(w);
    }
    jw_end(w);
}

/* The contract's four figures. Its waves are those that a kernel launches. */
static void write_metrics(const struct counter_list *all, struct json_writer *w)
{
    const struct counter *waves = counter_find(all, "SQ_WAVES");

    jw_object(w, "metrics");
    jw_percent(w, "gpu_utilization_pct",
               100 * mean_of(counter_find(all, "GRBM_GUI_ACTIVE")) /
                   mean_of(counter_find(all, "GRBM_COUNT")));
    jw_real(w, "avg_waves", mean_of(waves));
    jw_real(w, "max_waves", waves ? waves->max : NAN);
    jw_real(w, "min_waves", waves ? waves->min : NAN);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct counter_table *table = &report->analysis->counters;

    jw_object(w, "hardware_counters");
    jw_bool(w, "has_counters", table->all.count > 0);
    if (table->all.count > 0) {
        write_metrics(&table->all, w);
        write_counters(&table->all, w);
    } else {
        jw_null(w, "metrics");
        jw_null(w, "counters");
    }
    jw_text(w, "reason", table->all.count > 0 ? NULL : why_none(report));
    jw_array(w, "kernels");
    for (uint32_t i = 0; i < kernels_shown(report, table->kernels.count); i++) {
        const struct profiled_kernel *kernel = &table->kernels.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", kernel->name);
        jw_text(w, "timeline_name", kernel->timeline_name);
        jw_int(w, "launches", kernel->launches);
        write_counters(&kernel->counters, w);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void add_row(struct arena *arena, const struct counter *counter, struct page *page)
{
    PAGE_ROW(page, units_real(arena, mean_of(counter)), units_real(arena, counter->min),
             units_real(arena, counter->max), counter->unit ? counter->unit : "", counter->name);
}

/* Of hundreds of counters, the few that say most come first. Returns how many are shown. */
static uint32_t add_kernel(const struct report *report, const struct profiled_kernel *kernel,
                           struct page *page)
{
    static const struct column columns[] = {{"Mean", COLUMN_NUMBER},
                                            {"Min", COLUMN_NUMBER},
                                            {"Max", COLUMN_NUMBER},
                                            {"Unit", COLUMN_WORDS},
                                            {"Counter", COLUMN_NAME}};
    const struct knowledge *knowledge = report->analysis->view.knowledge;
    const struct counter_list *list = &kernel->counters;
    uint32_t shown = 0;

    page_add(page, BLOCK_LEAD, "%s: %s", phrase_kernel(report->arena, kernel->name),
             units_counted(report->arena, kernel->launches, "launch"));
    page_table(page, columns, COUNT_OF(columns));
    for (int leading = 1; leading >= 0; leading--) {
        for (uint32_t i = 0; i < list->count && (shown < COUNTERS_SHOWN || report->is_verbose);
             i++) {
            if (knowledge_counter_leads(knowledge, list->items[i].name) == leading) {
                add_row(report->arena, &list->items[i], page);
                shown++;
            }
        }
    }
    return shown;
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct counter_table *table = &report->analysis->counters;
    uint32_t shown = report->is_verbose ? kernels_shown(report, table->kernels.count)
                                        : MIN(table->kernels.count, KERNELS_SHOWN);
    bool has_more = shown < table->kernels.count;

    if (table->all.count == 0) {
        page_add(page, BLOCK_NOTE, "%s", why_none(report));
        return;
    }
    page_add(page, BLOCK_TEXT, "%s for %s, from %s. Values are for one launch.",
             units_counted(report->arena, table->all.count, "counter"),
             units_counted(report->arena, table->kernels.count, "kernel"),
             units_counted(report->arena, table->passes, "file"));
    for (uint32_t i = 0; i < shown; i++)
        has_more |= add_kernel(report, &table->kernels.items[i], page) <
                    table->kernels.items[i].counters.count;
    if (has_more)
        page_add(page, BLOCK_NOTE, "`--verbose --top-kernels 0` lists every kernel and counter.");
}

const struct section section_counters = {"Hardware counters", "hardware_counters", write_json,
                                         add_blocks};
