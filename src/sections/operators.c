#include "sections/section.h"

#define MOST_SHAPES 100

static int64_t all_gpu_ns(const struct analysis *analysis)
{
    return analysis->kernels.total_ns + analysis->kernels.graph_ns + analysis->copies.all.total_ns +
           analysis->copies.memsets.total_ns;
}

static void write_shapes(struct json_writer *w, const struct shape_table *table, const char *name)
{
    uint32_t count;
    const struct shaped_work *rows = shapes_launched_by(table, name, &count);

    jw_array(w, "shapes");
    for (uint32_t i = 0; i < MIN(count, MOST_SHAPES); i++) {
        jw_object(w, NULL);
        jw_text(w, "shapes", rows[i].shapes);
        jw_text(w, "dtype", dtype_name(rows[i].dtype));
        jw_int(w, "count", rows[i].instances);
        jw_int(w, "kernel_time_ns", rows[i].kernel_ns);
        jw_real(w, "flops", rows[i].flops);
        jw_real(w, "bytes", rows[i].bytes);
        jw_end(w);
    }
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct operator_table *operators = &report->analysis->operators;

    jw_array(w, "operators");
    for (uint32_t i = 0; i < operators->rows.count; i++) {
        const struct operator_row *row = &operators->rows.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", row->name);
        jw_int(w, "count", row->calls);
        jw_int(w, "host_ns", row->host_ns);
        jw_int(w, "gpu_time_ns", row->work.gpu_ns);
        jw_percent(w, "pct_of_gpu_time", percent(row->work.gpu_ns, all_gpu_ns(report->analysis)));
        jw_int(w, "kernel_time_ns", row->work.kernel_ns);
        jw_int(w, "kernels", row->work.kernels);
        jw_int(w, "gpu_ops", row->work.ops);
        jw_text(w, "python_line", row->python_line);
        jw_int(w, "python_line_gpu_time_ns", row->python_line ? row->python_line_ns : UNKNOWN);
        write_shapes(w, &report->analysis->shapes, row->name);
        jw_end(w);
    }
    jw_end(w);
}

/* The end of a path says the most, and a narrow column cuts the end. */
static const char *without_folders(const char *line)
{
    const char *slash = line ? memrchr(line, '/', strcspn(line, "(")) : NULL;

    return slash ? slash + 1 : line;
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"GPU time", COLUMN_NUMBER},  {"Share", COLUMN_NUMBER},  {"Calls", COLUMN_NUMBER},
        {"Host time", COLUMN_NUMBER}, {"Operator", COLUMN_NAME}, {"Mostly from", COLUMN_NAME},
    };
    struct arena *arena = report->arena;
    const struct operator_table *operators = &report->analysis->operators;
    int64_t all_ns = all_gpu_ns(report->analysis);
    uint32_t shown = rows_shown(report, operators->rows.count);
    bool has_lines = false;

    if (notes_no_timeline(report, page))
        return;
    if (shown == 0) {
        page_add(page, BLOCK_NOTE, "No framework operator launched GPU work.");
        return;
    }
    for (uint32_t i = 0; i < shown; i++)
        has_lines |= operators->rows.items[i].python_line != NULL;
    page_table(page, columns, COUNT_OF(columns) - !has_lines);
    for (const struct operator_row *row = operators->rows.items;
         row < operators->rows.items + shown; row++)
        PAGE_ROW(page, units_time(arena, row->work.gpu_ns),
                 units_percent(arena, percent(row->work.gpu_ns, all_ns)),
                 units_count(arena, row->calls), units_time(arena, row->host_ns), row->name,
                 without_folders(row->python_line));
    page_more(page, shown, operators->rows.count, ALL_ROWS_HINT);
    if ((all_ns - operators->attributed_ns) * 100 > all_ns)
        page_add(page, BLOCK_NOTE, "%s of GPU time has no recorded operator.",
                 units_percent(arena, percent(all_ns - operators->attributed_ns, all_ns)));
}

const struct section section_operators = {
    .title = "Operators", .keys = "operators", .json = write_json, .blocks = add_blocks};
