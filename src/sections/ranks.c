/* The ranks of a job side by side: the straggler, the waits and the outliers. */
#include "sections/section.h"

#include <inttypes.h>
#include <stdlib.h>

#include "advice/job_advice.h"
#include "sections/charts.h"

#define MOST_MEETINGS 1000
/* A larger job lists each rank's wait in total, but not at each collective. */
#define MOST_RANKS_IN_DETAIL 64
#define WORST_SHOWN 5

static int64_t number_of(const struct job_rank *rank)
{
    return rank ? rank->digest->rank : UNKNOWN;
}

static int64_t wait_of(const struct job_rank *rank)
{
    return rank->party->met ? rank->party->wait_ns : UNKNOWN;
}

static int64_t part_of(const struct job_rank *rank, enum cause cause)
{
    return rank->device ? rank->device->whole.ns[cause] : UNKNOWN;
}

static int64_t idle_of(const struct job_rank *rank)
{
    return rank->device ? account_idle_ns(&rank->device->whole) : UNKNOWN;
}

static void write_rank(const struct job_rank *rank, struct json_writer *w)
{
    jw_object(w, NULL);
    jw_int(w, "rank", number_of(rank));
    jw_text(w, "file", rank->file->path);
    jw_int(w, "device", rank->device ? rank->device->number : UNKNOWN);
    jw_int(w, "span_ns", rank->device ? rank->device->whole.total_ns : UNKNOWN);
    jw_int(w, "kernel_ns", rank->digest->kernel_ns);
    jw_int(w, "compute_ns", part_of(rank, CAUSE_KERNELS));
    jw_int(w, "exposed_communication_ns", part_of(rank, CAUSE_COMMUNICATION));
    jw_int(w, "idle_ns", idle_of(rank));
    jw_int(w, "step_ns", rank->digest->step_ns);
    jw_int(w, "wait_ns", wait_of(rank));
    jw_int(w, "collectives", rank->party->selected);
    jw_int(w, "matched_collectives", rank->party->met);
    jw_int(w, "last_count", rank->party->last);
    jw_int(w, "clock_offset_ns", rank->party->offset_ns);
    jw_text(w, "doubt", rank->file->doubt);
    jw_end(w);
}

static double meeting_gbps(const struct meeting *meeting)
{
    const struct arrival *arrival = meeting->arrival;

    return bus_gbps(arrival->type, arrival->bytes,
                    arrival->ranks == UNKNOWN ? meeting->count : arrival->ranks,
                    meeting->shortest_ns);
}

static int64_t meeting_start(const struct job *job, const struct meeting *meeting)
{
    return meeting->arrival->time.start_ns - job->ranks.items[meeting->last].file->origin_ns;
}

static void write_meeting(const struct job *job, const struct meeting *meeting,
                          struct json_writer *w)
{
    jw_object(w, NULL);
    jw_text(w, "op_type", collective_name(meeting->arrival->type));
    jw_int(w, "msg_bytes", meeting->arrival->bytes);
    jw_int(w, "ranks", meeting->count);
    jw_int(w, "last_rank", number_of(&job->ranks.items[meeting->last]));
    jw_int(w, "start_ns", meeting_start(job, meeting));
    jw_int(w, "start_skew_ns", meeting->skew_ns);
    jw_int(w, "end_skew_ns", meeting->end_skew_ns);
    jw_int(w, "shortest_ns", meeting->shortest_ns);
    jw_rounded(w, "bus_bw_gbps", meeting_gbps(meeting), 3);
    if (job->ranks.count > MOST_RANKS_IN_DETAIL) {
        jw_null(w, "wait_ns_by_rank");
    } else {
        jw_array(w, "wait_ns_by_rank");
        for (uint32_t i = 0, at = 0; i < job->ranks.count; i++)
            jw_int(w, NULL,
                   at < meeting->count && meeting->parties[at] == i ? meeting->waits_ns[at++]
                                                                    : UNKNOWN);
        jw_end(w);
    }
    jw_end(w);
}

struct chosen {
    const struct meeting **items;
    uint32_t count, capacity;
};

static int compare_order(const void *a, const void *b)
{
    return COMPARE(*(const struct meeting *const *)a, *(const struct meeting *const *)b);
}

static int compare_skews(const void *a, const void *b)
{
    const struct meeting *x = *(const struct meeting *const *)a;
    const struct meeting *y = *(const struct meeting *const *)b;

    return x->skew_ns != y->skew_ns ? COMPARE(y->skew_ns, x->skew_ns) : compare_order(a, b);
}

static struct chosen most_skewed(const struct report *report, uint32_t most)
{
    struct chosen chosen = {0};

    for (uint32_t i = 0; i < report->job->meetings.count; i++)
        *VEC_PUSH(report->arena, &chosen) = &report->job->meetings.items[i];
    VEC_SORT(&chosen, compare_skews);
    chosen.count = MIN(chosen.count, most);
    return chosen;
}

static void write_doings(const char *key, const struct doings *doings, struct json_writer *w)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < doings->count; i++) {
        jw_object(w, NULL);
        jw_text(w, "name", doings->items[i].name);
        jw_int(w, "ns", doings->items[i].ns);
        jw_end(w);
    }
    jw_end(w);
}

static void write_activity(const struct report *report, struct json_writer *w)
{
    const struct activity *activity = report->job->activity;

    if (!activity) {
        jw_null(w, "straggler_activity");
        return;
    }
    jw_object(w, "straggler_activity");
    jw_text(w, "summary", phrase_activity(report->arena, report->job));
    jw_int(w, "duration_ns", activity->account.total_ns);
    jw_int(w, "unrecorded_ns", activity->unrecorded_ns);
    jw_object(w, "parts_ns");
    for (enum cause cause = 0; cause < CAUSES; cause++)
        jw_int(w, cause_name(cause), activity->account.ns[cause]);
    jw_end(w);
    write_doings("kernels", &activity->kernels, w);
    write_doings("operators", &activity->operators, w);
    write_doings("ranges", &activity->ranges, w);
    jw_end(w);
}

static void write_faults(const struct report *report, struct json_writer *w)
{
    const struct job *job = report->job;

    jw_bool(w, "complete", job_is_complete(job));
    jw_array(w, "missing");
    for (uint32_t i = 0; i < job->missing.count; i++)
        jw_int(w, NULL, job->missing.items[i]);
    jw_end(w);
    jw_array(w, "failed");
    for (uint32_t i = 0; i < job->failures.count; i++) {
        jw_object(w, NULL);
        jw_text(w, "file", job->failures.items[i].path);
        jw_text(w, "code", job->failures.items[i].code);
        jw_text(w, "message", job->failures.items[i].message);
        jw_end(w);
    }
    jw_end(w);
    jw_array(w, "outliers");
    for (uint32_t i = 0; i < job->outliers.count; i++) {
        const struct outlier *outlier = &job->outliers.items[i];

        jw_object(w, NULL);
        jw_int(w, "rank", number_of(&job->ranks.items[outlier->rank]));
        jw_text(w, "cause", cause_name(outlier->cause));
        jw_text(w, "per", job->counts_steps ? "step" : "steady_state");
        jw_int(w, "ns", outlier->ns);
        jw_int(w, "median_ns", outlier->median_ns);
        jw_text(w, "kernel", outlier->kernel);
        jw_text(w, "summary", phrase_outlier(report->arena, job, outlier));
        jw_end(w);
    }
    jw_end(w);
}

static bool is_present(const struct report *report)
{
    return report->job->focus != NULL;
}

static void write_json(const struct report *report, struct json_writer *w)
{
    static const char *const sources[] = {"process_order", "recorded", "file_name", "file_order"};
    const struct job *job = report->job;
    struct chosen listed = most_skewed(report, MOST_MEETINGS);

    if (!is_present(report))
        return;
    jw_object(w, "ranks");
    jw_int(w, "count", job->ranks.count);
    jw_int(w, "world_size", job->world_size);
    jw_text(w, "rank_source", sources[job->rank_source]);
    jw_int(w, "straggler", number_of(job->straggler));
    jw_bool(w, "straggler_is_certain", job->lateness == LATE_SURELY);
    jw_array(w, "also_late");
    for (uint32_t i = 0; i < job->also_late.count; i++)
        jw_int(w, NULL, job->also_late.items[i]);
    jw_end(w);
    jw_int(w, "waits_least", number_of(job->latest));
    jw_text(w, "summary", phrase_straggler(report->arena, job));
    write_activity(report, w);
    jw_int(w, "detail_rank", job_has_files(job) ? number_of(job->focus) : UNKNOWN);
    write_faults(report, w);
    jw_text(w, "clocks", !job->meetings.count ? NULL : job->clocks_agree ? "agree" : "aligned");
    jw_array(w, "per_rank");
    for (uint32_t i = 0; i < job->ranks.count; i++)
        write_rank(&job->ranks.items[i], w);
    jw_end(w);
    jw_int(w, "matched_collectives", job->meetings.count);
    jw_int(w, "unmatched_kernels", job->unmatched);
    VEC_SORT(&listed, compare_order);
    jw_array(w, "collectives");
    for (uint32_t i = 0; i < listed.count; i++)
        write_meeting(job, listed.items[i], w);
    jw_end(w);
    jw_end(w);
}

static int compare_waits(const void *a, const void *b)
{
    const struct job_rank *x = a, *y = b;

    return x->party->wait_ns != y->party->wait_ns ? COMPARE(x->party->wait_ns, y->party->wait_ns)
                                                  : COMPARE(number_of(x), number_of(y));
}

/* Of a large job, those that wait least. */
static void add_ranks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Rank", COLUMN_NUMBER},          {"Wait", COLUMN_NUMBER},
        {"Last", COLUMN_NUMBER},          {"Compute", COLUMN_NUMBER},
        {"Communication", COLUMN_NUMBER}, {"Idle", COLUMN_NUMBER},
        {"Step", COLUMN_NUMBER},          {"File", COLUMN_NAME},
    };
    struct arena *arena = report->arena;
    const struct job *job = report->job;
    struct job_rank *ranks = NEW_ARRAY(arena, struct job_rank, job->ranks.count);
    uint32_t shown = devices_shown(report, job->ranks.count);

    memcpy(ranks, job->ranks.items, job->ranks.count * sizeof *ranks);
    if (shown < job->ranks.count)
        vec_sort(ranks, job->ranks.count, sizeof *ranks, compare_waits);
    page_table(page, columns, COUNT_OF(columns) - !job_has_files(job));
    for (const struct job_rank *rank = ranks; rank < ranks + shown; rank++)
        PAGE_ROW(page, text_format(arena, "%" PRId64, number_of(rank)),
                 units_time(arena, wait_of(rank)),
                 units_count(arena, rank->party->met ? rank->party->last : UNKNOWN),
                 units_time(arena, part_of(rank, CAUSE_KERNELS)),
                 units_time(arena, part_of(rank, CAUSE_COMMUNICATION)),
                 units_time(arena, idle_of(rank)), units_time(arena, rank->digest->step_ns),
                 text_copy(arena, path_name(rank->file->path)));
    page_more(page, shown, job->ranks.count, ALL_ROWS_HINT);
}

static void add_meetings(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"Most skewed", COLUMN_WORDS}, {"Size", COLUMN_NUMBER},      {"At", COLUMN_NUMBER},
        {"Skew", COLUMN_NUMBER},       {"Last rank", COLUMN_NUMBER}, {"Shortest", COLUMN_NUMBER},
        {"Bus rate", COLUMN_NUMBER},
    };
    struct arena *arena = report->arena;
    const struct job *job = report->job;
    struct chosen worst =
        most_skewed(report, report->is_verbose ? MOST_MEETINGS : WORST_SHOWN + report->more_rows);

    if (worst.count == 0)
        return;
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < worst.count; i++) {
        const struct meeting *meeting = worst.items[i];

        PAGE_ROW(page, collective_name(meeting->arrival->type),
                 units_bytes(arena, meeting->arrival->bytes),
                 units_time(arena, meeting_start(job, meeting)),
                 units_time(arena, meeting->skew_ns),
                 text_format(arena, "%" PRId64, number_of(&job->ranks.items[meeting->last])),
                 units_time(arena, meeting->shortest_ns), units_rate(arena, meeting_gbps(meeting)));
    }
    page_more(page, worst.count, job->meetings.count, "`--verbose` lists more");
    page_add(page, BLOCK_NOTE,
             "A rank waits from its own start of a collective to the last rank's. %s%s",
             job->clocks_agree ? "The ranks' clocks agree."
                               : "The clocks may differ, so each collective is taken to end on all "
                                 "ranks at once.",
             job->unmatched ? text_format(arena, " Not matched across ranks: %s.",
                                          units_counted(arena, job->unmatched, "kernel"))
                            : "");
}

static void add_blocks(const struct report *report, struct page *page)
{
    struct arena *arena = report->arena;
    const struct job *job = report->job;

    for (uint32_t i = 0; i < job->failures.count; i++)
        page_add(page, BLOCK_WARNING, "Left out: %s.", job->failures.items[i].message);
    if (job->missing_count > 0)
        page_add(page, BLOCK_WARNING, "Missing ranks: %s.", phrase_missing_ranks(arena, job));
    page_add(page, BLOCK_TEXT, "%s%s%s", phrase_straggler(arena, job), job->activity ? " " : "",
             phrase_activity(arena, job));
    for (uint32_t i = 0; i < rows_shown(report, job->outliers.count); i++)
        page_add(page, BLOCK_BULLET, "%s", phrase_outlier(arena, job, &job->outliers.items[i]));
    page_more(page, rows_shown(report, job->outliers.count), job->outliers.count, ALL_ROWS_HINT);
    charts_add_waits(job, page);
    add_ranks(report, page);
    if (job->rank_source == RANKS_BY_FILE || job->rank_source == RANKS_BY_PROCESS)
        page_add(page, BLOCK_NOTE,
                 "Ranks are not recorded, and are numbered in the order of the %s.",
                 job->rank_source == RANKS_BY_FILE ? "files" : "process ids");
    add_meetings(report, page);
    if (job->unlinked > 0)
        page_add(page, BLOCK_NOTE,
                 "No matched collective ties %s to the first rank: they are in groups of their "
                 "own, or from another run.",
                 units_counted(arena, job->unlinked, "rank"));
}

const struct section section_ranks = {.title = "Ranks",
                                      .keys = "ranks?",
                                      .json = write_json,
                                      .blocks = add_blocks,
                                      .is_present = is_present};
