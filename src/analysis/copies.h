/* What was copied, in which direction and how fast. */
#ifndef ANALYSIS_COPIES_H
#define ANALYSIS_COPIES_H

#include "analysis/account.h"
#include "analysis/view.h"

/* Below this a copy's time is the cost of starting it, not of its bytes. */
#define TINY_COPY_BYTES 65536

struct copy_total {
    int64_t count, total_ns;
    int64_t sized, bytes;          /* the copies whose size is recorded */
    int64_t rated_bytes, rated_ns; /* those that have a duration too */
};

struct copy_row {
    enum direction direction;
    const char *name;
    struct copy_total all, pageable, pinned, tiny;
    int64_t timed, min_ns, max_ns;
};

struct copy_rows {
    struct copy_row *items; /* the most time first */
    uint32_t count, capacity;
};

struct copy_table {
    struct copy_rows rows;
    /* Copy calls for which no copy was recorded; their time is the host's. */
    struct copy_rows calls_only;
    struct copy_total all, memsets;
    struct copy_total host, pageable, pinned, tiny; /* between host and device, either way */
    struct copy_total migrated, prefetched;
    int64_t host_streams; /* that carry copies between host and device */
    int64_t blocking;     /* such copies whose call is not asynchronous */
};

struct copy_table copies_analyze(struct arena *arena, const struct view *view);

/* Of one row for each direction, those that have copies, named and in order. */
struct copy_rows copy_rows_in_use(struct arena *arena, struct copy_row *rows);

/* A bit for each enum copy_class that a copy or a memset is of. */
unsigned copy_classes(const struct trace *trace, const struct gpu_op *op);

/* Whether a copy call keeps the host until the copy is made. `op` is NULL if it is not recorded. */
bool copy_call_blocks(const struct trace *trace, const struct call *call, const struct gpu_op *op);

/* GB/s, or NaN if no copy has both a size and a duration. */
double copy_bandwidth(const struct copy_total *total);

/* UNKNOWN if no size is recorded. */
static inline int64_t copy_bytes(const struct copy_total *total)
{
    return total->sized > 0 || total->count == 0 ? total->bytes : UNKNOWN;
}

static inline bool transfer_crosses_host(const struct transfer *transfer)
{
    return transfer->direction == HOST_TO_DEVICE || transfer->direction == DEVICE_TO_HOST;
}

static inline bool transfer_is_tiny(const struct transfer *transfer)
{
    return transfer->bytes != UNKNOWN && transfer->bytes < TINY_COPY_BYTES;
}

#endif
