/* What the devices themselves reported of their memory. */
#include "evidence/derivation.h"

static void add_sample(struct packet_sampled_device *device, const struct packet_sample *sample)
{
    device->sample_count++;
    for (enum packet_gauge gauge = 0; gauge < GAUGES; gauge++) {
        struct maybe bytes = sample->bytes[gauge], *extreme = &device->extreme_bytes[gauge];

        device->gauge_counts[gauge] += bytes.is_set;
        if (bytes.is_set &&
            (!extreme->is_set ||
             (gauge == GAUGE_FREE ? bytes.value < extreme->value : bytes.value > extreme->value))) {
            *extreme = bytes;
            device->extreme_ns[gauge] = SOME(sample->timestamp_ns);
        }
    }
}

void derive_physical_memory(struct derivation *d)
{
    const struct run_trace *run = d->run;
    uint32_t count = run->samples.count;

    if (count == 0)
        return;
    struct packet_physical *physical = d->packet->physical = NEW(d->arena, struct packet_physical);
    if (!(d->packet->parts & PACKET_MEMORY))
        return;
    struct keyed *order = NEW_ARRAY(d->scratch, struct keyed, count);
    uint32_t *device_of = NEW_ARRAY(d->scratch, uint32_t, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){run->samples.items[i].device, i};
    run_sort_by_text(d->scratch, run->texts.items, order, count);
    for (uint32_t i = 0, last = NONE; i < count; i++) {
        const struct run_sample *sample = &run->samples.items[order[i].row];

        if (sample->device != last)
            *VEC_PUSH(d->arena, &physical->devices) =
                (struct packet_sampled_device){.device = run_text(run, sample->device)};
        last = sample->device;
        device_of[order[i].row] = physical->devices.count - 1;
        order[i].key = sample->timestamp_ns;
    }
    keyed_sort(d->scratch, order, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct run_sample *s = &run->samples.items[order[i].row];
        struct packet_sample sample = {
            s->timestamp_ns,
            run_text(run, s->device),
            {s->used_bytes, s->free_bytes, s->reserved_bytes, s->capacity_bytes}};

        *VEC_PUSH(d->arena, &physical->timeline) = sample;
        add_sample(&physical->devices.items[device_of[order[i].row]], &sample);
    }
}
