#include "sections/section.h"

/* The causes that a device has, the largest first. Returns how many. */
static size_t ranked_causes(const struct account *account, enum cause *order)
{
    size_t count = 0;

    for (enum cause cause = 0; cause < IDLE_CAUSES; cause++) {
        size_t at = count;

        if (account->ns[cause] == 0)
            continue;
        for (count++; at > 0 && account->ns[order[at - 1]] < account->ns[cause]; at--)
            order[at] = order[at - 1];
        order[at] = cause;
    }
    return count;
}

static void write_json(const struct report *report, struct json_writer *w)
{
    jw_array(w, "idle_causes");
    for (uint32_t i = 0; i < report->job->devices.count; i++) {
        const struct device_digest *time = &report->job->devices.items[i];
        enum cause order[IDLE_CAUSES];

        for (size_t j = 0, count = ranked_causes(&time->whole, order); j < count; j++) {
            int64_t ns = time->whole.ns[order[j]];

            jw_object(w, NULL);
            jw_int(w, "rank", time->rank);
            jw_int(w, "device", time->number);
            jw_text(w, "cause", cause_name(order[j]));
            jw_int(w, "ns", ns);
            jw_percent(w, "pct", percent(ns, account_idle_ns(&time->whole)));
            jw_percent(w, "pct_of_span", percent(ns, time->whole.total_ns));
            jw_text(w, "evidence", time->evidence[order[j]]);
            jw_end(w);
        }
    }
    jw_end(w);
}

static void add_device(const struct report *report, const struct device_digest *time,
                       struct page *page)
{
    static const struct column columns[] = {{"Cause", COLUMN_WORDS},
                                            {"Time", COLUMN_NUMBER},
                                            {"Of span", COLUMN_NUMBER},
                                            {"Evidence", COLUMN_PROSE}};
    struct arena *arena = report->arena;
    enum cause order[IDLE_CAUSES];
    size_t count = ranked_causes(&time->whole, order);

    if (count == 0)
        return;
    if (report->job->devices.count > 1)
        page_add(page, BLOCK_LEAD, "%s", phrase_device(arena, time->rank, time->number));
    page_table(page, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++)
        PAGE_ROW(page, cause_name(order[i]), units_time(arena, time->whole.ns[order[i]]),
                 units_percent(arena, percent(time->whole.ns[order[i]], time->whole.total_ns)),
                 time->evidence[order[i]]);
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct job *job = report->job;
    uint32_t shown = 0;

    if (notes_no_timeline(report, page))
        return;
    if (account_idle_ns(&job->sum) == 0)
        page_add(page, BLOCK_NOTE, "No idle time.");
    else if (!quality_trusts_idle(&report->quality))
        page_add(page, BLOCK_WARNING,
                 "Idle time is unreliable in this capture; see Capture quality.");
    /* The ranks of a job are mostly alike, so only that of the details is shown at first. */
    for (uint32_t i = 0; i < job->devices.count && shown < rows_shown(report, UINT32_MAX); i++) {
        if (!report->is_verbose && job_has_files(job) && job->focus->device &&
            job->devices.items[i].rank != job->focus->digest->rank)
            continue;
        add_device(report, &job->devices.items[i], page);
        shown++;
    }
    page_more(page, shown, job->devices.count, ALL_ROWS_HINT);
}

const struct section section_idle = {.title = "Idle time by cause",
                                     .keys = "idle_causes",
                                     .json = write_json,
                                     .blocks = add_blocks,
                                     .is_job_wide = true};
