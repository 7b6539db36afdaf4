#include "sections/section.h"

#include <math.h>

static void write_command(const struct command *command, struct json_writer *w)
{
    const struct argument *end = command->arguments;

    while (end < command->arguments + MOST_ARGUMENTS && end->name)
        end++;
    jw_object(w, NULL);
    jw_text(w, "tool", command->tool);
    jw_text(w, "description", command->description);
    jw_array(w, "flags");
    for (const struct argument *argument = command->arguments; argument < end; argument++)
        if (!argument->value)
            jw_text(w, NULL, argument->name);
    jw_end(w);
    jw_array(w, "args");
    for (const struct argument *argument = command->arguments; argument < end; argument++) {
        if (!argument->value)
            continue;
        jw_object(w, NULL);
        jw_text(w, "name", argument->name);
        jw_text(w, "value", argument->value);
        jw_end(w);
    }
    jw_end(w);
    jw_text(w, "full_command", command->line);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    jw_array(w, "recommendations");
    for (uint32_t i = 0; i < report->recommendations.count; i++) {
        const struct recommendation *r = &report->recommendations.items[i];

        jw_object(w, NULL);
        jw_text(w, "id", r->id);
        jw_text(w, "priority", r->priority);
        jw_text(w, "category", r->category);
        jw_text(w, "issue", r->issue);
        jw_text(w, "suggestion", r->suggestion);
        jw_text(w, "evidence", r->evidence);
        jw_array(w, "actions");
        for (uint32_t j = 0; j < r->actions.count; j++)
            jw_text(w, NULL, r->actions.items[j]);
        jw_end(w);
        jw_text(w, "estimated_impact", r->impact);
        jw_rounded(w, "max_speedup", r->max_speedup, 3);
        jw_rounded(w, "max_steady_speedup", r->steady_speedup, 3);
        jw_int(w, "max_saved_ns", r->saved_ns);
        jw_null(w, "confidence");
        jw_array(w, "commands");
        for (uint32_t j = 0; j < r->commands.count; j++)
            write_command(&r->commands.items[j], w);
        jw_end(w);
        jw_end(w);
    }
    jw_end(w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    if (report->recommendations.count == 0)
        page_add(page, BLOCK_NOTE, "None.");
    for (uint32_t i = 0; i < report->recommendations.count; i++) {
        const struct recommendation *r = &report->recommendations.items[i];

        page_item(page, i + 1, r->suggestion);
        page_add(page, BLOCK_DETAIL, "%s, %s%s%s", r->priority, r->category,
                 isnan(r->max_speedup) ? "" : ": ", isnan(r->max_speedup) ? "" : r->impact);
        page_add(page, BLOCK_DETAIL, "%s %s", r->issue, r->evidence);
        for (uint32_t j = 0; j < r->actions.count; j++)
            page_add(page, BLOCK_BULLET, "%s", r->actions.items[j]);
        for (uint32_t j = 0; j < r->commands.count; j++) {
            page_add(page, BLOCK_BULLET, "%s:", r->commands.items[j].description);
            page_add(page, BLOCK_COMMAND, "%s", r->commands.items[j].line);
        }
    }
}

const struct section section_recommendations = {"Recommendations", "recommendations", write_json,
                                                add_blocks};
