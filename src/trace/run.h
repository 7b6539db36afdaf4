/* A run trace (candle-graph/trace/9 or /10), kept whole: it may break any rule of health.
 *
 * Events refer to texts by id; run_text() gives them. An optional text is NONE when absent.
 * U+0000 in a text is held as TEXT_NUL (base/utf8.h), so that every text is a C string; order
 * texts with run_compare(). Times and sizes use all 64 bits, and their sums saturate. */
#ifndef TRACE_RUN_H
#define TRACE_RUN_H

#include "base/order.h"
#include "base/strings.h"

/* Each enum's spellings are in the NULL-ended list beside it. Fields hold them as uint8_t. */
enum run_phase { RUN_TRAIN, RUN_INFER };
enum run_timing_mode { RUN_HOST_TIMED, RUN_DEVICE_SYNCHRONIZED };
enum run_scope { RUN_SCOPE_UNKNOWN, RUN_PROFILED_WORK, RUN_PRODUCTION_EQUIVALENT };
enum run_coverage { RUN_COVERS_NONE, RUN_COVERS_PART, RUN_COVERS_ALL };
enum run_expectation { RUN_ACTIVE, RUN_INACTIVE, RUN_DATA_CONDITIONAL };
enum run_span_kind { RUN_FUNCTION, RUN_OP, RUN_MODULE };
enum run_step { RUN_FORWARD, RUN_BACKWARD, RUN_OPTIMIZER, RUN_NO_STEP };
enum run_category {
    RUN_PARAMETER,
    RUN_ACTIVATION,
    RUN_GRADIENT,
    RUN_OPTIMIZER_STATE,
    RUN_OTHER,
    RUN_CATEGORIES
};
enum run_action { RUN_ALLOC, RUN_FREE };
enum run_state { RUN_PRESENT, RUN_MISSING, RUN_ZERO, RUN_NON_FINITE };
enum run_edge_kind { RUN_CALL, RUN_DATA };
enum run_outcome { RUN_COMPLETE, RUN_FAILED };
extern const char *const run_phases[],
    *const run_timing_modes[],
        *const run_scopes[], *const run_coverages[],
                                 *const run_expectations[],
                                     *const run_span_kinds[],
                                         *const run_steps[], *const run_categories[],
                                                                 *const run_actions[],
                                                                     *const run_states[],
                                                                         *const run_edge_kinds[],
                                                                             *const run_outcomes[];

/* A figure that may be absent. A zeroed one is. */
struct maybe {
    uint64_t value;
    bool is_set;
};

#define SOME(figure) ((struct maybe){(figure), true})

struct run_shape {
    const uint64_t *sizes;
    uint32_t rank;
};

struct run_labels {
    const char **items;
    uint32_t count;
};

struct run_expected_gradient {
    const char *root, *key, *family;
};

struct run_family {
    const char *family;
    uint8_t expectation;
    uint64_t min_present;
};

struct run_gradient_contract {
    const char *manifest_sha256;
    struct {
        struct run_expected_gradient *items;
        uint32_t count;
    } expected;
    struct {
        struct run_family *items;
        uint32_t count;
    } families;
};

struct run_contract {
    uint8_t measurement_scope;
    uint8_t operations, activations, tensors, gradients, logical_memory, physical_memory,
        device_timing;                                     /* enum run_coverage */
    const struct run_gradient_contract *gradient_contract; /* or NULL */
    struct run_labels required_labels, gpu_expected_labels, cpu_only_labels;
};

struct run_identity {
    const char *implementation_id, *pair_id; /* or NULL */
    const char *workload_id, *model_id, *config_id, *data_id, *seed_policy, *precision,
        *device_state;
    uint64_t physical_batch, accumulation_steps;
};

struct run_tag {
    const char *key, *value;
};

struct run_tags {
    struct run_tag *items; /* sorted by key, which is unique */
    uint32_t count;
};

struct run_provenance {
    const char *run_id, *correlation_id, *entrypoint, *timestamp, *device;
    uint8_t phase, timing_mode;
    bool is_region_synchronized;
    uint64_t capture_step, warmup_steps;
    struct run_contract contract;
    const struct run_identity *identity; /* or NULL */
    struct run_tags tags;
    const char *candle_version; /* or NULL */
};

struct run_span {
    uint32_t id, parent_id, name;
    uint8_t kind, step;
    bool is_measured, is_closed;
    uint64_t start_ns, duration_ns; /* an open span lasts 0 */
};

struct run_list {
    uint32_t first, count;
};

struct run_op {
    uint32_t span_id, name, output, shape, dtype, device;
    struct run_list inputs; /* of `run.inputs` */
    uint64_t timestamp_ns, duration_ns, input_dense_bytes;
    struct maybe output_dense_bytes; /* filled in from the shape where the dtype is known */
};

struct run_tensor {
    uint32_t span_id, tensor_id, label, shape, dtype, device;
    bool requires_grad;
    uint8_t category;
    struct maybe dense_bytes; /* likewise */
};

struct run_stats {
    uint32_t span_id, label, shape, dtype;
    uint64_t elements, non_finite;
    double rms, abs_max, mean;
};

struct run_memory {
    uint64_t timestamp_ns, bytes;
    uint32_t storage_id, tensor_id, span_id, op_name, device, shape, dtype;
    uint8_t action, category;
};

struct run_sample {
    uint64_t timestamp_ns;
    uint32_t device;
    struct maybe used_bytes, free_bytes, reserved_bytes, capacity_bytes;
};

struct run_interval {
    uint32_t span_id, device, stream_id, clock_id, backend;
    uint64_t start_ns, duration_ns; /* on the device's own clock */
};

struct run_gradient {
    uint32_t event_id, root, key;
    uint8_t state;
    double norm; /* NaN if absent */
};

struct run_edge {
    uint8_t kind;
    uint32_t from, to; /* span ids for a call, tensor ids for data */
    uint64_t host_duration_ns;
};

struct run_terminal {
    uint8_t outcome;
    uint64_t timestamp_ns;
    const char *reason; /* NULL unless it failed */
};

struct run_trace {
    unsigned version; /* 9 or 10 */
    struct run_provenance provenance;
    struct run_terminal terminal;
    bool is_salvaged; /* the file had no terminal, so the reader supplied a failed one */
    struct strings texts;
    VEC(struct run_shape) shapes;
    VEC(uint32_t) inputs;
    VEC(uint32_t) span_of_text; /* see run_find_span() */
    VEC(struct run_span) spans; /* sorted by id; the other events keep the file's order */
    VEC(struct run_op) ops;
    VEC(struct run_tensor) tensors;
    VEC(struct run_stats) stats;
    VEC(struct run_memory) memory;
    VEC(struct run_sample) samples;
    VEC(struct run_interval) intervals;
    VEC(struct run_gradient) gradients;
    VEC(struct run_edge) edges;
};

/* NULL for NONE. */
static inline const char *run_text(const struct run_trace *run, uint32_t id)
{
    return id == NONE ? NULL : run->texts.items[id].at;
}

/* The index of the span whose id is this text; NONE if there is none, and for NONE. */
static inline uint32_t run_find_span(const struct run_trace *run, uint32_t id)
{
    return id < run->span_of_text.count ? run->span_of_text.items[id] : NONE;
}

static inline uint64_t run_add(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t run_subtract(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static inline uint64_t run_span_end(const struct run_span *span)
{
    return run_add(span->start_ns, span->duration_ns);
}

/* strcmp(), as it would order the texts if U+0000 were a zero byte. */
int run_compare(const char *a, const char *b);

/* Without Unicode white space at either end. */
struct slice run_trim(struct slice text);
bool run_is_blank(const char *text);

/* Sorts items whose keys are indexes of `texts` by those texts, stably. The keys stay. */
void run_sort_by_text(struct arena *arena, const struct slice *texts, struct keyed *items,
                      size_t count);

/* The latest host time of any event but the terminal. */
uint64_t run_latest_ns(const struct run_trace *run);

/* For the reader, after the last event: sorts the spans and fills in dense bytes. */
void run_finish(struct arena *arena, struct run_trace *run);

#endif
