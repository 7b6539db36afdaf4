/* The query kinds that are filtered and paged. */
#include "sections/packet_parts.h"

struct pager {
    struct json_writer *w;
    const struct packet_selection *selection;
    uint64_t total, matched, displayed;
};

static struct pager begin_page(struct json_writer *w, const struct packet_query *query)
{
    jw_object(w, "result");
    jw_array(w, "rows");
    return (struct pager){.w = w, .selection = &query->selection};
}

static bool matches(const struct packet_selection *selection, const char *label)
{
    return selection->label
               ? strcmp(label, selection->label) == 0
               : !selection->label_prefix || text_starts(label, selection->label_prefix);
}

/* Counts a row, and says whether to write it. `other` is a second label, or NULL. */
static bool shows(struct pager *p, const char *label, const char *other)
{
    p->total++;
    if (!matches(p->selection, label) && !(other && matches(p->selection, other)))
        return false;
    if (p->matched++ < p->selection->offset ||
        (!p->selection->is_all && p->displayed == p->selection->limit))
        return false;
    p->displayed++;
    return true;
}

/* Leaves the result open. */
static void end_rows(const struct pager *p)
{
    uint64_t next = p->selection->offset + p->displayed;

    jw_end(p->w);
    jw_u64(p->w, "total", p->total);
    jw_u64(p->w, "matched", p->matched);
    jw_u64(p->w, "displayed", p->displayed);
    jw_u64(p->w, "offset", p->selection->offset);
    put_nullable(p->w, "next_offset", (struct maybe){next, next < p->matched});
    jw_bool(p->w, "truncated", p->displayed < p->matched);
}

/* A labelled tensor is not found by its id. */
static const char *tensor_label(const struct packet_tensor *tensor)
{
    return tensor->label ? tensor->label : tensor->tensor_id;
}

static const char *gradient_label(struct arena *arena, const struct packet_gradient *gradient)
{
    return text_format(arena, "%s/%s", gradient->root, gradient->key);
}

struct census {
    struct arena *arena;
    VEC(struct slice) labels;
};

static void observe(struct census *c, const char *label)
{
    *VEC_PUSH(c->arena, &c->labels) = slice_of(label);
}

/* Writes a row for each distinct label observed, and forgets them. */
static void put_labels(struct pager *p, const char *kind, struct census *c)
{
    uint32_t count = c->labels.count;
    struct keyed *order = NEW_ARRAY(c->arena, struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i].key = i;
    run_sort_by_text(c->arena, c->labels.items, order, count);
    for (uint32_t i = 0, end; i < count; i = end) {
        const char *label = c->labels.items[order[i].key].at;

        for (end = i + 1;
             end < count && run_compare(label, c->labels.items[order[end].key].at) == 0;)
            end++;
        if (!shows(p, label, NULL))
            continue;
        jw_object(p->w, NULL);
        jw_text(p->w, "kind", kind);
        jw_text(p->w, "label", label);
        jw_u64(p->w, "events", end - i);
        jw_end(p->w);
    }
    c->labels.count = 0;
}

void query_labels(struct json_writer *w, const struct packet_query *query)
{
    static const struct packet_graph nothing;
    const struct packet *packet = query->source->packet;
    const struct packet_graph *graph = packet->graph ? packet->graph : &nothing;
    struct census c = {.arena = query->source->arena};
    struct pager p = begin_page(w, query);

    for (uint32_t i = 0; i < graph->nodes.count; i++)
        observe(&c, graph->nodes.items[i].name);
    put_labels(&p, "spans", &c);
    for (uint32_t i = 0; i < graph->tensors.count; i++)
        observe(&c, tensor_label(&graph->tensors.items[i]));
    put_labels(&p, "tensors", &c);
    for (uint32_t i = 0; i < packet->stats.count; i++)
        observe(&c, packet->stats.items[i].label);
    put_labels(&p, "tensor-stats", &c);
    for (uint32_t i = 0; i < graph->gradients.count; i++)
        observe(&c, gradient_label(c.arena, &graph->gradients.items[i]));
    put_labels(&p, "gradients", &c);
    end_rows(&p);
    jw_end(w);
}

void query_spans(struct json_writer *w, const struct packet_query *query)
{
    const struct packet_graph *graph = query->source->packet->graph;
    bool has_edges = selects_everything(&query->selection);
    struct pager p = begin_page(w, query);

    for (uint32_t i = 0; i < graph->nodes.count; i++)
        if (shows(&p, graph->nodes.items[i].name, NULL))
            put_node(w, &graph->nodes.items[i]);
    end_rows(&p);
    if (has_edges)
        put_edges(w, graph);
    else
        jw_null(w, "edges");
    jw_text(w, "edges_reason", has_edges ? NULL : "edges come only with --all and no label filter");
    jw_end(w);
}

void query_tensors(struct json_writer *w, const struct packet_query *query)
{
    const struct packet_graph *graph = query->source->packet->graph;
    struct pager p = begin_page(w, query);

    for (uint32_t i = 0; i < graph->tensors.count; i++)
        if (shows(&p, tensor_label(&graph->tensors.items[i]), NULL))
            put_tensor(w, &graph->tensors.items[i]);
    end_rows(&p);
    jw_end(w);
}

void query_stats(struct json_writer *w, const struct packet_query *query)
{
    const struct packet *packet = query->source->packet;
    struct pager p = begin_page(w, query);

    for (uint32_t i = 0; i < packet->stats.count; i++)
        if (shows(&p, packet->stats.items[i].label, NULL))
            put_stats(w, &packet->stats.items[i]);
    end_rows(&p);
    jw_end(w);
}

void query_gradients(struct json_writer *w, const struct packet_query *query)
{
    const struct packet_graph *graph = query->source->packet->graph;
    struct pager p = begin_page(w, query);

    for (uint32_t i = 0; i < graph->gradients.count; i++) {
        const struct packet_gradient *gradient = &graph->gradients.items[i];

        if (shows(&p, gradient->key, gradient_label(query->source->arena, gradient)))
            put_gradient(w, gradient);
    }
    end_rows(&p);
    jw_end(w);
}
