/* Whether a file belongs to the run that has been read so far, judged by what both hold. */
#ifndef WORKFLOW_KINSHIP_H
#define WORKFLOW_KINSHIP_H

#include "trace/merge.h"

/* What a file mainly is. A run is built in this order, so each is judged against its betters. */
enum piece_sort {
    PIECE_TIMELINE,
    PIECE_PART, /* of a timeline: a set's calls, ranges or copies */
    PIECE_TOTALS,
    PIECE_COUNTERS,
    PIECE_STALLS,
    PIECE_OTHER, /* a monitor's log, or a description of the hardware */
    PIECE_EMPTY, /* a recording with no GPU work */
};

enum piece_sort piece_sort(const struct trace *piece);

struct kinship {
    enum source_use use;
    unsigned totals;    /* the kinds of total that the run lacks and the piece has */
    const char *reason; /* why it is unrelated */
};

/* `is_vouched`: the user named the file, or its name puts it with the run. That is asked only
 * where the contents cannot be compared. Neither trace may be finished. */
struct kinship kinship_of(struct arena *arena, const struct trace *run, const struct trace *piece,
                          bool is_vouched);

#endif
