#include "sections/run_views.h"

#include <inttypes.h>

#include "base/units.h"

#define LONGEST_NAME 200
#define LONGEST_PROSE 600
#define MOST_BYTES_A_COLUMN 4
#define MOST_LISTED 8
#define MOST_SIZES 12

const char *run_view_time(struct arena *arena, struct maybe ns)
{
    return !ns.is_set             ? "-"
           : ns.value > INT64_MAX ? text_format(arena, "%.0f s", (double)ns.value / 1e9)
                                  : units_time(arena, (int64_t)ns.value);
}

const char *run_view_bytes(struct arena *arena, struct maybe bytes)
{
    return !bytes.is_set             ? "-"
           : bytes.value > INT64_MAX ? text_format(arena, "%.0f PB", (double)bytes.value / 1e15)
                                     : units_bytes(arena, (int64_t)bytes.value);
}

const char *run_view_count(struct arena *arena, uint64_t count)
{
    return count > INT64_MAX
               ? text_format(arena, "%s,%03" PRIu64, units_count(arena, (int64_t)(count / 1000)),
                             count % 1000)
               : units_count(arena, (int64_t)count);
}

const char *run_view_shape(struct arena *arena, struct run_shape shape)
{
    struct buffer out = {.arena = arena};

    buffer_put(&out, "[");
    for (uint32_t i = 0; i < MIN(shape.rank, MOST_SIZES); i++)
        buffer_format(&out, "%s%" PRIu64, i ? ", " : "", shape.sizes[i]);
    buffer_put(&out, shape.rank > MOST_SIZES ? ", …]" : "]");
    return buffer_text(&out);
}

/* Cut by bytes first, as some characters take no room. */
static const char *bounded(struct arena *arena, const char *text, size_t columns)
{
    struct buffer out = {.arena = arena};

    if (!text)
        return "-";
    size_t size = strnlen(text, (columns + 1) * MOST_BYTES_A_COLUMN);
    buffer_put_printable(&out, text_copy(arena, (struct slice){text, size}));
    buffer_put(&out, text[size] ? "…" : "");
    return text_shorten(arena, buffer_text(&out), columns);
}

const char *run_view_name(struct arena *arena, const char *text)
{
    return bounded(arena, text, LONGEST_NAME);
}

const char *run_view_prose(struct arena *arena, const char *text)
{
    return bounded(arena, text, LONGEST_PROSE);
}

const char *run_view_list(struct arena *arena, const char *const *texts, size_t count)
{
    struct buffer out = {.arena = arena};

    for (size_t i = 0; i < MIN(count, MOST_LISTED); i++)
        buffer_format(&out, "%s%s", i ? ", " : "", run_view_name(arena, texts[i]));
    if (count > MOST_LISTED)
        buffer_format(&out, " and %s more", run_view_count(arena, count - MOST_LISTED));
    return count ? buffer_text(&out) : "-";
}

const char *run_view_node_cell(const struct run_view *view, const char *id)
{
    struct held_node *held = run_nodes_find(view->nodes, id);

    if (!held)
        return run_view_name(view->arena, id);
    held->is_linked = true;
    return page_link_cell(view->page,
                          (struct link){.label = run_view_name(view->arena, held->node->name),
                                        .anchor = text_format(view->arena, "node-%td",
                                                              held - view->nodes->held.items)});
}

uint32_t run_view_table(const struct run_view *view, const struct column *columns,
                        size_t column_count, uint32_t count)
{
    if (count)
        page_table(view->page, columns, column_count);
    return MIN(count, RUN_VIEW_ROWS);
}

void run_view_rest(const struct run_view *view, uint64_t count, const char *which,
                   const char *command)
{
    if (count > RUN_VIEW_ROWS)
        page_add(view->page, BLOCK_NOTE,
                 "The table holds %d of %s rows: %s. `gpuscope %s` gives them all.", RUN_VIEW_ROWS,
                 run_view_count(view->arena, count), which, command);
}

void run_view_qualify(const struct run_view *view, enum capability_kind kind)
{
    const struct capability *capability = &view->packet->capabilities[kind];

    if (capability->level != LEVEL_COMPLETE)
        page_add(view->page, BLOCK_NOTE, "This evidence is %s: %s", level_names[capability->level],
                 run_view_prose(view->arena, capability->reason));
}

const char *run_view_distrust(const struct packet *packet)
{
    return !packet->health.is_valid && !packet->health.is_complete
               ? "the capture failed, and its trace is structurally invalid"
           : !packet->health.is_valid    ? "the trace is structurally invalid"
           : !packet->health.is_complete ? "the capture failed"
                                         : "the evidence holds no usable graph";
}

void run_view_warn(const struct run_view *view)
{
    if (view->packet->health.is_valid && view->packet->health.is_complete)
        return;
    page_add(view->page, BLOCK_WARNING,
             "Not trusted: %s. What follows is only what was recorded, and may be partial or "
             "wrong.",
             run_view_distrust(view->packet));
    page_link(view->page, (struct link){.label = "See why", .anchor = "overview-details"});
}
