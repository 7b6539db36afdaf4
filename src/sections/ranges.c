#include "sections/section.h"

static int64_t on_gpu(const struct range_row *row, int64_t figure)
{
    return row->is_host_only ? UNKNOWN : figure;
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct range_table *ranges = &report->analysis->ranges;

    jw_array(w, "ranges");
    for (uint32_t i = 0; i < MIN(ranges->count, MOST_LISTED); i++) {
        const struct range_row *row = &ranges->items[i];

        jw_object(w, NULL);
        jw_text(w, "name", row->label);
        jw_text(w, "domain", row->domain);
        jw_int(w, "count", row->host.count);
        jw_int(w, "host_ns", row->host.total);
        jw_real(w, "median_host_ns", row->host.median);
        jw_int(w, "min_host_ns", row->host.min);
        jw_int(w, "max_host_ns", row->host.max);
        jw_int(w, "gpu_time_ns", on_gpu(row, row->work.gpu_ns));
        jw_int(w, "gpu_span_ns", on_gpu(row, row->projected_ns));
        jw_int(w, "kernel_time_ns", on_gpu(row, row->work.kernel_ns));
        jw_int(w, "kernels", on_gpu(row, row->work.kernels));
        jw_int(w, "gpu_ops", on_gpu(row, row->work.ops));
        jw_int(w, "launches", on_gpu(row, row->work.launches));
        jw_int(w, "count_with_gpu_work", on_gpu(row, row->with_work));
        jw_end(w);
    }
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"GPU time", COLUMN_NUMBER}, {"GPU span", COLUMN_NUMBER}, {"Host time", COLUMN_NUMBER},
        {"Count", COLUMN_NUMBER},    {"GPU ops", COLUMN_NUMBER},  {"Range", COLUMN_NAME},
    };
    struct arena *arena = report->arena;
    const struct range_table *ranges = &report->analysis->ranges;
    uint32_t shown = rows_shown(report, ranges->count);

    if (shown == 0) {
        page_add(page, BLOCK_NOTE, "No NVTX, ROCTx or annotation ranges.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (const struct range_row *row = ranges->items; row < ranges->items + shown; row++)
        PAGE_ROW(page, units_time(arena, on_gpu(row, row->work.gpu_ns)),
                 units_time(arena, on_gpu(row, row->projected_ns)),
                 units_time(arena, row->host.total), units_count(arena, row->host.count),
                 units_count(arena, on_gpu(row, row->work.ops)),
                 *row->name ? row->name : "(no label)");
    page_more(page, shown, ranges->count, ALL_ROWS_HINT);
}

const struct section section_ranges = {
    .title = "Ranges", .keys = "ranges", .json = write_json, .blocks = add_blocks};
