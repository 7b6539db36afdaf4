#include "sections/packet_parts.h"

static void put_gradient_contract(struct json_writer *w,
                                  const struct run_gradient_contract *contract)
{
    jw_object(w, "gradient_contract");
    jw_text(w, "manifest_sha256", contract->manifest_sha256);
    jw_array(w, "expected");
    for (uint32_t i = 0; i < contract->expected.count; i++) {
        jw_object(w, NULL);
        jw_text(w, "root", contract->expected.items[i].root);
        jw_text(w, "key", contract->expected.items[i].key);
        jw_text(w, "family", contract->expected.items[i].family);
        jw_end(w);
    }
    jw_end(w);
    jw_array(w, "families");
    for (uint32_t i = 0; i < contract->families.count; i++) {
        jw_object(w, NULL);
        jw_text(w, "family", contract->families.items[i].family);
        jw_text(w, "expectation", run_expectations[contract->families.items[i].expectation]);
        jw_u64(w, "min_present", contract->families.items[i].min_present);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void put_contract(struct json_writer *w, const struct run_contract *c)
{
    jw_object(w, "capture_contract");
    jw_text(w, "measurement_scope", run_scopes[c->measurement_scope]);
    jw_text(w, "operations", run_coverages[c->operations]);
    jw_text(w, "activations", run_coverages[c->activations]);
    jw_text(w, "tensors", run_coverages[c->tensors]);
    jw_text(w, "gradients", run_coverages[c->gradients]);
    if (c->gradient_contract)
        put_gradient_contract(w, c->gradient_contract);
    jw_text(w, "logical_memory", run_coverages[c->logical_memory]);
    jw_text(w, "physical_memory", run_coverages[c->physical_memory]);
    jw_text(w, "device_timing", run_coverages[c->device_timing]);
    jw_texts(w, "required_semantic_labels", c->required_labels.items, c->required_labels.count);
    if (c->gpu_expected_labels.count)
        jw_texts(w, "gpu_expected_semantic_labels", c->gpu_expected_labels.items,
                 c->gpu_expected_labels.count);
    if (c->cpu_only_labels.count)
        jw_texts(w, "cpu_only_semantic_labels", c->cpu_only_labels.items, c->cpu_only_labels.count);
    jw_end(w);
}

void put_identity(struct json_writer *w, const char *key, const struct run_identity *identity)
{
    jw_object(w, key);
    put_optional(w, "implementation_id", identity->implementation_id);
    jw_text(w, "workload_id", identity->workload_id);
    jw_text(w, "model_id", identity->model_id);
    jw_text(w, "config_id", identity->config_id);
    jw_text(w, "data_id", identity->data_id);
    jw_text(w, "seed_policy", identity->seed_policy);
    jw_u64(w, "physical_batch", identity->physical_batch);
    jw_u64(w, "accumulation_steps", identity->accumulation_steps);
    jw_text(w, "precision", identity->precision);
    jw_text(w, "device_state", identity->device_state);
    put_optional(w, "pair_id", identity->pair_id);
    jw_end(w);
}

void put_provenance(struct json_writer *w, const struct run_provenance *p)
{
    jw_object(w, "provenance");
    jw_text(w, "run_id", p->run_id);
    jw_text(w, "correlation_id", p->correlation_id);
    jw_text(w, "entrypoint", p->entrypoint);
    jw_text(w, "phase", run_phases[p->phase]);
    jw_text(w, "timestamp", p->timestamp);
    jw_u64(w, "capture_step", p->capture_step);
    jw_u64(w, "warmup_steps", p->warmup_steps);
    jw_text(w, "device", p->device);
    jw_bool(w, "measured_region_device_synchronized", p->is_region_synchronized);
    jw_text(w, "timing_mode", run_timing_modes[p->timing_mode]);
    put_contract(w, &p->contract);
    if (p->identity)
        put_identity(w, "comparison_identity", p->identity);
    jw_object(w, "tags");
    for (uint32_t i = 0; i < p->tags.count; i++)
        jw_text(w, p->tags.items[i].key, p->tags.items[i].value);
    jw_end(w);
    put_optional(w, "candle_version", p->candle_version);
    jw_end(w);
}
