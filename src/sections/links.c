#include "sections/links.h"

#include "base/sha256.h"
#include "knowledge/symbol.h"
#include "render/html.h"
#include "sections/section.h"

#define LONGEST_ANCHOR 100

/* The section that has a kind of recommendation's figures, and the cause to find on the timeline.
 */
static const struct subject {
    const char *stem; /* how it begins */
    const struct section *section;
    enum cause cause; /* CAUSES for none */
} subjects[] = {
    {"DATA-LOADING", &section_idle, CAUSE_DATA_LOADING},
    {"LAUNCH-EFFICIENCY", &section_resources, CAUSES},
    {"LAUNCH", &section_idle, CAUSE_LAUNCH},
    {"UTILIZATION", &section_idle, CAUSE_HOST},
    {"SYNCHRONIZAT", &section_idle, CAUSE_SYNCHRONIZATION},
    {"API", &section_idle, CAUSE_ALLOCATION},
    {"MEMCPY", &section_copies, CAUSE_COPIES},
    {"MEMBW", &section_copies, CAUSE_COPIES},
    {"HOTSPOT", &section_hotspots, CAUSES},
    {"PRECISION", &section_hotspots, CAUSES},
    {"OCCUPANCY", &section_resources, CAUSES},
    {"WARMUP", &section_warmup, CAUSES},
    {"STRAGGLER", &section_ranks, CAUSE_COMMUNICATION},
    {"COMMUNICATIO", &section_communication, CAUSE_COMMUNICATION},
    {"THROTTLE", &section_thermal, CAUSES},
    {"ATT-", &section_stalls, CAUSES},
    {"LOOP-HINT", &section_source, CAUSES},
    {"", NULL, CAUSES},
};

static const char *kernel_of(const struct recommendation *r)
{
    return r->kernel ? r->kernel->name : r->stalled_kernel;
}

/* "rec-gemm". A name that is no plain word gets a hash, so that it stays short and its own. */
static const char *kernel_anchor(struct arena *arena, const char *name)
{
    size_t plain = 0;

    while (is_word(name[plain]))
        plain++;
    if (!name[plain] && plain <= LONGEST_ANCHOR)
        return text_format(arena, "rec-%s", name);
    char *stem = text_format(arena, "%.40s", text_copy(arena, symbol_base(name)));
    for (char *at = stem; *at; at++)
        *at = (char)(is_word(*at) ? *at : '_');
    return text_format(arena, "rec-%s-%.12s", stem, sha256_of(arena, slice_of(name)));
}

static uint32_t first_about(const struct report *report, const char *name)
{
    for (uint32_t i = 0; name && i < report->recommendations.count; i++) {
        const char *kernel = kernel_of(&report->recommendations.items[i]);

        if (kernel && strcmp(kernel, name) == 0)
            return i;
    }
    return NONE;
}

static bool was_launched(const struct report *report, const char *name)
{
    const struct kernel_table *kernels = &report->analysis->kernels;

    for (uint32_t i = 0; name && i < kernels->all.count; i++)
        if (strcmp(kernels->all.items[i].name, name) == 0)
            return true;
    return false;
}

struct link link_to_kernel(const struct report *report, const char *name)
{
    if (first_about(report, name) != NONE)
        return (struct link){.anchor = kernel_anchor(report->arena, name)};
    return (struct link){.find = was_launched(report, name) ? name : NULL};
}

struct link link_to_step(const struct report *report, const struct step *step, const char *label)
{
    struct interval time = step->host;

    if (work_is_timed(&step->work))
        time = (struct interval){MIN(time.start_ns, step->work.hull.start_ns),
                                 MAX(time.end_ns, step->work.hull.end_ns)};
    return (struct link){.label = label,
                         .from_ns = since_origin(report, time.start_ns),
                         .to_ns = since_origin(report, time.end_ns)};
}

/* Whether the counters say anything of it. */
static bool is_counted(const struct report *report, const struct kernel *kernel)
{
    for (uint32_t i = 0; kernel && i < report->analysis->limits.count; i++)
        if (report->analysis->limits.items[i].kernel == kernel)
            return true;
    return false;
}

static struct subject subject_of(const struct report *report, const struct recommendation *r)
{
    const struct subject *row = subjects;

    while (!text_starts(r->stem, row->stem))
        row++;
    struct subject subject = *row;
    if (is_counted(report, r->kernel) && !r->pragma && strcmp(r->stem, "HOTSPOT") != 0)
        subject.section = &section_counters;
    else if (r->is_of_dependency)
        subject.cause = CAUSE_DEPENDENCY;
    else if (r->is_of_paging)
        subject.section = &section_paging;
    /* The short gaps between launches are the calls themselves, or the host's work between them. */
    if (subject.cause == CAUSE_LAUNCH && report->verdict.device &&
        report->verdict.device->steady.ns[CAUSE_HOST] >
            report->verdict.device->steady.ns[CAUSE_LAUNCH])
        subject.cause = CAUSE_HOST;
    if (is_source_only(report))
        subject.section = r->cites_source || r->pragma ? &section_source : NULL;
    return subject;
}

static void add_gain(struct arena *arena, const struct recommendation *r, struct block *item)
{
    bool is_of_run = !isnan(r->max_speedup);

    if (!recommendation_has_gain(r))
        return;
    item->figure = text_format(
        arena, "up to %s", units_speedup(arena, is_of_run ? r->max_speedup : r->kernel_speedup));
    item->figure_note = is_of_run ? "on this run" : "on this kernel";
    /* What lies before the first GPU operation is no part of the run's span, yet every step pays.
     */
    if (r->max_speedup < 1.01 && r->steady_speedup >= 1.01) {
        item->figure = text_format(arena, "up to %s", units_speedup(arena, r->steady_speedup));
        item->figure_note = "in the steady state";
    }
}

void links_add_item(const struct report *report, uint32_t index, bool is_summary, struct page *page)
{
    struct arena *arena = page->arena;
    const struct recommendation *r = &report->recommendations.items[index];

    page_item(page, index + 1, r->suggestion);
    if (!page->is_html)
        return;
    const char *anchor = text_format(arena, "change-%u", index + 1), *kernel = kernel_of(r);
    struct subject subject = subject_of(report, r);
    const struct device_time *time = report->verdict.device;

    add_gain(arena, r, page_last(page));
    if (is_summary)
        page_link(page, (struct link){.label = "Evidence and what to do", .anchor = anchor});
    else
        page_anchor(page, anchor);
    if (!is_summary && first_about(report, kernel) == index)
        page_anchor(page, kernel_anchor(arena, kernel));
    if (subject.section && report_shows(report, subject.section))
        page_link(page, (struct link){.label = subject.section->title,
                                      .anchor = html_heading_id(arena, subject.section->title)});
    if (was_launched(report, kernel))
        page_link(page, (struct link){.label = "On the timeline", .find = kernel});
    else if (subject.cause != CAUSES && time && time->whole.ns[subject.cause] > 0)
        page_link(page,
                  (struct link){.label = "On the timeline", .find = cause_name(subject.cause)});
}
