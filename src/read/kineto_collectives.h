/* What a PyTorch trace says of a collective: on its kernel, or on the host around its launch. */
#ifndef READ_KINETO_COLLECTIVES_H
#define READ_KINETO_COLLECTIVES_H

#include "read/kineto_event.h"
#include "trace/trace.h"

/* Whether an operator or annotation of this name has a collective's message as its first tensor. */
bool kineto_names_message(struct slice name);

/* The event's row in the trace's `collectives`, or NONE if it describes none. */
uint32_t kineto_collective(struct trace *trace, const struct event *event);

#endif
