#include "sections/section.h"

static int64_t launch_calls_ns(const struct call_table *calls)
{
    return calls->kind_ns[CALL_LAUNCH] + calls->kind_ns[CALL_GRAPH_LAUNCH];
}

static int64_t launch_overhead_ns(const struct analysis *analysis)
{
    return MAX(launch_calls_ns(&analysis->calls) - analysis->delays.blocked_ns, 0);
}

static void write_calls(const struct analysis *analysis, struct json_writer *w)
{
    const struct call_table *calls = &analysis->calls;

    jw_int(w, "total_api_ns", calls->total_ns);
    jw_int(w, "launch_overhead_ns", launch_overhead_ns(analysis));
    jw_int(w, "launch_queue_wait_ns", launch_calls_ns(calls) - launch_overhead_ns(analysis));
    jw_array(w, "api_calls");
    for (uint32_t i = 0; i < calls->rows.count; i++) {
        const struct call_row *row = &calls->rows.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", row->name);
        jw_text(w, "kind", call_kind_name(row->kind));
        jw_int(w, "calls", row->time.count);
        jw_int(w, "total_ns", row->time.total);
        jw_real(w, "avg_ns", row->time.mean);
        jw_real(w, "median_ns", row->time.median);
        jw_int(w, "min_ns", row->time.min);
        jw_int(w, "max_ns", row->time.max);
        jw_end(w);
    }
    jw_end(w);
}

static void write_delay(const struct stats *delay, struct json_writer *w)
{
    jw_int(w, "count", delay->count);
    jw_int(w, "total_ns", delay->count ? delay->total : UNKNOWN);
    jw_real(w, "avg_ns", delay->mean);
    jw_real(w, "median_ns", delay->median);
    jw_int(w, "p99_ns", delay->p99);
    jw_int(w, "min_ns", delay->min);
    jw_int(w, "max_ns", delay->max);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct analysis *analysis = report->analysis;

    jw_object(w, "api_overhead");
    jw_bool(w, "has_api_data", analysis->calls.count > 0);
    write_calls(analysis, w);
    jw_end(w);
    if (analysis->calls.count > 0) {
        jw_object(w, "api_breakdown");
        write_calls(analysis, w);
        jw_end(w);
    }
    jw_object(w, "launch_delay");
    write_delay(&analysis->delays.all, w);
    jw_real(w, "median_when_idle_ns", analysis->delays.when_idle.median);
    jw_array(w, "by_device");
    for (uint32_t i = 0; i < report->job->devices.count; i++) {
        const struct device_digest *time = &report->job->devices.items[i];

        jw_object(w, NULL);
        jw_int(w, "rank", time->rank);
        jw_int(w, "device", time->number);
        write_delay(&time->delay, w);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void add_launch_facts(const struct report *report, struct page *page)
{
    struct arena *arena = report->arena;
    const struct analysis *analysis = report->analysis;
    const struct launch_delays *delays = &analysis->delays;
    int64_t launches =
        analysis->calls.kind_count[CALL_LAUNCH] + analysis->calls.kind_count[CALL_GRAPH_LAUNCH];

    if (launches > 0)
        page_fact(page, "Launch cost", "%s in %s", units_time(arena, launch_overhead_ns(analysis)),
                  units_counted(arena, launches, "call"));
    if (delays->blocked > 0)
        page_fact(page, "Queue full", "%s more, in %s that waited for the GPU to catch up",
                  units_time(arena, delays->blocked_ns),
                  units_counted(arena, delays->blocked, "launch"));
    if (delays->all.count > 0 && isnan(delays->all.median))
        page_fact(page, "Launch delay", "mean %s from call to kernel",
                  units_mean(arena, delays->all.mean));
    else if (delays->all.count > 0)
        page_fact(page, "Launch delay", "median %s, p99 %s from call to kernel%s",
                  units_mean(arena, delays->all.median), units_time(arena, delays->all.p99),
                  delays->when_idle.count ? text_format(arena, "; median %s when the GPU is idle",
                                                        units_mean(arena, delays->when_idle.median))
                                          : "");
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Total", COLUMN_NUMBER},  {"Share", COLUMN_NUMBER}, {"Calls", COLUMN_NUMBER},
        {"Median", COLUMN_NUMBER}, {"Max", COLUMN_NUMBER},   {"Call", COLUMN_NAME},
    };
    struct arena *arena = report->arena;
    const struct call_table *calls = &report->analysis->calls;
    uint32_t shown = rows_shown(report, calls->rows.count);

    if (shown == 0) {
        page_add(page, BLOCK_NOTE, "No API calls are recorded.");
        return;
    }
    add_launch_facts(report, page);
    page_table(page, columns, COUNT_OF(columns));
    for (const struct call_row *row = calls->rows.items; row < calls->rows.items + shown; row++)
        PAGE_ROW(page, units_time(arena, row->time.total),
                 units_percent(arena, percent(row->time.total, calls->total_ns)),
                 units_count(arena, row->time.count), units_mean(arena, row->time.median),
                 units_time(arena, row->time.max), row->name);
    page_more(page, shown, calls->rows.count, ALL_ROWS_HINT);
}

const struct section section_calls = {.title = "API calls",
                                      .keys = "api_overhead api_breakdown launch_delay",
                                      .json = write_json,
                                      .blocks = add_blocks,
                                      .is_job_wide = true};
