#include "sections/run_nodes.h"

#include "sections/run_views.h"

/* Each ranking takes nodes until the page holds so many. */
#define UP_TO_BY_SELF 3000
#define UP_TO_BY_MEMORY 3500
#define UP_TO_BY_TOTAL 4000
#define MOST_NODES 6000
#define MOST_ANCESTORS 64 /* that one node brings along */
#define MOST_EDGES 20000
#define MOST_CLOCKS 16

struct choice {
    struct arena *arena;
    struct run_nodes *nodes;
    uint32_t *parents;
    bool *is_kept;
    uint32_t kept_count;
};

static uint32_t index_of(const struct run_nodes *nodes, const char *id)
{
    return id && nodes->graph ? strings_find(&nodes->ids, slice_of(id)) : NONE;
}

static void keep(struct choice *choice, uint32_t node, uint32_t limit)
{
    for (unsigned step = 0; step <= MOST_ANCESTORS && node != NONE && !choice->is_kept[node] &&
                            choice->kept_count < limit;
         step++, node = choice->parents[node]) {
        choice->is_kept[node] = true;
        choice->kept_count++;
    }
}

static uint64_t self_of(const struct packet_node *node)
{
    return node->self_ns;
}

static uint64_t total_of(const struct packet_node *node)
{
    return node->total_ns;
}

static uint64_t memory_of(const struct packet_node *node)
{
    return node->allocated_bytes.value;
}

static struct keyed *keep_largest(struct choice *choice,
                                  uint64_t (*figure)(const struct packet_node *), uint32_t limit)
{
    const struct packet_graph *graph = choice->nodes->graph;
    struct keyed *order = NEW_ARRAY(choice->arena, struct keyed, graph->nodes.count);

    for (uint32_t i = 0; i < graph->nodes.count; i++)
        order[i] = (struct keyed){~figure(&graph->nodes.items[i]), i};
    keyed_sort(choice->arena, order, graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count && ~order[i].key && choice->kept_count < limit; i++)
        keep(choice, order[i].row, MOST_NODES);
    return order;
}

/* The tensors of the ops that are kept, and then whatever fits. */
static void keep_rest(struct choice *choice)
{
    const struct packet_graph *graph = choice->nodes->graph;

    for (uint32_t i = 0; i < graph->edges.count && choice->kept_count < MOST_NODES; i++) {
        const struct packet_edge *edge = &graph->edges.items[i];

        if (edge->kind != RUN_DATA)
            continue;
        uint32_t from = index_of(choice->nodes, edge->from), to = index_of(choice->nodes, edge->to);
        if (from != NONE && to != NONE && choice->is_kept[from] != choice->is_kept[to] &&
            graph->nodes.items[choice->is_kept[from] ? from : to].kind != PACKET_TENSOR)
            keep(choice, choice->is_kept[from] ? to : from, MOST_NODES);
    }
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        keep(choice, i, MOST_NODES);
}

static uint32_t kept_parent(const struct choice *choice, uint32_t node)
{
    uint32_t parent = choice->parents[node];

    return parent != NONE && choice->is_kept[parent] ? parent : NONE;
}

static void hold(struct choice *choice, uint32_t node)
{
    struct run_nodes *nodes = choice->nodes;
    uint32_t parent = kept_parent(choice, node);
    struct held_node held = {.node = &nodes->graph->nodes.items[node], .parent = NONE};

    if (parent != NONE) {
        held.parent = nodes->places[parent];
        held.depth = nodes->held.items[held.parent].depth + 1;
    }
    nodes->places[node] = nodes->held.count;
    *VEC_PUSH(choice->arena, &nodes->held) = held;
}

static void arrange(struct choice *choice)
{
    struct run_nodes *nodes = choice->nodes;
    uint32_t count = nodes->graph->nodes.count, kept = 0, at = NONE;
    struct keyed *order = NEW_ARRAY(choice->arena, struct keyed, choice->kept_count);
    uint32_t *first = arena_indexes(choice->arena, count),
             *next = arena_indexes(choice->arena, count);

    for (uint32_t i = 0; i < count; i++)
        if (choice->is_kept[i])
            order[kept++] = (struct keyed){nodes->graph->nodes.items[i].start_ns, i};
    keyed_sort(choice->arena, order, kept);
    while (kept--) {
        uint32_t node = order[kept].row, parent = kept_parent(choice, node);
        uint32_t *head = parent == NONE ? &at : &first[parent];

        next[node] = *head;
        *head = node;
    }
    while (at != NONE) {
        hold(choice, at);
        if (first[at] != NONE) {
            at = first[at];
            continue;
        }
        while (next[at] == NONE && kept_parent(choice, at) != NONE)
            at = choice->parents[at];
        at = next[at];
    }
    for (uint32_t i = 0; i < count; i++)
        if (!choice->is_kept[i] && kept_parent(choice, i) != NONE &&
            nodes->graph->nodes.items[i].kind != PACKET_TENSOR &&
            nodes->places[choice->parents[i]] != NONE)
            nodes->held.items[nodes->places[choice->parents[i]]].children_left_out++;
}

struct run_nodes run_nodes_choose(struct arena *arena, const struct packet_graph *graph,
                                  const char *const *wanted, size_t wanted_count)
{
    uint32_t count = graph->nodes.count;
    struct run_nodes nodes = {.graph = graph, .places = arena_indexes(arena, count)};
    struct choice choice = {arena, &nodes, arena_indexes(arena, count),
                            NEW_ARRAY(arena, bool, count), 0};

    for (uint32_t i = 0; i < count; i++)
        strings_add(arena, &nodes.ids, slice_of(graph->nodes.items[i].id));
    if (nodes.ids.count != count) /* only a stored packet can repeat an id */
        return (struct run_nodes){0};
    for (uint32_t i = 0; i < count; i++)
        choice.parents[i] = index_of(&nodes, graph->nodes.items[i].parent_id);
    nodes.by_self = keep_largest(&choice, self_of, UP_TO_BY_SELF);
    for (size_t i = 0; i < wanted_count; i++)
        keep(&choice, index_of(&nodes, wanted[i]), UP_TO_BY_TOTAL);
    keep_largest(&choice, memory_of, UP_TO_BY_MEMORY);
    keep_largest(&choice, total_of, UP_TO_BY_TOTAL);
    keep_rest(&choice);
    arrange(&choice);
    while (nodes.ranked_count < count &&
           nodes.places[nodes.by_self[nodes.ranked_count].row] != NONE)
        nodes.ranked_count++;
    return nodes;
}

struct held_node *run_nodes_find(const struct run_nodes *nodes, const char *id)
{
    uint32_t index = index_of(nodes, id);

    return index == NONE || nodes->places[index] == NONE ? NULL
                                                         : &nodes->held.items[nodes->places[index]];
}

static void put_text(struct arena *arena, struct json_writer *w, const char *key, const char *text)
{
    if (text)
        jw_text(w, key, run_view_name(arena, text));
}

static void put_figure(struct json_writer *w, const char *key, struct maybe figure)
{
    if (figure.is_set)
        jw_u64(w, key, figure.value);
}

static void put_clocks(struct arena *arena, struct packet_timings timings, struct json_writer *w)
{
    if (timings.count == 0)
        return;
    jw_array(w, "clocks");
    for (uint32_t i = 0; i < MIN(timings.count, MOST_CLOCKS); i++) {
        jw_object(w, NULL);
        put_text(arena, w, "device", timings.items[i].device);
        put_text(arena, w, "clock", timings.items[i].clock_id);
        jw_u64(w, "busy", timings.items[i].busy_ns);
        jw_end(w);
    }
    jw_end(w);
    jw_u64(w, "clockCount", timings.count);
}

static void put_node(struct arena *arena, const struct held_node *held, struct json_writer *w)
{
    const struct packet_node *node = held->node;
    bool is_timed = node->kind != PACKET_TENSOR;

    jw_object(w, NULL);
    put_text(arena, w, "id", node->id);
    put_text(arena, w, "name", node->name);
    jw_text(w, "kind", packet_node_kinds[node->kind]);
    put_figure(w, "up", (struct maybe){held->parent, held->parent != NONE});
    put_text(arena, w, "lostParent", held->parent == NONE ? node->parent_id : NULL);
    put_figure(w, "leftOut", (struct maybe){held->children_left_out, held->children_left_out > 0});
    put_figure(w, "start", (struct maybe){node->start_ns, is_timed});
    put_figure(w, "self", (struct maybe){node->self_ns, is_timed});
    put_figure(w, "total", (struct maybe){node->total_ns, is_timed});
    put_clocks(arena, node->timings, w);
    put_text(arena, w, "shape", node->dtype ? run_view_shape(arena, node->shape) : NULL);
    put_text(arena, w, "dtype", node->dtype);
    put_text(arena, w, "device", node->device);
    put_figure(w, "allocated", node->allocated_bytes);
    put_figure(w, "peak", node->peak_live_bytes);
    put_figure(w, "residual", node->residual_bytes);
    put_figure(w, "dense", node->dense_bytes);
    jw_end(w);
}

/* A call from a parent to its child is in the nodes already. */
static void put_edges(const struct run_nodes *nodes, struct json_writer *w)
{
    uint32_t count = 0;

    jw_array(w, "edges");
    for (uint32_t i = 0; i < nodes->graph->edges.count; i++) {
        const struct packet_edge *edge = &nodes->graph->edges.items[i];
        const struct held_node *from = run_nodes_find(nodes, edge->from),
                               *to = from ? run_nodes_find(nodes, edge->to) : NULL;

        if (!to || (edge->kind == RUN_CALL && to->parent == from - nodes->held.items) ||
            count++ >= MOST_EDGES)
            continue;
        jw_array(w, NULL);
        jw_int(w, NULL, from - nodes->held.items);
        jw_int(w, NULL, to - nodes->held.items);
        jw_text(w, NULL, run_edge_kinds[edge->kind]);
        jw_end(w);
    }
    jw_end(w);
    jw_u64(w, "edgesLeftOut", run_subtract(count, MOST_EDGES));
}

void run_nodes_write(struct arena *arena, const struct run_nodes *nodes, struct json_writer *w)
{
    if (!nodes->graph) {
        jw_null(w, "graph");
        return;
    }
    jw_object(w, "graph");
    jw_u64(w, "nodeCount", nodes->graph->nodes.count);
    jw_array(w, "nodes");
    for (uint32_t i = 0; i < nodes->held.count; i++)
        put_node(arena, &nodes->held.items[i], w);
    jw_end(w);
    put_edges(nodes, w);
    jw_end(w);
}
