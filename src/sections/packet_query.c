/* The table of query kinds, and those whose result is no page. */
#include "sections/nsight.h"
#include "sections/packet_parts.h"

#define HEAVIEST_OPS 50

static const struct packet_graph *begin_ranking(struct json_writer *w,
                                                const struct packet_query *query)
{
    const struct packet_graph *graph = query->source->packet->graph;

    jw_object(w, "result");
    jw_text(w, "entrypoint", graph->entrypoint);
    return graph;
}

static void query_slowest_host(struct json_writer *w, const struct packet_query *query)
{
    put_slowest_host(w, begin_ranking(w, query));
    jw_end(w);
}

static void query_slowest_device(struct json_writer *w, const struct packet_query *query)
{
    put_slowest_device(w, begin_ranking(w, query));
    jw_end(w);
}

static bool is_heavier(const struct packet_node *a, const struct packet_node *b)
{
    return a->allocated_bytes.value != b->allocated_bytes.value
               ? a->allocated_bytes.value > b->allocated_bytes.value
               : run_compare(a->id, b->id) < 0;
}

static void query_heaviest(struct json_writer *w, const struct packet_query *query)
{
    const struct packet_graph *graph = begin_ranking(w, query);
    const struct packet_node *places[HEAVIEST_OPS + 1];
    uint32_t count = 0;

    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const struct packet_node *node = &graph->nodes.items[i];
        uint32_t at = count;

        if (node->kind != PACKET_OP || !node->allocated_bytes.is_set)
            continue;
        for (; at > 0 && is_heavier(node, places[at - 1]); at--)
            places[at] = places[at - 1];
        places[at] = node;
        count += count < HEAVIEST_OPS;
    }
    put_heaviest(w, graph);
    jw_array(w, "heaviest_ops");
    for (uint32_t i = 0; i < count; i++)
        put_node(w, places[i]);
    jw_end(w);
    jw_end(w);
}

static void query_memory(struct json_writer *w, const struct packet_query *query)
{
    put_memory(w, "result", query->source->packet);
}

static void query_capabilities(struct json_writer *w, const struct packet_query *query)
{
    put_capabilities(w, "result", query->source->packet);
}

static const struct nsight_query *gpu_of(const struct packet_query *query)
{
    const struct packet *packet = query->source->packet;
    const struct capability *a = &packet->capabilities[RUN_CAN_GPU_CORRELATION],
                            *b = &packet->capabilities[RUN_CAN_PROVENANCE_BINDING];
    struct nsight_query *gpu = NEW(query->source->arena, struct nsight_query);

    *gpu = (struct nsight_query){query->source->arena,
                                 packet->gpu,
                                 {level_names[a->level], a->source, a->reason},
                                 {level_names[b->level], b->source, b->reason}};
    return gpu;
}

static void query_gpu_status(struct json_writer *w, const struct packet_query *query)
{
    nsight_query_status(w, "result", gpu_of(query));
}

static void query_gpu_correlation(struct json_writer *w, const struct packet_query *query)
{
    nsight_query_correlation(w, "result", gpu_of(query));
}

static void query_gpu_phases(struct json_writer *w, const struct packet_query *query)
{
    nsight_query_phases(w, "result", gpu_of(query));
}

static void query_gpu_kernels(struct json_writer *w, const struct packet_query *query)
{
    nsight_query_kernels(w, "result", gpu_of(query));
}

static void query_gpu_gaps(struct json_writer *w, const struct packet_query *query)
{
    nsight_query_gaps(w, "result", gpu_of(query));
}

const struct packet_kind packet_kinds[] = {
    {"labels", PACKET_NODES | PACKET_EVENTS, .is_paged = true, .write = query_labels},
    {"slowest-host", .needs_graph = true, .write = query_slowest_host},
    {"slowest-device", .needs_graph = true, .write = query_slowest_device},
    {"activations", PACKET_OPERATIONS, .write = query_activations},
    {"heaviest", PACKET_NODES, .needs_graph = true, .write = query_heaviest},
    {"memory", PACKET_MEMORY, .write = query_memory},
    {"spans", PACKET_NODES, .is_paged = true, .needs_graph = true, .write = query_spans},
    {"tensors", PACKET_EVENTS, .is_paged = true, .needs_graph = true, .write = query_tensors},
    {"tensor-stats", PACKET_EVENTS, .is_paged = true, .write = query_stats},
    {"gradients", PACKET_EVENTS, .is_paged = true, .needs_graph = true, .write = query_gradients},
    {"capabilities", .write = query_capabilities},
    {"gpu-status", .write = query_gpu_status},
    {"gpu-correlation", .write = query_gpu_correlation},
    {"gpu-phases", .write = query_gpu_phases},
    {"gpu-kernels", .write = query_gpu_kernels},
    {"gpu-attribution-gaps", .write = query_gpu_gaps},
    {0},
};

const struct packet_kind *packet_kind_find(const char *name)
{
    for (const struct packet_kind *kind = packet_kinds; kind->name; kind++)
        if (strcmp(kind->name, name) == 0)
            return kind;
    return NULL;
}

unsigned packet_query_parts(const struct packet_query *query)
{
    bool has_edges = query->kind->write == query_spans && selects_everything(&query->selection);

    return query->kind->parts | (has_edges ? PACKET_EDGES : 0);
}

void packet_write_query(struct json_writer *w, const struct packet_query *query)
{
    jw_object(w, NULL);
    put_envelope(w, PACKET_QUERY_SCHEMA, query->source);
    jw_text(w, "kind", query->kind->name);
    jw_object(w, "filter");
    jw_text(w, "label", query->selection.label);
    jw_text(w, "label_prefix", query->selection.label_prefix);
    jw_end(w);
    query->kind->write(w, query);
    jw_end(w);
}
