/* Logical storage, and apart from it the device's own samples. */
#include "render/chart_levels.h"
#include "sections/run_views.h"

#define MOST_SAMPLE_CHARTS 4

static void add_logical_chart(const struct run_view *view, const struct packet_logical *logical)
{
    struct arena *arena = view->arena;
    struct chart_levels levels = {
        .chart = {.name = "levels",
                  .caption =
                      text_format(arena, "Bytes of live storage%s, by host time in the trace.",
                                  logical->devices.count > 1 ? " on all devices together" : "")},
        .peak_label = text_format(arena, "Peak %s at %s",
                                  run_view_bytes(arena, logical->totals.peak_live_bytes),
                                  run_view_time(arena, logical->totals.peak_timestamp_ns))};

    for (uint32_t i = 0; i < logical->timeline.count; i++)
        *VEC_PUSH(arena, &levels.points) = (struct chart_level){
            logical->timeline.items[i].timestamp_ns, logical->timeline.items[i].live_bytes};
    if (levels.points.count && logical->totals.peak_live_bytes.is_set)
        chart_add_levels(view->page, &levels);
}

static void add_logical(const struct run_view *view, const struct packet_logical *logical)
{
    static const struct column columns[] = {
        {"Device", COLUMN_NAME},      {"Peak", COLUMN_NUMBER},     {"Peak at (ns)", COLUMN_NUMBER},
        {"Allocated", COLUMN_NUMBER}, {"Storages", COLUMN_NUMBER}, {"Freed", COLUMN_NUMBER}};
    struct arena *arena = view->arena;
    struct buffer parts = {.arena = arena};

    run_view_warn(view);
    run_view_qualify(view, RUN_CAN_LOGICAL_MEMORY);
    add_logical_chart(view, logical);
    for (int i = 0; i < RUN_CATEGORIES && logical->totals.peak_live_bytes.is_set; i++)
        if (logical->peak.live_categories & 1U << i)
            buffer_format(&parts, "%s%s %s", parts.size ? ", " : "", run_categories[i],
                          run_view_bytes(arena, SOME(logical->peak.category_bytes[i])));
    if (parts.size)
        page_add(view->page, BLOCK_TEXT, "Live at the peak: %s.", buffer_text(&parts));
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, columns, logical->devices.count); i < n; i++) {
        const struct packet_totals *device = &logical->devices.items[i];

        PAGE_ROW(view->page, run_view_name(arena, device->device),
                 run_view_bytes(arena, device->peak_live_bytes),
                 device->peak_timestamp_ns.is_set
                     ? run_view_count(arena, device->peak_timestamp_ns.value)
                     : "-",
                 run_view_bytes(arena, SOME(device->allocated_bytes)),
                 run_view_count(arena, device->allocation_count),
                 run_view_count(arena, device->free_count));
    }
    run_view_rest(view, logical->devices.count, "the first by name", "query TRACE --kind memory");
}

static bool is_live_at(const struct packet_lifetime *life, struct maybe at_ns)
{
    return at_ns.is_set && life->start_ns <= at_ns.value &&
           (!life->end_ns.is_set || life->end_ns.value > at_ns.value);
}

static void add_allocations(const struct run_view *view, const struct packet_logical *logical)
{
    static const struct column columns[] = {
        {"Storage", COLUMN_NAME},      {"Size", COLUMN_NUMBER},      {"Category", COLUMN_WORDS},
        {"At the peak", COLUMN_WORDS}, {"From (ns)", COLUMN_NUMBER}, {"Lives", COLUMN_NUMBER},
        {"Device", COLUMN_NAME},       {"Span", COLUMN_NAME},        {"Op", COLUMN_NAME},
        {"Tensors", COLUMN_NAME}};
    struct arena *arena = view->arena;
    uint32_t count = logical->lifetimes.count;
    struct keyed *order = NEW_ARRAY(arena, struct keyed, count);

    page_add(view->page, BLOCK_HEADING, "Allocations");
    if (count == 0)
        page_add(view->page, BLOCK_NOTE, "None were recorded.");
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){~logical->lifetimes.items[i].bytes, i};
    keyed_sort(arena, order, count);
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, columns, count); i < n; i++) {
        const struct packet_lifetime *life = &logical->lifetimes.items[order[i].row];

        PAGE_ROW(view->page, run_view_name(arena, life->storage_id),
                 run_view_bytes(arena, SOME(life->bytes)), run_categories[life->category],
                 is_live_at(life, logical->totals.peak_timestamp_ns) ? "live" : "not live",
                 run_view_count(arena, life->start_ns),
                 life->end_ns.is_set
                     ? run_view_time(arena, SOME(run_subtract(life->end_ns.value, life->start_ns)))
                     : "not freed",
                 run_view_name(arena, life->device), run_view_node_cell(view, life->span_id),
                 run_view_name(arena, life->op_name),
                 text_format(arena, "%s %s %s",
                             run_view_list(arena, life->tensor_ids.items, life->tensor_ids.count),
                             run_view_name(arena, life->dtype),
                             run_view_shape(arena, life->shape)));
    }
    run_view_rest(view, count, "the largest", "query TRACE --kind memory");
}

static void add_changes(const struct run_view *view, const struct packet_logical *logical)
{
    static const struct column columns[] = {
        {"At (ns)", COLUMN_NUMBER},    {"Live", COLUMN_NUMBER},        {"Change", COLUMN_NUMBER},
        {"Parameters", COLUMN_NUMBER}, {"Activations", COLUMN_NUMBER}, {"Gradients", COLUMN_NUMBER},
        {"Optimizer", COLUMN_NUMBER},  {"Other", COLUMN_NUMBER}};
    const struct packet_point *points = logical->timeline.items;
    struct arena *arena = view->arena;
    uint32_t count = logical->timeline.count, peak = 0;

    if (count == 0)
        return;
    page_add(view->page, BLOCK_HEADING, "Storage timeline");
    while (peak < count && points[peak].timestamp_ns < logical->peak.timestamp_ns)
        peak++;
    uint32_t shown = RUN_VIEW_TABLE(view, columns, count),
             first = MIN(peak - MIN(peak, shown / 2), count - shown);
    for (uint32_t i = first; i < first + shown; i++) {
        uint64_t now = points[i].live_bytes, before = i ? points[i - 1].live_bytes : 0;
        const char *cells[COUNT_OF(columns)] = {
            run_view_count(arena, points[i].timestamp_ns), run_view_bytes(arena, SOME(now)),
            text_format(arena, "%s%s", now < before ? "-" : "+",
                        run_view_bytes(arena, SOME(MAX(now, before) - MIN(now, before))))};

        for (size_t j = 0; j < RUN_CATEGORIES; j++)
            cells[COUNT_OF(columns) - RUN_CATEGORIES + j] =
                run_view_bytes(arena, SOME(points[i].category_bytes[j]));
        page_row(view->page, cells);
    }
    run_view_rest(view, count, "those around the peak", "query TRACE --kind memory");
}

static void add_sample_chart(const struct run_view *view,
                             const struct packet_sampled_device *device)
{
    const struct packet_physical *physical = view->packet->physical;
    struct arena *arena = view->arena;
    enum packet_gauge gauge = device->gauge_counts[GAUGE_USED] ? GAUGE_USED : GAUGE_RESERVED;
    struct chart_levels levels = {
        .chart = {.name = "levels series4",
                  .caption = text_format(arena,
                                         "Bytes %s on %s, by host time in the trace. Nothing is "
                                         "known between samples.",
                                         gauge == GAUGE_USED ? "used" : "reserved",
                                         run_view_name(arena, device->device))},
        .is_sampled = true,
        .peak_label = text_format(arena, "Highest sample %s",
                                  run_view_bytes(arena, device->extreme_bytes[gauge]))};

    for (uint32_t i = 0; i < physical->timeline.count; i++) {
        const struct packet_sample *sample = &physical->timeline.items[i];

        if (sample->bytes[gauge].is_set && strcmp(sample->device, device->device) == 0)
            *VEC_PUSH(arena, &levels.points) =
                (struct chart_level){sample->timestamp_ns, sample->bytes[gauge].value};
    }
    if (levels.points.count > 1)
        chart_add_levels(view->page, &levels);
}

static void add_physical(const struct run_view *view, const struct packet_physical *physical)
{
    static const struct column devices[] = {
        {"Device", COLUMN_NAME},          {"Samples", COLUMN_NUMBER},
        {"Most used", COLUMN_NUMBER},     {"Least free", COLUMN_NUMBER},
        {"Most reserved", COLUMN_NUMBER}, {"Capacity", COLUMN_NUMBER}};
    static const struct column samples[] = {
        {"Device", COLUMN_NAME}, {"At (ns)", COLUMN_NUMBER},  {"Used", COLUMN_NUMBER},
        {"Free", COLUMN_NUMBER}, {"Reserved", COLUMN_NUMBER}, {"Capacity", COLUMN_NUMBER}};
    struct arena *arena = view->arena;
    const char *cells[2 + GAUGES];

    run_view_warn(view);
    page_add(view->page, BLOCK_TEXT,
             "What the device or its allocator reported. It is never added to logical storage.");
    run_view_qualify(view, RUN_CAN_PHYSICAL_MEMORY);
    for (uint32_t i = 0; i < MIN(physical->devices.count, MOST_SAMPLE_CHARTS); i++)
        add_sample_chart(view, &physical->devices.items[i]);
    if (physical->devices.count > MOST_SAMPLE_CHARTS)
        page_add(view->page, BLOCK_NOTE, "Only the first %d devices are drawn.",
                 MOST_SAMPLE_CHARTS);
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, devices, physical->devices.count); i < n; i++) {
        cells[0] = run_view_name(arena, physical->devices.items[i].device);
        cells[1] = run_view_count(arena, physical->devices.items[i].sample_count);
        for (int j = 0; j < GAUGES; j++)
            cells[2 + j] = run_view_bytes(arena, physical->devices.items[i].extreme_bytes[j]);
        page_row(view->page, cells);
    }
    run_view_rest(view, physical->devices.count, "the first by name", "query TRACE --kind memory");
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, samples, physical->timeline.count); i < n; i++) {
        cells[0] = run_view_name(arena, physical->timeline.items[i].device);
        cells[1] = run_view_count(arena, physical->timeline.items[i].timestamp_ns);
        for (int j = 0; j < GAUGES; j++)
            cells[2 + j] = run_view_bytes(arena, physical->timeline.items[i].bytes[j]);
        page_row(view->page, cells);
    }
    run_view_rest(view, physical->timeline.count, "the earliest", "query TRACE --kind memory");
}

void run_view_memory(const struct run_view *view)
{
    const struct packet *packet = view->packet;

    page_add(view->page, BLOCK_HEADING, "Logical storage");
    if (packet->logical) {
        add_logical(view, packet->logical);
        add_allocations(view, packet->logical);
        add_changes(view, packet->logical);
    } else {
        page_add(view->page, BLOCK_NOTE, "Unavailable: the trace records no allocation.");
    }
    page_add(view->page, BLOCK_HEADING, "Physical samples");
    if (packet->physical)
        add_physical(view, packet->physical);
    else
        page_add(view->page, BLOCK_NOTE, "Unavailable: the trace has no sample of device memory.");
}
