#include "analysis/lanes.h"

struct activity {
    int64_t launches, calls; /* `calls` counts launches and waits */
    int64_t turns;           /* its runs of such calls, between other threads' */
    int64_t overlaps;        /* those that were made while another thread was in one */
};

struct latest {
    uint32_t thread, reaching_thread;
    int64_t reach_ns;
};

static void count_activity(struct arena *arena, const struct trace *trace,
                           struct activity *activity)
{
    struct latest *latest = NEW_ARRAY(arena, struct latest, trace->processes.count);

    for (uint32_t i = 0; i < trace->processes.count; i++)
        latest[i] = (struct latest){NONE, NONE, INT64_MIN};
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const struct call *call = &trace->calls.items[i];
        bool launches = groups_size(&trace->ops_by_call, i) > 0;

        if (!launches && call_kind(trace, call) != CALL_SYNCHRONIZATION)
            continue;
        struct latest *before = &latest[thread_process(trace, call->thread)];
        activity[call->thread].launches += launches;
        activity[call->thread].calls++;
        activity[call->thread].turns += before->thread != call->thread;
        if (before->reach_ns > call->time.start_ns && before->reaching_thread != call->thread) {
            activity[call->thread].overlaps++;
            activity[before->reaching_thread].overlaps++;
        }
        before->thread = call->thread;
        if (call->time.end_ns > before->reach_ns)
            *before = (struct latest){call->thread, call->thread, call->time.end_ns};
    }
}

/* Threads that run side by side meet inside calls, or alternate call by call. */
static bool takes_turns(const struct activity *activity)
{
    return activity->overlaps * 50 <= activity->turns &&
           (activity->launches == 0 || activity->calls >= 2 * activity->turns);
}

struct lanes lanes_find(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct activity *activity = NEW_ARRAY(arena, struct activity, trace->threads.count);
    struct lanes lanes = {arena_indexes(arena, trace->threads.count),
                          arena_indexes(arena, trace->processes.count)};

    count_activity(arena, trace, activity);
    for (int backward = 0; backward <= 1; backward++) {
        for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
            uint32_t *main = &lanes.of_process[thread_process(trace, thread)];

            if (activity[thread].launches > 0 && view->runs_backward[thread] == backward &&
                (*main == NONE ||
                 (!backward && activity[thread].launches > activity[*main].launches)))
                *main = thread;
        }
    }
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        uint32_t main = lanes.of_process[thread_process(trace, thread)];

        if (main != NONE && activity[thread].calls > 0)
            lanes.of_thread[thread] = view->runs_backward[thread] || takes_turns(&activity[thread])
                                          ? main
                                      : activity[thread].launches > 0 ? thread
                                                                      : NONE;
    }
    return lanes;
}
