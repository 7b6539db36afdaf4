/* libgpuscope_record: records one training update or inference call as a run trace.
 *
 *     gpuscope_run *run = gpuscope_run_new(GPUSCOPE_TRAIN, "train_step", 10, "cpu");
 *     for (uint64_t call = 1; call <= 100; call++) {
 *         gpuscope_recorder *recorder;   // NULL unless call is 10
 *         gpuscope_recorder_open_if(run, call, "step.jsonl", &recorder, &error);
 *         gpuscope_span step = gpuscope_span_begin_measured(recorder, "update");
 *         ...
 *         gpuscope_span_end(recorder, step);
 *         gpuscope_recorder_finish(recorder);
 *         gpuscope_recorder_free(recorder);
 *     }
 *     gpuscope_run_free(run);
 *
 * - With a NULL recorder every call does nothing, reads no argument and succeeds.
 * - Any thread may call a recorder, until it is freed. A child of fork() must leave it alone.
 * - Strings and arrays are copied during the call. Text is UTF-8.
 * - Events wait in memory: only open, flush, finish and free format or write.
 * - Zero a struct, then set what you know. Later versions only append members, for which zero
 *   keeps the old meaning. The inline functions pass the size that you compiled with; bindings
 *   from other languages call the `_sized` ones.
 * - The library starts no thread, installs no signal handler, and never prints or exits. */
#ifndef GPUSCOPE_RECORD_H
#define GPUSCOPE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GPUSCOPE_RECORD_API __attribute__((visibility("default")))

/* ---- Errors ---- */

typedef enum gpuscope_record_status {
    GPUSCOPE_RECORD_OK = 0,
    /* Refusals: nothing was recorded, and the recorder goes on. */
    GPUSCOPE_RECORD_INVALID = 1,      /* an argument is at fault */
    GPUSCOPE_RECORD_OUT_OF_ORDER = 2, /* the call is not allowed at this point */
    /* Failures: the recorder stays failed, and can never finish as complete. */
    GPUSCOPE_RECORD_NO_MEMORY = 3,
    GPUSCOPE_RECORD_WRITE_FAILED = 4
} gpuscope_record_status;

/* This struct never grows. */
typedef struct gpuscope_record_error {
    gpuscope_record_status status;
    int system_error; /* an errno value, or 0 */
    char message[504];
} gpuscope_record_error;

/* ---- The run description ----
 * It says what will be recorded and selects the call. Set it up on one thread; after that any may
 * read it. It remembers its first refused setter and then cannot be opened, so checking the open
 * is enough. */

typedef struct gpuscope_run gpuscope_run;

typedef enum gpuscope_phase { GPUSCOPE_TRAIN = 0, GPUSCOPE_INFER = 1 } gpuscope_phase;

/* A claim about what the caller does: the library never synchronizes a device. */
typedef enum gpuscope_sync {
    GPUSCOPE_SYNC_NONE = 0,
    GPUSCOPE_SYNC_MEASURED_REGION = 1, /* at both ends of the measured span */
    GPUSCOPE_SYNC_EVERY_SPAN = 2
} gpuscope_sync;

typedef enum gpuscope_scope {
    GPUSCOPE_SCOPE_UNKNOWN = 0,
    GPUSCOPE_SCOPE_PROFILED_WORK = 1,        /* recording changed the work */
    GPUSCOPE_SCOPE_PRODUCTION_EQUIVALENT = 2 /* needed to compare timings */
} gpuscope_scope;

typedef enum gpuscope_evidence {
    GPUSCOPE_EVIDENCE_OPERATIONS = 0,
    GPUSCOPE_EVIDENCE_ACTIVATIONS = 1,
    GPUSCOPE_EVIDENCE_TENSORS = 2,
    GPUSCOPE_EVIDENCE_GRADIENTS = 3,
    GPUSCOPE_EVIDENCE_LOGICAL_MEMORY = 4,
    GPUSCOPE_EVIDENCE_PHYSICAL_MEMORY = 5,
    GPUSCOPE_EVIDENCE_DEVICE_TIMING = 6
} gpuscope_evidence;

typedef enum gpuscope_coverage {
    GPUSCOPE_COVERAGE_NONE = 0,
    GPUSCOPE_COVERAGE_PARTIAL = 1,
    GPUSCOPE_COVERAGE_COMPLETE = 2
} gpuscope_coverage;

/* Whether a required span launches GPU work. Say so of every label, or of none; with none, all
 * are expected to. */
typedef enum gpuscope_label_use {
    GPUSCOPE_LABEL_UNCLASSIFIED = 0,
    GPUSCOPE_LABEL_GPU = 1,
    GPUSCOPE_LABEL_CPU_ONLY = 2
} gpuscope_label_use;

typedef enum gpuscope_expectation {
    GPUSCOPE_FAMILY_ACTIVE = 0,          /* at least `min_present` members have a gradient */
    GPUSCOPE_FAMILY_INACTIVE = 1,        /* none has, not even a zero one; `min_present` is 0 */
    GPUSCOPE_FAMILY_DATA_CONDITIONAL = 2 /* none has, or at least `min_present` */
} gpuscope_expectation;

typedef enum gpuscope_mirror {
    GPUSCOPE_MIRROR_NVTX = 1,
    GPUSCOPE_MIRROR_ROCTX = 2
} gpuscope_mirror;

/* What must be equal for two runs to be compared. */
typedef struct gpuscope_comparison_identity {
    const char *implementation_id; /* optional */
    const char *workload_id, *model_id, *config_id, *data_id, *seed_policy;
    uint64_t physical_batch, accumulation_steps; /* at least 1 */
    const char *precision, *device_state;
    const char *pair_id; /* optional */
} gpuscope_comparison_identity;

/* Describes call number `step`, counted from 1, of `entrypoint` on a device such as "cpu" or
 * "cuda:0". NULL only if memory is short, which the other functions accept and open reports. */
GPUSCOPE_RECORD_API gpuscope_run *gpuscope_run_new(gpuscope_phase phase, const char *entrypoint,
                                                   uint64_t step, const char *device);
GPUSCOPE_RECORD_API void gpuscope_run_free(gpuscope_run *run);

/* The default is "<entrypoint>/update-<step>" or "<entrypoint>/inference-<step>". */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_correlation_id(gpuscope_run *run,
                                                                           const char *id);
/* Below `step`; the default is one below. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_warmup_steps(gpuscope_run *run,
                                                                         uint64_t steps);
/* A later value for the same key replaces the earlier. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_tag(gpuscope_run *run, const char *key,
                                                                const char *value);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_candle_version(gpuscope_run *run,
                                                                           const char *version);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_sync(gpuscope_run *run,
                                                                 gpuscope_sync sync);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_scope(gpuscope_run *run,
                                                                  gpuscope_scope scope);
/* If an event of a sort declared complete is refused, the capture finishes as failed. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_coverage(gpuscope_run *run,
                                                                     gpuscope_evidence evidence,
                                                                     gpuscope_coverage coverage);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_comparison_identity_sized(
    gpuscope_run *run, const gpuscope_comparison_identity *identity, size_t size);

/* Promises exactly one span with this name. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_require_label(gpuscope_run *run,
                                                                      const char *label,
                                                                      gpuscope_label_use use);

/* The gradient plan: parameters, in any order, and the rule of each one's family. It becomes the
 * gradient contract, and sets the coverage of gradients to complete. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_plan_gradient(gpuscope_run *run,
                                                                      const char *root,
                                                                      const char *key,
                                                                      const char *family);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_plan_family(
    gpuscope_run *run, const char *family, gpuscope_expectation expectation, uint64_t min_present);

/* Also opens a range for each span begun, through those of the gpuscope_mirror bits that are
 * present at run time. The default is 0. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_mirrors(gpuscope_run *run,
                                                                    unsigned mirrors);
/* Memory that open makes ready for events, so that recording them allocates none. The default,
 * 1 MiB, holds about 20,000 spans. More is taken when it is needed. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_set_reserve(gpuscope_run *run,
                                                                    size_t bytes);

/* What open would say of the description. `error` may be NULL, here and below. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_run_check(const gpuscope_run *run,
                                                              gpuscope_record_error *error);

/* Whether call number `call` is the one to record. */
GPUSCOPE_RECORD_API bool gpuscope_run_selects(const gpuscope_run *run, uint64_t call);

/* What identifies the capture. Strings last until they are set again or the run is freed, and
 * are "" where they were refused. */
GPUSCOPE_RECORD_API const char *gpuscope_run_entrypoint(const gpuscope_run *run);
GPUSCOPE_RECORD_API const char *gpuscope_run_correlation_id(const gpuscope_run *run);
GPUSCOPE_RECORD_API const char *gpuscope_run_device(const gpuscope_run *run);
GPUSCOPE_RECORD_API gpuscope_phase gpuscope_run_phase(const gpuscope_run *run);
GPUSCOPE_RECORD_API uint64_t gpuscope_run_step(const gpuscope_run *run);

/* ---- The recorder ---- */

typedef struct gpuscope_recorder gpuscope_recorder;

/* Creates the folders above `path`, empties the file, and writes the description and the root
 * span. On failure `*recorder` is NULL. The run may be freed afterwards. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_recorder_open(const gpuscope_run *run,
                                                                  const char *path,
                                                                  gpuscope_recorder **recorder,
                                                                  gpuscope_record_error *error);

/* The same if the run selects `call`; otherwise it gives NULL and does no I/O. A refused setter,
 * or a step of 0, is reported on every call. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_recorder_open_if(const gpuscope_run *run,
                                                                     uint64_t call,
                                                                     const char *path,
                                                                     gpuscope_recorder **recorder,
                                                                     gpuscope_record_error *error);

/* Writes the events so far, so that they survive a crash of the program. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_recorder_flush(gpuscope_recorder *recorder);

/* Ends the root span, and the trace as complete. Refused while any other span is open. Only
 * GPUSCOPE_RECORD_OK means that the file holds a complete capture. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_recorder_finish(gpuscope_recorder *recorder);

/* Ends the trace as failed. Open spans stay open in it. */
GPUSCOPE_RECORD_API gpuscope_record_status
gpuscope_recorder_finish_failed(gpuscope_recorder *recorder, const char *reason);

/* A trace that was not finished is ended as failed. */
GPUSCOPE_RECORD_API void gpuscope_recorder_free(gpuscope_recorder *recorder);

/* The failure, if there was one; else the latest refusal on any thread; else OK. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_recorder_error(gpuscope_recorder *recorder,
                                                                   gpuscope_record_error *error);

/* The mirrors that were asked for and found. */
GPUSCOPE_RECORD_API unsigned gpuscope_recorder_mirrors(const gpuscope_recorder *recorder);

/* Trace time: nanoseconds since opening. */
GPUSCOPE_RECORD_API uint64_t gpuscope_recorder_now(const gpuscope_recorder *recorder);

/* Turns a reading of CLOCK_MONOTONIC into trace time. Refuses one from before the opening. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_recorder_time_of(gpuscope_recorder *recorder,
                                                                     uint64_t monotonic_ns,
                                                                     uint64_t *trace_ns);

/* ---- Spans ----
 * A span's parent is the innermost span open on the same thread, or else the root. A span ends on
 * the thread that began it, and after all its children. */

/* Span N is "sN" in the file. 0 is no span: the recorder was NULL, or the call did not succeed. */
typedef uint64_t gpuscope_span;
#define GPUSCOPE_ROOT_SPAN 1u

typedef enum gpuscope_span_kind {
    GPUSCOPE_SPAN_FUNCTION = 0,
    GPUSCOPE_SPAN_OP = 1,
    GPUSCOPE_SPAN_MODULE = 2
} gpuscope_span_kind;

typedef enum gpuscope_step {
    GPUSCOPE_STEP_FORWARD = 1,
    GPUSCOPE_STEP_BACKWARD = 2,
    GPUSCOPE_STEP_OPTIMIZER = 3
} gpuscope_step;

GPUSCOPE_RECORD_API gpuscope_span gpuscope_span_begin(gpuscope_recorder *recorder, const char *name,
                                                      gpuscope_span_kind kind);
GPUSCOPE_RECORD_API gpuscope_span gpuscope_span_begin_step(gpuscope_recorder *recorder,
                                                           const char *name, gpuscope_step step,
                                                           gpuscope_span_kind kind);
/* The region whose duration is the run's headline time. A trace needs exactly one. */
GPUSCOPE_RECORD_API gpuscope_span gpuscope_span_begin_measured(gpuscope_recorder *recorder,
                                                               const char *name);
/* For a worker: the parent is an open span of any thread, which cannot end before this one. */
GPUSCOPE_RECORD_API gpuscope_span gpuscope_span_begin_under(gpuscope_recorder *recorder,
                                                            gpuscope_span parent, const char *name,
                                                            gpuscope_span_kind kind);
/* Ending span 0 does nothing. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_span_end(gpuscope_recorder *recorder,
                                                             gpuscope_span span);
/* Adds work that has already ended, under the root. It is not mirrored. */
GPUSCOPE_RECORD_API gpuscope_span gpuscope_span_add_completed(gpuscope_recorder *recorder,
                                                              const char *name,
                                                              gpuscope_span_kind kind,
                                                              uint64_t start_ns,
                                                              uint64_t duration_ns);
/* The innermost span open on this thread, or else the root. */
GPUSCOPE_RECORD_API gpuscope_span gpuscope_span_current(gpuscope_recorder *recorder);
/* 0 unless the span has ended. */
GPUSCOPE_RECORD_API uint64_t gpuscope_span_duration_ns(gpuscope_recorder *recorder,
                                                       gpuscope_span span);

/* ---- Events ----
 * A `device` of NULL is the run's. A shape of rank 0 is a scalar. The dtypes with a known size
 * are f64 f32 f16 bf16 f8, i64 to i8, u64 to u8, and bool. */

typedef enum gpuscope_category {
    GPUSCOPE_CATEGORY_OTHER = 0,
    GPUSCOPE_CATEGORY_PARAMETER = 1,
    GPUSCOPE_CATEGORY_ACTIVATION = 2,
    GPUSCOPE_CATEGORY_GRADIENT = 3,
    GPUSCOPE_CATEGORY_OPTIMIZER = 4,
    /* Gradient within a backward step, optimizer within an optimizer step, else activation. */
    GPUSCOPE_CATEGORY_BY_STEP = 5
} gpuscope_category;

/* It must lie within its span. Shape, dtype and device are those of the output. */
typedef struct gpuscope_op {
    const char *name;
    const char *const *inputs; /* tensor ids */
    size_t input_count;
    const char *output; /* optional */
    const uint64_t *shape;
    size_t rank;
    const char *dtype, *device;
    uint64_t start_ns; /* 0: it has just ended */
    uint64_t duration_ns;
    uint64_t output_dense_bytes; /* 0: from the shape and dtype */
    uint64_t input_dense_bytes;
} gpuscope_op;

/* One description serves the tensor, its memory and its statistics. */
typedef struct gpuscope_tensor {
    const char *id;
    const char *label;      /* optional */
    const char *storage_id; /* NULL: the same as `id`. Views of one buffer share it */
    const uint64_t *shape;
    size_t rank;
    const char *dtype, *device;
    gpuscope_category category;
    bool requires_grad;
    uint64_t dense_bytes; /* 0: from the shape and dtype */
} gpuscope_tensor;

typedef enum gpuscope_memory_action {
    GPUSCOPE_MEMORY_ALLOC = 0,
    GPUSCOPE_MEMORY_FREE = 1
} gpuscope_memory_action;

typedef struct gpuscope_memory {
    gpuscope_memory_action action;
    uint64_t bytes;        /* of the real backing storage */
    const char *op_name;   /* optional */
    uint64_t timestamp_ns; /* within the span; 0: now */
} gpuscope_memory;

/* At least one figure; NULL is not measured. */
typedef struct gpuscope_device_memory {
    const char *device;
    const uint64_t *used_bytes, *free_bytes, *reserved_bytes, *capacity_bytes;
    uint64_t timestamp_ns; /* 0: now */
} gpuscope_device_memory;

/* Time on a device's own clock, which is never compared with trace time. */
typedef struct gpuscope_device_interval {
    const char *device, *stream_id, *clock_id;
    const char *backend; /* what measured it, such as "cuda_event" */
    uint64_t start_ns, duration_ns;
} gpuscope_device_interval;

/* For statistics that were worked out elsewhere, such as on a GPU. */
typedef struct gpuscope_stats {
    uint64_t non_finite;
    double rms, abs_max, mean; /* one that is not finite is written as 0 */
} gpuscope_stats;

typedef enum gpuscope_gradient_state {
    GPUSCOPE_GRADIENT_PRESENT = 0, /* the norm is finite and above 0; for the others it is 0.0 */
    GPUSCOPE_GRADIENT_MISSING = 1,
    GPUSCOPE_GRADIENT_ZERO = 2,
    GPUSCOPE_GRADIENT_NON_FINITE = 3
} gpuscope_gradient_state;

/* Densely packed host memory, of any dtype with a known size but f8. */
typedef struct gpuscope_buffer {
    const void *data;
    uint64_t elements;
    const char *dtype;
} gpuscope_buffer;

/* Fills in the zeroed `gradient` and returns true, or returns false if the parameter has none.
 * The data is read before the next call. */
typedef bool gpuscope_gradient_fn(void *arg, const char *root, const char *key,
                                  gpuscope_buffer *gradient);

GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_op_sized(gpuscope_recorder *recorder,
                                                                    gpuscope_span span,
                                                                    const gpuscope_op *op,
                                                                    size_t size);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_tensor_sized(
    gpuscope_recorder *recorder, gpuscope_span span, const gpuscope_tensor *tensor, size_t size);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_memory_sized(
    gpuscope_recorder *recorder, gpuscope_span span, const gpuscope_tensor *tensor,
    size_t tensor_size, const gpuscope_memory *memory, size_t memory_size);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_device_memory_sized(
    gpuscope_recorder *recorder, const gpuscope_device_memory *sample, size_t size);
GPUSCOPE_RECORD_API gpuscope_record_status
gpuscope_record_device_interval_sized(gpuscope_recorder *recorder, gpuscope_span span,
                                      const gpuscope_device_interval *interval, size_t size);
GPUSCOPE_RECORD_API gpuscope_record_status
gpuscope_record_tensor_stats_sized(gpuscope_recorder *recorder, gpuscope_span span,
                                   const gpuscope_tensor *tensor, size_t size, const void *data);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_stats_sized(
    gpuscope_recorder *recorder, gpuscope_span span, const gpuscope_tensor *tensor,
    size_t tensor_size, const gpuscope_stats *stats, size_t stats_size);

/* A value such as the loss, as the statistics of one element. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_scalar(gpuscope_recorder *recorder,
                                                                  gpuscope_span span,
                                                                  const char *label, double value);

GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_gradient(gpuscope_recorder *recorder,
                                                                    const char *root,
                                                                    const char *key,
                                                                    gpuscope_gradient_state state,
                                                                    double norm);

/* Records the state and L2 norm of every gradient in the plan, sorted by root and key. Call it
 * once. It reads every element, so it belongs after the measured span. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_planned_gradients(
    gpuscope_recorder *recorder, gpuscope_gradient_fn *gradient_of, void *arg);

/* `to` is a child of `from` that has ended, and `duration_ns` is its duration, or 0 for that. */
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_call_edge(gpuscope_recorder *recorder,
                                                                     gpuscope_span from,
                                                                     gpuscope_span to,
                                                                     uint64_t duration_ns);
GPUSCOPE_RECORD_API gpuscope_record_status gpuscope_record_data_edge(gpuscope_recorder *recorder,
                                                                     const char *from_tensor,
                                                                     const char *to_tensor);

static inline gpuscope_record_status
gpuscope_run_set_comparison_identity(gpuscope_run *run,
                                     const gpuscope_comparison_identity *identity)
{
    return gpuscope_run_set_comparison_identity_sized(run, identity, sizeof *identity);
}

/* Neither an op nor a tensor implies a memory event. */
static inline gpuscope_record_status gpuscope_record_op(gpuscope_recorder *recorder,
                                                        gpuscope_span span, const gpuscope_op *op)
{
    return gpuscope_record_op_sized(recorder, span, op, sizeof *op);
}

static inline gpuscope_record_status gpuscope_record_tensor(gpuscope_recorder *recorder,
                                                            gpuscope_span span,
                                                            const gpuscope_tensor *tensor)
{
    return gpuscope_record_tensor_sized(recorder, span, tensor, sizeof *tensor);
}

static inline gpuscope_record_status gpuscope_record_memory(gpuscope_recorder *recorder,
                                                            gpuscope_span span,
                                                            const gpuscope_tensor *tensor,
                                                            const gpuscope_memory *memory)
{
    return gpuscope_record_memory_sized(recorder, span, tensor, sizeof *tensor, memory,
                                        sizeof *memory);
}

static inline gpuscope_record_status
gpuscope_record_device_memory(gpuscope_recorder *recorder, const gpuscope_device_memory *sample)
{
    return gpuscope_record_device_memory_sized(recorder, sample, sizeof *sample);
}

static inline gpuscope_record_status
gpuscope_record_device_interval(gpuscope_recorder *recorder, gpuscope_span span,
                                const gpuscope_device_interval *interval)
{
    return gpuscope_record_device_interval_sized(recorder, span, interval, sizeof *interval);
}

/* Reduces `data`, the tensor's elements in host memory, and records the result under the tensor's
 * label. It reads every element, so it belongs after the measured span. */
static inline gpuscope_record_status gpuscope_record_tensor_stats(gpuscope_recorder *recorder,
                                                                  gpuscope_span span,
                                                                  const gpuscope_tensor *tensor,
                                                                  const void *data)
{
    return gpuscope_record_tensor_stats_sized(recorder, span, tensor, sizeof *tensor, data);
}

static inline gpuscope_record_status gpuscope_record_stats(gpuscope_recorder *recorder,
                                                           gpuscope_span span,
                                                           const gpuscope_tensor *tensor,
                                                           const gpuscope_stats *stats)
{
    return gpuscope_record_stats_sized(recorder, span, tensor, sizeof *tensor, stats,
                                       sizeof *stats);
}

#ifdef __cplusplus
}

namespace gpuscope
{

/* A span that ends with its scope. It converts to the handle that the C functions take. */
class span
{
  public:
    span(gpuscope_recorder *recorder, const char *name,
         gpuscope_span_kind kind = GPUSCOPE_SPAN_FUNCTION) noexcept
        : recorder_(recorder), handle_(gpuscope_span_begin(recorder, name, kind))
    {
    }

    span(gpuscope_recorder *recorder, const char *name, gpuscope_step step,
         gpuscope_span_kind kind = GPUSCOPE_SPAN_FUNCTION) noexcept
        : recorder_(recorder), handle_(gpuscope_span_begin_step(recorder, name, step, kind))
    {
    }

    static span measured(gpuscope_recorder *recorder, const char *name) noexcept
    {
        return span(gpuscope_span_begin_measured(recorder, name), recorder);
    }

    static span under(gpuscope_recorder *recorder, gpuscope_span parent, const char *name,
                      gpuscope_span_kind kind = GPUSCOPE_SPAN_FUNCTION) noexcept
    {
        return span(gpuscope_span_begin_under(recorder, parent, name, kind), recorder);
    }

    span(span &&other) noexcept : recorder_(other.recorder_), handle_(other.handle_)
    {
        other.recorder_ = nullptr;
    }

    span(const span &) = delete;
    span &operator=(const span &) = delete;

    ~span()
    {
        end();
    }

    /* Ends it early. The handle stays usable. */
    gpuscope_record_status end() noexcept
    {
        gpuscope_record_status status = gpuscope_span_end(recorder_, handle_);

        if (status != GPUSCOPE_RECORD_OUT_OF_ORDER)
            recorder_ = nullptr;
        return status;
    }

    operator gpuscope_span() const noexcept
    {
        return handle_;
    }

  private:
    span(gpuscope_span handle, gpuscope_recorder *recorder) noexcept
        : recorder_(recorder), handle_(handle)
    {
    }

    gpuscope_recorder *recorder_;
    gpuscope_span handle_;
};

} // namespace gpuscope
#endif

#endif
