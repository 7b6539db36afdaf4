#include "ops/evidence_input.h"

#define DEFAULT_LIMIT 50
#define MOST_ROWS 1000

static const struct parameter parameters[] = {
    EVIDENCE_PARAMETERS,
    {.name = "kind",
     .type = PARAMETER_TEXT,
     .value_name = "KIND",
     .help = "what to ask for, such as labels, spans or memory; leave it out for the list"},
    {.name = "label",
     .type = PARAMETER_TEXT,
     .value_name = "TEXT",
     .help = "only the rows with this label"},
    {.name = "label_prefix",
     .type = PARAMETER_TEXT,
     .value_name = "TEXT",
     .help = "only the rows whose label starts so"},
    {.name = "limit",
     .type = PARAMETER_COUNT,
     .value_name = "N",
     .help = "rows on the page, from 1 to 1000 (50)"},
    {.name = "offset",
     .type = PARAMETER_COUNT,
     .value_name = "N",
     .help = "matching rows to pass over (0)"},
    {.name = "all", .type = PARAMETER_FLAG, .help = "every matching row, however many"},
    {0},
};

static bool asks_page(const json_t *request)
{
    return request_count(request, "limit", -1) >= 0 || request_count(request, "offset", -1) >= 0;
}

static bool read_selection(const json_t *request, struct packet_selection *selection,
                           struct error *err)
{
    *selection = (struct packet_selection){
        request_text(request, "label"), request_text(request, "label_prefix"),
        (uint64_t)request_count(request, "offset", 0),
        (uint64_t)request_count(request, "limit", DEFAULT_LIMIT), request_flag(request, "all")};
    if (selection->label && selection->label_prefix)
        return error_set(err, ERROR_USAGE, "give one of them",
                         "--label and --label-prefix conflict");
    if (selection->is_all && asks_page(request))
        return error_set(err, ERROR_USAGE, "ask for a page, or for all",
                         "--all conflicts with --limit and --offset");
    return (selection->limit >= 1 && selection->limit <= MOST_ROWS) ||
           error_set(err, ERROR_USAGE, "--all gives every row", "--limit must be from 1 to %d",
                     MOST_ROWS);
}

static const char *list_kinds(struct arena *arena, bool only_paged)
{
    VEC(const char *) names = {0};

    for (const struct packet_kind *kind = packet_kinds; kind->name; kind++)
        if (kind->is_paged || !only_paged)
            *VEC_PUSH(arena, &names) = kind->name;
    *VEC_PUSH(arena, &names) = NULL;
    return text_format(arena, "choose %s", request_join_choices(arena, names.items));
}

/* NULL on failure. */
static const struct packet_kind *read_kind(const struct invocation *invocation,
                                           const struct packet_selection *selection,
                                           struct error *err)
{
    struct arena *arena = invocation->arena;
    const char *name = request_text(invocation->request, "kind");
    const struct packet_kind *kind = name ? packet_kind_find(name) : NULL;

    if (!name)
        error_set(err, ERROR_USAGE, list_kinds(arena, false), "query needs --kind");
    else if (!kind)
        error_set(err, ERROR_USAGE, list_kinds(arena, false),
                  "\"%s\" is not a kind of query on a run trace", name);
    else if (!kind->is_paged && (selection->label || selection->label_prefix || selection->is_all ||
                                 asks_page(invocation->request)))
        /* Not ERROR_USAGE: candle-graph's status for this is 1. */
        error_set(err, ERROR_UNSUPPORTED,
                  text_format(arena, "leave those flags out, or %s", list_kinds(arena, true)),
                  "the kind %s is neither filtered nor paged", name);
    else
        return kind;
    return NULL;
}

static bool run(const struct invocation *invocation, struct error *err)
{
    struct packet_source source;
    struct packet_query query = {.source = &source};
    struct evidence_output out;

    if (!read_selection(invocation->request, &query.selection, err))
        return false;
    query.kind = read_kind(invocation, &query.selection, err);
    if (!query.kind || !evidence_load(invocation, packet_query_parts(&query), &source, err))
        return false;
    if (query.kind->needs_graph && !source.packet->graph)
        return error_set(
            err, ERROR_UNSUPPORTED,
            "`summary` lists its issues; tensor-stats, memory and activations still answer",
            "%s: the kind %s needs the graph, and %s capture has none", source.trace_path,
            query.kind->name, source.packet->health.is_valid ? "a failed" : "an invalid");
    if (!evidence_open(invocation, true, &out, err))
        return false;
    packet_write_query(out.writer, &query);
    return evidence_close(invocation, &out, err);
}

const struct operation operation_query = {
    .name = "query",
    .summary = "Answer one question about a run as JSON, a page at a time",
    .examples = "gpuscope query step.jsonl --kind labels\n"
                "gpuscope query step.jsonl --kind tensor-stats --label-prefix loss/ --limit 10\n",
    .parameters = parameters,
    .fronts = FRONT_CLI | FRONT_LIBRARY,
    .run = run,
};
