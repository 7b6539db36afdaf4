/* For a report without a trace: what was found, and how to record one. */
#include "advice/source_advice.h"

#include <math.h>

#include "base/units.h"

static const char *const nvidia_counters[] = {
    "sm__throughput.avg.pct_of_peak_sustained_elapsed",
    "gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed",
    "sm__warps_active.avg.pct_of_peak_sustained_active", NULL};
static const char *const amd_counters[] = {"SQ_WAVES", "GRBM_GUI_ACTIVE", "GRBM_COUNT", NULL};

struct verdict source_verdict(struct arena *arena, const struct source_scan *scan)
{
    const char *files = units_counted(arena, scan->files_scanned, "source file");
    struct verdict verdict = {.cause = CAUSE_UNKNOWN,
                              .share_pct = NAN,
                              .is_withheld = true,
                              .headline = "Nothing was measured",
                              .bottleneck = "unknown"};
    unsigned languages = 0;

    for (enum language language = 0; language < LANGUAGES; language++)
        languages += scan->uses[language];
    if (scan->failure)
        verdict.summary = scan->failure;
    else if (scan->kernel_count == 0)
        verdict.summary =
            text_format(arena, "No CUDA, HIP, OpenCL or Triton kernel was found in %s.", files);
    else
        verdict.summary = text_format(
            arena, "Found %s, %s %s, in %s. Only a trace can say where the time goes.",
            units_counted(arena, scan->kernel_count, "kernel"),
            languages > 1 ? "mostly in" : "written in", language_name(scan->model), files);
    return verdict;
}

static void add_step(struct arena *arena, struct recommendation *advice, const char *program,
                     struct command command)
{
    struct buffer line = {.arena = arena};

    buffer_put(&line, command.tool);
    for (const struct argument *argument = command.arguments; argument->name; argument++)
        buffer_format(&line, " %s%s%s", argument->name, argument->value ? " " : "",
                      argument->value ? argument->value : "");
    buffer_format(&line, "%s %s", strcmp(command.tool, "rocprofv3") == 0 ? " --" : "", program);
    command.line = buffer_text(&line);
    *VEC_PUSH(arena, &advice->commands) = command;
}

static const char *join(struct arena *arena, const char *const *words, const char *between)
{
    struct buffer text = {.arena = arena};

    for (; *words; words++)
        buffer_format(&text, "%s%s", *words, words[1] ? between : "");
    return buffer_text(&text);
}

static void plan_for_nvidia(struct arena *arena, struct recommendation *advice, const char *program)
{
    add_step(arena, advice, program,
             (struct command){.tool = "nsys",
                              .description = "On an NVIDIA GPU, record a timeline",
                              .arguments = {{"profile", NULL, false},
                                            {"--trace", "cuda,nvtx", false},
                                            {"--cuda-graph-trace", "node", false},
                                            {"-o", "profile", false}}});
    add_step(arena, advice, program,
             (struct command){.tool = "ncu",
                              .description = "If kernels take the time, measure what limits them",
                              .arguments = {{"--metrics", join(arena, nvidia_counters, ","), false},
                                            {"--launch-count", "20", false},
                                            {"-o", "kernels", false}}});
}

static void plan_for_amd(struct arena *arena, struct recommendation *advice, const char *program)
{
    add_step(arena, advice, program,
             (struct command){
                 .tool = "rocprofv3",
                 .description = "On an AMD GPU, record a timeline",
                 .arguments = {{"--sys-trace", NULL, false}, {"-d", "./profile_out", false}}});
    add_step(arena, advice, program,
             (struct command){.tool = "rocprofv3",
                              .description = "If kernels take the time, count their waves",
                              .arguments = {{"--pmc", join(arena, amd_counters, " "), true},
                                            {"-d", "./counters_out", false}}});
}

static void add_actions(struct arena *arena, const struct source_scan *scan, bool is_amd,
                        struct recommendation *advice)
{
    *VEC_PUSH(arena, &advice->actions) =
        scan->roctx_markers + scan->nvtx_markers > 0 ? "The source already has markers: pass one's "
                                                       "name to `--range` to judge only that part."
        : scan->model == LANGUAGE_TRITON ? "Mark the main loop with `torch.cuda.nvtx.range`, after "
                                           "the first calls have compiled "
                                           "the kernels."
        : is_amd ? "Mark the main loop with `roctxRangePush` and `roctxRangePop`."
                 : "Mark the main loop with `nvtxRangePushA` and `nvtxRangePop`.";
    if (scan->model == LANGUAGE_OPENCL)
        *VEC_PUSH(arena, &advice->actions) =
            "On another vendor's GPU, time the kernels with `clGetEventProfilingInfo`.";
    *VEC_PUSH(arena, &advice->actions) = text_format(
        arena, "A few iterations are enough. Then run `gpuscope analyze %s --source-dir %s`.",
        is_amd ? "./profile_out" : "profile.nsys-rep", text_shell_word(arena, scan->folder));
}

/* Triton runs on either vendor's GPU, so it gets both plans unless the source tells which. */
struct profiling_plan source_plan(struct arena *arena, const struct source_scan *scan)
{
    bool is_amd = scan->vendor == VENDOR_AMD || scan->model == LANGUAGE_OPENCL;
    const char *program = scan->model == LANGUAGE_TRITON ? "python your_app.py" : "./your_app";
    struct profiling_plan plan = {
        .first_command = "",
        .counters = is_amd || scan->model == LANGUAGE_UNKNOWN ? amd_counters : nvidia_counters,
        .advice = {.id = "ROCPD-TIER-0-PROFI-001",
                   .priority = "INFO",
                   .category = "Tier-0 Profiling Plan",
                   .stem = "TIER-0-PROFI",
                   .issue = "Source alone cannot show where the time goes.",
                   .suggestion = "Record a trace of a real run",
                   .evidence = source_verdict(arena, scan).summary,
                   .impact = "No gain in speed; it shows what is worth changing.",
                   .saved_ns = UNKNOWN,
                   .max_speedup = NAN,
                   .steady_speedup = NAN}};

    if (scan->kernel_count == 0) {
        plan.advice.suggestion = "Name the folder that holds the kernels, or analyse a trace";
        *VEC_PUSH(arena, &plan.advice.actions) =
            "A trace also shows the kernels of libraries and frameworks: `gpuscope analyze FILE`.";
        return plan;
    }
    if (!is_amd)
        plan_for_nvidia(arena, &plan.advice, program);
    if (is_amd || scan->vendor == VENDOR_UNKNOWN)
        plan_for_amd(arena, &plan.advice, program);
    add_actions(arena, scan, is_amd, &plan.advice);
    plan.first_command = plan.advice.commands.items[0].line;
    return plan;
}
