/* Advice from patterns in the source. It has no gain of its own, and a trace overrules it. */
#include "advice/rules.h"
#include "advice/source_advice.h"

#define PLACES_NAMED 5

const struct habit_terms habit_terms[HABITS] = {
    [HABIT_BLOCKING_COPY] = {"memcpy_sync", "medium", "memory_transfer",
                             "Synchronous copies block the host, and cannot overlap its work.",
                             true},
    [HABIT_SYNCHRONIZATION] = {"device_sync", "low", "synchronization",
                               "The host waits for the GPU, and queues no work meanwhile.", false},
    [HABIT_DEFAULT_STREAM] = {"default_stream", "medium", "launch_overhead",
                              "Every launch uses the default stream, so no two can overlap.", true},
};

static const struct {
    const char *category, *stem, *suggestion;
} rules[HABITS] = {
    [HABIT_BLOCKING_COPY] = {"Memory Transfer", "MEMCPY",
                             "Copy asynchronously, from pinned memory, where copies recur"},
    [HABIT_SYNCHRONIZATION] = {"Synchronization", "SYNCHRONIZAT",
                               "Synchronize only where the host needs a result"},
    [HABIT_DEFAULT_STREAM] = {"No Streams", "NO-STREAMS",
                              "Put independent work on streams of its own"},
};

/* In the API that the source is written in, which need not be the one that the trace shows. */
static const char *const actions[HABITS][LANGUAGES] = {
    [HABIT_BLOCKING_COPY] =
        {[LANGUAGE_CUDA] = "Allocate with `cudaMallocHost`, and copy with `cudaMemcpyAsync`.",
         [LANGUAGE_HIP] = "Allocate with `hipHostMalloc`, and copy with `hipMemcpyAsync`.",
         [LANGUAGE_OPENCL] = "Pass `CL_FALSE` for blocking, and wait on the copy's event."},
    [HABIT_SYNCHRONIZATION] =
        {[LANGUAGE_CUDA] = "Order work between streams with `cudaStreamWaitEvent`.",
         [LANGUAGE_HIP] = "Order work between streams with `hipStreamWaitEvent`.",
         [LANGUAGE_OPENCL] = "Order work between queues with event wait lists.",
         [LANGUAGE_TRITON] = "Keep it out of loops; to time one, use `torch.cuda.Event`."},
    [HABIT_DEFAULT_STREAM] =
        {[LANGUAGE_CUDA] = "Make streams with `cudaStreamCreate`, and pass one to each launch.",
         [LANGUAGE_HIP] = "Make streams with `hipStreamCreate`, and pass one to each launch."},
};

/* "`a.cu:12`, `b.cu:3` and 5 more" */
static const char *phrase_places(struct arena *arena, const struct source_calls *calls)
{
    struct buffer text = {.arena = arena};
    uint32_t named = MIN(calls->count, PLACES_NAMED);

    for (uint32_t i = 0; i < named; i++)
        buffer_format(&text, "%s`%s:%u`",
                      i == 0                  ? ""
                      : i + 1 == calls->count ? " and "
                                              : ", ",
                      calls->items[i].file, calls->items[i].line);
    if (calls->count > named)
        buffer_format(&text, " and %s more", units_count(arena, calls->count - named));
    return buffer_text(&text);
}

/* "Memcpy" of "cudaMemcpy_v3020" or "hipMemcpy": a port is recorded under the other prefix. */
static struct slice function_of(const char *name)
{
    if (strcmp(name, "torch.cuda.synchronize") == 0)
        return SLICE("DeviceSynchronize");
    name += text_starts(name, "cuda")  ? strlen("cuda")
            : text_starts(name, "hip") ? strlen("hip")
                                       : 0;
    return (struct slice){name, strcspn(name, "_")};
}

/* Those of a function that the run called, as far as the trace tells. */
static struct source_calls calls_that_ran(const struct advisor *advisor, enum habit habit)
{
    const struct call_table *recorded = &advisor->analysis->calls;
    const struct source_calls *calls = &advisor->scan->habits[habit];
    struct source_calls ran = {0};
    struct strings functions = {0};

    for (uint32_t i = 0; i < recorded->rows.count; i++)
        strings_add(advisor->arena, &functions, function_of(recorded->rows.items[i].name));
    for (uint32_t i = 0; i < calls->count; i++)
        if (!functions.count || strings_find(&functions, function_of(calls->items[i].name)) != NONE)
            *VEC_PUSH(advisor->arena, &ran) = calls->items[i];
    return ran;
}

/* The measured recommendation with most gain among those that are about this habit, or NULL. A
 * small blocking copy costs its time as a wait. */
static struct recommendation *measured(const struct advisor *advisor, enum habit habit)
{
    struct recommendation *best = NULL;

    for (uint32_t i = 0; i < advisor->list.count; i++) {
        struct recommendation *r = &advisor->list.items[i];
        bool is_about = strcmp(r->stem, rules[habit].stem) == 0;

        if (r->saved_ns == UNKNOWN)
            continue;
        if (habit == HABIT_BLOCKING_COPY && strcmp(r->stem, rules[HABIT_SYNCHRONIZATION].stem) == 0)
            is_about = strstr(trace_text(advisor->analysis->trace,
                                         advisor->time->evidence[CAUSE_SYNCHRONIZATION].name),
                              "Memcpy") != NULL;
        if (is_about && (!best || r->saved_ns > best->saved_ns))
            best = r;
    }
    return best;
}

static bool adds_to_measured(struct advisor *advisor, enum habit habit)
{
    struct recommendation *r = measured(advisor, habit);
    struct source_calls ran = r ? calls_that_ran(advisor, habit) : (struct source_calls){0};

    if (!r || ran.count == 0)
        return false;
    r->cites_source = true;
    add_action(advisor, r, "The source %s at %s.",
               habit == HABIT_BLOCKING_COPY ? "copies synchronously" : "waits",
               phrase_places(advisor->arena, &ran));
    return true;
}

static enum language language_of(const struct source_scan *scan, const struct source_calls *calls)
{
    for (uint32_t i = 0; i < calls->count; i++)
        if (calls->items[i].language == scan->model)
            return scan->model;
    return calls->items[0].language;
}

static void advise_on_habit(struct advisor *advisor, enum habit habit)
{
    const struct source_calls *calls = &advisor->scan->habits[habit];
    bool has_trace = advisor->analysis->trace->path != NULL;
    bool is_cleared = advisor->whole && quality_trusts_idle(advisor->quality);
    struct recommendation *r = inform(advisor, rules[habit].category, rules[habit].stem);

    r->cites_source = true;
    r->is_minor = has_trace;
    r->priority = has_trace ? "INFO" : "MEDIUM";
    r->issue = habit_terms[habit].description;
    r->suggestion = rules[habit].suggestion;
    r->impact = "Unknown: it was seen in the source, and not measured.";
    r->evidence = text_format(advisor->arena, "%s %s.%s",
                              habit == HABIT_DEFAULT_STREAM ? "The first launch is at"
                                                            : "The source does so at",
                              phrase_places(advisor->arena, calls),
                              is_cleared ? " This trace ties no loss to it, so it can wait." : "");
    add_action(advisor, r, "%s", actions[habit][language_of(advisor->scan, calls)]);
}

static bool shows_several_streams(const struct trace *trace)
{
    return trace->streams.count > trace->devices.count;
}

void advise_on_source(struct advisor *advisor)
{
    for (enum habit habit = 0; advisor->scan && habit < HABITS; habit++)
        if (advisor->scan->habits[habit].count > 0 && !adds_to_measured(advisor, habit) &&
            !(habit == HABIT_DEFAULT_STREAM && shows_several_streams(advisor->analysis->trace)))
            advise_on_habit(advisor, habit);
}
