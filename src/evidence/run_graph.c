/* The graph of a trusted capture: what each span costs, and the rankings. There every span is
 * closed, and holds its children, ops and memory events. */
#include "evidence/derivation.h"

#define RANKED 8

/* The first rows by two figures, descending. Of equals, the one offered first leads. */
struct ranking {
    struct {
        uint64_t figure, second;
        uint32_t row;
    } places[RANKED + 1];
    uint32_t count;
};

static void offer(struct ranking *r, uint32_t row, uint64_t figure, uint64_t second)
{
    uint32_t at = r->count;

    for (; at > 0 && (figure != r->places[at - 1].figure ? figure > r->places[at - 1].figure
                                                         : second > r->places[at - 1].second);
         at--)
        r->places[at] = r->places[at - 1];
    r->places[at].figure = figure;
    r->places[at].second = second;
    r->places[at].row = row;
    r->count = MIN(r->count + 1, RANKED);
}

static uint64_t overlap(const struct run_span *window, uint64_t start_ns, uint64_t end_ns)
{
    return run_subtract(MIN(end_ns, run_span_end(window)), MAX(start_ns, window->start_ns));
}

static void find_self_time(const struct derivation *d, uint32_t index, struct keyed *inner,
                           struct span_cost *cost)
{
    const struct run_trace *run = d->run;
    const struct run_span *span = &run->spans.items[index],
                          *window = &run->spans.items[d->measured];
    uint32_t children = groups_size(&d->children, index),
             count = children + groups_size(&d->ops, index);
    uint64_t until_ns = 0;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = i < children ? d->children.members[d->children.first[index] + i]
                                    : d->ops.members[d->ops.first[index] + i - children];

        inner[i] = i < children
                       ? (struct keyed){run->spans.items[row].start_ns, row}
                       : (struct keyed){run->ops.items[row].timestamp_ns, run->spans.count + row};
    }
    keyed_sort(d->scratch, inner, count);
    cost->self_ns = span->duration_ns;
    cost->overlap_self_ns = overlap(window, span->start_ns, run_span_end(span));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = inner[i].row;
        uint64_t start_ns = MAX(until_ns, inner[i].key);
        uint64_t end_ns =
            run_add(inner[i].key, row < run->spans.count
                                      ? run->spans.items[row].duration_ns
                                      : run->ops.items[row - run->spans.count].duration_ns);

        cost->self_ns = run_subtract(cost->self_ns, run_subtract(end_ns, start_ns));
        cost->overlap_self_ns =
            run_subtract(cost->overlap_self_ns, overlap(window, start_ns, end_ns));
        until_ns = MAX(until_ns, end_ns);
    }
}

static struct span_cost *find_costs(const struct derivation *d)
{
    const struct run_trace *run = d->run;
    struct span_cost *costs = NEW_ARRAY(d->scratch, struct span_cost, run->spans.count);
    size_t most = 0;

    for (uint32_t i = 0; i < run->spans.count; i++)
        most = MAX(most, (size_t)groups_size(&d->children, i) + groups_size(&d->ops, i));
    struct keyed *inner = NEW_ARRAY(d->scratch, struct keyed, most);
    for (uint32_t i = 0; i < run->spans.count; i++)
        find_self_time(d, i, inner, &costs[i]);
    for (uint32_t i = 0; i < d->storages.count; i++) {
        const struct run_memory *alloc = &run->memory.items[d->storages.items[i].alloc];
        struct span_cost *cost = &costs[run_find_span(run, alloc->span_id)];

        cost->allocated_bytes = run_add(cost->allocated_bytes, alloc->bytes);
        cost->knows_allocated = true;
    }
    for (uint32_t i = d->descent_count; i-- > 0;) {
        uint32_t span = d->descent[i];

        costs[span].knows_allocated |=
            run->memory.count && run->provenance.contract.logical_memory == RUN_COVERS_ALL;
        costs[span].knows_peak |= costs[span].knows_allocated;
        if (d->parent[span] != NONE)
            costs[d->parent[span]].knows_peak |= costs[span].knows_peak;
    }
    return costs;
}

static bool is_op_node(const struct run_span *span)
{
    return span->kind == RUN_OP && span->parent_id != NONE;
}

static void rank_host(struct derivation *d, const struct span_cost *costs)
{
    const struct run_trace *run = d->run;
    const struct run_span *window = &run->spans.items[d->measured];
    bool *is_ancestor = NEW_ARRAY(d->scratch, bool, run->spans.count);
    struct ranking ranking = {0};

    for (uint32_t span = d->parent[d->measured]; span != NONE; span = d->parent[span])
        is_ancestor[span] = true;
    for (uint32_t i = 0; i < run->spans.count; i++) {
        const struct run_span *span = &run->spans.items[i];

        if (!is_op_node(span) && !is_ancestor[i] &&
            overlap(window, span->start_ns, run_span_end(span)))
            offer(&ranking, i, costs[i].overlap_self_ns, costs[i].self_ns);
    }
    for (uint32_t i = 0; i < ranking.count; i++) {
        uint32_t row = ranking.places[i].row;
        const struct run_span *span = &run->spans.items[row];

        *VEC_PUSH(d->arena, &d->packet->graph->slowest_host) =
            (struct packet_host_span){run_text(run, span->id),
                                      run_text(run, span->name),
                                      !d->in_measured[row],
                                      costs[row].self_ns,
                                      costs[row].overlap_self_ns,
                                      span->duration_ns,
                                      overlap(window, span->start_ns, run_span_end(span))};
    }
}

static void rank_device(struct derivation *d)
{
    const struct run_trace *run = d->run;
    const struct packet_busy *all = d->packet->timing.spans.items;
    struct ranking ranking = {0};

    for (uint32_t span = 0; span < run->spans.count; span++) {
        struct packet_timings timings = derived_timings(d, span);

        for (uint32_t i = 0; d->in_measured[span] && i < timings.count; i++)
            offer(&ranking, d->first_busy[span] + i, timings.items[i].busy_ns, 0);
    }
    for (uint32_t i = 0; i < ranking.count; i++) {
        const struct packet_busy *busy = &all[ranking.places[i].row];
        uint32_t span = run_find_span(run, strings_find(&run->texts, slice_of(busy->span_id)));

        *VEC_PUSH(d->arena, &d->packet->graph->slowest_device) =
            (struct packet_device_span){busy->span_id, run_text(run, run->spans.items[span].name),
                                        busy->device, busy->clock_id, busy->busy_ns};
    }
}

/* Also finds the peaks that the parts need. */
static void rank_memory(struct derivation *d, struct span_cost *costs)
{
    const struct run_trace *run = d->run;
    bool *is_ranked = NEW_ARRAY(d->scratch, bool, run->spans.count);
    bool has_peaks = d->packet->parts & (PACKET_NODES | PACKET_HEAVIEST);
    struct ranking ranking = {0};

    for (uint32_t i = 0; i < run->spans.count; i++)
        if (d->in_measured[i] && costs[i].knows_allocated && !is_op_node(&run->spans.items[i]))
            offer(&ranking, i, costs[i].allocated_bytes, 0);
    for (uint32_t i = 0; i < ranking.count; i++)
        is_ranked[ranking.places[i].row] = true;
    if (has_peaks)
        derive_span_peaks(d, d->packet->parts & PACKET_NODES ? NULL : is_ranked, costs);
    for (uint32_t i = 0; i < ranking.count; i++) {
        uint32_t row = ranking.places[i].row;

        *VEC_PUSH(d->arena, &d->packet->graph->heaviest) =
            (struct packet_heavy_span){run_text(run, run->spans.items[row].id),
                                       run_text(run, run->spans.items[row].name),
                                       costs[row].allocated_bytes,
                                       {costs[row].peak_live_bytes, has_peaks}};
    }
}

static bool names_tensor_node(const struct derivation *d, const char *id)
{
    uint32_t tensor = text_starts(id, "tensor/")
                          ? strings_find(&d->run->texts, slice_of(id + strlen("tensor/")))
                          : NONE;

    return tensor != NONE && d->is_tensor[tensor];
}

static bool names_op_node(const struct derivation *d, const char *id, struct buffer *scratch)
{
    const char *slash = strrchr(id, '/');
    struct slice before = slice_between(id, slash ? slash : id);

    if (!slash || !slice_ends(before, "/op"))
        return false;
    before.size -= strlen("/op");
    uint32_t span = run_find_span(d->run, strings_find(&d->run->texts, before));
    int64_t index = slice_integer(slice_of(slash + 1));
    return span != NONE && index >= 0 && index < groups_size(&d->ops, span) &&
           strcmp(id, derived_op_id(d, d->ops.members[d->ops.first[span] + index], scratch)) == 0;
}

/* An id that two nodes would have, or NULL. */
static const char *find_clash(const struct derivation *d)
{
    struct buffer scratch = {.arena = d->scratch};

    for (uint32_t span = 0; span < d->run->spans.count; span++) {
        const char *id = run_text(d->run, d->run->spans.items[span].id);

        if (names_tensor_node(d, id) || names_op_node(d, id, &scratch))
            return id;
        if (!text_starts(id, "tensor"))
            continue;
        for (uint32_t at = d->ops.first[span]; at < d->ops.first[span + 1]; at++)
            if (names_tensor_node(d, derived_op_id(d, d->ops.members[at], &scratch)))
                return buffer_text(&scratch);
    }
    return NULL;
}

static void copy_events(struct derivation *d, struct packet_graph *graph)
{
    const struct run_trace *run = d->run;

    for (uint32_t i = 0; i < run->tensors.count; i++) {
        const struct run_tensor *t = &run->tensors.items[i];

        *VEC_PUSH(d->arena, &graph->tensors) = (struct packet_tensor){run_text(run, t->span_id),
                                                                      run_text(run, t->tensor_id),
                                                                      run_text(run, t->label),
                                                                      run_text(run, t->dtype),
                                                                      run_text(run, t->device),
                                                                      run->shapes.items[t->shape],
                                                                      t->requires_grad,
                                                                      t->category,
                                                                      t->dense_bytes};
    }
    for (uint32_t i = 0; i < run->gradients.count; i++) {
        const struct run_gradient *g = &run->gradients.items[i];

        *VEC_PUSH(d->arena, &graph->gradients) = (struct packet_gradient){
            run_text(run, g->root), run_text(run, g->key), g->state, g->norm};
    }
}

bool derive_graph(struct derivation *d, const char **clash)
{
    const struct run_trace *run = d->run;

    *clash = find_clash(d);
    if (*clash)
        return false;
    struct packet_graph *graph = d->packet->graph = NEW(d->arena, struct packet_graph);
    struct span_cost *costs = find_costs(d);

    graph->entrypoint = run->provenance.entrypoint;
    graph->outer_wall_time_ns = run->spans.items[d->measured].duration_ns;
    graph->node_count = (uint64_t)run->spans.count + run->ops.count + d->tensor_count;
    rank_host(d, costs);
    rank_device(d);
    if (run->memory.count)
        rank_memory(d, costs);
    if (d->packet->parts & PACKET_NODES)
        derive_nodes(d, costs);
    if (d->packet->parts & PACKET_EVENTS)
        copy_events(d, graph);
    return true;
}
