/* The usable parts of a run trace, as rows of the common model.
 *
 * Spans become ranges and ops operators, on the host's clock. Device intervals become GPU work
 * with no launch call, named after their span. Their clock has nothing to do with the host's, so
 * they are placed after all host time, where no analysis can find the two side by side. Nor do two
 * device clocks agree, so the model takes only the busiest one. */
#ifndef TRACE_RUN_PROJECTION_H
#define TRACE_RUN_PROJECTION_H

#include "trace/run.h"
#include "trace/trace.h"

struct run_clock {
    uint32_t device, clock_id; /* the key; texts of the run */
    int64_t intervals, busy_ns;
    struct interval_set busy;
};

/* Of the storages that the trace allocates, on the host too. */
struct run_peak {
    uint32_t device; /* the key; a text of the run */
    int64_t bytes, at_ns, allocations, live_bytes;
};

struct run_projection {
    const struct run_trace *whole;
    VEC(struct run_clock) clocks; /* the busiest first, which is the model's */
    TABLE(struct run_peak) peaks;
};

/* Sets `trace->run`. `run` must last as long as the trace. */
void run_project(struct arena *scratch, const struct run_trace *run, struct trace *trace);

/* False if the model cannot hold such a time. */
bool run_interval_of(uint64_t start_ns, uint64_t duration_ns, struct interval *time);

bool run_device_is_host(const char *device);

#endif
