/* Narrows a view to the work launched inside the ranges of one name. */
#ifndef ANALYSIS_RANGE_FILTER_H
#define ANALYSIS_RANGE_FILTER_H

#include "analysis/view.h"

/* Sets the view's `call_in`, `host` and `leads`, and its `periods` to each instance's time on the
 * GPU. If no range has the name, operators are tried; then it fails, naming the nearest. */
bool range_filter(struct arena *arena, struct view *view, struct error *err);

#endif
