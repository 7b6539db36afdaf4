/* The bounded views of Nsight evidence. A figure whose reports were not read is null, never 0. */
#include <stdio.h>

#include "sections/nsight.h"

#define MOST_ROWS 50
#define MOST_LABELS 100

/* Sets of reports. */
#define ONLY(report) (1U << (report))
#define JOINED (ONLY(NSIGHT_RANGES) | ONLY(NSIGHT_OPERATIONS))

/* Writes `status` and `reason` for all of `reports`. Returns whether they are available. */
static bool write_availability(struct json_writer *w, const struct nsight *gpu, unsigned reports)
{
    enum nsight_status worst = NSIGHT_AVAILABLE;
    char reason[512];
    int size = 0;

    for (unsigned report = 0; report < NSIGHT_REPORTS; report++) {
        enum nsight_status status =
            reports & ONLY(report) ? nsight_availability(gpu, report) : NSIGHT_AVAILABLE;

        if (status == NSIGHT_AVAILABLE)
            continue;
        worst = worst == NSIGHT_FAILED ? worst : status;
        size += snprintf(reason + size, sizeof reason - (size_t)size, "%sthe %s report %s",
                         size ? "; " : "", nsight_reports[report].report,
                         status == NSIGHT_FAILED ? "could not be read" : "was not supplied");
    }
    jw_text(w, "status", nsight_status_names[worst]);
    jw_text(w, "reason", size ? reason : NULL);
    return worst == NSIGHT_AVAILABLE;
}

static void write_count(struct json_writer *w, const char *key, uint64_t count, bool is_known)
{
    if (is_known)
        jw_u64(w, key, count);
    else
        jw_null(w, key);
}

static void write_flag(struct json_writer *w, const char *key, bool flag, bool is_known)
{
    if (is_known)
        jw_bool(w, key, flag);
    else
        jw_null(w, key);
}

static void write_bounded(struct json_writer *w, const char *key, struct nsight_texts texts,
                          uint32_t most)
{
    uint32_t shown = jw_bounded(w, key, texts.count, most);

    for (uint32_t i = 0; i < shown && i < texts.count; i++)
        jw_text(w, NULL, texts.items[i]);
    jw_end_bounded(w);
}

static void write_duplicates(struct json_writer *w, const char *key,
                             const struct nsight_ledger *ledger)
{
    uint32_t shown = jw_bounded(w, key, ledger->duplicates.count, MOST_LABELS);

    for (uint32_t i = 0; i < shown; i++)
        nsight_write_duplicate(w, &ledger->duplicates.items[i]);
    jw_end_bounded(w);
}

static void write_diagnostics(struct json_writer *w, const struct nsight_query *query)
{
    const struct nsight *gpu = query->gpu;
    struct nsight_texts all = {0};

    for (uint32_t i = 0; i < gpu->diagnostics.count; i++)
        *VEC_PUSH(query->arena, &all) = gpu->diagnostics.items[i];
    for (uint32_t i = 0; i < gpu->binding_diagnostics.count; i++)
        *VEC_PUSH(query->arena, &all) = gpu->binding_diagnostics.items[i];
    write_bounded(w, "diagnostics", nsight_texts_set(query->arena, all), MOST_ROWS);
}

static void write_capability(struct json_writer *w, const char *key,
                             const struct nsight_capability *capability)
{
    jw_object(w, key);
    jw_text(w, "level", capability->level);
    jw_text(w, "source", capability->source);
    jw_text(w, "reason", capability->reason);
    jw_end(w);
}

static void write_capabilities(struct json_writer *w, const struct nsight_query *query)
{
    jw_object(w, "capabilities");
    write_capability(w, "gpu_correlation", &query->gpu_correlation);
    write_capability(w, "provenance_binding", &query->provenance_binding);
    jw_end(w);
}

/* What the headline and gpu-status have in common. */
static void write_state(struct json_writer *w, const struct nsight *gpu)
{
    jw_text(w, "status", nsight_status_names[gpu->status]);
    jw_text(w, "reason", gpu->reason);
    jw_text(w, "provenance_binding", nsight_binding_names[gpu->binding]);
    nsight_write_coverage(w, gpu);
    jw_object(w, "correlation");
    write_flag(w, "complete", gpu->correlation.is_complete,
               write_availability(w, gpu, ONLY(NSIGHT_RANGES)));
    jw_end(w);
    jw_object(w, "normalized_rows");
    for (unsigned report = 0; report < NSIGHT_REPORTS; report++) {
        jw_object(w, nsight_reports[report].total);
        write_count(w, "total", nsight_row_total(gpu, report),
                    write_availability(w, gpu, ONLY(report)));
        jw_end(w);
    }
    jw_end(w);
}

void nsight_write_headline(struct json_writer *w, const char *key, const struct nsight *gpu)
{
    jw_object(w, key);
    write_state(w, gpu);
    jw_object(w, "attributed_phases");
    write_count(w, "total", gpu->phases.count, write_availability(w, gpu, JOINED));
    jw_end(w);
    jw_u64(w, "diagnostic_count",
           (uint64_t)gpu->diagnostics.count + gpu->binding_diagnostics.count);
    jw_end(w);
}

void nsight_query_status(struct json_writer *w, const char *key, const struct nsight_query *query)
{
    jw_object(w, key);
    write_state(w, query->gpu);
    write_capabilities(w, query);
    jw_object(w, "source_artifacts");
    jw_bool(w, "raw_report", query->gpu->raw_report.path != NULL);
    jw_u64(w, "csv_files", query->gpu->source_csv.count);
    jw_end(w);
    write_diagnostics(w, query);
    jw_end(w);
}

/* Opens a result that rests on `reports`. Returns whether they are available. */
static bool begin_result(struct json_writer *w, const char *key, const struct nsight *gpu,
                         unsigned reports)
{
    jw_object(w, key);
    jw_text(w, "provenance_binding", nsight_binding_names[gpu->binding]);
    jw_object(w, "required_reports");
    for (unsigned report = 0; report < NSIGHT_REPORTS; report++) {
        if (!(reports & ONLY(report)))
            continue;
        jw_object(w, nsight_reports[report].report);
        if (nsight_availability(gpu, report) == NSIGHT_AVAILABLE)
            jw_text(w, "status", nsight_status_names[NSIGHT_AVAILABLE]);
        else
            write_availability(w, gpu, ONLY(report));
        jw_end(w);
    }
    jw_end(w);
    return write_availability(w, gpu, reports);
}

static void write_ledger(struct json_writer *w, const struct nsight_ledger *ledger)
{
    jw_object(w, "ledger");
    write_bounded(w, "expected", ledger->expected, MOST_LABELS);
    write_bounded(w, "cpu_only", ledger->cpu_only, MOST_LABELS);
    write_bounded(w, "observed", ledger->observed, MOST_LABELS);
    write_bounded(w, "matched", ledger->matched, MOST_LABELS);
    write_bounded(w, "missing_expected", ledger->missing_expected, MOST_LABELS);
    write_bounded(w, "unexpected_observed", ledger->unexpected_observed, MOST_LABELS);
    write_bounded(w, "unexpected_cpu_only", ledger->unexpected_cpu_only, MOST_LABELS);
    write_duplicates(w, "duplicates", ledger);
    jw_end(w);
}

void nsight_query_correlation(struct json_writer *w, const char *key,
                              const struct nsight_query *query)
{
    const struct nsight_correlation *correlation = &query->gpu->correlation;
    bool is_known = begin_result(w, key, query->gpu, ONLY(NSIGHT_RANGES));

    write_capabilities(w, query);
    jw_text(w, "mode", is_known ? nsight_mode_names[correlation->has_ranges] : NULL);
    write_flag(w, "clock_aligned", false, is_known);
    write_flag(w, "complete", correlation->is_complete, is_known);
    jw_text(w, "correlation_reason", is_known ? correlation->reason : NULL);
    if (is_known)
        write_ledger(w, &correlation->ledger);
    else
        jw_null(w, "ledger");
    jw_end(w);
}

struct rank {
    uint64_t ns;
    const char *name;
    uint32_t row;
};

static int by_rank(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;

    if (a->ns != b->ns)
        return COMPARE(b->ns, a->ns);
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->row, b->row);
}

/* Sorts the ranks and opens `rows`, after the members that say how many of `total` are shown. */
static uint32_t begin_ranking(struct json_writer *w, struct rank *ranks, uint32_t count,
                              uint64_t total, bool is_known)
{
    uint32_t shown = is_known ? MIN(count, MOST_ROWS) : 0;

    vec_sort(ranks, count, sizeof *ranks, by_rank);
    jw_u64(w, "displayed", shown);
    write_flag(w, "display_truncated", shown < total, is_known);
    jw_array(w, "rows");
    return shown;
}

void nsight_query_kernels(struct json_writer *w, const char *key, const struct nsight_query *query)
{
    const struct nsight_sums *kernels = &query->gpu->sums[NSIGHT_KERNELS];
    struct rank *ranks = NEW_ARRAY(query->arena, struct rank, kernels->count);
    uint64_t total = nsight_row_total(query->gpu, NSIGHT_KERNELS);
    bool is_known = begin_result(w, key, query->gpu, ONLY(NSIGHT_KERNELS));

    for (uint32_t i = 0; i < kernels->count; i++)
        ranks[i] = (struct rank){kernels->items[i].total_ns, kernels->items[i].name, i};
    jw_text(w, "clock_plane", "nsight_gpu");
    write_count(w, "population_total", total, is_known);
    uint32_t shown = begin_ranking(w, ranks, kernels->count, total, is_known);
    for (uint32_t i = 0; i < shown; i++)
        nsight_write_sum(w, &kernels->items[ranks[i].row]);
    jw_end(w);
    jw_end(w);
}

static void write_range(struct json_writer *w, const struct nsight_event *range)
{
    jw_object(w, NULL);
    jw_text(w, "name", range->name);
    jw_text(w, "semantic_key", range->name);
    jw_u64(w, "projected_start_ns", range->projected_start_ns);
    jw_u64(w, "projected_duration_ns", range->projected_duration_ns);
    write_count(w, "declared_gpu_operations", range->gpu_operations, range->has_gpu_operations);
    nsight_write_join_keys(w, nsight_join_keys(range));
    jw_end(w);
}

static void write_longest_ranges(struct json_writer *w, const struct nsight_query *query)
{
    const struct nsight_events *ranges = &query->gpu->ranges;
    struct rank *ranks = NEW_ARRAY(query->arena, struct rank, ranges->count);
    uint64_t total = nsight_row_total(query->gpu, NSIGHT_RANGES);

    for (uint32_t i = 0; i < ranges->count; i++)
        ranks[i] = (struct rank){ranges->items[i].projected_duration_ns, ranges->items[i].name, i};
    jw_object(w, "projected_ranges");
    bool is_known = write_availability(w, query->gpu, ONLY(NSIGHT_RANGES));
    write_count(w, "population_total", total, is_known);
    write_count(w, "retained_sample_total", ranges->count, is_known);
    write_flag(w, "population_truncated_before_ranking", ranges->count < total, is_known);
    jw_text(w, "sample_selection", "earliest_original_start_rows");
    jw_text(w, "ordering", "projected_duration_ns_desc_within_retained_sample");
    jw_bool(w, "global_duration_ranking", false);
    uint32_t shown = begin_ranking(w, ranks, ranges->count, ranges->count, is_known);
    for (uint32_t i = 0; i < shown; i++)
        write_range(w, &ranges->items[ranks[i].row]);
    jw_end(w);
    jw_end(w);
}

static void write_busiest_phases(struct json_writer *w, const struct nsight_query *query)
{
    const struct nsight *gpu = query->gpu;
    struct rank *ranks = NEW_ARRAY(query->arena, struct rank, gpu->phases.count);

    for (uint32_t i = 0; i < gpu->phases.count; i++)
        ranks[i] = (struct rank){gpu->phases.items[i].gpu_busy_ns, gpu->phases.items[i].label, i};
    jw_object(w, "attributed_phases");
    bool is_known = write_availability(w, gpu, JOINED);
    write_count(w, "population_total", gpu->phases.count, is_known);
    jw_text(w, "ordering", "gpu_busy_ns_desc_across_normalized_population");
    uint32_t shown = begin_ranking(w, ranks, gpu->phases.count, gpu->phases.count, is_known);
    for (uint32_t i = 0; i < shown; i++)
        nsight_write_phase(w, &gpu->phases.items[ranks[i].row]);
    jw_end(w);
    jw_end(w);
}

void nsight_query_phases(struct json_writer *w, const char *key, const struct nsight_query *query)
{
    begin_result(w, key, query->gpu, JOINED);
    jw_text(w, "clock_plane", "nsight_projected_not_host_aligned");
    write_longest_ranges(w, query);
    write_busiest_phases(w, query);
    jw_end(w);
}

static struct nsight_texts without(struct arena *arena, struct nsight_texts set,
                                   struct nsight_texts others)
{
    struct nsight_texts rest = {0};

    for (uint32_t i = 0; i < set.count; i++)
        if (!nsight_texts_have(others, set.items[i]))
            *VEC_PUSH(arena, &rest) = set.items[i];
    return rest;
}

static void write_truncated_reports(struct json_writer *w, const struct nsight *gpu)
{
    uint32_t total = 0;

    for (uint32_t i = 0; i < gpu->limits.count; i++)
        total += gpu->limits.items[i].is_truncated;
    uint32_t left = jw_bounded(w, "truncated_reports", total, MOST_ROWS);
    for (const struct nsight_limit *limit = gpu->limits.items; left > 0; limit++) {
        if (!limit->is_truncated)
            continue;
        jw_object(w, NULL);
        jw_text(w, "report", limit->file);
        jw_u64(w, "total_rows", limit->total_rows);
        jw_u64(w, "displayed_rows", limit->displayed_rows);
        jw_end(w);
        left--;
    }
    jw_end_bounded(w);
}

static void write_gap_lists(struct json_writer *w, const struct nsight_query *query)
{
    struct arena *arena = query->arena;
    const struct nsight *gpu = query->gpu;
    const struct nsight_ledger *ledger = &gpu->correlation.ledger;
    struct nsight_texts attributed = {0};

    for (uint32_t i = 0; i < gpu->phases.count; i++)
        *VEC_PUSH(arena, &attributed) = gpu->phases.items[i].label;
    attributed = nsight_texts_set(arena, attributed);
    write_bounded(w, "missing_expected", ledger->missing_expected, MOST_LABELS);
    write_bounded(w, "unexpected_observed", ledger->unexpected_observed, MOST_LABELS);
    write_bounded(w, "unexpected_cpu_only", ledger->unexpected_cpu_only, MOST_LABELS);
    write_duplicates(w, "duplicate_labels", ledger);
    write_bounded(w, "matched_without_exact_gpu_busy_attribution",
                  without(arena, ledger->matched, attributed), MOST_LABELS);
    write_bounded(w, "attributed_unexpected", without(arena, attributed, ledger->expected),
                  MOST_LABELS);
    write_truncated_reports(w, gpu);
}

void nsight_query_gaps(struct json_writer *w, const char *key, const struct nsight_query *query)
{
    static const char *const lists[] = {
        "missing_expected",
        "unexpected_observed",
        "unexpected_cpu_only",
        "duplicate_labels",
        "matched_without_exact_gpu_busy_attribution",
        "attributed_unexpected",
        "truncated_reports",
    };
    const struct nsight *gpu = query->gpu;
    bool is_known = begin_result(w, key, gpu, JOINED);

    write_flag(w, "correlation_complete", gpu->correlation.is_complete, is_known);
    jw_text(w, "correlation_reason", is_known ? gpu->correlation.reason : NULL);
    write_count(w, "projected_range_rows", nsight_row_total(gpu, NSIGHT_RANGES), is_known);
    write_count(w, "exactly_attributed_phase_rows", gpu->phases.count, is_known);
    if (is_known)
        write_gap_lists(w, query);
    for (size_t i = 0; !is_known && i < COUNT_OF(lists); i++)
        jw_null(w, lists[i]);
    write_diagnostics(w, query);
    jw_end(w);
}
