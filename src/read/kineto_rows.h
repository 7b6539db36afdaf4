/* Turns a PyTorch trace's events and metadata into rows of the model. */
#ifndef READ_KINETO_ROWS_H
#define READ_KINETO_ROWS_H

#include "read/kineto_inputs.h"

/* A file is one process: the first and only one of the trace. */
#define KINETO_PROCESS 0

void kineto_add_event(struct trace *trace, struct inputs_cache *cache, const struct event *event);

struct listed_device {
    int64_t id;
    struct gpu_info info;
};

/* Start it as {.arena = scratch}. */
struct kineto_metadata {
    struct arena *arena;
    VEC(struct listed_device) devices;
    bool recognised; /* it has a key that only PyTorch's profiler writes */
};

/* Takes one top-level member, whose value is valid JSON. */
void kineto_take_metadata(struct kineto_metadata *metadata, struct trace *trace, struct slice key,
                          struct slice value);

/* Call it after the last event and member: they come in any order. */
void kineto_apply_metadata(const struct kineto_metadata *metadata, struct trace *trace);

#endif
