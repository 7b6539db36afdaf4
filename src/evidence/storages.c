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
        *VEC_PUSH(d->scratch, &d->storages) = (struct storage){index, NONE, NONE};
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

/* A storage belongs to the only op in its span that has the name which it gives. */
static void attribute(struct derivation *d, struct arena *arena)
{
    const struct run_trace *run = d->run;
    struct groups made =
        groups_build(arena, d->storages.count, run->spans.count, span_of_storage, d);
    uint32_t *named_in = arena_indexes(arena, run->texts.count);
    uint32_t *only_op = NEW_ARRAY(arena, uint32_t, run->texts.count);

    for (uint32_t span = 0; span < run->spans.count; span++) {
        if (groups_size(&made, span) == 0)
            continue;
        for (uint32_t at = d->ops.first[span]; at < d->ops.first[span + 1]; at++) {
            uint32_t op = d->ops.members[at], name = run->ops.items[op].name;

            only_op[name] = named_in[name] == span ? NONE : op;
            named_in[name] = span;
        }
        for (uint32_t at = made.first[span]; at < made.first[span + 1]; at++) {
            struct storage *storage = &d->storages.items[made.members[at]];
            uint32_t name = run->memory.items[storage->alloc].op_name;

            if (name != NONE && named_in[name] == span)
                storage->op = only_op[name];
        }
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
    attribute(d, r.arena);
    arena_free(r.arena);
}
