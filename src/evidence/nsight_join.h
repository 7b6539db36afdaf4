/* Which GPU operations lie under each NVTX range. */
#ifndef EVIDENCE_NSIGHT_JOIN_H
#define EVIDENCE_NSIGHT_JOIN_H

#include "evidence/nsight.h"

struct nsight_joined {
    uint64_t count;
    uint64_t busy_ns; /* their union, clipped to the range's projection */
};

/* For each range, the operations that equal it on all the keys it has and overlap its projection;
 * none if it has no key. `operations` must be sorted by start, and equal keys be one pointer.
 * A range costs three binary searches, however many operations it covers. */
const struct nsight_joined *nsight_join(struct arena *arena, struct nsight_events ranges,
                                        struct nsight_events operations);

#endif
