#include "advice/throttling.h"

#include <inttypes.h>
#include <math.h>

#include "advice/rules.h"

/* Of the clock, over all the busy samples. */
#define SLIGHT_LOSS_PCT 2
#define MEDIUM_LOSS_PCT 10
#define HIGH_LOSS_PCT 20

/* The lowest limit that GPU memory commonly has. */
#define WARM_MEMORY_C 85

const char *throttling_log_command(enum vendor vendor)
{
    return vendor == VENDOR_AMD
               ? "amd-smi static --limit --json > smi.json; amd-smi metric --watch 1 --json >> "
                 "smi.json"
               : "nvidia-smi --query-gpu=timestamp,index,name,utilization.gpu,temperature.gpu,"
                 "power.draw,enforced.power.limit,clocks.sm,clocks.max.sm,"
                 "clocks_event_reasons.active --format=csv -lms 100 > smi.csv";
}

const char *throttling_gpu_label(struct arena *arena, const struct thermal *thermal,
                                 const struct thermal_gpu *gpu)
{
    return thermal->ids_repeat && gpu->name
               ? text_format(arena, "%" PRId64 " (%s)", gpu->id, gpu->name)
               : text_format(arena, "%" PRId64, gpu->id);
}

static bool by_heat(const struct thermal_figures *figures)
{
    return figures->flagged_heat + figures->near_heat > 0;
}

static bool by_power(const struct thermal_figures *figures)
{
    return figures->flagged_power + figures->near_power > 0;
}

static bool is_slight(const struct thermal_gpu *gpu)
{
    return thermal_mean_loss_pct(gpu) < SLIGHT_LOSS_PCT;
}

static const char *cause_of(const struct thermal_figures *figures)
{
    return by_heat(figures) && by_power(figures)      ? " by heat and power"
           : by_heat(figures)                         ? " by heat"
           : figures->reasons[REASON_POWER_BRAKE] > 0 ? " by the power brake"
           : by_power(figures)                        ? " by the power limit"
                                                      : "";
}

static const char *headline_of(struct arena *arena, const struct thermal_gpu *gpu)
{
    const struct thermal_figures *figures = &gpu->figures;

    switch (figures->verdict) {
    case THERMAL_THROTTLING:
        return text_format(arena, "%s%s",
                           figures->flagged == 0 ? "Probably throttled"
                           : is_slight(gpu)      ? "Slightly throttled"
                                                 : "Throttled",
                           cause_of(figures));
    case THERMAL_HOT:
        return "Running hot";
    case THERMAL_HEALTHY:
        return figures->idle == figures->samples ? "Idle throughout the log"
               : figures->power_judged > 0       ? "No sign of throttling"
                                                 : "No sign of thermal throttling";
    default:
        return "Throttling cannot be judged";
    }
}

static void put_temperature(struct buffer *text, const struct thermal_gpu *gpu)
{
    static const char *const sources[] = {[LIMIT_ASSUMED] = "an assumed",
                                          [LIMIT_RECORDED] = "the recorded",
                                          [LIMIT_GIVEN] = "the given"};
    const struct thermal_figures *figures = &gpu->figures;
    const char *sensor = gpu->limit_is_memory ? "memory" : sensor_name(gpu->sensor);

    if (isnan(figures->headroom_c))
        return;
    if (isnan(gpu->temp_limit_c)) {
        buffer_format(text, " It comes within %.4g °C of its temperature limit.",
                      figures->headroom_c);
        return;
    }
    buffer_format(text, " Its %s%stemperature reaches %.4g °C, against %s limit of %.4g °C.",
                  sensor ? sensor : "", sensor ? " " : "",
                  gpu->limit_is_memory ? figures->max_memory_temp_c : figures->max_temp_c,
                  sources[gpu->temp_limit_source], gpu->temp_limit_c);
}

static void put_power(struct buffer *text, const struct thermal_gpu *gpu)
{
    if (isnan(gpu->figures.max_power_w))
        return;
    buffer_format(text, " It draws up to %.0f W", gpu->figures.max_power_w);
    if (!isnan(gpu->power_limit_w))
        buffer_format(text, ", against a limit of %.0f W", gpu->power_limit_w);
    buffer_put(text, ".");
}

static void put_throttling(struct buffer *text, const struct thermal_gpu *gpu)
{
    struct arena *arena = text->arena;
    const struct thermal_figures *figures = &gpu->figures;
    bool counts_busy = figures->idle > 0 && figures->throttled <= figures->samples - figures->idle;
    const char *of = counts_busy
                         ? units_counted(arena, figures->samples - figures->idle, "busy sample")
                         : units_counted(arena, figures->samples, "sample");
    struct thermal_figures reported = *figures;

    reported.near_heat = reported.near_power = 0;
    if (figures->flagged > 0)
        buffer_format(text, " reports throttling%s in %s of %s", cause_of(&reported),
                      units_count(arena, figures->flagged), of);
    else
        buffer_format(text, " is at or near its %s in %s of %s",
                      !by_power(figures)  ? "temperature limit"
                      : !by_heat(figures) ? "power limit"
                                          : "temperature or power limit",
                      units_count(arena, figures->throttled), of);
    if (figures->flagged > 0 && figures->throttled > figures->flagged)
        buffer_format(text, ", and is near a limit in %s more",
                      units_count(arena, figures->throttled - figures->flagged));
    buffer_put(text, ".");
    if (!isnan(gpu->clock_loss_pct))
        buffer_format(text, " Its clock then averages %.0f MHz, %s below %s %.0f MHz.",
                      gpu->throttled_mhz, units_percent(arena, gpu->clock_loss_pct),
                      gpu->free_is_maximum ? "its maximum of" : "its unthrottled", gpu->free_mhz);
}

static const char *describe_state(const struct thermal_figures *figures)
{
    if (figures->verdict == THERMAL_UNKNOWN)
        return " has neither a temperature nor a thermal flag in the log.";
    if (figures->verdict == THERMAL_HOT)
        return figures->reasons[REASON_SW_THERMAL] == 0 || figures->reasons[REASON_ANY] == 0
                   ? " runs hot, but reports no throttling under load."
                   : " runs hot, and the log has no flag to say whether that slows it.";
    if (figures->idle == figures->samples)
        return " is idle throughout the log, which therefore says nothing of it under load.";
    return figures->power_judged > 0 ? " shows no sign of throttling."
                                     : " shows no sign of thermal throttling.";
}

static const char *summarize(struct arena *arena, const struct thermal *thermal)
{
    const struct thermal_gpu *gpu = thermal->worst;
    struct buffer text = {.arena = arena};
    uint32_t alike = 0;

    for (uint32_t i = 0; i < thermal->gpu_count; i++)
        alike += thermal->gpus[i].figures.verdict == gpu->figures.verdict;
    buffer_format(&text, "GPU %s", throttling_gpu_label(arena, thermal, gpu));
    if (gpu->figures.verdict == THERMAL_THROTTLING)
        put_throttling(&text, gpu);
    else
        buffer_put(&text, describe_state(&gpu->figures));
    put_temperature(&text, gpu);
    put_power(&text, gpu);
    if (thermal->gpu_count > 1 && alike == 1)
        buffer_format(&text, " It is the only one of %u GPUs with this verdict.",
                      (unsigned)thermal->gpu_count);
    else if (alike > 1 && alike == thermal->gpu_count)
        buffer_format(&text, " Each of the %u GPUs has this verdict.", (unsigned)alike);
    else if (alike > 1)
        buffer_format(&text, " The verdict is the same for %u of the %u GPUs.", (unsigned)alike,
                      (unsigned)thermal->gpu_count);
    return buffer_text(&text);
}

static void add_notes(struct arena *arena, const struct thermal *thermal,
                      struct throttling_words *words)
{
    const struct thermal_figures *all = &thermal->all;
    const struct thermal_gpu *assumed = NULL;
    bool lacks_power = false;
    double memory_c = NAN;

    for (uint32_t i = 0; i < thermal->gpu_count; i++) {
        if (!assumed && thermal->gpus[i].temp_limit_source == LIMIT_ASSUMED)
            assumed = &thermal->gpus[i];
        lacks_power |= thermal->gpus[i].figures.power_judged == 0;
        if (!thermal->gpus[i].has_memory_limit)
            memory_c = fmax(memory_c, thermal->gpus[i].figures.max_memory_temp_c);
    }
    if (assumed)
        *VEC_PUSH(arena, &words->notes) = text_format(
            arena,
            "The log gives no temperature limit, so %.4g °C is assumed for %s; `gpuscope thermal "
            "LOG --tjmax-c C` takes the real one.",
            assumed->temp_limit_c,
            assumed->sensor == SENSOR_CORE   ? "NVIDIA's core sensor, whose limit varies by model"
            : assumed->sensor == SENSOR_EDGE ? "the edge sensor, which reads below the hottest spot"
                                             : "the junction");
    if (memory_c >= WARM_MEMORY_C)
        *VEC_PUSH(arena, &words->notes) = text_format(arena,
                                                      "The memory's sensor reads %.4g °C, which is "
                                                      "high. The log has no limit to judge it by.",
                                                      memory_c);
    if (lacks_power)
        *VEC_PUSH(arena, &words->notes) =
            isnan(all->max_power_w) ? "Power is not judged: the log has no reading of it."
                                    : "Power is not judged where the log has neither its limit nor "
                                      "a flag; `gpuscope thermal LOG --tdp-w W` takes the limit.";
    if (all->throttled > all->flagged)
        *VEC_PUSH(arena, &words->notes) =
            text_format(arena,
                        "Where no flag tells, throttling is inferred: from %d °C below the "
                        "temperature limit, and from %d%% of the power limit.",
                        EVENT_MARGIN_C, NEAR_POWER_LIMIT_PCT);
    if (all->flagged_idle > 0)
        *VEC_PUSH(arena, &words->notes) =
            text_format(arena, "A throttle flag is not counted in %s, with no work to slow.",
                        units_counted(arena, all->flagged_idle, "idle sample"));
    if (all->reasons[REASON_APPLICATION_CLOCKS] > 0)
        *VEC_PUSH(arena, &words->notes) =
            text_format(arena,
                        "The application clock setting holds the clock in %s; that is a choice, "
                        "not throttling.",
                        units_counted(arena, all->reasons[REASON_APPLICATION_CLOCKS], "sample"));
    if (all->samples == thermal->gpu_count)
        *VEC_PUSH(arena, &words->notes) =
            "The log is one moment. Record it in a loop while the program runs.";
}

/* The one for the vendor; the third is for a log that does not tell. */
static const char *pick(enum vendor vendor, const char *nvidia, const char *amd, const char *either)
{
    return vendor == VENDOR_NVIDIA ? nvidia : vendor == VENDOR_AMD ? amd : either;
}

static void add_advice(struct arena *arena, const struct thermal *thermal,
                       struct throttling_words *words)
{
    const struct thermal_gpu *gpu = thermal->worst;
    const struct thermal_figures *figures = &gpu->figures;
    bool is_braked = figures->reasons[REASON_POWER_BRAKE] > 0;

    words->issue =
        text_format(arena, "GPU %s is %s%s%s.", throttling_gpu_label(arena, thermal, gpu),
                    figures->flagged ? "throttled" : "probably throttled", cause_of(figures),
                    is_slight(gpu) ? text_format(arena, ", which costs under %d%% of its clock",
                                                 SLIGHT_LOSS_PCT)
                                   : "");
    if (by_heat(figures)) {
        words->suggestion = "Cool the GPU better";
        *VEC_PUSH(arena, &words->actions) =
            "Check the fans, the airflow and the inlet temperature. If one GPU is hotter than its "
            "neighbours under the same load, suspect its heat sink or its slot.";
    } else if (is_braked || !by_power(figures)) {
        words->suggestion = is_braked ? "Check the power supply, which is braking the GPU"
                                      : "Find out what slows the GPU's clock";
        *VEC_PUSH(arena, &words->actions) =
            text_format(arena, "Look for power and cooling faults in the machine's event log%s.",
                        pick(thermal->vendor, ", and run `nvidia-smi -q -d PERFORMANCE` under load",
                             ", and run `amd-smi metric` under load", ""));
    } else if (is_slight(gpu)) {
        words->suggestion = "Leave the power limit as it is: raising it would gain little";
    } else {
        words->suggestion =
            "Raise the power limit if the GPU allows it, or do the work with less energy";
        *VEC_PUSH(arena, &words->actions) =
            pick(thermal->vendor,
                 "`nvidia-smi -q -d POWER` shows the highest limit, and `nvidia-smi -pl WATTS` "
                 "sets it, as root.",
                 "`amd-smi static --limit` shows the highest limit, and `amd-smi set --power-cap` "
                 "sets it, as root.",
                 "Compare the limit that is set with the highest that the GPU allows.");
        *VEC_PUSH(arena, &words->actions) =
            "At the highest limit this is normal for dense arithmetic. Smaller types and less "
            "memory traffic then leave more power for the clock.";
    }
    *VEC_PUSH(arena, &words->actions) = text_format(
        arena, "To compare timings, hold the clock at a rate that the GPU can sustain%s.",
        pick(thermal->vendor, ", with `nvidia-smi --lock-gpu-clocks`",
             ", with `amd-smi set --perf-determinism`", ""));
}

struct throttling_words throttling_describe(struct arena *arena, const struct thermal *thermal)
{
    struct throttling_words words = {
        .headline = "Throttling cannot be judged",
        .summary = "The log has no temperature, power, clock or throttle flag."};

    if (!thermal->worst)
        return words;
    words.headline = headline_of(arena, thermal->worst);
    words.summary = summarize(arena, thermal);
    add_notes(arena, thermal, &words);
    if (thermal->all.verdict == THERMAL_THROTTLING)
        add_advice(arena, thermal, &words);
    return words;
}

static bool is_log_alone(const struct trace *trace)
{
    return trace->samples.count > 0 && trace_lacks_timeline(trace) && trace->calls.count == 0 &&
           trace->totals.count == 0 && trace->profiled.count == 0 && trace->instructions.count == 0;
}

void throttling_amend_verdict(struct arena *arena, const struct analysis *analysis,
                              struct verdict *verdict)
{
    const struct thermal *thermal = &analysis->thermal;
    struct throttling_words words = throttling_describe(arena, thermal);

    if (is_log_alone(analysis->trace)) {
        verdict->headline = text_format(arena, "%s; no timeline", words.headline);
        verdict->summary = text_format(
            arena,
            "%s The input has no timeline of GPU work, so it cannot say where the time goes.",
            words.summary);
    } else if (words.issue && !is_slight(thermal->worst)) {
        verdict->summary =
            text_format(arena, "%s By the monitor's log, %s", verdict->summary, words.issue);
    }
}

/* The log shares no clock with a trace, so there is no ceiling on the run's gain. */
void advise_on_throttling(struct advisor *advisor)
{
    const struct thermal *thermal = &advisor->analysis->thermal;
    struct throttling_words words = throttling_describe(advisor->arena, thermal);

    if (!words.issue)
        return;
    const struct thermal_gpu *gpu = thermal->worst;
    double loss_pct = thermal_mean_loss_pct(gpu);
    bool is_frequent = gpu->figures.throttled * 10 >= gpu->figures.samples - gpu->figures.idle;
    struct recommendation *r = inform(advisor, "Throttling", "THROTTLE");
    r->priority = loss_pct >= HIGH_LOSS_PCT && gpu->figures.flagged > 0             ? "HIGH"
                  : loss_pct >= MEDIUM_LOSS_PCT || (isnan(loss_pct) && is_frequent) ? "MEDIUM"
                                                                                    : "LOW";
    r->issue = words.issue;
    r->suggestion = words.suggestion;
    r->evidence = words.summary;
    r->impact = isnan(loss_pct) ? "Unknown: the log does not show what the clock would be."
                                : text_format(advisor->arena,
                                              "Throttling takes about %s off the clock while the "
                                              "GPU is busy; work bound by memory loses less.",
                                              units_percent(advisor->arena, loss_pct));
    for (uint32_t i = 0; i < words.actions.count; i++)
        add_action(advisor, r, "%s", words.actions.items[i]);
}
