/* The recorder's state. `lock` guards all that changes, but for `output` and `spare`, which
 * `output_lock` guards; that one is taken first. So a flush holds no other thread up. */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include <pthread.h>
#include <time.h>

#include "record/lock.h"
#include "record/mirror.h"
#include "record/output.h"
#include "record/run.h"

/* For a refusal that leaves no claim of coverage false. */
#define NO_EVIDENCE ((gpuscope_evidence)EVIDENCE_SORTS)

/* A thread that has a span open. */
struct busy_thread {
    uintptr_t id;
    uint32_t innermost;
};

struct gpuscope_recorder {
    atomic_bool lock;
    uint64_t opened_ns; /* on CLOCK_MONOTONIC */
    bool is_finished, has_measured_span, has_recorded_plan;
    struct log log;
    struct busy_thread *threads;
    size_t thread_count, thread_capacity;
    struct mirrors mirrors;
    struct span_table spans;
    uint64_t gradient_events;

    char *path, *device;
    gpuscope_coverage coverage[EVIDENCE_SORTS];
    struct row *plan;
    size_t plan_count;

    gpuscope_record_error failure, refusal;
    gpuscope_record_error gap; /* the first refusal of a sort that was declared complete */

    pthread_mutex_t output_lock;
    struct log spare;
    struct output output;
};

static inline uint64_t monotonic_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t trace_now_ns(const gpuscope_recorder *recorder)
{
    return monotonic_ns() - recorder->opened_ns;
}

/* The rest need `lock` to be held. Each returns the status that it has noted. */

gpuscope_record_status gsr_refuse(gpuscope_recorder *recorder, gpuscope_record_status status,
                                  const char *what, const char *fault);
gpuscope_record_status gsr_no_memory(gpuscope_recorder *recorder);

/* Whether the recorder still takes events. */
static inline gpuscope_record_status recorder_state(gpuscope_recorder *recorder)
{
    if (recorder->failure.status || !recorder->is_finished)
        return recorder->failure.status;
    return gsr_refuse(recorder, GPUSCOPE_RECORD_OUT_OF_ORDER, "recorder",
                      "the trace is already finished");
}

/* NULL unless this recorder gave out the handle. */
static inline struct span_row *recorder_span(const gpuscope_recorder *recorder, gpuscope_span span)
{
    return span >= 1 && span <= recorder->spans.last ? span_at(&recorder->spans, (uint32_t)span)
                                                     : NULL;
}

/* An event is recorded between these two, which take and release `lock`. If `fault` is not NULL,
 * the event is refused for that reason; otherwise what was logged is committed. */
gpuscope_record_status gsr_event_enter(gpuscope_recorder *recorder);
gpuscope_record_status gsr_event_leave(gpuscope_recorder *recorder, gpuscope_evidence evidence,
                                       const char *what, const char *fault);

#define UNKNOWN_SPAN "its span is not one that this recorder began"
#define UNKNOWN_STRUCT "its description is NULL, or of a version that this library lacks"

#endif
