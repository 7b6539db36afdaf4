/* The Nsight Systems reports, and the trace's own device intervals. Each keeps to its clock. */
#include "sections/run_views.h"

#define MOST_BULLETS 50

static const char *const report_titles[NSIGHT_REPORTS] = {
    "Kernels", "Runtime calls", "Memory operations", "Projected ranges", "GPU operations"};

static struct maybe maybe_of(struct nsight_number number)
{
    return (struct maybe){number.value, number.is_known};
}

static void add_bullets(const struct run_view *view, struct nsight_texts texts)
{
    for (uint32_t i = 0; i < MIN(texts.count, MOST_BULLETS); i++)
        page_add(view->page, BLOCK_BULLET, "%s", run_view_prose(view->arena, texts.items[i]));
    if (texts.count > MOST_BULLETS)
        page_add(view->page, BLOCK_NOTE, "%s more are left out.",
                 run_view_count(view->arena, texts.count - MOST_BULLETS));
}

static void add_status(const struct run_view *view, const struct nsight *gpu)
{
    page_add(view->page, BLOCK_HEADING, "Nsight Systems");
    if (gpu->status != NSIGHT_AVAILABLE) {
        page_add(view->page, BLOCK_WARNING, "GPU evidence %s: %s",
                 gpu->status == NSIGHT_FAILED ? "could not be read" : "is unavailable",
                 run_view_prose(view->arena, gpu->reason));
        page_add(view->page, BLOCK_TEXT,
                 "That says nothing of whether the GPU was busy. To add kernels, export the CSV "
                 "reports of the same run with `nsys stats`, and name their folder:");
        page_add(view->page, BLOCK_COMMAND, "gpuscope view TRACE --nsight-dir DIR --output FILE");
    } else if (gpu->binding == NSIGHT_BOUND) {
        page_add(view->page, BLOCK_TEXT,
                 "The manifest and its hashes bind these reports to this run.");
    } else {
        page_add(view->page, BLOCK_WARNING, "%s, so they may be of another run.",
                 gpu->binding == NSIGHT_MISMATCH
                     ? "The manifest does not match this run or these reports"
                     : "No readable manifest binds these reports to this run");
    }
    if (gpu->status == NSIGHT_AVAILABLE) {
        run_view_warn(view);
        page_add(view->page, BLOCK_NOTE,
                 "Their times are on Nsight's clock, which is not aligned with the trace's.");
    }
    if (gpu->diagnostics.count || gpu->status == NSIGHT_AVAILABLE) {
        page_add(view->page, BLOCK_HEADING, "Diagnostics");
        add_bullets(view, gpu->diagnostics);
        add_bullets(view, gpu->binding_diagnostics);
        if (gpu->diagnostics.count + gpu->binding_diagnostics.count == 0)
            page_add(view->page, BLOCK_NOTE, "None.");
    }
}

static void add_artifact(const struct run_view *view, const struct nsight_artifact *artifact)
{
    PAGE_ROW(view->page, run_view_name(view->arena, artifact->path),
             run_view_bytes(view->arena, SOME(artifact->size_bytes)),
             run_view_name(view->arena, artifact->sha256));
}

static void add_provenance(const struct run_view *view, const struct nsight *gpu)
{
    static const struct column columns[] = {
        {"File", COLUMN_NAME}, {"Size", COLUMN_NUMBER}, {"SHA-256", COLUMN_NAME}};
    const struct nsight_manifest *manifest = gpu->manifest;
    struct arena *arena = view->arena;
    struct page *page = view->page;
    uint32_t raw = gpu->raw_report.path != NULL, count = raw + gpu->source_csv.count;

    if (!manifest && count == 0)
        return;
    page_add(page, BLOCK_HEADING, "Artifacts");
    page_fact(page, "Binding", "%s", nsight_binding_names[gpu->binding]);
    if (manifest) {
        page_fact(page, "Run", "%s", run_view_name(arena, manifest->run.run_id));
        page_fact(page, "Correlation id", "%s", run_view_name(arena, manifest->run.correlation_id));
        page_fact(page, "Started", "%s", run_view_name(arena, manifest->started_at));
        page_fact(page, "Tool", "%s %s", run_view_name(arena, manifest->tool_name),
                  run_view_name(arena, manifest->tool_version));
        page_fact(page, "Host", "%s", run_view_name(arena, manifest->host));
        page_fact(page, "Devices", "%s",
                  run_view_list(arena, manifest->devices.items, manifest->devices.count));
        page_fact(page, "Commands", "%s",
                  run_view_list(arena, manifest->commands.items, manifest->commands.count));
        for (uint32_t i = 0; i < MIN(manifest->revisions.count, MOST_BULLETS); i++)
            page_fact(page, "Revision", "%s: %s",
                      run_view_name(arena, manifest->revisions.items[i].name),
                      run_view_name(arena, manifest->revisions.items[i].revision));
    }
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, columns, count); i < n; i++)
        add_artifact(view, i < raw ? &gpu->raw_report : &gpu->source_csv.items[i - raw]);
    run_view_rest(view, count, "the first by name", "import TRACE --nsight-dir DIR");
}

/* Says why, if the report cannot be used. */
static bool needs(const struct run_view *view, enum nsight_report report)
{
    enum nsight_status status = nsight_availability(view->packet->gpu, report);

    if (status != NSIGHT_AVAILABLE)
        page_add(view->page, BLOCK_NOTE, "Unavailable: %s `%s` report %s.",
                 status == NSIGHT_FAILED ? "a" : "no", nsight_reports[report].report,
                 status == NSIGHT_FAILED ? "could not be read" : "with rows was found");
    return status == NSIGHT_AVAILABLE;
}

static void add_sums(const struct run_view *view, struct nsight_sums sums)
{
    static const struct column columns[] = {{"Total", COLUMN_NUMBER},   {"Count", COLUMN_NUMBER},
                                            {"Mean", COLUMN_NUMBER},    {"Shortest", COLUMN_NUMBER},
                                            {"Longest", COLUMN_NUMBER}, {"Name", COLUMN_NAME}};
    struct arena *arena = view->arena;

    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, columns, sums.count); i < n; i++) {
        const struct nsight_sum *sum = &sums.items[i];

        PAGE_ROW(view->page, run_view_time(arena, SOME(sum->total_ns)),
                 sum->count.is_known ? run_view_count(arena, sum->count.value) : "-",
                 run_view_time(arena, maybe_of(sum->average_ns)),
                 run_view_time(arena, maybe_of(sum->minimum_ns)),
                 run_view_time(arena, maybe_of(sum->maximum_ns)), run_view_prose(arena, sum->name));
    }
}

static void add_events(const struct run_view *view, struct nsight_events events, bool are_ranges)
{
    static const struct column ranges[] = {{"GPU start (ns)", COLUMN_NUMBER},
                                           {"On the GPU", COLUMN_NUMBER},
                                           {"On the host", COLUMN_NUMBER},
                                           {"GPU operations", COLUMN_NUMBER},
                                           {"Name", COLUMN_NAME}};
    static const struct column operations[] = {{"Start (ns)", COLUMN_NUMBER},
                                               {"Duration", COLUMN_NUMBER},
                                               {"Device", COLUMN_NAME},
                                               {"Stream", COLUMN_NAME},
                                               {"Name", COLUMN_NAME}};
    struct arena *arena = view->arena;
    uint32_t count = are_ranges ? RUN_VIEW_TABLE(view, ranges, events.count)
                                : RUN_VIEW_TABLE(view, operations, events.count);

    for (uint32_t i = 0; i < count; i++) {
        const struct nsight_event *event = &events.items[i];

        if (are_ranges)
            PAGE_ROW(view->page, run_view_count(arena, event->projected_start_ns),
                     run_view_time(arena, SOME(event->projected_duration_ns)),
                     run_view_time(arena, SOME(event->duration_ns)),
                     event->has_gpu_operations ? run_view_count(arena, event->gpu_operations) : "-",
                     run_view_prose(arena, event->name));
        else
            PAGE_ROW(view->page, run_view_count(arena, event->start_ns),
                     run_view_time(arena, SOME(event->duration_ns)),
                     run_view_name(arena, event->keys[NSIGHT_DEVICE]),
                     run_view_name(arena, event->keys[NSIGHT_STREAM]),
                     run_view_prose(arena, event->name));
    }
}

static void add_report(const struct run_view *view, enum nsight_report report)
{
    const struct nsight *gpu = view->packet->gpu;
    struct nsight_events events = report == NSIGHT_RANGES ? gpu->ranges : gpu->operations;
    bool is_summary = report < NSIGHT_SUMMARIES;
    uint32_t shown = MIN(is_summary ? gpu->sums[report].count : events.count, RUN_VIEW_ROWS);

    page_add(view->page, BLOCK_HEADING, "%s", report_titles[report]);
    if (!needs(view, report))
        return;
    if (is_summary)
        add_sums(view, gpu->sums[report]);
    else
        add_events(view, events, report == NSIGHT_RANGES);
    if (nsight_row_total(gpu, report) > shown)
        page_add(view->page, BLOCK_NOTE, "The table holds %u of %s rows: the %s.", shown,
                 run_view_count(view->arena, nsight_row_total(gpu, report)),
                 is_summary ? "largest of each file" : "earliest, which need not be the longest");
}

static void add_correlation(const struct run_view *view,
                            const struct nsight_correlation *correlation)
{
    static const struct column columns[] = {{"State", COLUMN_WORDS}, {"Label", COLUMN_NAME}};
    const struct nsight_ledger *ledger = &correlation->ledger;
    const struct {
        const char *state;
        struct nsight_texts labels;
    } lists[] = {{"expected, but missing", ledger->missing_expected},
                 {"CPU-only, but on the GPU", ledger->unexpected_cpu_only},
                 {"not declared", ledger->unexpected_observed},
                 {"matched", ledger->matched},
                 {"declared CPU-only", ledger->cpu_only}};
    uint32_t count = ledger->duplicates.count;

    page_add(view->page, BLOCK_HEADING, "Label correlation");
    if (!needs(view, NSIGHT_RANGES))
        return;
    if (correlation->is_complete)
        page_add(view->page, BLOCK_TEXT, "Complete: each expected label is one NVTX range's name.");
    else
        page_add(view->page, BLOCK_WARNING, "Incomplete: %s",
                 run_view_prose(view->arena, correlation->reason));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        count += lists[i].labels.count;
    uint32_t left = RUN_VIEW_TABLE(view, columns, count);
    for (uint32_t i = 0; i < ledger->duplicates.count && left; i++, left--)
        PAGE_ROW(view->page,
                 text_format(view->arena, "seen %s times",
                             run_view_count(view->arena, ledger->duplicates.items[i].occurrences)),
                 run_view_name(view->arena, ledger->duplicates.items[i].label));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (uint32_t j = 0; j < lists[i].labels.count && left; j++, left--)
            PAGE_ROW(view->page, lists[i].state,
                     run_view_name(view->arena, lists[i].labels.items[j]));
    run_view_rest(view, count, "faults first", "import TRACE --nsight-dir DIR");
}

static void add_phases(const struct run_view *view, const struct nsight *gpu)
{
    static const struct column columns[] = {{"Label", COLUMN_NAME},
                                            {"GPU busy", COLUMN_NUMBER},
                                            {"Projected", COLUMN_NUMBER},
                                            {"GPU start (ns)", COLUMN_NUMBER},
                                            {"GPU operations", COLUMN_NUMBER},
                                            {"Joined on", COLUMN_WORDS}};
    struct arena *arena = view->arena;
    struct keyed *order = NEW_ARRAY(arena, struct keyed, gpu->phases.count);

    page_add(view->page, BLOCK_HEADING, "Phase attribution");
    if (!needs(view, NSIGHT_RANGES) || !needs(view, NSIGHT_OPERATIONS))
        return;
    if (gpu->phases.count == 0)
        page_add(
            view->page, BLOCK_NOTE,
            "Unavailable: no range could be joined to exactly its GPU operations. That needs a "
            "correlation id, device, context or stream in both reports.");
    for (uint32_t i = 0; i < gpu->phases.count; i++)
        order[i] = (struct keyed){~gpu->phases.items[i].gpu_busy_ns, i};
    keyed_sort(arena, order, gpu->phases.count);
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, columns, gpu->phases.count); i < n; i++) {
        const struct nsight_phase *phase = &gpu->phases.items[order[i].row];
        const char *keys[NSIGHT_KEYS] = {0};
        size_t key_count = 0;

        for (int key = 0; key < NSIGHT_KEYS; key++)
            if (phase->join_keys & 1U << key)
                keys[key_count++] = nsight_key_names[key];
        PAGE_ROW(view->page, run_view_name(arena, phase->label),
                 run_view_time(arena, SOME(phase->gpu_busy_ns)),
                 run_view_time(arena, SOME(phase->projected_duration_ns)),
                 run_view_count(arena, phase->projected_start_ns),
                 run_view_count(arena, phase->gpu_operation_count),
                 run_view_list(arena, keys, key_count));
    }
    run_view_rest(view, gpu->phases.count, "the busiest", "import TRACE --nsight-dir DIR");
}

static void add_intervals(const struct run_view *view)
{
    static const struct column clocks[] = {{"Device", COLUMN_NAME},
                                           {"Clock", COLUMN_NAME},
                                           {"Busy", COLUMN_NUMBER},
                                           {"Intervals", COLUMN_NUMBER}};
    static const struct column spans[] = {{"Busiest measured spans", COLUMN_NAME},
                                          {"Device", COLUMN_NAME},
                                          {"Clock", COLUMN_NAME},
                                          {"Busy", COLUMN_NUMBER}};
    const struct packet_timing *timing = &view->packet->timing;
    const struct packet_graph *graph = view->packet->graph;
    struct arena *arena = view->arena;

    page_add(view->page, BLOCK_HEADING, "Device intervals");
    if (timing->clocks.count == 0) {
        page_add(view->page, BLOCK_NOTE,
                 "Unavailable: the trace itself times nothing on a device.");
        return;
    }
    run_view_warn(view);
    page_add(
        view->page, BLOCK_TEXT,
        "From the trace itself. Overlapping streams count once, and clocks are never added up.");
    run_view_qualify(view, RUN_CAN_DEVICE_TIME);
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, clocks, timing->clocks.count); i < n; i++) {
        const struct packet_busy *clock = &timing->clocks.items[i];

        PAGE_ROW(view->page, run_view_name(arena, clock->device),
                 run_view_name(arena, clock->clock_id), run_view_time(arena, SOME(clock->busy_ns)),
                 run_view_count(arena, clock->interval_count));
    }
    run_view_rest(view, timing->clocks.count, "the first by name", "import TRACE");
    for (uint32_t i = 0, n = graph ? RUN_VIEW_TABLE(view, spans, graph->slowest_device.count) : 0;
         i < n; i++) {
        const struct packet_device_span *span = &graph->slowest_device.items[i];

        PAGE_ROW(view->page, run_view_node_cell(view, span->id), run_view_name(arena, span->device),
                 run_view_name(arena, span->clock_id), run_view_time(arena, SOME(span->busy_ns)));
    }
}

void run_view_gpu(const struct run_view *view)
{
    const struct nsight *gpu = view->packet->gpu;

    add_status(view, gpu);
    if (gpu->status == NSIGHT_AVAILABLE) {
        for (enum nsight_report report = 0; report < NSIGHT_REPORTS; report++)
            add_report(view, report);
        add_correlation(view, &gpu->correlation);
        add_phases(view, gpu);
    }
    add_provenance(view, gpu);
    add_intervals(view);
}
