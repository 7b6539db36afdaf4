/* The contract's section for hardware counters, in the form that says a report has none. */
#include "sections/section.h"

static const char *reason(const struct report *report)
{
    return report->analysis->trace->notes[NOTE_SERIALIZED] ||
                   report->analysis->trace->notes[NOTE_COUNTER_MODE]
               ? "The recording has counters, but only its timeline is read."
               : "A trace has no counters, so it cannot say whether a kernel is bound by compute "
                 "or by memory.";
}

static void write_json(const struct report *report, struct json_writer *w)
{
    jw_object(w, "hardware_counters");
    jw_bool(w, "has_counters", false);
    jw_null(w, "metrics");
    jw_null(w, "counters");
    jw_text(w, "reason", reason(report));
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    page_add(page, BLOCK_NOTE, "%s", reason(report));
}

const struct section section_counters = {"Hardware counters", "hardware_counters", write_json,
                                         add_blocks};
