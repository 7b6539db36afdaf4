/* Busy time of each device clock, in all and by span. */
#include "evidence/derivation.h"

static uint32_t text_at(const struct run_interval *interval, size_t offset)
{
    uint32_t id;

    memcpy(&id, (const char *)interval + offset, sizeof id);
    return id;
}

static void sort_by(struct derivation *d, struct keyed *order, size_t offset)
{
    const struct run_trace *run = d->run;

    for (uint32_t i = 0; i < run->intervals.count; i++)
        order[i].key = text_at(&run->intervals.items[order[i].row], offset);
    run_sort_by_text(d->scratch, run->texts.items, order, run->intervals.count);
}

/* Spoils the keys and the order of the group. */
static void list_streams(struct derivation *d, struct keyed *group, struct packet_busy *busy)
{
    const struct run_interval *intervals = d->run->intervals.items;
    struct keyed *texts = group;

    for (uint64_t i = 0; i < busy->interval_count; i++)
        texts[i] =
            (struct keyed){intervals[group[i].row].backend, intervals[group[i].row].stream_id};
    struct keyed *streams = NEW_ARRAY(d->scratch, struct keyed, busy->interval_count);
    for (uint64_t i = 0; i < busy->interval_count; i++)
        streams[i].key = texts[i].row;
    busy->backends = derived_labels(d, texts, busy->interval_count);
    busy->streams = derived_labels(d, streams, busy->interval_count);
}

/* The group that `order` begins with. Its intervals come by their starts. */
static struct packet_busy sum_group(const struct run_trace *run, const struct keyed *order,
                                    uint32_t count, bool by_span)
{
    const struct run_interval *first = &run->intervals.items[order->row];
    struct packet_busy busy = {.span_id = by_span ? run_text(run, first->span_id) : NULL,
                               .device = run_text(run, first->device),
                               .clock_id = run_text(run, first->clock_id)};

    for (uint64_t until_ns = 0; busy.interval_count < count; busy.interval_count++) {
        const struct run_interval *next = &run->intervals.items[order[busy.interval_count].row];
        uint64_t end_ns = run_add(next->start_ns, next->duration_ns);

        if (next->device != first->device || next->clock_id != first->clock_id ||
            (by_span && next->span_id != first->span_id))
            break;
        busy.busy_ns += run_subtract(end_ns, MAX(until_ns, next->start_ns));
        until_ns = MAX(until_ns, end_ns);
    }
    return busy;
}

void derive_timing(struct derivation *d)
{
    const struct run_trace *run = d->run;
    struct packet_timing *timing = &d->packet->timing;
    uint32_t count = run->intervals.count;
    struct keyed *order = NEW_ARRAY(d->scratch, struct keyed, count);

    timing->device_coverage = run->provenance.contract.device_timing;
    if (count && timing->device_coverage == RUN_COVERS_NONE)
        timing->device_coverage = RUN_COVERS_PART;
    d->first_busy = arena_indexes(d->scratch, run->spans.count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){run->intervals.items[i].start_ns, i};
    keyed_sort(d->scratch, order, count);
    sort_by(d, order, offsetof(struct run_interval, clock_id));
    sort_by(d, order, offsetof(struct run_interval, device));
    for (uint32_t at = 0; at < count;) {
        struct packet_busy busy = sum_group(run, order + at, count - at, false);

        *VEC_PUSH(d->arena, &timing->clocks) = busy;
        at += (uint32_t)busy.interval_count;
    }
    sort_by(d, order, offsetof(struct run_interval, span_id));
    for (uint32_t at = 0; at < count;) {
        struct packet_busy busy = sum_group(run, order + at, count - at, true);
        uint32_t span = run_find_span(run, run->intervals.items[order[at].row].span_id);

        if (span != NONE && d->first_busy[span] == NONE)
            d->first_busy[span] = timing->spans.count;
        if (d->packet->parts & PACKET_STREAMS)
            list_streams(d, order + at, &busy);
        *VEC_PUSH(d->arena, &timing->spans) = busy;
        at += (uint32_t)busy.interval_count;
    }
}
