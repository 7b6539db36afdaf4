/* What a folder of Nsight Systems reports says about a run: the `gpu` member of an evidence packet.
 *
 * Absent text is NULL. Times are on Nsight's clock, which is never the run trace's. */
#ifndef EVIDENCE_NSIGHT_H
#define EVIDENCE_NSIGHT_H

#include "base/text.h"

#define NSIGHT_MANIFEST_NAME "capture-manifest.json"
#define NSIGHT_MANIFEST_SCHEMA "candle-graph/nsight-capture/1"
#define NSIGHT_SUMMARY_ROWS 100  /* kept of each file */
#define NSIGHT_TIMELINE_ROWS 500 /* kept of all files of a report */

struct nsight_texts {
    const char **items;
    uint32_t count, capacity;
};

/* The label lists of a capture contract or a manifest, as written there. */
struct nsight_labels {
    struct nsight_texts required, gpu_expected, cpu_only;
};

/* What the reports are held against: all that is needed of the run trace. */
struct nsight_run {
    const char *run_id, *correlation_id;
    struct nsight_labels labels;
};

enum nsight_status { NSIGHT_UNAVAILABLE, NSIGHT_AVAILABLE, NSIGHT_FAILED, NSIGHT_STATUSES };
enum nsight_binding { NSIGHT_PARTIAL, NSIGHT_BOUND, NSIGHT_MISMATCH, NSIGHT_BINDINGS };

/* In the order in which a file's name is tried. The summaries come first. */
enum nsight_report {
    NSIGHT_KERNELS,
    NSIGHT_CALLS,
    NSIGHT_COPIES,
    NSIGHT_RANGES,
    NSIGHT_OPERATIONS,
    NSIGHT_REPORTS,
};
#define NSIGHT_SUMMARIES NSIGHT_RANGES

enum nsight_key {
    NSIGHT_CORRELATION_ID,
    NSIGHT_DEVICE,
    NSIGHT_CONTEXT,
    NSIGHT_STREAM,
    NSIGHT_KEYS
};

struct nsight_report_names {
    const char *report; /* as `nsys stats` calls it */
    const char *flag;   /* in `coverage` */
    const char *rows;   /* in the packet */
    const char *total;  /* in `normalized_rows` */
};

extern const char *const nsight_status_names[NSIGHT_STATUSES];
extern const char *const nsight_binding_names[NSIGHT_BINDINGS];
extern const char *const nsight_key_names[NSIGHT_KEYS];
extern const char *const nsight_mode_names[2]; /* by `has_ranges` */
extern const struct nsight_report_names nsight_reports[NSIGHT_REPORTS];

struct nsight_number {
    uint64_t value;
    bool is_known;
};

struct nsight_artifact {
    const char *path; /* relative to the folder */
    uint64_t size_bytes;
    const char *sha256;
};

struct nsight_artifacts {
    struct nsight_artifact *items;
    uint32_t count, capacity;
};

struct nsight_revision {
    const char *name, *revision;
};

struct nsight_manifest {
    const char *schema, *started_at, *tool_name, *tool_version, *host;
    struct nsight_run run;
    struct nsight_texts commands, devices;
    VEC(struct nsight_revision) revisions; /* by name */
    struct nsight_artifacts artifacts;
};

struct nsight_sum {
    const char *name, *category;
    uint64_t total_ns;
    struct nsight_number count, average_ns, minimum_ns, maximum_ns;
    uint32_t position; /* among the rows that were read */
};

struct nsight_sums {
    struct nsight_sum *items;
    uint32_t count, capacity;
};

/* An NVTX range, which always has its projected times, or a GPU operation. */
struct nsight_event {
    const char *name, *keys[NSIGHT_KEYS];
    uint64_t start_ns, duration_ns, projected_start_ns, projected_duration_ns, gpu_operations;
    uint32_t position; /* among the rows that were read */
    bool has_projected_start, has_projected_duration, has_gpu_operations;
};

struct nsight_events {
    struct nsight_event *items;
    uint32_t count, capacity;
};

/* A range whose GPU operations were all found. */
struct nsight_phase {
    const char *label;
    uint64_t projected_start_ns, projected_duration_ns, gpu_busy_ns, gpu_operation_count;
    unsigned join_keys; /* a bit for each nsight_key */
};

struct nsight_duplicate {
    const char *label;
    uint64_t occurrences;
};

/* Each list is sorted and unique. */
struct nsight_ledger {
    struct nsight_texts expected, cpu_only, observed, matched, missing_expected;
    struct nsight_texts unexpected_observed, unexpected_cpu_only;
    VEC(struct nsight_duplicate) duplicates;
};

struct nsight_correlation {
    bool has_ranges, is_complete;
    const char *reason;
    struct nsight_ledger ledger;
};

struct nsight_limit {
    const char *file;
    uint64_t total_rows, displayed_rows;
    bool is_truncated;
};

struct nsight {
    enum nsight_status status;
    const char *reason; /* always given unless it is available */
    enum nsight_binding binding;
    struct nsight_correlation correlation;

    struct nsight_artifact raw_report; /* its path is NULL if there is none */
    struct nsight_artifacts source_csv;
    const struct nsight_manifest *manifest;
    struct nsight_texts binding_diagnostics;
    struct nsight_texts diagnostics; /* one for each file that failed, with its name */
    bool covers[NSIGHT_REPORTS];
    VEC(struct nsight_limit) limits; /* by file name */
    struct nsight_sums sums[NSIGHT_SUMMARIES];
    struct nsight_events ranges, operations;
    VEC(struct nsight_phase) phases;
};

/* Evidence with nothing in it: unavailable or failed, for this reason. */
struct nsight *nsight_empty(struct arena *arena, enum nsight_status status, const char *reason);

/* The kernel with the largest total, or NULL. */
const struct nsight_sum *nsight_top_kernel(const struct nsight *gpu);

/* The report that a file of this name holds, or NSIGHT_REPORTS. */
enum nsight_report nsight_report_of(const char *file);

/* Whether a report's rows are all there: one file that failed fails the report. */
enum nsight_status nsight_availability(const struct nsight *gpu, enum nsight_report report);

/* A report's rows before any were cut. */
uint64_t nsight_row_total(const struct nsight *gpu, enum nsight_report report);

/* A bit for each join key that the event has. */
unsigned nsight_join_keys(const struct nsight_event *event);

/* A sorted copy without repeats, and a search of such a list. */
struct nsight_texts nsight_texts_set(struct arena *arena, struct nsight_texts texts);
bool nsight_texts_have(struct nsight_texts set, const char *text);

/* The labels that must reach the GPU: all required ones if the other lists are empty. */
struct nsight_texts nsight_expected_labels(const struct nsight_labels *labels);

#endif
