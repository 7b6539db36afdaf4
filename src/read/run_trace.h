/* The strict reader of run traces: candle-graph/trace/9 and /10. */
#ifndef READ_RUN_TRACE_H
#define READ_RUN_TRACE_H

#include "read/input.h"
#include "trace/run.h"

/* Whether a file that begins so is meant as a run trace, valid or not: its first line names a
 * candle-graph/trace schema, or is an object with one of the format's kinds. `head` is padded as
 * an input's is. */
bool run_trace_probe(struct slice head);

/* NULL on failure, with the line in the message. With `salvage`, a trace that ends before its
 * terminal, perhaps inside a line, is read as a failed capture. */
const struct run_trace *run_trace_read(struct arena *arena, struct input *input, bool salvage,
                                       struct error *err);

#endif
