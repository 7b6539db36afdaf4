#include "analysis/stalls.h"

#include <math.h>

#include "analysis/samples.h"
#include "knowledge/symbol.h"

/* Hits count waves, not threads. */
#define ENOUGH_HITS 100

/* An instruction comes again for each launch that was traced. */
struct merged {
    int64_t address;
    uint32_t kernel, text; /* the key ends here */
    struct instruction instruction;
};

struct part_place {
    uint32_t kernel, is_line, which; /* the key */
    uint32_t index;
};

struct stalling {
    struct arena *arena;
    const struct trace *trace;
    struct stall_classes classes;
    TABLE(struct merged) merged;
    TABLE(struct part_place) places;
    struct stall_table table;
};

static void add_known(int64_t *sum, int64_t value)
{
    if (value != UNKNOWN)
        *sum = (*sum == UNKNOWN ? 0 : *sum) + value;
}

/* A source page repeats its report's samples, and names their instructions too. */
static bool *find_repeated(struct arena *arena, const struct trace *trace)
{
    bool *has_text = NEW_ARRAY(arena, bool, trace->strings.count),
         *is_repeated = NEW_ARRAY(arena, bool, trace->strings.count);
    struct strings stems = {0};

    for (uint32_t i = 0; i < trace->instructions.count; i++) {
        has_text[trace->instructions.items[i].kernel] |= trace->instructions.items[i].text != 0;
        is_repeated[trace->instructions.items[i].kernel] = true;
    }
    for (uint32_t i = 0; i < trace->strings.count; i++)
        if (has_text[i])
            strings_add(arena, &stems, slice_of(symbol_key(arena, trace_text(trace, i))));
    for (uint32_t i = 0; i < trace->strings.count; i++)
        is_repeated[i] =
            is_repeated[i] &&
            strings_find(&stems, slice_of(symbol_key(arena, trace_text(trace, i)))) != NONE;
    return is_repeated;
}

static void merge_launches(struct stalling *stalling)
{
    const bool *is_repeated = find_repeated(stalling->arena, stalling->trace);

    for (uint32_t i = 0; i < stalling->trace->instructions.count; i++) {
        const struct instruction *again = &stalling->trace->instructions.items[i];
        if (again->is_sampled && !again->text && is_repeated[again->kernel])
            continue;
        struct merged row = {again->address == UNKNOWN ? -1 - (int64_t)i : again->address,
                             again->kernel, again->text, *again};
        uint32_t known = stalling->merged.count,
                 at = TABLE_ADD(stalling->arena, &stalling->merged, &row,
                                offsetof(struct merged, instruction));
        struct instruction *first = &stalling->merged.items[at].instruction;

        if (at == known)
            continue;
        add_known(&first->hits, again->hits);
        add_known(&first->latency, again->latency);
        add_known(&first->stall, again->stall);
        add_known(&first->idle, again->idle);
    }
}

static void add_to_top(struct stalled_kernel *kernel, struct stalled_instruction stalled)
{
    uint32_t at = kernel->top_count;

    kernel->top_count = MIN(at + 1, TOP_STALLS);
    for (; at > 0 && kernel->top[at - 1].instruction->stall < stalled.instruction->stall; at--)
        if (at < TOP_STALLS)
            kernel->top[at] = kernel->top[at - 1];
    if (at < TOP_STALLS)
        kernel->top[at] = stalled;
}

static void add_to_part(struct stalling *stalling, struct part_place place, const char *name,
                        struct stalled_instruction stalled)
{
    struct stalled_kernel *kernel = &stalling->table.items[place.kernel];
    struct stall_parts *parts = place.is_line ? &kernel->lines : &kernel->classes;

    place.index = parts->count;
    uint32_t at =
        TABLE_ADD(stalling->arena, &stalling->places, &place, offsetof(struct part_place, index));
    uint32_t index = stalling->places.items[at].index;
    if (index >= parts->count)
        *VEC_PUSH(stalling->arena, parts) = (struct stall_part){name, 0, stalled};
    parts->items[index].stall += stalled.instruction->stall;
    if (stalled.instruction->stall > parts->items[index].worst.instruction->stall)
        parts->items[index].worst = stalled;
}

static void add_instruction(struct stalling *stalling, uint32_t row,
                            const struct instruction *instruction)
{
    const struct trace *trace = stalling->trace;
    struct stalled_kernel *kernel = &stalling->table.items[row];

    kernel->instructions++;
    kernel->has_text |= instruction->text != 0;
    add_known(&kernel->hits, instruction->hits);
    add_known(&kernel->latency, instruction->latency);
    add_known(&kernel->stall, instruction->stall);
    add_known(&kernel->idle, instruction->idle);
    if (instruction->stall <= 0)
        return;
    uint32_t class =
        instruction->is_sampled
            ? stall_class_of_reason(&stalling->classes, trace_text(trace, instruction->reason))
            : stall_class_of_instruction(&stalling->classes, trace_text(trace, instruction->text));
    struct stalled_instruction stalled = {instruction, &stalling->classes.items[class]};

    add_to_top(kernel, stalled);
    add_to_part(stalling, (struct part_place){row, false, class, 0}, stalled.class->name, stalled);
    if (instruction->source_line)
        add_to_part(stalling, (struct part_place){row, true, instruction->source_line, 0},
                    trace_text(trace, instruction->source_line), stalled);
}

static int compare_kernels(const void *a, const void *b)
{
    const struct stalled_kernel *x = a, *y = b;

    return rank_by_time(x->stall, x->name, y->stall, y->name);
}

static int compare_parts(const void *a, const void *b)
{
    const struct stall_part *x = a, *y = b;

    return rank_by_time(x->stall, x->name, y->stall, y->name);
}

struct stall_table stalls_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;

    if (trace->instructions.count == 0)
        return (struct stall_table){0};
    struct stalling stalling = {
        .arena = arena, .trace = trace, .classes = stall_classes_load(arena)};
    struct stall_table *table = &stalling.table;
    uint32_t *row_of = arena_indexes(arena, trace->strings.count);

    merge_launches(&stalling);
    for (uint32_t i = 0; i < stalling.merged.count; i++) {
        const struct instruction *instruction = &stalling.merged.items[i].instruction;

        if (row_of[instruction->kernel] >= table->count) {
            row_of[instruction->kernel] = table->count;
            *VEC_PUSH(arena, table) =
                (struct stalled_kernel){.name = trace_text(trace, instruction->kernel),
                                        .path = trace->sources.items[instruction->source].path,
                                        .is_sampled = instruction->is_sampled,
                                        .hits = UNKNOWN,
                                        .latency = UNKNOWN,
                                        .stall = UNKNOWN,
                                        .idle = UNKNOWN};
        }
        add_instruction(&stalling, row_of[instruction->kernel], instruction);
    }
    for (uint32_t i = 0; i < table->count; i++) {
        VEC_SORT(&table->items[i].classes, compare_parts);
        VEC_SORT(&table->items[i].lines, compare_parts);
        table->with_text += table->items[i].has_text;
    }
    VEC_SORT(table, compare_kernels);
    return *table;
}

double stall_ratio(int64_t stall, int64_t latency)
{
    return stall >= 0 && latency > 0 && stall <= latency ? (double)stall / (double)latency : NAN;
}

bool stalls_are_heavy(const struct stalled_kernel *kernel, double ratio)
{
    const struct instruction *worst = kernel->top[0].instruction;

    return worst && (worst->is_sampled ? worst->latency : worst->hits) >= ENOUGH_HITS &&
           stall_ratio(worst->stall, worst->latency) >= ratio;
}
