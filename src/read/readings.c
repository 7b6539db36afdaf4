#include "read/readings.h"

#include <math.h>

/* The reading that is already there, or NULL once this one is added. */
static struct reading *add_or_find(struct readings *readings, uint32_t profiled, uint32_t metric,
                                   double value)
{
    struct trace *trace = readings->trace;
    struct reading_place place = {profiled, metric, trace->readings.count};

    if (!isfinite(value))
        return NULL;
    uint32_t row = TABLE_ADD(readings->arena, &readings->places, &place,
                             offsetof(struct reading_place, reading));
    if (readings->places.items[row].reading < trace->readings.count)
        return &trace->readings.items[readings->places.items[row].reading];
    trace_add_reading(trace, profiled, metric, value);
    return NULL;
}

void readings_sum(struct readings *readings, uint32_t profiled, uint32_t metric, double value)
{
    struct reading *known = add_or_find(readings, profiled, metric, value);

    if (known)
        known->value += value;
}

void readings_keep_first(struct readings *readings, uint32_t profiled, uint32_t metric,
                         double value)
{
    add_or_find(readings, profiled, metric, value);
}

uint32_t amd_metric(struct trace *trace, struct slice name)
{
    bool is_size = slice_is(name, "FETCH_SIZE") || slice_is(name, "WRITE_SIZE") ||
                   slice_is(name, "FetchSize") || slice_is(name, "WriteSize");

    return trace_metric(trace, name, is_size ? SLICE("KiB") : SLICE(""));
}
