#include "sections/thermal.h"

#include <math.h>

static const char *const verdicts[] = {[THERMAL_HEALTHY] = "healthy",
                                       [THERMAL_UNKNOWN] = "unknown",
                                       [THERMAL_HOT] = "hot",
                                       [THERMAL_THROTTLING] = "throttling"};
static const char *const limit_sources[] = {[LIMIT_ABSENT] = NULL,
                                            [LIMIT_ASSUMED] = "assumed",
                                            [LIMIT_RECORDED] = "recorded",
                                            [LIMIT_GIVEN] = "given"};

static void write_figures(const struct thermal_figures *figures, struct json_writer *w)
{
    jw_text(w, "verdict", verdicts[figures->verdict]);
    jw_rounded(w, "max_temp_c", figures->max_temp_c, 2);
    jw_rounded(w, "avg_temp_c", figures->mean_temp_c, 2);
    jw_rounded(w, "p95_temp_c", figures->p95_temp_c, 2);
    jw_rounded(w, "max_memory_temp_c", figures->max_memory_temp_c, 2);
    jw_rounded(w, "thermal_headroom_c", figures->headroom_c, 2);
    jw_rounded(w, "max_power_w", figures->max_power_w, 2);
    jw_int(w, "throttle_events", figures->events);
    if (figures->power_judged > 0)
        jw_bool(w, "power_throttle_suspected", figures->flagged_power + figures->near_power > 0);
    else
        jw_null(w, "power_throttle_suspected");
    jw_text(w, "throttle_basis",
            figures->flagged > 0     ? "reported"
            : figures->throttled > 0 ? "inferred"
                                     : NULL);
    jw_int(w, "sample_count", figures->samples);
    jw_object(w, "clock_reasons");
    for (enum reason reason = 0; reason < REASONS; reason++)
        if (figures->reasons[reason] != UNKNOWN)
            jw_int(w, reason_name(reason), figures->reasons[reason]);
    jw_end(w);
}

static void write_gpu(const struct thermal_gpu *gpu, struct json_writer *w)
{
    jw_object(w, NULL);
    jw_int(w, "gpu_id", gpu->id);
    jw_text(w, "name", gpu->name);
    write_figures(&gpu->figures, w);
    jw_text(w, "temp_sensor", sensor_name(gpu->sensor));
    jw_rounded(w, "temp_limit_c", gpu->temp_limit_c, 2);
    jw_text(w, "temp_limit_sensor", gpu->limit_is_memory ? "memory" : sensor_name(gpu->sensor));
    jw_text(w, "temp_limit_source", limit_sources[gpu->temp_limit_source]);
    jw_rounded(w, "power_limit_w", gpu->power_limit_w, 2);
    jw_text(w, "power_limit_source", limit_sources[gpu->power_limit_source]);
    jw_rounded(w, "throttled_sclk_mhz", gpu->throttled_mhz, 1);
    jw_percent(w, "clock_loss_pct", gpu->clock_loss_pct);
    jw_end(w);
}

void thermal_write_json(const struct thermal *thermal, const struct throttling_words *words,
                        const char *key, struct json_writer *w)
{
    jw_object(w, key);
    write_figures(&thermal->all, w);
    jw_text(w, "summary", words->summary);
    jw_array(w, "gpus");
    for (uint32_t i = 0; i < thermal->gpu_count; i++)
        write_gpu(&thermal->gpus[i], w);
    jw_end(w);
    jw_texts(w, "notes", words->notes.items, words->notes.count);
    jw_end(w);
}

const char *thermal_amount(struct arena *arena, double value, const char *unit)
{
    return isnan(value) ? "-" : text_format(arena, "%g %s", round(value * 10) / 10, unit);
}

static void add_gpu(const struct thermal *thermal, const struct thermal_gpu *gpu, struct page *page)
{
    struct arena *arena = page->arena;
    const struct thermal_figures *figures = &gpu->figures;
    const char *sensor = sensor_name(gpu->sensor);
    bool is_judged = figures->verdict != THERMAL_UNKNOWN;

    PAGE_ROW(page, throttling_gpu_label(arena, thermal, gpu), verdicts[figures->verdict],
             sensor ? sensor : "-", thermal_amount(arena, figures->mean_temp_c, "°C"),
             thermal_amount(arena, figures->p95_temp_c, "°C"),
             thermal_amount(arena, figures->max_temp_c, "°C"),
             thermal_amount(arena, figures->headroom_c, "°C"),
             thermal_amount(arena, figures->max_power_w, "W"),
             thermal_amount(arena, gpu->power_limit_w, "W"),
             is_judged ? text_format(arena, "%s of %s", units_count(arena, figures->throttled),
                                     units_count(arena, figures->samples))
                       : "-");
}

static void add_reasons(const struct thermal_figures *all, struct page *page)
{
    struct buffer text = {.arena = page->arena};

    for (enum reason reason = REASON_POWER_CAP; reason < REASONS; reason++)
        if (all->reasons[reason] > 0)
            buffer_format(&text, "%s`%s` in %s", text.size ? ", " : "",
                          reason == REASON_ANY ? "throttle_status" : reason_name(reason),
                          units_counted(page->arena, all->reasons[reason], "sample"));
    if (text.size > 0)
        page_fact(page, "Reported", "%s", buffer_text(&text));
}

void thermal_add_blocks(const struct thermal *thermal, const struct throttling_words *words,
                        uint32_t shown, struct page *page)
{
    static const struct column columns[] = {
        {"GPU", COLUMN_WORDS},        {"Verdict", COLUMN_WORDS},    {"Sensor", COLUMN_WORDS},
        {"Mean", COLUMN_NUMBER},      {"p95", COLUMN_NUMBER},       {"Max", COLUMN_NUMBER},
        {"Headroom", COLUMN_NUMBER},  {"Max power", COLUMN_NUMBER}, {"Limit", COLUMN_NUMBER},
        {"Throttled", COLUMN_NUMBER},
    };

    page_add(page, BLOCK_LEAD, "%s (%s)", words->headline, verdicts[thermal->all.verdict]);
    page_add(page, BLOCK_TEXT, "%s", words->summary);
    if (shown > 0)
        page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < shown; i++)
        add_gpu(thermal, &thermal->gpus[i], page);
    page_more(page, shown, thermal->gpu_count, ALL_ROWS_HINT);
    add_reasons(&thermal->all, page);
    for (uint32_t i = 0; i < words->notes.count; i++)
        page_add(page, BLOCK_NOTE, "%s", words->notes.items[i]);
    if (thermal->all.verdict == THERMAL_UNKNOWN && thermal->vendor != VENDOR_UNKNOWN) {
        page_add(page, BLOCK_NOTE, "This logs all that is needed:");
        page_add(page, BLOCK_COMMAND, "%s", throttling_log_command(thermal->vendor));
    }
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct thermal *thermal = &report->analysis->thermal;
    struct throttling_words words = throttling_describe(report->arena, thermal);

    if (report->analysis->trace->samples.count > 0)
        thermal_write_json(thermal, &words, "thermal", w);
    else
        jw_null(w, "thermal");
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct thermal *thermal = &report->analysis->thermal;
    struct throttling_words words = throttling_describe(report->arena, thermal);

    if (report->analysis->trace->samples.count == 0) {
        page_add(page, BLOCK_NOTE, "Unknown: this needs a log of %s among the inputs.",
                 thermal->vendor == VENDOR_AMD ? "amd-smi or rocm-smi" : "nvidia-smi");
        return;
    }
    thermal_add_blocks(thermal, &words, rows_shown(report, thermal->gpu_count), page);
    if (report->analysis->trace->ops.count > 0)
        page_add(page, BLOCK_NOTE,
                 "This covers the whole log, and numbers the GPUs as the log does.");
}

const struct section section_thermal = {
    .title = "Throttling", .keys = "thermal", .json = write_json, .blocks = add_blocks};
