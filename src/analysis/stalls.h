/* Where each kernel stalls: by instruction, by class and by source line. */
#ifndef ANALYSIS_STALLS_H
#define ANALYSIS_STALLS_H

#include "analysis/view.h"
#include "knowledge/stall_classes.h"

#define TOP_STALLS 10

struct stalled_instruction {
    const struct instruction *instruction;
    const struct stall_class *class;
};

/* The stalls of one class, or of one source line with the class of its worst instruction. */
struct stall_part {
    const char *name;
    int64_t stall;
    struct stalled_instruction worst;
};

struct stall_parts {
    struct stall_part *items; /* the most stall first */
    uint32_t count, capacity;
};

struct stalled_kernel {
    const char *name, *path; /* `path` is that of the first file that has it */
    bool is_sampled, has_text;
    int64_t instructions;
    int64_t hits, latency, stall, idle;         /* sums; UNKNOWN if no instruction has the figure */
    struct stalled_instruction top[TOP_STALLS]; /* the most stall first */
    uint32_t top_count;
    struct stall_parts classes, lines;
};

struct stall_table {
    struct stalled_kernel *items; /* the most stall first */
    uint32_t count, capacity;
    uint32_t with_text; /* the kernels whose instructions are named, as in a thread trace */
};

struct stall_table stalls_analyze(struct arena *arena, const struct view *view);

/* Stall over latency; NaN if either is unknown or there is no latency. */
double stall_ratio(int64_t stall, int64_t latency);

/* Whether the worst instruction stalls for at least `ratio` of its time, in enough waves to tell.
 */
bool stalls_are_heavy(const struct stalled_kernel *kernel, double ratio);

#endif
