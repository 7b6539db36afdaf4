/* The dependency graph of host threads and GPU work.
 *
 * Each vertex has a duration, and starts when the later of two others allows. The `binding` one is
 * what it was seen to wait for, and the time between the two is kept. The `other` one had finished
 * in good time, so only the usual delay of such an edge is asked for. Edges point back in the
 * array, so there is no cycle, and one pass replays the run. */
#ifndef ANALYSIS_GRAPH_H
#define ANALYSIS_GRAPH_H

#include "analysis/steps.h"

enum vertex_type {
    VERTEX_OP,   /* `row` is the operation */
    VERTEX_JOIN, /* gathers two more edges, neither of them binding */
    VERTEX_MARK, /* an instant on the host */
    VERTEX_LOADER,
    /* For these `row` is the call. */
    VERTEX_LAUNCH,
    VERTEX_COPY_CALL,
    VERTEX_ALLOCATION,
    /* The instants at which waiting calls return. */
    VERTEX_SYNC_WAIT,
    VERTEX_COPY_WAIT,

    VERTEX_UNRECORDED_COPY_WAIT, /* the copy itself is part of the delay */
    VERTEX_FREE_WAIT,
    VERTEX_QUEUE_WAIT,
};

enum edge_kind {
    EDGE_PLAIN, /* has no delay of its own */
    EDGE_HOST,  /* the host's work between two calls */
    EDGE_LAUNCH,
    EDGE_STREAM,
    EDGE_EVENT,    /* a recorded wait of one stream for another */
    EDGE_INFERRED, /* the same, from timing */
    EDGE_WAITED,   /* from GPU work to the call that waited for it */
    EDGE_CALL,     /* from the start of a waiting call to its return */
    EDGE_ANCHOR,   /* the cause is not recorded, so it keeps its distance from what came before */
    EDGE_KINDS,
};

struct vertex {
    int64_t end_ns, duration_ns;
    uint32_t binding, other; /* or NONE */
    uint32_t row;
    uint8_t type, binding_kind, other_kind;
};

struct graph {
    const struct view *view;
    VEC(struct vertex) vertices;
    uint32_t *vertex_of_op; /* NONE for an untimed one */
    uint32_t **marks;       /* for each process with marked steps: each one's start and end */
    int64_t usual_ns[EDGE_KINDS];

    int64_t ops, ops_without_call;
    int64_t recorded_edges, inferred_edges; /* between streams */
    int64_t handoffs;                       /* from one host thread to another */
    int64_t queue_waits;
};

/* Of the whole trace, whatever the view selects. */
struct graph graph_build(struct arena *arena, const struct view *view,
                         const struct step_table *steps);

static inline int64_t vertex_start(const struct vertex *vertex)
{
    return vertex->end_ns - vertex->duration_ns;
}

#endif
