#include "analysis/paging.h"

#include "analysis/totals.h"

/* Where a migration's addresses begin or end. */
struct edge {
    int64_t address;
    uint32_t process;
    int8_t to_gpu, to_host; /* what changes there in the number of migrations each way */
};

struct tally {
    struct arena *arena;
    const struct view *view;
    struct paging *paging;
    VEC(struct edge) edges;
    bool lacks_addresses, lacks_times;
};

/* A sum that does not fit comes from damage, and is no measurement either. */
static int64_t plus(int64_t a, int64_t b)
{
    int64_t sum;

    return a == UNKNOWN || b == UNKNOWN || __builtin_add_overflow(a, b, &sum) ? UNKNOWN : sum;
}

struct traffic traffic_plus(struct traffic a, struct traffic b)
{
    return (struct traffic){plus(a.count, b.count), plus(a.bytes, b.bytes), plus(a.ns, b.ns)};
}

static bool set_holds(const struct interval_set *set, int64_t at_ns)
{
    uint32_t at = interval_set_seek(set, at_ns);

    return at < set->count && set->items[at].start_ns <= at_ns;
}

/* No call launches these, so a range has those that begin while the host is inside it, or while
 * the GPU works for it. */
static bool is_in_view(const struct view *view, const struct page_event *event)
{
    struct interval time = event->time, window = view->window;
    int64_t wanted = view->options->device;

    if (time.start_ns >= window.end_ns ||
        (time.end_ns <= window.start_ns && time.start_ns < window.start_ns))
        return false;
    if (event->device == NONE
            ? !view->process_in[event->process]
            : wanted != UNKNOWN && wanted != view->trace->devices.items[event->device].number)
        return false;
    return !view->host || set_holds(&view->host[event->process], time.start_ns) ||
           (event->device != NONE && set_holds(&view->periods[event->device], time.start_ns));
}

static void add_serving(struct tally *tally, const struct page_event *event)
{
    const struct view *view = tally->view;
    uint32_t device = MIN(event->device, view->trace->devices.count);

    if (event->is_timed)
        *VEC_PUSH(tally->arena, &tally->paging->serving[device]) =
            interval_clip(event->time, view->window);
    else
        tally->lacks_times = true;
}

static void add_edges(struct tally *tally, uint32_t process, const struct transfer *transfer)
{
    int8_t to_gpu = (int8_t)(transfer->direction == UNIFIED_HOST_TO_DEVICE),
           to_host = (int8_t)(transfer->direction == UNIFIED_DEVICE_TO_HOST);

    tally->lacks_addresses |= transfer->address == 0 || transfer->bytes == UNKNOWN ||
                              transfer->direction == DIRECTION_UNKNOWN;
    if (tally->lacks_addresses)
        return;
    *VEC_PUSH(tally->arena, &tally->edges) =
        (struct edge){transfer->address, process, to_gpu, to_host};
    *VEC_PUSH(tally->arena, &tally->edges) = (struct edge){
        transfer->address + transfer->bytes, process, (int8_t)-to_gpu, (int8_t)-to_host};
}

static void add_migration(struct tally *tally, const struct page_event *event)
{
    const struct transfer *transfer = &tally->view->trace->transfers.items[event->transfer];
    uint32_t cause = transfer->migration_cause < MIGRATION_CAUSES ? transfer->migration_cause
                                                                  : MIGRATION_UNKNOWN;
    struct traffic *route = &tally->paging->routes[transfer->direction][cause];
    int64_t ns = event->is_timed ? interval_length(event->time) : UNKNOWN;

    *route = traffic_plus(*route, (struct traffic){1, transfer->bytes, ns});
    add_edges(tally, event->process, transfer);
    if (cause != MIGRATION_PREFETCH)
        add_serving(tally, event);
}

static void add_event(struct tally *tally, const struct page_event *event)
{
    struct paging *paging = tally->paging;
    bool is_in = is_in_view(tally->view, event);

    if (event->kind == PAGE_CPU_FAULT || event->kind == PAGE_GPU_FAULT) {
        int64_t *faults = event->kind == PAGE_CPU_FAULT ? &paging->cpu_faults : &paging->gpu_faults;

        paging->has_faults = true;
        *faults = MAX(*faults, 0) + (is_in ? event->faults : 0);
        if (is_in && event->kind == PAGE_GPU_FAULT)
            add_serving(tally, event);
        return;
    }
    paging->has_migrations = true;
    if (is_in && event->kind == PAGE_MIGRATION)
        add_migration(tally, event);
    paging->failed += is_in && event->kind == PAGE_FAILED_MIGRATION;
}

static void add_operations(struct tally *tally)
{
    const struct trace *trace = tally->view->trace;

    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i];

        if (op->kind == OP_COPY && (op->flags & OP_MIGRATION))
            add_event(tally, &(struct page_event){.time = op->time,
                                                  .process = op_stream(trace, op)->process,
                                                  .device = op_stream(trace, op)->device,
                                                  .transfer = op->detail,
                                                  .kind = PAGE_MIGRATION,
                                                  .is_timed = !(op->flags & OP_UNTIMED)});
    }
}

static void add_totals(struct tally *tally)
{
    struct total_list totals = totals_of(tally->arena, tally->view, TOTAL_COPY);
    struct paging *paging = tally->paging;

    for (uint32_t i = 0; i < totals.count; i++) {
        const struct total *total = &totals.items[i];
        struct traffic *route = &paging->routes[total->direction][MIGRATION_UNKNOWN];

        if (total->direction < UNIFIED_HOST_TO_DEVICE)
            continue;
        *route =
            traffic_plus(*route, (struct traffic){total->calls, total->bytes, total->total_ns});
        paging->has_migrations = paging->is_from_totals = tally->lacks_addresses = true;
    }
}

static void sum_routes(struct paging *paging)
{
    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        for (enum migration_cause cause = 0; cause < MIGRATION_CAUSES; cause++) {
            struct traffic route = paging->routes[direction][cause];

            paging->all = traffic_plus(paging->all, route);
            paging->by_direction[direction] = traffic_plus(paging->by_direction[direction], route);
            paging->by_cause[cause] = traffic_plus(paging->by_cause[cause], route);
            if (cause != MIGRATION_UNKNOWN && cause != MIGRATION_PREFETCH)
                paging->on_demand = traffic_plus(paging->on_demand, route);
        }
    }
    if (!paging->has_migrations)
        paging->all = (struct traffic){UNKNOWN, UNKNOWN, UNKNOWN};
    paging->between_gpus_bytes =
        paging->has_migrations && paging->by_direction[DIRECTION_UNKNOWN].count == 0
            ? paging->by_direction[UNIFIED_DEVICE_TO_DEVICE].bytes
            : UNKNOWN;
}

static int compare_edges(const void *a, const void *b)
{
    const struct edge *x = a, *y = b;

    return x->process != y->process ? COMPARE(x->process, y->process)
                                    : COMPARE(x->address, y->address);
}

/* A sweep along the addresses. One trip each way is just an input and its result. */
static struct round_trips find_round_trips(struct tally *tally)
{
    struct round_trips trips = {0};
    int64_t to_gpu = 0, to_host = 0;

    if (!tally->paging->has_migrations || tally->lacks_addresses ||
        tally->paging->all.bytes == UNKNOWN)
        return (struct round_trips){UNKNOWN, UNKNOWN, UNKNOWN};
    VEC_SORT(&tally->edges, compare_edges);
    for (uint32_t i = 0; i + 1 < tally->edges.count; i++) {
        const struct edge *edge = &tally->edges.items[i];
        int64_t bytes = edge[1].address - edge->address;

        to_gpu += edge->to_gpu;
        to_host += edge->to_host;
        if (edge[1].process != edge->process || bytes == 0 || MIN(to_gpu, to_host) < 2)
            continue;
        trips.distinct_bytes += bytes;
        trips.moved_bytes += bytes * (to_gpu + to_host);
        trips.most = MAX(trips.most, MIN(to_gpu, to_host));
    }
    return trips;
}

static int64_t measure_penalty(const struct tally *tally)
{
    const struct paging *paging = tally->paging;
    int64_t ns = 0;

    if (paging->is_from_totals)
        return paging->all.ns;
    for (uint32_t i = 0; i <= tally->view->trace->devices.count; i++) {
        interval_set_normalize(tally->arena, &paging->serving[i]);
        ns = plus(ns, interval_set_length(&paging->serving[i]));
    }
    bool is_recorded = paging->has_migrations || paging->gpu_faults != UNKNOWN;
    return is_recorded && (ns != 0 || !tally->lacks_times) ? ns : UNKNOWN;
}

struct paging paging_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct paging paging = {
        .cpu_faults = UNKNOWN,
        .gpu_faults = UNKNOWN,
        .serving = NEW_ARRAY(arena, struct interval_set, trace->devices.count + 1),
    };
    struct tally tally = {.arena = arena, .view = view, .paging = &paging};

    add_operations(&tally);
    for (uint32_t i = 0; i < trace->page_events.count; i++)
        add_event(&tally, &trace->page_events.items[i]);
    add_totals(&tally);
    sum_routes(&paging);
    paging.faults =
        paging.has_faults ? MAX(paging.cpu_faults, 0) + MAX(paging.gpu_faults, 0) : UNKNOWN;
    paging.round_trips = find_round_trips(&tally);
    paging.penalty_ns = measure_penalty(&tally);
    return paging;
}
