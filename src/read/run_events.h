/* The events of a run trace, and their fields. */
#ifndef READ_RUN_EVENTS_H
#define READ_RUN_EVENTS_H

#include "read/run_fields.h"

enum run_event_kind {
    EVENT_SPAN_START,
    EVENT_SPAN_END,
    EVENT_OP,
    EVENT_TENSOR,
    EVENT_MEMORY,
    EVENT_TENSOR_STATS,
    EVENT_DEVICE_MEMORY,
    EVENT_DEVICE_INTERVAL,
    EVENT_GRADIENT,
    EVENT_EDGE,
    EVENT_META,
    EVENT_TERMINAL,
};

struct run_meta {
    struct run_provenance provenance;
    const char *schema;
};

struct run_event {
    enum run_event_kind kind;
    union {
        struct run_span span; /* of an end, only the id and the duration */
        struct run_op op;
        struct run_tensor tensor;
        struct run_memory memory;
        struct run_stats stats;
        struct run_sample sample;
        struct run_interval interval;
        struct run_gradient gradient;
        struct run_edge edge;
        struct run_meta meta;
        struct run_terminal terminal;
    };
};

extern const char *const run_event_kinds[];

/* Reads one trimmed line. On failure, ask fields_is_json() before taking the reader's fault. */
bool run_event_read(struct fields_reader *reader, struct slice line, struct run_event *event);

#endif
