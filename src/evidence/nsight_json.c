#include "evidence/nsight_json.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/json_scan.h"

/* Jansson's integers stop at 63 bits, so the values are taken with the scanner. The first failure
 * sticks, and later look-ups give harmless values. */
struct parser {
    struct arena *arena;
    const char *name, *hint;
    struct error *err;
    bool failed;
    struct buffer scratch;
};

/* A place in well-formed JSON. `at` is NULL for a member that is not there. */
struct value {
    struct parser *parser;
    const char *at;
    const char *owner, *key; /* for messages */
};

static bool expect(struct value value, bool holds, const char *what)
{
    struct parser *parser = value.parser;

    if (!holds && !parser->failed)
        error_set(parser->err, ERROR_CORRUPT, parser->hint, "%s: %s%s%s %s%s", parser->name,
                  value.owner, *value.owner ? "." : "", *value.key ? value.key : "the document",
                  value.at ? "must be " : "is missing", value.at ? what : "");
    parser->failed |= !holds;
    return holds;
}

static bool opens(struct value value, char bracket)
{
    return expect(value, value.at && *value.at == bracket, bracket == '{' ? "an object" : "a list");
}

static struct value member(struct value object, const char *key)
{
    const char *at = opens(object, '{') ? json_find_member(object.at, key) : NULL;

    return (struct value){object.parser, at, object.key, key};
}

static bool is_given(struct value value)
{
    return value.at && *value.at != 'n';
}

/* The first of a list's elements or an object's keys. `at` is NULL after the last. */
static struct value first(struct value parent, char bracket)
{
    const char *at = opens(parent, bracket) && parent.at ? json_skip_space(parent.at + 1) : NULL;

    parent.at = at && *at != ']' && *at != '}' ? at : NULL;
    return parent;
}

static struct value next(struct value value)
{
    const char *at = json_skip_space(json_skip_value(value.at));

    value.at = *at == ',' && !value.parser->failed ? json_skip_space(at + 1) : NULL;
    return value;
}

static const char *text(struct value value)
{
    struct json_string string = {SLICE(""), false};
    bool repaired = false;

    if (!expect(value, value.at && json_scan_string(value.at, &string), "a string"))
        return "";
    return text_copy(value.parser->arena, json_decode(string, &value.parser->scratch, &repaired));
}

static const char *any_text(struct value value)
{
    return is_given(value) ? text(value) : NULL;
}

/* Moves from one of an object's keys to its value, and returns the key. */
static const char *take_key(struct value *entry)
{
    const char *key = text(*entry);
    struct slice raw;

    entry->at = json_scan_key(entry->at, &raw);
    return key;
}

static uint64_t number(struct value value)
{
    char *end = NULL;

    errno = 0;
    uint64_t whole = value.at && is_digit(*value.at) ? strtoull(value.at, &end, 10) : 0;
    expect(value, end && errno == 0 && strcspn(end, ",]} \t\r\n") == 0,
           "a whole number from 0 to 2^64 - 1");
    return whole;
}

static struct nsight_number any_number(struct value value)
{
    return (struct nsight_number){is_given(value) ? number(value) : 0, is_given(value)};
}

static bool flag(struct value value)
{
    bool is_true = value.at && *value.at == 't';

    expect(value, is_true || (value.at && *value.at == 'f'), "true or false");
    return is_true;
}

static unsigned choice(struct value value, const char *const *names, unsigned count)
{
    const char *name = text(value);

    for (unsigned i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    expect(value, false, "one of its known values");
    return 0;
}

static struct nsight_texts texts(struct value list)
{
    struct nsight_texts all = {0};

    for (struct value item = first(list, '['); item.at; item = next(item))
        *VEC_PUSH(list.parser->arena, &all) = text(item);
    return all;
}

static struct nsight_texts any_texts(struct value list)
{
    return list.at ? texts(list) : (struct nsight_texts){0};
}

static struct nsight_artifact artifact(struct value object)
{
    struct nsight_artifact file;

    file.path = text(member(object, "path"));
    file.size_bytes = number(member(object, "size_bytes"));
    file.sha256 = text(member(object, "sha256"));
    return file;
}

static struct nsight_artifacts artifacts(struct value list)
{
    struct nsight_artifacts all = {0};

    for (struct value item = first(list, '['); item.at; item = next(item))
        *VEC_PUSH(list.parser->arena, &all) = artifact(item);
    return all;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct nsight_revision *)a)->name,
                  ((const struct nsight_revision *)b)->name);
}

static const struct nsight_manifest *take_manifest(struct value object)
{
    struct arena *arena = object.parser->arena;
    struct nsight_manifest *manifest = NEW(arena, struct nsight_manifest);
    struct nsight_labels *labels = &manifest->run.labels;

    manifest->schema = text(member(object, "schema"));
    manifest->run.run_id = text(member(member(object, "run"), "id"));
    manifest->started_at = any_text(member(member(object, "run"), "started_at"));
    manifest->run.correlation_id = text(member(member(object, "correlation"), "id"));
    manifest->tool_name = text(member(member(object, "tool"), "name"));
    manifest->tool_version = text(member(member(object, "tool"), "version"));
    manifest->commands = texts(member(object, "commands"));
    manifest->host = any_text(member(member(object, "hardware"), "host"));
    manifest->devices = any_texts(member(member(object, "hardware"), "devices"));
    for (struct value at = first(member(object, "source_revisions"), '{'); at.at; at = next(at)) {
        const char *name = take_key(&at);

        *VEC_PUSH(arena, &manifest->revisions) = (struct nsight_revision){name, text(at)};
    }
    VEC_SORT(&manifest->revisions, by_name);
    labels->required = texts(member(object, "required_semantic_labels"));
    labels->gpu_expected = any_texts(member(object, "gpu_expected_semantic_labels"));
    labels->cpu_only = any_texts(member(object, "cpu_only_semantic_labels"));
    manifest->artifacts = artifacts(member(object, "artifacts"));
    return manifest;
}

const struct nsight_manifest *nsight_parse_manifest(struct arena *arena, struct slice text,
                                                    const char *name, struct error *err)
{
    struct parser parser = {.arena = arena, .name = name, .err = err, .scratch = {.arena = arena}};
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
    struct value root = {&parser, json_skip_space(text.at), "", ""};
    if (!expect(root, json_skip_value(root.at), "less deeply nested"))
        return NULL;
    const struct nsight_manifest *manifest = take_manifest(root);
    return parser.failed ? NULL : manifest;
}

static void take_correlation(struct nsight_correlation *correlation, struct value object)
{
    struct arena *arena = object.parser->arena;
    struct nsight_ledger *ledger = &correlation->ledger;
    struct value lists = member(object, "ledger");

    correlation->has_ranges = choice(member(object, "mode"), nsight_mode_names, 2);
    expect(member(object, "clock_aligned"), !flag(member(object, "clock_aligned")), "false");
    correlation->is_complete = flag(member(object, "complete"));
    correlation->reason = any_text(member(object, "reason"));
    ledger->expected = nsight_texts_set(arena, texts(member(lists, "expected")));
    ledger->cpu_only = any_texts(member(lists, "cpu_only"));
    ledger->observed = texts(member(lists, "observed"));
    ledger->matched = texts(member(lists, "matched"));
    ledger->missing_expected = texts(member(lists, "missing_expected"));
    ledger->unexpected_observed = texts(member(lists, "unexpected_observed"));
    ledger->unexpected_cpu_only = any_texts(member(lists, "unexpected_cpu_only"));
    for (struct value at = first(member(lists, "duplicates"), '['); at.at; at = next(at)) {
        const char *label = text(member(at, "semantic_key"));

        *VEC_PUSH(arena, &ledger->duplicates) =
            (struct nsight_duplicate){label, number(member(at, "occurrences"))};
    }
}

static void take_limits(struct nsight *gpu, struct value object)
{
    for (struct value at = first(object, '{'); at.at; at = next(at)) {
        struct nsight_limit limit = {.file = take_key(&at)};

        limit.total_rows = number(member(at, "total_rows"));
        limit.displayed_rows = number(member(at, "displayed_rows"));
        limit.is_truncated = flag(member(at, "truncated"));
        *VEC_PUSH(object.parser->arena, &gpu->limits) = limit;
    }
}

static void take_sums(struct nsight_sums *sums, struct value list)
{
    for (struct value at = first(list, '['); at.at; at = next(at)) {
        struct nsight_sum sum = {.name = text(member(at, "name")), .position = sums->count};

        sum.total_ns = number(member(at, "total_ns"));
        sum.count = any_number(member(at, "count"));
        sum.average_ns = any_number(member(at, "average_ns"));
        sum.minimum_ns = any_number(member(at, "minimum_ns"));
        sum.maximum_ns = any_number(member(at, "maximum_ns"));
        sum.category = any_text(member(at, "category"));
        *VEC_PUSH(list.parser->arena, sums) = sum;
    }
}

static void take_events(struct nsight_events *events, struct value list, bool are_ranges)
{
    for (struct value at = first(list, '['); at.at; at = next(at)) {
        struct nsight_event event = {.name = text(member(at, "name")), .position = events->count};
        struct value start = member(at, "projected_start_ns");
        struct value duration = member(at, "projected_duration_ns");
        struct nsight_number operations = any_number(member(at, "gpu_operations"));

        for (unsigned key = 0; key < NSIGHT_KEYS; key++)
            event.keys[key] = any_text(member(at, nsight_key_names[key]));
        event.start_ns = number(member(at, "start_ns"));
        event.duration_ns = number(member(at, "duration_ns"));
        event.has_projected_start = are_ranges || is_given(start);
        event.projected_start_ns = event.has_projected_start ? number(start) : 0;
        event.has_projected_duration = are_ranges || is_given(duration);
        event.projected_duration_ns = event.has_projected_duration ? number(duration) : 0;
        event.has_gpu_operations = operations.is_known;
        event.gpu_operations = operations.value;
        *VEC_PUSH(list.parser->arena, events) = event;
    }
}

static void take_phases(struct nsight *gpu, struct value list)
{
    for (struct value at = first(list, '['); at.at; at = next(at)) {
        struct nsight_phase phase = {.label = text(member(at, "semantic_key"))};

        expect(member(at, "clock_aligned"), !flag(member(at, "clock_aligned")), "false");
        phase.projected_start_ns = number(member(at, "projected_start_ns"));
        phase.projected_duration_ns = number(member(at, "projected_duration_ns"));
        phase.gpu_busy_ns = number(member(at, "gpu_busy_ns"));
        phase.gpu_operation_count = number(member(at, "gpu_operation_count"));
        for (struct value key = first(member(at, "join_keys"), '['); key.at; key = next(key))
            phase.join_keys |= 1U << choice(key, nsight_key_names, NSIGHT_KEYS);
        *VEC_PUSH(list.parser->arena, &gpu->phases) = phase;
    }
}

const struct nsight *nsight_restore(struct arena *arena, const char *at, const char *name,
                                    struct error *err)
{
    struct parser parser = {.arena = arena, .name = name, .err = err, .scratch = {.arena = arena}};
    struct value root = {&parser, at, "", "gpu"};
    struct nsight *gpu = NEW(arena, struct nsight);

    parser.hint = "the packet is damaged or of another version; publish the run again";
    if (!expect(root, at && json_skip_value(at), "valid JSON"))
        return NULL;
    gpu->status = choice(member(root, "status"), nsight_status_names, NSIGHT_STATUSES);
    gpu->reason = any_text(member(root, "reason"));
    if (is_given(member(root, "raw_report")))
        gpu->raw_report = artifact(member(root, "raw_report"));
    gpu->source_csv = artifacts(member(root, "source_csv"));
    struct value provenance = member(root, "provenance"), coverage = member(root, "coverage");
    gpu->binding = choice(member(provenance, "binding"), nsight_binding_names, NSIGHT_BINDINGS);
    if (is_given(member(provenance, "manifest")))
        gpu->manifest = take_manifest(member(provenance, "manifest"));
    gpu->binding_diagnostics = texts(member(provenance, "diagnostics"));
    for (unsigned report = 0; report < NSIGHT_REPORTS; report++)
        gpu->covers[report] = flag(member(coverage, nsight_reports[report].flag));
    take_correlation(&gpu->correlation, member(root, "correlation"));
    gpu->diagnostics = texts(member(root, "diagnostics"));
    take_limits(gpu, member(root, "limits"));
    for (unsigned report = 0; report < NSIGHT_SUMMARIES; report++)
        take_sums(&gpu->sums[report], member(root, nsight_reports[report].rows));
    take_events(&gpu->ranges, member(root, nsight_reports[NSIGHT_RANGES].rows), true);
    take_events(&gpu->operations, member(root, nsight_reports[NSIGHT_OPERATIONS].rows), false);
    take_phases(gpu, member(root, "phase_attribution"));
    if (!gpu->reason && gpu->status != NSIGHT_AVAILABLE)
        gpu->reason = "the stored packet has no Nsight rows, and does not say why";
    if (!gpu->correlation.reason)
        gpu->correlation.reason = "the stored packet gives no reason";
    return parser.failed ? NULL : gpu;
}
