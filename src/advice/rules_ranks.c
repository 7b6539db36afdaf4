/* Advice on collectives, and on a rank that the others wait for at them. */
#include <inttypes.h>

#include "advice/job_advice.h"
#include "advice/rules.h"

static const char *action_for(enum cause cause)
{
    switch (cause) {
    case CAUSE_KERNELS:
        return "See whether it is given more work, such as longer sequences or more layers. If the "
               "same kernels are only slower there, check that GPU for throttling, or move the "
               "rank to another.";
    case CAUSE_DATA_LOADING:
        return "Give its data loader as many cores as the others have, and check its shard of the "
               "data and its path to storage.";
    case CAUSE_COMMUNICATION:
        return "It was in another collective, so the delay may begin in that group.";
    case CAUSE_COPIES:
        return "Check its copies: their sizes, pinned memory, and its GPU's link to the host.";
    default:
        return "Look for work that only this rank does, such as logging or saving, for pauses of "
               "the garbage collector, and for cores that it shares or that lie far from its GPU.";
    }
}

struct group_saving {
    uint32_t size, first, second, last;
    struct saving saving;
};

/* Were it never last, each collective would begin when the last but one arrives. Its delay in one
 * group is passed on to its others, so only the group where it is largest counts. */
static struct saving saving_of_leads(const struct advisor *advisor)
{
    const struct job *job = advisor->job;
    TABLE(struct group_saving) groups = {0};
    struct saving most = {0};

    for (uint32_t i = 0; i < job->meetings.count; i++) {
        const struct meeting *meeting = &job->meetings.items[i];
        int64_t arrived_ns = meeting->arrival->time.start_ns;
        struct interval lead = {arrived_ns - meeting->lead_ns, arrived_ns};

        if (&job->ranks.items[meeting->last] != job->straggler)
            continue;
        struct group_saving blank = {meeting->team_size,
                                     meeting->team[0],
                                     meeting->team[1],
                                     meeting->team[meeting->team_size - 1],
                                     {0}};
        uint32_t row =
            TABLE_ADD(advisor->arena, &groups, &blank, offsetof(struct group_saving, saving));
        struct saving *sum = &groups.items[row].saving;
        sum->whole_ns += interval_length(interval_clip(lead, advisor->time->span));
        sum->steady_ns += interval_length(interval_clip(lead, advisor->time->window.time));
        most = sum->whole_ns > most.whole_ns ? *sum : most;
    }
    return most;
}

void advise_on_straggler(struct advisor *advisor)
{
    struct arena *arena = advisor->arena;
    const struct job *job = advisor->job;

    if (!job->activity || job->lateness != LATE_SURELY)
        return;
    struct saving saving = saving_of_leads(advisor);
    /* A lead that one collective does not make up is seen again at the next. */
    saving.whole_ns = MIN(saving.whole_ns, job->activity->account.total_ns);
    saving.steady_ns = MIN(saving.steady_ns, saving.whole_ns);
    struct recommendation *r = recommend(advisor, "Load Imbalance", "STRAGGLER", saving);
    if (!r)
        return;
    r->issue = "The other ranks wait for it at their collectives.";
    r->suggestion =
        text_format(arena, "Find out why rank %" PRId64 " is late", job->straggler->digest->rank);
    r->evidence = text_format(arena, "It trails the next latest rank by %s. %s",
                              phrase_saving(advisor, saving), phrase_activity(arena, job));
    for (uint32_t i = 0; i < job->outliers.count; i++)
        if (&job->ranks.items[job->outliers.items[i].rank] == job->straggler)
            add_action(advisor, r, "%s", phrase_outlier(arena, job, &job->outliers.items[i]));
    if (job->activity->unrecorded_ns * 2 > job->activity->account.total_ns)
        add_action(advisor, r,
                   "Record more steps first: most of this wait is at the capture's start.");
    add_action(advisor, r, "%s", action_for(account_main_cause(&job->activity->account)));
}

static void add_message_actions(struct advisor *advisor, struct recommendation *r)
{
    struct arena *arena = advisor->arena;
    const struct collective_class *top = advisor->analysis->collectives.classes.items;

    if (top && message_regime(top->most_bytes) == MESSAGE_SMALL)
        add_action(advisor, r,
                   "The longest are %s of at most %s, too small for bandwidth to matter. Send "
                   "fewer and larger messages.",
                   units_counted(arena, top->count,
                                 text_format(arena, "%s call", collective_name(top->type))),
                   units_bytes(arena, top->most_bytes));
    else if (top && !isnan(top->best_gbps))
        add_action(
            advisor, r,
            "%s reaches a bus bandwidth of %s at best. If %s's own benchmark gives much more, "
            "run with `NCCL_DEBUG=INFO` to see which links it uses.",
            collective_name(top->type), units_rate(arena, top->best_gbps),
            advisor->dialect.collectives);
    else
        add_action(advisor, r,
                   "Run once with `NCCL_DEBUG=INFO` to see whether %s uses the fastest links.",
                   advisor->dialect.collectives);
}

/* The part of the judged rank's collectives that is waiting for others; NaN if it is not known. */
static double waiting_pct(const struct advisor *advisor)
{
    for (uint32_t i = 0; i < advisor->job->ranks.count; i++) {
        const struct job_rank *rank = &advisor->job->ranks.items[i];

        if (rank->digest->rank == advisor->time->rank && rank->party && rank->party->met > 0)
            return percent(rank->party->wait_ns, rank->party->met_ns);
    }
    return NAN;
}

void advise_on_communication(struct advisor *advisor)
{
    struct arena *arena = advisor->arena;
    const struct account *steady = advisor->steady;
    struct saving saving = saving_of_cause(advisor, CAUSE_COMMUNICATION);
    double hidden_pct =
        percent(steady->communication_ns - saving.steady_ns, steady->communication_ns);
    double wait_pct = waiting_pct(advisor);
    struct recommendation *r =
        recommend(advisor, "Communication", "COMMUNICATIO",
                  replayed(advisor, saving, (struct change){.removed = REMOVE_COMMUNICATION}));

    if (!r)
        return;
    r->issue = "Communication runs while no compute does.";
    r->suggestion =
        wait_pct >= 50 ? "Even out the ranks: collectives mostly wait for whichever is last"
        : isnan(wait_pct)
            ? (hidden_pct < 10
                   ? "Check for a slower rank, then overlap the collectives with compute"
                   : "Check for a slower rank, then send less: overlap already hides part of it")
        : hidden_pct < 10 ? "Overlap the collectives with compute"
                          : "Send less: overlap already hides part of it";
    r->evidence = text_format(
        arena,
        "Communication kernels run alone for %s; %s of their time is hidden under compute%s.",
        phrase_saving(advisor, saving), units_percent(arena, hidden_pct),
        isnan(wait_pct) ? ""
                        : text_format(arena, ", and %s is waiting for other ranks",
                                      units_percent(arena, wait_pct)));
    if (isnan(wait_pct))
        add_action(advisor, r,
                   "A collective's time includes waiting for its last rank. Give gpuscope the "
                   "traces of all ranks together to see which that is.");
    if (advisor->is_pytorch && (advisor->analysis->kernels.traits & KERNEL_TRAINING))
        add_action(advisor, r,
                   "Send less often or less: accumulate gradients under `no_sync()`, or reduce "
                   "them in 16 bits.");
    if (hidden_pct < 10)
        add_action(
            advisor, r,
            advisor->is_pytorch
                ? "Start collectives with `async_op=True`, and wait only where the result is used."
                : "Run collectives on a stream of their own, beside independent compute.");
    if (!(wait_pct >= 50))
        add_message_actions(advisor, r);
}
