#include "sections/run_page.h"

#include "render/html.h"
#include "render/shell.h"
#include "sections/run_views.h"

enum { OVERVIEW, GRAPH, TIMINGS, MEASUREMENTS, MEMORY, GPU, VIEWS };

static const struct {
    const char *id, *title;
    void (*add_blocks)(const struct run_view *view);
} views[VIEWS] = {
    [OVERVIEW] = {"overview", "Overview", run_view_overview},
    [GRAPH] = {"graph", "Execution graph", run_view_graph},
    [TIMINGS] = {"timings", "Timings", run_view_timings},
    [MEASUREMENTS] = {"measurements", "Measurements", run_view_measurements},
    [MEMORY] = {"memory", "Memory", run_view_memory},
    [GPU] = {"gpu", "GPU", run_view_gpu},
};

static struct run_nodes choose_nodes(struct arena *arena, const struct packet *packet)
{
    const struct packet_graph *graph = packet->graph;
    VEC(const char *) wanted = {0};

    if (!graph)
        return (struct run_nodes){0};
    for (uint32_t i = 0; i < graph->slowest_host.count; i++)
        *VEC_PUSH(arena, &wanted) = graph->slowest_host.items[i].id;
    for (uint32_t i = 0; i < graph->slowest_device.count; i++)
        *VEC_PUSH(arena, &wanted) = graph->slowest_device.items[i].id;
    for (uint32_t i = 0; i < graph->heaviest.count; i++)
        *VEC_PUSH(arena, &wanted) = graph->heaviest.items[i].id;
    for (uint32_t i = 0, odd = 0; i < packet->stats.count; i++)
        if (i < RUN_VIEW_ROWS || (packet->stats.items[i].non_finite && odd++ < RUN_VIEW_ROWS))
            *VEC_PUSH(arena, &wanted) = packet->stats.items[i].span_id;
    return run_nodes_choose(arena, graph, wanted.items, wanted.count);
}

static void write_payload(const void *arg, struct json_writer *w)
{
    const struct run_view *view = arg;

    jw_text(w, "schema", RUN_PAGE_SCHEMA);
    run_nodes_write(view->arena, view->nodes, w);
}

void run_page_write(struct arena *arena, const struct packet *packet, struct sink *sink)
{
    static const char *const styles[] = {"page.css", "charts.css", "run.css", NULL};
    static const int order[VIEWS] = {OVERVIEW, TIMINGS, MEASUREMENTS, MEMORY, GPU, GRAPH};
    struct arena *scratch = arena_child(arena);
    struct run_nodes nodes = choose_nodes(scratch, packet);
    struct page page;
    struct run_view view = {scratch, packet, &nodes, &page};
    struct shell_tab tabs[VIEWS];

    for (const int *i = order; i < order + VIEWS; i++) {
        page = (struct page){.arena = scratch, .is_html = true};
        views[*i].add_blocks(&view);
        tabs[*i] =
            (struct shell_tab){views[*i].id, views[*i].title,
                               html_of_page(&page, text_format(scratch, "%s-", views[*i].id))};
    }
    shell_write(
        scratch,
        &(struct shell){.title = text_format(scratch, "%s, run %s",
                                             run_view_name(scratch, packet->provenance->entrypoint),
                                             run_view_name(scratch, packet->provenance->run_id)),
                        .tabs = tabs,
                        .tab_count = VIEWS,
                        .styles = styles,
                        .script = "run.js",
                        .write_payload = write_payload,
                        .payload_arg = &view},
        sink);
    arena_free(scratch);
}
