/* Why a device was idle. Each gap is explained by the operation that ended it: by when that was
 * launched, and by what its thread was doing until then. */
#ifndef ANALYSIS_IDLE_H
#define ANALYSIS_IDLE_H

#include "analysis/devices.h"
#include "analysis/loading.h"

/* Fills in the idle parts of both accounts of `time`, and its evidence. */
void idle_explain(struct arena *arena, const struct view *view, const struct loading *loading,
                  struct device_time *time);

#endif
