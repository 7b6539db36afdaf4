/* The first look at a run. If it would pass 16 KB, its longest parts are cut until it fits. */
#include "sections/nsight.h"
#include "sections/packet_parts.h"

#define MOST_BYTES 16000
#define MOST_FINDINGS 20
#define HOST_SPANS 5

static const struct thrift {
    uint32_t entries, gaps; /* of each list in the provenance, and of the gaps */
    size_t columns;         /* of names, tags and gaps; 0 keeps them whole */
} thrifts[] = {{UINT32_MAX, 20, 0}, {8, 20, 0}, {4, 20, 160}, {1, 10, 100}, {0, 5, 48}};

struct look {
    struct json_writer *w;
    const struct packet_source *source;
    const struct thrift *thrift;
};

static const char *clip(const struct look *l, const char *text)
{
    return l->thrift->columns ? text_shorten(l->source->arena, text, l->thrift->columns) : text;
}

static void cut_list(const struct look *l, const char *name, uint32_t *count)
{
    if (*count <= l->thrift->entries)
        return;
    jw_object(l->w, name);
    jw_u64(l->w, "total", *count);
    jw_u64(l->w, "displayed", l->thrift->entries);
    jw_bool(l->w, "truncated", true);
    jw_end(l->w);
    *count = l->thrift->entries;
}

static void put_cut_provenance(const struct look *l)
{
    struct run_provenance p = *l->source->packet->provenance;
    struct run_gradient_contract gradients;

    jw_object(l->w, "shortened");
    put_nullable(l->w, "text_columns", (struct maybe){l->thrift->columns, l->thrift->columns > 0});
    if (p.contract.gradient_contract) {
        gradients = *p.contract.gradient_contract;
        p.contract.gradient_contract = &gradients;
        cut_list(l, "expected", &gradients.expected.count);
        cut_list(l, "families", &gradients.families.count);
    }
    cut_list(l, "required_semantic_labels", &p.contract.required_labels.count);
    cut_list(l, "gpu_expected_semantic_labels", &p.contract.gpu_expected_labels.count);
    cut_list(l, "cpu_only_semantic_labels", &p.contract.cpu_only_labels.count);
    cut_list(l, "tags", &p.tags.count);
    jw_end(l->w);
    struct run_tag *tags = NEW_ARRAY(l->source->arena, struct run_tag, p.tags.count);
    for (uint32_t i = 0; i < p.tags.count; i++)
        tags[i] = (struct run_tag){p.tags.items[i].key, clip(l, p.tags.items[i].value)};
    p.tags.items = tags;
    p.entrypoint = clip(l, p.entrypoint);
    p.correlation_id = clip(l, p.correlation_id);
    put_provenance(l->w, &p);
}

static void put_verdicts(const struct look *l)
{
    struct json_writer *w = l->w;
    const struct packet *packet = l->source->packet;

    jw_object(w, "health");
    jw_bool(w, "structurally_valid", packet->health.is_valid);
    jw_bool(w, "capture_complete", packet->health.is_complete);
    jw_u64(w, "error_count", packet->health.error_count);
    jw_u64(w, "warning_count", packet->health.issues.count - packet->health.error_count);
    jw_end(w);
    uint32_t shown = put_bounded(w, "findings", packet->findings.count, MOST_FINDINGS);
    for (uint32_t i = 0; i < shown; i++)
        put_finding(w, &packet->findings.items[i]);
    put_bounded_end(w);
    shown = put_bounded(w, "gaps", packet->gaps.count, l->thrift->gaps);
    for (uint32_t i = 0; i < shown; i++)
        jw_text(w, NULL, clip(l, packet->gaps.items[i]));
    put_bounded_end(w);
    jw_object(w, "counts");
    jw_u64(w, "tensor_stat_events", packet->stats_count);
    jw_u64(w, "tensor_stat_non_finite_events", packet->non_finite_stats_count);
    put_nullable(w, "graph_spans",
                 packet->graph ? SOME(packet->graph->node_count) : (struct maybe){0});
    jw_end(w);
}

static void put_host_timing(const struct look *l, const struct packet_graph *graph)
{
    jw_text(l->w, "timing_unavailable_reason",
            graph ? NULL : "times need a capture that is both valid and complete");
    if (!graph) {
        jw_null(l->w, "timing");
        return;
    }
    jw_object(l->w, "timing");
    jw_text(l->w, "entrypoint", clip(l, graph->entrypoint));
    jw_u64(l->w, "outer_wall_time_ns", graph->outer_wall_time_ns);
    uint32_t shown = put_bounded(l->w, "slowest_host_spans", graph->slowest_host.count, HOST_SPANS);
    for (uint32_t i = 0; i < shown; i++) {
        struct packet_host_span span = graph->slowest_host.items[i];

        span.name = clip(l, span.name);
        put_host_span(l->w, &span);
    }
    put_bounded_end(l->w);
    jw_end(l->w);
}

static void put_memory_totals(struct json_writer *w, const struct packet *packet)
{
    jw_object(w, "memory");
    jw_bool(w, "logical", packet->logical != NULL);
    jw_bool(w, "physical", packet->physical != NULL);
    if (packet->logical) {
        jw_object(w, "logical_totals");
        put_totals(w, &packet->logical->totals);
        put_nullable(w, "peak_live_bytes", packet->logical->totals.peak_live_bytes);
        put_nullable(w, "peak_timestamp_ns", packet->logical->totals.peak_timestamp_ns);
        jw_end(w);
    } else {
        jw_null(w, "logical_totals");
    }
    jw_end(w);
}

static void put_leader(const struct look *l, const char *key, const struct packet_operation *op,
                       bool by_time)
{
    if (!op) {
        jw_null(l->w, key);
        return;
    }
    jw_object(l->w, key);
    jw_text(l->w, "id", op->id);
    jw_text(l->w, "name", clip(l, op->name));
    jw_u64(l->w, by_time ? "duration_ns" : "bytes", by_time ? op->host_ns : op->dense_bytes.value);
    jw_end(l->w);
}

static void put_activation_headline(const struct look *l,
                                    const struct packet_activations *activations)
{
    jw_object(l->w, "activations");
    for (size_t i = 0; i <= PLANE_DEVICE_TIME; i++)
        put_capability(l->w, packet_plane_names[i], &activations->planes[i]);
    jw_u64(l->w, "observed_operations", activations->operation_count);
    put_leader(l, "top_observed_host", activations->slowest, true);
    put_leader(l, "top_dense_output", activations->largest, false);
    jw_end(l->w);
}

static void put_next_query(const struct look *l, const char *kind, const char *limit,
                           const char *purpose)
{
    const struct packet_source *source = l->source;
    const char *path = source->requested_path;
    const char *const words[] = {source->program,
                                 "query",
                                 *path == '-' ? text_format(source->arena, "./%s", path) : path,
                                 "--kind",
                                 kind,
                                 limit ? "--limit" : NULL,
                                 limit,
                                 source->nsight_dir ? "--nsight-dir" : NULL,
                                 source->nsight_dir,
                                 source->is_salvaged ? "--salvage" : NULL};

    jw_object(l->w, NULL);
    jw_array(l->w, "argv");
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put_optional(l->w, NULL, words[i]);
    jw_end(l->w);
    jw_text(l->w, "purpose", purpose);
    jw_end(l->w);
}

static void put_overview(const struct look *l)
{
    const struct packet *packet = l->source->packet;

    jw_object(l->w, NULL);
    put_envelope(l->w, PACKET_OVERVIEW_SCHEMA, l->source);
    if (l->thrift == thrifts)
        put_provenance(l->w, packet->provenance);
    else
        put_cut_provenance(l);
    put_verdicts(l);
    put_host_timing(l, packet->graph);
    put_memory_totals(l->w, packet);
    put_activation_headline(l, &packet->activations);
    nsight_write_headline(l->w, "gpu", packet->gpu);
    jw_array(l->w, "next_queries");
    put_next_query(l, "labels", NULL, "list the labels that the other queries can filter on");
    put_next_query(l, "tensor-stats", "50", "see the first scalars and tensor statistics");
    jw_end(l->w);
    jw_end(l->w);
}

static int count_bytes(void *total, const char *bytes, size_t size)
{
    (void)bytes;
    *(size_t *)total += size;
    return 0;
}

static bool fits(const struct packet_source *source, const struct thrift *thrift)
{
    size_t written = 0;
    struct sink counter = {.write = count_bytes, .arg = &written};
    struct json_writer trial = {.sink = &counter};

    put_overview(&(struct look){&trial, source, thrift});
    return written + counter.size < MOST_BYTES;
}

void packet_write_overview(struct json_writer *w, const struct packet_source *source)
{
    size_t step = 0;

    while (step + 1 < COUNT_OF(thrifts) && !fits(source, &thrifts[step]))
        step++;
    put_overview(&(struct look){w, source, &thrifts[step]});
}
