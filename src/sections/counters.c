#include "sections/section.h"

#include <math.h>

#include "advice/collection.h"
#include "advice/findings.h"
#include "knowledge/symbol.h"

#define NO_COUNTERS                                                                                \
    "The input has no counters, so it cannot say whether a kernel is bound by compute or by "      \
    "memory."
#define KERNELS_SHOWN 3
#define COUNTERS_SHOWN 12

static const char *why_none(const struct report *report)
{
    return report->analysis->trace->notes[NOTE_COUNTER_MODE]
               ? "The metrics of PyTorch's counter mode are not read."
               : NO_COUNTERS;
}

static double mean_of(const struct counter *counter)
{
    return counter ? counter->total / (double)counter->samples : NAN;
}

static void write_counters(const struct counter_list *list, struct json_writer *w)
{
    jw_object(w, "counters");
    for (uint32_t i = 0; i < list->count; i++) {
        const struct counter *counter = &list->items[i];

        jw_object(w, counter->name);
        jw_int(w, "sample_count", counter->samples);
        jw_real(w, "avg_value", mean_of(counter));
        jw_real(w, "min_value", counter->min);
        jw_real(w, "max_value", counter->max);
        jw_real(w, "total_value", counter->total);
        jw_text(w, "unit", counter->unit);
        jw_end(w);
    }
    jw_end(w);
}

/* The contract's four figures. Its waves are those that a kernel launches. */
static void write_metrics(const struct counter_list *all, struct json_writer *w)
{
    const struct counter *waves = counter_find(all, "SQ_WAVES");

    jw_object(w, "metrics");
    jw_percent(w, "gpu_utilization_pct",
               100 * mean_of(counter_find(all, "GRBM_GUI_ACTIVE")) /
                   mean_of(counter_find(all, "GRBM_COUNT")));
    jw_real(w, "avg_waves", mean_of(waves));
    jw_real(w, "max_waves", waves ? waves->max : NAN);
    jw_real(w, "min_waves", waves ? waves->min : NAN);
    jw_end(w);
}

static void write_figures(const struct kernel_limit *limit, struct json_writer *w)
{
    static const char *const ratios[FIGURES] = {
        [COMPUTE_PCT] = "compute_pct",        [VECTOR_PCT] = "vector_pct",
        [MATRIX_PCT] = "matrix_pct",          [MEMORY_PCT] = "memory_pct",
        [ON_CHIP_PCT] = "on_chip_memory_pct", [OCCUPANCY_PCT] = "achieved_occupancy_pct",
        [L1_HIT_PCT] = "l1_hit_pct",          [L2_HIT_PCT] = "l2_hit_pct",
        [ACCESS_EXCESS] = "access_excess",    [CONFLICTS] = "conflicts_per_access",
        [LOCAL_PCT] = "local_requests_pct"};
    const struct figures *figures = &limit->figures;
    double launches = (double)limit->profiled->launches;

    jw_object(w, "figures");
    jw_real(w, "flops", limit->point.flops);
    jw_real(w, "vector_flops", round(launches * figures_sum(figures, VECTOR_FLOPS, DTYPES)));
    jw_real(w, "matrix_flops", round(launches * figures_sum(figures, MATRIX_FLOPS, DTYPES)));
    jw_bool(w, "flops_estimated", figures->flops_are_estimated);
    jw_real(w, "bytes", limit->point.bytes);
    jw_real(w, "read_bytes", round(launches * figures->of[READ_BYTES]));
    jw_real(w, "write_bytes", round(launches * figures->of[WRITE_BYTES]));
    jw_bool(w, "read_bytes_estimated", figures->reads_are_estimated);
    for (enum figure figure = FIRST_RATIO; figure < FIGURES; figure++)
        if (ratios[figure])
            jw_percent(w, ratios[figure], figures->of[figure]);
    jw_percent(w, "theoretical_occupancy_pct",
               limit->has_occupancy ? limit->occupancy.percent : NAN);
    jw_text(w, "stall_reason", figures->stall_reason);
    jw_end(w);
}

static const char *describe_fault(const struct report *report, const struct kernel_limit *limit,
                                  enum fault fault)
{
    struct finding finding = finding_of_fault(report->arena, report->analysis, limit, fault);

    return text_format(report->arena, "It %s. %s", finding.issue, finding.evidence);
}

static void write_limit(const struct report *report, const struct kernel_limit *limit,
                        struct json_writer *w)
{
    jw_text(w, "bound", bound_name(limit->bound));
    jw_text(w, "evidence", finding_of_bound(report->arena, report->analysis, limit).evidence);
    jw_rounded(w, "headroom", limit->headroom, 3);
    jw_bool(w, "above_peak", limit->point.is_above_peak);
    write_figures(limit, w);
    jw_array(w, "findings");
    for (enum fault fault = 0; fault < FAULTS; fault++) {
        if (!limit_has_fault(limit, fault))
            continue;
        jw_object(w, NULL);
        jw_text(w, "code", fault_name(fault));
        jw_text(w, "message", describe_fault(report, limit, fault));
        jw_end(w);
    }
    jw_end(w);
}

/* The largest kernel that computes, and that is not the runtime's own. */
static const struct kernel *kernel_to_count(const struct report *report)
{
    const struct kernel_list *kernels = &report->analysis->kernels.all;

    for (uint32_t i = 0; i < kernels->count; i++)
        if (!(kernels->items[i].traits & KERNEL_COMMUNICATION) &&
            !text_starts(kernels->items[i].name, "__amd_rocclr_"))
            return &kernels->items[i];
    return NULL;
}

static struct collection still_to_collect(const struct report *report)
{
    const struct kernel *kernel = kernel_to_count(report);

    return kernel ? collection_plan(report->arena, report->analysis, kernel, true)
                  : (struct collection){0};
}

static const char *why_collect(const struct report *report, const struct collection *passes)
{
    return text_format(
        report->arena, "To place %s on the roofline and say all that limits it, collect %s.",
        phrase_kernel(report->arena, kernel_to_count(report)->name),
        passes->count > 1 ? text_format(report->arena, "these %u passes", passes->count)
                          : "these counters");
}

static void write_escalation(const struct report *report, struct json_writer *w)
{
    const struct trace *trace = report->analysis->trace;
    struct collection passes = still_to_collect(report);

    if (passes.count == 0)
        return;
    jw_object(w, "escalation");
    jw_bool(w, "required", true);
    jw_text(w, "reason", why_collect(report, &passes));
    jw_text(w, "gpu_arch",
            trace->devices.count
                ? trace_text_or_null(trace, trace->devices.items[0].info.architecture)
                : NULL);
    jw_int(w, "pass_count", passes.count);
    jw_array(w, "passes");
    for (uint32_t i = 0; i < passes.count; i++) {
        jw_object(w, NULL);
        jw_int(w, "index", i + 1);
        jw_array(w, "counters");
        for (uint32_t j = 0; j < passes.items[i].counters.count; j++)
            jw_text(w, NULL, passes.items[i].counters.items[j]);
        jw_end(w);
        jw_text(w, "pmc", passes.items[i].listed);
        jw_end(w);
    }
    jw_end(w);
    jw_null(w, "pmc_groups_path");
    jw_array(w, "pmc_groups");
    for (uint32_t i = 0; i < passes.count && passes.items[i].listed; i++)
        jw_text(w, NULL, text_format(report->arena, "pmc: %s", passes.items[i].listed));
    jw_end(w);
    jw_array(w, "commands");
    for (uint32_t i = 0; i < passes.count; i++)
        jw_text(w, NULL, passes.items[i].command.line);
    jw_end(w);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct counter_table *table = &report->analysis->counters;

    jw_object(w, "hardware_counters");
    jw_bool(w, "has_counters", table->all.count > 0);
    if (table->all.count > 0) {
        write_metrics(&table->all, w);
        write_counters(&table->all, w);
    } else {
        jw_null(w, "metrics");
        jw_null(w, "counters");
    }
    jw_text(w, "reason", table->all.count > 0 ? NULL : why_none(report));
    jw_array(w, "kernels");
    for (uint32_t i = 0; i < kernels_shown(report, table->kernels.count); i++) {
        const struct profiled_kernel *kernel = &table->kernels.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", kernel->name);
        jw_text(w, "timeline_name", kernel->timeline_name);
        jw_int(w, "launches", kernel->launches);
        write_limit(report, &report->analysis->limits.items[i], w);
        write_counters(&kernel->counters, w);
        jw_end(w);
    }
    jw_end(w);
    write_escalation(report, w);
    jw_end(w);
}

static void add_row(struct arena *arena, const struct counter *counter, struct page *page)
{
    PAGE_ROW(page, units_real(arena, mean_of(counter)), units_real(arena, counter->min),
             units_real(arena, counter->max), counter->unit ? counter->unit : "", counter->name);
}

/* Of hundreds of counters, the few that say most come first. */
static void add_counters(const struct report *report, const struct counter_list *list,
                         struct page *page)
{
    static const struct column columns[] = {{"Mean", COLUMN_NUMBER},
                                            {"Min", COLUMN_NUMBER},
                                            {"Max", COLUMN_NUMBER},
                                            {"Unit", COLUMN_WORDS},
                                            {"Counter", COLUMN_NAME}};
    const struct knowledge *knowledge = report->analysis->view.knowledge;
    uint32_t shown = 0;

    page_table(page, columns, COUNT_OF(columns));
    for (int leading = 1; leading >= 0; leading--) {
        for (uint32_t i = 0; i < list->count && (shown < COUNTERS_SHOWN || report->is_verbose);
             i++) {
            if (knowledge_counter_leads(knowledge, list->items[i].name) == leading) {
                add_row(report->arena, &list->items[i], page);
                shown++;
            }
        }
    }
}

static void add_summary(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Time", COLUMN_NUMBER},   {"Bound by", COLUMN_WORDS},   {"Compute", COLUMN_NUMBER},
        {"Memory", COLUMN_NUMBER}, {"Occupancy", COLUMN_NUMBER}, {"L2 hits", COLUMN_NUMBER},
        {"Kernel", COLUMN_NAME}};
    const struct limit_table *limits = &report->analysis->limits;
    struct arena *arena = report->arena;

    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < kernels_shown(report, limits->count); i++) {
        const struct kernel_limit *limit = &limits->items[i];
        const double *of = limit->figures.of;

        PAGE_ROW(
            page, units_time(arena, limit->profiled->timed ? limit->profiled->total_ns : UNKNOWN),
            limit->bound == BOUND_ON_CHIP ? phrase_bound(limit->bound) : bound_name(limit->bound),
            units_percent(arena, of[COMPUTE_PCT]), units_percent(arena, of[MEMORY_PCT]),
            units_percent(arena, of[OCCUPANCY_PCT]), units_percent(arena, of[L2_HIT_PCT]),
            limit->kernel ? page_kernel_cell(page, limit->kernel->label, limit->kernel->name)
                          : page_name_cell(page, symbol_short(arena, limit->profiled->name),
                                           limit->profiled->name));
    }
    page_more(page, kernels_shown(report, limits->count), limits->count,
              "`--top-kernels 0` lists all");
}

static void add_kernel(const struct report *report, const struct kernel_limit *limit,
                       bool with_counters, struct page *page)
{
    struct finding bound = finding_of_bound(report->arena, report->analysis, limit);

    page_add(page, BLOCK_LEAD, "%s %s",
             limit->kernel ? phrase_name(report->arena, limit->kernel->label)
                           : phrase_kernel(report->arena, limit->profiled->name),
             bound.issue);
    page_add(page, BLOCK_TEXT, "%s", bound.evidence);
    for (enum fault fault = 0; fault < FAULTS; fault++)
        if (limit_has_fault(limit, fault))
            page_add(page, BLOCK_BULLET, "%s", describe_fault(report, limit, fault));
    if (with_counters)
        add_counters(report, &limit->profiled->counters, page);
}

static bool is_recommended(const struct report *report, const struct kernel *kernel)
{
    for (uint32_t i = 0; i < report->recommendations.count; i++)
        if (report->recommendations.items[i].kernel == kernel &&
            report->recommendations.items[i].commands.count > 0)
            return true;
    return false;
}

/* A plain trace's report stays short: its recommendations give the passes where they matter. */
static void add_passes(const struct report *report, struct page *page)
{
    struct collection passes = still_to_collect(report);

    if (passes.count == 0 ||
        (!report->is_verbose && (report->analysis->counters.all.count == 0 ||
                                 is_recommended(report, kernel_to_count(report)))))
        return;
    page_add(page, BLOCK_TEXT, "%s", why_collect(report, &passes));
    for (uint32_t i = 0; i < passes.count; i++)
        page_add(page, BLOCK_COMMAND, "%s", passes.items[i].command.line);
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct counter_table *table = &report->analysis->counters;
    uint32_t shown = report->is_verbose ? kernels_shown(report, table->kernels.count)
                                        : MIN(table->kernels.count, KERNELS_SHOWN);

    if (table->all.count == 0) {
        page_add(page, BLOCK_NOTE, "%s%s", why_none(report),
                 !report->is_verbose && still_to_collect(report).count
                     ? " `--verbose` gives the passes to collect."
                     : "");
        add_passes(report, page);
        return;
    }
    page_add(page, BLOCK_TEXT,
             "%s for %s, from %s. Compute and memory are shares of the GPU's peaks.",
             units_counted(report->arena, table->all.count, "counter"),
             units_counted(report->arena, table->kernels.count, "kernel"),
             units_counted(report->arena, table->passes, "file"));
    add_summary(report, page);
    for (uint32_t i = 0; i < shown; i++)
        add_kernel(report, &report->analysis->limits.items[i], i == 0 || report->is_verbose, page);
    if (!report->is_verbose && (table->kernels.count > 1 || table->all.count > COUNTERS_SHOWN))
        page_add(page, BLOCK_NOTE, "`--verbose --top-kernels 0` lists every kernel and counter.");
    add_passes(report, page);
}

const struct section section_counters = {.title = "Hardware counters",
                                         .keys = "hardware_counters",
                                         .json = write_json,
                                         .blocks = add_blocks};
