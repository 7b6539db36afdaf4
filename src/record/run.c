#include "record/run.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_RESERVE_BYTES ((size_t)1 << 20)

struct kept_text {
    struct kept_text *next;
    char text[];
};

static gpuscope_record_status refuse(gpuscope_run *run, const char *what, const char *fault)
{
    return gsr_error(run->error.status ? NULL : &run->error, GPUSCOPE_RECORD_INVALID, "%s %s", what,
                     fault);
}

static gpuscope_record_status no_memory(gpuscope_run *run)
{
    return gsr_error(!run || run->error.status ? NULL : &run->error, GPUSCOPE_RECORD_NO_MEMORY,
                     "out of memory while describing the run");
}

static char *room_for(gpuscope_run *run, size_t size)
{
    struct kept_text *kept = malloc(sizeof *kept + size);

    if (!kept)
        return NULL;
    kept->next = run->texts;
    run->texts = kept;
    return kept->text;
}

static gpuscope_record_status keep(gpuscope_run *run, const char **place, const char *text,
                                   const char *what)
{
    if (!run)
        return no_memory(run);
    if (!text || !gsr_is_utf8(text))
        return refuse(run, what, text ? "is not UTF-8" : "is NULL");
    size_t size = strlen(text) + 1;
    char *copy = room_for(run, size);

    if (!copy)
        return no_memory(run);
    *place = memcpy(copy, text, size);
    return GPUSCOPE_RECORD_OK;
}

static gpuscope_record_status keep_name(gpuscope_run *run, const char **place, const char *text,
                                        const char *what)
{
    return run && gsr_is_blank(text) ? refuse(run, what, "is blank") : keep(run, place, text, what);
}

static gpuscope_record_status check_choice(gpuscope_run *run, unsigned choice, unsigned last,
                                           const char *what)
{
    if (!run)
        return no_memory(run);
    return choice > last ? refuse(run, what, "is not one of its constants") : GPUSCOPE_RECORD_OK;
}

static gpuscope_record_status add_row(gpuscope_run *run, struct rows *rows, struct row row)
{
    if (rows->count == rows->capacity) {
        size_t capacity = rows->capacity * 2 + 8;
        struct row *items = realloc(rows->items, capacity * sizeof *items);

        if (!items)
            return no_memory(run);
        rows->items = items;
        rows->capacity = capacity;
    }
    rows->items[rows->count++] = row;
    return GPUSCOPE_RECORD_OK;
}

static void name_after_step(gpuscope_run *run)
{
    size_t size = strlen(run->entrypoint) + sizeof "/inference-18446744073709551615";
    char *id = room_for(run, size);

    if (!id) {
        no_memory(run);
        return;
    }
    snprintf(id, size, "%s/%s-%" PRIu64, run->entrypoint,
             run->phase == GPUSCOPE_TRAIN ? "update" : "inference", run->step);
    run->correlation_id = id;
}

gpuscope_run *gpuscope_run_new(gpuscope_phase phase, const char *entrypoint, uint64_t step,
                               const char *device)
{
    gpuscope_run *run = malloc(sizeof *run);

    if (!run)
        return NULL;
    *run = (gpuscope_run){.entrypoint = "",
                          .correlation_id = "",
                          .device = "",
                          .phase = phase,
                          .step = step,
                          .warmup_steps = step - 1,
                          .reserve_bytes = DEFAULT_RESERVE_BYTES};
    check_choice(run, phase, GPUSCOPE_INFER, "the phase");
    keep_name(run, &run->entrypoint, entrypoint, "the entrypoint");
    if (step == 0)
        refuse(run, "the step", "is 0, but calls are counted from 1");
    keep_name(run, &run->device, device, "the device");
    name_after_step(run);
    return run;
}

void gpuscope_run_free(gpuscope_run *run)
{
    if (!run)
        return;
    for (struct kept_text *kept = run->texts, *next; kept; kept = next) {
        next = kept->next;
        free(kept);
    }
    free(run->tags.items);
    free(run->labels.items);
    free(run->gradients.items);
    free(run->families.items);
    free(run);
}

gpuscope_record_status gpuscope_run_set_correlation_id(gpuscope_run *run, const char *id)
{
    return run ? keep_name(run, &run->correlation_id, id, "the correlation id") : no_memory(run);
}

gpuscope_record_status gpuscope_run_set_candle_version(gpuscope_run *run, const char *version)
{
    return run ? keep_name(run, &run->candle_version, version, "the candle version")
               : no_memory(run);
}

gpuscope_record_status gpuscope_run_set_warmup_steps(gpuscope_run *run, uint64_t steps)
{
    if (!run)
        return no_memory(run);
    if (steps >= run->step)
        return refuse(run, "the warm-up", "must have fewer steps than the recorded step's number");
    run->warmup_steps = steps;
    return GPUSCOPE_RECORD_OK;
}

gpuscope_record_status gpuscope_run_set_tag(gpuscope_run *run, const char *key, const char *value)
{
    struct row tag = {.text = {"", "", ""}};
    gpuscope_record_status status = keep(run, &tag.text[0], key, "a tag's key");

    status = status ? status : keep(run, &tag.text[1], value, "a tag's value");
    if (status)
        return status;
    for (size_t i = 0; i < run->tags.count; i++) {
        if (strcmp(run->tags.items[i].text[0], key) == 0) {
            run->tags.items[i] = tag;
            return GPUSCOPE_RECORD_OK;
        }
    }
    return add_row(run, &run->tags, tag);
}

gpuscope_record_status gpuscope_run_set_sync(gpuscope_run *run, gpuscope_sync sync)
{
    gpuscope_record_status status =
        check_choice(run, sync, GPUSCOPE_SYNC_EVERY_SPAN, "the synchronization");

    if (!status)
        run->sync = sync;
    return status;
}

gpuscope_record_status gpuscope_run_set_scope(gpuscope_run *run, gpuscope_scope scope)
{
    gpuscope_record_status status =
        check_choice(run, scope, GPUSCOPE_SCOPE_PRODUCTION_EQUIVALENT, "the scope");

    if (!status)
        run->scope = scope;
    return status;
}

gpuscope_record_status gpuscope_run_set_coverage(gpuscope_run *run, gpuscope_evidence evidence,
                                                 gpuscope_coverage coverage)
{
    gpuscope_record_status status =
        check_choice(run, evidence, EVIDENCE_SORTS - 1, "the sort of evidence");

    status =
        status ? status : check_choice(run, coverage, GPUSCOPE_COVERAGE_COMPLETE, "the coverage");
    if (!status)
        run->coverage[evidence] = coverage;
    return status;
}

gpuscope_record_status gpuscope_run_set_mirrors(gpuscope_run *run, unsigned mirrors)
{
    gpuscope_record_status status =
        check_choice(run, mirrors, GPUSCOPE_MIRROR_NVTX | GPUSCOPE_MIRROR_ROCTX, "a mirror");

    if (!status)
        run->mirrors = mirrors;
    return status;
}

gpuscope_record_status gpuscope_run_set_reserve(gpuscope_run *run, size_t bytes)
{
    if (!run)
        return no_memory(run);
    run->reserve_bytes = bytes;
    return GPUSCOPE_RECORD_OK;
}

gpuscope_record_status gpuscope_run_set_comparison_identity_sized(
    gpuscope_run *run, const gpuscope_comparison_identity *identity, size_t size)
{
    gpuscope_comparison_identity id;
    const struct {
        const char **text, *what;
        bool is_optional;
    } members[] = {
        {&id.implementation_id, "the identity's implementation_id", true},
        {&id.workload_id, "the identity's workload_id", false},
        {&id.model_id, "the identity's model_id", false},
        {&id.config_id, "the identity's config_id", false},
        {&id.data_id, "the identity's data_id", false},
        {&id.seed_policy, "the identity's seed_policy", false},
        {&id.precision, "the identity's precision", false},
        {&id.device_state, "the identity's device_state", false},
        {&id.pair_id, "the identity's pair_id", true},
    };

    if (!run)
        return no_memory(run);
    if (!gsr_take(&id, sizeof id, identity, size,
                  SIZE_UP_TO(gpuscope_comparison_identity, pair_id)))
        return refuse(run, "the identity", "is NULL, or of a version that this library lacks");
    if (id.physical_batch == 0 || id.accumulation_steps == 0)
        return refuse(run, "the identity's physical_batch and accumulation_steps",
                      "must be at least 1");
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (members[i].is_optional && !*members[i].text)
            continue;
        gpuscope_record_status status =
            keep_name(run, members[i].text, *members[i].text, members[i].what);

        if (status)
            return status;
    }
    run->identity = id;
    return GPUSCOPE_RECORD_OK;
}

gpuscope_record_status gpuscope_run_require_label(gpuscope_run *run, const char *label,
                                                  gpuscope_label_use use)
{
    struct row row = {.text = {"", "", ""}, .choice = use};
    gpuscope_record_status status = keep_name(run, &row.text[0], label, "a required label");

    status = status ? status : check_choice(run, use, GPUSCOPE_LABEL_CPU_ONLY, "a label's use");
    return status ? status : add_row(run, &run->labels, row);
}

gpuscope_record_status gpuscope_run_plan_gradient(gpuscope_run *run, const char *root,
                                                  const char *key, const char *family)
{
    struct row row = {.text = {"", "", ""}};
    gpuscope_record_status status = keep_name(run, &row.text[0], root, "a planned gradient's root");

    status = status ? status : keep_name(run, &row.text[1], key, "a planned gradient's key");
    status = status ? status : keep_name(run, &row.text[2], family, "a planned gradient's family");
    if (status)
        return status;
    run->coverage[GPUSCOPE_EVIDENCE_GRADIENTS] = GPUSCOPE_COVERAGE_COMPLETE;
    return add_row(run, &run->gradients, row);
}

gpuscope_record_status gpuscope_run_plan_family(gpuscope_run *run, const char *family,
                                                gpuscope_expectation expectation,
                                                uint64_t min_present)
{
    struct row row = {.text = {"", "", ""}, .choice = expectation, .number = min_present};
    gpuscope_record_status status = keep_name(run, &row.text[0], family, "a gradient family");

    status = status ? status
                    : check_choice(run, expectation, GPUSCOPE_FAMILY_DATA_CONDITIONAL,
                                   "a family's expectation");
    return status ? status : add_row(run, &run->families, row);
}

bool gpuscope_run_selects(const gpuscope_run *run, uint64_t call)
{
    return run && call > 0 && run->step == call;
}

const char *gpuscope_run_entrypoint(const gpuscope_run *run)
{
    return run ? run->entrypoint : "";
}

const char *gpuscope_run_correlation_id(const gpuscope_run *run)
{
    return run ? run->correlation_id : "";
}

const char *gpuscope_run_device(const gpuscope_run *run)
{
    return run ? run->device : "";
}

gpuscope_phase gpuscope_run_phase(const gpuscope_run *run)
{
    return run ? run->phase : GPUSCOPE_TRAIN;
}

uint64_t gpuscope_run_step(const gpuscope_run *run)
{
    return run ? run->step : 0;
}
