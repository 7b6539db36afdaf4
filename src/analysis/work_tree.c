#include "analysis/work_tree.h"

#define LEAF_CALLS 32

static void add_calls(struct work *work, const struct view *view, size_t first, size_t end)
{
    for (; first < end; first++)
        work_add_call(work, view, view->trace->calls_by_thread.members[first]);
}

struct work_tree work_tree_build(struct arena *arena, const struct view *view)
{
    size_t leaves = view->trace->calls.count / LEAF_CALLS;
    struct work *nodes = NEW_ARRAY(arena, struct work, 2 * leaves);

    for (size_t i = 0; i < leaves; i++) {
        nodes[leaves + i] = NO_WORK;
        add_calls(&nodes[leaves + i], view, i * LEAF_CALLS, (i + 1) * LEAF_CALLS);
    }
    for (size_t i = leaves; i-- > 1;) {
        nodes[i] = nodes[2 * i];
        work_add(&nodes[i], &nodes[2 * i + 1]);
    }
    return (struct work_tree){view, nodes, leaves,
                              NEW_ARRAY(arena, uint32_t, view->trace->threads.count)};
}

static void add_run(struct work *work, const struct work_tree *tree, size_t first, size_t end)
{
    size_t low = (first + LEAF_CALLS - 1) / LEAF_CALLS, high = end / LEAF_CALLS;

    if (low >= high) {
        add_calls(work, tree->view, first, end);
        return;
    }
    add_calls(work, tree->view, first, low * LEAF_CALLS);
    add_calls(work, tree->view, high * LEAF_CALLS, end);
    for (low += tree->leaves, high += tree->leaves; low < high; low /= 2, high /= 2) {
        if (low % 2)
            work_add(work, &tree->nodes[low++]);
        if (high % 2)
            work_add(work, &tree->nodes[--high]);
    }
}

static void add_thread(struct work *work, const struct work_tree *tree, uint32_t thread,
                       struct interval time)
{
    const struct trace *trace = tree->view->trace;
    struct timeline calls = thread_calls(trace, thread);
    size_t base = trace->calls_by_thread.first[thread];
    uint32_t end;

    calls_inside(&calls, time, &tree->hints[thread], &end);
    add_run(work, tree, base + tree->hints[thread], base + end);
}

/* Its own thread and then those that run backward() for it; NONE for one that does not. */
static uint32_t serving_thread(const struct view *view, const struct span *span, uint32_t index)
{
    uint32_t thread = index ? view->backward_threads.items[index - 1] : span->thread;

    return !index || (thread != span->thread && view_thread_serves(view, thread, span->thread))
               ? thread
               : NONE;
}

struct work work_of_span(const struct work_tree *tree, const struct span *span, bool is_range)
{
    struct work work = NO_WORK;

    for (uint32_t i = 0; i <= (is_range ? tree->view->backward_threads.count : 0); i++)
        if (serving_thread(tree->view, span, i) != NONE)
            add_thread(&work, tree, serving_thread(tree->view, span, i), span->time);
    return work;
}

int64_t busy_ns_of_span(struct arena *arena, const struct view *view, const struct span *span,
                        bool is_range)
{
    const struct trace *trace = view->trace;
    const struct groups *ops = &trace->ops_by_call;
    struct arena *scratch = arena_child(arena);
    struct interval_set busy = {0};

    for (uint32_t i = 0; i <= (is_range ? view->backward_threads.count : 0); i++) {
        if (serving_thread(view, span, i) == NONE)
            continue;
        struct timeline calls = thread_calls(trace, serving_thread(view, span, i));
        uint32_t first = 0, end;

        for (calls_inside(&calls, span->time, &first, &end); first < end; first++) {
            uint32_t call = calls.order[first];

            for (uint32_t at = ops->first[call]; at < ops->first[call + 1]; at++)
                if (view_has_op(view, ops->members[at]))
                    *VEC_PUSH(scratch, &busy) = trace->ops.items[ops->members[at]].time;
        }
    }
    interval_set_normalize(scratch, &busy);
    int64_t ns = interval_set_length(&busy);
    arena_free(scratch);
    return ns;
}
