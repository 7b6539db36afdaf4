/* Each device's time, and the contract's three spellings of their sum. */
#include "sections/section.h"

static void write_device(const struct device_digest *device, struct json_writer *w)
{
    const struct account *whole = &device->whole;

    jw_object(w, NULL);
    jw_int(w, "rank", device->rank);
    jw_int(w, "device", device->number);
    jw_text(w, "name", device->name);
    jw_int(w, "span_ns", whole->total_ns);
    jw_int(w, "busy_ns", account_busy_ns(whole));
    jw_int(w, "idle_ns", account_idle_ns(whole));
    jw_int(w, "compute_ns", whole->ns[CAUSE_KERNELS]);
    jw_int(w, "exposed_communication_ns", whole->ns[CAUSE_COMMUNICATION]);
    jw_int(w, "exposed_copy_ns", whole->ns[CAUSE_COPIES]);
    jw_int(w, "communication_ns", whole->communication_ns);
    jw_int(w, "copy_ns", whole->copy_ns);
    jw_int(w, "first_start_ns", device->first_start_ns);
    jw_bool(w, "idle_reliable", device->is_idle_reliable);
    jw_end(w);
}

/* The contract calls all time without GPU work "API overhead". Here it is only the idle time
 * that launch and allocation calls cover. */
static void write_breakdowns(const struct device_table *devices, struct json_writer *w)
{
    const struct account *sum = &devices->sum;
    int64_t total_ns = sum->total_ns, copy_ns = sum->ns[CAUSE_COPIES],
            idle_ns = account_idle_ns(sum);
    int64_t kernel_ns = sum->ns[CAUSE_KERNELS] + sum->ns[CAUSE_COMMUNICATION];
    int64_t api_ns = sum->ns[CAUSE_LAUNCH] + sum->ns[CAUSE_ALLOCATION];

    jw_object(w, "execution_breakdown");
    jw_int(w, "total_runtime_ns", devices->wall_ns);
    jw_int(w, "normalized_runtime_ns", total_ns);
    jw_int(w, "kernel_time_ns", kernel_ns);
    jw_int(w, "memcpy_time_ns", copy_ns);
    jw_int(w, "api_overhead_ns", api_ns);
    jw_int(w, "idle_time_ns", idle_ns - api_ns);
    jw_percent(w, "kernel_time_pct", percent(kernel_ns, total_ns));
    jw_percent(w, "memcpy_time_pct", percent(copy_ns, total_ns));
    jw_percent(w, "api_overhead_pct", percent(api_ns, total_ns));
    jw_percent(w, "idle_time_pct", percent(idle_ns - api_ns, total_ns));
    jw_end(w);

    jw_object(w, "time_breakdown");
    jw_int(w, "total_kernel_time", kernel_ns);
    jw_int(w, "total_memcpy_time", copy_ns);
    jw_int(w, "total_runtime", devices->wall_ns);
    jw_int(w, "normalized_runtime", total_ns);
    jw_real(w, "kernel_percent", percent(kernel_ns, total_ns));
    jw_real(w, "memcpy_percent", percent(copy_ns, total_ns));
    jw_real(w, "overhead_percent", percent(api_ns, total_ns));
    jw_end(w);

    jw_object(w, "interval_timeline");
    jw_int(w, "total_wall_ns", total_ns);
    jw_int(w, "true_compute_ns", kernel_ns);
    jw_percent(w, "true_compute_pct", percent(kernel_ns, total_ns));
    jw_int(w, "exposed_memcpy_ns", copy_ns);
    jw_percent(w, "exposed_memcpy_pct", percent(copy_ns, total_ns));
    jw_int(w, "idle_ns", idle_ns);
    jw_percent(w, "idle_pct", percent(idle_ns, total_ns));
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct device_table *devices = &report->analysis->devices;

    jw_array(w, "devices");
    for (uint32_t i = 0; i < report->job->devices.count; i++)
        write_device(&report->job->devices.items[i], w);
    jw_end(w);
    if (!trace_lacks_timeline(report->analysis->trace)) {
        write_breakdowns(devices, w);
        return;
    }
    jw_null(w, "execution_breakdown");
    jw_object(w, "time_breakdown");
    jw_end(w);
    jw_null(w, "interval_timeline");
}

static const char *with_share(struct arena *arena, int64_t part_ns, int64_t total_ns)
{
    return part_ns == 0 ? "0"
                        : text_format(arena, "%s (%s)", units_time(arena, part_ns),
                                      units_percent(arena, percent(part_ns, total_ns)));
}

static void add_remarks(const struct report *report, const struct device_time *time,
                        struct page *page)
{
    struct arena *arena = report->arena;
    const struct account *whole = &time->whole;
    const char *device = phrase_device(arena, time->rank, time->number);
    int64_t hidden_ns = whole->communication_ns - whole->ns[CAUSE_COMMUNICATION];

    if (whole->communication_ns > 0)
        page_add(page, BLOCK_TEXT,
                 "On %s, communication runs for %s, of which %s is hidden under compute.", device,
                 units_time(arena, whole->communication_ns),
                 with_share(arena, hidden_ns, whole->communication_ns));
    for (uint32_t i = 0; i < time->window.stall_count; i++)
        page_add(page, BLOCK_TEXT, "On %s, a one-off stall of %s begins at %s.", device,
                 units_time(arena, interval_length(time->window.stalls[i])),
                 units_time(arena, since_origin(report, time->window.stalls[i].start_ns)));
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Device", COLUMN_WORDS},       {"Span", COLUMN_NUMBER},
        {"Compute", COLUMN_NUMBER},     {"Communication only", COLUMN_NUMBER},
        {"Copies only", COLUMN_NUMBER}, {"Idle", COLUMN_NUMBER},
    };
    struct arena *arena = report->arena;
    const struct device_table *devices = &report->analysis->devices;

    if (notes_no_timeline(report, page))
        return;
    if (devices->rows.count == 0) {
        page_add(page, BLOCK_NOTE, "No GPU work.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    uint32_t shown = devices_shown(report, report->job->devices.count);
    for (uint32_t i = 0; i < shown; i++) {
        const struct device_digest *time = &report->job->devices.items[i];
        const struct account *whole = &time->whole;

        PAGE_ROW(page, phrase_device(arena, time->rank, time->number),
                 units_time(arena, whole->total_ns),
                 with_share(arena, whole->ns[CAUSE_KERNELS], whole->total_ns),
                 with_share(arena, whole->ns[CAUSE_COMMUNICATION], whole->total_ns),
                 with_share(arena, whole->ns[CAUSE_COPIES], whole->total_ns),
                 with_share(arena, account_idle_ns(whole), whole->total_ns));
    }
    page_more(page, shown, report->job->devices.count, ALL_ROWS_HINT);
    for (uint32_t i = 0; i < devices_shown(report, devices->rows.count); i++)
        add_remarks(report, &devices->rows.items[i], page);
}

const struct section section_devices = {
    .title = "Device time",
    .keys = "devices execution_breakdown time_breakdown interval_timeline",
    .json = write_json,
    .blocks = add_blocks,
    .is_job_wide = true};
