/* The first view: what the run was, how far it can be trusted, and where its time went. */
#include "base/units.h"
#include "render/html.h"
#include "sections/run_views.h"

#define MOST_ERRORS_ON_TOP 3
#define MOST_TAGS 20
#define MOST_OPS 5

static const char *const capability_titles[CAPABILITIES] = {
    "Trace structure", "Wall time",       "Host time by span", "Device time by span",
    "Operations",      "Activations",     "Tensors",           "Gradients",
    "Logical memory",  "Physical memory", "GPU correlation",   "GPU provenance"};

static void add_lead(const struct run_view *view)
{
    const struct packet *packet = view->packet;
    uint32_t errors = 0;

    if (packet->graph) {
        page_add(view->page, BLOCK_LEAD, "The measured region took %s on the host",
                 run_view_time(view->arena, SOME(packet->graph->outer_wall_time_ns)));
        page_add(view->page, BLOCK_TEXT, "The capture is complete and structurally valid.%s",
                 text_starts(packet->provenance->device, "cpu") ||
                         packet->provenance->timing_mode == RUN_DEVICE_SYNCHRONIZED
                     ? ""
                     : " Its spans are timed on the host, so one that only queues device work "
                       "shows the launch, and one that waits shows the wait.");
        return;
    }
    page_add(view->page, BLOCK_LEAD, "Not trusted: %s", run_view_distrust(packet));
    page_add(view->page, BLOCK_TEXT, "No graph or ranking is derived from such a capture.");
    for (uint32_t i = 0; i < packet->health.issues.count; i++) {
        const struct packet_issue *issue = &packet->health.issues.items[i];

        if (issue->is_error ? errors++ < MOST_ERRORS_ON_TOP
                            : strcmp(issue->code, "capture_failed") == 0)
            page_add(view->page, BLOCK_WARNING, "%s", run_view_prose(view->arena, issue->message));
    }
}

/* `value` is NULL if it is unknown, and is not shown unless the capability bears it out. */
static void put_tile(const struct run_view *view, struct buffer *out, const char *title,
                     const char *value, enum capability_kind kind, const char *meaning)
{
    const struct capability *capability = &view->packet->capabilities[kind];
    enum level level = value ? capability->level : MIN(capability->level, LEVEL_UNAVAILABLE);
    bool is_known = level >= LEVEL_PARTIAL;
    const char *reason =
        level == LEVEL_COMPLETE ? "" : run_view_prose(view->arena, capability->reason);

    if (level != capability->level)
        reason = view->packet->graph ? "nothing was recorded" : run_view_distrust(view->packet);
    buffer_format(out, "<li><span>%s</span><b>%s</b><span class=\"level %s\">%s</span>", title,
                  is_known ? value : "-", level_names[level], level_names[level]);
    buffer_format(out, "<small>%s</small><small>%s</small></li>", is_known ? meaning : "",
                  html_text(view->arena, reason));
}

static struct maybe fact_of(const struct packet *packet, const char *code)
{
    for (uint32_t i = 0; i < packet->facts.count; i++)
        if (strcmp(packet->facts.items[i].code, code) == 0)
            return SOME(packet->facts.items[i].number);
    return (struct maybe){0};
}

static void add_tiles(const struct run_view *view)
{
    const struct packet *packet = view->packet;
    struct arena *arena = view->arena;
    struct buffer out = {.arena = arena};
    struct maybe wall = fact_of(packet, "outer_wall_time"),
                 peak = fact_of(packet, "logical_peak_live_bytes");
    uint32_t clocks = packet->timing.clocks.count, present = 0,
             gradients = packet->graph ? packet->graph->gradients.count : 0;

    for (uint32_t i = 0; i < gradients; i++)
        present += packet->graph->gradients.items[i].state == RUN_PRESENT;
    buffer_put(&out, "<ul class=\"tiles\">");
    put_tile(view, &out, "Wall time", wall.is_set ? run_view_time(arena, wall) : NULL,
             RUN_CAN_WALL_TIME, "Of the measured region.");
    put_tile(view, &out, "Device busy time",
             clocks > 1 ? units_counted(arena, clocks, "clock")
             : clocks   ? run_view_time(arena, SOME(packet->timing.clocks.items[0].busy_ns))
                        : NULL,
             RUN_CAN_DEVICE_TIME,
             clocks > 1 ? "They are never added up; each is in the GPU view."
                        : "In the whole trace, on the device's clock.");
    put_tile(view, &out, "Peak logical memory", peak.is_set ? run_view_bytes(arena, peak) : NULL,
             RUN_CAN_LOGICAL_MEMORY, "Live storage, in the whole trace.");
    put_tile(view, &out, "Gradients present",
             gradients ? text_format(arena, "%s of %s", run_view_count(arena, present),
                                     run_view_count(arena, gradients))
                       : NULL,
             RUN_CAN_GRADIENTS, "Finite, and not zero.");
    buffer_put(&out, "</ul>\n");
    page_chart(view->page, buffer_text(&out));
}

static void add_host_times(const struct run_view *view)
{
    static const struct column columns[] = {{"Span", COLUMN_NAME},
                                            {"Self time", COLUMN_NUMBER},
                                            {"Of wall time", COLUMN_NUMBER},
                                            {"With children", COLUMN_NUMBER},
                                            {"Scope", COLUMN_WORDS}};
    const struct packet_graph *graph = view->packet->graph;
    struct arena *arena = view->arena;
    bool has_concurrent = false;

    page_add(view->page, BLOCK_HEADING, "Largest host self times");
    if (!graph || graph->slowest_host.count == 0) {
        page_add(view->page, BLOCK_NOTE, "None: %s.",
                 graph ? "the measured region has no length" : run_view_distrust(view->packet));
        return;
    }
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, columns, graph->slowest_host.count); i < n; i++) {
        const struct packet_host_span *span = &graph->slowest_host.items[i];

        has_concurrent |= span->is_concurrent;
        PAGE_ROW(view->page, run_view_node_cell(view, span->id),
                 run_view_time(arena, SOME(span->overlap_self_ns)),
                 span->is_concurrent ? "-"
                                     : units_percent(arena, 100 * (double)span->overlap_self_ns /
                                                                (double)graph->outer_wall_time_ns),
                 run_view_time(arena, SOME(span->overlap_ns)),
                 span->is_concurrent ? "concurrent" : "measured");
    }
    page_add(view->page, BLOCK_NOTE, "Spans other than ops, cut to the measured region.%s",
             has_concurrent
                 ? " A concurrent span ran beside the region, and is no part of its wall "
                   "time."
                 : "");
    run_view_qualify(view, RUN_CAN_HOST_TIME);
}

/* The spans' ranking leaves ops out, though most of the time may be theirs. */
static void add_op_times(const struct run_view *view)
{
    static const struct column columns[] = {
        {"Op", COLUMN_NAME}, {"Self time", COLUMN_NUMBER}, {"In", COLUMN_NAME}};
    const struct run_nodes *nodes = view->nodes;
    uint32_t listed = 0;

    for (uint32_t i = 0; i < nodes->ranked_count && listed < MOST_OPS; i++) {
        const struct packet_node *node = &nodes->graph->nodes.items[nodes->by_self[i].row];

        if (node->kind != PACKET_OP || node->self_ns == 0)
            continue;
        if (listed++ == 0)
            page_table(view->page, columns, COUNT_OF(columns));
        PAGE_ROW(view->page, run_view_node_cell(view, node->id),
                 run_view_time(view->arena, SOME(node->self_ns)),
                 run_view_node_cell(view, node->parent_id));
    }
    if (listed)
        page_add(view->page, BLOCK_NOTE, "The longest single ops, in the whole trace.");
}

static void add_conditions(const struct run_view *view, const struct run_identity *identity)
{
    const char *const texts[][2] = {{"Implementation", identity->implementation_id},
                                    {"Pair", identity->pair_id},
                                    {"Workload", identity->workload_id},
                                    {"Model", identity->model_id},
                                    {"Configuration", identity->config_id},
                                    {"Data", identity->data_id},
                                    {"Seed policy", identity->seed_policy},
                                    {"Precision", identity->precision},
                                    {"Device state", identity->device_state}};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i][1])
            page_fact(view->page, texts[i][0], "%s", run_view_name(view->arena, texts[i][1]));
    page_fact(view->page, "Batch", "%s", run_view_count(view->arena, identity->physical_batch));
    page_fact(view->page, "Accumulation steps", "%s",
              run_view_count(view->arena, identity->accumulation_steps));
}

static void add_identity(const struct run_view *view)
{
    const struct run_provenance *p = view->packet->provenance;
    const char *const texts[][2] = {{"Entry point", p->entrypoint},
                                    {"Run", p->run_id},
                                    {"Correlation id", p->correlation_id},
                                    {"Recorded", p->timestamp},
                                    {"Phase", run_phases[p->phase]},
                                    {"Device", p->device},
                                    {"Scope", run_scopes[p->contract.measurement_scope]},
                                    {"Candle", p->candle_version}};
    struct arena *arena = view->arena;

    page_add(view->page, BLOCK_HEADING, "Run");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (texts[i][1])
            page_fact(view->page, texts[i][0], "%s", run_view_name(arena, texts[i][1]));
    page_fact(view->page, "Step", "%s, after %s of warm-up", run_view_count(arena, p->capture_step),
              run_view_count(arena, p->warmup_steps));
    page_fact(view->page, "Timing", "%s; the measured region is %ssynchronized with the device",
              run_timing_modes[p->timing_mode], p->is_region_synchronized ? "" : "not ");
    if (p->identity)
        add_conditions(view, p->identity);
    for (uint32_t i = 0; i < MIN(p->tags.count, MOST_TAGS); i++)
        page_fact(view->page,
                  text_format(arena, "Tag %s", run_view_name(arena, p->tags.items[i].key)), "%s",
                  run_view_name(arena, p->tags.items[i].value));
    if (p->tags.count > MOST_TAGS)
        page_fact(view->page, "Tags left out", "%s",
                  run_view_count(arena, p->tags.count - MOST_TAGS));
}

static void add_coverage(const struct run_view *view)
{
    static const struct column columns[] = {
        {"Evidence", COLUMN_WORDS}, {"Level", COLUMN_WORDS}, {"Reason", COLUMN_PROSE}};

    page_add(view->page, BLOCK_HEADING, "Coverage");
    page_table(view->page, columns, COUNT_OF(columns));
    for (int i = 0; i < CAPABILITIES; i++)
        PAGE_ROW(view->page, capability_titles[i], level_names[view->packet->capabilities[i].level],
                 run_view_prose(view->arena, view->packet->capabilities[i].reason));
}

static void open_details(const struct run_view *view, bool is_open, const char *title,
                         const char *count)
{
    page_chart(view->page,
               text_format(view->arena,
                           "<details class=\"fold\"%s><summary>%s <span>%s</span></summary>",
                           is_open ? " open" : "", title, count));
}

static void add_health(const struct run_view *view)
{
    static const struct column columns[] = {
        {"Severity", COLUMN_WORDS}, {"Code", COLUMN_NAME}, {"Message", COLUMN_PROSE}};
    const struct packet_health *health = &view->packet->health;
    struct arena *arena = view->arena;

    open_details(
        view, !view->packet->graph, "Health",
        text_format(arena, "%s, %s", units_counted(arena, health->error_count, "error"),
                    units_counted(arena, health->issues.count - health->error_count, "warning")));
    uint32_t left = RUN_VIEW_TABLE(view, columns, health->issues.count);
    for (int is_error = 1; is_error >= 0; is_error--) {
        for (uint32_t i = 0; i < health->issues.count && left; i++) {
            const struct packet_issue *issue = &health->issues.items[i];

            if (issue->is_error != is_error)
                continue;
            PAGE_ROW(view->page, is_error ? "error" : "warning", run_view_name(arena, issue->code),
                     run_view_prose(arena, issue->message));
            left--;
        }
    }
    run_view_rest(view, health->issues.count, "errors first", "import TRACE");
    for (int i = 0; i < PACKET_COUNTS; i++)
        page_fact(view->page, packet_count_names[i], "%s",
                  run_view_count(arena, health->coverage[i]));
    page_chart(view->page, "</details>\n");
}

static void add_findings(const struct run_view *view)
{
    static const struct column findings[] = {
        {"Level", COLUMN_WORDS}, {"Needs", COLUMN_WORDS}, {"Finding", COLUMN_PROSE}};
    const struct packet *packet = view->packet;

    open_details(view, false, "Findings", run_view_count(view->arena, packet->findings.count));
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, findings, packet->findings.count); i < n; i++) {
        const struct packet_finding *finding = &packet->findings.items[i];
        const char *needs[COUNT_OF(finding->needs)] = {0};

        for (uint32_t j = 0; j < finding->need_count; j++)
            needs[j] = capability_titles[finding->needs[j]];
        PAGE_ROW(view->page, level_names[finding->qualification],
                 run_view_list(view->arena, needs, finding->need_count),
                 run_view_prose(view->arena, finding->summary));
    }
    if (packet->findings.count == 0)
        page_add(view->page, BLOCK_NOTE, "The evidence supports no finding.");
    page_chart(view->page, "</details>\n");
    open_details(view, false, "Gaps", run_view_count(view->arena, packet->gaps.count));
    for (uint32_t i = 0; i < MIN(packet->gaps.count, RUN_VIEW_ROWS); i++)
        page_add(view->page, BLOCK_BULLET, "%s",
                 run_view_prose(view->arena, packet->gaps.items[i]));
    if (packet->gaps.count == 0)
        page_add(view->page, BLOCK_NOTE, "No evidence is known to be missing.");
    run_view_rest(view, packet->gaps.count, "the first by their text", "import TRACE");
    page_chart(view->page, "</details>\n");
}

void run_view_overview(const struct run_view *view)
{
    add_lead(view);
    add_tiles(view);
    add_host_times(view);
    add_op_times(view);
    add_identity(view);
    add_coverage(view);
    page_add(view->page, BLOCK_HEADING, "Details");
    add_health(view);
    add_findings(view);
}
