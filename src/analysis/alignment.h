/* Which collectives of two ranks are the same ones. Their captures may begin at different points,
 * and their clocks need not agree; but a collective ends on all its ranks at nearly one moment. */
#ifndef ANALYSIS_ALIGNMENT_H
#define ANALYSIS_ALIGNMENT_H

#include "base/interval.h"
#include "knowledge/collective.h"

/* One rank's part in a collective. */
struct arrival {
    struct interval time;
    int64_t sequence, bytes, ranks; /* each may be UNKNOWN; `ranks` only where it is recorded */
    uint64_t group;                 /* a hash of its name and members; 0 if they are not recorded */
    enum collective_type type;
    bool is_selected; /* the others are there only so that the lists line up */
};

struct alignment {
    uint32_t *partners; /* for each of the reference's, a position among the other's, or NONE */
    uint32_t pairs;
    int64_t offset_ns;   /* the median of the other's ends less the reference's */
    int64_t apart_ns;    /* the median distance between their ends, on their own clocks */
    int64_t jitter_ns;   /* the median change of that from one pair to the next */
    int64_t transfer_ns; /* the median of the shorter kernel of each pair */
};

/* Both lists hold arrivals of one group and type. No pairs if they do not line up. */
struct alignment align(struct arena *arena, const struct timeline *reference,
                       const struct timeline *other);

#endif
