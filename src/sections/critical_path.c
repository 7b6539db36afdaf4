/* The chain of work and waits that the run's length hangs on. */
#include "knowledge/symbol.h"
#include "sections/whatif.h"

#define KERNELS_SHOWN 5

void path_write_parts(const struct path *path, const char *key, struct json_writer *w)
{
    jw_object(w, key);
    for (enum cause cause = 0; cause < CAUSES; cause++)
        jw_int(w, cause_name(cause), path->ns[cause]);
    jw_end(w);
}

const enum cause causes_in_order[CAUSES] = {
    CAUSE_KERNELS,    CAUSE_COMMUNICATION, CAUSE_COPIES,          CAUSE_DATA_LOADING,
    CAUSE_HOST,       CAUSE_LAUNCH,        CAUSE_SYNCHRONIZATION, CAUSE_ALLOCATION,
    CAUSE_DEPENDENCY, CAUSE_STARTUP,       CAUSE_UNKNOWN,
};

void causes_add_bar(const int64_t *ns, struct page *page)
{
    const enum cause *order = causes_in_order;
    int64_t total_ns = 0;

    for (unsigned i = 0; i < CAUSES; i++)
        total_ns += ns[i];
    for (unsigned i = 0; i < CAUSES; i++) {
        double share_pct = percent(ns[order[i]], total_ns);

        if (share_pct >= 0.05)
            page_bar_part(page, (struct bar_part){phrase_cause(order[i]), share_pct, i,
                                                  cause_name(order[i])});
    }
}

/* Each name's row among all kernels. */
static const struct kernel **index_kernels(const struct report *report)
{
    const struct analysis *analysis = report->analysis;
    const struct kernel **named =
        NEW_ARRAY(report->arena, const struct kernel *, analysis->trace->strings.count);

    for (uint32_t i = 0; i < analysis->kernels.all.count; i++)
        named[analysis->kernels.all.items[i].string] = &analysis->kernels.all.items[i];
    return named;
}

static double own_pct(const struct path_kernel *row, const struct kernel *kernel)
{
    return kernel ? fmin(percent(row->ns, kernel->time.total), 100) : NAN;
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct analysis *analysis = report->analysis;
    const struct graph *graph = &analysis->graph;
    const struct path *path = &analysis->path;

    if (!report->verdict.device) {
        jw_null(w, "critical_path");
        return;
    }
    struct footing footing = footing_assess(report->arena, analysis, &report->quality);
    const struct kernel **named = index_kernels(report);

    jw_object(w, "critical_path");
    jw_int(w, "duration_ns", analysis->path_ns);
    path_write_parts(path, "parts_ns", w);
    jw_array(w, "kernels");
    for (uint32_t i = 0; i < kernels_shown(report, path->kernels.count); i++) {
        const struct path_kernel *row = &path->kernels.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", row->text);
        jw_int(w, "ns", row->ns);
        jw_percent(w, "pct", percent(row->ns, analysis->path_ns));
        jw_int(w, "launches", row->launches);
        jw_percent(w, "pct_of_own_time", own_pct(row, named[row->name]));
        jw_end(w);
    }
    jw_end(w);
    jw_int(w, "recorded_stream_waits", graph->recorded_edges);
    jw_int(w, "inferred_stream_waits", graph->inferred_edges);
    jw_percent(w, "inferred_pct",
               percent(graph->inferred_edges, graph->inferred_edges + graph->recorded_edges));
    jw_int(w, "thread_handoffs", graph->handoffs);
    jw_int(w, "queue_waits", graph->queue_waits);
    jw_int(w, "ops_without_launch", graph->ops_without_call);
    jw_text(w, "confidence", footing.confidence);
    jw_texts(w, "caveats", footing.caveats.items, footing.caveats.count);
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"On path", COLUMN_NUMBER},
                                            {"Share", COLUMN_NUMBER},
                                            {"Of its time", COLUMN_NUMBER},
                                            {"Kernel", COLUMN_NAME}};
    struct arena *arena = report->arena;
    const struct analysis *analysis = report->analysis;
    const struct path *path = &analysis->path;
    uint32_t shown = report->is_verbose ? kernels_shown(report, path->kernels.count)
                                        : MIN(path->kernels.count, KERNELS_SHOWN);

    if (notes_no_timeline(report, page))
        return;
    if (!report->verdict.device) {
        page_add(page, BLOCK_NOTE, "No GPU work.");
        return;
    }
    struct footing footing = footing_assess(arena, analysis, &report->quality);
    const struct kernel **named = index_kernels(report);

    causes_add_bar(path->ns, page);
    if (shown > 0)
        page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < shown; i++) {
        const struct path_kernel *row = &path->kernels.items[i];

        PAGE_ROW(page, units_time(arena, row->ns),
                 units_percent(arena, percent(row->ns, analysis->path_ns)),
                 units_percent(arena, own_pct(row, named[row->name])),
                 page_kernel_cell(page,
                                  named[row->name] ? named[row->name]->label
                                                   : symbol_short(arena, row->text),
                                  row->text));
    }
    page_add(page, BLOCK_NOTE,
             "The chain that the %s hang on; only work on it can shorten them. `gpuscope whatif` "
             "tries changes. Confidence: %s.",
             units_time(arena, analysis->path_ns), footing.confidence);
    for (uint32_t i = 0; i < footing.caveats.count; i++)
        page_add(page, BLOCK_NOTE, "%s", footing.caveats.items[i]);
}

const struct section section_critical_path = {
    .title = "Critical path", .keys = "critical_path", .json = write_json, .blocks = add_blocks};
