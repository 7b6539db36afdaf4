/* What a kernel's hardware counters say, in the same terms for either vendor. */
#ifndef ANALYSIS_FIGURES_H
#define ANALYSIS_FIGURES_H

#include "analysis/counters.h"
#include "knowledge/peaks.h"

/* Each is NaN unless it was measured. */
enum figure {
    /* Amounts, for one launch. */
    READ_BYTES,
    WRITE_BYTES,
    BYTES,
    TRANSCENDENTALS,
    VECTOR_FLOPS,                         /* one for each data type */
    MATRIX_FLOPS = VECTOR_FLOPS + DTYPES, /* likewise */
    /* Ratios. */
    COMPUTE_PCT = MATRIX_FLOPS + DTYPES, /* of the busiest arithmetic unit */
    VECTOR_PCT,
    MATRIX_PCT,
    FP64_PCT,
    MEMORY_PCT,  /* of device memory's bandwidth */
    ON_CHIP_PCT, /* of the busiest cache, or of shared memory */
    OCCUPANCY_PCT,
    L1_HIT_PCT,
    L2_HIT_PCT,
    ACCESS_EXCESS, /* memory transactions, over those of a coalesced access */
    CONFLICTS,     /* extra turns at the banks of shared memory, for each access */
    CONFLICT_PCT,  /* the cycles that those take */
    LOCAL_PCT,     /* of the requests to memory */
    FIGURES,
};

#define FIRST_RATIO COMPUTE_PCT
#define MOST_LISTED_LAUNCHES 100

struct launch_work {
    int64_t id, duration_ns;
    double flops, bytes;
};

struct figures {
    double of[FIGURES];
    bool flops_are_estimated, flops_are_partial, dtype_is_from_name;
    bool reads_are_estimated;
    const char *caveat;       /* about a counter that is not believed, or NULL */
    const char *stall_reason; /* ncu's name for the commonest, or NULL */
    double stall_pct;
    struct peaks peaks;               /* those that the counters give themselves */
    VEC(struct launch_work) launches; /* the first ones, where each has all its counters */
};

struct figures figures_unmeasured(void);

/* The sum of the measured ones among `count` figures; NaN if there is none. */
double figures_sum(const struct figures *figures, enum figure first, int count);

static inline double figures_flops(const struct figures *figures)
{
    return figures_sum(figures, VECTOR_FLOPS, 2 * DTYPES);
}

/* Reads and writes, or the one of them that is measured. */
double figures_bytes(const struct figures *figures);
bool figures_have_all_bytes(const struct figures *figures);

struct figures figures_from_amd(const struct trace *trace, const struct gpu_info *gpu,
                                const struct profiled_kernel *profiled);

/* One for each kernel of the table. */
struct figures *figures_from_ncu(struct arena *arena, const struct trace *trace,
                                 const struct counter_table *table);

#endif
