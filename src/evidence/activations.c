/* The ops of the measured subtree that yield activations, and how far their figures reach. */
#include <inttypes.h>
#include <strings.h>

#include "evidence/derivation.h"

struct leader {
    uint32_t op;
    uint64_t figure;
    struct buffer id;
};

struct survey {
    struct derivation *d;
    bool *is_activation;    /* by tensor id */
    struct groups storages; /* of activations, by op */
    struct buffer id;
    bool *has_stray; /* by span: it allocated an activation that fits no single op */
};

static uint32_t op_of_activation(const void *arg, uint32_t index)
{
    const struct derivation *d = arg;
    const struct storage *storage = &d->storages.items[index];

    return d->run->memory.items[storage->alloc].category == RUN_ACTIVATION ? storage->producer
                                                                           : NONE;
}

static bool is_dedicated(const struct derivation *d, uint32_t span)
{
    return d->run->spans.items[span].kind == RUN_OP && groups_size(&d->ops, span) == 1;
}

/* Valid until the next call. */
static const char *id_of(struct survey *s, uint32_t op)
{
    uint32_t span_id = s->d->run->ops.items[op].span_id;

    return is_dedicated(s->d, run_find_span(s->d->run, span_id)) ? run_text(s->d->run, span_id)
                                                                 : derived_op_id(s->d, op, &s->id);
}

static void add_storage(const struct derivation *d, const struct storage *storage,
                        struct packet_operation *row)
{
    const struct run_memory *alloc = &d->run->memory.items[storage->alloc];
    const struct run_span *measured = &d->run->spans.items[d->measured];
    uint64_t end_ns = run_span_end(measured);
    uint64_t freed_ns =
        storage->free == NONE ? UINT64_MAX : d->run->memory.items[storage->free].timestamp_ns;
    uint64_t live_ns =
        run_subtract(MIN(freed_ns, end_ns), MAX(alloc->timestamp_ns, measured->start_ns));
    wide_count byte_ns = row->byte_ns + (wide_count)alloc->bytes * live_ns;

    row->allocated_bytes = run_add(row->allocated_bytes, alloc->bytes);
    row->storage_count++;

    row->live_ns = run_add(row->live_ns, live_ns);
    row->byte_ns = byte_ns < row->byte_ns ? ~(wide_count)0 : byte_ns;
    if (alloc->timestamp_ns < end_ns && (storage->free == NONE || freed_ns > end_ns))
        row->retained_bytes = run_add(row->retained_bytes, alloc->bytes);
}

/* With no storage of its own, an op is known to have allocated none only if none can be missing. */
static bool knows_storage(const struct survey *s, uint32_t op, uint32_t span)
{
    return groups_size(&s->storages, op) > 0 ||
           (s->d->run->provenance.contract.logical_memory == RUN_COVERS_ALL && !s->has_stray[span]);
}

static struct packet_operation describe(struct survey *s, uint32_t index)
{
    const struct derivation *d = s->d;
    const struct run_trace *run = d->run;
    const struct run_op *op = &run->ops.items[index];
    uint32_t span = run_find_span(run, op->span_id);
    struct packet_operation row = {
        .id = text_copy(d->arena, slice_of(id_of(s, index))),
        .span_id = run_text(run, op->span_id),
        .name = run_text(run, op->name),
        .output_id = run_text(run, op->output),
        .dtype = run_text(run, op->dtype),
        .device = run_text(run, op->device),
        .index = d->op_index[index],
        .host_ns = op->duration_ns,
        .shape = run->shapes.items[op->shape],
        .dense_bytes = op->output_dense_bytes,
        .by_tensor = op->output != NONE && s->is_activation[op->output],
        .by_storage = groups_size(&s->storages, index) > 0,
        .knows_storage = knows_storage(s, index, span),
    };

    row.knows_life = row.by_storage ? run->spans.items[d->measured].is_closed : row.knows_storage;
    if (is_dedicated(d, span))
        row.timings = derived_timings(d, span);
    for (uint32_t at = s->storages.first[index]; at < s->storages.first[index + 1]; at++)
        add_storage(d, &d->storages.items[s->storages.members[at]], &row);
    return row;
}

static void challenge(struct survey *s, struct leader *leader, uint32_t op, uint64_t figure)
{
    if (leader->op != NONE && figure < leader->figure)
        return;
    const char *id = id_of(s, op);
    if (leader->op != NONE && figure == leader->figure &&
        run_compare(id, buffer_text(&leader->id)) >= 0)
        return;
    leader->op = op;
    leader->figure = figure;
    leader->id.size = 0;
    buffer_put(&leader->id, id);
}

static const struct packet_operation *winner(struct survey *s, const struct leader *leader)
{
    if (leader->op == NONE)
        return NULL;
    struct packet_operation *row = NEW(s->d->arena, struct packet_operation);
    *row = describe(s, leader->op);
    return row;
}

static bool is_measured(const struct derivation *d, uint32_t span_id)
{
    uint32_t span = run_find_span(d->run, span_id);

    return span != NONE && d->in_measured[span];
}

static void count_op(struct survey *s, uint32_t index)
{
    struct derivation *d = s->d;
    const struct run_op *op = &d->run->ops.items[index];
    uint32_t span = run_find_span(d->run, op->span_id);
    const char *device = run_text(d->run, op->device);
    bool on_device = strcasecmp(device, "cpu") != 0 && strncasecmp(device, "cpu:", 4) != 0;

    d->packet->activations.operation_count++;
    d->activations.on_device += on_device;
    d->activations.timed += on_device && is_dedicated(d, span) && d->first_busy[span] != NONE;
    d->activations.without_dense += !op->output_dense_bytes.is_set;
    d->activations.without_storage += !knows_storage(s, index, span);
}

void derive_activations(struct derivation *d)
{
    const struct run_trace *run = d->run;
    struct packet_activations *out = &d->packet->activations;
    struct survey s = {
        d,
        NEW_ARRAY(d->scratch, bool, run->texts.count),
        groups_build(d->scratch, d->storages.count, run->ops.count, op_of_activation, d),
        {.arena = d->scratch},
        NEW_ARRAY(d->scratch, bool, run->spans.count)};
    struct leader slowest = {.op = NONE, .id.arena = d->scratch}, largest = slowest;

    out->definition =
        "An activation operation is an op under the measured span whose output tensor, or "
        "a storage that only it can have allocated, has the category activation. Its host "
        "time, device time, dense bytes, allocated bytes and byte-nanoseconds are separate "
        "measures, and are never combined.";
    for (uint32_t i = 0; i < run->tensors.count; i++)
        s.is_activation[run->tensors.items[i].tensor_id] |=
            run->tensors.items[i].category == RUN_ACTIVATION;
    for (uint32_t i = 0; i < d->storages.count; i++) {
        const struct run_memory *alloc = &run->memory.items[d->storages.items[i].alloc];

        if (alloc->category == RUN_ACTIVATION && d->storages.items[i].producer == NONE &&
            is_measured(d, alloc->span_id)) {
            out->unattributed_storages++;
            s.has_stray[run_find_span(run, alloc->span_id)] = true;
        }
    }
    for (uint32_t i = 0; i < run->ops.count; i++) {
        const struct run_op *op = &run->ops.items[i];

        if (!is_measured(d, op->span_id) || (groups_size(&s.storages, i) == 0 &&
                                             (op->output == NONE || !s.is_activation[op->output])))
            continue;
        count_op(&s, i);
        challenge(&s, &slowest, i, op->duration_ns);
        if (op->output_dense_bytes.is_set)
            challenge(&s, &largest, i, op->output_dense_bytes.value);
        if (d->packet->parts & PACKET_OPERATIONS)
            *VEC_PUSH(d->arena, &out->operations) = describe(&s, i);
    }
    out->slowest = winner(&s, &slowest);
    out->largest = winner(&s, &largest);
}

/* The weaker of the activations' own coverage and `other`. */
static struct capability weaker(const struct derivation *d, enum capability_kind other)
{
    const struct capability *own = &d->packet->capabilities[RUN_CAN_ACTIVATIONS],
                            *second = &d->packet->capabilities[other];
    struct capability plane = second->level < own->level ? *second : *own;

    if (plane.level != LEVEL_UNAVAILABLE)
        plane.source =
            second->level == LEVEL_UNAVAILABLE || second == own || own->level == LEVEL_UNAVAILABLE
                ? plane.source
                : text_format(d->arena, "%s and %s", own->source, second->source);
    return plane;
}

static void note_lack(const struct derivation *d, struct capability *plane, uint64_t count,
                      const char *what)
{
    if (count == 0)
        return;
    plane->level = MIN(plane->level, LEVEL_PARTIAL);
    plane->reason = text_format(d->arena, "%s; %s: %" PRIu64, plane->reason, what, count);
}

void derive_activation_planes(struct derivation *d)
{
    struct capability *planes = d->packet->activations.planes;
    const struct activation_counts *counts = &d->activations;

    planes[PLANE_COVERAGE] = planes[PLANE_DENSE_OUTPUT] =
        d->packet->capabilities[RUN_CAN_ACTIVATIONS];
    planes[PLANE_HOST_TIME] = weaker(d, RUN_CAN_HOST_TIME);
    planes[PLANE_DEVICE_TIME] = weaker(d, RUN_CAN_DEVICE_TIME);
    planes[PLANE_LOGICAL_MEMORY] = weaker(d, RUN_CAN_LOGICAL_MEMORY);
    planes[PLANE_PHYSICAL_MEMORY] = (struct capability){
        LEVEL_UNAVAILABLE, "none", "a sample of device memory cannot be put on an operation"};
    if (planes[PLANE_DEVICE_TIME].level != LEVEL_INVALID && counts->timed == 0)
        planes[PLANE_DEVICE_TIME] = (struct capability){
            LEVEL_UNAVAILABLE, "none",
            counts->on_device
                ? "no activation operation is alone in an op span with device intervals"
                : "no activation operation was seen on an accelerator"};
    else
        note_lack(d, &planes[PLANE_DEVICE_TIME], counts->on_device - counts->timed,
                  "operations without a timed op span of their own");
    note_lack(d, &planes[PLANE_DENSE_OUTPUT], counts->without_dense, "operations of unknown size");
    note_lack(d, &planes[PLANE_LOGICAL_MEMORY], d->packet->activations.unattributed_storages,
              "storages that fit no single operation");
    note_lack(d, &planes[PLANE_LOGICAL_MEMORY], counts->without_storage,
              "operations whose storage is unknown");
}
