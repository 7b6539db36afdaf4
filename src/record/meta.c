/* The first line of a trace. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "record/digest.h"
#include "record/run.h"

#define MANIFEST_DOMAIN "candle-graph/gradient-manifest/1"
#define DIGEST_PREFIX "sha256:"

static void log_manifest_digest(struct log *log, const struct row *plan, size_t count)
{
    struct digest digest = gsr_digest_start();
    char text[sizeof DIGEST_PREFIX + DIGEST_DIGITS] = DIGEST_PREFIX;

    gsr_digest_add(&digest, MANIFEST_DOMAIN, sizeof MANIFEST_DOMAIN);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < COUNT_OF(plan->text); j++) {
            uint64_t size = strlen(plan[i].text[j]);

            for (int shift = 0; shift < 64; shift += 8)
                gsr_digest_add(&digest, &(uint8_t){(uint8_t)(size >> shift)}, 1);
            gsr_digest_add(&digest, plan[i].text[j], size);
        }
    }
    gsr_digest_finish(&digest, text + strlen(DIGEST_PREFIX));
    gsr_log_text(log, "manifest_sha256", text);
}

static void log_gradient_contract(struct log *log, const gpuscope_run *run, const struct row *plan)
{
    static const char *const expectations[] = {"active", "inactive", "data_conditional"};

    gsr_log_open(log, TOKEN_OBJECT, "gradient_contract");
    log_manifest_digest(log, plan, run->gradients.count);
    gsr_log_open(log, TOKEN_LIST, "expected");
    for (size_t i = 0; i < run->gradients.count; i++) {
        gsr_log_open(log, TOKEN_OBJECT, NULL);
        gsr_log_text(log, "root", plan[i].text[0]);
        gsr_log_text(log, "key", plan[i].text[1]);
        gsr_log_text(log, "family", plan[i].text[2]);
        gsr_log_close(log, TOKEN_OBJECT_END);
    }
    gsr_log_close(log, TOKEN_LIST_END);
    gsr_log_open(log, TOKEN_LIST, "families");
    for (size_t i = 0; i < run->families.count; i++) {
        const struct row *family = &run->families.items[i];

        gsr_log_open(log, TOKEN_OBJECT, NULL);
        gsr_log_text(log, "family", family->text[0]);
        gsr_log_text(log, "expectation", expectations[family->choice]);
        log_count(log, "min_present", family->number);
        gsr_log_close(log, TOKEN_OBJECT_END);
    }
    gsr_log_close(log, TOKEN_LIST_END);
    gsr_log_close(log, TOKEN_OBJECT_END);
}

/* The labels of one use, if there are any; for "unclassified", all of them. */
static void log_labels(struct log *log, const char *key, const struct rows *labels,
                       gpuscope_label_use use)
{
    bool is_written = use == GPUSCOPE_LABEL_UNCLASSIFIED;

    for (size_t i = 0; i < labels->count; i++)
        is_written |= labels->items[i].choice == use;
    if (!is_written)
        return;
    gsr_log_open(log, TOKEN_LIST, key);
    for (size_t i = 0; i < labels->count; i++)
        if (use == GPUSCOPE_LABEL_UNCLASSIFIED || labels->items[i].choice == use)
            gsr_log_text(log, NULL, labels->items[i].text[0]);
    gsr_log_close(log, TOKEN_LIST_END);
}

static void log_contract(struct log *log, const gpuscope_run *run, const struct row *plan)
{
    static const char *const scopes[] = {"unknown", "profiled_work", "production_equivalent"};
    static const char *const levels[] = {"none", "partial", "complete"};
    static const char *const sorts[EVIDENCE_SORTS] = {
        "operations",     "activations",     "tensors",      "gradients",
        "logical_memory", "physical_memory", "device_timing"};

    gsr_log_open(log, TOKEN_OBJECT, "capture_contract");
    gsr_log_text(log, "measurement_scope", scopes[run->scope]);
    for (size_t sort = 0; sort < EVIDENCE_SORTS; sort++) {
        gsr_log_text(log, sorts[sort], levels[run->coverage[sort]]);
        if (sort == GPUSCOPE_EVIDENCE_GRADIENTS && run->gradients.count > 0)
            log_gradient_contract(log, run, plan);
    }
    log_labels(log, "required_semantic_labels", &run->labels, GPUSCOPE_LABEL_UNCLASSIFIED);
    log_labels(log, "gpu_expected_semantic_labels", &run->labels, GPUSCOPE_LABEL_GPU);
    log_labels(log, "cpu_only_semantic_labels", &run->labels, GPUSCOPE_LABEL_CPU_ONLY);
    gsr_log_close(log, TOKEN_OBJECT_END);
}

static void log_identity(struct log *log, const gpuscope_comparison_identity *identity)
{
    gsr_log_open(log, TOKEN_OBJECT, "comparison_identity");
    gsr_log_text(log, "implementation_id", identity->implementation_id);
    gsr_log_text(log, "workload_id", identity->workload_id);
    gsr_log_text(log, "model_id", identity->model_id);
    gsr_log_text(log, "config_id", identity->config_id);
    gsr_log_text(log, "data_id", identity->data_id);
    gsr_log_text(log, "seed_policy", identity->seed_policy);
    log_count(log, "physical_batch", identity->physical_batch);
    log_count(log, "accumulation_steps", identity->accumulation_steps);
    gsr_log_text(log, "precision", identity->precision);
    gsr_log_text(log, "device_state", identity->device_state);
    gsr_log_text(log, "pair_id", identity->pair_id);
    gsr_log_close(log, TOKEN_OBJECT_END);
}

static void log_origin(struct log *log, const gpuscope_run *run)
{
    struct timespec now;
    struct tm utc = {0};
    char text[96];

    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(text, sizeof text, "run-%ld-%" PRId64 "%09ld", (long)getpid(), (int64_t)now.tv_sec,
             now.tv_nsec);
    gsr_log_text(log, "run_id", text);
    gsr_log_text(log, "correlation_id", run->correlation_id);
    gsr_log_text(log, "entrypoint", run->entrypoint);
    gsr_log_text(log, "phase", run->phase == GPUSCOPE_TRAIN ? "train" : "infer");
    gmtime_r(&now.tv_sec, &utc);
    snprintf(text, sizeof text, "%04d-%02d-%02dT%02d:%02d:%02d.%03ldZ", utc.tm_year + 1900,
             utc.tm_mon + 1, utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec,
             now.tv_nsec / 1000000);
    gsr_log_text(log, "timestamp", text);
}

bool gsr_log_meta(struct log *log, const gpuscope_run *run, const struct row *plan)
{
    struct row *tags = gsr_rows_sorted(&run->tags);

    if (!tags)
        return false;
    gsr_log_begin(log, "meta");
    gsr_log_text(log, "schema", "candle-graph/trace/10");
    log_origin(log, run);
    log_count(log, "capture_step", run->step);
    log_count(log, "warmup_steps", run->warmup_steps);
    gsr_log_text(log, "device", run->device);
    gsr_log_number(log, TOKEN_FLAG, "measured_region_device_synchronized",
                   run->sync != GPUSCOPE_SYNC_NONE);
    gsr_log_text(log, "timing_mode",
                 run->sync == GPUSCOPE_SYNC_EVERY_SPAN ? "device_synchronized" : "host");
    log_contract(log, run, plan);
    if (run->identity.workload_id)
        log_identity(log, &run->identity);
    gsr_log_open(log, TOKEN_OBJECT, "tags");
    for (size_t i = 0; i < run->tags.count; i++)
        gsr_log_pair(log, tags[i].text[0], tags[i].text[1]);
    gsr_log_close(log, TOKEN_OBJECT_END);
    gsr_log_text(log, "candle_version", run->candle_version);
    free(tags);
    return gsr_log_commit(log);
}
