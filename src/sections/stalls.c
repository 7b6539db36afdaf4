/* Instruction stalls: all of them under our own key, and those of thread traces and source pages
 * in the contract's shape too, under both of its names. */
#include "sections/section.h"

#include <inttypes.h>

#include "knowledge/symbol.h"
#include "sections/charts.h"

#define STALLS_SHOWN 5
#define KERNELS_SHOWN 3
#define HIGH_STALL_RATIO 0.6

static void write_instruction(const struct trace *trace, struct stalled_instruction stalled,
                              struct json_writer *w)
{
    const struct instruction *instruction = stalled.instruction;

    jw_object(w, NULL);
    jw_int(w, "address", instruction->address);
    jw_text(w, "instruction", trace_text_or_null(trace, instruction->text));
    jw_text(w, "source_line", trace_text_or_null(trace, instruction->source_line));
    jw_int(w, "hits", instruction->hits);
    jw_int(w, "latency", instruction->latency);
    jw_int(w, "stall", instruction->stall);
    jw_int(w, "idle", instruction->idle);
    jw_text(w, "reason", trace_text_or_null(trace, instruction->reason));
    jw_text(w, "class", stalled.class->name);
    jw_end(w);
}

static void write_parts(const char *key, const struct stall_parts *parts, struct json_writer *w)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < MIN(parts->count, 2 * TOP_STALLS); i++) {
        jw_object(w, NULL);
        jw_text(w, "name", parts->items[i].name);
        jw_int(w, "stall", parts->items[i].stall);
        jw_end(w);
    }
    jw_end(w);
}

static void write_kernel(const struct trace *trace, const struct stalled_kernel *kernel,
                         struct json_writer *w)
{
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
        write_instruction(trace, kernel->top[j], w);
    jw_end(w);
    write_parts("classes", &kernel->classes, w);
    write_parts("source_lines", &kernel->lines, w);
    jw_end(w);
}

/* The contract cuts a name at its arguments, and takes the file's where there is none. */
static const char *contract_name(struct arena *arena, const char *name, const char *path)
{
    const char *file = path_name(path).at, *start = strstr(file, "stats_");

    if (name && !text_starts(name, "(unnamed"))
        return text_copy(arena, slice_between(name, symbol_with_templates(name).at +
                                                        symbol_with_templates(name).size));
    start = start ? start + strlen("stats_") : file;
    return text_copy(arena, (struct slice){start, strcspn(start, ".")});
}

static void write_traced(const struct report *report, const struct stalled_kernel *kernel,
                         const char *error, struct json_writer *w)
{
    const struct trace *trace = report->analysis->trace;

    jw_object(w, NULL);
    jw_text(w, "name", contract_name(report->arena, kernel->name, kernel->path));
    jw_text(w, "csv_file", kernel->path);
    jw_int(w, "instruction_count", kernel->instructions);
    jw_rounded(w, "avg_stall_ratio", stall_ratio(kernel->stall, kernel->latency), 4);
    jw_text(w, "stall_category", kernel->top_count ? kernel->top[0].class->name : "unknown");
    jw_int(w, "total_weighted_stall", kernel->stall);
    if (error)
        jw_text(w, "error", error);
    jw_array(w, "top_stalling_instructions");
    for (uint32_t i = 0; i < kernel->top_count; i++) {
        const struct instruction *row = kernel->top[i].instruction;

        jw_object(w, NULL);
        jw_text(w, "pc_offset", trace_text(trace, row->text));
        jw_int(w, "hitcount", row->hits);
        jw_int(w, "total_latency_cycles", row->latency);
        jw_int(w, "stall_cycles", row->stall);
        jw_rounded(w, "stall_ratio", stall_ratio(row->stall, row->latency), 4);
        jw_int(w, "weighted_stall", row->stall);
        jw_text(w, "source_line", trace_text_or_null(trace, row->source_line));
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static const char *why_none(const struct trace *trace)
{
    if (!trace->lists_instructions)
        return "No thread trace or instruction samples; `--att-dir` adds them.";
    if (trace->no_stalls_reason)
        return trace->no_stalls_reason;
    return trace->unread_stalls.count ? "The thread trace could not be read."
                                      : "The thread trace has no instruction: no wave of the "
                                        "kernel ran on the traced compute unit.";
}

static void write_thread_trace(const struct report *report, const char *key, struct json_writer *w)
{
    const struct trace *trace = report->analysis->trace;
    const struct stall_table *table = &report->analysis->stalls;
    int64_t heavy = 0;

    for (uint32_t i = 0; i < table->count; i++)
        heavy += table->items[i].has_text && stalls_are_heavy(&table->items[i], HIGH_STALL_RATIO);
    jw_object(w, key);
    jw_bool(w, "has_att_data", table->with_text > 0);
    jw_text(w, "reason", table->with_text > 0 ? NULL : why_none(trace));
    jw_object(w, "summary");
    jw_int(w, "kernel_count", table->with_text);
    jw_int(w, "high_stall_kernels", heavy);
    jw_end(w);
    jw_array(w, "kernels");
    for (uint32_t i = 0; i < table->count; i++)
        if (table->items[i].has_text)
            write_traced(report, &table->items[i], NULL, w);
    for (uint32_t i = 0; i < trace->unread_stalls.count; i++) {
        const struct unread_file *file = &trace->unread_stalls.items[i];

        write_traced(report, &(struct stalled_kernel){.path = file->path, .stall = UNKNOWN},
                     file->message, w);
    }
    jw_end(w);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct stall_table *table = &report->analysis->stalls;

    jw_array(w, "instruction_stalls");
    for (uint32_t i = 0; i < kernels_shown(report, table->count); i++)
        write_kernel(report->analysis->trace, &table->items[i], w);
    jw_end(w);
    if (report->analysis->trace->lists_instructions) {
        write_thread_trace(report, "att_trace", w);
        write_thread_trace(report, "thread_trace", w);
    }
}

static void add_parts(const struct report *report, const struct stalled_kernel *kernel,
                      bool by_line, struct page *page)
{
    const struct stall_parts *parts = by_line ? &kernel->lines : &kernel->classes;
    struct buffer text = {.arena = report->arena};

    for (uint32_t i = 0; i < MIN(parts->count, report->is_verbose ? 2 * TOP_STALLS : STALLS_SHOWN);
         i++)
        buffer_format(&text, "%s%s %s", i ? ", " : "",
                      by_line ? phrase_name(report->arena, parts->items[i].name)
                              : parts->items[i].worst.class->label,
                      units_percent(report->arena, percent(parts->items[i].stall, kernel->stall)));
    if (parts->count > 0)
        page_fact(page, by_line ? "By line" : "By class", "%s", buffer_text(&text));
}

static void add_kernel(const struct report *report, const struct stalled_kernel *kernel,
                       struct page *page)
{
    static const struct column columns[] = {
        {"Stall", COLUMN_NUMBER}, {"Share", COLUMN_NUMBER},     {"Hits", COLUMN_NUMBER},
        {"Class", COLUMN_WORDS},  {"Instruction", COLUMN_NAME}, {"Source", COLUMN_NAME},
    };
    struct arena *arena = report->arena;
    const struct trace *trace = report->analysis->trace;

    page_add(page, BLOCK_LEAD, "%s: stalled for %s of %s %s", phrase_kernel(arena, kernel->name),
             units_count(arena, kernel->stall), units_count(arena, kernel->latency),
             kernel->is_sampled ? "samples" : "cycles");
    add_parts(report, kernel, false, page);
    add_parts(report, kernel, true, page);
    if (kernel->top_count > 0)
        page_table(page, columns, COUNT_OF(columns) - (kernel->lines.count == 0));
    for (uint32_t i = 0;
         i < kernel->top_count && (i < STALLS_SHOWN + report->more_rows || report->is_verbose);
         i++) {
        const struct instruction *row = kernel->top[i].instruction;

        PAGE_ROW(
            page, units_count(arena, row->stall),
            units_percent(arena, percent(row->stall, kernel->stall)), units_count(arena, row->hits),
            row->reason ? trace_text(trace, row->reason) : kernel->top[i].class->label,
            row->text || row->address == UNKNOWN ? trace_text(trace, row->text)
                                                 : text_format(arena, "0x%" PRIx64, row->address),
            trace_text_or_null(trace, row->source_line));
    }
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct trace *trace = report->analysis->trace;
    const struct stall_table *table = &report->analysis->stalls;
    uint32_t shown =
        report->is_verbose ? kernels_shown(report, table->count) : MIN(table->count, KERNELS_SHOWN);

    if (table->count == 0)
        page_add(page, BLOCK_NOTE, "%s", why_none(trace));
    charts_add_flame(report, kernels_shown(report, table->count), page);
    for (uint32_t i = 0; i < shown; i++)
        add_kernel(report, &table->items[i], page);
    page_more(page, shown, table->count, "`--verbose --top-kernels 0` lists all");
    for (uint32_t i = 0; i < trace->unread_stalls.count; i++)
        page_add(page, BLOCK_WARNING, "Not read: %s", trace->unread_stalls.items[i].message);
    if (table->count > 0 && table->with_text == 0)
        page_add(page, BLOCK_NOTE,
                 "For the instructions and their source lines, add the output of `ncu --import "
                 "FILE --page source --csv --print-source cuda,sass`.");
    else if (table->count > 0 && table->items[0].lines.count == 0)
        page_add(page, BLOCK_NOTE, "Source lines need a build with `%s`.",
                 table->items[0].is_sampled ? "-lineinfo" : "-g");
}

const struct section section_stalls = {.title = "Instruction stalls",
                                       .keys = "instruction_stalls att_trace? thread_trace?",
                                       .json = write_json,
                                       .blocks = add_blocks};
