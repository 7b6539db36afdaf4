/* The questions that follow from a profile's verdict, as commands that run as they are. */
#include "knowledge/symbol.h"
#include "sections/profile_evidence.h"

#define MOST_QUERIES 4
#define MOST_WORDS 8
/* For the inputs' paths, which every command repeats. */
#define PATH_BYTES 1500
#define LONGEST_LABEL 120

struct question {
    const char *purpose, *command;
    const char *words[MOST_WORDS]; /* up to the first NULL */
};

struct questions {
    struct question items[MOST_QUERIES];
    uint32_t count;
};

static void add(struct questions *list, struct question question)
{
    if (list->count < MOST_QUERIES)
        list->items[list->count++] = question;
}

static void ask(struct questions *list, const char *kind, const char *label, const char *purpose)
{
    if (label && (strlen(label) > LONGEST_LABEL || *label == '-'))
        label = NULL;
    add(list,
        (struct question){
            purpose, "query", {"--kind", kind, "--limit", "10", label ? "--label" : NULL, label}});
}

static bool can(const struct profile_evidence *e, enum ability_key key)
{
    return e->abilities->of[key].level != ABILITY_UNAVAILABLE;
}

static void ask_first(const struct profile_evidence *e, struct questions *list)
{
    const struct verdict *verdict = &e->report->verdict;

    if (job_is_held_up(e->report->job))
        ask(list, "ranks", NULL, "how long each rank waits for the straggler");
    if (verdict->is_withheld && can(e, CAN_TIMELINE))
        add(list, (struct question){"what is missing from the capture",
                                    "query",
                                    {"--kind", "gpu-attribution-gaps"}});
    if (!verdict->is_withheld && verdict->cause < IDLE_CAUSES)
        ask(list, "idle-gaps", NULL, "the longest idle gaps, and where the host was");
    else if (verdict->cause == CAUSE_COPIES)
        ask(list, "copies", NULL, "the longest copies, and what asked for them");
    else if (verdict->cause == CAUSE_COMMUNICATION)
        ask(list, "collectives", NULL, "the longest collectives, and their bandwidth");
    else if (can(e, CAN_KERNELS))
        ask(list, "kernels", NULL, "the kernels with most time");
    else if (can(e, CAN_CALLS))
        ask(list, "api-calls", NULL, "the API calls with most time");
    else if (can(e, CAN_HOST_SPANS))
        ask(list, "ranges", NULL, "the ranges, by name");
}

static void ask_next(const struct profile_evidence *e, struct questions *list)
{
    const struct report *report = e->report;
    const struct verdict *verdict = &report->verdict;
    const struct counter_table *counters = &report->analysis->counters;
    bool is_of_calls =
        verdict->cause == CAUSE_SYNCHRONIZATION || verdict->cause == CAUSE_ALLOCATION;

    if (is_of_calls && verdict->device->evidence[verdict->cause].name)
        ask(list, "single-calls",
            trace_text(report->analysis->trace, verdict->device->evidence[verdict->cause].name),
            "the longest calls of the kind that holds the GPU up");
    else if (counters->kernels.count > 0)
        ask(list, "counters", symbol_short(report->arena, counters->kernels.items[0].name),
            "the counters of the top kernel");
    else if (verdict->cause == CAUSE_KERNELS && verdict->top_kernel)
        ask(list, "launches", symbol_short(report->arena, verdict->top_kernel->name),
            "the top kernel's longest launches, and where they come from");
    else if (can(e, CAN_STEPS))
        ask(list, "steps", NULL, "whether the steps are alike");
    if (verdict->device && !verdict->is_withheld)
        add(list,
            (struct question){"which change would gain most", "whatif", {"--format", "json"}});
}

void profile_write_next_queries(const struct profile_evidence *e, struct json_writer *w)
{
    struct questions list = {0};
    size_t path_bytes = 1;

    ask_first(e, &list);
    add(&list,
        list.count
            ? (struct question){"the names that --label takes", "query", {"--kind", "labels"}}
            : (struct question){"the whole report, which is short for this input",
                                "analyze",
                                {"--format", "json"}});
    ask_next(e, &list);
    for (uint32_t i = 0; i < e->words.count; i++)
        path_bytes += strlen(e->words.items[i]) + 12;
    jw_array(w, "next_queries");
    for (uint32_t i = 0; i < list.count && (i + 1) * path_bytes <= PATH_BYTES * (i ? 1 : 2); i++) {
        jw_object(w, NULL);
        jw_array(w, "argv");
        jw_text(w, NULL, e->program);
        jw_text(w, NULL, list.items[i].command);
        for (uint32_t j = 0; j < e->words.count; j++)
            jw_text(w, NULL, e->words.items[j]);
        for (const char *const *word = list.items[i].words; *word; word++)
            jw_text(w, NULL, *word);
        jw_end(w);
        jw_text(w, "purpose", list.items[i].purpose);
        jw_end(w);
    }
    jw_end(w);
}
