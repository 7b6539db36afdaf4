/* The hardware counters of the kernels that have them in both runs. */
#include "advice/findings.h"
#include "evidence/narrative.h"
#include "sections/diff.h"

#define KERNELS_SHOWN 3
#define COUNTERS_SHOWN 8

static void write_list(const struct counter_change_list *list, const char *key,
                       struct json_writer *w)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < list->count; i++) {
        const struct counter_change *change = &list->items[i];

        jw_object(w, NULL);
        jw_text(w, "name", change->name);
        jw_text(w, "unit", change->unit);
        jw_real(w, "baseline", change->before);
        jw_real(w, "new", change->after);
        jw_rounded(w, "delta_pct", counter_change_pct(change), 4);
        jw_end(w);
    }
    jw_end(w);
}

void diff_write_counters(const struct diff *diff, struct json_writer *w)
{
    const struct counter_changes *changes = &diff->comparison->counters;

    jw_array(w, "counters");
    for (uint32_t i = 0; i < diff_shown(diff, changes->count); i++) {
        const struct kernel_counters *row = &changes->items[i];

        jw_object(w, NULL);
        jw_text(w, "name", row->kernel->name);
        jw_text(w, "baseline_bound", bound_name(row->bounds[BEFORE]));
        jw_text(w, "new_bound", bound_name(row->bounds[AFTER]));
        write_list(&row->figures, "figures", w);
        write_list(&row->counters, "counters", w);
        jw_end(w);
    }
    jw_end(w);
}

static void add_row(const struct counter_change *change, struct page *page)
{
    struct arena *arena = page->arena;

    PAGE_ROW(page, units_real(arena, change->before), units_real(arena, change->after),
             phrase_signed_pct(arena, counter_change_pct(change)), change->unit ? change->unit : "",
             change->label);
}

static const char *phrase_limits(struct arena *arena, const enum bound *bounds)
{
    if (bounds[BEFORE] == BOUND_UNKNOWN || bounds[AFTER] == BOUND_UNKNOWN)
        return "";
    if (bounds[BEFORE] == bounds[AFTER])
        return text_format(arena, " It is still bound by %s.", phrase_bound(bounds[AFTER]));
    return text_format(arena, " It was bound by %s, and is now by %s.",
                       phrase_bound(bounds[BEFORE]), phrase_bound(bounds[AFTER]));
}

static void add_kernel(const struct kernel_counters *row, struct page *page)
{
    static const struct column columns[] = {{"Baseline", COLUMN_NUMBER},
                                            {"New", COLUMN_NUMBER},
                                            {"Change", COLUMN_NUMBER},
                                            {"Unit", COLUMN_WORDS},
                                            {"For one launch", COLUMN_NAME}};
    uint32_t changed = 0;

    for (uint32_t i = 0; i < row->counters.count; i++)
        changed += row->counters.items[i].before != row->counters.items[i].after;
    page_add(page, BLOCK_TEXT, "%s: %s of %s changed.%s",
             phrase_name(page->arena, row->kernel->label), units_count(page->arena, changed),
             units_counted(page->arena, row->counters.count, "shared counter"),
             phrase_limits(page->arena, row->bounds));
    if (changed + row->figures.count == 0)
        return;
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < row->figures.count; i++)
        add_row(&row->figures.items[i], page);
    for (uint32_t i = 0; i < MIN(changed, COUNTERS_SHOWN); i++)
        add_row(&row->counters.items[i], page);
    page_more(page, MIN(changed, COUNTERS_SHOWN), changed, "the JSON has them");
}

void diff_add_counters(const struct diff *diff, enum block_kind heading, struct page *page)
{
    const struct counter_changes *changes = &diff->comparison->counters;
    uint32_t shown = MIN(diff_shown(diff, changes->count), KERNELS_SHOWN);

    page_add(page, heading, "Counters");
    if (changes->count == 0)
        page_add(page, BLOCK_NOTE, "No kernel has the same counters in both runs.");
    for (uint32_t i = 0; i < shown; i++)
        add_kernel(&changes->items[i], page);
    if (shown < changes->count)
        page_add(page, BLOCK_NOTE, "With `--top-kernels 0`, the JSON has all %s.",
                 units_counted(page->arena, changes->count, "kernel"));
}
