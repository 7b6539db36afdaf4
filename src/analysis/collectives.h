/* Each communication kernel: what it sent, how fast, and how much of it compute hid. */
#ifndef ANALYSIS_COLLECTIVES_H
#define ANALYSIS_COLLECTIVES_H

#include <math.h>

#include "analysis/view.h"
#include "knowledge/collective.h"

/* More GPUs than this are taken to span nodes, whose network is not recorded. */
#define GPUS_IN_A_NODE 8

struct collective_run {
    struct interval time; /* of its kernel, so with the wait for the other ranks */
    uint32_t op;
    enum collective_type type;
    int64_t bytes, ranks, sequence; /* each may be UNKNOWN; the bytes are those of all ranks */
    bool ranks_are_assumed;         /* the group is not recorded, so it is taken for the job */
    uint32_t group, members;        /* names, or 0 */
    int64_t hidden_ns;              /* while its device computed */
    double peak_gbps;               /* or NaN */
};

/* The collectives of one type, group size and range of sizes. */
struct collective_class {
    enum collective_type type;
    int64_t ranks;
    int64_t count, total_ns, hidden_ns;
    int64_t least_bytes, most_bytes; /* or UNKNOWN */
    int64_t rated_ns;                /* of those with a bandwidth */
    double bus_bytes, best_gbps;
    int64_t judged_ns; /* of those with a peak too */
    double peak_bytes, judged_bytes;
};

struct collective_table {
    VEC(struct collective_run) runs;      /* by start */
    VEC(struct collective_class) classes; /* the most time first */
    struct collective_class all;          /* its type has most time, and its ranks are the most */
    int64_t unsized, assumed;
};

struct collective_table collectives_analyze(struct arena *arena, const struct view *view);

/* Bus bandwidth in GB/s; NaN if the size or the group is unknown, or it took no time. */
double bus_gbps(enum collective_type type, int64_t bytes, int64_t ranks, int64_t duration_ns);

static inline double collective_gbps(const struct collective_run *run)
{
    return bus_gbps(run->type, run->bytes, run->ranks, interval_length(run->time));
}

/* These three are weighted by time, and NaN where nothing is known. */
static inline double class_gbps(const struct collective_class *class)
{
    return class->rated_ns ? class->bus_bytes / (double)class->rated_ns : NAN;
}

static inline double class_peak_gbps(const struct collective_class *class)
{
    return class->judged_ns ? class->peak_bytes / (double)class->judged_ns : NAN;
}

static inline double class_efficiency_pct(const struct collective_class *class)
{
    return class->judged_ns ? 100 * class->judged_bytes / class->peak_bytes : NAN;
}

enum message_regime { MESSAGE_UNKNOWN, MESSAGE_SMALL, MESSAGE_MEDIUM, MESSAGE_LARGE };

/* By the report contract's bounds: under 1 MiB, and over 16. */
static inline enum message_regime message_regime(int64_t bytes)
{
    return bytes == UNKNOWN   ? MESSAGE_UNKNOWN
           : bytes < 1 << 20  ? MESSAGE_SMALL
           : bytes <= 1 << 24 ? MESSAGE_MEDIUM
                              : MESSAGE_LARGE;
}

#endif
