/* What a device monitor reported of each GPU. A log has a clock and GPU numbers of its own, so it
 * is summarized whole, however the view is narrowed. */
#ifndef ANALYSIS_MONITOR_H
#define ANALYSIS_MONITOR_H

#include "trace/trace.h"

struct monitored_metric {
    uint32_t gpu, metric; /* the key: indexes of a `struct monitored_gpu` and a `struct metric` */
    int64_t count;
    double min, max;
    double sum, weight; /* a value weighs as long as it was held, where that is known; else 1 */
};

struct monitored_gpu {
    uint32_t gpu, name; /* the key: strings of the trace */
    VEC(struct monitored_metric) metrics;
};

struct monitored_gpus {
    const struct monitored_gpu *items; /* in order of appearance, as are their metrics */
    uint32_t count;
};

struct monitored_gpus monitor_analyze(struct arena *arena, const struct trace *trace);

/* A log may name a GPU in only some of its records. Gives the first name, by the GPU's string. */
const uint32_t *monitor_first_names(struct arena *arena, const struct trace *trace);

static inline double monitored_mean(const struct monitored_metric *metric)
{
    /* Rounding in the sum must not move the mean of equal values off them. */
    return MIN(MAX(metric->sum / metric->weight, metric->min), metric->max);
}

#endif
