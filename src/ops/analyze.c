#include <math.h>

#include "ops/destination.h"
#include "ops/narrowing.h"
#include "workflow/analyze.h"

#define DEFAULT_TOP_KERNELS 10
#define LONGEST_MIN_DURATION_US 1e15

static const struct parameter parameters[] = {
    {.name = "inputs",
     .type = PARAMETER_LIST,
     .letter = 'i',
     .alias = "--input",
     .value_name = "FILE...",
     .is_positional = true,
     .help = "a profile, a folder, or - for standard input; several for one run"},
    {.name = "source_dir",
     .type = PARAMETER_TEXT,
     .value_name = "DIR",
     .help = "find the kernels in this folder of source code; works without a profile too"},
    DESTINATION_PARAMETERS,
    NARROWING_PARAMETERS,
    {.name = "top_kernels",
     .type = PARAMETER_COUNT,
     .value_name = "N",
     .help = "list this many hotspots (10); 0 lists all"},
    {.name = "min_duration",
     .type = PARAMETER_NUMBER,
     .value_name = "MICROSECONDS",
     .help = "leave shorter launches out of the hotspots"},
    {.name = "verbose",
     .type = PARAMETER_FLAG,
     .letter = 'v',
     .help = "show every row of the other tables"},
    {0},
};

static bool run(const struct invocation *invocation, struct error *err)
{
    const json_t *request = invocation->request;
    struct view_options *options = NEW(invocation->arena, struct view_options);
    const char *source_dir = request_text(request, "source_dir");
    struct inputs inputs = {0};
    struct destination destination;

    for (size_t i = 0; i < request_list_size(request, "inputs"); i++)
        *VEC_PUSH(invocation->arena, &inputs) = request_list_item(request, "inputs", i);
    if (inputs.count == 0 && !source_dir)
        return error_set(err, ERROR_USAGE, "name a trace, as in `gpuscope analyze trace.sqlite`",
                         "no input was given");
    if (!narrowing_read(invocation->arena, request, options, err) ||
        !destination_choose(invocation, inputs.count ? inputs.items[0] : "", &destination, err))
        return false;
    options->min_duration_ns = llround(
        fmin(request_number(request, "min_duration", 0), LONGEST_MIN_DURATION_US) * MICROSECOND);
    struct report *report =
        workflow_analyze(invocation->arena, &inputs, source_dir, options, invocation->control, err);
    if (!report)
        return false;
    report->top_kernels = request_count(request, "top_kernels", DEFAULT_TOP_KERNELS);
    report->is_verbose = request_flag(request, "verbose");
    return destination_write(invocation, &destination, report, err);
}

const struct operation operation_analyze = {
    .name = "analyze",
    .summary = "Say where a trace's time went, why, and what to change",
    .examples = "gpuscope trace.sqlite\n"
                "gpuscope analyze trace.json.gz -o report.md\n"
                "gpuscope analyze results.db --range forward --format json\n",
    .parameters = parameters,
    .fronts = FRONT_CLI | FRONT_LIBRARY,
    .run = run,
};
