#include "evidence/derivation.h"

const char *const level_names[] = {"invalid", "unavailable", "partial", "complete"};
const char *const capability_keys[] = {
    "structural_trace",         "outer_wall_time",    "nested_host_time",
    "nested_device_time",       "operation_coverage", "activation_coverage",
    "tensor_coverage",          "gradient_coverage",  "logical_memory_coverage",
    "physical_memory_coverage", "gpu_correlation",    "provenance_binding"};
const char *const capability_names[] = {
    "structural_trace", "outer_wall_time", "nested_host_time", "nested_device_time",
    "operations",       "activations",     "tensors",          "gradients",
    "logical_memory",   "physical_memory", "gpu_correlation",  "provenance_binding"};
const char *const packet_count_names[] = {"spans",
                                          "closed_spans",
                                          "root_spans",
                                          "measured_spans",
                                          "operations",
                                          "tensors",
                                          "memory_events",
                                          "device_memory_samples",
                                          "device_intervals",
                                          "gradients",
                                          "call_edges",
                                          "data_edges",
                                          "forward_spans",
                                          "backward_spans",
                                          "optimizer_spans"};
const char *const packet_node_kinds[] = {"function", "op", "module", "root", "tensor", "other"};
const char *const packet_plane_names[] = {"coverage",       "host_time",
                                          "device_time",    "dense_output",
                                          "logical_memory", "physical_memory_attribution"};
const char *const packet_gauge_names[] = {"used_bytes", "free_bytes", "reserved_bytes",
                                          "capacity_bytes"};

static void copy_stats(struct derivation *d)
{
    const struct run_trace *run = d->run;
    struct packet *packet = d->packet;

    packet->stats_count = run->stats.count;
    for (uint32_t i = 0; i < run->stats.count; i++) {
        const struct run_stats *s = &run->stats.items[i];

        packet->non_finite_stats_count += s->non_finite > 0;
        if (packet->parts & PACKET_EVENTS)
            *VEC_PUSH(d->arena, &packet->stats) = (struct packet_stats){run_text(run, s->span_id),
                                                                        run_text(run, s->label),
                                                                        run_text(run, s->dtype),
                                                                        run->shapes.items[s->shape],
                                                                        s->elements,
                                                                        s->non_finite,
                                                                        s->rms,
                                                                        s->abs_max,
                                                                        s->mean};
    }
}

const struct packet *packet_derive(struct arena *arena, const struct run_trace *run,
                                   const struct nsight *gpu, unsigned parts, const char *path,
                                   struct error *err)
{
    struct packet *packet = NEW(arena, struct packet);
    struct derivation d = {
        .arena = arena, .scratch = arena_child(arena), .run = run, .packet = packet};
    const char *clash = NULL;

    packet->parts = parts | (parts & PACKET_EDGES ? PACKET_NODES : 0) |
                    (parts & PACKET_OPERATIONS ? PACKET_STREAMS : 0);
    packet->provenance = &run->provenance;
    packet->gpu = gpu;
    derive_links(&d);
    derive_storages(&d);
    derive_health(&d);
    derive_timing(&d);
    if (packet->health.is_valid && packet->health.is_complete && !derive_graph(&d, &clash)) {
        error_set(err, ERROR_CORRUPT,
                  "give the span another id: SPAN/op/N names an op, and tensor/ID a tensor",
                  "%s: two nodes of the graph have the id %s", path, derived_quote(&d, clash));
        return NULL;
    }
    copy_stats(&d);
    derive_logical_memory(&d);
    derive_physical_memory(&d);
    derive_activations(&d);
    derive_capabilities(&d);
    derive_activation_planes(&d);
    derive_findings(&d);
    arena_free(d.scratch);
    return packet;
}
