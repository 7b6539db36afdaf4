/* The whole packet, and its summary. */
#include "sections/nsight.h"
#include "sections/packet_parts.h"

void packet_write_tool(struct json_writer *w)
{
    jw_object(w, "tool");
    jw_text(w, "package", "gpuscope");
    jw_text(w, "version", GPUSCOPE_VERSION_TEXT);
    jw_end(w);
}

void put_envelope(struct json_writer *w, const char *schema, const struct packet_source *source)
{
    jw_text(w, "schema", schema);
    packet_write_tool(w);
    jw_object(w, "input");
    jw_text(w, "kind", source->receipt ? "verified_bundle" : "raw_trace");
    jw_text(w, "requested_path", source->requested_path);
    jw_text(w, "trace_path", source->trace_path);
    put_optional(w, "bundle_root", source->bundle_root);
    jw_text(w, "evidence_source",
            source->receipt ? "verified_evidence_json" : "trace_reconstruction");
    jw_bool(w, "gpu_identity_bound",
            source->receipt && source->packet->gpu->binding == NSIGHT_BOUND);
    if (source->receipt)
        receipt_write(w, "verification", source->receipt);
    jw_end(w);
    put_capabilities(w, "capabilities", source->packet);
}

uint32_t put_bounded(struct json_writer *w, const char *key, uint32_t total, uint32_t most)
{
    jw_object(w, key);
    jw_u64(w, "total", total);
    jw_u64(w, "displayed", MIN(total, most));
    jw_bool(w, "truncated", total > most);
    jw_array(w, "rows");
    return MIN(total, most);
}

void put_bounded_end(struct json_writer *w)
{
    jw_end(w);
    jw_end(w);
}

void put_capability(struct json_writer *w, const char *key, const struct capability *capability)
{
    jw_object(w, key);
    jw_text(w, "level", level_names[capability->level]);
    jw_text(w, "source", capability->source);
    jw_text(w, "reason", capability->reason);
    jw_end(w);
}

void put_capabilities(struct json_writer *w, const char *key, const struct packet *packet)
{
    jw_object(w, key);
    for (size_t i = 0; i < CAPABILITIES; i++)
        put_capability(w, capability_keys[i], &packet->capabilities[i]);
    jw_end(w);
}

void put_finding(struct json_writer *w, const struct packet_finding *finding)
{
    jw_object(w, NULL);
    jw_text(w, "code", finding->code);
    jw_text(w, "summary", finding->summary);
    jw_text(w, "source", finding->source);
    jw_array(w, "requires");
    for (uint32_t i = 0; i < finding->need_count; i++)
        jw_text(w, NULL, capability_names[finding->needs[i]]);
    jw_end(w);
    jw_text(w, "qualification", level_names[finding->qualification]);
    jw_end(w);
}

void put_stats(struct json_writer *w, const struct packet_stats *stats)
{
    jw_object(w, NULL);
    jw_text(w, "span_id", stats->span_id);
    jw_text(w, "label", stats->label);
    put_shape(w, stats->shape);
    jw_text(w, "dtype", stats->dtype);
    jw_u64(w, "elements", stats->elements);
    jw_u64(w, "non_finite", stats->non_finite);
    jw_real(w, "rms", stats->rms);
    jw_real(w, "abs_max", stats->abs_max);
    jw_real(w, "mean", stats->mean);
    jw_end(w);
}

static void put_health(struct json_writer *w, const struct packet_health *health)
{
    jw_object(w, "health");
    jw_bool(w, "structurally_valid", health->is_valid);
    jw_bool(w, "capture_complete", health->is_complete);
    jw_array(w, "issues");
    for (uint32_t i = 0; i < health->issues.count; i++) {
        jw_object(w, NULL);
        jw_text(w, "severity", health->issues.items[i].is_error ? "error" : "warning");
        jw_text(w, "code", health->issues.items[i].code);
        jw_text(w, "message", health->issues.items[i].message);
        jw_end(w);
    }
    jw_end(w);
    jw_object(w, "coverage");
    for (size_t i = 0; i < PACKET_COUNTS; i++)
        jw_u64(w, packet_count_names[i], health->coverage[i]);
    jw_end(w);
    jw_end(w);
}

static void put_findings(struct json_writer *w, const struct packet *packet)
{
    jw_array(w, "findings");
    for (uint32_t i = 0; i < packet->findings.count; i++)
        put_finding(w, &packet->findings.items[i]);
    jw_end(w);
}

static void put_fact(struct json_writer *w, const struct packet_fact *fact)
{
    jw_object(w, NULL);
    jw_text(w, "code", fact->code);
    jw_text(w, "label", fact->label);
    jw_object(w, "value");
    jw_text(w, "kind", fact->kind);
    if (fact->text)
        jw_text(w, "value", fact->text);
    else
        jw_u64(w, "value", fact->number);
    jw_end(w);
    jw_text(w, "source", fact->source);
    jw_text(w, "capability", capability_names[fact->capability]);
    jw_end(w);
}

static void put_measures(struct json_writer *w, const struct packet *packet)
{
    put_timing(w, &packet->timing);
    put_memory(w, "memory", packet);
    put_activations(w, &packet->activations);
}

void packet_write(struct json_writer *w, const struct packet *packet)
{
    jw_object(w, NULL);
    jw_text(w, "schema", PACKET_SCHEMA);
    put_provenance(w, packet->provenance);
    put_health(w, &packet->health);
    put_capabilities(w, "capabilities", packet);
    put_findings(w, packet);
    jw_array(w, "facts");
    for (uint32_t i = 0; i < packet->facts.count; i++)
        put_fact(w, &packet->facts.items[i]);
    jw_end(w);
    jw_texts(w, "gaps", packet->gaps.items, packet->gaps.count);
    if (packet->graph)
        put_graph(w, packet->graph);
    if (packet->stats.count) {
        jw_array(w, "tensor_stats");
        for (uint32_t i = 0; i < packet->stats.count; i++)
            put_stats(w, &packet->stats.items[i]);
        jw_end(w);
    }
    put_measures(w, packet);
    nsight_write(w, "gpu", packet->gpu);
    jw_end(w);
}

void packet_write_summary(struct json_writer *w, const struct packet_source *source)
{
    const struct packet *packet = source->packet;

    jw_object(w, NULL);
    put_envelope(w, PACKET_SUMMARY_SCHEMA, source);
    put_provenance(w, packet->provenance);
    put_health(w, &packet->health);
    put_findings(w, packet);
    jw_texts(w, "gaps", packet->gaps.items, packet->gaps.count);
    if (packet->graph)
        put_graph_summary(w, packet->graph);
    else
        jw_null(w, "summary");
    jw_object(w, "tensor_stats");
    jw_u64(w, "events", packet->stats_count);
    jw_u64(w, "non_finite_events", packet->non_finite_stats_count);
    jw_end(w);
    put_measures(w, packet);
    nsight_write_headline(w, "gpu", packet->gpu);
    jw_end(w);
}
