/* The execution graph and the timings, as they read without a script. viewer/run.js replaces both.
 */
#include "render/html.h"
#include "sections/run_views.h"

#define OUTLINE_ROWS 300
#define DEEPEST_INDENT 16
#define TIMING_ROWS 100

static bool begin_view(const struct run_view *view, const char *title)
{
    const struct run_nodes *nodes = view->nodes;

    page_add(view->page, BLOCK_HEADING, "%s", title);
    if (!nodes->graph) {
        page_add(view->page, BLOCK_WARNING,
                 "Unavailable: %s. Times by span need a trace that is valid and complete.",
                 run_view_distrust(view->packet));
        page_link(view->page, (struct link){.label = "See why", .anchor = "overview-details"});
        return false;
    }
    if (nodes->held.count < nodes->graph->nodes.count)
        page_add(
            view->page, BLOCK_WARNING,
            "The page holds %s of %s nodes: the %s with the most self time, then the largest by "
            "memory and total time, with their parents and tensors. Filters and sorting see "
            "only those. `gpuscope query TRACE --kind spans --label NAME` finds any span.",
            run_view_count(view->arena, nodes->held.count),
            run_view_count(view->arena, nodes->graph->nodes.count),
            run_view_count(view->arena, nodes->ranked_count));
    return true;
}

/* It lists the first nodes, and every one that a link leads to. */
static void add_outline(const struct run_view *view)
{
    struct arena *arena = view->arena;
    struct buffer out = {.arena = arena};
    uint32_t listed = 0, left_out = 0;

    buffer_put(&out, "<div id=\"graph-root\"></div><div class=\"outline\"><ul>");
    for (uint32_t i = 0; i < view->nodes->held.count; i++) {
        const struct held_node *held = &view->nodes->held.items[i];

        if (!held->is_linked && (held->node->kind == PACKET_TENSOR || listed >= OUTLINE_ROWS)) {
            left_out += held->node->kind != PACKET_TENSOR;
            continue;
        }
        buffer_format(&out, "<li id=\"node-%u\"><code>", i);
        buffer_repeat(&out, "· ", MIN(held->depth, DEEPEST_INDENT));
        html_put_text(&out, run_view_name(arena, held->node->name));
        buffer_format(&out, "</code> %s, self %s</li>\n",
                      run_view_time(arena, SOME(held->node->total_ns)),
                      run_view_time(arena, SOME(held->node->self_ns)));
        listed++;
    }
    buffer_put(&out, "</ul><p class=\"note\">The call tree, with host times.");
    if (left_out)
        buffer_format(&out, " It skips %s of the page's nodes.", run_view_count(arena, left_out));
    buffer_put(&out, " The drawing needs JavaScript.</p></div>\n");
    page_chart(view->page, buffer_text(&out));
}

void run_view_graph(const struct run_view *view)
{
    if (!begin_view(view, "Execution graph"))
        return;
    add_outline(view);
    run_view_qualify(view, RUN_CAN_OPERATIONS);
}

void run_view_timings(const struct run_view *view)
{
    static const struct column columns[] = {{"Name", COLUMN_NAME},
                                            {"Type", COLUMN_WORDS},
                                            {"Host self", COLUMN_NUMBER},
                                            {"Host total", COLUMN_NUMBER},
                                            {"Allocated", COLUMN_NUMBER}};
    const struct run_nodes *nodes = view->nodes;
    uint32_t listed = 0;

    if (!begin_view(view, "Timings"))
        return;
    page_chart(view->page, "<div id=\"timings-root\">");
    page_table(view->page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < nodes->ranked_count && listed < TIMING_ROWS; i++) {
        const struct packet_node *node = &nodes->graph->nodes.items[nodes->by_self[i].row];

        if (node->kind == PACKET_TENSOR)
            continue;
        PAGE_ROW(view->page, run_view_name(view->arena, node->name), packet_node_kinds[node->kind],
                 run_view_time(view->arena, SOME(node->self_ns)),
                 run_view_time(view->arena, SOME(node->total_ns)),
                 run_view_bytes(view->arena, node->allocated_bytes));
        listed++;
    }
    if (listed == TIMING_ROWS)
        page_add(view->page, BLOCK_NOTE, "Without JavaScript only the first %d are listed.",
                 TIMING_ROWS);
    page_chart(view->page, "</div>\n");
    page_add(view->page, BLOCK_NOTE,
             "Self time is a node's total less the time that its children cover. The whole trace "
             "counts, not only the measured region. Device times are on their own clocks, and are "
             "no part of host time.");
    run_view_qualify(view, RUN_CAN_HOST_TIME);
}
