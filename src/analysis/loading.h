/* When each process waited for a data loader. */
#ifndef ANALYSIS_LOADING_H
#define ANALYSIS_LOADING_H

#include "analysis/view.h"

struct loading {
    struct interval_set times;
    uint32_t name; /* of one such range */
};

/* One for each process. */
struct loading *loading_find(struct arena *arena, const struct view *view);

#endif
