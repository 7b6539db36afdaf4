/* Intervals for the change between two sets of runs. All are at the 95% level, and the same
 * samples in the same order always give the same bounds. */
#ifndef BASE_INFERENCE_H
#define BASE_INFERENCE_H

#include "base/arena.h"

#define CONFIDENCE_LEVEL 0.95
#define DETECTABLE_POWER 0.75
/* Below these, no 95% interval follows from ranks or from relabelling the runs. */
#define FEWEST_RUNS 5
#define FEWEST_PAIRS 6

/* If `is_paired`, the counts are equal, and samples at one index are a pair. */
struct two_samples {
    const double *before, *after;
    size_t before_count, after_count;
    bool is_paired;
};

/* Of `after` minus `before`. */
struct shift {
    double estimate, lower, upper;
};

/* Too few pairs are taken as separate runs by all but the bootstrap. */
static inline bool samples_use_pairs(const struct two_samples *samples)
{
    return samples->is_paired && samples->after_count >= FEWEST_PAIRS;
}

/* -1 if all of the interval is below 0, 1 if all is above; else 0. */
static inline int shift_sign(struct shift change)
{
    return (change.lower > 0) - (change.upper < 0);
}

/* The true change that as many runs, as noisy, would mostly show: 1.96 + 0.84 standard errors,
 * where the interval is twice 1.96 wide. That is 80% of the time if the noise is known, and by
 * bench/compare_rates.c about DETECTABLE_POWER, because it is only estimated. */
static inline double shift_detectable(struct shift change)
{
    return (change.upper - change.lower) * (1.96 + 0.84) / (2 * 1.96);
}

#define DRAW_SEED UINT64_C(0x4d595df4d0f33173)

/* xorshift64: the next state, modulo `count`. */
static inline size_t draw_below(uint64_t *state, size_t count)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return (size_t)(*state % count);
}

void reals_sort(double *values, size_t count);

/* By linear interpolation; `count` is 1 or more. */
double sorted_quantile(const double *sorted, size_t count, double q);

/* The difference of the medians; or if paired, the median of the differences. */
double median_change(struct arena *arena, struct two_samples samples);

/* That, with candle-graph's percentile bootstrap. */
struct shift bootstrap_change(struct arena *arena, struct two_samples samples);

/* The Hodges-Lehmann shift, with the interval of Wilcoxon's rank-sum test, or if paired of his
 * signed-rank test. Whatever the noise, equal runs miss 0 at most 5% of the time. The samples are
 * whole numbers from 0 to 2^53, and at least FEWEST_RUNS a side. */
struct shift rank_change(struct arena *arena, struct two_samples samples);

/* The change in the mean of each of `count` figures of the same runs, with intervals that hold
 * together: t intervals whose multiplier is found by relabelling the runs at random, and taking
 * the largest t of any figure each time (Westfall and Young's max-T). The same limits apply. */
struct shift *joint_changes(struct arena *arena, const struct two_samples *figures, size_t count);

#endif
