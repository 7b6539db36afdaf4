/* What a device and its process were doing during some stretches of time. */
#ifndef ANALYSIS_ACTIVITY_H
#define ANALYSIS_ACTIVITY_H

#include "analysis/devices.h"

#define MOST_DOINGS 5

struct doing {
    const char *name;
    int64_t ns;
};

struct doings {
    struct doing *items; /* the most time first; at most MOST_DOINGS */
    uint32_t count, capacity;
};

struct activity {
    struct account account;
    int64_t unrecorded_ns;   /* before its capture began; that is of unknown cause */
    struct doings kernels;   /* on the device */
    struct doings operators; /* on the host: the outermost */
    struct doings ranges;    /* on the host: the innermost, without the steps */
};

/* `periods` must not be empty. */
struct activity activity_during(struct arena *arena, const struct view *view,
                                const struct device_time *time, const struct interval_set *periods);

#endif
