#include "sections/section.h"

#include <math.h>

#include "knowledge/symbol.h"
#include "sections/source.h"

/* A kernel whose every launch lost its time has no total, not one of 0. */
static int64_t total_ns(const struct kernel *kernel)
{
    return kernel->time.count ? kernel->time.total : UNKNOWN;
}

static double share_pct(const struct kernel_table *kernels, const struct kernel *kernel)
{
    return kernel->time.count ? percent(kernel->time.total, kernels->total_ns) : NAN;
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct kernel_table *kernels = &report->analysis->kernels;

    jw_array(w, "hotspots");
    for (uint32_t i = 0; i < hotspots_shown(report); i++) {
        const struct kernel *kernel = &kernels->hotspots.items[i];

        jw_object(w, NULL);
        jw_int(w, "rank", i + 1);
        jw_text(w, "name", kernel->name);
        jw_text(w, "short_name", symbol_short(report->arena, kernel->name));
        jw_text(w, "category", kernel->category);
        jw_int(w, "calls", kernel->calls);
        jw_int(w, "total_duration_ns", total_ns(kernel));
        jw_real(w, "avg_duration_ns", kernel->time.mean);
        jw_int(w, "min_duration_ns", kernel->time.min);
        jw_int(w, "max_duration_ns", kernel->time.max);
        jw_real(w, "median_duration_ns", kernel->time.median);
        jw_rounded(w, "stddev_duration_ns", kernel->time.stddev, 1);
        jw_percent(w, "pct_of_total", share_pct(kernels, kernel));
        jw_int(w, "untimed_calls", kernel->untimed);
        jw_int(w, "recorded_duration_ns", kernel->recorded_ns);
        jw_int(w, "total_launch_delay_ns", kernel->delays ? kernel->delay_ns : UNKNOWN);
        source_write_locations(report, kernel, share_pct(kernels, kernel), w);
        jw_end(w);
    }
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"#", COLUMN_NUMBER},     {"Total", COLUMN_NUMBER}, {"Share", COLUMN_NUMBER},
        {"Calls", COLUMN_NUMBER}, {"Mean", COLUMN_NUMBER},  {"Median", COLUMN_NUMBER},
        {"Max", COLUMN_NUMBER},   {"Kernel", COLUMN_NAME},
    };
    struct arena *arena = report->arena;
    const struct kernel_table *kernels = &report->analysis->kernels;
    int64_t min_duration_ns = report->analysis->view.options->min_duration_ns;

    if (kernels->basis == BASIS_COUNTER_PASS)
        page_add(page, BLOCK_NOTE,
                 "These launches ran alone with counters on, so their times differ from a normal "
                 "run's.");
    if (job_has_files(report->job))
        page_add(page, BLOCK_NOTE, "Summed over all ranks; `--rank` gives one, with its medians.");
    if (min_duration_ns > 0)
        page_add(page, BLOCK_NOTE, "Launches shorter than %s are left out.",
                 units_time(arena, min_duration_ns));
    if (kernels->hotspots.count == 0) {
        page_add(page, BLOCK_NOTE, "No kernels.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < hotspots_shown(report); i++) {
        const struct kernel *kernel = &kernels->hotspots.items[i];

        PAGE_ROW(page, units_count(arena, i + 1), units_time(arena, total_ns(kernel)),
                 units_percent(arena, share_pct(kernels, kernel)),
                 units_count(arena, kernel->calls), units_mean(arena, kernel->time.mean),
                 units_mean(arena, kernel->time.median), units_time(arena, kernel->time.max),
                 page_kernel_cell(page, kernel->label, kernel->name));
    }
    page_more(page, hotspots_shown(report), kernels->hotspots.count, "`--top-kernels 0` lists all");
    source_add_locations(report, page);
}

const struct section section_hotspots = {.title = "Hotspots",
                                         .keys = "hotspots",
                                         .json = write_json,
                                         .blocks = add_blocks,
                                         .is_job_wide = true};
