/* The state of a campaign, and a series, as JSON. */
#include "sections/cohort.h"
#include "sections/packet_parts.h"

static void put_capture(const struct capture *capture, struct json_writer *w)
{
    jw_object(w, NULL);
    jw_u64(w, "capture_step", capture->step);
    jw_text(w, "bundle", capture->bundle);
    jw_object(w, "state");
    jw_text(w, "state", capture_states[capture->state]);
    if (capture->state >= CAPTURE_FAILED_RUN)
        jw_text(w, "run_id", capture->run.run_id);
    if (capture->state == CAPTURE_PUBLISHED)
        jw_text(w, "manifest_sha256", capture->run.manifest_sha256);
    put_optional(w, capture->state == CAPTURE_FAILED_RUN ? "reason" : "message", capture->message);
    jw_end(w);
    jw_end(w);
}

void campaign_write(const struct campaign *campaign, struct json_writer *w)
{
    uint32_t planned = campaign->captures.count, counts[CAPTURE_STATES] = {0};

    for (uint32_t i = 0; i < planned; i++)
        counts[campaign->captures.items[i].state]++;
    jw_object(w, NULL);
    jw_text(w, "schema",
            campaign->has_profiles ? PROFILE_CAMPAIGN_STATUS_SCHEMA : CAMPAIGN_STATUS_SCHEMA);
    jw_text(w, "campaign_id", campaign->id);
    jw_text(w, "entrypoint", campaign->entrypoint);
    jw_u64(w, "planned", planned);
    jw_u64(w, "published", counts[CAPTURE_PUBLISHED]);
    jw_u64(w, "missing", counts[CAPTURE_MISSING]);
    jw_u64(w, "failed", planned - counts[CAPTURE_PUBLISHED] - counts[CAPTURE_MISSING]);
    jw_array(w, "captures");
    for (uint32_t i = 0; i < planned; i++)
        put_capture(&campaign->captures.items[i], w);
    jw_end(w);
    jw_end(w);
}

static void open_point(const struct kept_run *run, struct json_writer *w)
{
    jw_object(w, NULL);
    jw_u64(w, "capture_step", run->capture_step.value);
    jw_text(w, "run_id", run->run_id);
}

static void put_point(enum curve_kind kind, const struct curve_point *point, struct json_writer *w)
{
    open_point(point->run, w);
    if (kind == CURVE_STATS) {
        jw_real(w, "rms", point->stats->rms);
        jw_real(w, "abs_max", point->stats->abs_max);
        jw_real(w, "mean", point->stats->mean);
        jw_u64(w, "non_finite", point->stats->non_finite);
        jw_u64(w, "elements", point->stats->elements);
    } else if (kind == CURVE_GRADIENT) {
        jw_text(w, "state", run_states[point->gradient->state]);
        jw_real(w, "norm", point->gradient->norm);
    } else {
        jw_int(w, "ns", point->part->ns);
    }
    if (kind == CURVE_KERNEL)
        jw_real(w, "calls", point->part->calls);
    jw_end(w);
}

static void put_curves(const struct series *series, enum curve_kind kind, struct json_writer *w)
{
    static const char *const keys[] = {"tensor_stats", "gradients", "causes", "kernels"};

    jw_object(w, keys[kind]);
    for (uint32_t i = 0; i < series->curves[kind].count; i++) {
        const struct curve *curve = &series->curves[kind].items[i];

        jw_array(w, curve->name);
        for (uint32_t j = 0; j < curve->points.count; j++)
            put_point(kind, &curve->points.items[j], w);
        jw_end(w);
    }
    jw_end(w);
}

void series_write(const struct series *series, struct json_writer *w)
{
    const struct kept_run *runs = series->runs.items;
    bool has_profiles = series->has_profiles;

    jw_object(w, NULL);
    jw_text(w, "schema", has_profiles ? PROFILE_SERIES_SCHEMA : SERIES_SCHEMA);
    jw_text(w, "entrypoint", runs->entrypoint);
    jw_text(w, "coordinate", "capture_step");
    jw_text(w, "label_prefix", series->label_prefix);
    jw_array(w, "inputs");
    for (uint32_t i = 0; i < series->runs.count; i++) {
        open_point(&runs[i], w);
        jw_text(w, "bundle", runs[i].path);
        jw_text(w, "manifest_sha256", runs[i].manifest_sha256);
        jw_end(w);
    }
    jw_end(w);
    if (has_profiles)
        jw_text(w, "metric", series->metric);
    jw_array(w, has_profiles ? "samples" : "outer_wall_time");
    for (uint32_t i = 0; i < series->runs.count; i++) {
        open_point(&runs[i], w);
        put_nullable(w, has_profiles ? "sample_ns" : RUN_TRACE_METRIC, series_time_ns(&runs[i]));
        if (has_profiles)
            jw_text(w, "unmeasured_reason", runs[i].failure);
        jw_end(w);
    }
    jw_end(w);
    put_curves(series, has_profiles ? CURVE_CAUSE : CURVE_STATS, w);
    put_curves(series, has_profiles ? CURVE_KERNEL : CURVE_GRADIENT, w);
    jw_end(w);
}
