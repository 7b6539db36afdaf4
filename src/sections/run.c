/* What a run trace adds to the report: its measured region, device clocks and memory. */
#include "sections/section.h"

static bool is_present(const struct report *report)
{
    return report->analysis->trace->run != NULL;
}

static void write_region(const struct region *region, struct json_writer *w)
{
    if (!region->name) {
        jw_null(w, "measured_region");
        return;
    }
    jw_object(w, "measured_region");
    jw_text(w, "name", region->name);
    jw_int(w, "duration_ns", region->duration_ns);
    jw_bool(w, "open", region->is_open);
    jw_bool(w, "overlaps", region->overlaps);
    for (size_t step = 0; step < RUN_NO_STEP; step++)
        jw_int(w, (const char *[]){"forward_ns", "backward_ns", "optimizer_ns"}[step],
               region->step_ns[step]);
    jw_int(w, "names", region->rows.count);
    jw_array(w, "self_time");
    for (uint32_t i = 0; i < MIN(region->rows.count, MOST_LISTED); i++) {
        const struct region_row *row = &region->rows.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", row->name);
        jw_int(w, "spans", row->spans);
        jw_int(w, "ops", row->ops);
        jw_int(w, "self_ns", row->self_ns);
        jw_percent(w, "pct", percent(row->self_ns, region->duration_ns));
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct run_projection *parts = report->analysis->trace->run;

    if (!parts)
        return;
    const struct run_trace *run = parts->whole;

    jw_object(w, "run_trace");
    jw_text(w, "entrypoint", run->provenance.entrypoint);
    jw_text(w, "phase", run_phases[run->provenance.phase]);
    jw_u64(w, "capture_step", run->provenance.capture_step);
    jw_text(w, "device", run->provenance.device);
    jw_text(w, "outcome", run_outcomes[run->terminal.outcome]);
    write_region(&report->analysis->region, w);
    jw_array(w, "device_clocks");
    for (uint32_t i = 0; i < parts->clocks.count; i++) {
        const struct run_clock *clock = &parts->clocks.items[i];

        jw_object(w, NULL);
        jw_text(w, "device", run_text(run, clock->device));
        jw_text(w, "clock_id", run_text(run, clock->clock_id));
        jw_int(w, "intervals", clock->intervals);
        jw_int(w, "busy_ns", clock->busy_ns);
        jw_end(w);
    }
    jw_end(w);
    jw_array(w, "logical_memory");
    for (uint32_t i = 0; i < parts->peaks.count; i++) {
        const struct run_peak *peak = &parts->peaks.items[i];

        jw_object(w, NULL);
        jw_text(w, "device", run_text(run, peak->device));
        jw_int(w, "peak_bytes", peak->bytes);
        jw_int(w, "peak_at_ns", peak->at_ns);
        jw_int(w, "allocations", peak->allocations);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void add_self_times(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"Self time", COLUMN_NUMBER},
                                            {"Share", COLUMN_NUMBER},
                                            {"Spans", COLUMN_NUMBER},
                                            {"Ops", COLUMN_NUMBER},
                                            {"Name", COLUMN_NAME}};
    struct arena *arena = report->arena;
    const struct region *region = &report->analysis->region;
    uint32_t shown = rows_shown(report, region->rows.count);

    if (!region->name) {
        page_add(page, BLOCK_NOTE, "Unknown: the trace needs exactly one measured span.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (const struct region_row *row = region->rows.items; row < region->rows.items + shown; row++)
        PAGE_ROW(page, units_time(arena, row->self_ns),
                 units_percent(arena, percent(row->self_ns, region->duration_ns)),
                 units_count(arena, row->spans), units_count(arena, row->ops), row->name);
    page_more(page, shown, region->rows.count, ALL_ROWS_HINT);
    page_add(page, BLOCK_NOTE, "Self time is what no span or op inside accounts for.%s%s",
             region->overlaps ? " Some work overlaps, so the shares add up to more than 100%." : "",
             region->is_open ? " Spans that never ended are counted to the end of the trace." : "");
}

static void add_device_time(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Device time", COLUMN_NUMBER}, {"Intervals", COLUMN_NUMBER}, {"Span", COLUMN_NAME}};
    struct arena *arena = report->arena;
    const struct run_projection *parts = report->analysis->trace->run;
    const struct kernel_table *kernels = &report->analysis->kernels;
    uint32_t shown = kernels_shown(report, kernels->all.count);

    page_add(page, BLOCK_HEADING, "Device time");
    for (uint32_t i = 0; i < devices_shown(report, parts->clocks.count); i++) {
        const struct run_clock *clock = &parts->clocks.items[i];

        page_add(page, BLOCK_TEXT, "%s is busy for %s in %s, on the clock %s.",
                 phrase_name(arena, run_text(parts->whole, clock->device)),
                 units_time(arena, clock->busy_ns),
                 units_counted(arena, clock->intervals, "interval"),
                 phrase_name(arena, run_text(parts->whole, clock->clock_id)));
    }
    page_more(page, devices_shown(report, parts->clocks.count), parts->clocks.count, ALL_ROWS_HINT);
    page_table(page, columns, COUNT_OF(columns));
    for (const struct kernel *row = kernels->all.items; row < kernels->all.items + shown; row++)
        PAGE_ROW(page, units_time(arena, row->time.total), units_count(arena, row->time.count),
                 row->name);
    page_more(page, shown, kernels->all.count, "`--top-kernels 0` lists them");
    page_add(page, BLOCK_NOTE,
             "%s the whole trace. Busy time counts overlapping intervals once; the table adds them "
             "up.",
             parts->clocks.count > 1 ? "The table is for the first clock. All figures cover"
                                     : "These figures cover");
}

static void add_memory(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"Peak", COLUMN_NUMBER},
                                            {"At", COLUMN_NUMBER},
                                            {"Allocations", COLUMN_NUMBER},
                                            {"Device", COLUMN_NAME}};
    struct arena *arena = report->arena;
    const struct run_projection *parts = report->analysis->trace->run;
    uint32_t shown = devices_shown(report, parts->peaks.count);

    page_add(page, BLOCK_HEADING, "Memory");
    page_table(page, columns, COUNT_OF(columns));
    for (const struct run_peak *peak = parts->peaks.items; peak < parts->peaks.items + shown;
         peak++)
        PAGE_ROW(page, units_bytes(arena, peak->bytes), units_time(arena, peak->at_ns),
                 units_count(arena, peak->allocations), run_text(parts->whole, peak->device));
    page_more(page, shown, parts->peaks.count, ALL_ROWS_HINT);
    page_add(page, BLOCK_NOTE,
             "The sum of the allocations that the program recorded, over the whole trace.");
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct run_projection *parts = report->analysis->trace->run;

    add_self_times(report, page);
    if (parts->clocks.count > 0)
        add_device_time(report, page);
    if (parts->peaks.count > 0)
        add_memory(report, page);
}

const struct section section_run = {.title = "Host time in the measured region",
                                    .keys = "run_trace?",
                                    .json = write_json,
                                    .blocks = add_blocks,
                                    .is_present = is_present};
