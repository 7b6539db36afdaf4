/* The steps that derive a packet from a run trace, and what they share. Only packet.c runs them. */
#ifndef EVIDENCE_DERIVATION_H
#define EVIDENCE_DERIVATION_H

#include "base/groups.h"
#include "evidence/packet.h"

enum storage_fault { STORAGE_FINE, STORAGE_OTHER_SIZE, STORAGE_REPEATED, STORAGE_NOT_LIVE };

/* A storage from its first alloc to its free. */
struct storage {
    uint32_t alloc, free; /* memory events; the second may be NONE */
    /* Ops of its span, or NONE: the only one with the name that it gives, and the only one that
     * fits both that name and its tensors. */
    uint32_t named_op, producer;
};

/* A memory event, replayed. */
struct storage_step {
    uint32_t event, storage; /* the second is NONE for a free of nothing */
    enum storage_fault fault;
};

/* What activations.c counts for derive_activation_planes(). */
struct activation_counts {
    uint64_t on_device, timed, without_dense, without_storage;
};

struct derivation {
    struct arena *arena;   /* of the packet */
    struct arena *scratch; /* of everything below */
    const struct run_trace *run;
    struct packet *packet;

    /* By span. */
    uint32_t *parent; /* NONE for a root, and if the parent is unknown */
    struct groups children, ops;
    uint32_t *descent; /* every span that is in no cycle and under none, parents first */
    uint32_t descent_count;
    bool *in_measured;    /* it is a measured span, or under one */
    uint32_t *first_busy; /* in the packet's timing, or NONE */
    uint32_t measured;    /* the first measured span, or NONE */

    uint32_t *op_index; /* each op's position in its span */
    bool *is_tensor;    /* by text: a tensor event or an op has this tensor id */
    uint32_t tensor_count;

    struct storage_step *steps; /* one for each memory event, by time */
    struct groups steps_of_storage;
    VEC(struct storage) storages; /* in order of allocation */

    struct activation_counts activations;
    bool has_gradient_error, has_gradient_warning, has_label_fault;
};

/* links.c */
void derive_links(struct derivation *d);
const char *derived_op_id(const struct derivation *d, uint32_t op, struct buffer *into);
struct packet_timings derived_timings(const struct derivation *d, uint32_t span);
/* A text in quotes and of bounded length, for prose. */
const char *derived_quote(const struct derivation *d, const char *text);
/* The distinct texts of the keys, sorted. Reorders the items. */
struct run_labels derived_labels(const struct derivation *d, struct keyed *items, size_t count);

/* storages.c */
void derive_storages(struct derivation *d);

/* health.c, gradient_health.c and label_health.c */
void derive_health(struct derivation *d);
void health_add(struct derivation *d, bool is_error, const char *code, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* NULL if it is valid. */
const char *health_identity_fault(struct arena *arena, const struct run_identity *who);
void health_check_gradients(struct derivation *d);
void health_check_labels(struct derivation *d);

void derive_timing(struct derivation *d);
void derive_logical_memory(struct derivation *d);
void derive_physical_memory(struct derivation *d);
void derive_activations(struct derivation *d);
void derive_capabilities(struct derivation *d);
/* After the capabilities. */
void derive_activation_planes(struct derivation *d);
void derive_findings(struct derivation *d);

/* Only for a trusted capture. False if two nodes have one id, which `*clash` then is. */
bool derive_graph(struct derivation *d, const char **clash);

struct span_cost {
    uint64_t self_ns, overlap_self_ns, allocated_bytes, peak_live_bytes, residual_bytes;
    /* Where no storage was seen, 0 is known only if the memory events are declared complete. */
    bool knows_allocated, knows_peak;
};

/* span_peaks.c: fills in the peak and the residual of the spans that are `wanted`; NULL wants all.
 */
void derive_span_peaks(struct derivation *d, const bool *wanted, struct span_cost *costs);

/* graph_nodes.c */
void derive_nodes(struct derivation *d, const struct span_cost *costs);

#endif
