#include "evidence/nsight_json.h"

#include <jansson.h>

#include "base/json_value.h"

static struct nsight_number any_number(struct json_value value)
{
    return (struct nsight_number){jv_is_given(value) ? jv_number(value) : 0, jv_is_given(value)};
}

static struct nsight_texts texts(struct json_value list)
{
    struct nsight_texts all = {0};

    for (struct json_value item = jv_first(list, '['); item.at; item = jv_next(item))
        *VEC_PUSH(list.parser->arena, &all) = jv_text(item);
    return all;
}

static struct nsight_texts any_texts(struct json_value list)
{
    return list.at ? texts(list) : (struct nsight_texts){0};
}

static struct nsight_artifact artifact(struct json_value object)
{
    struct nsight_artifact file;

    file.path = jv_text(jv_member(object, "path"));
    file.size_bytes = jv_number(jv_member(object, "size_bytes"));
    file.sha256 = jv_text(jv_member(object, "sha256"));
    return file;
}

static struct nsight_artifacts artifacts(struct json_value list)
{
    struct nsight_artifacts all = {0};

    for (struct json_value item = jv_first(list, '['); item.at; item = jv_next(item))
        *VEC_PUSH(list.parser->arena, &all) = artifact(item);
    return all;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct nsight_revision *)a)->name,
                  ((const struct nsight_revision *)b)->name);
}

static const struct nsight_manifest *take_manifest(struct json_value object)
{
    struct arena *arena = object.parser->arena;
    struct nsight_manifest *manifest = NEW(arena, struct nsight_manifest);
    struct nsight_labels *labels = &manifest->run.labels;

    manifest->schema = jv_text(jv_member(object, "schema"));
    manifest->run.run_id = jv_text(jv_member(jv_member(object, "run"), "id"));
    manifest->started_at = jv_any_text(jv_member(jv_member(object, "run"), "started_at"));
    manifest->run.correlation_id = jv_text(jv_member(jv_member(object, "correlation"), "id"));
    manifest->tool_name = jv_text(jv_member(jv_member(object, "tool"), "name"));
    manifest->tool_version = jv_text(jv_member(jv_member(object, "tool"), "version"));
    manifest->commands = texts(jv_member(object, "commands"));
    manifest->host = jv_any_text(jv_member(jv_member(object, "hardware"), "host"));
    manifest->devices = any_texts(jv_member(jv_member(object, "hardware"), "devices"));
    for (struct json_value at = jv_first(jv_member(object, "source_revisions"), '{'); at.at;
         at = jv_next(at)) {
        const char *name = jv_take_key(&at);

        *VEC_PUSH(arena, &manifest->revisions) = (struct nsight_revision){name, jv_text(at)};
    }
    VEC_SORT(&manifest->revisions, by_name);
    labels->required = texts(jv_member(object, "required_semantic_labels"));
    labels->gpu_expected = any_texts(jv_member(object, "gpu_expected_semantic_labels"));
    labels->cpu_only = any_texts(jv_member(object, "cpu_only_semantic_labels"));
    manifest->artifacts = artifacts(jv_member(object, "artifacts"));
    return manifest;
}

const struct nsight_manifest *nsight_parse_manifest(struct arena *arena, struct slice text,
                                                    const char *name, struct error *err)
{
    struct json_parser parser = {
        .arena = arena, .name = name, .err = err, .scratch = {.arena = arena}};
    json_error_t problem;

    parser.hint = "write it as " NSIGHT_MANIFEST_SCHEMA;
    /* The scanner forgives what a manifest may not have. */
    json_t *tree =
        json_loadb(text.at, text.size, JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &problem);
    bool is_json = tree != NULL;
    json_decref(tree);
    if (!is_json) {
        error_set(err, ERROR_CORRUPT, parser.hint, "%s, line %d: it %s", name, problem.line,
                  json_error_code(&problem) == json_error_duplicate_key ? "repeats a key"
                                                                        : "is not valid JSON");
        return NULL;
    }
    struct json_value root = {&parser, json_skip_space(text.at), "", ""};
    if (!jv_expect(root, json_skip_value(root.at), "less deeply nested"))
        return NULL;
    const struct nsight_manifest *manifest = take_manifest(root);
    return parser.failed ? NULL : manifest;
}

static void take_correlation(struct nsight_correlation *correlation, struct json_value object)
{
    struct arena *arena = object.parser->arena;
    struct nsight_ledger *ledger = &correlation->ledger;
    struct json_value lists = jv_member(object, "ledger");

    correlation->has_ranges = jv_choice(jv_member(object, "mode"), nsight_mode_names, 2);
    jv_expect(jv_member(object, "clock_aligned"), !jv_flag(jv_member(object, "clock_aligned")),
              "false");
    correlation->is_complete = jv_flag(jv_member(object, "complete"));
    correlation->reason = jv_any_text(jv_member(object, "reason"));
    ledger->expected = nsight_texts_set(arena, texts(jv_member(lists, "expected")));
    ledger->cpu_only = any_texts(jv_member(lists, "cpu_only"));
    ledger->observed = texts(jv_member(lists, "observed"));
    ledger->matched = texts(jv_member(lists, "matched"));
    ledger->missing_expected = texts(jv_member(lists, "missing_expected"));
    ledger->unexpected_observed = texts(jv_member(lists, "unexpected_observed"));
    ledger->unexpected_cpu_only = any_texts(jv_member(lists, "unexpected_cpu_only"));
    for (struct json_value at = jv_first(jv_member(lists, "duplicates"), '['); at.at;
         at = jv_next(at)) {
        const char *label = jv_text(jv_member(at, "semantic_key"));

        *VEC_PUSH(arena, &ledger->duplicates) =
            (struct nsight_duplicate){label, jv_number(jv_member(at, "occurrences"))};
    }
}

static void take_limits(struct nsight *gpu, struct json_value object)
{
    for (struct json_value at = jv_first(object, '{'); at.at; at = jv_next(at)) {
        struct nsight_limit limit = {.file = jv_take_key(&at)};

        limit.total_rows = jv_number(jv_member(at, "total_rows"));
        limit.displayed_rows = jv_number(jv_member(at, "displayed_rows"));
        limit.is_truncated = jv_flag(jv_member(at, "truncated"));
        *VEC_PUSH(object.parser->arena, &gpu->limits) = limit;
    }
}

static void take_sums(struct nsight_sums *sums, struct json_value list)
{
    for (struct json_value at = jv_first(list, '['); at.at; at = jv_next(at)) {
        struct nsight_sum sum = {.name = jv_text(jv_member(at, "name")), .position = sums->count};

        sum.total_ns = jv_number(jv_member(at, "total_ns"));
        sum.count = any_number(jv_member(at, "count"));
        sum.average_ns = any_number(jv_member(at, "average_ns"));
        sum.minimum_ns = any_number(jv_member(at, "minimum_ns"));
        sum.maximum_ns = any_number(jv_member(at, "maximum_ns"));
        sum.category = jv_any_text(jv_member(at, "category"));
        *VEC_PUSH(list.parser->arena, sums) = sum;
    }
}

static void take_events(struct nsight_events *events, struct json_value list, bool are_ranges)
{
    for (struct json_value at = jv_first(list, '['); at.at; at = jv_next(at)) {
        struct nsight_event event = {.name = jv_text(jv_member(at, "name")),
                                     .position = events->count};
        struct json_value start = jv_member(at, "projected_start_ns");
        struct json_value duration = jv_member(at, "projected_duration_ns");
        struct nsight_number operations = any_number(jv_member(at, "gpu_operations"));

        for (unsigned key = 0; key < NSIGHT_KEYS; key++)
            event.keys[key] = jv_any_text(jv_member(at, nsight_key_names[key]));
        event.start_ns = jv_number(jv_member(at, "start_ns"));
        event.duration_ns = jv_number(jv_member(at, "duration_ns"));
        event.has_projected_start = are_ranges || jv_is_given(start);
        event.projected_start_ns = event.has_projected_start ? jv_number(start) : 0;
        event.has_projected_duration = are_ranges || jv_is_given(duration);
        event.projected_duration_ns = event.has_projected_duration ? jv_number(duration) : 0;
        event.has_gpu_operations = operations.is_known;
        event.gpu_operations = operations.value;
        *VEC_PUSH(list.parser->arena, events) = event;
    }
}

static void take_phases(struct nsight *gpu, struct json_value list)
{
    for (struct json_value at = jv_first(list, '['); at.at; at = jv_next(at)) {
        struct nsight_phase phase = {.label = jv_text(jv_member(at, "semantic_key"))};

        jv_expect(jv_member(at, "clock_aligned"), !jv_flag(jv_member(at, "clock_aligned")),
                  "false");
        phase.projected_start_ns = jv_number(jv_member(at, "projected_start_ns"));
        phase.projected_duration_ns = jv_number(jv_member(at, "projected_duration_ns"));
        phase.gpu_busy_ns = jv_number(jv_member(at, "gpu_busy_ns"));
        phase.gpu_operation_count = jv_number(jv_member(at, "gpu_operation_count"));
        for (struct json_value key = jv_first(jv_member(at, "join_keys"), '['); key.at;
             key = jv_next(key))
            phase.join_keys |= 1U << jv_choice(key, nsight_key_names, NSIGHT_KEYS);
        *VEC_PUSH(list.parser->arena, &gpu->phases) = phase;
    }
}

const struct nsight *nsight_restore(struct arena *arena, const char *at, const char *name,
                                    struct error *err)
{
    struct json_parser parser = {
        .arena = arena, .name = name, .err = err, .scratch = {.arena = arena}};
    struct json_value root = {&parser, at, "", "gpu"};
    struct nsight *gpu = NEW(arena, struct nsight);

    parser.hint = "the packet is damaged or of another version; publish the run again";
    if (!jv_expect(root, at && json_skip_value(at), "valid JSON"))
        return NULL;
    gpu->status = jv_choice(jv_member(root, "status"), nsight_status_names, NSIGHT_STATUSES);
    gpu->reason = jv_any_text(jv_member(root, "reason"));
    if (jv_is_given(jv_member(root, "raw_report")))
        gpu->raw_report = artifact(jv_member(root, "raw_report"));
    gpu->source_csv = artifacts(jv_member(root, "source_csv"));
    struct json_value provenance = jv_member(root, "provenance"),
                      coverage = jv_member(root, "coverage");
    gpu->binding =
        jv_choice(jv_member(provenance, "binding"), nsight_binding_names, NSIGHT_BINDINGS);
    if (jv_is_given(jv_member(provenance, "manifest")))
        gpu->manifest = take_manifest(jv_member(provenance, "manifest"));
    gpu->binding_diagnostics = texts(jv_member(provenance, "diagnostics"));
    for (unsigned report = 0; report < NSIGHT_REPORTS; report++)
        gpu->covers[report] = jv_flag(jv_member(coverage, nsight_reports[report].flag));
    take_correlation(&gpu->correlation, jv_member(root, "correlation"));
    gpu->diagnostics = texts(jv_member(root, "diagnostics"));
    take_limits(gpu, jv_member(root, "limits"));
    for (unsigned report = 0; report < NSIGHT_SUMMARIES; report++)
        take_sums(&gpu->sums[report], jv_member(root, nsight_reports[report].rows));
    take_events(&gpu->ranges, jv_member(root, nsight_reports[NSIGHT_RANGES].rows), true);
    take_events(&gpu->operations, jv_member(root, nsight_reports[NSIGHT_OPERATIONS].rows), false);
    take_phases(gpu, jv_member(root, "phase_attribution"));
    if (!gpu->reason && gpu->status != NSIGHT_AVAILABLE)
        gpu->reason = "the stored packet has no Nsight rows, and does not say why";
    if (!gpu->correlation.reason)
        gpu->correlation.reason = "the stored packet gives no reason";
    return parser.failed ? NULL : gpu;
}
