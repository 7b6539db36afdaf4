#include "sections/section.h"

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct memory_peaks *peaks = &report->analysis->memory;

    jw_array(w, "gpu_memory");
    for (uint32_t i = 0; i < peaks->count; i++) {
        const struct memory_peak *peak = &peaks->items[i];

        jw_object(w, NULL);
        jw_int(w, "rank", peak->rank);
        jw_int(w, "device", peak->device_id);
        jw_int(w, "peak_allocated_bytes", peak->allocated_bytes);
        jw_int(w, "peak_reserved_bytes", peak->reserved_bytes);
        jw_int(w, "capacity_bytes", peak->capacity_bytes);
        jw_int(w, "peak_at_ns", peak->at_ns);
        jw_int(w, "allocations", peak->allocations);
        jw_bool(w, "lower_bound", peak->is_lower_bound);
        jw_end(w);
    }
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Device", COLUMN_WORDS},    {"Peak allocated", COLUMN_NUMBER},
        {"At", COLUMN_NUMBER},       {"Peak reserved", COLUMN_NUMBER},
        {"Capacity", COLUMN_NUMBER}, {"Allocations", COLUMN_NUMBER},
    };
    struct arena *arena = report->arena;
    const struct memory_peaks *peaks = &report->analysis->memory;
    bool has_bound = false;

    if (peaks->count == 0 && notes_no_timeline(report, page))
        return;
    if (peaks->count == 0) {
        page_add(page, BLOCK_NOTE, "No allocations are recorded; %s records them.",
                 report->analysis->trace->from_pytorch ? "`profile_memory=True`"
                 : report->analysis->trace->vendor == VENDOR_AMD
                     ? "`rocprofv3 --memory-allocation-trace`"
                     : "`nsys profile --cuda-memory-usage true`");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (const struct memory_peak *peak = peaks->items; peak < peaks->items + peaks->count;
         peak++) {
        has_bound |= peak->is_lower_bound;
        PAGE_ROW(page, phrase_device(arena, peak->rank, peak->device_id),
                 text_format(arena, "%s%s", peak->is_lower_bound ? "at least " : "",
                             units_bytes(arena, peak->allocated_bytes)),
                 units_time(arena, peak->at_ns), units_bytes(arena, peak->reserved_bytes),
                 units_bytes(arena, peak->capacity_bytes), units_count(arena, peak->allocations));
    }
    if (has_bound)
        page_add(page, BLOCK_NOTE,
                 "\"At least\" is a sum of the recorded allocations, without any from before the "
                 "capture.");
}

const struct section section_memory = {
    .title = "GPU memory", .keys = "gpu_memory", .json = write_json, .blocks = add_blocks};
