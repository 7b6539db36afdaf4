/* The steady state of a device: the part of its time that the verdict judges. */
#ifndef ANALYSIS_STEADY_H
#define ANALYSIS_STEADY_H

#include "analysis/steps.h"

#define MOST_STALLS 2

enum steady_basis {
    STEADY_WHOLE, /* too little repeats to tell warm-up from the rest */
    STEADY_GIVEN, /* the user's window */
    STEADY_STEPS,
    STEADY_AFTER_WARMUP,
};

struct steady {
    enum steady_basis basis;
    struct interval time;
    const struct step_series *series; /* of the device's main process, or NULL */
    int64_t steps;
    int64_t ops;                         /* that start in it */
    struct interval stalls[MOST_STALLS]; /* one-off gaps that are left out, in order */
    uint32_t stall_count;
    /* The first step's wait for the data loader, where that comes before any GPU work. It lies
     * outside the device's span, yet every step pays it. */
    int64_t lead_in_ns;
};

/* `loading` is when `process`, the device's main one, waited for a data loader. */
struct steady steady_find(struct arena *arena, const struct view *view,
                          const struct step_table *steps, uint32_t device, uint32_t process,
                          const struct interval_set *loading);

#endif
