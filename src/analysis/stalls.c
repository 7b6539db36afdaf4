#include "analysis/stalls.h"

#include "analysis/samples.h"

static void add_known(int64_t *sum, int64_t value)
{
    if (value != UNKNOWN)
        *sum = (*sum == UNKNOWN ? 0 : *sum) + value;
}

static void add_instruction(struct stalled_kernel *kernel, const struct instruction *instruction)
{
    uint32_t at = kernel->top_count;

    kernel->instructions++;
    add_known(&kernel->hits, instruction->hits);
    add_known(&kernel->latency, instruction->latency);
    add_known(&kernel->stall, instruction->stall);
    add_known(&kernel->idle, instruction->idle);
    if (instruction->stall <= 0)
        return;
    kernel->top_count = MIN(at + 1, TOP_STALLS);
    for (; at > 0 && kernel->top[at - 1]->stall < instruction->stall; at--)
        if (at < TOP_STALLS)
            kernel->top[at] = kernel->top[at - 1];
    if (at < TOP_STALLS)
        kernel->top[at] = instruction;
}

/* An instruction comes again for each launch that was traced. */
struct merged {
    int64_t address;
    uint32_t kernel, text; /* the key ends here */
    struct instruction instruction;
};

static int compare_kernels(const void *a, const void *b)
{
    const struct stalled_kernel *x = a, *y = b;

    return rank_by_time(x->stall, x->name, y->stall, y->name);
}

struct stall_table stalls_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    uint32_t *row_of = arena_indexes(arena, trace->instructions.count ? trace->strings.count : 0);
    TABLE(struct merged) merged = {0};
    struct stall_table table = {0};

    for (uint32_t i = 0; i < trace->instructions.count; i++) {
        const struct instruction *again = &trace->instructions.items[i];
        struct merged row = {again->address == UNKNOWN ? -1 - (int64_t)i : again->address,
                             again->kernel, again->text, *again};
        uint32_t known = merged.count,
                 at = TABLE_ADD(arena, &merged, &row, offsetof(struct merged, instruction));
        struct instruction *first = &merged.items[at].instruction;

        if (at == known)
            continue;
        add_known(&first->hits, again->hits);
        add_known(&first->latency, again->latency);
        add_known(&first->stall, again->stall);
        add_known(&first->idle, again->idle);
    }
    for (uint32_t i = 0; i < merged.count; i++) {
        const struct instruction *instruction = &merged.items[i].instruction;

        if (row_of[instruction->kernel] >= table.count) {
            row_of[instruction->kernel] = table.count;
            *VEC_PUSH(arena, &table) =
                (struct stalled_kernel){.name = trace_text(trace, instruction->kernel),
                                        .is_sampled = instruction->is_sampled,
                                        .hits = UNKNOWN,
                                        .latency = UNKNOWN,
                                        .stall = UNKNOWN,
                                        .idle = UNKNOWN};
        }
        add_instruction(&table.items[row_of[instruction->kernel]], instruction);
    }
    VEC_SORT(&table, compare_kernels);
    return table;
}
