/* The source scan, which the report contract calls tier 0. With a trace it has no profiling plan.
 */
#include "sections/source.h"

#include "advice/source_advice.h"

#define PLACES_LISTED 10
#define SKIPPED_LISTED 100

static const char *const site_types[] = {
    [SITE_GLOBAL_DEFINITION] = "GLOBAL_KERNEL_DEF", [SITE_OPENCL_DEFINITION] = "OPENCL_KERNEL_DEF",
    [SITE_TRITON_DEFINITION] = "TRITON_KERNEL_DEF", [SITE_ANGLE_LAUNCH] = "TRIPLE_ANGLE_LAUNCH",
    [SITE_HIP_LAUNCH] = "HIP_KERNEL_LAUNCH",        [SITE_CUDA_LAUNCH] = "CUDA_KERNEL_LAUNCH",
    [SITE_TRITON_LAUNCH] = "TRITON_KERNEL_LAUNCH",
};

static const struct {
    const char *code, *words;
} skip_reasons[SKIP_REASONS] = {
    [SKIP_BINARY] = {"binary", "binary"},
    [SKIP_TOO_LARGE] = {"too_large", "too large"},
    [SKIP_UNREADABLE] = {"unreadable", "unreadable"},
    [SKIP_NOT_REGULAR] = {"not_regular", "not a regular file"},
    [SKIP_FOLDER_LINK] = {"folder_link", "a link to a folder"},
    [SKIP_DUPLICATE] = {"duplicate", "read under another name"},
    [SKIP_OVER_LIMIT] = {"over_limit", "past the scan's limit"},
};

#define TRUNCATED "The folder is too large to scan whole, so kernels may be missing."

static int64_t count_skipped(const struct source_scan *scan, enum skip_reason reason)
{
    int64_t count = 0;

    for (uint32_t i = 0; i < scan->skipped.count; i++)
        count += scan->skipped.items[i].reason == reason;
    return count;
}

static void write_skipped(const struct source_scan *scan, struct json_writer *w)
{
    jw_int(w, "files_skipped", scan->skipped.count);
    jw_object(w, "skipped_by_reason");
    for (enum skip_reason reason = 0; reason < SKIP_REASONS; reason++)
        jw_int(w, skip_reasons[reason].code, count_skipped(scan, reason));
    jw_end(w);
    jw_array(w, "skipped_files");
    for (uint32_t i = 0; i < MIN(scan->skipped.count, SKIPPED_LISTED); i++) {
        jw_object(w, NULL);
        jw_text(w, "file", scan->skipped.items[i].file);
        jw_text(w, "reason", skip_reasons[scan->skipped.items[i].reason].code);
        jw_end(w);
    }
    jw_end(w);
    jw_int(w, "folders_ignored", scan->folders_ignored);
    jw_bool(w, "truncated", scan->is_truncated);
}

static void write_loops(const struct source_loops *loops, struct json_writer *w)
{
    jw_array(w, "loops");
    for (uint32_t i = 0; i < MIN(loops->count, MOST_LISTED); i++) {
        const struct source_loop *loop = &loops->items[i];

        jw_object(w, NULL);
        jw_int(w, "line", loop->line);
        jw_int(w, "depth", loop->depth);
        jw_bool(w, "innermost", loop->is_innermost);
        jw_int(w, "trip_count", loop->trips);
        jw_int(w, "statements", loop->statements);
        jw_bool(w, "has_pragma", loop->has_pragma);
        jw_end(w);
    }
    jw_end(w);
}

static void write_kernels(const struct source_scan *scan, struct json_writer *w)
{
    jw_int(w, "kernel_count", scan->kernel_count);
    jw_int(w, "detected_kernel_count", scan->sites.count);
    jw_array(w, "detected_kernels");
    for (uint32_t i = 0; i < MIN(scan->sites.count, MOST_LISTED); i++) {
        const struct source_site *site = &scan->sites.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", site->name);
        jw_text(w, "file", site->file);
        jw_int(w, "line", site->line);
        jw_text(w, "launch_type", site_types[site->type]);
        jw_text(w, "language", language_name(site->language));
        if (site_is_definition(site))
            write_loops(&site->loops, w);
        jw_end(w);
    }
    jw_end(w);
}

static void write_patterns(const struct report *report, struct json_writer *w)
{
    jw_array(w, "detected_patterns");
    for (enum habit habit = 0; habit < HABITS; habit++) {
        const struct source_calls *calls = &report->scan->habits[habit];

        if (calls->count == 0)
            continue;
        jw_object(w, NULL);
        jw_text(w, "pattern_id", habit_terms[habit].id);
        jw_text(w, "severity", habit_terms[habit].severity);
        jw_text(w, "category", habit_terms[habit].category);
        jw_text(w, "description", habit_terms[habit].description);
        jw_int(w, "count", calls->count);
        jw_array(w, "locations");
        for (uint32_t i = 0; i < MIN(calls->count, PLACES_LISTED); i++)
            jw_text(
                w, NULL,
                text_format(report->arena, "%s:%u", calls->items[i].file, calls->items[i].line));
        jw_end(w);
        jw_end(w);
    }
    jw_end(w);
}

void source_write_risks(const struct report *report, struct json_writer *w)
{
    const struct source_scan *scan = report->scan;

    if (scan && (scan->failure || scan->is_truncated))
        jw_text(w, NULL, scan->failure ? scan->failure : TRUNCATED);
    for (enum habit habit = 0; scan && habit < HABITS; habit++)
        if (habit_terms[habit].is_risk && scan->habits[habit].count > 0)
            jw_text(w, NULL, habit_terms[habit].description);
}

static void write_code_patterns(const struct report *report, const char *key, struct json_writer *w)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < report->recommendations.count; i++)
        if (report->recommendations.items[i].cites_source)
            recommendation_write(&report->recommendations.items[i], w);
    jw_end(w);
}

static void write_suggestions(const struct profiling_plan *plan, struct json_writer *w)
{
    jw_text(w, "suggested_first_command", plan->first_command);
    jw_array(w, "suggested_counters");
    for (const char *const *counter = plan->counters; *counter; counter++)
        jw_text(w, NULL, *counter);
    jw_end(w);
}

static void write_plan(const struct report *report, struct json_writer *w)
{
    struct profiling_plan plan = source_plan(report->arena, report->scan);

    jw_object(w, "profiling_plan");
    write_suggestions(&plan, w);
    jw_texts(w, "actions", plan.advice.actions.items, plan.advice.actions.count);
    jw_int(w, "kernel_count", report->scan->kernel_count);
    jw_text(w, "programming_model", language_name(report->scan->model));
    jw_text(w, "description", plan.advice.evidence);
    jw_end(w);
    jw_array(w, "profiling_plan_actions");
    recommendation_write(&plan.advice, w);
    jw_end(w);
    write_suggestions(&plan, w);
}

static void write_scan(const struct report *report, const char *key, struct json_writer *w)
{
    const struct source_scan *scan = report->scan;

    jw_object(w, key);
    jw_bool(w, "has_data", !scan->failure);
    jw_text(w, "reason", scan->failure);
    jw_text(w, "source_dir", scan->folder);
    jw_text(w, "analysis_timestamp", report->timestamp);
    jw_text(w, "programming_model", language_name(scan->model));
    jw_int(w, "files_scanned", scan->files_scanned);
    write_skipped(scan, w);
    write_kernels(scan, w);
    write_patterns(report, w);
    jw_array(w, "risk_areas");
    source_write_risks(report, w);
    jw_end(w);
    write_code_patterns(report, "code_patterns", w);
    write_code_patterns(report, "recommendations", w);
    if (is_source_only(report))
        write_plan(report, w);
    jw_bool(w, "already_instrumented", scan->roctx_markers + scan->nvtx_markers > 0);
    jw_int(w, "roctx_marker_count", scan->roctx_markers);
    jw_int(w, "nvtx_marker_count", scan->nvtx_markers);
    jw_null(w, "llm_explanation");
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    if (!report->scan)
        return;
    write_scan(report, "tier0_findings", w);
    if (is_source_only(report))
        write_scan(report, "tier0", w);
}

static void add_facts(const struct report *report, struct page *page)
{
    struct arena *arena = report->arena;
    const struct source_scan *scan = report->scan;
    struct buffer languages = {.arena = arena};

    buffer_put(&languages, language_name(scan->model));
    for (enum language language = 0; language < LANGUAGES; language++)
        if (scan->uses[language] && language != scan->model)
            buffer_format(&languages, ", %s", language_name(language));
    page_fact(page, "Folder", "%s", scan->folder);
    page_fact(page, "Files",
              "%s scanned, %s skipped; %s of built, borrowed or hidden files ignored",
              units_count(arena, scan->files_scanned), units_count(arena, scan->skipped.count),
              units_counted(arena, scan->folders_ignored, "folder"));
    page_fact(page, "Programming model", "%s", buffer_text(&languages));
    page_fact(page, "Kernels", "%s", units_count(arena, scan->kernel_count));
    page_fact(page, "Markers", "%s NVTX, %s ROCTx", units_count(arena, scan->nvtx_markers),
              units_count(arena, scan->roctx_markers));
}

static void add_kernels(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"Kernel", COLUMN_NAME},
                                            {"Kind", COLUMN_WORDS},
                                            {"Loops", COLUMN_NUMBER},
                                            {"Place", COLUMN_PROSE}};
    const struct source_scan *scan = report->scan;
    uint32_t count = scan->sites.count, shown = rows_shown(report, count), rows = 0;

    if (count == 0)
        return;
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < 2 * count && rows < shown; i++) {
        const struct source_site *site = &scan->sites.items[i % count];
        bool is_definition = site_is_definition(site);

        if (is_definition != (i < count))
            continue;
        rows++;
        PAGE_ROW(page, site->name, is_definition ? "definition" : "launch",
                 units_count(report->arena, is_definition ? site->loops.count : UNKNOWN),
                 text_format(report->arena, "`%s:%u`", site->file, site->line));
    }
    page_more(page, shown, count, ALL_ROWS_HINT);
}

static void add_patterns(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"Pattern", COLUMN_WORDS},
                                            {"Severity", COLUMN_WORDS},
                                            {"Count", COLUMN_NUMBER},
                                            {"First at", COLUMN_PROSE}};
    bool has_table = false;

    for (enum habit habit = 0; habit < HABITS; habit++) {
        const struct source_calls *calls = &report->scan->habits[habit];

        if (calls->count == 0)
            continue;
        if (!has_table)
            page_table(page, columns, COUNT_OF(columns));
        has_table = true;
        PAGE_ROW(page, habit_terms[habit].id, habit_terms[habit].severity,
                 units_count(report->arena, calls->count),
                 text_format(report->arena, "`%s:%u`", calls->items[0].file, calls->items[0].line));
    }
}

static void add_skipped(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"Skipped as", COLUMN_WORDS}, {"File", COLUMN_PROSE}};
    const struct source_scan *scan = report->scan;
    uint32_t shown = rows_shown(report, scan->skipped.count);

    if (shown == 0)
        return;
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < shown; i++)
        PAGE_ROW(page, skip_reasons[scan->skipped.items[i].reason].words,
                 text_format(report->arena, "`%s`", scan->skipped.items[i].file));
    page_more(page, shown, scan->skipped.count, ALL_ROWS_HINT);
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct source_scan *scan = report->scan;

    if (scan && (scan->failure || scan->is_truncated))
        page_add(page, BLOCK_WARNING, "%s", scan->failure ? scan->failure : TRUNCATED);
    if (!scan || scan->failure)
        return;
    add_facts(report, page);
    add_kernels(report, page);
    add_patterns(report, page);
    add_skipped(report, page);
}

static void add_plan(const struct report *report, struct page *page)
{
    struct recommendation plan = source_plan(report->arena, report->scan).advice;

    page_item(page, 1, plan.suggestion);
    for (uint32_t i = 0; i < plan.commands.count; i++) {
        page_add(page, BLOCK_BULLET, "%s:", plan.commands.items[i].description);
        page_add(page, BLOCK_COMMAND, "%s", plan.commands.items[i].line);
    }
    for (uint32_t i = 0; i < plan.actions.count; i++)
        page_add(page, BLOCK_BULLET, "%s", plan.actions.items[i]);
    page_add(page, BLOCK_NOTE,
             "Hotspots, device time, copies, counters and the other sections need that trace.");
}

const struct section section_source = {.title = "Source scan (tier 0)",
                                       .keys = "tier0_findings? tier0?",
                                       .json = write_json,
                                       .blocks = add_blocks};
/* Only for the readable forms: in JSON the plan is part of the scan. */
const struct section section_plan = {
    .title = "Profiling plan", .keys = "", .json = NULL, .blocks = add_plan};
