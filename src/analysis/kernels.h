/* Which kernels took the time, and how they were launched. */
#ifndef ANALYSIS_KERNELS_H
#define ANALYSIS_KERNELS_H

#include "analysis/occupancy.h"
#include "analysis/samples.h"
#include "analysis/view.h"

#define SHORT_KERNEL_NS (10 * MICROSECOND)
#define SHORT_BUCKETS 3
#define WARMUP_HOTSPOTS 5 /* a slow first launch is reported for this many */

/* The launches of one kernel with one grid, block and set of resources, on one device. */
struct configuration {
    uint32_t name, launch, device, unused;
    int64_t calls, total_ns;
    const struct launch *resources;
    bool has_occupancy;
    struct occupancy occupancy;
};

struct kernel {
    const char *name, *category;
    const char *label; /* for tables: the short name, with template arguments if others share it */
    uint32_t string;
    unsigned traits;
    int64_t calls, untimed; /* `calls` includes the untimed, `time` does not */
    struct stats time;
    int64_t recorded_ns;      /* the total before implausible durations were cut */
    int64_t delays, delay_ns; /* launches with a call, and their time from its start to theirs */
    int64_t short_calls, short_ns;
    int64_t first_ns,
        later_ns; /* the first launch, and if that was slow, the median of its likes */
    const struct configuration *configurations; /* the most time first; an unrecorded one last */
    uint32_t configuration_count;
};

struct kernel_category {
    const char *name;
    int64_t calls, timed, total_ns;
};

struct kernel_list {
    struct kernel *items; /* the most time first */
    uint32_t count, capacity;
};

/* Where the kernel table's figures come from: the first of these that the input has. */
enum kernel_basis { BASIS_TIMELINE, BASIS_SUMMARY, BASIS_COUNTER_PASS };

struct kernel_table {
    enum kernel_basis basis;
    struct kernel_list all;
    struct kernel_list hotspots; /* without the launches under the minimum duration */
    VEC(struct kernel_category) categories;
    int64_t calls, untimed, total_ns, recorded_ns;
    int64_t in_graphs;        /* kernels that ran in a graph replay */
    int64_t graphs, graph_ns; /* replays that were recorded whole, without their kernels */
    int64_t short_calls, short_ns, short_buckets[SHORT_BUCKETS]; /* under 1, 5 and 10 µs */
    unsigned traits;                                             /* of any kernel */
};

struct kernel_table kernels_analyze(struct arena *arena, const struct view *view);

/* Sorts and labels the table's two lists, and adds up its totals and categories. */
void kernels_finish(struct arena *arena, struct kernel_table *table);

/* The time of a category; 0 if no kernel is in it. */
int64_t kernels_category_ns(const struct kernel_table *table, const char *category);

#endif
