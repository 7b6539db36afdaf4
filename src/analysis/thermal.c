#include "analysis/thermal.h"

#include <math.h>

/* The contract's junction limit. An edge or core sensor reads lower at the same heat, and the
 * limit for it varies more by model, so nearing its assumed one is `hot` and no more. */
#define ASSUMED_JUNCTION_C 105
#define ASSUMED_OTHER_C 90

#define THROTTLE_REASONS (REASON_BIT(REASONS) - REASON_BIT(REASON_POWER_CAP))
#define POWER_REASONS (REASON_BIT(REASON_POWER_CAP) | REASON_BIT(REASON_POWER_BRAKE))
#define HEAT_REASONS (REASON_BIT(REASON_HW_SLOWDOWN) - REASON_BIT(REASON_SW_THERMAL))

/* What one snapshot says. */
struct finding {
    double headroom_c, temp_limit_c, power_limit_w;
    enum limit_source temp_limit_source;
    bool limit_is_memory, is_idle;
    bool heat_judged, power_judged, near_heat, near_power;
    unsigned flags; /* the reasons that count as throttling */
};

struct sums {
    struct thermal_figures *figures;
    VEC(double) temps;
    double temp_sum, temp_weight;
    double throttled_mhz, throttled_clocks, maximum_mhz;
};

static bool is_junction(enum sensor sensor)
{
    return sensor == SENSOR_JUNCTION || sensor == SENSOR_UNNAMED;
}

static void find_headroom(const struct snapshot *snapshot, double given_c, struct finding *found)
{
    const double *values = snapshot->values;
    double temp_c = values[GAUGE_TEMP], margin_c = values[GAUGE_TEMP_MARGIN];
    double memory_c = values[GAUGE_MEMORY_TEMP_LIMIT] - values[GAUGE_MEMORY_TEMP];

    found->temp_limit_source = LIMIT_RECORDED;
    found->temp_limit_c = values[GAUGE_TEMP_LIMIT];
    if (given_c > 0 && !isnan(temp_c)) {
        found->temp_limit_source = LIMIT_GIVEN;
        found->temp_limit_c = given_c;
    } else if (!isnan(margin_c)) {
        found->temp_limit_c = temp_c + margin_c;
    } else if (isnan(found->temp_limit_c)) {
        found->temp_limit_source = LIMIT_ASSUMED;
        found->temp_limit_c = is_junction(snapshot->sensor) ? ASSUMED_JUNCTION_C : ASSUMED_OTHER_C;
    }
    found->headroom_c = isnan(temp_c) ? margin_c : found->temp_limit_c - temp_c;
    if (!isnan(memory_c) && !(found->headroom_c <= memory_c)) {
        found->headroom_c = memory_c;
        found->temp_limit_c = values[GAUGE_MEMORY_TEMP_LIMIT];
        found->temp_limit_source = LIMIT_RECORDED;
        found->limit_is_memory = true;
    }
}

/* The hardware's own slowdowns come late, so that they are off does not rule throttling out. */
static bool flag_decides(const struct snapshot *snapshot, enum reason reason)
{
    return (snapshot->reported & REASON_BIT(reason)) ||
           (snapshot->reported & ~snapshot->active & REASON_BIT(REASON_ANY));
}

static struct finding examine(const struct snapshot *snapshot, struct given_limits given)
{
    double busy_pct = snapshot->values[GAUGE_BUSY];
    bool heat_is_flagged = flag_decides(snapshot, REASON_SW_THERMAL),
         power_is_flagged = flag_decides(snapshot, REASON_POWER_CAP);
    struct finding found = {
        .power_limit_w = given.power_w > 0 ? given.power_w : snapshot->values[GAUGE_POWER_LIMIT],
        .is_idle = isnan(busy_pct) ? snapshot->active & REASON_BIT(REASON_IDLE) : busy_pct == 0,
    };
    double power_pct = 100 * snapshot->values[GAUGE_POWER] / found.power_limit_w;

    find_headroom(snapshot, given.temp_c, &found);
    bool limit_is_firm = found.temp_limit_source != LIMIT_ASSUMED || is_junction(snapshot->sensor);
    found.flags = found.is_idle ? 0 : snapshot->active & THROTTLE_REASONS;
    found.heat_judged = heat_is_flagged || !isnan(found.headroom_c);
    found.power_judged = power_is_flagged || !isnan(power_pct) || (found.flags & POWER_REASONS);
    found.near_heat = !heat_is_flagged && limit_is_firm && found.headroom_c <= EVENT_MARGIN_C;
    found.near_power = !power_is_flagged && power_pct >= NEAR_POWER_LIMIT_PCT;
    return found;
}

static bool is_throttled(const struct finding *found)
{
    return found->flags || found->near_heat || found->near_power;
}

static struct thermal_figures no_figures(void)
{
    struct thermal_figures figures = {.max_temp_c = NAN,
                                      .mean_temp_c = NAN,
                                      .p95_temp_c = NAN,
                                      .max_memory_temp_c = NAN,
                                      .headroom_c = NAN,
                                      .max_power_w = NAN};

    for (enum reason reason = 0; reason < REASONS; reason++)
        figures.reasons[reason] = UNKNOWN;
    return figures;
}

static void add_counts(struct thermal_figures *figures, const struct snapshot *snapshot,
                       const struct finding *found)
{
    unsigned counted = found->flags | (snapshot->active & ~THROTTLE_REASONS);

    figures->samples++;
    figures->idle += found->is_idle;
    figures->heat_judged += found->heat_judged;
    figures->power_judged += found->power_judged;
    figures->events += found->flags || found->near_heat;
    figures->throttled += is_throttled(found);
    figures->flagged += found->flags != 0;
    figures->flagged_heat += (found->flags & HEAT_REASONS) != 0;
    figures->flagged_power += (found->flags & POWER_REASONS) != 0;
    figures->near_heat += found->near_heat;
    figures->near_power += found->near_power;
    figures->flagged_idle += found->is_idle && (snapshot->active & THROTTLE_REASONS);
    for (enum reason reason = 0; reason < REASONS; reason++)
        if (snapshot->reported & REASON_BIT(reason))
            figures->reasons[reason] = MAX(figures->reasons[reason], 0) + (counted >> reason & 1);
}

/* fmax() and fmin() pass over NaN. */
static void add_readings(struct arena *arena, struct sums *sums, const struct snapshot *snapshot,
                         const struct finding *found)
{
    struct thermal_figures *figures = sums->figures;
    const double *values = snapshot->values;
    double weight = (double)MAX(snapshot->held_ns, 1);

    add_counts(figures, snapshot, found);
    figures->max_memory_temp_c = fmax(figures->max_memory_temp_c, values[GAUGE_MEMORY_TEMP]);
    figures->max_power_w = fmax(figures->max_power_w, values[GAUGE_POWER]);
    figures->headroom_c = fmin(figures->headroom_c, found->headroom_c);
    if (isnan(values[GAUGE_TEMP]))
        return;
    *VEC_PUSH(arena, &sums->temps) = values[GAUGE_TEMP];
    sums->temp_sum += values[GAUGE_TEMP] * weight;
    sums->temp_weight += weight;
}

/* Call it before the finding enters the GPU's figures. */
static void add_limits(struct thermal_gpu *gpu, const struct snapshot *snapshot,
                       const struct finding *found)
{
    gpu->id = snapshot->gpu;
    gpu->name = snapshot->name;
    gpu->sensor = MIN(gpu->sensor, snapshot->sensor);
    gpu->has_memory_limit |= !isnan(snapshot->values[GAUGE_MEMORY_TEMP_LIMIT]);
    gpu->power_limit_w = fmin(gpu->power_limit_w, found->power_limit_w);
    if (isnan(found->headroom_c) || found->headroom_c >= gpu->figures.headroom_c)
        return;
    gpu->temp_limit_c = found->temp_limit_c;
    gpu->temp_limit_source = found->temp_limit_source;
    gpu->limit_is_memory = found->limit_is_memory;
}

static void add_clock(struct thermal_gpu *gpu, struct sums *sums, const struct snapshot *snapshot,
                      const struct finding *found)
{
    double mhz = snapshot->values[GAUGE_CLOCK];

    sums->maximum_mhz = fmax(sums->maximum_mhz, snapshot->values[GAUGE_CLOCK_LIMIT]);
    if (!(mhz > 0) || found->is_idle)
        return;
    if (is_throttled(found)) {
        sums->throttled_mhz += mhz;
        sums->throttled_clocks++;
    } else {
        gpu->free_mhz = fmax(gpu->free_mhz, mhz);
    }
}

static int compare_reals(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static void finish_figures(struct sums *sums)
{
    struct thermal_figures *figures = sums->figures;
    uint32_t count = sums->temps.count;

    if (count > 0) {
        VEC_SORT(&sums->temps, compare_reals);
        figures->max_temp_c = sums->temps.items[count - 1];
        figures->mean_temp_c = sums->temp_sum / sums->temp_weight;
        /* rint() takes a half to the even rank, as the contract's Python does. */
        figures->p95_temp_c = sums->temps.items[(uint32_t)rint(0.95 * (count - 1))];
    }
    if (figures->headroom_c < 0)
        figures->headroom_c = 0;
    if (figures->events == 0 && figures->heat_judged == 0)
        figures->events = UNKNOWN;
    figures->verdict = figures->throttled > 0                ? THERMAL_THROTTLING
                       : figures->headroom_c <= HOT_MARGIN_C ? THERMAL_HOT
                       : figures->heat_judged > 0            ? THERMAL_HEALTHY
                                                             : THERMAL_UNKNOWN;
}

/* An unthrottled clock that is lower than the throttled ones was not under load, and is no
 * measure of the loss. */
static void finish_gpu(struct thermal_gpu *gpu, struct sums *sums, struct given_limits given)
{
    finish_figures(sums);
    gpu->power_limit_source = isnan(gpu->power_limit_w) ? LIMIT_ABSENT
                              : given.power_w > 0       ? LIMIT_GIVEN
                                                        : LIMIT_RECORDED;
    gpu->throttled_mhz =
        sums->throttled_clocks > 0 ? sums->throttled_mhz / sums->throttled_clocks : NAN;
    if (isnan(gpu->free_mhz) || gpu->free_mhz < gpu->throttled_mhz) {
        gpu->free_is_maximum = true;
        gpu->free_mhz = sums->maximum_mhz;
    }
    gpu->clock_loss_pct =
        gpu->free_mhz >= gpu->throttled_mhz ? 100 * (1 - gpu->throttled_mhz / gpu->free_mhz) : NAN;
}

double thermal_mean_loss_pct(const struct thermal_gpu *gpu)
{
    const struct thermal_figures *figures = &gpu->figures;
    int64_t busy = MAX(figures->samples - figures->idle, figures->throttled);

    return gpu->clock_loss_pct * percent(figures->throttled, busy) / 100;
}

static bool is_worse(const struct thermal_gpu *a, const struct thermal_gpu *b)
{
    double a_pct = thermal_mean_loss_pct(a), b_pct = thermal_mean_loss_pct(b);

    if (a->figures.verdict != b->figures.verdict)
        return a->figures.verdict > b->figures.verdict;
    if (a_pct > b_pct || a_pct < b_pct)
        return a_pct > b_pct;
    if (a->figures.throttled != b->figures.throttled)
        return a->figures.throttled > b->figures.throttled;
    return a->figures.headroom_c < b->figures.headroom_c;
}

static bool ids_repeat(struct arena *arena, const struct thermal *thermal)
{
    TABLE(int64_t) ids = {0};

    for (uint32_t i = 0; i < thermal->gpu_count; i++)
        TABLE_INTERN(arena, &ids, &thermal->gpus[i].id);
    return ids.count < thermal->gpu_count;
}

struct thermal thermal_analyze(struct arena *arena, struct snapshots log, struct given_limits given)
{
    struct thermal thermal = {.vendor = log.vendor, .all = no_figures()};
    const uint32_t *places = snapshots_number_gpus(arena, log, &thermal.gpu_count);
    struct sums all = {.figures = &thermal.all},
                *sums = NEW_ARRAY(arena, struct sums, thermal.gpu_count);

    thermal.gpus = NEW_ARRAY(arena, struct thermal_gpu, thermal.gpu_count);
    for (uint32_t i = 0; i < thermal.gpu_count; i++) {
        thermal.gpus[i] = (struct thermal_gpu){.figures = no_figures(),
                                               .sensor = SENSOR_UNNAMED,
                                               .temp_limit_c = NAN,
                                               .power_limit_w = NAN,
                                               .free_mhz = NAN};
        sums[i] = (struct sums){.figures = &thermal.gpus[i].figures, .maximum_mhz = NAN};
    }
    for (uint32_t i = 0; i < log.count; i++) {
        const struct snapshot *snapshot = &log.items[i];
        struct finding found = examine(snapshot, given);

        add_limits(&thermal.gpus[places[i]], snapshot, &found);
        add_clock(&thermal.gpus[places[i]], &sums[places[i]], snapshot, &found);
        add_readings(arena, &sums[places[i]], snapshot, &found);
        add_readings(arena, &all, snapshot, &found);
    }
    finish_figures(&all);
    for (uint32_t i = 0; i < thermal.gpu_count; i++) {
        finish_gpu(&thermal.gpus[i], &sums[i], given);
        if (!thermal.worst || is_worse(&thermal.gpus[i], thermal.worst))
            thermal.worst = &thermal.gpus[i];
    }
    if (thermal.worst)
        thermal.all.verdict = thermal.worst->figures.verdict;
    thermal.ids_repeat = ids_repeat(arena, &thermal);
    return thermal;
}
