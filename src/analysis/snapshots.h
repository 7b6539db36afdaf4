/* A monitor's log as one row for each GPU and time, in the same terms for every tool. */
#ifndef ANALYSIS_SNAPSHOTS_H
#define ANALYSIS_SNAPSHOTS_H

#include "trace/trace.h"

/* The best first. The junction is the die's hottest spot; NVIDIA gives only its core. */
enum sensor { SENSOR_JUNCTION, SENSOR_CORE, SENSOR_EDGE, SENSOR_UNNAMED };

enum gauge {
    GAUGE_TEMP,
    GAUGE_POWER,
    GAUGE_CLOCK,
    GAUGE_MEMORY_CLOCK,
    GAUGE_BUSY,
    GAUGE_TEMP_MARGIN, /* degrees left until the GPU slows down */
    GAUGE_MEMORY_TEMP,
    GAUGE_TEMP_LIMIT, /* from here on they are settings, not readings */
    GAUGE_MEMORY_TEMP_LIMIT,
    GAUGE_POWER_LIMIT,
    GAUGE_CLOCK_LIMIT,
    MONITOR_GAUGES,
};

/* Why a GPU says that its clock is down. */
enum reason {
    REASON_IDLE,
    REASON_APPLICATION_CLOCKS,
    REASON_SYNC_BOOST,
    REASON_POWER_CAP, /* from here on it is throttling */
    REASON_POWER_BRAKE,
    REASON_SW_THERMAL,
    REASON_HW_THERMAL,
    REASON_MEMORY_THERMAL,
    REASON_REGULATOR_THERMAL,
    REASON_HW_SLOWDOWN,
    REASON_ANY,
    REASONS,
};

#define REASON_BIT(reason) (1U << (reason))

struct snapshot {
    int64_t gpu;
    const char *name;              /* the model, or NULL */
    int64_t at_ns, held_ns;        /* as in `struct device_sample` */
    double values[MONITOR_GAUGES]; /* in the units that gauge_key() ends in; NaN if unmeasured */
    enum sensor sensor;
    unsigned reported, active; /* sets of reasons */
};

struct snapshots {
    struct snapshot *items;
    uint32_t count, capacity;
    enum vendor vendor;
};

/* A GPU's temperature comes from one sensor throughout, and a limit that one of its records gives
 * holds for the others. */
struct snapshots snapshots_of(struct arena *arena, const struct trace *trace);

/* The place of each snapshot's GPU in order of appearance, and their number in `*count`. */
uint32_t *snapshots_number_gpus(struct arena *arena, struct snapshots log, uint32_t *count);

/* NaN for what tools write when they have no reading, such as 0 W or 65535 degrees. */
double gauge_believed(enum gauge gauge, double value);

const char *gauge_key(enum gauge gauge);     /* "temp_c" */
const char *sensor_name(enum sensor sensor); /* "junction"; NULL if it is unnamed */
const char *reason_name(enum reason reason); /* "sw_power_cap" */

#endif
