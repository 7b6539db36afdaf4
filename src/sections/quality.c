#include "sections/section.h"

static void write_json(const struct report *report, struct json_writer *w)
{
    static const char *const severities[] = {"note", "doubt", "idle_unreliable", "partial"};
    const struct quality *quality = &report->quality;

    jw_object(w, "capture_quality");
    jw_bool(w, "trustworthy", quality_is_trustworthy(quality));
    jw_bool(w, "partial", quality->worst == SEVERITY_PARTIAL);
    jw_array(w, "issues");
    for (uint32_t i = 0; i < quality->issues.count; i++) {
        const struct issue *issue = &quality->issues.items[i];

        jw_object(w, NULL);
        jw_text(w, "code", issue->code);
        jw_int(w, "count", issue->count);
        jw_text(w, "severity", severities[issue->severity]);
        jw_text(w, "message", issue->message);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
    jw_array(w, "warnings");
    for (uint32_t i = 0; i < quality->issues.count; i++)
        if (quality->issues.items[i].severity != SEVERITY_NOTE)
            jw_text(w, NULL, quality->issues.items[i].message);
    jw_end(w);
    jw_array(w, "errors");
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct quality *quality = &report->quality;

    if (quality->issues.count == 0)
        page_add(page, BLOCK_NOTE, "Nothing was repaired or skipped, and nothing looks doubtful.");
    for (uint32_t i = 0; i < quality->issues.count; i++)
        page_add(page,
                 quality->issues.items[i].severity == SEVERITY_NOTE ? BLOCK_TEXT : BLOCK_WARNING,
                 "%s", quality->issues.items[i].message);
}

const struct section section_quality = {.title = "Capture quality",
                                        .keys = "capture_quality warnings errors",
                                        .json = write_json,
                                        .blocks = add_blocks};
