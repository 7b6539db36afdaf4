/* What was read, what of it was selected, and by which version. */
#include "sections/section.h"

#include "sections/versions.h"

static const char *text_or_null(const struct trace *trace, uint32_t string)
{
    return string ? trace_text(trace, string) : NULL;
}

static void write_metadata(const struct report *report, struct json_writer *w)
{
    static const char *const vendors[] = {[VENDOR_NVIDIA] = "nvidia", [VENDOR_AMD] = "amd"};
    const struct trace *trace = report->analysis->trace;
    const struct view_options *options = report->analysis->view.options;

    jw_object(w, "metadata");
    jw_text(w, "rocpd_version", GPUSCOPE_VERSION_TEXT);
    jw_text(w, "analysis_version", CONTRACT_VERSION);
    jw_text(w, "database_file", trace->path);
    jw_text(w, "analysis_timestamp", report->timestamp);
    jw_int(w, "analysis_duration_ms", 0);
    jw_null(w, "custom_prompt");
    jw_text(w, "format", trace->format);
    jw_text(w, "vendor", vendors[trace->vendor]);
    jw_int(w, "world_size", trace->world_size);
    jw_int(w, "base_time_ns", trace->base_time_ns);
    jw_object(w, "selection");
    jw_text(w, "range", options->range);
    jw_int(w, "device", options->device);
    jw_int(w, "window_start_ns", options->window.start_ns);
    jw_int(w, "window_end_ns",
           options->window.end_ns == INT64_MAX ? UNKNOWN : options->window.end_ns);
    jw_int(w, "min_duration_ns", options->min_duration_ns);
    jw_end(w);
    jw_end(w);
}

static void write_profiling_info(const struct analysis *analysis, struct json_writer *w)
{
    jw_object(w, "profiling_info");
    jw_int(w, "total_duration_ns", analysis->devices.wall_ns);
    jw_text(w, "profiling_mode", "sys_trace_only");
    jw_int(w, "analysis_tier", 1);
    jw_array(w, "gpus");
    for (uint32_t i = 0; i < analysis->devices.rows.count; i++) {
        const struct device_time *time = &analysis->devices.rows.items[i];
        const struct gpu_info *info = &analysis->trace->devices.items[time->device].info;

        jw_object(w, NULL);
        jw_int(w, "device", time->number);
        jw_text(w, "name", text_or_null(analysis->trace, info->name));
        jw_text(w, "architecture", text_or_null(analysis->trace, info->architecture));
        jw_int(w, "compute_units", info->units ? info->units : UNKNOWN);
        jw_int(w, "memory_bytes", info->memory_bytes > 0 ? info->memory_bytes : UNKNOWN);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void write_totals(const struct analysis *analysis, struct json_writer *w)
{
    jw_object(w, "totals");
    jw_int(w, "kernel_launches", analysis->kernels.calls);
    jw_int(w, "kernel_names", analysis->kernels.all.count);
    jw_int(w, "kernel_ns", analysis->kernels.total_ns);
    jw_int(w, "recorded_kernel_ns", analysis->kernels.recorded_ns);
    jw_int(w, "kernels_in_graphs", analysis->kernels.in_graphs);
    jw_int(w, "whole_graph_replays", analysis->kernels.graphs);
    jw_int(w, "whole_graph_replay_ns", analysis->kernels.graph_ns);
    jw_int(w, "copies", analysis->copies.all.count);
    jw_int(w, "copy_ns", analysis->copies.all.total_ns);
    jw_int(w, "copy_bytes", copy_bytes(&analysis->copies.all));
    jw_int(w, "api_calls", analysis->calls.count);
    jw_int(w, "range_names", analysis->ranges.count);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    write_metadata(report, w);
    write_profiling_info(report->analysis, w);
    write_totals(report->analysis, w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    struct arena *arena = report->arena;
    const struct analysis *analysis = report->analysis;
    const struct trace *trace = analysis->trace;

    page_fact(page, "File", "%s (%s)", trace->path, trace->format);
    for (uint32_t i = 0; i < rows_shown(report, analysis->devices.rows.count); i++) {
        const struct device_time *time = &analysis->devices.rows.items[i];
        const struct gpu_info *info = &trace->devices.items[time->device].info;

        page_fact(page, phrase_device(arena, UNKNOWN, time->number), "%s%s%s%s",
                  info->name ? trace_text(trace, info->name) : "name not recorded",
                  info->architecture ? ", " : "", trace_text(trace, info->architecture),
                  info->units
                      ? text_format(arena, ", %s",
                                    units_counted(arena, info->units,
                                                  trace->vendor == VENDOR_AMD ? "CU" : "SM"))
                      : "");
    }
    page_fact(page, view_is_narrowed(&analysis->view) ? "Selected" : "Totals",
              "%s in %s, %s in %s, %s", units_counted(arena, analysis->kernels.calls, "kernel"),
              units_time(arena, analysis->kernels.total_ns),
              units_counted(arena, analysis->copies.all.count, "copy"),
              units_time(arena, analysis->copies.all.total_ns),
              units_counted(arena, analysis->calls.count, "API call"));
    page_fact(page, "Bottleneck class", "%s, confidence %.2f", report->verdict.bottleneck,
              report->verdict.confidence);
    page_fact(page, "Report", "gpuscope %s, schema %s (%s), %s", GPUSCOPE_VERSION_TEXT,
              CONTRACT_VERSION, ANALYSIS_SCHEMA, report->timestamp);
}

const struct section section_recording = {"Recording", "metadata profiling_info totals", write_json,
                                          add_blocks};
