#include <math.h>

#include "sections/packet_parts.h"

void put_node(struct json_writer *w, const struct packet_node *node)
{
    jw_object(w, NULL);
    jw_text(w, "id", node->id);
    jw_text(w, "parent_id", node->parent_id);
    jw_text(w, "name", node->name);
    jw_text(w, "kind", packet_node_kinds[node->kind]);
    jw_u64(w, "start_ns", node->start_ns);
    jw_u64(w, "host_self_time_ns", node->self_ns);
    jw_u64(w, "host_total_time_ns", node->total_ns);
    if (node->timings.count) {
        jw_array(w, "device_timings");
        for (uint32_t i = 0; i < node->timings.count; i++) {
            jw_object(w, NULL);
            jw_text(w, "device", node->timings.items[i].device);
            jw_text(w, "clock_id", node->timings.items[i].clock_id);
            jw_u64(w, "busy_ns", node->timings.items[i].busy_ns);
            jw_end(w);
        }
        jw_end(w);
    }
    if (node->shape.rank)
        put_shape(w, node->shape);
    put_optional(w, "dtype", node->dtype);
    put_optional(w, "device", node->device);
    put_maybe(w, "allocated_bytes", node->allocated_bytes);
    put_maybe(w, "peak_live_bytes", node->peak_live_bytes);
    put_maybe(w, "residual_bytes", node->residual_bytes);
    put_maybe(w, "dense_bytes", node->dense_bytes);
    jw_end(w);
}

void put_edges(struct json_writer *w, const struct packet_graph *graph)
{
    jw_array(w, "edges");
    for (uint32_t i = 0; i < graph->edges.count; i++) {
        const struct packet_edge *edge = &graph->edges.items[i];
        bool is_call = edge->kind == RUN_CALL;

        jw_object(w, NULL);
        jw_text(w, "kind", run_edge_kinds[edge->kind]);
        jw_text(w, is_call ? "from_span" : "from_tensor", edge->from);
        jw_text(w, is_call ? "to_span" : "to_tensor", edge->to);
        if (is_call)
            jw_u64(w, "host_duration_ns", edge->host_duration_ns);
        put_optional(w, "label", edge->label);
        jw_end(w);
    }
    jw_end(w);
}

void put_tensor(struct json_writer *w, const struct packet_tensor *tensor)
{
    jw_object(w, NULL);
    jw_text(w, "span_id", tensor->span_id);
    jw_text(w, "tensor_id", tensor->tensor_id);
    put_optional(w, "label", tensor->label);
    put_shape(w, tensor->shape);
    jw_text(w, "dtype", tensor->dtype);
    jw_text(w, "device", tensor->device);
    jw_bool(w, "requires_grad", tensor->requires_grad);
    put_maybe(w, "dense_bytes", tensor->dense_bytes);
    jw_text(w, "category", run_categories[tensor->category]);
    jw_end(w);
}

void put_gradient(struct json_writer *w, const struct packet_gradient *gradient)
{
    jw_object(w, NULL);
    jw_text(w, "root", gradient->root);
    jw_text(w, "key", gradient->key);
    jw_text(w, "state", run_states[gradient->state]);
    if (!isnan(gradient->norm))
        jw_real(w, "norm", gradient->norm);
    jw_end(w);
}

void put_host_span(struct json_writer *w, const struct packet_host_span *span)
{
    jw_object(w, NULL);
    jw_text(w, "id", span->id);
    jw_text(w, "name", span->name);
    jw_text(w, "scope", span->is_concurrent ? "concurrent_overlap" : "measured_subtree");
    jw_u64(w, "host_self_time_ns", span->self_ns);
    jw_u64(w, "measured_overlap_self_time_ns", span->overlap_self_ns);
    jw_u64(w, "full_duration_ns", span->full_ns);
    jw_u64(w, "measured_overlap_duration_ns", span->overlap_ns);
    jw_end(w);
}

void put_slowest_host(struct json_writer *w, const struct packet_graph *graph)
{
    jw_u64(w, "outer_wall_time_ns", graph->outer_wall_time_ns);
    jw_array(w, "slowest_host_spans");
    for (uint32_t i = 0; i < graph->slowest_host.count; i++)
        put_host_span(w, &graph->slowest_host.items[i]);
    jw_end(w);
}

void put_slowest_device(struct json_writer *w, const struct packet_graph *graph)
{
    jw_array(w, "slowest_device_spans");
    for (uint32_t i = 0; i < graph->slowest_device.count; i++) {
        const struct packet_device_span *span = &graph->slowest_device.items[i];

        jw_object(w, NULL);
        jw_text(w, "id", span->id);
        jw_text(w, "name", span->name);
        jw_text(w, "device", span->device);
        jw_text(w, "clock_id", span->clock_id);
        jw_u64(w, "device_busy_ns", span->busy_ns);
        jw_end(w);
    }
    jw_end(w);
}

void put_heaviest(struct json_writer *w, const struct packet_graph *graph)
{
    jw_array(w, "heaviest_spans");
    for (uint32_t i = 0; i < graph->heaviest.count; i++) {
        const struct packet_heavy_span *span = &graph->heaviest.items[i];

        jw_object(w, NULL);
        jw_text(w, "id", span->id);
        jw_text(w, "name", span->name);
        jw_u64(w, "allocated_bytes", span->allocated_bytes);
        put_nullable(w, "peak_live_bytes", span->peak_live_bytes);
        jw_end(w);
    }
    jw_end(w);
}

void put_graph_summary(struct json_writer *w, const struct packet_graph *graph)
{
    jw_object(w, "summary");
    jw_text(w, "entrypoint", graph->entrypoint);
    put_slowest_host(w, graph);
    put_slowest_device(w, graph);
    put_heaviest(w, graph);
    jw_end(w);
}

void put_graph(struct json_writer *w, const struct packet_graph *graph)
{
    jw_object(w, "graph");
    jw_text(w, "schema", PACKET_GRAPH_SCHEMA);
    jw_array(w, "spans");
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        put_node(w, &graph->nodes.items[i]);
    jw_end(w);
    put_edges(w, graph);
    jw_array(w, "tensors");
    for (uint32_t i = 0; i < graph->tensors.count; i++)
        put_tensor(w, &graph->tensors.items[i]);
    jw_end(w);
    jw_array(w, "gradients");
    for (uint32_t i = 0; i < graph->gradients.count; i++)
        put_gradient(w, &graph->gradients.items[i]);
    jw_end(w);
    put_graph_summary(w, graph);
    jw_end(w);
}
