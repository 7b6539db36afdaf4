/* Host threads that take turns, as a forward pass and its autograd thread do, are one lane: each
 * goes on where the other stopped. A thread that runs beside the others is a lane by itself. */
#ifndef ANALYSIS_LANES_H
#define ANALYSIS_LANES_H

#include "analysis/view.h"

struct lanes {
    uint32_t *of_thread; /* the thread that stands for its lane; NONE if it never touches the GPU */
    uint32_t *of_process; /* the lane that launches most, or NONE */
};

struct lanes lanes_find(struct arena *arena, const struct view *view);

#endif
