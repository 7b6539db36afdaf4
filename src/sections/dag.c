#include "sections/dag.h"

#include <inttypes.h>

#define LEAST_BUBBLE_NS (2 * MICROSECOND)
#define MOST_BUBBLES 256

struct dag {
    struct arena *arena;
    const struct analysis *analysis;
    const char **ids; /* of each operation that is listed */
    struct json_writer *w;
};

/* Returns how many are left out. */
static int64_t write_nodes(struct dag *dag, uint32_t most)
{
    const struct trace *trace = dag->analysis->trace;
    uint32_t counts[2] = {0};
    int64_t left = 0;

    jw_array(dag->w, "nodes");
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i];

        if ((op->flags & OP_UNTIMED) || !view_has_op(&dag->analysis->view, i))
            continue;
        if (counts[0] + counts[1] == most) {
            left++;
            continue;
        }
        dag->ids[i] = text_format(dag->arena, "%c%" PRIu32, op_runs_code(op) ? 'k' : 'c',
                                  counts[op_runs_code(op)]++);
        jw_object(dag->w, NULL);
        jw_text(dag->w, "id", dag->ids[i]);
        jw_text(dag->w, "name", trace_text(trace, op->name));
        jw_int(dag->w, "start_ns", op->time.start_ns);
        jw_int(dag->w, "end_ns", op->time.end_ns);
        jw_int(dag->w, "duration_ns", interval_length(op->time));
        jw_int(dag->w, "stream", op_stream(trace, op)->id);
        jw_int(dag->w, "device", trace->devices.items[op_stream(trace, op)->device].number);
        jw_end(dag->w);
    }
    jw_end(dag->w);
    return left;
}

static void write_edge(struct dag *dag, uint32_t from, uint32_t to, const char *kind)
{
    if (!dag->ids[from] || !dag->ids[to])
        return;
    jw_object(dag->w, NULL);
    jw_text(dag->w, "from", dag->ids[from]);
    jw_text(dag->w, "to", dag->ids[to]);
    jw_text(dag->w, "kind", kind);
    jw_end(dag->w);
}

/* Writes the edges into an operation from other ones, and returns whether `wanted` is among those.
 * A join that holds a join holds it as its binding edge. */
static bool write_edges_into(struct dag *dag, uint32_t op, uint32_t wanted)
{
    static const char *const kinds[EDGE_KINDS] = {[EDGE_STREAM] = "stream_order",
                                                  [EDGE_EVENT] = "event_wait",
                                                  [EDGE_INFERRED] = "inferred_wait"};
    const struct vertex *vertices = dag->analysis->graph.vertices.items;
    bool has_wanted = false;

    for (const struct vertex *vertex = &vertices[dag->analysis->graph.vertex_of_op[op]], *join;
         vertex; vertex = join) {
        join = NULL;
        for (int side = 0; side < 2; side++) {
            uint32_t from = side ? vertex->other : vertex->binding;
            const char *kind = kinds[side ? vertex->other_kind : vertex->binding_kind];

            if (from != NONE && vertices[from].type == VERTEX_JOIN) {
                join = &vertices[from];
            } else if (from != NONE && kind) {
                write_edge(dag, vertices[from].row, op, kind);
                has_wanted |= vertices[from].row == wanted;
            }
        }
    }
    return has_wanted;
}

static void write_edges_and_path(struct dag *dag)
{
    const struct analysis *analysis = dag->analysis;
    int64_t duration_ns;
    struct path path = analysis_path(dag->arena, analysis, true, &duration_ns);
    uint32_t *before = arena_indexes(dag->arena, analysis->trace->ops.count);

    for (uint32_t i = 1; i < path.ops.count; i++)
        before[path.ops.items[i - 1]] = path.ops.items[i];
    jw_array(dag->w, "edges");
    for (uint32_t i = 0; i < analysis->trace->ops.count; i++)
        if (dag->ids[i] && !write_edges_into(dag, i, before[i]) && before[i] != NONE)
            write_edge(dag, before[i], i, "through_host");
    jw_end(dag->w);
    jw_array(dag->w, "critical_path");
    for (uint32_t i = path.ops.count; i-- > 0;)
        if (dag->ids[path.ops.items[i]])
            jw_text(dag->w, NULL, dag->ids[path.ops.items[i]]);
    jw_end(dag->w);
}

/* A bubble is a gap on the whole device, and is named after the stream that ends it. */
static void write_bubbles(struct dag *dag)
{
    const struct analysis *analysis = dag->analysis;
    int64_t total_ns = 0, count = 0;

    jw_array(dag->w, "bubbles");
    for (uint32_t row = 0; row < analysis->devices.rows.count; row++) {
        struct timeline line =
            view_device_ops(&analysis->view, analysis->devices.rows.items[row].device);
        int64_t reach_ns = line.count ? timeline_time(&line, 0).end_ns : 0;

        for (uint32_t i = 1; i < line.count; i++) {
            const struct gpu_op *op = timeline_row(&line, i);
            struct interval gap = {reach_ns, op->time.start_ns};

            reach_ns = MAX(reach_ns, op->time.end_ns);
            if (interval_length(gap) < LEAST_BUBBLE_NS)
                continue;
            total_ns += interval_length(gap);
            if (count++ >= MOST_BUBBLES)
                continue;
            jw_object(dag->w, NULL);
            jw_int(dag->w, "start", gap.start_ns);
            jw_int(dag->w, "end", gap.end_ns);
            jw_text(dag->w, "cause",
                    text_format(dag->arena, "idle_gap_stream_%" PRId64,
                                op_stream(analysis->trace, op)->id));
            jw_int(dag->w, "duration_ns", interval_length(gap));
            jw_end(dag->w);
        }
    }
    jw_end(dag->w);
    jw_int(dag->w, "total_bubble_ns", total_ns);
}

void dag_write_json(const struct report *report, uint32_t most_nodes, struct json_writer *w)
{
    const struct analysis *analysis = report->analysis;
    const int64_t *calls = analysis->calls.kind_count;
    struct dag dag = {report->arena, analysis,
                      NEW_ARRAY(report->arena, const char *, analysis->trace->ops.count), w};

    jw_object(w, NULL);
    int64_t left = write_nodes(&dag, most_nodes);
    write_edges_and_path(&dag);
    write_bubbles(&dag);
    jw_int(w, "sync_event_count",
           analysis->trace->calls.count ? calls[CALL_SYNCHRONIZATION] + calls[CALL_STREAM_WAIT]
                                        : UNKNOWN);
    jw_int(w, "nodes_left_out", left);
    jw_end(w);
}
