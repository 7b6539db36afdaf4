#include "sections/section.h"

#include <math.h>

static void write_total(const char *key, const struct copy_total *total, struct json_writer *w)
{
    jw_object(w, key);
    jw_int(w, "count", total->count);
    jw_int(w, "total_bytes", copy_bytes(total));
    jw_int(w, "total_duration_ns", total->total_ns);
    jw_rounded(w, "bandwidth_gbps", copy_bandwidth(total), 4);
    jw_end(w);
}

static bool knows_host_memory(const struct copy_row *row)
{
    return row->pageable.count + row->pinned.count > 0;
}

static void write_row(const struct copy_row *row, struct json_writer *w)
{
    const struct copy_total *all = &row->all;

    jw_object(w, row->name);
    jw_int(w, "count", all->count);
    jw_int(w, "total_bytes", copy_bytes(all));
    jw_int(w, "total_duration_ns", all->total_ns);
    jw_real(w, "avg_bytes", all->sized ? (double)all->bytes / (double)all->sized : NAN);
    jw_real(w, "avg_duration_ns", row->timed ? (double)all->total_ns / (double)row->timed : NAN);
    jw_rounded(w, "bandwidth_gbps", copy_bandwidth(all), 4);
    jw_int(w, "min_duration_ns", row->timed ? row->min_ns : UNKNOWN);
    jw_int(w, "max_duration_ns", row->timed ? row->max_ns : UNKNOWN);
    jw_int(w, "unsized_count", all->count - all->sized);
    jw_int(w, "tiny_count", row->tiny.count);
    if (knows_host_memory(row))
        write_total("pageable", &row->pageable, w);
    else
        jw_null(w, "pageable");
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct copy_table *copies = &report->analysis->copies;

    jw_object(w, "memory_analysis");
    for (uint32_t i = 0; i < copies->rows.count; i++)
        write_row(&copies->rows.items[i], w);
    jw_end(w);
    write_total("memsets", &copies->memsets, w);
    jw_object(w, "copy_calls");
    for (uint32_t i = 0; i < copies->calls_only.count; i++)
        write_total(copies->calls_only.items[i].name, &copies->calls_only.items[i].all, w);
    jw_end(w);
}

static void add_row(struct arena *arena, const char *name, const struct copy_total *total,
                    const char *pageable, struct page *page)
{
    const char *bytes = units_bytes(arena, copy_bytes(total));

    PAGE_ROW(
        page, name, units_count(arena, total->count),
        total->sized && total->sized < total->count ? text_format(arena, "over %s", bytes) : bytes,
        units_time(arena, total->total_ns), units_rate(arena, copy_bandwidth(total)), pageable);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Direction", COLUMN_WORDS}, {"Count", COLUMN_NUMBER},     {"Bytes", COLUMN_NUMBER},
        {"Time", COLUMN_NUMBER},     {"Bandwidth", COLUMN_NUMBER}, {"Pageable", COLUMN_NUMBER},
    };
    struct arena *arena = report->arena;
    const struct copy_table *copies = &report->analysis->copies;

    if (copies->rows.count + copies->calls_only.count + copies->memsets.count == 0) {
        page_add(page, BLOCK_NOTE, "No copies are recorded.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < copies->rows.count; i++) {
        const struct copy_row *row = &copies->rows.items[i];

        add_row(arena, row->name, &row->all,
                !knows_host_memory(row) ? NULL
                : row->pageable.count
                    ? text_format(arena, "%s (%s)", units_count(arena, row->pageable.count),
                                  units_bytes(arena, copy_bytes(&row->pageable)))
                    : "0",
                page);
    }
    if (copies->memsets.count > 0)
        add_row(arena, "Memset", &copies->memsets, NULL, page);
    for (uint32_t i = 0; i < copies->calls_only.count; i++)
        add_row(arena, text_format(arena, "%s (calls)", copies->calls_only.items[i].name),
                &copies->calls_only.items[i].all, NULL, page);
    if (copies->calls_only.count > 0)
        page_add(page, BLOCK_NOTE,
                 "(calls): the copy itself is not recorded, so the time is the host's, waiting "
                 "included.");
}

const struct section section_copies = {.title = "Copies",
                                       .keys = "memory_analysis memsets copy_calls",
                                       .json = write_json,
                                       .blocks = add_blocks,
                                       .is_job_wide = true};
