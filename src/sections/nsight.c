#include "sections/nsight.h"

static void write_any_text(struct json_writer *w, const char *key, const char *text)
{
    if (text)
        jw_text(w, key, text);
}

static void write_any_number(struct json_writer *w, const char *key, uint64_t value, bool is_known)
{
    if (is_known)
        jw_u64(w, key, value);
}

static void write_texts(struct json_writer *w, const char *key, struct nsight_texts texts)
{
    jw_texts(w, key, texts.items, texts.count);
}

static void write_any_texts(struct json_writer *w, const char *key, struct nsight_texts texts)
{
    if (texts.count > 0)
        write_texts(w, key, texts);
}

static void write_artifact(struct json_writer *w, const char *key,
                           const struct nsight_artifact *artifact)
{
    jw_object(w, key);
    jw_text(w, "path", artifact->path);
    jw_u64(w, "size_bytes", artifact->size_bytes);
    jw_text(w, "sha256", artifact->sha256);
    jw_end(w);
}

static void write_artifacts(struct json_writer *w, const char *key, struct nsight_artifacts list)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < list.count; i++)
        write_artifact(w, NULL, &list.items[i]);
    jw_end(w);
}

static void write_manifest(struct json_writer *w, const struct nsight_manifest *manifest)
{
    jw_object(w, "manifest");
    jw_text(w, "schema", manifest->schema);
    jw_object(w, "run");
    jw_text(w, "id", manifest->run.run_id);
    write_any_text(w, "started_at", manifest->started_at);
    jw_end(w);
    jw_object(w, "correlation");
    jw_text(w, "id", manifest->run.correlation_id);
    jw_end(w);
    jw_object(w, "tool");
    jw_text(w, "name", manifest->tool_name);
    jw_text(w, "version", manifest->tool_version);
    jw_end(w);
    write_texts(w, "commands", manifest->commands);
    jw_object(w, "hardware");
    write_any_text(w, "host", manifest->host);
    write_texts(w, "devices", manifest->devices);
    jw_end(w);
    jw_object(w, "source_revisions");
    for (uint32_t i = 0; i < manifest->revisions.count; i++)
        jw_text(w, manifest->revisions.items[i].name, manifest->revisions.items[i].revision);
    jw_end(w);
    write_texts(w, "required_semantic_labels", manifest->run.labels.required);
    write_any_texts(w, "gpu_expected_semantic_labels", manifest->run.labels.gpu_expected);
    write_any_texts(w, "cpu_only_semantic_labels", manifest->run.labels.cpu_only);
    write_artifacts(w, "artifacts", manifest->artifacts);
    jw_end(w);
}

void nsight_write_coverage(struct json_writer *w, const struct nsight *gpu)
{
    jw_object(w, "coverage");
    for (unsigned report = 0; report < NSIGHT_REPORTS; report++)
        jw_bool(w, nsight_reports[report].flag, gpu->covers[report]);
    jw_end(w);
}

void nsight_write_duplicate(struct json_writer *w, const struct nsight_duplicate *duplicate)
{
    jw_object(w, NULL);
    jw_text(w, "semantic_key", duplicate->label);
    jw_u64(w, "occurrences", duplicate->occurrences);
    jw_end(w);
}

static void write_correlation(struct json_writer *w, const struct nsight_correlation *correlation)
{
    const struct nsight_ledger *ledger = &correlation->ledger;

    jw_object(w, "correlation");
    jw_text(w, "mode", nsight_mode_names[correlation->has_ranges]);
    jw_bool(w, "clock_aligned", false);
    jw_bool(w, "complete", correlation->is_complete);
    jw_object(w, "ledger");
    write_texts(w, "expected", ledger->expected);
    write_any_texts(w, "cpu_only", ledger->cpu_only);
    write_texts(w, "observed", ledger->observed);
    write_texts(w, "matched", ledger->matched);
    write_texts(w, "missing_expected", ledger->missing_expected);
    write_texts(w, "unexpected_observed", ledger->unexpected_observed);
    write_any_texts(w, "unexpected_cpu_only", ledger->unexpected_cpu_only);
    jw_array(w, "duplicates");
    for (uint32_t i = 0; i < ledger->duplicates.count; i++)
        nsight_write_duplicate(w, &ledger->duplicates.items[i]);
    jw_end(w);
    jw_end(w);
    write_any_text(w, "reason", correlation->reason);
    jw_end(w);
}

static void write_limits(struct json_writer *w, const struct nsight *gpu)
{
    jw_object(w, "limits");
    for (uint32_t i = 0; i < gpu->limits.count; i++) {
        const struct nsight_limit *limit = &gpu->limits.items[i];

        jw_object(w, limit->file);
        jw_u64(w, "total_rows", limit->total_rows);
        jw_u64(w, "displayed_rows", limit->displayed_rows);
        jw_bool(w, "truncated", limit->is_truncated);
        jw_end(w);
    }
    jw_end(w);
}

void nsight_write_sum(struct json_writer *w, const struct nsight_sum *sum)
{
    jw_object(w, NULL);
    jw_text(w, "name", sum->name);
    jw_u64(w, "total_ns", sum->total_ns);
    write_any_number(w, "count", sum->count.value, sum->count.is_known);
    write_any_number(w, "average_ns", sum->average_ns.value, sum->average_ns.is_known);
    write_any_number(w, "minimum_ns", sum->minimum_ns.value, sum->minimum_ns.is_known);
    write_any_number(w, "maximum_ns", sum->maximum_ns.value, sum->maximum_ns.is_known);
    write_any_text(w, "category", sum->category);
    jw_end(w);
}

static void write_events(struct json_writer *w, enum nsight_report report,
                         struct nsight_events events)
{
    static const enum nsight_key key_order[] = {NSIGHT_DEVICE, NSIGHT_CONTEXT, NSIGHT_STREAM,
                                                NSIGHT_CORRELATION_ID};

    jw_array(w, nsight_reports[report].rows);
    for (uint32_t i = 0; i < events.count; i++) {
        const struct nsight_event *event = &events.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", event->name);
        jw_text(w, "kind", report == NSIGHT_RANGES ? "nvtx_range" : "gpu_operation");
        for (size_t k = 0; k < COUNT_OF(key_order); k++)
            write_any_text(w, nsight_key_names[key_order[k]], event->keys[key_order[k]]);
        if (report == NSIGHT_RANGES)
            jw_text(w, "semantic_key", event->name);
        jw_u64(w, "start_ns", event->start_ns);
        jw_u64(w, "duration_ns", event->duration_ns);
        write_any_number(w, "projected_start_ns", event->projected_start_ns,
                         event->has_projected_start);
        write_any_number(w, "projected_duration_ns", event->projected_duration_ns,
                         event->has_projected_duration);
        write_any_number(w, "gpu_operations", event->gpu_operations, event->has_gpu_operations);
        jw_end(w);
    }
    jw_end(w);
}

void nsight_write_join_keys(struct json_writer *w, unsigned keys)
{
    jw_array(w, "join_keys");
    for (unsigned key = 0; key < NSIGHT_KEYS; key++)
        if (keys & 1U << key)
            jw_text(w, NULL, nsight_key_names[key]);
    jw_end(w);
}

void nsight_write_phase(struct json_writer *w, const struct nsight_phase *phase)
{
    jw_object(w, NULL);
    jw_text(w, "semantic_key", phase->label);
    jw_bool(w, "clock_aligned", false);
    jw_u64(w, "projected_start_ns", phase->projected_start_ns);
    jw_u64(w, "projected_duration_ns", phase->projected_duration_ns);
    jw_u64(w, "gpu_busy_ns", phase->gpu_busy_ns);
    jw_u64(w, "gpu_operation_count", phase->gpu_operation_count);
    nsight_write_join_keys(w, phase->join_keys);
    jw_end(w);
}

void nsight_write(struct json_writer *w, const char *key, const struct nsight *gpu)
{
    jw_object(w, key);
    jw_text(w, "status", nsight_status_names[gpu->status]);
    write_any_text(w, "reason", gpu->reason);
    if (gpu->raw_report.path)
        write_artifact(w, "raw_report", &gpu->raw_report);
    write_artifacts(w, "source_csv", gpu->source_csv);
    jw_object(w, "provenance");
    jw_text(w, "binding", nsight_binding_names[gpu->binding]);
    if (gpu->manifest)
        write_manifest(w, gpu->manifest);
    write_texts(w, "diagnostics", gpu->binding_diagnostics);
    jw_end(w);
    nsight_write_coverage(w, gpu);
    write_correlation(w, &gpu->correlation);
    write_texts(w, "diagnostics", gpu->diagnostics);
    write_limits(w, gpu);
    for (unsigned report = 0; report < NSIGHT_SUMMARIES; report++) {
        jw_array(w, nsight_reports[report].rows);
        for (uint32_t i = 0; i < gpu->sums[report].count; i++)
            nsight_write_sum(w, &gpu->sums[report].items[i]);
        jw_end(w);
    }
    write_events(w, NSIGHT_RANGES, gpu->ranges);
    write_events(w, NSIGHT_OPERATIONS, gpu->operations);
    jw_array(w, "phase_attribution");
    for (uint32_t i = 0; i < gpu->phases.count; i++)
        nsight_write_phase(w, &gpu->phases.items[i]);
    jw_end(w);
    jw_end(w);
}
