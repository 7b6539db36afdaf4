/* GPU time by framework operator: the innermost one around each launch call. */
#ifndef ANALYSIS_OPERATORS_H
#define ANALYSIS_OPERATORS_H

#include "analysis/samples.h"
#include "analysis/work.h"

struct operator_row {
    const char *name;
    int64_t calls, host_ns;  /* of every instance, whether it launched work or not */
    struct work work;        /* launched by the operator itself, not by one inside it */
    const char *python_line; /* where most of that work came from, or NULL */
    int64_t python_line_ns;
};

struct operator_table {
    VEC(struct operator_row) rows; /* those with GPU work, the most time first */
    int64_t attributed_ns;
};

struct operator_table operators_analyze(struct arena *arena, const struct view *view);

/* Where in the program a moment of a thread lies. Each is a string, or 0 if none is recorded. */
struct code_place {
    uint32_t operator_name; /* the outermost: the one that the user called */
    uint32_t python_line, range;
};

struct code_place code_place_of(const struct trace *trace, uint32_t thread, struct interval time);

#endif
