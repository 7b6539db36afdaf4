#include <math.h>

#include "evidence/packet_json.h"

static struct packet_node restore_node(struct json_value row)
{
    const char *kind = text_in(row, "kind");
    struct packet_node node = {
        .id = text_in(row, "id"),
        .parent_id = any_text_in(row, "parent_id"),
        .name = text_in(row, "name"),
        .dtype = any_text_in(row, "dtype"),
        .device = any_text_in(row, "device"),
        .start_ns = number_in(row, "start_ns"),
        .self_ns = number_in(row, "host_self_time_ns"),
        .total_ns = number_in(row, "host_total_time_ns"),
        .timings = restore_node_timings(row),
        .shape = restore_shape(row),
        .allocated_bytes = restore_maybe(row, "allocated_bytes"),
        .peak_live_bytes = restore_maybe(row, "peak_live_bytes"),
        .residual_bytes = restore_maybe(row, "residual_bytes"),
        .dense_bytes = restore_maybe(row, "dense_bytes"),
    };

    while (node.kind < PACKET_OTHER && strcmp(kind, packet_node_kinds[node.kind]) != 0)
        node.kind++;
    return node;
}

static struct packet_edge restore_edge(struct json_value row)
{
    enum run_edge_kind kind = choice_in(row, "kind", run_edge_kinds);
    bool is_call = kind == RUN_CALL;

    return (struct packet_edge){
        .kind = kind,
        .from = text_in(row, is_call ? "from_span" : "from_tensor"),
        .to = text_in(row, is_call ? "to_span" : "to_tensor"),
        .label = any_text_in(row, "label"),
        .host_duration_ns = is_call ? number_in(row, "host_duration_ns") : 0,
    };
}

static struct packet_tensor restore_tensor(struct json_value row)
{
    return (struct packet_tensor){
        .span_id = text_in(row, "span_id"),
        .tensor_id = text_in(row, "tensor_id"),
        .label = any_text_in(row, "label"),
        .dtype = text_in(row, "dtype"),
        .device = text_in(row, "device"),
        .shape = restore_shape(row),
        .requires_grad = jv_flag(jv_member(row, "requires_grad")),
        .category = choice_in(row, "category", run_categories),
        .dense_bytes = restore_maybe(row, "dense_bytes"),
    };
}

static struct packet_gradient restore_gradient(struct json_value row)
{
    struct json_value norm = jv_member(row, "norm");

    return (struct packet_gradient){text_in(row, "root"), text_in(row, "key"),
                                    choice_in(row, "state", run_states),
                                    norm.at ? jv_real(norm) : NAN};
}

static struct packet_host_span restore_host_span(struct json_value row)
{
    static const char *const scopes[] = {"measured_subtree", "concurrent_overlap", NULL};

    return (struct packet_host_span){
        .id = text_in(row, "id"),
        .name = text_in(row, "name"),
        .is_concurrent = choice_in(row, "scope", scopes),
        .self_ns = number_in(row, "host_self_time_ns"),
        .overlap_self_ns = number_in(row, "measured_overlap_self_time_ns"),
        .full_ns = number_in(row, "full_duration_ns"),
        .overlap_ns = number_in(row, "measured_overlap_duration_ns"),
    };
}

static void restore_summary(struct json_value object, struct packet_graph *graph)
{
    struct arena *arena = object.parser->arena;

    graph->entrypoint = text_in(object, "entrypoint");
    graph->outer_wall_time_ns = number_in(object, "outer_wall_time_ns");
    JV_EACH (row, jv_member(object, "slowest_host_spans"))
        *VEC_PUSH(arena, &graph->slowest_host) = restore_host_span(row);
    JV_EACH (row, jv_member(object, "slowest_device_spans"))
        *VEC_PUSH(arena, &graph->slowest_device) = (struct packet_device_span){
            text_in(row, "id"), text_in(row, "name"), text_in(row, "device"),
            text_in(row, "clock_id"), number_in(row, "device_busy_ns")};
    JV_EACH (row, jv_member(object, "heaviest_spans"))
        *VEC_PUSH(arena, &graph->heaviest) = (struct packet_heavy_span){
            text_in(row, "id"), text_in(row, "name"), number_in(row, "allocated_bytes"),
            restore_maybe(row, "peak_live_bytes")};
}

struct packet_graph *restore_graph(struct json_value object, unsigned parts)
{
    struct arena *arena = object.parser->arena;
    struct packet_graph *graph = NEW(arena, struct packet_graph);

    restore_summary(jv_member(object, "summary"), graph);
    JV_EACH (row, jv_member(object, "spans")) {
        graph->node_count++;
        if (parts & PACKET_NODES)
            *VEC_PUSH(arena, &graph->nodes) = restore_node(row);
    }
    if (parts & PACKET_EDGES)
        JV_EACH (row, jv_member(object, "edges"))
            *VEC_PUSH(arena, &graph->edges) = restore_edge(row);
    if (parts & PACKET_EVENTS) {
        JV_EACH (row, jv_member(object, "tensors"))
            *VEC_PUSH(arena, &graph->tensors) = restore_tensor(row);
        JV_EACH (row, jv_member(object, "gradients"))
            *VEC_PUSH(arena, &graph->gradients) = restore_gradient(row);
    }
    return graph;
}
