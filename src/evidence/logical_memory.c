/* Live storage over time. */
#include "evidence/derivation.h"

struct holding {
    wide_count bytes;
    uint32_t storages;
};

struct sweep {
    struct derivation *d;
    struct packet_logical *logical;
    uint32_t *device_of_text; /* an index of the packet's devices */
    struct holding all, *devices, categories[RUN_CATEGORIES];
    uint64_t *live_devices; /* a bit for each */
};

static const struct run_memory *event_of(const struct derivation *d, uint32_t step)
{
    return &d->run->memory.items[d->steps[step].event];
}

static const struct run_memory *alloc_of(const struct derivation *d, uint32_t storage)
{
    return &d->run->memory.items[d->storages.items[storage].alloc];
}

static void list_devices(struct sweep *s)
{
    struct derivation *d = s->d;
    VEC(struct keyed) names = {0};

    s->device_of_text = arena_indexes(d->scratch, d->run->texts.count);
    for (uint32_t i = 0; i < d->storages.count; i++) {
        uint32_t device = alloc_of(d, i)->device;

        if (s->device_of_text[device] == NONE)
            *VEC_PUSH(d->scratch, &names) = (struct keyed){device, 0};
        s->device_of_text[device] = 0;
    }
    run_sort_by_text(d->scratch, d->run->texts.items, names.items, names.count);
    for (uint32_t i = 0; i < names.count; i++) {
        s->device_of_text[names.items[i].key] = i;
        *VEC_PUSH(d->arena, &s->logical->devices) =
            (struct packet_totals){.device = run_text(d->run, (uint32_t)names.items[i].key)};
    }
    s->devices = NEW_ARRAY(d->scratch, struct holding, names.count);
    s->live_devices = NEW_ARRAY(d->scratch, uint64_t, names.count / 64 + 1);
}

static void change(struct holding *holding, struct packet_totals *totals, uint64_t bytes,
                   bool is_alloc)
{
    holding->bytes = is_alloc ? holding->bytes + bytes : holding->bytes - bytes;
    holding->storages = is_alloc ? holding->storages + 1 : holding->storages - 1;
    if (!totals)
        return;
    totals->allocation_count += is_alloc;
    totals->free_count += !is_alloc;
    totals->allocated_bytes = run_add(totals->allocated_bytes, is_alloc ? bytes : 0);
}

static void apply(struct sweep *s, struct storage_step step)
{
    if (step.storage == NONE)
        return;
    const struct storage *storage = &s->d->storages.items[step.storage];
    const struct run_memory *alloc = alloc_of(s->d, step.storage);
    uint32_t device = s->device_of_text[alloc->device];
    bool is_alloc = step.event == storage->alloc;

    if (!is_alloc && step.event != storage->free)
        return;
    change(&s->all, &s->logical->totals, alloc->bytes, is_alloc);
    change(&s->devices[device], &s->logical->devices.items[device], alloc->bytes, is_alloc);
    change(&s->categories[alloc->category], NULL, alloc->bytes, is_alloc);
    if (s->devices[device].storages == is_alloc)
        s->live_devices[device / 64] ^= UINT64_C(1) << device % 64;
}

/* Returns whether it is a new peak. */
static bool note_peak(struct packet_totals *totals, const struct holding *holding, uint64_t at_ns)
{
    uint64_t bytes = wide_saturated(holding->bytes);

    if (totals->allocation_count == 0 ||
        (totals->peak_live_bytes.is_set && bytes <= totals->peak_live_bytes.value))
        return false;
    totals->peak_live_bytes = SOME(bytes);
    totals->peak_timestamp_ns = SOME(at_ns);
    return true;
}

static struct packet_point point_at(const struct sweep *s, uint64_t at_ns)
{
    struct packet_point point = {.timestamp_ns = at_ns, .live_bytes = wide_saturated(s->all.bytes)};
    uint32_t words = s->logical->devices.count / 64 + 1;
    size_t live = 0;

    for (uint32_t word = 0; word < words; word++)
        live += s->live_devices[word] ? (size_t)__builtin_popcountll(s->live_devices[word]) : 0;
    struct packet_share *shares = NEW_ARRAY(s->d->arena, struct packet_share, live);
    for (uint32_t word = 0; word < words; word++) {
        for (uint64_t bits = s->live_devices[word]; bits; bits &= bits - 1) {
            uint32_t device = word * 64 + (uint32_t)__builtin_ctzll(bits);

            shares[point.device_count++] = (struct packet_share){
                s->logical->devices.items[device].device, wide_saturated(s->devices[device].bytes)};
        }
    }
    point.devices = shares;
    for (unsigned i = 0; i < RUN_CATEGORIES; i++) {
        point.live_categories |= s->categories[i].storages ? 1U << i : 0;
        point.category_bytes[i] = wide_saturated(s->categories[i].bytes);
    }
    return point;
}

static void sweep_instants(struct sweep *s)
{
    struct derivation *d = s->d;
    struct packet_logical *logical = s->logical;

    for (uint32_t first = 0, end = 0; first < d->run->memory.count; first = end) {
        uint64_t at_ns = event_of(d, first)->timestamp_ns;

        while (end < d->run->memory.count && event_of(d, end)->timestamp_ns == at_ns)
            apply(s, d->steps[end++]);
        for (uint32_t i = first; i < end; i++) {
            uint32_t device = s->device_of_text[event_of(d, i)->device];

            if (device != NONE)
                note_peak(&logical->devices.items[device], &s->devices[device], at_ns);
        }
        bool is_peak = note_peak(&logical->totals, &s->all, at_ns);
        if (!(d->packet->parts & PACKET_MEMORY))
            continue;
        struct packet_point point = point_at(s, at_ns);
        *VEC_PUSH(d->arena, &logical->timeline) = point;
        if (is_peak)
            logical->peak = point;
    }
}

struct lister {
    struct derivation *d;
    struct groups steps; /* by storage */
    VEC(struct keyed) tensors;
};

/* The storage as it is known at the end of the instant `until_ns`. */
static struct packet_lifetime lifetime_of(struct lister *l, uint32_t storage, uint64_t until_ns)
{
    const struct run_trace *run = l->d->run;
    const struct run_memory *alloc = alloc_of(l->d, storage);
    struct maybe end_ns = {0};

    l->tensors.count = 0;
    for (uint32_t at = l->steps.first[storage]; at < l->steps.first[storage + 1]; at++) {
        const struct run_memory *event = event_of(l->d, l->steps.members[at]);

        if (event->timestamp_ns > until_ns)
            break;
        *VEC_PUSH(l->d->scratch, &l->tensors) = (struct keyed){event->tensor_id, 0};
        if (event->action == RUN_FREE)
            end_ns = SOME(event->timestamp_ns);
    }
    return (struct packet_lifetime){
        .device = run_text(run, alloc->device),
        .storage_id = run_text(run, alloc->storage_id),
        .span_id = run_text(run, alloc->span_id),
        .op_name = run_text(run, alloc->op_name),
        .dtype = run_text(run, alloc->dtype),
        .tensor_ids = derived_labels(l->d, l->tensors.items, l->tensors.count),
        .shape = run->shapes.items[alloc->shape],
        .category = alloc->category,
        .bytes = alloc->bytes,
        .start_ns = alloc->timestamp_ns,
        .end_ns = end_ns,
    };
}

static void list_lifetimes(const struct sweep *s)
{
    struct derivation *d = s->d;
    uint32_t count = d->storages.count;
    uint64_t peak_ns = s->logical->totals.peak_timestamp_ns.value;
    struct lister l = {.d = d, .steps = d->steps_of_storage};
    struct keyed *order = NEW_ARRAY(d->scratch, struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){alloc_of(d, i)->storage_id, i};
    run_sort_by_text(d->scratch, d->run->texts.items, order, count);
    for (uint32_t i = 0; i < count; i++)
        order[i].key = s->device_of_text[alloc_of(d, order[i].row)->device];
    keyed_sort(d->scratch, order, count);
    for (uint32_t i = 0; i < count; i++)
        order[i].key = alloc_of(d, order[i].row)->timestamp_ns;
    keyed_sort(d->scratch, order, count);
    for (uint32_t i = 0; i < count; i++) {
        struct packet_lifetime whole = lifetime_of(&l, order[i].row, UINT64_MAX);

        *VEC_PUSH(d->arena, &s->logical->lifetimes) = whole;
        if (whole.start_ns <= peak_ns && (!whole.end_ns.is_set || whole.end_ns.value > peak_ns))
            *VEC_PUSH(d->arena, &s->logical->live_at_peak) = lifetime_of(&l, order[i].row, peak_ns);
    }
}

void derive_logical_memory(struct derivation *d)
{
    if (d->run->memory.count == 0)
        return;
    struct sweep s = {.d = d, .logical = NEW(d->arena, struct packet_logical)};

    d->packet->logical = s.logical;
    list_devices(&s);
    sweep_instants(&s);
    if (d->packet->parts & PACKET_MEMORY)
        list_lifetimes(&s);
}
