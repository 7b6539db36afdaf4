/* Look-ups in the tables under knowledge/. Once loaded they are only read. */
#ifndef KNOWLEDGE_KNOWLEDGE_H
#define KNOWLEDGE_KNOWLEDGE_H

#include "base/text.h"

struct knowledge;

const struct knowledge *knowledge_load(struct arena *arena);

struct node;

/* Whether the text has one of a rule's `any` words and none of its `except` ones. */
bool knowledge_rule_matches(const struct node *rule, struct slice text);

#define PARTITIONS_PER_UNIT 4

/* A row of architectures.yaml, which explains the fields. */
struct architecture {
    int wave, waves, blocks;
    int registers, register_granule;
    bool shared_accumulators;
    int shared_bytes, shared_granule, shared_reserved;
};

/* False if `name`, such as "sm_90" or "gfx942", is not listed. */
bool knowledge_architecture(const struct knowledge *knowledge, const char *name,
                            struct architecture *found);

enum kernel_trait {
    KERNEL_COMMUNICATION = 1,
    KERNEL_LIBRARY = 2,
    KERNEL_PYTORCH = 4,
    KERNEL_COMPILED = 8,
    KERNEL_TRAINING = 16,
};

unsigned knowledge_kernel_traits(const struct knowledge *knowledge, const char *name);

/* The category of a kernel that is not communication, such as "GEMM" or "Other". */
const char *knowledge_kernel_category(const struct knowledge *knowledge, const char *name);

/* Whether a hardware counter is among the few that say most about a kernel. */
bool knowledge_counter_leads(const struct knowledge *knowledge, const char *name);

enum call_kind {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_GRAPH_LAUNCH,
    CALL_COPY,
    CALL_MEMSET,
    CALL_SYNCHRONIZATION,
    CALL_ALLOCATION,
    CALL_STARTUP,
    CALL_STREAM_WAIT,
    CALL_QUERY,
    CALL_KINDS,
};

enum call_kind knowledge_call_kind(const struct knowledge *knowledge, const char *name);
const char *call_kind_name(enum call_kind kind);

#endif
