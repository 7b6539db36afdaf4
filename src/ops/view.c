#include "ops/analyze.h"

static const struct parameter parameters[] = {
    REPORT_PARAMETERS, BASELINE_PARAMETERS, OUTPUT_PARAMETERS, DETAIL_PARAMETERS, {0},
};

static bool run(const struct invocation *invocation, struct error *err)
{
    struct inputs inputs;
    struct destination destination;

    return analyze_inputs(invocation, &inputs, err) &&
           destination_choose_page(invocation, inputs.count ? inputs.items[0] : "", &destination,
                                   err) &&
           analyze_write(invocation, &inputs, &destination, err);
}

const struct operation operation_view = {
    .name = "view",
    .summary = "Write the report and its timeline as one HTML file that opens offline",
    .examples = "gpuscope view trace.nsys-rep --output report.html\n"
                "gpuscope view trace.json.gz --window 1.5s:1800ms -o step.html\n",
    .parameters = parameters,
    .fronts = FRONT_CLI | FRONT_LIBRARY,
    .run = run,
};
