/* Each range and operator in view, with its own time on the host and the work that it launched. */
#ifndef ANALYSIS_SPAN_TIMES_H
#define ANALYSIS_SPAN_TIMES_H

#include "analysis/view.h"

struct span_time {
    struct interval time;
    const struct span *span;
    bool is_range;
    uint32_t parent; /* the range or operator around it on its thread, among these; or NONE */
    int64_t self_ns; /* without the spans directly inside it */
    int64_t gpu_ns, gpu_ops; /* UNKNOWN where no work can be tied to a span */
};

struct span_times {
    struct span_time *items; /* by start, the outer first */
    uint32_t count, capacity;
};

struct span_times span_times_list(struct arena *arena, const struct view *view);

#endif
