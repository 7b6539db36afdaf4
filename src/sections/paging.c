#include "sections/paging.h"

#include <math.h>

#include "advice/migrations.h"

static const struct {
    const char *key, *label;
} causes[MIGRATION_CAUSES] = {
    [MIGRATION_UNKNOWN] = {"unknown", "not recorded"},
    [MIGRATION_PREFETCH] = {"prefetch", "program's prefetch"},
    [MIGRATION_FAULT] = {"page_fault", "page fault"},
    [MIGRATION_SPECULATIVE] = {"speculative", "driver's read-ahead"},
    [MIGRATION_EVICTION] = {"eviction", "eviction"},
    [MIGRATION_ACCESS_COUNTERS] = {"access_counters", "access counters"},
};

static const char *route_name(enum direction direction)
{
    return direction == UNIFIED_HOST_TO_DEVICE     ? "Host-to-Device"
           : direction == UNIFIED_DEVICE_TO_HOST   ? "Device-to-Host"
           : direction == UNIFIED_DEVICE_TO_DEVICE ? "Device-to-Device"
                                                   : "Unknown";
}

static double bandwidth(struct traffic traffic)
{
    return traffic.bytes != UNKNOWN && traffic.ns > 0 ? (double)traffic.bytes / (double)traffic.ns
                                                      : NAN;
}

static void write_figures(struct traffic traffic, struct json_writer *w)
{
    jw_int(w, "count", traffic.count);
    jw_int(w, "total_bytes", traffic.bytes);
    jw_int(w, "total_duration_ns", traffic.ns);
    jw_rounded(w, "bandwidth_gbps", bandwidth(traffic), 4);
}

static void write_traffic(const char *key, bool is_known, struct traffic traffic,
                          struct json_writer *w)
{
    if (!is_known) {
        jw_null(w, key);
        return;
    }
    jw_object(w, key);
    write_figures(traffic, w);
    jw_end(w);
}

static void write_causes(const struct traffic *by_cause, struct json_writer *w)
{
    jw_object(w, "by_cause");
    for (enum migration_cause cause = 0; cause < MIGRATION_CAUSES; cause++)
        if (by_cause[cause].count > 0)
            write_traffic(causes[cause].key, true, by_cause[cause], w);
    jw_end(w);
}

static void write_breakdown(const struct paging *paging, struct json_writer *w)
{
    write_traffic("on_demand", paging_knows_causes(paging), paging->on_demand, w);
    write_traffic("prefetches", paging_knows_causes(paging), paging->by_cause[MIGRATION_PREFETCH],
                  w);
    write_causes(paging->by_cause, w);
    jw_object(w, "by_direction");
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        if (paging->by_direction[direction].count == 0)
            continue;
        jw_object(w, route_name(direction));
        write_figures(paging->by_direction[direction], w);
        write_causes(paging->routes[direction], w);
        jw_end(w);
    }
    jw_end(w);
    if (paging->round_trips.distinct_bytes == UNKNOWN) {
        jw_null(w, "back_and_forth");
        return;
    }
    jw_object(w, "back_and_forth");
    jw_int(w, "distinct_bytes", paging->round_trips.distinct_bytes);
    jw_int(w, "migrated_bytes", paging->round_trips.moved_bytes);
    jw_int(w, "max_round_trips", paging->round_trips.most);
    jw_end(w);
}

void paging_write_json(const struct report *report, const char *key, struct json_writer *w)
{
    const struct paging *paging = &report->analysis->paging;
    struct migration_words words = migrations_describe(report->arena, report->analysis);

    jw_object(w, key);
    jw_bool(w, "has_data", paging->has_migrations || paging->has_faults);
    jw_int(w, "paging_events", paging->all.count);
    jw_int(w, "migrated_bytes", paging->all.bytes);
    jw_int(w, "migration_time_ns", paging->all.ns);
    jw_int(w, "cross_die_bytes", paging->between_gpus_bytes);
    jw_int(w, "page_faults", paging->faults);
    jw_int(w, "cpu_page_faults", paging->cpu_faults);
    jw_int(w, "gpu_page_faults", paging->gpu_faults);
    jw_int(w, "estimated_penalty_ns", paging->penalty_ns);
    write_breakdown(paging, w);
    jw_texts(w, "recommendations", words.advice.items, words.advice.count);
    jw_texts(w, "notes", words.notes.items, words.notes.count);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    paging_write_json(report, "unified_memory", w);
}

static const char *count_or_absent(struct arena *arena, int64_t count)
{
    return count == UNKNOWN ? "not recorded" : units_count(arena, count);
}

static void add_facts(const struct analysis *analysis, struct page *page)
{
    struct arena *arena = page->arena;
    const struct paging *paging = &analysis->paging;
    const struct round_trips *trips = &paging->round_trips;
    struct buffer moved = {.arena = arena};

    if (paging->all.bytes > 0)
        buffer_format(&moved, ", moving %s", units_bytes(arena, paging->all.bytes));
    if (paging->all.bytes > 0 && !analysis->trace->notes[NOTE_ROUNDED])
        buffer_format(&moved, " (%s bytes)", units_count(arena, paging->all.bytes));
    page_fact(page, "Migrations", "%s%s", count_or_absent(arena, paging->all.count),
              buffer_text(&moved));
    if (paging_knows_causes(paging) && paging->all.count > 0)
        page_fact(page, "Of those", "%s on demand, %s prefetched by the program",
                  units_count(arena, paging->on_demand.count),
                  units_count(arena, paging->by_cause[MIGRATION_PREFETCH].count));
    if (paging->has_faults)
        page_fact(page, "Page faults", "GPU %s, CPU %s", count_or_absent(arena, paging->gpu_faults),
                  count_or_absent(arena, paging->cpu_faults));
    else
        page_fact(page, "Page faults", "not recorded");
    if (paging->penalty_ns != UNKNOWN)
        page_fact(page, "Penalty", "%s in %smigrations%s", units_time(arena, paging->penalty_ns),
                  paging_knows_causes(paging) ? "on-demand " : "",
                  paging->gpu_faults == UNKNOWN ? "" : " and GPU page faults");
    if (paging->between_gpus_bytes > 0)
        page_fact(page, "Between GPUs", "%s", units_bytes(arena, paging->between_gpus_bytes));
    if (trips->distinct_bytes > 0)
        page_fact(page, "Back and forth", "%s of addresses, moving %s in up to %s",
                  units_bytes(arena, trips->distinct_bytes), units_bytes(arena, trips->moved_bytes),
                  units_counted(arena, trips->most, "round trip"));
}

static void add_routes(struct arena *arena, const struct paging *paging, struct page *page)
{
    static const struct column columns[] = {
        {"Direction", COLUMN_WORDS}, {"Cause", COLUMN_WORDS}, {"Migrations", COLUMN_NUMBER},
        {"Size", COLUMN_NUMBER},     {"Time", COLUMN_NUMBER}, {"Bandwidth", COLUMN_NUMBER},
    };

    page_table(page, columns, COUNT_OF(columns));
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (enum migration_cause cause = 0; cause < MIGRATION_CAUSES; cause++) {
            struct traffic route = paging->routes[direction][cause];

            if (route.count > 0)
                PAGE_ROW(page, route_name(direction), causes[cause].label,
                         units_count(arena, route.count), units_bytes(arena, route.bytes),
                         units_time(arena, route.ns), units_rate(arena, bandwidth(route)));
        }
    }
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct paging *paging = &report->analysis->paging;
    struct migration_words words = migrations_describe(report->arena, report->analysis);
    bool has_data = paging->has_migrations || paging->has_faults;

    if (has_data)
        add_facts(report->analysis, page);
    if (paging->all.count > 0)
        add_routes(report->arena, paging, page);
    for (uint32_t i = 0; i < words.advice.count; i++)
        page_add(page, has_data ? BLOCK_BULLET : BLOCK_NOTE, "%s", words.advice.items[i]);
    for (uint32_t i = 0; i < words.notes.count; i++)
        page_add(page, BLOCK_NOTE, "%s", words.notes.items[i]);
}

const struct section section_paging = {
    .title = "Unified memory", .keys = "unified_memory", .json = write_json, .blocks = add_blocks};
