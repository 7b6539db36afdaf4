/* Nsight evidence as JSON: the packet's `gpu` object, its headline, and the five GPU queries. */
#ifndef SECTIONS_NSIGHT_H
#define SECTIONS_NSIGHT_H

#include "base/json_writer.h"
#include "evidence/nsight.h"

/* The whole object, in the packet's order of keys. */
void nsight_write(struct json_writer *w, const char *key, const struct nsight *gpu);

/* For `summary` and `overview`: its size does not grow with the reports. */
void nsight_write_headline(struct json_writer *w, const char *key, const struct nsight *gpu);

/* An entry of the capability matrix. */
struct nsight_capability {
    const char *level, *source, *reason;
};

struct nsight_query {
    struct arena *arena; /* for rankings */
    const struct nsight *gpu;
    struct nsight_capability gpu_correlation, provenance_binding;
};

/* Each writes the object that is its kind's `result`. The keys are not sorted. */
void nsight_query_status(struct json_writer *w, const char *key, const struct nsight_query *query);
void nsight_query_correlation(struct json_writer *w, const char *key,
                              const struct nsight_query *query);
void nsight_query_kernels(struct json_writer *w, const char *key, const struct nsight_query *query);
void nsight_query_phases(struct json_writer *w, const char *key, const struct nsight_query *query);
void nsight_query_gaps(struct json_writer *w, const char *key, const struct nsight_query *query);

/* Members that the packet and the queries share. */
void nsight_write_coverage(struct json_writer *w, const struct nsight *gpu);
void nsight_write_join_keys(struct json_writer *w, unsigned keys);
void nsight_write_sum(struct json_writer *w, const struct nsight_sum *sum);
void nsight_write_phase(struct json_writer *w, const struct nsight_phase *phase);
void nsight_write_duplicate(struct json_writer *w, const struct nsight_duplicate *duplicate);

#endif
