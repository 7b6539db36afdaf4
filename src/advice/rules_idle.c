/* Advice for time in which the GPU had nothing to run. */
#include "advice/rules.h"

static const char *culprit(const struct advisor *advisor, enum cause cause)
{
    return phrase_culprit(advisor->arena, advisor->analysis, advisor->time, cause);
}

static void advise_on_loader(struct advisor *advisor)
{
    struct saving saving = saving_of_cause(advisor, CAUSE_DATA_LOADING);
    const char *loader = trace_text(advisor->analysis->trace, advisor->time->loader);
    struct recommendation *r =
        recommend(advisor, "Data Loading", "DATA-LOADING",
                  replayed(advisor, saving, (struct change){.removed = REMOVE_LOADING}));

    if (!r)
        return;
    r->issue = "The GPU is starved by the data loader.";
    r->evidence = text_format(advisor->arena, "The GPU idles for %s inside %s.",
                              phrase_saving(advisor, saving), phrase_name(advisor->arena, loader));
    if (strstr(loader, "_SingleProcess")) {
        r->suggestion = "Load batches in worker processes: set `num_workers` on the `DataLoader`";
        add_action(advisor, r,
                   "It now loads in the training process itself. Start with `num_workers=4` and "
                   "`persistent_workers=True`, and raise it while steps get shorter.");
    } else if (strstr(loader, "_MultiProcessing")) {
        r->suggestion = "Make each sample cheaper to load: the loader's workers cannot keep up";
        add_action(advisor, r,
                   "Workers are already in use. Add more only if CPU cores are free; if batches "
                   "arrive in bursts, raise `prefetch_factor`.");
    } else {
        r->suggestion = "Prepare the next batch in the background while the GPU works on this one";
        add_action(advisor, r,
                   "Load on other threads or processes, into a queue that holds a few batches.");
    }
    add_action(advisor, r,
               "Decode and resize once, ahead of the run, or move those transforms to the GPU.");
}

static void word_graph_advice(struct advisor *advisor, struct recommendation *r)
{
    const struct analysis *analysis = advisor->analysis;
    const struct dialect *dialect = &advisor->dialect;
    const struct step_series *series = advisor->time->window.series;
    bool is_compiled = advisor->is_compiled;
    int64_t single = analysis->kernels.calls - analysis->kernels.in_graphs;
    int64_t replays = MAX(analysis->coverage.replays, analysis->kernels.graphs);

    if (replays > 0 || analysis->kernels.in_graphs > 0) {
        bool has_many = single > 4 * replays;

        r->suggestion =
            has_many ? "Move the kernels that are still launched one by one into the replayed work"
                     : "Put more work into each replay, and less host work between replays";
        add_action(advisor, r, "The run already makes %s; %s outside them.",
                   units_counted(advisor->arena, replays, "replay"),
                   text_format(advisor->arena, "%s launched",
                               units_counted(advisor->arena, single, "kernel")));
    } else if (series && series->source == STEPS_SERVER) {
        r->suggestion = text_format(advisor->arena, "Have the server replay this step with %s",
                                    dialect->graphs);
        add_action(
            advisor, r,
            "In vLLM, drop `--enforce-eager`, and check that the captured sizes cover this batch.");
    } else if (advisor->is_pytorch) {
        r->suggestion = text_format(advisor->arena, "Replay the step with %s%s", dialect->graphs,
                                    is_compiled ? "" : ", and fuse it with `torch.compile`");
        add_action(advisor, r,
                   is_compiled ? "The model is already compiled: pass `mode=\"reduce-overhead\"` "
                                 "to have it replayed."
                               : "`torch.compile(model, mode=\"reduce-overhead\")` does both; "
                                 "`torch.cuda.graph` captures a step as it is.");
        add_action(advisor, r,
                   "A replay needs fixed shapes, and no synchronization inside the step.");
    } else {
        r->suggestion = text_format(
            advisor->arena, "Launch less often: replay the loop with %s, or fuse its kernels",
            dialect->graphs);
        add_action(advisor, r,
                   "Capture one iteration between `%sStreamBeginCapture` and `%sStreamEndCapture`, "
                   "then call `%sGraphLaunch` in the loop.",
                   dialect->api, dialect->api, dialect->api);
    }
    add_action(
        advisor, r,
        "Give each launch more work, as with a larger batch: the cost of a launch stays the same.");
}

static void advise_on_launches(struct advisor *advisor)
{
    struct arena *arena = advisor->arena;
    const struct kernel_table *kernels = &advisor->analysis->kernels;
    struct saving host = saving_less(saving_of_cause(advisor, CAUSE_HOST),
                                     saving_plus(saving_of_detail(advisor, DETAIL_LONG_HOST),
                                                 saving_of_detail(advisor, DETAIL_PAGE_FAULT)));
    struct saving saving = saving_plus(saving_plus(host, saving_of_cause(advisor, CAUSE_LAUNCH)),
                                       saving_of_detail(advisor, DETAIL_BACK_TO_BACK));
    bool recurs = kernels->calls + kernels->graphs >= 10 &&
                  saving.steady_ns * 20 >= advisor->steady->total_ns;
    struct recommendation *r =
        recurs ? recommend(advisor, "Launch Overhead", "LAUNCH",
                           replayed(advisor, saving,
                                    (struct change){.removed = REMOVE_LAUNCH | REMOVE_SHORT_HOST}))
               : NULL;

    if (!r)
        return;
    r->issue = "The GPU finishes kernels faster than they are launched.";
    r->evidence = text_format(arena, "The GPU idles for %s in short gaps between launches.",
                              phrase_saving(advisor, saving));
    if (kernels->calls > kernels->untimed)
        r->evidence =
            text_format(arena, "%s %s average %s, and %s are under 10 µs.", r->evidence,
                        units_counted(arena, kernels->calls, "kernel"),
                        units_time(arena, kernels->total_ns / (kernels->calls - kernels->untimed)),
                        units_percent(arena, percent(kernels->short_calls, kernels->calls)));
    word_graph_advice(advisor, r);
}

static void advise_on_host_work(struct advisor *advisor)
{
    struct saving saving = saving_of_detail(advisor, DETAIL_LONG_HOST);
    struct recommendation *r =
        recommend(advisor, "GPU Utilization", "UTILIZATION",
                  replayed(advisor, saving, (struct change){.removed = REMOVE_LONG_HOST}));

    if (!r)
        return;
    r->issue = "The GPU waits through long stretches of host work.";
    r->suggestion = "Shorten the host work in the long gaps, or overlap it with GPU work";
    r->evidence = text_format(
        advisor->arena,
        "The GPU idles for %s in gaps of over 1 ms, while the launching thread is outside the "
        "GPU's API (%s).",
        phrase_saving(advisor, saving),
        phrase_longest_gap(advisor->arena, advisor->analysis, advisor->time, CAUSE_HOST));
    if (advisor->is_pytorch && advisor->analysis->trace->frames.count == 0)
        add_action(advisor, r,
                   "See what runs there with a sampler such as `py-spy`, or mark the suspects with "
                   "`torch.profiler.record_function`.");
    else if (!advisor->is_pytorch)
        add_action(advisor, r,
                   "See what runs there with a CPU profiler, or mark the suspects with %s.",
                   advisor->dialect.markers);
    add_action(advisor, r, "Queue the GPU's next work before it, or move it to another thread.");
}

static void advise_on_synchronization(struct advisor *advisor)
{
    struct arena *arena = advisor->arena;
    const char *api = advisor->dialect.api;
    struct saving saving = saving_less(saving_of_cause(advisor, CAUSE_SYNCHRONIZATION),
                                       saving_of_detail(advisor, DETAIL_BULK_COPY_CALL));
    const char *call =
        trace_text(advisor->analysis->trace, advisor->time->evidence[CAUSE_SYNCHRONIZATION].name);
    struct recommendation *r =
        recommend(advisor, "Synchronization", "SYNCHRONIZAT",
                  replayed(advisor, saving, (struct change){.removed = REMOVE_WAITS}));

    if (!r)
        return;
    r->issue = "The host waits for the GPU, and the GPU then waits for the host.";
    r->suggestion = "Synchronize less often, so that the host can run ahead of the GPU";
    r->evidence = text_format(
        arena, "The GPU idles for %s in waits, or in host work that could have run during them%s.",
        phrase_saving(advisor, saving), culprit(advisor, CAUSE_SYNCHRONIZATION));
    if (advisor->is_pytorch && strstr(call, "DeviceSynchronize"))
        add_action(
            advisor, r,
            "Remove `torch.cuda.synchronize()` from the loop; to time it, use `torch.cuda.Event`.");
    else if (advisor->is_pytorch)
        add_action(
            advisor, r,
            "`.item()`, `.cpu()`, printing a tensor, boolean indexing and a blocking `.to(device)` "
            "all wait. Keep values on the GPU, and read them every few steps.");
    else if (strstr(call, "Memcpy"))
        add_action(advisor, r,
                   "Keep intermediate results on the GPU, or read them with `%sMemcpyAsync` into "
                   "pinned memory and use them an iteration later.",
                   api);
    else
        add_action(advisor, r,
                   "Work on one stream already runs in order: wait only where the host reads a "
                   "result. Between streams, use `%sStreamWaitEvent`.",
                   api);
    add_action(advisor, r,
               "Where the result is needed, queue the next work before waiting for it.");
}

static bool calls_function(const struct analysis *analysis, const char *part)
{
    for (uint32_t i = 0; i < analysis->calls.rows.count; i++)
        if (strstr(analysis->calls.rows.items[i].name, part))
            return true;
    return false;
}

static void advise_on_allocation(struct advisor *advisor)
{
    const char *api = advisor->dialect.api;
    struct saving saving = saving_of_cause(advisor, CAUSE_ALLOCATION);
    bool recurs = advisor->steady->gaps[CAUSE_ALLOCATION] >= 3;
    struct recommendation *r =
        recurs ? recommend(advisor, "API Overhead", "API",
                           replayed(advisor, saving, (struct change){.removed = REMOVE_ALLOCATION}))
               : NULL;

    if (!r)
        return;
    r->issue = "Memory is allocated and freed inside the loop.";
    r->suggestion = "Allocate buffers once, outside the loop, and reuse them";
    r->evidence = text_format(advisor->arena, "The GPU idles for %s during allocation calls%s.",
                              phrase_saving(advisor, saving), culprit(advisor, CAUSE_ALLOCATION));
    if (advisor->is_pytorch)
        add_action(advisor, r,
                   "PyTorch's cache is being missed. Do not call `torch.cuda.empty_cache()` in the "
                   "loop; if shapes vary, pad them to a few sizes or set "
                   "`PYTORCH_ALLOC_CONF=expandable_segments:True`.");
    else if (calls_function(advisor->analysis, "MallocAsync") ||
             calls_function(advisor->analysis, "MemAllocAsync"))
        add_action(advisor, r,
                   "A memory pool is already in use: raise `%sMemPoolAttrReleaseThreshold` so that "
                   "it keeps its memory.",
                   api);
    else
        add_action(advisor, r,
                   "Where sizes vary, take them from a pool with `%sMallocAsync` and "
                   "`%sFreeAsync`; `%sFree` also waits for the whole device.",
                   api, api, api);
}

static void advise_on_dependencies(struct advisor *advisor)
{
    struct saving saving = saving_less(saving_of_cause(advisor, CAUSE_DEPENDENCY),
                                       saving_plus(saving_of_detail(advisor, DETAIL_BACK_TO_BACK),
                                                   saving_of_detail(advisor, DETAIL_OTHER_WORK)));
    struct recommendation *r = recommend(advisor, "GPU Utilization", "UTILIZATION", saving);

    if (!r)
        return;
    r->is_of_dependency = true;
    r->issue = "Launched work waits for something that this device's trace does not show.";
    r->suggestion =
        "Find what the queued work waits for: another GPU, a host callback or another process";
    r->evidence = text_format(
        advisor->arena, "The GPU idles for %s with work already launched (%s).",
        phrase_saving(advisor, saving),
        phrase_longest_gap(advisor->arena, advisor->analysis, advisor->time, CAUSE_DEPENDENCY));
    add_action(advisor, r,
               "Look for `%sStreamWaitEvent` on another device's events, and check that no other "
               "process shares this GPU.",
               advisor->dialect.api);
}

void advise_on_idle_time(struct advisor *advisor)
{
    advise_on_loader(advisor);
    advise_on_launches(advisor);
    advise_on_host_work(advisor);
    advise_on_synchronization(advisor);
    advise_on_allocation(advisor);
    advise_on_dependencies(advisor);
}
