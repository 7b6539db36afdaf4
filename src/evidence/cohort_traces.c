/* Why run traces may not be compared, in the order of comparison/6. */
#include "advice/phrases.h"
#include "evidence/cohort_steps.h"
#include "evidence/derivation.h"

/* The code of the first thing that keeps it from being trusted, or NULL. */
static const char *distrust(struct arena *arena, const struct run_trace *run)
{
    struct arena *scratch = arena_child(arena);
    struct packet packet = {.provenance = &run->provenance};
    struct derivation d = {.arena = scratch, .scratch = scratch, .run = run, .packet = &packet};

    derive_links(&d);
    derive_storages(&d);
    derive_health(&d);
    const char *code = packet.health.is_complete ? NULL : "capture_failed";
    for (uint32_t i = 0; !code && i < packet.health.issues.count; i++)
        if (packet.health.issues.items[i].is_error)
            code = text_copy(arena, slice_of(packet.health.issues.items[i].code));
    arena_free(scratch);
    return code;
}

static void check_run(struct cohorts *c, const struct kept_run *run)
{
    const struct run_provenance *p = &run->trace->provenance;
    const char *fault = distrust(c->arena, run->trace);

    if (fault)
        cohorts_refuse(c, "incomplete_capture", "%s is not a trusted capture (%s)", run->path,
                       fault);
    if (p->contract.measurement_scope != RUN_PRODUCTION_EQUIVALENT)
        cohorts_refuse(c, "not_production_equivalent",
                       "%s has the measurement scope %s, and timings need production_equivalent",
                       run->path, run_scopes[p->contract.measurement_scope]);
    if (!text_starts(p->device, "cpu") && !p->is_region_synchronized)
        cohorts_refuse(c, "unsynchronized_device_region",
                       "%s did not wait for %s at both ends of its measured span", run->path,
                       phrase_name(c->arena, p->device));
    if (run->measured_spans != 1)
        cohorts_refuse(c, "measured_region_count_invalid", "%s has %u closed measured spans, not 1",
                       run->path, run->measured_spans);
}

static bool labels_match(struct run_labels a, struct run_labels b)
{
    bool is_same = a.count == b.count;

    for (uint32_t i = 0; is_same && i < a.count; i++)
        is_same = texts_match(a.items[i], b.items[i]);
    return is_same;
}

static bool gradients_match(const struct run_gradient_contract *a,
                            const struct run_gradient_contract *b)
{
    if (!a || !b)
        return a == b;
    bool is_same = texts_match(a->manifest_sha256, b->manifest_sha256) &&
                   a->expected.count == b->expected.count && a->families.count == b->families.count;
    for (uint32_t i = 0; is_same && i < a->expected.count; i++) {
        const struct run_expected_gradient *x = &a->expected.items[i], *y = &b->expected.items[i];

        is_same = texts_match(x->root, y->root) && texts_match(x->key, y->key) &&
                  texts_match(x->family, y->family);
    }
    for (uint32_t i = 0; is_same && i < a->families.count; i++) {
        const struct run_family *x = &a->families.items[i], *y = &b->families.items[i];

        is_same = texts_match(x->family, y->family) && x->expectation == y->expectation &&
                  x->min_present == y->min_present;
    }
    return is_same;
}

static bool contracts_match(const struct run_contract *a, const struct run_contract *b)
{
    return a->measurement_scope == b->measurement_scope && a->operations == b->operations &&
           a->activations == b->activations && a->tensors == b->tensors &&
           a->gradients == b->gradients && a->logical_memory == b->logical_memory &&
           a->physical_memory == b->physical_memory && a->device_timing == b->device_timing &&
           gradients_match(a->gradient_contract, b->gradient_contract) &&
           labels_match(a->required_labels, b->required_labels) &&
           labels_match(a->gpu_expected_labels, b->gpu_expected_labels) &&
           labels_match(a->cpu_only_labels, b->cpu_only_labels);
}

/* Each gives the first field in which they differ, or NULL. */
static const char *semantics_differ(const struct run_provenance *a, const struct run_provenance *b)
{
    return !texts_match(a->entrypoint, b->entrypoint) ? "entrypoint"
           : a->phase != b->phase                     ? "phase"
           : !texts_match(a->device, b->device)       ? "device"
           : a->timing_mode != b->timing_mode         ? "timing_mode"
           : a->is_region_synchronized != b->is_region_synchronized
               ? "measured_region_device_synchronized"
           : a->warmup_steps != b->warmup_steps           ? "warmup_steps"
           : a->capture_step != b->capture_step           ? "capture_step"
           : !contracts_match(&a->contract, &b->contract) ? "capture_contract"
                                                          : NULL;
}

static const char *conditions_differ(const struct run_provenance *x, const struct run_provenance *y)
{
    const struct run_identity *a = x->identity, *b = y->identity;

    return !texts_match(a->workload_id, b->workload_id)     ? "workload_id"
           : !texts_match(a->model_id, b->model_id)         ? "model_id"
           : !texts_match(a->config_id, b->config_id)       ? "config_id"
           : !texts_match(a->data_id, b->data_id)           ? "data_id"
           : !texts_match(a->seed_policy, b->seed_policy)   ? "seed_policy"
           : a->physical_batch != b->physical_batch         ? "physical_batch"
           : a->accumulation_steps != b->accumulation_steps ? "accumulation_steps"
           : !texts_match(a->precision, b->precision)       ? "precision"
           : !texts_match(a->device_state, b->device_state) ? "device_state"
                                                            : NULL;
}

static bool check_alike(struct cohorts *c, const char *code,
                        const char *(*differ)(const struct run_provenance *,
                                              const struct run_provenance *))
{
    const struct kept_run *runs = c->all.items;

    for (uint32_t i = 1; i < c->all.count; i++) {
        const char *field = differ(&runs[0].trace->provenance, &runs[i].trace->provenance);

        if (field) {
            cohorts_refuse(c, code, "%s and %s differ in `%s`", runs[0].path, runs[i].path, field);
            return false;
        }
    }
    return true;
}

static void check_identity(struct cohorts *c)
{
    const struct kept_run *runs = c->all.items;

    for (uint32_t i = 0; i < c->all.count; i++) {
        if (!runs[i].trace->provenance.identity) {
            cohorts_refuse(c, "identity_missing", "%s has no `comparison_identity`", runs[i].path);
            return;
        }
    }
    const char *fault = health_identity_fault(c->arena, runs[0].trace->provenance.identity);
    if (fault)
        cohorts_refuse(c, "identity_invalid", "in the identity of %s, %s", runs[0].path, fault);
    else if (check_alike(c, "identity_conditions_differ", conditions_differ))
        c->identity = runs[0].trace->provenance.identity;
}

static const char *run_id_of(const struct kept_run *run)
{
    return run->run_id;
}

void cohorts_check_traces(struct cohorts *c)
{
    const struct kept_run *same[2];

    c->metric = RUN_TRACE_METRIC;
    if (!c->is_verified)
        cohorts_refuse(c, "unverified_inputs",
                       "raw traces get no verdict; publish each with `gpuscope report`");
    for (uint32_t i = 0; i < c->all.count; i++)
        check_run(c, &c->all.items[i]);
    cohorts_check_sizes(c);
    if (cohorts_find_repeat(c, run_id_of, same))
        cohorts_refuse(c, "duplicate_run_ids", "%s and %s are both the run %s", same[0]->path,
                       same[1]->path, phrase_name(c->arena, same[0]->run_id));
    check_alike(c, "capture_semantics_mismatch", semantics_differ);
    check_identity(c);
}
