#include "sections/section.h"

const struct section *const report_sections[] = {
    &section_overview,      &section_recommendations, &section_devices,   &section_idle,
    &section_critical_path, &section_steps,           &section_hotspots,  &section_categories,
    &section_short_kernels, &section_fusion,          &section_resources, &section_warmup,
    &section_copies,        &section_paging,          &section_calls,     &section_ranges,
    &section_operators,     &section_memory,          &section_monitor,   &section_thermal,
    &section_counters,      &section_roofline,        &section_stalls,    &section_source,
    &section_diff,          &section_quality,         &section_recording, NULL,
};

/* What people are shown of a report on source alone. The others would all be empty. */
static const struct section *const source_sections[] = {
    &section_overview, &section_plan, &section_recommendations, &section_source, NULL};

void report_write(const struct report *report, enum report_format format, struct text_style style,
                  struct sink *sink)
{
    struct json_writer w = {.sink = sink};
    struct page page = {.arena = report->arena};

    if (format == FORMAT_JSON) {
        jw_object(&w, NULL);
        for (const struct section *const *section = report_sections; *section; section++)
            (*section)->json(report, &w);
        jw_end(&w);
        return;
    }
    for (const struct section *const *section = is_source_only(report) ? source_sections
                                                                       : report_sections;
         *section; section++) {
        if (*section == &section_source && !report->scan)
            continue;
        if (*section == &section_diff && !report->comparison)
            continue;
        if ((*section)->title)
            page_add(&page, BLOCK_HEADING, "%s", (*section)->title);
        (*section)->blocks(report, &page);
    }
    if (format == FORMAT_MARKDOWN)
        page_write_markdown(&page, sink);
    else
        page_write_text(&page, style, sink);
}
