#include "advice/job_advice.h"

#include <inttypes.h>

#include "advice/phrases.h"
#include "base/units.h"

#define MOST_NAMED 3
#define MOST_RUNS_OF_RANKS 12

static int64_t rank_at(const struct job *job, uint32_t index)
{
    return job->ranks.items[index].digest->rank;
}

static const char *phrase_ranks(struct arena *arena, const int64_t *ranks, uint32_t count,
                                bool has_more)
{
    struct buffer text = {.arena = arena};
    uint32_t at = 0;

    for (int runs = 0; at < count && runs < MOST_RUNS_OF_RANKS; runs++, at++) {
        uint32_t first = at;

        while (at + 1 < count && ranks[at + 1] == ranks[at] + 1)
            at++;
        buffer_format(&text, "%s%" PRId64, runs ? ", " : "", ranks[first]);
        if (at > first)
            buffer_format(&text, "-%" PRId64, ranks[at]);
    }
    buffer_put(&text, at < count || has_more ? " and more" : "");
    return buffer_text(&text);
}

static const char *const reservations[] = {
    [LATE_WITHIN_CLOCKS] = " That is within what the clocks leave uncertain.",
    [LATE_IN_PIPELINE] = " It sends and receives too, so it may only pass on another's delay.",
    [LATE_BY_CHANCE] = " It is not late steadily enough to rule out chance.",
    [LATE_HERE] = " That holds for this capture; a longer one would tell it from chance.",
    [LATE_SURELY] = "",
};

const char *phrase_straggler(struct arena *arena, const struct job *job)
{
    if (job->meetings.count == 0)
        return job->unmatched > 0 && job->ranks.count > 1
                   ? "The ranks' collectives do not line up, so who waits for whom is not known."
                   : "No collective is recorded on two ranks, so who waits for whom is not known.";
    if (job->lateness == LATE_NONE)
        return text_format(arena, "No rank is clearly later than the others in %s.",
                           units_counted(arena, job->meetings.count, "matched collective"));
    const struct party *party = job->latest->party;
    struct buffer text = {.arena = arena};

    buffer_format(&text,
                  "Rank %" PRId64 " %s: it comes last to %s of %s. It waits %s in them, and the "
                  "median other rank %s (%s of the span).%s",
                  job->latest->digest->rank, job->straggler ? "is the straggler" : "waits least",
                  units_count(arena, party->last), units_counted(arena, party->met, "collective"),
                  units_time(arena, party->wait_ns), units_time(arena, job->others_wait_ns),
                  units_percent(arena, percent(job->others_wait_ns, job->wall_ns)),
                  reservations[job->lateness]);
    if (job->also_late.count > 0)
        buffer_format(&text, " Nearly as late: %s %s.", job->also_late.count > 1 ? "ranks" : "rank",
                      phrase_ranks(arena, job->also_late.items, job->also_late.count, false));
    return buffer_text(&text);
}

static const struct doings *host_doings(const struct activity *activity)
{
    const struct doings *ranges = &activity->ranges, *operators = &activity->operators;

    return ranges->count && (!operators->count || ranges->items[0].ns > 2 * operators->items[0].ns)
               ? ranges
               : operators;
}

const char *phrase_activity(struct arena *arena, const struct job *job)
{
    const struct activity *activity = job->activity;

    if (!activity)
        return "";
    struct account recorded = activity->account;
    recorded.ns[CAUSE_UNKNOWN] -= activity->unrecorded_ns;
    enum cause cause = account_main_cause(&recorded);
    const struct doings *doings =
        cause == CAUSE_KERNELS ? &activity->kernels : host_doings(activity);
    struct buffer text = {.arena = arena};

    buffer_format(&text, "Of the %s in which others waited for it, ",
                  units_time(arena, recorded.total_ns));
    if (activity->unrecorded_ns * 10 >= recorded.total_ns)
        buffer_format(&text,
                      "%s came before its capture began, as when a profiler starts late, and ",
                      units_percent(arena, percent(activity->unrecorded_ns, recorded.total_ns)));
    buffer_format(&text, "%s went to %s",
                  units_percent(arena, percent(recorded.ns[cause], recorded.total_ns)),
                  cause == CAUSE_UNKNOWN ? "idle time of unknown cause" : phrase_cause(cause));
    if (doings->count > 0 && doings->items[0].ns * 5 >= activity->account.total_ns)
        buffer_format(&text, "; %s %s for %s",
                      cause == CAUSE_KERNELS ? "it ran" : "its host was in",
                      cause == CAUSE_KERNELS ? phrase_kernel(arena, doings->items[0].name)
                                             : phrase_name(arena, doings->items[0].name),
                      units_time(arena, doings->items[0].ns));
    buffer_put(&text, ".");
    return buffer_text(&text);
}

const char *phrase_outlier(struct arena *arena, const struct job *job,
                           const struct outlier *outlier)
{
    return text_format(arena, "Rank %" PRId64 " spends %s%s on %s, and the median rank %s.%s",
                       rank_at(job, outlier->rank), units_time(arena, outlier->ns),
                       job->counts_steps ? " a step" : "", phrase_cause(outlier->cause),
                       units_time(arena, outlier->median_ns),
                       outlier->kernel ? text_format(arena, " %s takes %s as long there.",
                                                     phrase_kernel(arena, outlier->kernel),
                                                     units_speedup(arena, outlier->kernel_ratio))
                                       : "");
}

const char *phrase_missing_ranks(struct arena *arena, const struct job *job)
{
    return phrase_ranks(arena, job->missing.items, job->missing.count,
                        job->missing.count < job->missing_count);
}

const char *phrase_job_scope(struct arena *arena, const struct job *job)
{
    if (!job_has_files(job) || !job->focus)
        return NULL;
    return text_format(arena,
                       "Of the job's %s this covers rank %" PRId64 ", %s; `--rank` picks another.",
                       units_counted(arena, job->ranks.count, "rank"), job->focus->digest->rank,
                       job->focus == job->straggler ? "the straggler"
                       : job->outliers.count        ? "an outlier"
                                                    : "which computes most");
}

void job_amend_verdict(struct arena *arena, const struct job *job, struct verdict *verdict)
{
    if (!job->focus || !verdict->device)
        return;
    int64_t rank = job->focus->digest->rank;
    if (job_is_held_up(job) && job->focus == job->straggler) {
        verdict->headline =
            text_format(arena, "Rank %" PRId64 " %s up the others. %s", rank,
                        job->also_late.count ? text_format(arena, "and %s more hold",
                                                           units_count(arena, job->also_late.count))
                                             : "holds",
                        verdict->headline);
        verdict->summary =
            text_format(arena, "%s %s On that rank: %s", phrase_straggler(arena, job),
                        phrase_activity(arena, job), verdict->summary);
    } else if (job_has_files(job)) {
        verdict->summary =
            text_format(arena, "%s This judges rank %" PRId64 " of a job with %s. %s",
                        verdict->summary, rank, units_counted(arena, job->ranks.count, "rank"),
                        job->outliers.count ? phrase_outlier(arena, job, job->outliers.items)
                                            : phrase_straggler(arena, job));
    }
}

static void add_issue(struct arena *arena, struct quality *quality, struct issue issue)
{
    uint32_t at = quality->issues.count;

    *VEC_PUSH(arena, &quality->issues) = issue;
    for (; at > 0 && quality->issues.items[at - 1].severity <= issue.severity; at--)
        quality->issues.items[at] = quality->issues.items[at - 1];
    quality->issues.items[at] = issue;
    quality->worst = MAX(quality->worst, issue.severity);
}

static void add_doubtful_ranks(struct arena *arena, const struct job *job, struct quality *quality)
{
    const struct digest *worst = NULL;
    int64_t count = 0;

    for (uint32_t i = 0; i < job->files.count; i++) {
        const struct digest *file = job->files.items[i];

        if (!file->doubt || file == job->focus->file)
            continue;
        count++;
        worst = !worst || file->severity > worst->severity ? file : worst;
    }
    if (worst)
        add_issue(arena, quality,
                  (struct issue){"doubtful_ranks",
                                 text_format(arena, "%s of other ranks in doubt, such as %s: %s",
                                             units_counted(arena, count, "file"), worst->path,
                                             worst->doubt),
                                 count, SEVERITY_DOUBT});
}

void job_amend_quality(struct arena *arena, const struct job *job, struct quality *quality)
{
    struct buffer text = {.arena = arena};

    if (!job->focus)
        return;
    add_doubtful_ranks(arena, job, quality);
    if (job->other_captures > 0)
        add_issue(arena, quality,
                  (struct issue){"other_captures",
                                 text_format(arena,
                                             "Each rank was captured several times. The latest "
                                             "captures are used, and %s left out; name the files "
                                             "to pick others.",
                                             units_counted(arena, job->other_captures, "file")),
                                 job->other_captures, SEVERITY_NOTE});
    if (job->missing_count > 0)
        add_issue(arena, quality,
                  (struct issue){"missing_ranks",
                                 text_format(arena,
                                             "The job is incomplete: it lacks %s (%s), and the "
                                             "real straggler may be among those.",
                                             units_counted(arena, job->missing_count, "rank"),
                                             phrase_missing_ranks(arena, job)),
                                 job->missing_count, SEVERITY_DOUBT});
    if (job->failures.count == 0)
        return;
    buffer_format(&text, "The job is incomplete: %s could not be used.",
                  units_counted(arena, job->failures.count, "file"));
    for (uint32_t i = 0; i < MIN(job->failures.count, MOST_NAMED); i++)
        buffer_format(&text, " %s.", job->failures.items[i].message);
    add_issue(
        arena, quality,
        (struct issue){"failed_files", buffer_text(&text), job->failures.count, SEVERITY_DOUBT});
}
