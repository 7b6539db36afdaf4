#include "analysis/fusion.h"

#include "analysis/kernels.h"

struct pair {
    uint32_t first, second; /* the key */
    struct fusion fusion;
};

static bool is_fusible(const struct view *view, uint32_t index)
{
    const struct gpu_op *op = &view->trace->ops.items[index];

    return op->kind == OP_KERNEL && interval_length(op->time) < SHORT_KERNEL_NS &&
           view_has_op(view, index) && !view_is_communication(view, op);
}

static int compare_fusions(const void *a, const void *b)
{
    const struct fusion *x = a, *y = b;
    int order = rank_by_time(x->gaps_ns, x->first, y->gaps_ns, y->first);

    return order ? order : strcmp(x->second, y->second);
}

struct fusion_table fusion_analyze(struct arena *arena, const struct view *view,
                                   int64_t most_gap_ns)
{
    const struct trace *trace = view->trace;
    struct arena *scratch = arena_child(arena);
    const struct gpu_op **previous =
        NEW_ARRAY(scratch, const struct gpu_op *, trace->streams.count);
    struct fusion_table table = {.most_gap_ns = most_gap_ns};
    TABLE(struct pair) pairs = {0};

    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i], *before = previous[op->stream];

        if (op->flags & OP_UNTIMED)
            continue;
        previous[op->stream] = is_fusible(view, i) ? op : NULL;
        int64_t gap_ns = before ? op->time.start_ns - before->time.end_ns : -1;
        if (!previous[op->stream] || gap_ns < 0 || gap_ns > most_gap_ns)
            continue;
        struct pair blank = {
            before->name,
            op->name,
            {trace_text(trace, before->name), trace_text(trace, op->name), .least_gap_ns = gap_ns}};
        uint32_t at = TABLE_ADD(scratch, &pairs, &blank, offsetof(struct pair, fusion));
        struct fusion *fusion = &pairs.items[at].fusion;

        fusion->count++;
        fusion->kernels_ns += interval_length(before->time) + interval_length(op->time);
        fusion->gaps_ns += gap_ns;
        fusion->least_gap_ns = MIN(fusion->least_gap_ns, gap_ns);
    }
    for (uint32_t i = 0; i < pairs.count; i++)
        *VEC_PUSH(arena, &table) = pairs.items[i].fusion;
    VEC_SORT(&table, compare_fusions);
    arena_free(scratch);
    return table;
}
