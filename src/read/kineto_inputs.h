/* The arguments that `record_shapes` adds to an operator's event. */
#ifndef READ_KINETO_INPUTS_H
#define READ_KINETO_INPUTS_H

#include "read/kineto_event.h"
#include "trace/trace.h"

/* Whether an operator may be a matrix product, a convolution or attention. */
bool inputs_matter(struct slice name);

/* Every step repeats the same arguments, so each text is parsed once.
 * Start it as {.key = {.arena = scratch}}. */
struct inputs_cache {
    struct buffer key;
    struct strings texts;
    VEC(uint32_t) rows; /* for each text */
};

/* The event's row in the trace's `inputs`. It has no operands if the arguments are malformed. */
uint32_t inputs_intern(struct inputs_cache *cache, struct trace *trace, uint32_t name,
                       const struct event *event);

/* How many of the event's arguments are tensors; and of the first, its elements and its type. */
uint32_t inputs_first_tensor(const struct event *event, int64_t *elements, struct slice *dtype);

#endif
