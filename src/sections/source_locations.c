/* Where the hotspots are in the source. */
#include "sections/source.h"

#include "knowledge/symbol.h"

#define MOST_LOCATIONS 100
#define LOCATIONS_SHOWN 3

static const struct heat {
    double least_pct;
    const char *severity, *label;
} heats[] = {
    {20, "HIGH", "CRITICAL"}, {5, "MEDIUM", "HOT"}, {1, "LOW", "WARM"}, {0, "INFO", "COOL"}};

/* By the share as the report rounds it, so that the two agree. */
static const struct heat *heat_of(double share_pct)
{
    for (size_t i = 0; i < COUNT_OF(heats); i++)
        if (share_pct >= heats[i].least_pct - 0.005)
            return &heats[i];
    return &heats[COUNT_OF(heats) - 1];
}

static const char *kind_of(const struct source_site *site)
{
    return site_is_definition(site) ? "definition" : "launch";
}

void source_write_locations(const struct report *report, const struct kernel *kernel,
                            double share_pct, struct json_writer *w)
{
    struct source_matches sites = source_find(report->arena, report->scan, kernel->name);

    if (!report->scan)
        return;
    jw_array(w, "source_locations");
    for (uint32_t i = 0; i < MIN(sites.count, MOST_LOCATIONS); i++) {
        jw_object(w, NULL);
        jw_text(w, "file", sites.items[i]->file);
        jw_int(w, "line", sites.items[i]->line);
        jw_text(w, "kind", kind_of(sites.items[i]));
        jw_text(w, "severity", heat_of(share_pct)->severity);
        jw_text(w, "severity_label", heat_of(share_pct)->label);
        jw_end(w);
    }
    jw_end(w);
    jw_int(w, "source_location_count", sites.count);
}

void source_add_locations(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"#", COLUMN_NUMBER},
                                            {"Severity", COLUMN_WORDS},
                                            {"Kernel", COLUMN_NAME},
                                            {"In the source", COLUMN_PROSE}};
    struct arena *arena = report->arena;
    const struct kernel_table *kernels = &report->analysis->kernels;

    if (!hotspots_have_source(report)) {
        if (report->scan)
            page_add(page, BLOCK_NOTE, "None of these was found in the source.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < hotspots_shown(report); i++) {
        const struct kernel *kernel = &kernels->hotspots.items[i];
        const struct heat *heat = heat_of(percent(kernel->time.total, kernels->total_ns));
        struct source_matches sites = source_find(arena, report->scan, kernel->name);
        uint32_t shown = MIN(sites.count, report->is_verbose ? MOST_LOCATIONS : LOCATIONS_SHOWN);
        struct buffer places = {.arena = arena};

        for (uint32_t j = 0; j < shown; j++)
            buffer_format(&places, "%s`%s:%u` (%s)", j ? ", " : "", sites.items[j]->file,
                          sites.items[j]->line, kind_of(sites.items[j]));
        if (sites.count > shown)
            buffer_format(&places, " and %s more", units_count(arena, sites.count - shown));
        if (sites.count > 0)
            PAGE_ROW(page, units_count(arena, i + 1),
                     text_format(arena, "%s (%s)", heat->severity, heat->label),
                     page_kernel_cell(page, symbol_short(arena, kernel->name), kernel->name),
                     buffer_text(&places));
    }
}
