#include "advice/migrations.h"

#include "advice/rules.h"

#define MUCH_BETWEEN_GPUS_BYTES (INT64_C(1) << 30)

static const char *api_of(const struct trace *trace)
{
    return trace->vendor == VENDOR_AMD ? "hip" : "cuda";
}

/* "12 migrations, 1.23 MB, 4.56 ms" */
static const char *describe(struct arena *arena, struct traffic traffic)
{
    struct buffer text = {.arena = arena};

    buffer_put(&text, units_counted(arena, traffic.count, "migration"));
    if (traffic.bytes != UNKNOWN)
        buffer_format(&text, ", %s", units_bytes(arena, traffic.bytes));
    if (traffic.ns != UNKNOWN)
        buffer_format(&text, ", %s", units_time(arena, traffic.ns));
    return buffer_text(&text);
}

static struct traffic faulted(const struct paging *paging, enum direction direction)
{
    return traffic_plus(paging->routes[direction][MIGRATION_FAULT],
                        paging->routes[direction][MIGRATION_SPECULATIVE]);
}

static void advise_on_faults(struct arena *arena, const struct paging *paging, const char *api,
                             struct migration_words *words)
{
    struct traffic to_gpu = traffic_plus(faulted(paging, UNIFIED_HOST_TO_DEVICE),
                                         faulted(paging, UNIFIED_DEVICE_TO_DEVICE)),
                   to_host = faulted(paging, UNIFIED_DEVICE_TO_HOST);

    if (to_gpu.count > 0)
        *VEC_PUSH(arena, &words->advice) =
            text_format(arena,
                        "Prefetch to the GPU with `%sMemPrefetchAsync` before the kernels run: "
                        "they stall while page faults bring memory in (%s).",
                        api, describe(arena, to_gpu));
    if (to_host.count > 0)
        *VEC_PUSH(arena, &words->advice) =
            text_format(arena,
                        "Prefetch to the CPU with `%sMemPrefetchAsync` before the host touches the "
                        "memory: its page faults bring memory back (%s).",
                        api, describe(arena, to_host));
    if (to_gpu.count + to_host.count > 0)
        return;
    struct traffic other =
        traffic_plus(paging->by_cause[MIGRATION_UNKNOWN], faulted(paging, DIRECTION_UNKNOWN));
    if (other.count > 0)
        *VEC_PUSH(arena, &words->advice) =
            text_format(arena,
                        "Unless the program does so already, prefetch with `%sMemPrefetchAsync` "
                        "before each side uses the memory (%s).",
                        api, describe(arena, other));
    else if (paging->faults > 0)
        *VEC_PUSH(arena, &words->advice) =
            text_format(arena,
                        "Place or map the memory before its first use, with `%sMemPrefetchAsync` "
                        "or `%sMemAdviseSetAccessedBy` (%s).",
                        api, api, units_counted(arena, paging->faults, "page fault"));
}

static void advise_on_placement(struct arena *arena, const struct paging *paging, const char *api,
                                struct migration_words *words)
{
    const struct round_trips *trips = &paging->round_trips;
    struct traffic evicted = paging->by_cause[MIGRATION_EVICTION];

    if (evicted.count > 0)
        *VEC_PUSH(arena, &words->advice) =
            text_format(arena,
                        "Work on a part that fits in GPU memory at a time: the driver evicts pages "
                        "to make room (%s).",
                        describe(arena, evicted));
    else if (trips->moved_bytes > 0 && trips->moved_bytes >= paging->all.bytes / 4)
        *VEC_PUSH(arena, &words->advice) = text_format(
            arena,
            "Keep on one side what goes back and forth: %s of addresses make up to %s, and %s of "
            "the traffic. If both sides only read it, set `%sMemAdviseSetReadMostly`.",
            units_bytes(arena, trips->distinct_bytes),
            units_counted(arena, trips->most, "round trip"),
            units_percent(arena, percent(trips->moved_bytes, paging->all.bytes)), api);
    if (paging->between_gpus_bytes >= MUCH_BETWEEN_GPUS_BYTES)
        *VEC_PUSH(arena, &words->advice) = text_format(
            arena,
            "Partition the data so that each GPU keeps its own part: %s migrate between GPUs.",
            units_bytes(arena, paging->between_gpus_bytes));
}

static bool allocates_managed_memory(const struct call_table *calls)
{
    for (uint32_t i = 0; i < calls->rows.count; i++)
        if (strstr(calls->rows.items[i].name, "llocManaged"))
            return true;
    return false;
}

static const char *how_to_record(const struct trace *trace)
{
    return trace->vendor == VENDOR_AMD
               ? "`rocprofv3 --kfd-trace --output-format rocpd`"
               : "`nsys profile --cuda-um-cpu-page-faults=true --cuda-um-gpu-page-faults=true`";
}

static const char *nothing_to_change(struct arena *arena, const struct analysis *analysis)
{
    const struct paging *paging = &analysis->paging;

    if (!paging->has_migrations && !paging->has_faults)
        return allocates_managed_memory(&analysis->calls)
                   ? text_format(arena,
                                 "The program allocates managed memory, but no migration or page "
                                 "fault is recorded; %s records them.",
                                 how_to_record(analysis->trace))
                   : "No migration or page fault is recorded.";
    if (paging->all.count <= 0)
        return "No migration is recorded in the part that was analysed.";
    return paging->on_demand.count == 0
               ? "Nothing to change: every migration is a prefetch that the program asked for."
               : "Nothing to change: no migration comes from a page fault or an eviction.";
}

static void add_notes(struct arena *arena, const struct analysis *analysis,
                      struct migration_words *words)
{
    const struct paging *paging = &analysis->paging;
    const struct trace *trace = analysis->trace;

    if (paging->by_cause[MIGRATION_UNKNOWN].count > 0)
        *VEC_PUSH(arena, &words->notes) =
            "The input does not say why memory migrated, so the penalty includes any prefetches.";
    if (paging->gpu_faults == UNKNOWN)
        *VEC_PUSH(arena, &words->notes) = text_format(
            arena,
            "The %sfaults themselves are not recorded, so the penalty is only the transfers' own "
            "time, and handling the faults can cost far more; %s records them.",
            paging->has_faults ? "GPU " : "", how_to_record(trace));
    if (paging->round_trips.distinct_bytes > 0)
        *VEC_PUSH(arena, &words->notes) = "Round trips go by address: a buffer that is freed and "
                                          "allocated there again counts as the same.";
    if (paging->failed > 0)
        *VEC_PUSH(arena, &words->notes) =
            text_format(arena, "Left out: %s that ended in an error.",
                        units_counted(arena, paging->failed, "migration"));
    if (analysis->view.host)
        *VEC_PUSH(arena, &words->notes) = "No call launches a migration or a fault, so these are "
                                          "the ones that begin during the range or its GPU work.";
    if (trace->notes[NOTE_ROUNDED])
        *VEC_PUSH(arena, &words->notes) = "The profiler rounded the sizes.";
    if (trace->notes[NOTE_DROPPED_BY_PROFILER] || trace->notes[NOTE_TRUNCATED])
        *VEC_PUSH(arena, &words->notes) =
            "The recording lost events, so these figures may be too low.";
}

struct migration_words migrations_describe(struct arena *arena, const struct analysis *analysis)
{
    const struct paging *paging = &analysis->paging;
    struct migration_words words = {0};

    advise_on_faults(arena, paging, api_of(analysis->trace), &words);
    advise_on_placement(arena, paging, api_of(analysis->trace), &words);
    if (words.advice.count == 0)
        *VEC_PUSH(arena, &words.advice) = nothing_to_change(arena, analysis);
    if (paging->has_migrations || paging->has_faults)
        add_notes(arena, analysis, &words);
    return words;
}

/* The time in which the verdict's device served faults and migrations. */
static struct saving serving_time(const struct advisor *advisor)
{
    const struct analysis *analysis = advisor->analysis;
    const struct steady *window = &advisor->time->window;
    const struct interval_set *serving = &analysis->paging.serving[advisor->time->device],
                              *periods = &analysis->view.periods[advisor->time->device];
    struct saving saving = {0};

    for (uint32_t i = 0; i < periods->count; i++) {
        struct interval steady = interval_clip(periods->items[i], window->time);

        saving.whole_ns += interval_set_overlap(serving, periods->items[i]);
        saving.steady_ns += interval_set_overlap(serving, steady);
        for (uint32_t j = 0; j < window->stall_count; j++)
            saving.steady_ns -=
                interval_set_overlap(serving, interval_clip(steady, window->stalls[j]));
    }
    return saving;
}

/* For paging that the rule on copies cannot see: the driver's own records, and what hides inside
 * kernels that stall. */
void advise_on_paging(struct advisor *advisor)
{
    const struct paging *paging = &advisor->analysis->paging;

    if (paging->on_demand.count == 0 && paging->gpu_faults <= 0)
        return;
    struct saving saving = serving_time(advisor);
    struct recommendation *r = recommend(advisor, "Memory Transfer", "MEMCPY", saving);
    if (!r)
        return;
    struct migration_words words = migrations_describe(advisor->arena, advisor->analysis);
    r->is_of_paging = true;
    r->issue = "Unified memory is paged on demand, which stalls the kernels that touch it.";
    r->suggestion = "Put unified memory where it is needed before it is used";
    r->evidence = text_format(advisor->arena, "Page faults and on-demand migrations take %s.",
                              phrase_saving(advisor, saving));
    for (uint32_t i = 0; i < words.advice.count; i++)
        add_action(advisor, r, "%s", words.advice.items[i]);
}
