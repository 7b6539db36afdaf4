/* Gives each launch each counter once, however many values a file has for it. */
#ifndef READ_READINGS_H
#define READ_READINGS_H

#include "trace/trace.h"

struct reading_place {
    uint32_t profiled, metric; /* the key */
    uint32_t reading;
};

/* Start it as {.arena = scratch, .trace = trace}. */
struct readings {
    struct arena *arena;
    struct trace *trace;
    TABLE(struct reading_place) places;
};

/* For the values of a counter's hardware instances, which add up. */
void readings_sum(struct readings *readings, uint32_t profiled, uint32_t metric, double value);

/* For a counter that several passes measured, of which the first is kept. */
void readings_keep_first(struct readings *readings, uint32_t profiled, uint32_t metric,
                         double value);

/* The metric of an AMD counter. FETCH_SIZE and WRITE_SIZE keep the vendor's unit, KiB. */
uint32_t amd_metric(struct trace *trace, struct slice name);

#endif
