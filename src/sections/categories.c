#include "sections/section.h"

#include <math.h>

static double mean_ns(const struct kernel_category *category)
{
    return category->timed ? (double)category->total_ns / (double)category->timed : NAN;
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct kernel_table *kernels = &report->analysis->kernels;

    jw_array(w, "kernel_categories");
    for (uint32_t i = 0; i < kernels->categories.count; i++) {
        const struct kernel_category *category = &kernels->categories.items[i];

        jw_object(w, NULL);
        jw_text(w, "category", category->name);
        jw_int(w, "count", category->calls);
        jw_int(w, "total_ns", category->timed ? category->total_ns : UNKNOWN);
        jw_percent(w, "pct_of_kernel_time",
                   category->timed ? percent(category->total_ns, kernels->total_ns) : NAN);
        jw_real(w, "avg_duration_ns", mean_ns(category));
        jw_percent(w, "pct_of_total_time",
                   report->analysis->kernels.basis == BASIS_TIMELINE
                       ? percent(category->total_ns, report->analysis->devices.sum.total_ns)
                       : NAN);
        jw_end(w);
    }
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Category", COLUMN_WORDS}, {"Total", COLUMN_NUMBER}, {"Share", COLUMN_NUMBER},
        {"Calls", COLUMN_NUMBER},   {"Mean", COLUMN_NUMBER},
    };
    struct arena *arena = report->arena;
    const struct kernel_table *kernels = &report->analysis->kernels;

    if (kernels->categories.count == 0) {
        page_add(page, BLOCK_NOTE, "No kernels.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < kernels->categories.count; i++) {
        const struct kernel_category *category = &kernels->categories.items[i];

        PAGE_ROW(page, strcmp(category->name, "NCCL") == 0 ? "Communication" : category->name,
                 units_time(arena, category->timed ? category->total_ns : UNKNOWN),
                 units_percent(
                     arena, category->timed ? percent(category->total_ns, kernels->total_ns) : NAN),
                 units_count(arena, category->calls), units_mean(arena, mean_ns(category)));
    }
}

const struct section section_categories = {.title = "Kernel categories",
                                           .keys = "kernel_categories",
                                           .json = write_json,
                                           .blocks = add_blocks,
                                           .is_job_wide = true};
