#include "analysis/copies.h"

#include <math.h>

#include "analysis/samples.h"
#include "analysis/totals.h"

double copy_bandwidth(const struct copy_total *total)
{
    return total->rated_ns > 0 ? (double)total->rated_bytes / (double)total->rated_ns : NAN;
}

static void add_copy(struct copy_total *total, int64_t bytes, int64_t duration_ns)
{
    total->count++;
    total->total_ns += duration_ns;
    if (bytes == UNKNOWN)
        return;
    total->sized++;
    total->bytes += bytes;
    total->rated_bytes += duration_ns > 0 ? bytes : 0;
    total->rated_ns += duration_ns;
}

static void add_to_row(struct copy_row *row, const struct transfer *transfer, int64_t duration_ns,
                       bool is_timed)
{
    add_copy(&row->all, transfer->bytes, duration_ns);
    if (transfer->host_memory != HOST_MEMORY_UNKNOWN)
        add_copy(transfer->host_memory == HOST_MEMORY_PINNED ? &row->pinned : &row->pageable,
                 transfer->bytes, duration_ns);
    if (transfer_is_tiny(transfer))
        add_copy(&row->tiny, transfer->bytes, duration_ns);
    if (!is_timed)
        return;
    row->min_ns = row->timed++ == 0 ? duration_ns : MIN(row->min_ns, duration_ns);
    row->max_ns = MAX(row->max_ns, duration_ns);
}

static void add_host_copy(const struct trace *trace, struct copy_table *table,
                          const struct gpu_op *op, bool *stream_seen)
{
    const struct transfer *transfer = op_transfer(trace, op);
    int64_t duration_ns = interval_length(op->time);

    add_copy(&table->host, transfer->bytes, duration_ns);
    if (transfer_is_tiny(transfer))
        add_copy(&table->tiny, transfer->bytes, duration_ns);
    else if (transfer->host_memory != HOST_MEMORY_UNKNOWN)
        add_copy(transfer->host_memory == HOST_MEMORY_PINNED ? &table->pinned : &table->pageable,
                 transfer->bytes, duration_ns);
    table->host_streams += !stream_seen[op->stream];
    stream_seen[op->stream] = true;
    if (op->call != NONE && !(op->flags & OP_IN_GRAPH))
        table->blocking += !strstr(trace_text(trace, trace->calls.items[op->call].name), "Async");
}

static int compare_rows(const void *a, const void *b)
{
    const struct copy_row *x = a, *y = b;

    return rank_by_time(x->all.total_ns, x->name, y->all.total_ns, y->name);
}

struct copy_rows copy_rows_in_use(struct arena *arena, struct copy_row *rows)
{
    struct copy_rows used = {0};

    for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
        rows[direction].direction = direction;
        rows[direction].name = direction_name(direction);
        if (rows[direction].all.count > 0)
            *VEC_PUSH(arena, &used) = rows[direction];
    }
    VEC_SORT(&used, compare_rows);
    return used;
}

struct asked {
    uint64_t correlation, process; /* the key */
    uint64_t transfer;
};

/* ROCm records a copy call's size and direction even when it does not trace the copy. */
static struct copy_rows list_calls_only(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct copy_row rows[DIRECTIONS] = {0};
    TABLE(struct asked) asked = {0};

    for (uint32_t i = 0; i < trace->arguments.count; i++) {
        const struct call_arguments *row = &trace->arguments.items[i];
        struct asked entry = {row->correlation, row->process, row->transfer};

        if (row->transfer != NONE)
            TABLE_ADD(arena, &asked, &entry, offsetof(struct asked, transfer));
    }
    for (uint32_t i = 0; i < trace->calls.count && asked.count > 0; i++) {
        const struct call *call = &trace->calls.items[i];
        struct asked key = {call->correlation, thread_process(trace, call->thread), 0};

        if (call_kind(trace, call) != CALL_COPY || call_first_op(trace, i) ||
            !view_has_call(view, i))
            continue;
        uint32_t found = TABLE_FIND(&asked, &key, offsetof(struct asked, transfer));
        if (found == NONE)
            continue;
        const struct transfer *transfer = &trace->transfers.items[asked.items[found].transfer];
        add_to_row(&rows[transfer->direction], transfer, interval_length(call->time), true);
    }
    return copy_rows_in_use(arena, rows);
}

static void add_summary(struct copy_total *sum, const struct total *total)
{
    bool is_rated = total->bytes != UNKNOWN && total->total_ns > 0;

    sum->count += total->calls;
    sum->total_ns = total->total_ns == UNKNOWN || sum->total_ns == UNKNOWN
                        ? UNKNOWN
                        : sum->total_ns + total->total_ns;
    sum->sized += total->bytes == UNKNOWN ? 0 : total->calls;
    sum->bytes += MAX(total->bytes, 0);
    sum->rated_bytes += is_rated ? total->bytes : 0;
    sum->rated_ns += is_rated ? total->total_ns : 0;
}

static void add_summarized(struct arena *arena, const struct view *view, struct copy_table *table,
                           struct copy_row *rows)
{
    struct total_list copies = totals_of(arena, view, TOTAL_COPY),
                      memsets = totals_of(arena, view, TOTAL_MEMSET);

    for (uint32_t i = 0; i < copies.count; i++) {
        const struct total *total = &copies.items[i];
        struct copy_row *row = &rows[total->direction];

        add_summary(&table->all, total);
        add_summary(&row->all, total);
        row->timed = total->total_ns == UNKNOWN ? 0 : total->calls;
        row->min_ns = total->min_ns;
        row->max_ns = total->max_ns;
        row->tiny.count = UNKNOWN;
    }
    for (uint32_t i = 0; i < memsets.count; i++)
        add_summary(&table->memsets, &memsets.items[i]);
}

struct copy_table copies_analyze(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    struct copy_row rows[DIRECTIONS] = {0};
    struct copy_table table = {0};
    bool *stream_seen = NEW_ARRAY(arena, bool, trace->streams.count);

    for (uint32_t i = 0; i < trace->ops.count; i++) {
        const struct gpu_op *op = &trace->ops.items[i];

        if (op_runs_code(op) || !view_has_op(view, i))
            continue;
        const struct transfer *transfer = op_transfer(trace, op);
        int64_t duration_ns = interval_length(op->time);
        add_copy(op->kind == OP_MEMSET ? &table.memsets : &table.all, transfer->bytes, duration_ns);
        if (op->kind == OP_MEMSET)
            continue;
        add_to_row(&rows[transfer->direction], transfer, duration_ns, !(op->flags & OP_UNTIMED));
        if (transfer_crosses_host(transfer))
            add_host_copy(trace, &table, op, stream_seen);
        else if (op->flags & OP_MIGRATION)
            add_copy(transfer->migration_cause == MIGRATION_PREFETCH ? &table.prefetched
                                                                     : &table.migrated,
                     transfer->bytes, duration_ns);
    }
    add_summarized(arena, view, &table, rows);
    table.rows = copy_rows_in_use(arena, rows);
    table.calls_only = list_calls_only(arena, view);
    return table;
}

unsigned copy_classes(const struct trace *trace, const struct gpu_op *op)
{
    const struct transfer *transfer = op_transfer(trace, op);

    if (op->flags & OP_MIGRATION)
        return 1U << COPY_MIGRATION;
    if (!transfer_crosses_host(transfer))
        return 1U << COPY_ON_DEVICE;
    if (transfer_is_tiny(transfer))
        return 1U << COPY_TINY;
    return 1U << COPY_HOST |
           (transfer->host_memory == HOST_MEMORY_PAGEABLE ? 1U << COPY_PAGEABLE : 0);
}

/* Pageable memory makes even an asynchronous copy block, unless it is small enough to be staged. */
bool copy_call_blocks(const struct trace *trace, const struct call *call, const struct gpu_op *op)
{
    if (!op)
        return !strstr(trace_text(trace, call->name), "Async");
    if (op->kind == OP_COPY && transfer_crosses_host(op_transfer(trace, op))) {
        const struct transfer *transfer = op_transfer(trace, op);

        if (transfer->host_memory == HOST_MEMORY_PAGEABLE &&
            (transfer->direction == DEVICE_TO_HOST || !transfer_is_tiny(transfer)))
            return true;
    }
    return call->time.end_ns >= op->time.end_ns && !strstr(trace_text(trace, call->name), "Async");
}
