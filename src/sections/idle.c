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
    const struct device_table *devices = &report->analysis->devices;

    jw_array(w, "idle_causes");
    for (uint32_t i = 0; i < devices->rows.count; i++) {
        const struct device_time *time = &devices->rows.items[i];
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
            jw_text(w, "evidence",
                    phrase_idle_evidence(report->arena, report->analysis, time, order[j]));
            jw_end(w);
        }
    }
    jw_end(w);
}

static void add_device(const struct report *report, const struct device_time *time,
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
    if (report->analysis->devices.rows.count > 1)
        page_add(page, BLOCK_LEAD, "%s", phrase_device(arena, time->rank, time->number));
    page_table(page, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++)
        PAGE_ROW(page, cause_name(order[i]), units_time(arena, time->whole.ns[order[i]]),
                 units_percent(arena, percent(time->whole.ns[order[i]], time->whole.total_ns)),
                 phrase_idle_evidence(arena, report->analysis, time, order[i]));
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct device_table *devices = &report->analysis->devices;

    if (notes_no_timeline(report, page))
        return;
    if (account_idle_ns(&devices->sum) == 0)
        page_add(page, BLOCK_NOTE, "No idle time.");
    else if (!quality_trusts_idle(&report->quality))
        page_add(page, BLOCK_WARNING,
                 "Idle time is unreliable in this capture; see Capture quality.");
    for (uint32_t i = 0; i < rows_shown(report, devices->rows.count); i++)
        add_device(report, &devices->rows.items[i], page);
    page_more(page, rows_shown(report, devices->rows.count), devices->rows.count, ALL_ROWS_HINT);
}

const struct section section_idle = {"Idle time by cause", "idle_causes", write_json, add_blocks};
