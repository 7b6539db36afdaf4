#include "evidence/abilities.h"

#include "advice/whatif.h"
#include "base/units.h"

#define NO_TIMELINE "The input has no timeline of GPU work."
#define NO_CALLS "No API calls are recorded."

const char *ability_name(enum ability_key key)
{
    static const char *const names[ABILITIES] = {
        "structural_trace",
        "outer_wall_time",
        "nested_host_time",
        "nested_device_time",
        "operation_coverage",
        "activation_coverage",
        "tensor_coverage",
        "gradient_coverage",
        "logical_memory_coverage",
        "physical_memory_coverage",
        "gpu_correlation",
        "provenance_binding",
        "kernel_totals",
        "gpu_timeline",
        "api_totals",
        "api_timeline",
        "idle_causes",
        "steps",
        "collectives",
        "ranks",
        "hardware_counters",
        "critical_path",
    };

    return names[key];
}

const char *ability_level_name(enum ability_level level)
{
    static const char *const names[] = {"unavailable", "partial", "complete", "invalid"};

    return names[level];
}

static struct ability lacking(const char *reason)
{
    return (struct ability){ABILITY_UNAVAILABLE, "none", reason};
}

/* Complete, unless there is a `shortfall`. */
static struct ability having(const char *source, const char *shortfall)
{
    return (struct ability){shortfall ? ABILITY_PARTIAL : ABILITY_COMPLETE, source,
                            shortfall ? shortfall : "Recorded."};
}

static void assess_gpu(struct arena *arena, const struct analysis *analysis,
                       const struct quality *quality, struct ability *of)
{
    const struct kernel_table *kernels = &analysis->kernels;
    const char *missing = quality_trusts_idle(quality) ? NULL : "Some GPU work is missing.";
    const char *whole =
        kernels->graphs ? "Graph replays are recorded without their kernels." : NULL;
    const char *none = trace_lacks_timeline(analysis->trace) ? NO_TIMELINE : "No GPU work ran.";
    int64_t orphans = analysis->coverage.ops_without_call;

    of[CAN_KERNELS] = kernels->all.count == 0 ? lacking(whole ? whole : "No kernel is recorded.")
                      : kernels->basis == BASIS_COUNTER_PASS
                          ? having("counter pass", "The kernels ran alone, with counters on.")
                          : having(kernels->basis == BASIS_SUMMARY ? "summary" : "timeline",
                                   missing ? missing : whole);
    of[CAN_WALL_TIME] = of[CAN_TIMELINE] = of[CAN_IDLE_CAUSES] = of[CAN_CRITICAL_PATH] =
        of[CAN_CORRELATION] = lacking(none);
    if (analysis->devices.rows.count == 0)
        return;
    of[CAN_WALL_TIME] = having("first to last GPU operation", NULL);
    of[CAN_TIMELINE] = having("GPU operations", missing ? missing : whole);
    struct footing footing = footing_assess(arena, analysis, quality);
    of[CAN_CRITICAL_PATH] = having(
        "dependency graph", strcmp(footing.confidence, "high") == 0
                                ? NULL
                                : text_format(arena, "Its confidence is %s.", footing.confidence));
    of[CAN_IDLE_CAUSES] = of[CAN_CORRELATION] = lacking(NO_CALLS);
    if (analysis->trace->calls.count == 0)
        return;
    of[CAN_CORRELATION] = having(
        "correlation ids", orphans ? text_format(arena, "%s without a launch call.",
                                                 units_counted(arena, orphans, "GPU operation"))
                                   : NULL);
    of[CAN_IDLE_CAUSES] = missing ? (struct ability){ABILITY_INVALID, "API calls",
                                                     "Work is missing, so idle time is unreliable."}
                                  : having("API calls", NULL);
}

static void assess_host(const struct analysis *analysis, struct ability *of)
{
    const struct trace *trace = analysis->trace;
    bool has_spans = trace->ranges.count + trace->operators.count > 0;
    const struct step_series *series = analysis->steps.items;

    of[CAN_HOST_SPANS] = has_spans ? having("ranges and operators", NULL)
                         : analysis->ranges.count
                             ? having("summary", "Only the ranges' totals are recorded.")
                             : lacking("No NVTX, ROCTx or annotation range is recorded.");
    of[CAN_DEVICE_SPANS] = has_spans ? of[CAN_CORRELATION] : lacking("No single span is recorded.");
    of[CAN_OPERATORS] = trace->operators.count ? having("framework operators", NULL)
                                               : lacking("No framework operator is recorded.");
    of[CAN_CALLS] = trace->calls.count      ? having("API trace", NULL)
                    : analysis->calls.count ? having("summary", "Only their totals are recorded.")
                                            : lacking(NO_CALLS);
    of[CAN_SINGLE_CALLS] = trace->calls.count ? of[CAN_CALLS] : lacking(of[CAN_CALLS].reason);
    of[CAN_STEPS] = analysis->steps.count == 0 ? lacking("No steps are marked, and none repeat.")
                    : series->source == STEPS_INFERRED
                        ? having("repetition", "They are inferred, not marked.")
                        : having("ranges", NULL);
}

static void assess_extras(const struct analysis *analysis, const struct job *job,
                          struct ability *of)
{
    const struct collective_table *collectives = &analysis->collectives;

    of[CAN_LOGICAL_MEMORY] = analysis->memory.count
                                 ? having("allocations", "Only each GPU's peak is derived.")
                                 : lacking("No allocation is recorded.");
    of[CAN_COLLECTIVES] = collectives->runs.count
                              ? having("communication kernels",
                                       collectives->unsized ? "Some sizes are not recorded." : NULL)
                              : lacking("No communication kernel is on the timeline.");
    of[CAN_RANKS] = job->focus
                        ? having("digests", job_is_complete(job) ? NULL : "Some are missing.")
                        : lacking("The input is of one rank.");
    of[CAN_COUNTERS] = analysis->counters.all.count
                           ? having("counter passes", "Only the chosen counters and kernels.")
                           : lacking("No counters were collected.");
}

const struct abilities *abilities_assess(struct arena *arena, const struct analysis *analysis,
                                         const struct quality *quality, const struct job *job)
{
    struct abilities *abilities = NEW(arena, struct abilities);
    struct ability *of = abilities->of;

    of[CAN_STRUCTURE] =
        having(analysis->trace->format,
               quality_is_trustworthy(quality) ? NULL : "The capture is in doubt; see gaps.");
    of[CAN_ACTIVATIONS] = of[CAN_TENSORS] = of[CAN_GRADIENTS] = of[CAN_PHYSICAL_MEMORY] =
        lacking("Only a run trace records this.");
    of[CAN_BINDING] = lacking("No manifest ties it to a run.");
    assess_gpu(arena, analysis, quality, of);
    assess_host(analysis, of);
    assess_extras(analysis, job, of);
    for (enum ability_key key = 0; key < ABILITIES && quality->worst == SEVERITY_PARTIAL; key++)
        if (of[key].level == ABILITY_COMPLETE)
            of[key] = having(of[key].source, "The file is cut off.");
    return abilities;
}
