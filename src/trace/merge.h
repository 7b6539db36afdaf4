/* Adds one file's rows to another's trace. Neither may be finished yet. */
#ifndef TRACE_MERGE_H
#define TRACE_MERGE_H

#include "trace/trace.h"

/* Calls, ranges, copies and allocations on the same clock, from another file of a set. */
void trace_merge_timeline(struct trace *trace, const struct trace *piece);

/* What lies on no timeline. `source` is the piece's place among the trace's sources. Totals are
 * taken only of the kinds in `kinds`, a set of total_bit() values. */
void trace_merge_measures(struct trace *trace, const struct trace *piece, uint32_t source,
                          unsigned kinds);

/* A copy's time and its bytes count as two kinds. */
static inline unsigned total_bit(const struct total *total)
{
    return 1U << (total->kind + (total->total_ns == UNKNOWN ? TOTAL_KINDS : 0));
}

#endif
