/* A run of consecutive events, parsed and sifted down to those that the model keeps. */
#ifndef READ_KINETO_BATCH_H
#define READ_KINETO_BATCH_H

#include "read/kineto_event.h"

struct event_counts {
    int64_t seen;
    int64_t recognised; /* of a category that only PyTorch's profiler writes */
    int64_t repaired, skipped, other_category, counter_ranges;
};

/* Start it as {.arena = arena, .keys = keys}. */
struct event_batch {
    struct arena *arena, *texts;
    const struct event_keys *keys;
    VEC(struct event) events;
    struct event_counts counts;
};

/* Replaces the batch's content with the events that begin `text`, which is padded. Returns where
 * it stopped: at the end, at the bracket that closes the array, or at an event that needs more
 * text. With `is_last` there is no more text, so that event is cut off. */
const char *batch_parse(struct event_batch *batch, struct slice text, bool is_last);

#endif
