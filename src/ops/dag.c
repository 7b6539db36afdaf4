#include "sections/dag.h"

#include "ops/answer.h"
#include "ops/narrowing.h"

#define DEFAULT_NODES 100000

static const struct parameter parameters[] = {
    ANSWER_TRACE_PARAMETERS,
    {.name = "max_nodes",
     .type = PARAMETER_COUNT,
     .value_name = "N",
     .help = "list this many operations (100000); 0 lists all"},
    {0},
};

static bool run(const struct invocation *invocation, struct error *err)
{
    struct report *report = answer_timeline(invocation, "dag", err);
    struct page page = {.arena = invocation->arena};
    int64_t most = request_count(invocation->request, "max_nodes", DEFAULT_NODES);

    if (!report)
        return false;
    if (answer_format(invocation) == FORMAT_JSON) {
        dag_write_json(report, most ? (uint32_t)MIN(most, UINT32_MAX) : UINT32_MAX,
                       &(struct json_writer){.sink = invocation->out});
        return true;
    }
    section_critical_path.blocks(report, &page);
    page_add(&page, BLOCK_NOTE, "`--format json` gives the graph's nodes and edges.");
    answer_write_scoped(invocation, report, &page);
    return true;
}

const struct operation operation_dag = {
    .name = "dag",
    .summary = "Print the dependency graph of the GPU's work, and its critical path",
    .examples = "gpuscope dag trace.nsys-rep --window 1s:1.1s --format json\n",
    .parameters = parameters,
    .fronts = FRONT_CLI | FRONT_LIBRARY,
    .run = run,
};
