/* Opening, flushing and finishing. */
#include "record/recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

gpuscope_record_status gsr_refuse(gpuscope_recorder *recorder, gpuscope_record_status status,
                                  const char *what, const char *fault)
{
    return gsr_error(&recorder->refusal, status, "%s: %s", what, fault);
}

gpuscope_record_status gsr_no_memory(gpuscope_recorder *recorder)
{
    if (!recorder->failure.status)
        gsr_error(&recorder->failure, GPUSCOPE_RECORD_NO_MEMORY,
                  "the recorder ran out of memory, and events were lost");
    return recorder->failure.status;
}

gpuscope_record_status gsr_event_enter(gpuscope_recorder *recorder)
{
    lock_take(&recorder->lock);
    gpuscope_record_status status = recorder_state(recorder);

    if (status)
        lock_release(&recorder->lock);
    return status;
}

gpuscope_record_status gsr_event_leave(gpuscope_recorder *recorder, gpuscope_evidence evidence,
                                       const char *what, const char *fault)
{
    gpuscope_record_status status = GPUSCOPE_RECORD_OK;

    if (fault) {
        status = gsr_refuse(recorder, GPUSCOPE_RECORD_INVALID, what, fault);
        if (evidence != NO_EVIDENCE && recorder->coverage[evidence] == GPUSCOPE_COVERAGE_COMPLETE &&
            !recorder->gap.status)
            gsr_error(&recorder->gap, status,
                      "coverage was declared complete, but an event was refused (%s: %s)", what,
                      fault);
    } else if (!gsr_log_commit(&recorder->log)) {
        status = gsr_no_memory(recorder);
    }
    lock_release(&recorder->lock);
    return status;
}

static void destroy(gpuscope_recorder *recorder)
{
    if (recorder->output.fd >= 0)
        close(recorder->output.fd);
    pthread_mutex_destroy(&recorder->output_lock);
    gsr_span_table_free(&recorder->spans);
    free(recorder->log.bytes);
    free(recorder->spare.bytes);
    free(recorder->threads);
    free(recorder->path);
    free(recorder->device);
    free(recorder->plan);
    free(recorder);
}

/* Half is for the log, and about half for the spans' rows. */
static bool reserve(gpuscope_recorder *recorder, size_t bytes)
{
    if (!gsr_log_grow(&recorder->log, bytes / 2))
        return false;
    do {
        if (!gsr_span_table_grow(&recorder->spans))
            return false;
    } while (recorder->spans.capacity < bytes / 2 / sizeof(struct span_row));
    return true;
}

static bool prepare(gpuscope_recorder *recorder, const gpuscope_run *run, const char *path)
{
    pthread_mutex_init(&recorder->output_lock, NULL);
    recorder->output.fd = -1;
    recorder->path = strdup(path);
    recorder->device = strdup(run->device);
    recorder->plan = gsr_rows_sorted(&run->gradients);
    recorder->plan_count = run->gradients.count;
    recorder->mirrors = gsr_mirrors_find(run->mirrors);
    memcpy(recorder->coverage, run->coverage, sizeof run->coverage);
    if (!recorder->path || !recorder->device || !recorder->plan ||
        !reserve(recorder, run->reserve_bytes))
        return false;
    recorder->spans.last = GPUSCOPE_ROOT_SPAN;
    *span_at(&recorder->spans, GPUSCOPE_ROOT_SPAN) = (struct span_row){.is_open = true};
    return gsr_log_meta(&recorder->log, run, recorder->plan) &&
           log_span_start(&recorder->log, run->entrypoint);
}

static gpuscope_record_status start(gpuscope_recorder *recorder, const gpuscope_run *run,
                                    const char *path, gpuscope_record_error *error)
{
    struct output *output = &recorder->output;

    if (!prepare(recorder, run, path))
        return gsr_error(error, GPUSCOPE_RECORD_NO_MEMORY, "out of memory while opening %s", path);
    if (gsr_output_open(output, path))
        return gsr_system_error(error, output->error, "create", path);
    if (gsr_output_log(output, &recorder->log, &recorder->spans))
        return gsr_system_error(error, output->error, "write", path);
    log_clear(&recorder->log);
    recorder->opened_ns = monotonic_ns();
    return GPUSCOPE_RECORD_OK;
}

gpuscope_record_status gpuscope_recorder_open(const gpuscope_run *run, const char *path,
                                              gpuscope_recorder **recorder,
                                              gpuscope_record_error *error)
{
    if (!recorder)
        return gsr_error(error, GPUSCOPE_RECORD_INVALID, "the place for the recorder is NULL");
    *recorder = NULL;
    gpuscope_record_status status = gpuscope_run_check(run, error);

    if (status || !run)
        return status;
    if (!path || !*path)
        return gsr_error(error, GPUSCOPE_RECORD_INVALID, "the path is empty");
    gpuscope_recorder *opened = calloc(1, sizeof *opened);

    if (!opened)
        return gsr_error(error, GPUSCOPE_RECORD_NO_MEMORY, "out of memory while opening %s", path);
    status = start(opened, run, path, error);
    if (status)
        destroy(opened);
    else
        *recorder = opened;
    return status;
}

gpuscope_record_status gpuscope_recorder_open_if(const gpuscope_run *run, uint64_t call,
                                                 const char *path, gpuscope_recorder **recorder,
                                                 gpuscope_record_error *error)
{
    if (!recorder || !run || run->error.status || gpuscope_run_selects(run, call))
        return gpuscope_recorder_open(run, path, recorder, error);
    *recorder = NULL;
    if (error)
        *error = run->error;
    return GPUSCOPE_RECORD_OK;
}

/* Needs `output_lock`, and not `lock`. */
static gpuscope_record_status note_output(gpuscope_recorder *recorder)
{
    lock_take(&recorder->lock);
    if (recorder->output.error)
        gsr_system_error(&recorder->failure, recorder->output.error, "write", recorder->path);
    gpuscope_record_status status = recorder->failure.status;

    lock_release(&recorder->lock);
    return status;
}

gpuscope_record_status gpuscope_recorder_flush(gpuscope_recorder *recorder)
{
    if (!recorder)
        return GPUSCOPE_RECORD_OK;
    pthread_mutex_lock(&recorder->output_lock);
    lock_take(&recorder->lock);
    struct log taken = recorder->log;

    recorder->log = recorder->spare;
    lock_release(&recorder->lock);
    gsr_output_log(&recorder->output, &taken, &recorder->spans);
    log_clear(&taken);
    lock_take(&recorder->lock);
    /* Unless another thread has begun to fill the spare, go on in the memory that is ready. */
    bool is_unused = recorder->log.size == 0;

    recorder->spare = is_unused ? recorder->log : taken;
    if (is_unused)
        recorder->log = taken;
    lock_release(&recorder->lock);
    gpuscope_record_status status = note_output(recorder);

    pthread_mutex_unlock(&recorder->output_lock);
    return status;
}

/* Stops the taking of events, or refuses to. Needs `lock`. */
static gpuscope_record_status stop(gpuscope_recorder *recorder, const char *reason, uint64_t now_ns)
{
    struct span_row *root = span_at(&recorder->spans, GPUSCOPE_ROOT_SPAN);
    char fault[96];

    if (recorder->is_finished)
        return recorder_state(recorder);
    if (reason && gsr_is_blank(reason))
        return gsr_refuse(recorder, GPUSCOPE_RECORD_INVALID, "finish", "the reason is blank");
    if (!reason && !recorder->failure.status) {
        if (recorder->thread_count > 0) {
            snprintf(fault, sizeof fault, "span s%u is still open: end it, or finish as failed",
                     recorder->threads[0].innermost);
            return gsr_refuse(recorder, GPUSCOPE_RECORD_OUT_OF_ORDER, "finish", fault);
        }
        root->end_ns = now_ns;
        root->is_open = false;
        if (!log_span_end(&recorder->log, GPUSCOPE_ROOT_SPAN))
            gsr_no_memory(recorder);
        else if (recorder->gap.status)
            recorder->failure = recorder->gap;
    }
    recorder->is_finished = true;
    return GPUSCOPE_RECORD_OK;
}

/* As complete if `reason` is NULL and nothing has failed. */
static gpuscope_record_status finish(gpuscope_recorder *recorder, const char *reason)
{
    if (!recorder)
        return GPUSCOPE_RECORD_OK;
    pthread_mutex_lock(&recorder->output_lock);
    lock_take(&recorder->lock);
    uint64_t now_ns = trace_now_ns(recorder);
    gpuscope_record_status status = stop(recorder, reason, now_ns);
    gpuscope_record_error failure = recorder->failure;

    lock_release(&recorder->lock);
    if (!status) {
        gsr_output_log(&recorder->output, &recorder->log, &recorder->spans);
        log_clear(&recorder->log);
        gsr_output_finish(&recorder->output, now_ns,
                          !reason && failure.status ? failure.message : reason);
        status = note_output(recorder);
    }
    pthread_mutex_unlock(&recorder->output_lock);
    return status;
}

gpuscope_record_status gpuscope_recorder_finish(gpuscope_recorder *recorder)
{
    return finish(recorder, NULL);
}

gpuscope_record_status gpuscope_recorder_finish_failed(gpuscope_recorder *recorder,
                                                       const char *reason)
{
    return finish(recorder, reason ? reason : "");
}

void gpuscope_recorder_free(gpuscope_recorder *recorder)
{
    if (!recorder)
        return;
    if (!recorder->is_finished)
        finish(recorder,
               recorder->failure.status ? NULL : "the recorder was freed before it was finished");
    destroy(recorder);
}

gpuscope_record_status gpuscope_recorder_error(gpuscope_recorder *recorder,
                                               gpuscope_record_error *error)
{
    gpuscope_record_error latest = {0};

    if (recorder) {
        lock_take(&recorder->lock);
        latest = recorder->failure.status ? recorder->failure : recorder->refusal;
        lock_release(&recorder->lock);
    }
    if (error)
        *error = latest;
    return latest.status;
}

unsigned gpuscope_recorder_mirrors(const gpuscope_recorder *recorder)
{
    return recorder ? recorder->mirrors.found : 0;
}

uint64_t gpuscope_recorder_now(const gpuscope_recorder *recorder)
{
    return recorder ? trace_now_ns(recorder) : 0;
}

gpuscope_record_status gpuscope_recorder_time_of(gpuscope_recorder *recorder, uint64_t monotonic_ns,
                                                 uint64_t *trace_ns)
{
    bool is_known = recorder && monotonic_ns >= recorder->opened_ns;

    if (trace_ns)
        *trace_ns = is_known ? monotonic_ns - recorder->opened_ns : 0;
    if (is_known || !recorder)
        return GPUSCOPE_RECORD_OK;
    lock_take(&recorder->lock);
    return gsr_event_leave(recorder, NO_EVIDENCE, "time", "it is from before the opening");
}
