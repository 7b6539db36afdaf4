#include "sections/paging.h"

#include "ops/answer.h"
#include "ops/narrowing.h"
#include "workflow/analyze.h"

static const struct parameter parameters[] = {
    ANSWER_INPUTS_PARAMETER("FILE...",
                            "a profile, a folder, or - for standard input; several for one run"),
    ANSWER_FORMAT_PARAMETER,
    NARROWING_PARAMETERS,
    {0},
};

static bool run(const struct invocation *invocation, struct error *err)
{
    struct arena *arena = invocation->arena;
    struct view_options *options = NEW(arena, struct view_options);
    struct page page = {.arena = arena};
    struct inputs inputs;

    if (!answer_inputs(invocation, "name a trace, as in `gpuscope paging trace.sqlite`", &inputs,
                       err) ||
        !narrowing_read(arena, invocation->request, options, err))
        return false;
    const struct report *report =
        workflow_analyze(arena, &inputs, NULL, options, invocation->control, err);
    if (!report)
        return false;
    if (answer_format(invocation) == FORMAT_JSON) {
        paging_write_json(report, NULL, &(struct json_writer){.sink = invocation->out});
        return true;
    }
    section_paging.blocks(report, &page);
    answer_write(invocation, &page);
    return true;
}

const struct operation operation_paging = {
    .name = "paging",
    .summary = "Count a trace's unified-memory migrations and page faults",
    .examples = "gpuscope paging trace.nsys-rep\n"
                "gpuscope paging results.db --window 1s:2s --format json\n",
    .parameters = parameters,
    .fronts = FRONT_CLI | FRONT_LIBRARY,
    .run = run,
};
