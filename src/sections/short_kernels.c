#include "sections/section.h"

#include "knowledge/symbol.h"

#define OFFENDERS 10
#define OFFENDERS_SHOWN 5

static const char *const bucket_labels[SHORT_BUCKETS] = {"0-1μs", "1-5μs", "5-10μs"};

static int compare_offenders(const void *a, const void *b)
{
    const struct kernel *x = a, *y = b;

    return rank_by_time(x->short_ns, x->name, y->short_ns, y->name);
}

static struct kernel_list offenders(const struct report *report)
{
    const struct kernel_list *all = &report->analysis->kernels.all;
    struct kernel_list list = {0};

    for (uint32_t i = 0; i < all->count; i++)
        if (all->items[i].short_calls > 0)
            *VEC_PUSH(report->arena, &list) = all->items[i];
    VEC_SORT(&list, compare_offenders);
    list.count = MIN(list.count, OFFENDERS);
    return list;
}

static bool has_single_launches(const struct report *report)
{
    const struct kernel_table *kernels = &report->analysis->kernels;

    return kernels->basis != BASIS_SUMMARY &&
           (kernels->calls > kernels->untimed || !trace_lacks_timeline(report->analysis->trace));
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct kernel_table *kernels = &report->analysis->kernels;
    struct kernel_list list = offenders(report);

    if (!has_single_launches(report)) {
        jw_null(w, "short_kernels");
        return;
    }
    jw_object(w, "short_kernels");
    jw_int(w, "threshold_us", SHORT_KERNEL_NS / MICROSECOND);
    jw_int(w, "total_kernels", kernels->calls);
    jw_int(w, "short_kernel_count", kernels->short_calls);
    jw_percent(w, "short_kernel_pct", percent(kernels->short_calls, kernels->calls));
    jw_int(w, "wasted_ns", kernels->short_ns);
    jw_percent(w, "wasted_pct_of_kernel_time", percent(kernels->short_ns, kernels->total_ns));
    jw_array(w, "histogram");
    for (size_t i = 0; i < SHORT_BUCKETS; i++) {
        if (kernels->short_buckets[i] == 0)
            continue;
        jw_object(w, NULL);
        jw_text(w, "bucket_label", bucket_labels[i]);
        jw_int(w, "count", kernels->short_buckets[i]);
        jw_end(w);
    }
    jw_end(w);
    jw_array(w, "top_offenders");
    for (const struct kernel *kernel = list.items; list.count-- > 0; kernel++) {
        jw_object(w, NULL);
        jw_text(w, "name", kernel->name);
        jw_int(w, "count", kernel->short_calls);
        jw_rounded(w, "avg_us",
                   (double)kernel->short_ns / (double)kernel->short_calls / MICROSECOND, 3);
        jw_int(w, "total_wasted_ns", kernel->short_ns);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"Total", COLUMN_NUMBER},
                                            {"Calls", COLUMN_NUMBER},
                                            {"Mean", COLUMN_NUMBER},
                                            {"Kernel", COLUMN_NAME}};
    struct arena *arena = report->arena;
    const struct kernel_table *kernels = &report->analysis->kernels;
    struct kernel_list list = offenders(report);

    if (list.count == 0) {
        page_add(page, BLOCK_NOTE,
                 has_single_launches(report) ? "No kernel is shorter than 10 µs." : NEEDS_TIMELINE);
        return;
    }
    page_add(page, BLOCK_TEXT,
             "Under 10 µs: %s of %s, and %s of kernel time (%s under 1 µs, %s from 1 to 5, %s from "
             "5 to 10).",
             units_count(arena, kernels->short_calls),
             units_counted(arena, kernels->calls, "launch"),
             units_percent(arena, percent(kernels->short_ns, kernels->total_ns)),
             units_count(arena, kernels->short_buckets[0]),
             units_count(arena, kernels->short_buckets[1]),
             units_count(arena, kernels->short_buckets[2]));
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0;
         i < list.count && (i < OFFENDERS_SHOWN + report->more_rows || report->is_verbose); i++) {
        const struct kernel *kernel = &list.items[i];

        PAGE_ROW(page, units_time(arena, kernel->short_ns), units_count(arena, kernel->short_calls),
                 units_time(arena, kernel->short_ns / kernel->short_calls),
                 page_kernel_cell(page, symbol_short(arena, kernel->name), kernel->name));
    }
}

const struct section section_short_kernels = {
    .title = "Short kernels", .keys = "short_kernels", .json = write_json, .blocks = add_blocks};
