#include "read/ncu_samples.h"

#define LARGEST_COUNT ((int64_t)1 << 53)

uint32_t ncu_reason_figure(struct ncu_samples *samples, struct slice reason)
{
    static const char *const spellings[][2] = {
        {"dispatch", "dispatch_stall"}, {"imc", "imc_miss"},
        {"lg", "lg_throttle"},          {"long_sb", "long_scoreboard"},
        {"math", "math_pipe_throttle"}, {"mio", "mio_throttle"},
        {"no_inst", "no_instructions"}, {"short_sb", "short_scoreboard"},
        {"sleep", "sleeping"},          {"tex", "tex_throttle"},
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (slice_is(reason, spellings[i][0]))
            reason = slice_of(spellings[i][1]);
    uint32_t number = strings_add(samples->arena, &samples->reasons, reason);
    return number < MOST_STALL_REASONS ? FIGURE_REASONS + number : NONE;
}

struct sampled_instruction *ncu_instruction(struct ncu_samples *samples, uint32_t kernel,
                                            int64_t address)
{
    struct sampled_instruction fresh = {.kernel = kernel, .address = address};
    uint32_t index = TABLE_ADD(samples->arena, &samples->instructions, &fresh,
                               offsetof(struct sampled_instruction, text));

    return &samples->instructions.items[index];
}

void ncu_count(struct ncu_samples *samples, struct sampled_instruction *instruction,
               uint32_t figure, int64_t count)
{
    if (figure == NONE || count < 0 || count > LARGEST_COUNT - instruction->figures[figure])
        return;
    instruction->figures[figure] += count;
    if (figure < FIGURE_REASONS)
        samples->has[figure] = true;
}

/* A tie goes by name, because the forms list the reasons in different orders. */
static uint32_t main_reason(const struct ncu_samples *samples, const int64_t *counts)
{
    const struct slice *names = samples->reasons.items;
    uint32_t best = 0;

    for (uint32_t i = 1; i < MIN(samples->reasons.count, MOST_STALL_REASONS); i++)
        if (counts[i] > counts[best] ||
            (counts[i] == counts[best] && strcmp(names[i].at, names[best].at) < 0))
            best = i;
    return counts[best] > 0 ? trace_string(samples->trace, names[best]) : 0;
}

uint32_t ncu_samples_finish(struct ncu_samples *samples)
{
    struct trace *trace = samples->trace;
    uint32_t before = trace->instructions.count;

    for (uint32_t i = 0; i < samples->instructions.count; i++) {
        const struct sampled_instruction *row = &samples->instructions.items[i];
        const int64_t *figures = row->figures;
        struct instruction instruction = {
            .kernel = (uint32_t)row->kernel,
            .text = row->text,
            .source_line = row->source_line,
            .reason = main_reason(samples, figures + FIGURE_REASONS),
            .is_sampled = true,
            .address = row->address,
            .hits = samples->has[FIGURE_HITS] ? figures[FIGURE_HITS] : UNKNOWN,
            .latency = samples->has[FIGURE_SAMPLES] ? figures[FIGURE_SAMPLES] : UNKNOWN,
            .stall = samples->has[FIGURE_STALLED] ? figures[FIGURE_STALLED] : UNKNOWN,
            .idle = UNKNOWN,
        };

        if (figures[FIGURE_HITS] || figures[FIGURE_SAMPLES] || figures[FIGURE_STALLED])
            *VEC_PUSH(trace->arena, &trace->instructions) = instruction;
    }
    return trace->instructions.count - before;
}
