/* Theoretical occupancy: how many waves a launch's resources let a multiprocessor hold. */
#ifndef ANALYSIS_OCCUPANCY_H
#define ANALYSIS_OCCUPANCY_H

#include "trace/trace.h"

enum limit { LIMIT_REGISTERS, LIMIT_SHARED, LIMIT_BLOCK, LIMIT_NONE };

/* Waves are per partition (SIMD), so they can be fractional. */
struct occupancy {
    double waves, percent;
    double allowed[LIMIT_NONE]; /* the waves that each resource alone would allow */
    int most_waves;
    enum limit limit;
};

/* The limits of a device: the table's row for its architecture, or else what the file records.
 * False if they are not known. */
bool occupancy_limits(const struct trace *trace, const struct knowledge *knowledge, uint32_t device,
                      struct architecture *limits);

/* False if the launch lacks its block size or registers, or could not have fitted. */
bool occupancy_of(const struct architecture *limits, enum vendor vendor,
                  const struct launch *launch, struct occupancy *occupancy);

#endif
