/* What refers to what in a run trace, whatever shape its span tree has. */
#include "evidence/derivation.h"

#define QUOTED_COLUMNS 64

static uint32_t parent_of(const void *arg, uint32_t span)
{
    return ((const struct derivation *)arg)->parent[span];
}

static uint32_t span_of_op(const void *arg, uint32_t op)
{
    const struct run_trace *run = arg;

    return run_find_span(run, run->ops.items[op].span_id);
}

static void descend(struct derivation *d)
{
    for (uint32_t span = 0; span < d->run->spans.count; span++)
        if (d->parent[span] == NONE)
            d->descent[d->descent_count++] = span;
    for (uint32_t i = 0; i < d->descent_count; i++)
        for (uint32_t at = d->children.first[d->descent[i]];
             at < d->children.first[d->descent[i] + 1]; at++)
            d->descent[d->descent_count++] = d->children.members[at];
}

static void mark_measured(struct derivation *d)
{
    VEC(uint32_t) pending = {0};

    d->measured = NONE;
    for (uint32_t span = 0; span < d->run->spans.count; span++)
        if (d->run->spans.items[span].is_measured)
            *VEC_PUSH(d->scratch, &pending) = span;
    if (pending.count)
        d->measured = pending.items[0];
    while (pending.count) {
        uint32_t span = pending.items[--pending.count];

        if (d->in_measured[span])
            continue;
        d->in_measured[span] = true;
        for (uint32_t at = d->children.first[span]; at < d->children.first[span + 1]; at++)
            *VEC_PUSH(d->scratch, &pending) = d->children.members[at];
    }
}

static void mark_tensor(struct derivation *d, uint32_t id)
{
    if (id == NONE)
        return;
    d->tensor_count += !d->is_tensor[id];
    d->is_tensor[id] = true;
}

void derive_links(struct derivation *d)
{
    const struct run_trace *run = d->run;
    uint32_t spans = run->spans.count;

    d->parent = NEW_ARRAY(d->scratch, uint32_t, spans);
    d->descent = NEW_ARRAY(d->scratch, uint32_t, spans);
    d->in_measured = NEW_ARRAY(d->scratch, bool, spans);
    d->op_index = NEW_ARRAY(d->scratch, uint32_t, run->ops.count);
    d->is_tensor = NEW_ARRAY(d->scratch, bool, run->texts.count);
    for (uint32_t span = 0; span < spans; span++)
        d->parent[span] = run_find_span(run, run->spans.items[span].parent_id);
    d->children = groups_build(d->scratch, spans, spans, parent_of, d);
    d->ops = groups_build(d->scratch, run->ops.count, spans, span_of_op, run);
    descend(d);
    mark_measured(d);
    for (uint32_t span = 0; span < spans; span++)
        for (uint32_t i = 0; i < groups_size(&d->ops, span); i++)
            d->op_index[d->ops.members[d->ops.first[span] + i]] = i;
    for (uint32_t i = 0; i < run->tensors.count; i++)
        mark_tensor(d, run->tensors.items[i].tensor_id);
    for (uint32_t i = 0; i < run->inputs.count; i++)
        mark_tensor(d, run->inputs.items[i]);
    for (uint32_t i = 0; i < run->ops.count; i++)
        mark_tensor(d, run->ops.items[i].output);
}

const char *derived_op_id(const struct derivation *d, uint32_t op, struct buffer *into)
{
    char digits[10], *first = digits + sizeof digits;
    uint32_t index = d->op_index[op];

    do
        *--first = (char)('0' + index % 10);
    while (index /= 10);
    into->size = 0;
    buffer_add(into, d->run->texts.items[d->run->ops.items[op].span_id]);
    buffer_add(into, SLICE("/op/"));
    buffer_add(into, slice_between(first, digits + sizeof digits));
    return buffer_text(into);
}

struct packet_timings derived_timings(const struct derivation *d, uint32_t span)
{
    const struct packet_timing *timing = &d->packet->timing;
    uint32_t first = d->first_busy[span], end = first;

    if (first == NONE)
        return (struct packet_timings){0};
    while (end < timing->spans.count &&
           timing->spans.items[end].span_id == timing->spans.items[first].span_id)
        end++;
    return (struct packet_timings){timing->spans.items + first, end - first};
}

const char *derived_quote(const struct derivation *d, const char *text)
{
    return text_format(d->scratch, "`%s`", text_shorten(d->scratch, text, QUOTED_COLUMNS));
}

struct run_labels derived_labels(const struct derivation *d, struct keyed *items, size_t count)
{
    size_t distinct = 0;

    keyed_sort(d->scratch, items, count);
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || items[distinct - 1].key != items[i].key)
            items[distinct++] = items[i];
    run_sort_by_text(d->scratch, d->run->texts.items, items, distinct);
    struct run_labels labels = {NEW_ARRAY(d->arena, const char *, distinct), (uint32_t)distinct};
    for (size_t i = 0; i < distinct; i++)
        labels.items[i] = run_text(d->run, (uint32_t)items[i].key);
    return labels;
}
