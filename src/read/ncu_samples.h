/* Gathers Nsight Compute's figures for each instruction, summed over a kernel's launches.
 *
 * An instruction's latency is all the samples of warps that were at it. Its stall is those taken
 * while the scheduler issued nothing, and its reason is the commonest among these. */
#ifndef READ_NCU_SAMPLES_H
#define READ_NCU_SAMPLES_H

#include "trace/trace.h"

#define MOST_STALL_REASONS 32

/* The figures of an instruction. A stall reason's is FIGURE_REASONS plus its number. */
enum figure { FIGURE_HITS, FIGURE_SAMPLES, FIGURE_STALLED, FIGURE_REASONS };

struct sampled_instruction {
    int64_t kernel, address; /* the key */
    uint32_t text, source_line;
    uint32_t title; /* which part of a source page last listed it */
    int64_t figures[FIGURE_REASONS + MOST_STALL_REASONS];
};

/* Start it as {.arena = scratch, .trace = trace}. */
struct ncu_samples {
    struct arena *arena;
    struct trace *trace;
    struct strings reasons;
    TABLE(struct sampled_instruction) instructions;
    bool has[FIGURE_REASONS];
};

/* The figure for a stall reason, in a metric's spelling or the source page's shorter one.
 * NONE if there are too many. */
uint32_t ncu_reason_figure(struct ncu_samples *samples, struct slice reason);

/* Adds the instruction if it is new. The pointer lasts until the next call. */
struct sampled_instruction *ncu_instruction(struct ncu_samples *samples, uint32_t kernel,
                                            int64_t address);

/* A figure of NONE, or a count that is UNKNOWN or cannot be right, adds nothing. */
void ncu_count(struct ncu_samples *samples, struct sampled_instruction *instruction,
               uint32_t figure, int64_t count);

/* Moves those that were executed or sampled into the trace, and returns how many they are. */
uint32_t ncu_samples_finish(struct ncu_samples *samples);

#endif
