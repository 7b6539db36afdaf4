/* The tables that add up over the files of a job. */
#ifndef ANALYSIS_SUMS_H
#define ANALYSIS_SUMS_H

#include "analysis/calls.h"
#include "analysis/copies.h"
#include "analysis/kernels.h"

struct sums {
    struct kernel_table kernels;
    struct copy_table copies;
    struct call_table calls;
    struct launch_delays delays;
};

/* The result refers to no trace and to none of `parts`. So its kernels have no string id and no
 * configurations, its delays no devices, and a median is NaN where several parts have values. */
struct sums sums_merge(struct arena *arena, const struct sums *const *parts, size_t count);

#endif
