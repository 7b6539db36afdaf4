/* The part of a run's graph that its page holds: all of it, or what matters most. */
#ifndef SECTIONS_RUN_NODES_H
#define SECTIONS_RUN_NODES_H

#include "base/json_writer.h"
#include "evidence/packet.h"

struct held_node {
    const struct packet_node *node;
    uint32_t parent; /* a place in `held`; NONE without one, or if that is left out */
    uint32_t depth, children_left_out;
    bool is_linked;
};

/* A zeroed one stands for a capture without a graph. */
struct run_nodes {
    const struct packet_graph *graph;
    struct strings ids;         /* numbered as the graph's nodes */
    uint32_t *places;           /* of each of those in `held`, or NONE */
    VEC(struct held_node) held; /* depth first, with siblings by their start */
    struct keyed *by_self;      /* the graph's nodes, longest self time first */
    uint32_t ranked_count;      /* the first so many of those are all held */
};

/* `wanted` are the ids of nodes that the page means to link to. */
struct run_nodes run_nodes_choose(struct arena *arena, const struct packet_graph *graph,
                                  const char *const *wanted, size_t wanted_count);

/* NULL if the page does not hold it. */
struct held_node *run_nodes_find(const struct run_nodes *nodes, const char *id);

/* The member "graph" of the payload, as viewer/run_model.js reads it. */
void run_nodes_write(struct arena *arena, const struct run_nodes *nodes, struct json_writer *w);

#endif
