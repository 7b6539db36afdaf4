#include "base/embedded.h"
#include "ops/operation.h"

static const struct parameter parameters[] = {{0}};

static bool run(const struct invocation *invocation, struct error *err)
{
    (void)err;
    sink_add(invocation->out, embedded_file("schemas/analysis.schema.json"));
    return true;
}

const struct operation operation_schema = {
    .name = "schema",
    .summary = "Print the JSON Schema of the analysis report",
    .examples = "gpuscope schema > analysis.schema.json\n",
    .parameters = parameters,
    .fronts = FRONT_CLI | FRONT_LIBRARY,
    .run = run,
};
