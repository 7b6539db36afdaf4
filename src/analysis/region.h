/* Where the host time of a run trace's measured region went. */
#ifndef ANALYSIS_REGION_H
#define ANALYSIS_REGION_H

#include "trace/run_projection.h"

/* The spans and ops of one name. A span's self time is what no child span or op of its own
 * covers; an op's is what no child of its span covers. */
struct region_row {
    const char *name;
    int64_t spans, ops, self_ns;
};

struct region {
    const char *name; /* NULL unless there is exactly one measured span, with a usable time */
    int64_t duration_ns;
    bool is_open;  /* it never ended; it and other open spans are counted to the terminal */
    bool overlaps; /* work ran side by side, so self times add up to more than the duration */
    int64_t step_ns[RUN_NO_STEP]; /* UNKNOWN where no span has that step */
    VEC(struct region_row) rows;  /* by self time */
    const char *last_open;        /* the span that was begun last and never ended, or NULL */
};

struct region region_analyze(struct arena *arena, const struct run_trace *run);

#endif
