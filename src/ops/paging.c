#include "sections/paging.h"

#include "ops/answer.h"
#include "ops/narrowing.h"

static const struct parameter parameters[] = {ANSWER_TRACE_PARAMETERS, {0}};

static bool run(const struct invocation *invocation, struct error *err)
{
    const struct report *report = answer_report(invocation, "paging", err);
    struct page page = {.arena = invocation->arena};

    if (!report)
        return false;
    if (answer_format(invocation) == FORMAT_JSON) {
        paging_write_json(report, NULL, &(struct json_writer){.sink = invocation->out});
        return true;
    }
    section_paging.blocks(report, &page);
    answer_write_scoped(invocation, report, &page);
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
