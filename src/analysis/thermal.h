/* Whether heat or power held a GPU's clock down. What the GPU itself reports decides; only where
 * a log lacks that is it inferred from how near the limits the GPU ran. */
#ifndef ANALYSIS_THERMAL_H
#define ANALYSIS_THERMAL_H

#include "analysis/snapshots.h"

#define EVENT_MARGIN_C 5
#define HOT_MARGIN_C 10
#define NEAR_POWER_LIMIT_PCT 95

/* The worst of several GPUs stands for them all. */
enum thermal_verdict { THERMAL_HEALTHY, THERMAL_UNKNOWN, THERMAL_HOT, THERMAL_THROTTLING };

enum limit_source { LIMIT_ABSENT, LIMIT_ASSUMED, LIMIT_RECORDED, LIMIT_GIVEN };

/* They replace the log's own. 0 if not given. */
struct given_limits {
    double temp_c, power_w;
};

#define NO_GIVEN_LIMITS ((struct given_limits){0, 0})

/* Of one GPU, or of all. Counts are of samples; a real that is unmeasured is NaN. */
struct thermal_figures {
    enum thermal_verdict verdict;
    int64_t samples, idle;
    int64_t heat_judged, power_judged; /* that have a flag for it, or a reading and a limit */
    int64_t events;    /* flagged as throttled, or near the temperature limit; or UNKNOWN */
    int64_t throttled; /* those, and the ones near the power limit */
    int64_t flagged, flagged_heat, flagged_power;
    int64_t near_heat, near_power; /* where no flag tells */
    int64_t flagged_idle;          /* flagged with no work to slow; they are in no other count */
    int64_t reasons[REASONS];      /* UNKNOWN for one that is not reported */
    double max_temp_c, mean_temp_c, p95_temp_c, max_memory_temp_c, headroom_c, max_power_w;
};

struct thermal_gpu {
    int64_t id;
    const char *name; /* or NULL */
    struct thermal_figures figures;
    enum sensor sensor;
    double temp_limit_c;  /* where the headroom is least */
    bool limit_is_memory; /* it is the memory's temperature that came nearest to its limit */
    bool has_memory_limit;
    double power_limit_w; /* the lowest */
    enum limit_source temp_limit_source, power_limit_source;
    double throttled_mhz; /* the mean clock of the throttled samples */
    double free_mhz;      /* the highest of the other busy ones; with none, the GPU's maximum */
    bool free_is_maximum;
    double clock_loss_pct; /* from the one to the other */
};

struct thermal {
    enum vendor vendor;
    struct thermal_figures all;
    struct thermal_gpu *gpus; /* in order of appearance */
    uint32_t gpu_count;
    bool ids_repeat;                 /* as where the logs of several machines are joined */
    const struct thermal_gpu *worst; /* NULL without samples */
};

struct thermal thermal_analyze(struct arena *arena, struct snapshots log,
                               struct given_limits given);

/* About how much slower the clock is over all the busy samples; NaN if that cannot be told. */
double thermal_mean_loss_pct(const struct thermal_gpu *gpu);

#endif
