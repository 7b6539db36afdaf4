/* The run description, as its setters leave it. */
#ifndef RECORD_RUN_H
#define RECORD_RUN_H

#include "record/check.h"
#include "record/log.h"

#define EVIDENCE_SORTS (GPUSCOPE_EVIDENCE_DEVICE_TIMING + 1)

/* One row type for four lists:
 *   tags       key, value                labels    label, with its use as `choice`
 *   gradients  root, key, family         families  family, expectation, min_present */
struct row {
    const char *text[3]; /* "" where unused */
    unsigned choice;
    uint64_t number;
};

struct rows {
    struct row *items;
    size_t count, capacity;
};

struct gpuscope_run {
    gpuscope_record_error error; /* the first refusal */
    struct kept_text *texts;     /* owns every string here */
    const char *entrypoint, *correlation_id, *device, *candle_version;
    gpuscope_phase phase;
    uint64_t step, warmup_steps;
    gpuscope_sync sync;
    gpuscope_scope scope;
    gpuscope_coverage coverage[EVIDENCE_SORTS];
    gpuscope_comparison_identity identity; /* given if it has a workload */
    struct rows tags, labels, gradients, families;
    unsigned mirrors;
    size_t reserve_bytes;
};

/* A copy sorted by its first two texts, for the caller to free(). It holds its own strings. NULL
 * if memory is short. */
struct row *gsr_rows_sorted(const struct rows *rows);

/* Logs the meta event of a run that passed its check. `plan` is its gradients, sorted. False if
 * memory is short. */
bool gsr_log_meta(struct log *log, const gpuscope_run *run, const struct row *plan);

#endif
