/* The nodes and edges of a trusted capture's graph. */
#include "evidence/derivation.h"

struct link {
    uint32_t from, to; /* nodes */
    enum run_edge_kind kind;
    bool is_explicit;
    const char *label;
    uint64_t host_duration_ns;
};

struct linker {
    struct derivation *d;
    const uint32_t *tensor_node; /* by text */
    VEC(struct link) links;
};

static void add_span_nodes(struct derivation *d, const struct span_cost *costs)
{
    const struct run_trace *run = d->run;

    for (uint32_t i = 0; i < run->spans.count; i++) {
        const struct run_span *span = &run->spans.items[i];

        *VEC_PUSH(d->arena, &d->packet->graph->nodes) = (struct packet_node){
            .id = run_text(run, span->id),
            .parent_id = run_text(run, span->parent_id),
            .name = run_text(run, span->name),
            .kind = span->parent_id == NONE ? PACKET_ROOT : (enum packet_node_kind)span->kind,
            .start_ns = span->start_ns,
            .self_ns = costs[i].self_ns,
            .total_ns = span->duration_ns,
            .timings = derived_timings(d, i),
            .allocated_bytes = {costs[i].allocated_bytes, costs[i].knows_allocated},
            .peak_live_bytes = {costs[i].peak_live_bytes, costs[i].knows_peak},
            .residual_bytes = {costs[i].residual_bytes, costs[i].knows_peak},
        };
    }
}

static void add_op_nodes(struct derivation *d)
{
    const struct run_trace *run = d->run;
    struct packet_graph *graph = d->packet->graph;
    struct buffer id = {.arena = d->scratch};

    for (uint32_t i = 0; i < run->ops.count; i++) {
        const struct run_op *op = &run->ops.items[i];

        *VEC_PUSH(d->arena, &graph->nodes) = (struct packet_node){
            .id = text_copy(d->arena, slice_of(derived_op_id(d, i, &id))),
            .parent_id = run_text(run, op->span_id),
            .name = run_text(run, op->name),
            .dtype = run_text(run, op->dtype),
            .device = run_text(run, op->device),
            .kind = PACKET_OP,
            .start_ns = op->timestamp_ns,
            .self_ns = op->duration_ns,
            .total_ns = op->duration_ns,
            .shape = run->shapes.items[op->shape],
            .dense_bytes = op->output_dense_bytes,
        };
    }
    for (uint32_t i = 0; i < d->storages.count; i++) {
        const struct storage *storage = &d->storages.items[i];

        if (storage->named_op == NONE)
            continue;
        struct maybe *bytes =
            &graph->nodes.items[run->spans.count + storage->named_op].allocated_bytes;
        *bytes = SOME(run_add(bytes->value, run->memory.items[storage->alloc].bytes));
    }
}

/* Returns the node of each tensor id. */
static const uint32_t *add_tensor_nodes(struct derivation *d)
{
    const struct run_trace *run = d->run;
    struct packet_graph *graph = d->packet->graph;
    struct keyed *order = NEW_ARRAY(d->scratch, struct keyed, d->tensor_count);
    uint32_t *node_of = NEW_ARRAY(d->scratch, uint32_t, run->texts.count), count = 0;
    bool *is_labelled = NEW_ARRAY(d->scratch, bool, run->texts.count);

    for (uint32_t id = 0; id < run->texts.count; id++)
        if (d->is_tensor[id])
            order[count++].key = id;
    run_sort_by_text(d->scratch, run->texts.items, order, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *id = run_text(run, (uint32_t)order[i].key);

        node_of[order[i].key] = graph->nodes.count;
        *VEC_PUSH(d->arena, &graph->nodes) = (struct packet_node){
            .id = text_format(d->arena, "tensor/%s", id), .name = id, .kind = PACKET_TENSOR};
    }
    for (uint32_t i = 0; i < run->tensors.count; i++) {
        const struct run_tensor *tensor = &run->tensors.items[i];
        struct packet_node *node = &graph->nodes.items[node_of[tensor->tensor_id]];

        /* The first event with a label describes the tensor, or else the first of all. */
        if (is_labelled[tensor->tensor_id] || (node->parent_id && tensor->label == NONE))
            continue;
        is_labelled[tensor->tensor_id] = tensor->label != NONE;
        node->parent_id = run_text(run, tensor->span_id);
        node->name = tensor->label == NONE ? node->name : run_text(run, tensor->label);
        node->dtype = run_text(run, tensor->dtype);
        node->device = run_text(run, tensor->device);
        node->shape = run->shapes.items[tensor->shape];
        node->dense_bytes = tensor->dense_bytes;
    }
    return node_of;
}

static void add_link(struct linker *l, struct link link)
{
    *VEC_PUSH(l->d->scratch, &l->links) = link;
}

static void gather_links(struct linker *l)
{
    const struct run_trace *run = l->d->run;

    for (uint32_t i = 0; i < run->edges.count; i++) {
        const struct run_edge *edge = &run->edges.items[i];
        const uint32_t *node_of = edge->kind == RUN_CALL ? run->span_of_text.items : l->tensor_node;

        add_link(l, (struct link){node_of[edge->from], node_of[edge->to], edge->kind, true, NULL,
                                  edge->host_duration_ns});
    }
    for (uint32_t i = 0; i < run->spans.count; i++)
        if (l->d->parent[i] != NONE && run->spans.items[i].kind != RUN_OP)
            add_link(l, (struct link){l->d->parent[i], i, RUN_CALL, false, NULL,
                                      run->spans.items[i].duration_ns});
    for (uint32_t i = 0; i < run->ops.count; i++) {
        const struct run_op *op = &run->ops.items[i];
        uint32_t node = run->spans.count + i;

        add_link(l, (struct link){run_find_span(run, op->span_id), node, RUN_CALL, false,
                                  run_text(run, op->name), op->duration_ns});
        for (uint32_t at = op->inputs.first; at < op->inputs.first + op->inputs.count; at++)
            add_link(l, (struct link){l->tensor_node[run->inputs.items[at]], node, RUN_DATA, false,
                                      "input", 0});
        if (op->output != NONE)
            add_link(l,
                     (struct link){node, l->tensor_node[op->output], RUN_DATA, false, "output", 0});
    }
}

/* Each node's position in the order of ids. */
static const uint32_t *rank_nodes(struct arena *arena, const struct packet_graph *graph)
{
    uint32_t count = graph->nodes.count, *rank = NEW_ARRAY(arena, uint32_t, count);
    struct slice *ids = NEW_ARRAY(arena, struct slice, count);
    struct keyed *order = NEW_ARRAY(arena, struct keyed, count);

    for (uint32_t i = 0; i < count; i++) {
        ids[i] = slice_of(graph->nodes.items[i].id);
        order[i].key = i;
    }
    run_sort_by_text(arena, ids, order, count);
    for (uint32_t i = 0; i < count; i++)
        rank[order[i].key] = i;
    return rank;
}

/* The two ends of an edge settle its kind, so they are enough to sort by. */
static void add_edges(struct derivation *d, const uint32_t *tensor_node)
{
    struct packet_graph *graph = d->packet->graph;
    struct linker l = {.d = d, .tensor_node = tensor_node};
    const uint32_t *rank = rank_nodes(d->scratch, graph);

    gather_links(&l);
    struct keyed *order = NEW_ARRAY(d->scratch, struct keyed, l.links.count);
    for (uint32_t i = 0; i < l.links.count; i++)
        order[i] = (struct keyed){
            (uint64_t)rank[l.links.items[i].from] << 32 | rank[l.links.items[i].to], i};
    keyed_sort(d->scratch, order, l.links.count);
    for (uint32_t i = 0; i < l.links.count; i++) {
        const struct link *link = &l.links.items[order[i].row];

        if (link->is_explicit || i == 0 || order[i - 1].key != order[i].key)
            *VEC_PUSH(d->arena, &graph->edges) = (struct packet_edge){
                link->kind, graph->nodes.items[link->from].id, graph->nodes.items[link->to].id,
                link->label, link->host_duration_ns};
    }
}

void derive_nodes(struct derivation *d, const struct span_cost *costs)
{
    VEC_RESERVE(d->arena, &d->packet->graph->nodes, d->packet->graph->node_count);
    add_span_nodes(d, costs);
    add_op_nodes(d);
    const uint32_t *tensor_node = add_tensor_nodes(d);
    if (d->packet->parts & PACKET_EDGES)
        add_edges(d, tensor_node);
}
