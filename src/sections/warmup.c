#include "sections/section.h"

#include "knowledge/symbol.h"

static struct kernel_list outliers(const struct report *report)
{
    const struct kernel_list *all = &report->analysis->kernels.all;
    struct kernel_list list = {0};

    for (uint32_t i = 0; i < MIN(all->count, WARMUP_HOTSPOTS); i++)
        if (all->items[i].later_ns != UNKNOWN)
            *VEC_PUSH(report->arena, &list) = all->items[i];
    return list;
}

static double ratio_of(const struct kernel *kernel)
{
    return (double)kernel->first_ns / (double)MAX(kernel->later_ns, 1);
}

/* The time before the steady state; UNKNOWN where none was told apart. */
static int64_t warmup_ns(const struct device_time *time)
{
    bool is_known =
        time && (time->window.basis == STEADY_STEPS || time->window.basis == STEADY_AFTER_WARMUP);

    return is_known ? time->window.time.start_ns - time->span.start_ns : UNKNOWN;
}

static void write_json(const struct report *report, struct json_writer *w)
{
    struct kernel_list list = outliers(report);

    jw_object(w, "warmup_issues");
    jw_bool(w, "has_warmup_issues", list.count > 0);
    jw_int(w, "before_steady_state_ns", warmup_ns(report->verdict.device));
    jw_array(w, "outliers");
    for (uint32_t i = 0; i < list.count; i++) {
        jw_object(w, NULL);
        jw_text(w, "kernel_name", list.items[i].name);
        jw_int(w, "first_duration_ns", list.items[i].first_ns);
        jw_int(w, "avg_duration_ns", list.items[i].later_ns);
        jw_rounded(w, "ratio", ratio_of(&list.items[i]), 2);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"First", COLUMN_NUMBER},
                                            {"Later", COLUMN_NUMBER},
                                            {"Ratio", COLUMN_NUMBER},
                                            {"Kernel", COLUMN_NAME}};
    struct arena *arena = report->arena;
    const struct device_time *time = report->verdict.device;
    struct kernel_list list = outliers(report);

    if (list.count == 0 && notes_no_timeline(report, page))
        return;
    if (warmup_ns(time) > 0)
        page_add(page, BLOCK_TEXT, "The steady state begins after %s.",
                 units_time(arena, warmup_ns(time)));
    if (list.count == 0) {
        page_add(page, BLOCK_NOTE, "No top kernel has a slow first launch.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < list.count; i++)
        PAGE_ROW(
            page, units_time(arena, list.items[i].first_ns),
            units_time(arena, list.items[i].later_ns),
            units_speedup(arena, ratio_of(&list.items[i])),
            page_kernel_cell(page, symbol_short(arena, list.items[i].name), list.items[i].name));
}

const struct section section_warmup = {
    .title = "Warm-up", .keys = "warmup_issues", .json = write_json, .blocks = add_blocks};
