/* A run trace as an input of the analysis. */
#include "read/reader.h"
#include "read/run_trace.h"
#include "trace/run_projection.h"

static int probe(const struct input *input)
{
    return !input->database && run_trace_probe(input->head) ? 100 : 0;
}

static bool read_run(struct arena *scratch, struct input *input, struct trace *trace,
                     struct error *err)
{
    const struct run_trace *run = run_trace_read(trace->arena, input, trace->may_salvage, err);

    if (run)
        run_project(scratch, run, trace);
    return run != NULL;
}

const struct reader reader_run_trace = {
    .name = "run-trace", .title = "run trace", .probe = probe, .read = read_run};
