/* Beginning and ending spans. The clock is read under the lock, so that a child on any thread
 * lies within its parent; and last in a beginning, so that our own work stays outside. */
#include <stdlib.h>

#include "record/recorder.h"

static inline uintptr_t thread_id(void)
{
#if defined __aarch64__ || (defined __x86_64__ && (__GNUC__ >= 11 || __clang_major__ >= 14))
    return (uintptr_t)__builtin_thread_pointer();
#else
    return (uintptr_t)pthread_self();
#endif
}

static inline struct busy_thread *this_thread(const gpuscope_recorder *recorder)
{
    uintptr_t self = thread_id();

    for (size_t i = 0; i < recorder->thread_count; i++)
        if (recorder->threads[i].id == self)
            return &recorder->threads[i];
    return NULL;
}

static inline bool has_room_for_thread(gpuscope_recorder *recorder)
{
    if (recorder->thread_count < recorder->thread_capacity)
        return true;
    size_t capacity = recorder->thread_capacity * 2 + 16;
    struct busy_thread *threads = realloc(recorder->threads, capacity * sizeof *threads);

    if (!threads)
        return false;
    recorder->threads = threads;
    recorder->thread_capacity = capacity;
    return true;
}

static uint32_t refused(gpuscope_recorder *recorder, gpuscope_record_status status,
                        const char *fault)
{
    gsr_refuse(recorder, status, "span", fault);
    return 0;
}

/* Logs the start and gives the span its number, or 0. The caller fills in its row. */
__attribute__((always_inline)) static inline uint32_t add(gpuscope_recorder *recorder,
                                                          const char *name, gpuscope_span_kind kind)
{
    struct span_table *spans = &recorder->spans;

    if (!name)
        return refused(recorder, GPUSCOPE_RECORD_INVALID, "its name is NULL");
    if ((unsigned)kind > GPUSCOPE_SPAN_MODULE)
        return refused(recorder, GPUSCOPE_RECORD_INVALID, "its kind is not a gpuscope_span_kind");
    if ((spans->last + 1 == spans->capacity && !gsr_span_table_grow(spans)) ||
        !has_room_for_thread(recorder) || !log_span_start(&recorder->log, name)) {
        gsr_no_memory(recorder);
        return 0;
    }
    return ++spans->last;
}

struct beginning {
    const char *name;
    gpuscope_span_kind kind;
    enum role role;
    unsigned step;
    const gpuscope_span *parent; /* NULL: the thread's innermost */
};

/* Inlined into each way to begin, which drops the checks that it does not need. */
__attribute__((always_inline)) static inline uint32_t begin_locked(gpuscope_recorder *recorder,
                                                                   const struct beginning *wanted)
{
    if (recorder_state(recorder))
        return 0;
    const struct span_row *given = wanted->parent ? recorder_span(recorder, *wanted->parent) : NULL;

    if (wanted->parent && (!given || !given->is_open))
        return refused(recorder, GPUSCOPE_RECORD_INVALID, "its parent is not an open span");
    if (wanted->role == ROLE_STEP &&
        (wanted->step < GPUSCOPE_STEP_FORWARD || wanted->step > GPUSCOPE_STEP_OPTIMIZER))
        return refused(recorder, GPUSCOPE_RECORD_INVALID, "its step is not a gpuscope_step");
    if (wanted->role == ROLE_MEASURED && recorder->has_measured_span)
        return refused(recorder, GPUSCOPE_RECORD_OUT_OF_ORDER,
                       "the trace already has its measured span");
    uint32_t span = add(recorder, wanted->name, wanted->kind);

    if (!span)
        return 0;
    struct busy_thread *thread = this_thread(recorder);

    if (!thread) {
        thread = &recorder->threads[recorder->thread_count++];
        *thread = (struct busy_thread){thread_id(), 0};
    }
    uint32_t parent = wanted->parent      ? (uint32_t)(*wanted->parent)
                      : thread->innermost ? thread->innermost
                                          : GPUSCOPE_ROOT_SPAN;
    struct span_row *row = span_at(&recorder->spans, span);
    struct span_row *above = span_at(&recorder->spans, parent);

    *row = (struct span_row){.parent = parent,
                             .below = thread->innermost,
                             .kind = (uint8_t)wanted->kind,
                             .step = wanted->step ? (uint8_t)wanted->step : above->step,
                             .role = (uint8_t)wanted->role,
                             .is_open = true};
    above->open_children++;
    thread->innermost = span;
    recorder->has_measured_span |= wanted->role == ROLE_MEASURED;
    for (size_t i = 0; i < recorder->mirrors.count; i++)
        recorder->mirrors.items[i].push(wanted->name);
    row->start_ns = trace_now_ns(recorder);
    return span;
}

__attribute__((always_inline)) static inline gpuscope_span begin(gpuscope_recorder *recorder,
                                                                 struct beginning beginning)
{
    if (!recorder)
        return 0;
    lock_take(&recorder->lock);
    uint32_t span = begin_locked(recorder, &beginning);

    lock_release(&recorder->lock);
    return span;
}

gpuscope_span gpuscope_span_begin(gpuscope_recorder *recorder, const char *name,
                                  gpuscope_span_kind kind)
{
    return begin(recorder, (struct beginning){.name = name, .kind = kind});
}

gpuscope_span gpuscope_span_begin_step(gpuscope_recorder *recorder, const char *name,
                                       gpuscope_step step, gpuscope_span_kind kind)
{
    return begin(recorder,
                 (struct beginning){.name = name, .kind = kind, .role = ROLE_STEP, .step = step});
}

gpuscope_span gpuscope_span_begin_measured(gpuscope_recorder *recorder, const char *name)
{
    return begin(recorder, (struct beginning){.name = name, .role = ROLE_MEASURED});
}

gpuscope_span gpuscope_span_begin_under(gpuscope_recorder *recorder, gpuscope_span parent,
                                        const char *name, gpuscope_span_kind kind)
{
    return begin(recorder, (struct beginning){.name = name, .kind = kind, .parent = &parent});
}

/* A span leaves its thread even after a failure, so that the mirrored ranges stay balanced. */
static gpuscope_record_status end_locked(gpuscope_recorder *recorder, gpuscope_span span)
{
    uint64_t now_ns = trace_now_ns(recorder);
    struct busy_thread *thread = this_thread(recorder);
    struct span_row *row = recorder_span(recorder, span);
    const char *fault = NULL;

    if (!row)
        return gsr_refuse(recorder, GPUSCOPE_RECORD_INVALID, "span end", UNKNOWN_SPAN);
    if (!row->is_open)
        fault = "the span has already ended";
    else if (span == GPUSCOPE_ROOT_SPAN)
        fault = "the root ends when the trace is finished";
    else if (!thread || thread->innermost != span)
        fault = "the span is not the innermost one open on this thread";
    else if (row->open_children > 0)
        fault = "a child of the span is still open on another thread";
    if (fault)
        return gsr_refuse(recorder, GPUSCOPE_RECORD_OUT_OF_ORDER, "span end", fault);
    span_at(&recorder->spans, row->parent)->open_children--;
    thread->innermost = row->below;
    if (!row->below)
        *thread = recorder->threads[--recorder->thread_count];
    row->end_ns = now_ns;
    row->is_open = false;
    for (size_t i = recorder->mirrors.count; i > 0; i--)
        recorder->mirrors.items[i - 1].pop();
    if (recorder->is_finished || recorder->failure.status)
        return recorder->failure.status;
    return log_span_end(&recorder->log, (uint32_t)span) ? GPUSCOPE_RECORD_OK
                                                        : gsr_no_memory(recorder);
}

gpuscope_record_status gpuscope_span_end(gpuscope_recorder *recorder, gpuscope_span span)
{
    if (!recorder || !span)
        return GPUSCOPE_RECORD_OK;
    lock_take(&recorder->lock);
    gpuscope_record_status status = end_locked(recorder, span);

    lock_release(&recorder->lock);
    return status;
}

gpuscope_span gpuscope_span_add_completed(gpuscope_recorder *recorder, const char *name,
                                          gpuscope_span_kind kind, uint64_t start_ns,
                                          uint64_t duration_ns)
{
    if (!recorder || gsr_event_enter(recorder))
        return 0;
    uint64_t now_ns = trace_now_ns(recorder);
    uint32_t span;

    if (duration_ns == 0)
        span = refused(recorder, GPUSCOPE_RECORD_INVALID, "its duration is 0");
    else if (start_ns > now_ns || duration_ns > now_ns - start_ns)
        span = refused(recorder, GPUSCOPE_RECORD_INVALID, "it ends in the future");
    else
        span = add(recorder, name, kind);
    if (span) {
        *span_at(&recorder->spans, span) = (struct span_row){.start_ns = start_ns,
                                                             .end_ns = start_ns + duration_ns,
                                                             .parent = GPUSCOPE_ROOT_SPAN,
                                                             .kind = (uint8_t)kind};
        if (!log_span_end(&recorder->log, span)) {
            gsr_no_memory(recorder);
            span = 0;
        }
    }
    lock_release(&recorder->lock);
    return span;
}

gpuscope_span gpuscope_span_current(gpuscope_recorder *recorder)
{
    if (!recorder)
        return 0;
    lock_take(&recorder->lock);
    const struct busy_thread *thread = this_thread(recorder);
    gpuscope_span span = thread ? thread->innermost : GPUSCOPE_ROOT_SPAN;

    lock_release(&recorder->lock);
    return span;
}

uint64_t gpuscope_span_duration_ns(gpuscope_recorder *recorder, gpuscope_span span)
{
    if (!recorder)
        return 0;
    lock_take(&recorder->lock);
    const struct span_row *row = recorder_span(recorder, span);
    uint64_t duration_ns = row && !row->is_open ? row->end_ns - row->start_ns : 0;

    lock_release(&recorder->lock);
    return duration_ns;
}
