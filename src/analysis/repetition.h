/* Finds the iterations of a program that does not mark them. */
#ifndef ANALYSIS_REPETITION_H
#define ANALYSIS_REPETITION_H

#include "analysis/view.h"

struct repetition {
    struct interval_set slices; /* each iteration's share of GPU time, in order; they touch */
    uint32_t anchor;            /* the name of a kernel that runs once in each */
};

/* Looks at a process's work on the device where it runs most. No slices if nothing repeats. */
struct repetition repetition_find(struct arena *arena, const struct view *view, uint32_t process);

#endif
