/* The evidence packet of a run: all that `import` writes, and all that the other commands read.
 *
 * Nothing here refers to a run trace's tables, so a stored packet can fill the same structs.
 * Absent text is NULL. Lists marked with a part are empty unless `parts` has it. */
#ifndef EVIDENCE_PACKET_H
#define EVIDENCE_PACKET_H

#include "evidence/nsight.h"
#include "trace/run.h"

enum packet_part {
    PACKET_NODES = 1,
    PACKET_EDGES = 2,    /* needs PACKET_NODES */
    PACKET_EVENTS = 4,   /* tensors, gradients and tensor statistics */
    PACKET_HEAVIEST = 8, /* the peaks of the heaviest spans */
    PACKET_STREAMS = 16,
    PACKET_MEMORY = 32,
    PACKET_OPERATIONS = 64, /* needs PACKET_STREAMS */
    PACKET_WHOLE = 127,
};

/* Weakest first. */
enum level { LEVEL_INVALID, LEVEL_UNAVAILABLE, LEVEL_PARTIAL, LEVEL_COMPLETE, LEVELS };

enum capability_kind {
    RUN_CAN_STRUCTURE,
    RUN_CAN_WALL_TIME,
    RUN_CAN_HOST_TIME,
    RUN_CAN_DEVICE_TIME,
    RUN_CAN_OPERATIONS,
    RUN_CAN_ACTIVATIONS,
    RUN_CAN_TENSORS,
    RUN_CAN_GRADIENTS,
    RUN_CAN_LOGICAL_MEMORY,
    RUN_CAN_PHYSICAL_MEMORY,
    RUN_CAN_GPU_CORRELATION,
    RUN_CAN_PROVENANCE_BINDING,
    CAPABILITIES,
};

struct capability {
    enum level level;
    const char *source, *reason; /* the source is "none" if it is unavailable */
};

enum packet_count {
    COUNT_SPANS,
    COUNT_CLOSED_SPANS,
    COUNT_ROOT_SPANS,
    COUNT_MEASURED_SPANS,
    COUNT_OPERATIONS,
    COUNT_TENSORS,
    COUNT_MEMORY_EVENTS,
    COUNT_SAMPLES,
    COUNT_INTERVALS,
    COUNT_GRADIENTS,
    COUNT_CALL_EDGES,
    COUNT_DATA_EDGES,
    COUNT_FORWARD_SPANS, /* these three follow enum run_step */
    COUNT_BACKWARD_SPANS,
    COUNT_OPTIMIZER_SPANS,
    PACKET_COUNTS,
};

struct packet_issue {
    bool is_error;
    const char *code, *message;
};

struct packet_health {
    bool is_valid, is_complete;
    uint32_t error_count; /* the other issues are warnings */
    VEC(struct packet_issue) issues;
    uint64_t coverage[PACKET_COUNTS];
};

struct packet_finding {
    const char *code, *summary, *source;
    enum capability_kind needs[3];
    uint32_t need_count;
    enum level qualification;
};

struct packet_fact {
    const char *code, *label, *source;
    const char *kind; /* of the value: duration_ns, bytes, count or text */
    const char *text; /* the value, unless it is a number */
    uint64_t number;
    enum capability_kind capability;
};

/* The intervals of one device clock: all of them, or those of one span. */
struct packet_busy {
    const char *span_id, *device, *clock_id;
    struct run_labels backends, streams; /* PACKET_STREAMS; only for a span */
    uint64_t interval_count, busy_ns;
};

struct packet_timings {
    const struct packet_busy *items;
    uint32_t count;
};

struct packet_timing {
    enum run_coverage device_coverage;
    VEC(struct packet_busy) spans, clocks;
};

enum packet_node_kind {
    PACKET_FUNCTION, /* these three follow enum run_span_kind */
    PACKET_OP,
    PACKET_MODULE,
    PACKET_ROOT,
    PACKET_TENSOR,
    PACKET_OTHER,
    PACKET_NODE_KINDS,
};

struct packet_node {
    const char *id, *parent_id, *name, *dtype, *device;
    enum packet_node_kind kind;
    uint64_t start_ns, self_ns, total_ns;
    struct packet_timings timings; /* only the device, the clock and the busy time count */
    struct run_shape shape;
    struct maybe allocated_bytes, peak_live_bytes, residual_bytes, dense_bytes;
};

struct packet_edge {
    enum run_edge_kind kind;
    const char *from, *to, *label;
    uint64_t host_duration_ns; /* of a call */
};

struct packet_tensor {
    const char *span_id, *tensor_id, *label, *dtype, *device;
    struct run_shape shape;
    bool requires_grad;
    enum run_category category;
    struct maybe dense_bytes;
};

struct packet_gradient {
    const char *root, *key;
    enum run_state state;
    double norm; /* NaN if absent */
};

struct packet_stats {
    const char *span_id, *label, *dtype;
    struct run_shape shape;
    uint64_t elements, non_finite;
    double rms, abs_max, mean;
};

struct packet_host_span {
    const char *id, *name;
    bool is_concurrent; /* outside the measured subtree */
    uint64_t self_ns, overlap_self_ns, full_ns, overlap_ns;
};

struct packet_device_span {
    const char *id, *name, *device, *clock_id;
    uint64_t busy_ns;
};

struct packet_heavy_span {
    const char *id, *name;
    uint64_t allocated_bytes;
    struct maybe peak_live_bytes; /* PACKET_HEAVIEST */
};

struct packet_graph {
    const char *entrypoint;
    uint64_t outer_wall_time_ns;
    VEC(struct packet_host_span) slowest_host;
    VEC(struct packet_device_span) slowest_device;
    VEC(struct packet_heavy_span) heaviest;
    uint64_t node_count;
    VEC(struct packet_node) nodes;         /* PACKET_NODES */
    VEC(struct packet_edge) edges;         /* PACKET_EDGES */
    VEC(struct packet_tensor) tensors;     /* PACKET_EVENTS */
    VEC(struct packet_gradient) gradients; /* PACKET_EVENTS */
};

struct packet_share {
    const char *device;
    uint64_t bytes;
};

struct packet_point {
    uint64_t timestamp_ns, live_bytes;
    const struct packet_share *devices; /* by name */
    uint32_t device_count;
    unsigned live_categories; /* a bit for each that has a storage, if only of 0 bytes */
    uint64_t category_bytes[RUN_CATEGORIES];
};

struct packet_lifetime {
    const char *device, *storage_id, *span_id, *op_name, *dtype;
    struct run_labels tensor_ids;
    struct run_shape shape;
    enum run_category category;
    uint64_t bytes, start_ns;
    struct maybe end_ns;
};

struct packet_lifetimes {
    struct packet_lifetime *items;
    uint32_t count, capacity;
};

struct packet_totals {
    const char *device; /* NULL for all together */
    uint64_t allocation_count, free_count, allocated_bytes;
    struct maybe peak_live_bytes, peak_timestamp_ns;
};

struct packet_logical {
    struct packet_totals totals;
    VEC(struct packet_totals) devices;
    /* PACKET_MEMORY. The peak counts only if the totals have one. */
    struct packet_point peak;
    struct packet_lifetimes live_at_peak, lifetimes;
    VEC(struct packet_point) timeline;
};

enum packet_gauge { GAUGE_USED, GAUGE_FREE, GAUGE_RESERVED, GAUGE_CAPACITY, GAUGES };

struct packet_sample {
    uint64_t timestamp_ns;
    const char *device;
    struct maybe bytes[GAUGES];
};

struct packet_sampled_device {
    const char *device;
    uint64_t sample_count, gauge_counts[GAUGES];
    /* The least free and the most of the others, and when each was first seen. */
    struct maybe extreme_bytes[GAUGES], extreme_ns[GAUGES];
};

struct packet_physical { /* PACKET_MEMORY */
    VEC(struct packet_sample) timeline;
    VEC(struct packet_sampled_device) devices;
};

__extension__ typedef unsigned __int128 wide_count;

static inline uint64_t wide_saturated(wide_count value)
{
    return value > UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

/* An op that yields an activation. */
struct packet_operation {
    const char *id, *span_id, *name, *output_id, *dtype, *device;
    uint64_t index, host_ns;
    struct run_shape shape;
    struct packet_timings timings;
    struct maybe dense_bytes;
    bool by_tensor, by_storage; /* what says so */
    bool knows_storage;         /* the figures below count */
    uint64_t allocated_bytes, storage_count;
    bool knows_life; /* the last three do: with a storage, they need the measured span's end */
    uint64_t live_ns, retained_bytes;
    wide_count byte_ns;
};

enum packet_plane {
    PLANE_COVERAGE,
    PLANE_HOST_TIME,
    PLANE_DEVICE_TIME,
    PLANE_DENSE_OUTPUT,
    PLANE_LOGICAL_MEMORY,
    PLANE_PHYSICAL_MEMORY,
    PLANES,
};

struct packet_activations {
    const char *definition;
    struct capability planes[PLANES];
    uint64_t operation_count, unattributed_storages;
    /* The first by host duration, and by dense bytes; or NULL. */
    const struct packet_operation *slowest, *largest;
    VEC(struct packet_operation) operations; /* PACKET_OPERATIONS */
};

struct packet {
    unsigned parts;
    const struct run_provenance *provenance;
    struct packet_health health;
    struct capability capabilities[CAPABILITIES];
    VEC(struct packet_finding) findings;
    VEC(struct packet_fact) facts;
    VEC(const char *) gaps;
    struct packet_graph *graph; /* NULL unless the capture is valid and complete */
    uint64_t stats_count, non_finite_stats_count;
    VEC(struct packet_stats) stats; /* PACKET_EVENTS */
    struct packet_timing timing;
    struct packet_logical *logical; /* each is NULL without events */
    struct packet_physical *physical;
    struct packet_activations activations;
    const struct nsight *gpu;
};

/* The documents' spellings. */
extern const char *const level_names[LEVELS],
    *const capability_keys[CAPABILITIES], *const capability_names[CAPABILITIES],
                                              *const packet_count_names[PACKET_COUNTS],
                                                  *const packet_node_kinds[PACKET_NODE_KINDS],
                                                      *const packet_plane_names[PLANES],
                                                          *const packet_gauge_names[GAUGES];

/* Derives the parts asked for, with those that they need. The packet shares the texts of `run`.
 * NULL if two nodes of the graph would have one id; the message then names `path`. */
const struct packet *packet_derive(struct arena *arena, const struct run_trace *run,
                                   const struct nsight *gpu, unsigned parts, const char *path,
                                   struct error *err);

#endif
