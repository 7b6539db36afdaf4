#include "trace/link.h"

/* Correlation ids are nearly consecutive, so they are filed in pages of neighbours. */
#define PAGE_SIZE 32

struct page_key {
    uint64_t number, process;
};

struct page {
    struct page_key key;
    uint32_t rows[PAGE_SIZE];
};

struct directory {
    struct arena *arena;
    TABLE(struct page) pages;
    uint32_t recent;
};

static struct page *find_page(struct directory *directory, struct page_key key)
{
    struct page *pages = directory->pages.items;

    if (!pages)
        return NULL;
    if (pages[directory->recent].key.number != key.number ||
        pages[directory->recent].key.process != key.process) {
        uint32_t found = TABLE_FIND(&directory->pages, &key, sizeof key);

        if (found == NONE)
            return NULL;
        directory->recent = found;
    }
    return &pages[directory->recent];
}

static uint32_t look_up(struct directory *directory, uint32_t process, uint64_t correlation)
{
    struct page *page = find_page(directory, (struct page_key){correlation / PAGE_SIZE, process});

    return page ? page->rows[correlation % PAGE_SIZE] : NONE;
}

static uint32_t *entry(struct directory *directory, uint32_t process, uint64_t correlation)
{
    struct page_key key = {correlation / PAGE_SIZE, process};
    struct page *page = find_page(directory, key);

    if (!page) {
        struct page blank = {.key = key};

        memset(blank.rows, 0xFF, sizeof blank.rows);
        directory->recent = TABLE_ADD(directory->arena, &directory->pages, &blank, sizeof key);
        page = &directory->pages.items[directory->recent];
    }
    return &page->rows[correlation % PAGE_SIZE];
}

static bool starts_work(enum call_kind kind)
{
    return kind == CALL_LAUNCH || kind == CALL_GRAPH_LAUNCH || kind == CALL_COPY ||
           kind == CALL_MEMSET;
}

/* Of two calls with one id the earlier is kept: a driver call repeats its runtime call's. */
static void file_calls(struct trace *trace, struct directory *directory)
{
    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const struct call *call = &trace->calls.items[i];

        if (call->correlation == 0)
            continue;
        uint32_t *filed = entry(directory, thread_process(trace, call->thread), call->correlation);
        const struct call *earlier = *filed == NONE ? NULL : &trace->calls.items[*filed];
        if (!earlier)
            *filed = i;
        else if (starts_work(call_kind(trace, call)) && !starts_work(call_kind(trace, earlier)))
            *filed = i;
        else if (starts_work(call_kind(trace, call)) && earlier->time.end_ns < call->time.start_ns)
            trace->notes[NOTE_REPEATED_CORRELATION]++;
    }
}

/* ROCm records some copies to the host as device-to-device, and some without a size. */
static void correct_transfer(struct trace *trace, struct gpu_op *op, struct transfer asked)
{
    struct transfer recorded = *op_transfer(trace, op);

    if (recorded.bytes == UNKNOWN)
        recorded.bytes = asked.bytes;
    if (op->kind == OP_COPY && asked.direction != DIRECTION_UNKNOWN &&
        asked.direction != recorded.direction) {
        trace->notes[NOTE_CORRECTED_DIRECTION] += recorded.direction != DIRECTION_UNKNOWN;
        recorded.direction = asked.direction;
    }
    op->detail = trace_transfer(trace, recorded);
}

static void apply_arguments(struct trace *trace, struct gpu_op *op,
                            const struct call_arguments *arguments)
{
    if (op->kind == OP_KERNEL && arguments->launch != NONE &&
        launch_blocks(&trace->launches.items[op->detail]) == 0)
        op->detail = arguments->launch;
    else if (op->kind == OP_KERNEL && arguments->launch != NONE) {
        struct launch launch = trace->launches.items[op->detail];
        const struct launch *asked = &trace->launches.items[arguments->launch];

        /* A grid that repeats the call's is in the call's unit. */
        if (memcmp(launch.grid, asked->grid, sizeof launch.grid) == 0)
            launch.grid_counts_threads = asked->grid_counts_threads;
        op->detail = TABLE_INTERN(trace->arena, &trace->launches, &launch);
    } else if ((op->kind == OP_COPY || op->kind == OP_MEMSET) && arguments->transfer != NONE)
        correct_transfer(trace, op, trace->transfers.items[arguments->transfer]);
}

static void apply_call(struct gpu_op *op, const struct call *call, enum call_kind kind)
{
    if (kind == CALL_GRAPH_LAUNCH)
        op->flags |= OP_IN_GRAPH;
    /* A start of 0 long before the launch is a lost time stamp that kept its duration. */
    if (op->time.start_ns == 0 && call->time.start_ns > SECOND) {
        op->time = (struct interval){0, 0};
        op->flags |= OP_UNTIMED;
    }
}

void link_ops_to_calls(struct trace *trace)
{
    struct arena *scratch = arena_child(trace->arena);
    struct directory calls = {.arena = scratch}, arguments = {.arena = scratch};

    file_calls(trace, &calls);
    for (uint32_t i = 0; i < trace->arguments.count; i++) {
        const struct call_arguments *row = &trace->arguments.items[i];

        *entry(&arguments, row->process, row->correlation) = i;
    }
    for (uint32_t i = 0; i < trace->ops.count; i++) {
        struct gpu_op *op = &trace->ops.items[i];
        uint32_t process = op_stream(trace, op)->process;

        if (op->correlation == 0)
            continue;
        op->call = look_up(&calls, process, op->correlation);
        if (op->call != NONE) {
            const struct call *call = &trace->calls.items[op->call];

            apply_call(op, call, call_kind(trace, call));
        }
        uint32_t row = look_up(&arguments, process, op->correlation);
        if (row != NONE && !(op->flags & OP_IN_GRAPH))
            apply_arguments(trace, op, &trace->arguments.items[row]);
    }
    arena_free(scratch);
}
