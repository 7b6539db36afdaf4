/* A comparison of cohorts as JSON. That of profiles has the envelope of comparison/6. */
#include "sections/cohort.h"

#include "sections/packet_parts.h"

static void put_inputs(const struct cohorts *c, struct json_writer *w)
{
    jw_object(w, "inputs");
    jw_text(w, "verification", c->is_verified ? "verified_bundles" : "unverified_traces");
    for (int side = 0; side < SIDES; side++) {
        jw_array(w, cohort_titles[side]);
        for (uint32_t i = 0; c->is_verified && i < c->sides[side].runs.count; i++) {
            jw_object(w, NULL);
            jw_text(w, "run_id", c->sides[side].runs.items[i].run_id);
            jw_text(w, "manifest_sha256", c->sides[side].runs.items[i].manifest_sha256);
            jw_end(w);
        }
        jw_end(w);
    }
    jw_end(w);
}

static void put_reasons(struct json_writer *w, const char *key, const struct cohort_reason *reasons,
                        uint32_t count)
{
    jw_array(w, key);
    for (uint32_t i = 0; i < count; i++) {
        jw_object(w, NULL);
        jw_text(w, "code", reasons[i].code);
        jw_text(w, "message", reasons[i].message);
        jw_end(w);
    }
    jw_end(w);
}

static void put_conditions(const struct cohorts *c, struct json_writer *w)
{
    const struct profile_sample *common = c->common;

    if (c->identity) {
        struct run_identity shared = *c->identity;

        shared.implementation_id = shared.pair_id = NULL;
        put_identity(w, "identity", &shared);
    } else if (common) {
        jw_object(w, "identity");
        jw_text(w, "workload_id", common->identity.workload);
        jw_text(w, "device", common->gpu);
        jw_int(w, "device_count", common->gpu_count);
        jw_text(w, "profiler", common->profiler);
        jw_texts(w, "profiler_settings", common->settings.items, common->settings.count);
        jw_text(w, "range", common->range);
        jw_text(w, "step_source", common->step_source);
        jw_end(w);
    } else {
        jw_null(w, "identity");
    }
}

static void put_samples(const struct cohorts *c, int side, struct json_writer *w)
{
    const struct cohort *cohort = &c->sides[side];

    jw_object(w, cohort_titles[side]);
    jw_array(w, "samples_ns");
    for (uint32_t i = 0; i < cohort->runs.count; i++) {
        struct maybe sample = cohort->runs.items[i].sample_ns;

        put_nullable(w, NULL, c->has_profiles ? sample : SOME(sample.value));
    }
    jw_end(w);
    jw_real(w, "median_ns", cohort->median_ns);
    jw_real(w, "p95_ns", cohort->p95_ns);
    jw_real(w, "mad_ns", cohort->mad_ns);
    jw_end(w);
}

static void put_interval(const struct cohorts *c, struct json_writer *w)
{
    if (c->verdict == COHORT_INELIGIBLE) {
        jw_null(w, "confidence_interval");
        return;
    }
    jw_object(w, "confidence_interval");
    jw_real(w, "level", CONFIDENCE_LEVEL);
    jw_real(w, "lower_delta_ns", c->change.lower);
    jw_real(w, "upper_delta_ns", c->change.upper);
    if (c->has_profiles) {
        jw_real(w, "delta_ns", c->change.estimate);
        jw_real(w, "delta_percent", cohorts_pct(c, c->change.estimate));
        jw_text(w, "method", cohort_methods[c->method]);
    }
    jw_end(w);
}

static void put_tensors(const struct cohorts *c, struct json_writer *w)
{
    jw_object(w, "tensor_stats");
    jw_u64(w, "baseline_runs", c->sides[BEFORE].runs.count);
    jw_u64(w, "candidate_runs", c->sides[AFTER].runs.count);
    jw_array(w, "matched");
    for (uint32_t i = 0; i < c->tensors.count; i++) {
        const struct tensor_change *row = &c->tensors.items[i];
        const struct tensor_side *a = &row->sides[BEFORE], *b = &row->sides[AFTER];

        jw_object(w, NULL);
        jw_text(w, "label", row->label);
        jw_real(w, "rms_a", a->rms);
        jw_real(w, "rms_b", b->rms);
        jw_real(w, "rms_ratio", row->rms_ratio);
        jw_real(w, "abs_max_ratio", row->abs_max_ratio);
        jw_u64(w, "non_finite_a", a->non_finite);
        jw_u64(w, "non_finite_b", b->non_finite);
        jw_u64(w, "samples_a", a->events);
        jw_u64(w, "samples_b", b->events);
        jw_u64(w, "runs_a", a->runs);
        jw_u64(w, "runs_b", b->runs);
        jw_end(w);
    }
    jw_end(w);
    jw_texts(w, "unmatched_a", c->unmatched[BEFORE].items, c->unmatched[BEFORE].count);
    jw_texts(w, "unmatched_b", c->unmatched[AFTER].items, c->unmatched[AFTER].count);
    jw_end(w);
}

static void put_parts(struct json_writer *w, const struct part_changes *parts, bool are_kernels)
{
    static const char *const verdicts[] = {"less_time", "inconclusive", "more_time"};

    jw_array(w, are_kernels ? "kernels" : "causes");
    for (uint32_t i = 0; i < parts->count; i++) {
        const struct part_change *part = &parts->items[i];

        jw_object(w, NULL);
        jw_text(w, "name", part->name);
        if (are_kernels) {
            jw_rounded(w, "baseline_calls", part->calls[BEFORE], 3);
            jw_rounded(w, "candidate_calls", part->calls[AFTER], 3);
        }
        jw_rounded(w, "baseline_ns", part->mean_ns[BEFORE], 1);
        jw_rounded(w, "candidate_ns", part->mean_ns[AFTER], 1);
        jw_rounded(w, "delta_ns", part->change.estimate, 1);
        jw_rounded(w, "lower_delta_ns", part->change.lower, 1);
        jw_rounded(w, "upper_delta_ns", part->change.upper, 1);
        jw_text(w, "verdict",
                isnan(part->change.estimate) ? "unmeasured"
                                             : verdicts[shift_sign(part->change) + 1]);
        jw_end(w);
    }
    jw_end(w);
}

static void put_explanation(const struct cohorts *c, struct json_writer *w)
{
    if (c->verdict == COHORT_INCONCLUSIVE) {
        jw_object(w, "detectable_change");
        jw_real(w, "power", DETECTABLE_POWER);
        jw_int(w, "ns", stats_round(shift_detectable(c->change)));
        jw_percent(w, "percent", cohorts_pct(c, shift_detectable(c->change)));
        jw_end(w);
    } else {
        jw_null(w, "detectable_change");
    }
    put_reasons(w, "caveats", c->caveats.items, c->caveats.count);
    if (c->verdict == COHORT_INELIGIBLE) {
        jw_null(w, "parts");
        return;
    }
    jw_object(w, "parts");
    jw_text(w, "method", "max_t");
    jw_real(w, "joint_level", CONFIDENCE_LEVEL);
    jw_bool(w, "per_step", metric_is_per_step(c->metric));
    put_parts(w, &c->causes, false);
    put_parts(w, &c->kernels, true);
    jw_u64(w, "kernels_left_out", c->kernels_left_out);
    jw_end(w);
}

void cohorts_write(const struct cohorts *c, struct json_writer *w)
{
    jw_object(w, NULL);
    jw_text(w, "schema", c->has_profiles ? PROFILE_COMPARISON_SCHEMA : COMPARISON_SCHEMA);
    jw_text(w, "metric", c->metric);
    put_inputs(c, w);
    jw_bool(w, "comparable", c->reasons.count == 0);
    jw_bool(w, "paired", c->is_paired);
    jw_text(w, "verdict", cohort_verdicts[c->verdict]);
    put_reasons(w, "reasons", c->reasons.items, c->reasons.count);
    jw_text(w, "baseline_implementation_id", c->sides[BEFORE].implementation);
    jw_text(w, "candidate_implementation_id", c->sides[AFTER].implementation);
    put_conditions(c, w);
    for (int side = 0; side < SIDES; side++)
        put_samples(c, side, w);
    jw_real(w, "median_delta_ns", c->median_delta_ns);
    jw_real(w, "median_delta_percent", c->delta_pct);
    put_interval(c, w);
    (c->has_profiles ? put_explanation : put_tensors)(c, w);
    jw_end(w);
}
