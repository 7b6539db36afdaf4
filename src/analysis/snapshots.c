#include "analysis/snapshots.h"

#include <math.h>

#include "analysis/monitor.h"
#include "base/strings.h"

#define HOTTEST_C 200
#define MOST_POWER_W 20000
#define FASTEST_MHZ 50000

static const struct {
    const char *key, *metric; /* the temperature and its limit go by the sensor */
    double divisor, least, most;
} gauges[MONITOR_GAUGES] = {
    [GAUGE_TEMP] = {"temp_c", "", 1, 1, HOTTEST_C},
    [GAUGE_POWER] = {"power_w", "power", 1, 0.001, MOST_POWER_W},
    [GAUGE_CLOCK] = {"sclk_mhz", "clock_graphics", 1e6, 0, FASTEST_MHZ},
    [GAUGE_MEMORY_CLOCK] = {"mclk_mhz", "clock_memory", 1e6, 0, FASTEST_MHZ},
    [GAUGE_BUSY] = {"gfx_busy_pct", "utilization", 1, 0, 100},
    [GAUGE_TEMP_MARGIN] = {"temp_margin_c", "temperature_margin", 1, -HOTTEST_C, HOTTEST_C},
    [GAUGE_MEMORY_TEMP] = {"memory_temp_c", "temperature_memory", 1, 1, HOTTEST_C},
    [GAUGE_TEMP_LIMIT] = {"temp_limit_c", "", 1, 1, HOTTEST_C},
    [GAUGE_MEMORY_TEMP_LIMIT] = {"memory_temp_limit_c", "temperature_memory_limit", 1, 1,
                                 HOTTEST_C},
    [GAUGE_POWER_LIMIT] = {"power_limit_w", "power_limit", 1, 1, MOST_POWER_W},
    [GAUGE_CLOCK_LIMIT] = {"sclk_limit_mhz", "clock_graphics_limit", 1e6, 1, FASTEST_MHZ},
};

const char *gauge_key(enum gauge gauge)
{
    return gauges[gauge].key;
}

double gauge_believed(enum gauge gauge, double value)
{
    return value >= gauges[gauge].least && value <= gauges[gauge].most ? value : NAN;
}

const char *sensor_name(enum sensor sensor)
{
    static const char *const names[] = {"junction", "core", "edge", NULL};

    return names[sensor];
}

const char *reason_name(enum reason reason)
{
    static const char *const names[REASONS] = {
        [REASON_IDLE] = "gpu_idle",
        [REASON_APPLICATION_CLOCKS] = "applications_clocks_setting",
        [REASON_SYNC_BOOST] = "sync_boost",
        [REASON_POWER_CAP] = "sw_power_cap",
        [REASON_POWER_BRAKE] = "hw_power_brake_slowdown",
        [REASON_SW_THERMAL] = "sw_thermal_slowdown",
        [REASON_HW_THERMAL] = "hw_thermal_slowdown",
        [REASON_MEMORY_THERMAL] = "memory_thermal",
        [REASON_REGULATOR_THERMAL] = "regulator_thermal",
        [REASON_HW_SLOWDOWN] = "hw_slowdown",
        [REASON_ANY] = "any",
    };

    return names[reason];
}

/* What a metric of the trace is to a snapshot: a gauge, a reason or neither. */
struct role {
    enum gauge gauge;
    enum sensor sensor; /* of a temperature or its limit */
    unsigned reason_bit;
};

static struct role role_of(struct arena *arena, const char *metric)
{
    for (enum gauge gauge = 0; gauge < MONITOR_GAUGES; gauge++)
        if (*metric && strcmp(metric, gauges[gauge].metric) == 0)
            return (struct role){gauge, SENSOR_UNNAMED, 0};
    for (enum sensor sensor = 0; sensor < SENSOR_UNNAMED; sensor++) {
        if (strcmp(metric, text_format(arena, "temperature_%s", sensor_name(sensor))) == 0)
            return (struct role){GAUGE_TEMP, sensor, 0};
        if (strcmp(metric, text_format(arena, "temperature_%s_limit", sensor_name(sensor))) == 0)
            return (struct role){GAUGE_TEMP_LIMIT, sensor, 0};
    }
    for (enum reason reason = 0; reason < REASONS && text_starts(metric, "throttle_"); reason++)
        if (strcmp(metric + strlen("throttle_"), reason_name(reason)) == 0)
            return (struct role){MONITOR_GAUGES, SENSOR_UNNAMED, REASON_BIT(reason)};
    return (struct role){MONITOR_GAUGES, SENSOR_UNNAMED, 0};
}

struct logged_gpu {
    uint32_t label, name; /* the key */
    enum sensor sensor;
    double limits[MONITOR_GAUGES]; /* the latest; before any, the first that will come */
};

struct reshaping {
    struct arena *arena;
    const struct trace *trace;
    const uint32_t *names;
    struct role *roles;
    TABLE(struct logged_gpu) gpus;
};

static struct logged_gpu *gpu_of(struct reshaping *r, const struct device_sample *sample)
{
    struct logged_gpu blank = {.label = sample->gpu,
                               .name = sample->gpu_name ? sample->gpu_name : r->names[sample->gpu],
                               .sensor = SENSOR_UNNAMED};

    for (enum gauge gauge = 0; gauge < MONITOR_GAUGES; gauge++)
        blank.limits[gauge] = NAN;
    uint32_t at = TABLE_ADD(r->arena, &r->gpus, &blank, offsetof(struct logged_gpu, sensor));
    return &r->gpus.items[at];
}

/* NaN unless the sample is a believable value of a gauge, from `sensor` if it has one. */
static double value_of(struct role role, const struct device_sample *sample, enum sensor sensor)
{
    if (role.gauge == MONITOR_GAUGES || (role.sensor != SENSOR_UNNAMED && role.sensor != sensor))
        return NAN;
    return gauge_believed(role.gauge, sample->value / gauges[role.gauge].divisor);
}

static void find_sensors_and_limits(struct reshaping *r)
{
    const struct device_sample *samples = r->trace->samples.items;

    for (uint32_t i = 0; i < r->trace->samples.count; i++) {
        struct role role = r->roles[samples[i].metric];

        if (role.gauge == GAUGE_TEMP && !isnan(value_of(role, &samples[i], role.sensor))) {
            struct logged_gpu *gpu = gpu_of(r, &samples[i]);

            gpu->sensor = MIN(gpu->sensor, role.sensor);
        }
    }
    for (uint32_t i = 0; i < r->trace->samples.count; i++) {
        struct role role = r->roles[samples[i].metric];

        if (role.gauge < GAUGE_TEMP_LIMIT || role.gauge == MONITOR_GAUGES)
            continue;
        struct logged_gpu *gpu = gpu_of(r, &samples[i]);
        if (isnan(gpu->limits[role.gauge]))
            gpu->limits[role.gauge] = value_of(role, &samples[i], gpu->sensor);
    }
}

/* Takes the record at `*at`, and moves on to the next. False if it holds only settings. */
static bool take_record(struct reshaping *r, uint32_t *at, struct snapshot *snapshot)
{
    const struct device_sample *samples = r->trace->samples.items, *first = &samples[*at];
    struct logged_gpu *gpu = gpu_of(r, first);
    const char *label = trace_text(r->trace, gpu->label);
    bool has_reading = false;

    *snapshot =
        (struct snapshot){.gpu = slice_integer(slice_of(label + strcspn(label, "0123456789"))),
                          .name = trace_text_or_null(r->trace, gpu->name),
                          .at_ns = first->at_ns,
                          .held_ns = first->held_ns,
                          .sensor = gpu->sensor};
    memcpy(snapshot->values, gpu->limits, sizeof snapshot->values);
    do {
        struct role role = r->roles[samples[*at].metric];
        double value = value_of(role, &samples[*at], gpu->sensor);

        snapshot->reported |= role.reason_bit;
        snapshot->active |= samples[*at].value > 0 ? role.reason_bit : 0;
        has_reading |= role.gauge < GAUGE_TEMP_LIMIT || role.reason_bit;
        if (isnan(value))
            continue;
        snapshot->values[role.gauge] = value;
        if (role.gauge >= GAUGE_TEMP_LIMIT)
            gpu->limits[role.gauge] = value;
    } while (++*at < r->trace->samples.count && !samples[*at].starts_record);
    return has_reading;
}

struct snapshots snapshots_of(struct arena *arena, const struct trace *trace)
{
    struct snapshots log = {.vendor = trace->vendor};
    struct reshaping r = {.arena = arena, .trace = trace};

    if (trace->samples.count == 0)
        return log;
    r.names = monitor_first_names(arena, trace);
    r.roles = NEW_ARRAY(arena, struct role, trace->metrics.count);
    for (uint32_t i = 0; i < trace->metrics.count; i++)
        r.roles[i] = role_of(arena, trace_text(trace, trace->metrics.items[i].name));
    find_sensors_and_limits(&r);
    for (uint32_t at = 0; at < trace->samples.count;) {
        struct snapshot snapshot;

        if (take_record(&r, &at, &snapshot))
            *VEC_PUSH(arena, &log) = snapshot;
    }
    return log;
}

uint32_t *snapshots_number_gpus(struct arena *arena, struct snapshots log, uint32_t *count)
{
    struct identity {
        int64_t gpu, name;
    };
    TABLE(struct identity) gpus = {0};
    struct strings names = {0};
    uint32_t *places = NEW_ARRAY(arena, uint32_t, log.count);

    for (uint32_t i = 0; i < log.count; i++) {
        const char *name = log.items[i].name;
        struct identity key = {log.items[i].gpu,
                               strings_add(arena, &names, slice_of(name ? name : ""))};

        places[i] = TABLE_INTERN(arena, &gpus, &key);
    }
    *count = gpus.count;
    return places;
}
