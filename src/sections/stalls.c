#include "sections/section.h"

#include <inttypes.h>

#define STALLS_SHOWN 5

static void write_instruction(const struct trace *trace, const struct instruction *instruction,
                              struct json_writer *w)
{
    jw_object(w, NULL);
    jw_int(w, "address", instruction->address);
    jw_text(w, "instruction", trace_text(trace, instruction->text));
    jw_text(w, "source_line", trace_text_or_null(trace, instruction->source_line));
    jw_int(w, "hits", instruction->hits);
    jw_int(w, "latency", instruction->latency);
    jw_int(w, "stall", instruction->stall);
    jw_int(w, "idle", instruction->idle);
    jw_text(w, "reason", trace_text_or_null(trace, instruction->reason));
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct stall_table *table = &report->analysis->stalls;

    jw_array(w, "instruction_stalls");
    for (uint32_t i = 0; i < kernels_shown(report, table->count); i++) {
        const struct stalled_kernel *kernel = &table->items[i];

        jw_object(w, NULL);
        jw_text(w, "kernel", kernel->name);
        jw_text(w, "unit", kernel->is_sampled ? "samples" : "cycles");
        jw_int(w, "instructions", kernel->instructions);
        jw_int(w, "hits", kernel->hits);
        jw_int(w, "latency", kernel->latency);
        jw_int(w, "stall", kernel->stall);
        jw_int(w, "idle", kernel->idle);
        jw_array(w, "top");
        for (uint32_t j = 0; j < kernel->top_count; j++)
            write_instruction(report->analysis->trace, kernel->top[j], w);
        jw_end(w);
        jw_end(w);
    }
    jw_end(w);
}

static void add_kernel(const struct report *report, const struct stalled_kernel *kernel,
                       struct page *page)
{
    static const struct column columns[] = {
        {"Stall", COLUMN_NUMBER},     {"Share", COLUMN_NUMBER}, {"Hits", COLUMN_NUMBER},
        {"Instruction", COLUMN_NAME}, {"Source", COLUMN_NAME},  {"Reason", COLUMN_WORDS},
    };
    struct arena *arena = report->arena;
    const struct trace *trace = report->analysis->trace;

    page_add(page, BLOCK_LEAD, "%s: stalled for %s of %s %s", phrase_kernel(arena, kernel->name),
             units_count(arena, kernel->stall), units_count(arena, kernel->latency),
             kernel->is_sampled ? "samples" : "cycles");
    if (kernel->top_count > 0)
        page_table(page, columns, COUNT_OF(columns) - !kernel->is_sampled);
    for (uint32_t i = 0; i < kernel->top_count && (i < STALLS_SHOWN || report->is_verbose); i++) {
        const struct instruction *row = kernel->top[i];

        PAGE_ROW(page, units_count(arena, row->stall),
                 units_percent(arena, percent(row->stall, kernel->stall)),
                 units_count(arena, row->hits), trace_text(trace, row->text),
                 trace_text_or_null(trace, row->source_line),
                 trace_text_or_null(trace, row->reason));
    }
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct stall_table *table = &report->analysis->stalls;

    if (table->count == 0)
        page_add(page, BLOCK_NOTE, "No thread trace or instruction samples.");
    for (uint32_t i = 0; i < kernels_shown(report, table->count); i++)
        add_kernel(report, &table->items[i], page);
    page_more(page, kernels_shown(report, table->count), table->count,
              "`--top-kernels 0` lists all");
}

const struct section section_stalls = {"Instruction stalls", "instruction_stalls", write_json,
                                       add_blocks};
