/* Replays the memory events into storages, and finds the op that made each. */
#include "evidence/derivation.h"

/* A (device, storage id) pair, and the storage that is live there or NONE. */
struct place {
    uint32_t device, storage_id, live;
};

struct alias {
    uint32_t storage, tensor_id;
};

struct replay {
    struct derivation *d;
    struct arena *arena;
    /* By storage id: nearly always an id belongs to one device, and needs no hashing. */
    uint32_t *first_place;
    VEC(struct place) first_places;
    TABLE(struct place) other_places;
    TABLE(struct alias) aliases;
};

static struct place *place_of(struct replay *r, const struct run_memory *event)
{
    struct place place = {event->device, event->storage_id, NONE};
    uint32_t *first = &r->first_place[event->storage_id];

    if (*first == NONE) {
        *first = r->first_places.count;
        *VEC_PUSH(r->arena, &r->first_places) = place;
    }
    if (r->first_places.items[*first].device == event->device)
        return &r->first_places.items[*first];
    uint32_t other = TABLE_ADD(r->arena, &r->other_places, &place, offsetof(struct place, live));
    return &r->other_places.items[other];
}

static struct storage_step replay_event(struct replay *r, uint32_t index)
{
    struct derivation *d = r->d;
    const struct run_memory *event = &d->run->memory.items[index];
    struct place *place = place_of(r, event);
    struct storage_step step = {index, place->live, STORAGE_FINE};

    if (place->live == NONE && event->action == RUN_FREE)
        return (struct storage_step){index, NONE, STORAGE_NOT_LIVE};
    if (place->live == NONE) {
        step.storage = place->live = d->storages.count;
        *VEC_PUSH(d->scratch, &d->storages) = (struct storage){index, NONE, NONE, NONE};
        return step;
    }
    const struct run_memory *first = &d->run->memory.items[d->storages.items[step.storage].alloc];
    if (event->bytes != first->bytes)
        step.fault = STORAGE_OTHER_SIZE;
    if (event->action == RUN_FREE) {
        d->storages.items[step.storage].free = index;
        place->live = NONE;
    } else if (step.fault == STORAGE_FINE) {
        struct alias alias = {step.storage, event->tensor_id};
        uint32_t known = r->aliases.count;

        if (event->tensor_id == first->tensor_id ||
            TABLE_INTERN(r->arena, &r->aliases, &alias) < known)
            step.fault = STORAGE_REPEATED;
    }
    return step;
}

static uint32_t span_of_storage(const void *arg, uint32_t storage)
{
    const struct derivation *d = arg;

    return run_find_span(d->run, d->run->memory.items[d->storages.items[storage].alloc].span_id);
}

static uint32_t storage_of_step(const void *arg, uint32_t step)
{
    return ((const struct derivation *)arg)->steps[step].storage;
}

#define SEVERAL (NONE - 1)

/* By text: which op of the span in hand has this name, or this output. */
struct holder {
    uint32_t span, op; /* the span plus one, so that zeroed memory holds nothing */
};

static uint32_t holder_of(const struct holder *holders, uint32_t text, uint32_t span)
{
    return text != NONE && holders[text].span == span + 1 ? holders[text].op : NONE;
}

static void hold(struct holder *holders, uint32_t text, uint32_t span, uint32_t op)
{
    if (text != NONE)
        holders[text] =
            (struct holder){span + 1, holder_of(holders, text, span) == NONE ? op : SEVERAL};
}

/* The name and the tensors may each point at no op, one or several. One of them must single an op
 * out, and the other must be silent or include it. */
static void find_producer(struct derivation *d, uint32_t index, uint32_t span,
                          const struct holder *names, const struct holder *outputs)
{
    const struct run_trace *run = d->run;
    struct storage *storage = &d->storages.items[index];
    uint32_t name = run->memory.items[storage->alloc].op_name;
    uint32_t by_name = holder_of(names, name, span), by_output = NONE;
    bool named_yields_it = false;

    for (uint32_t at = d->steps_of_storage.first[index]; at < d->steps_of_storage.first[index + 1];
         at++) {
        uint32_t tensor =
            run->memory.items[d->steps[d->steps_of_storage.members[at]].event].tensor_id;
        uint32_t op = holder_of(outputs, tensor, span);

        if (op != NONE)
            by_output = by_output == NONE || by_output == op ? op : SEVERAL;
        named_yields_it |= by_name < SEVERAL && run->ops.items[by_name].output == tensor;
    }
    storage->named_op = by_name < SEVERAL ? by_name : NONE;
    if (by_name < SEVERAL && (by_output == NONE || named_yields_it))
        storage->producer = by_name;
    else if (by_output < SEVERAL && (by_name == NONE || run->ops.items[by_output].name == name))
        storage->producer = by_output;
}

static void attribute(struct derivation *d, struct arena *arena)
{
    const struct run_trace *run = d->run;
    struct groups made =
        groups_build(arena, d->storages.count, run->spans.count, span_of_storage, d);
    struct holder *names = NEW_ARRAY(arena, struct holder, run->texts.count),
                  *outputs = NEW_ARRAY(arena, struct holder, run->texts.count);

    for (uint32_t span = 0; span < run->spans.count; span++) {
        if (groups_size(&made, span) == 0)
            continue;
        for (uint32_t at = d->ops.first[span]; at < d->ops.first[span + 1]; at++) {
            uint32_t op = d->ops.members[at];

            hold(names, run->ops.items[op].name, span, op);
            hold(outputs, run->ops.items[op].output, span, op);
        }
        for (uint32_t at = made.first[span]; at < made.first[span + 1]; at++)
            find_producer(d, made.members[at], span, names, outputs);
    }
}

void derive_storages(struct derivation *d)
{
    uint32_t count = d->run->memory.count;

    if (count == 0)
        return;
    struct replay r = {.d = d, .arena = arena_child(d->scratch)};
    struct keyed *order = NEW_ARRAY(r.arena, struct keyed, count);

    r.first_place = arena_indexes(r.arena, d->run->texts.count);
    d->steps = NEW_ARRAY(d->scratch, struct storage_step, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){d->run->memory.items[i].timestamp_ns, i};
    keyed_sort(r.arena, order, count);
    for (uint32_t i = 0; i < count; i++)
        d->steps[i] = replay_event(&r, order[i].row);
    d->steps_of_storage = groups_build(d->scratch, count, d->storages.count, storage_of_step, d);
    attribute(d, r.arena);
    arena_free(r.arena);
}
