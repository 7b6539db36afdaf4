/* A number is stored as a varint of its difference from the row above, which is mostly one byte.
 * A text follows the numbers of its row, and ends in NUL. */
#include "read/nsys_store.h"

#include "base/protobuf.h"

#define LONGEST_VARINT 10
#define NO_TEXT (-1)

static const struct layout {
    int columns, text_column;
} layouts[NSYS_TABLES] = {
    [NSYS_STRINGS] = {STRING_COLUMNS, STRING_TEXT},
    [NSYS_KERNELS] = {KERNEL_COLUMNS, NO_TEXT},
    [NSYS_COPIES] = {COPY_COLUMNS, NO_TEXT},
    [NSYS_MEMSETS] = {COPY_BYTES + 1, NO_TEXT},
    [NSYS_GRAPHS] = {WORK_COLUMNS, NO_TEXT},
    [NSYS_CALLS] = {CALL_COLUMNS, NO_TEXT},
    [NSYS_OVERHEAD] = {CALL_COLUMNS, NO_TEXT},
    [NSYS_WAITS] = {WAIT_COLUMNS, NO_TEXT},
    [NSYS_EVENT_RECORDS] = {WAIT_COLUMNS, NO_TEXT},
    [NSYS_MEMORY_USE] = {USE_COLUMNS, NO_TEXT},
    [NSYS_CPU_FAULTS] = {FAULT_PROCESS + 1, NO_TEXT},
    [NSYS_GPU_FAULTS] = {FAULT_COLUMNS, NO_TEXT},
    [NSYS_NVTX] = {NVTX_COLUMNS, NVTX_TEXT},
    [NSYS_PAYLOADS] = {PAYLOAD_JSON, PAYLOAD_BYTES},
    [NSYS_SCHEMA_ENTRIES] = {ENTRY_COLUMNS, ENTRY_NAME},
    [NSYS_DIAGNOSTICS] = {1, 0},
    [NSYS_START_TIME] = {1, NO_TEXT},
    [NSYS_NUMBERING] = {NUMBERING_COLUMNS, NO_TEXT},
    [NSYS_GPUS] = {GPU_COLUMNS, GPU_NAME},
};

struct nsys_batch *nsys_batch_new(struct arena *arena)
{
    struct nsys_batch *batch = NEW(arena, struct nsys_batch);

    for (int table = 0; table < NSYS_TABLES; table++)
        batch->tables[table].bytes.arena = arena;
    return batch;
}

static char *put_difference(char *at, int64_t difference)
{
    uint64_t zigzag = (uint64_t)difference << 1 ^ (difference < 0 ? UINT64_MAX : 0);

    for (; zigzag >= 0x80; zigzag >>= 7)
        *at++ = (char)(zigzag | 0x80);
    *at++ = (char)zigzag;
    return at;
}

static int64_t take_difference(const char **at, const char *end)
{
    uint64_t zigzag = 0;

    proto_varint(at, end, &zigzag);
    return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

void nsys_batch_add(struct nsys_batch *batch, enum nsys_table table, const int64_t *numbers,
                    struct slice text)
{
    struct layout layout = layouts[table];
    struct nsys_rows *rows = &batch->tables[table];
    char *at =
        buffer_reserve(&rows->bytes, (size_t)layout.columns * LONGEST_VARINT + text.size + 1);

    for (int i = 0; i < layout.columns; i++) {
        at = put_difference(at, numbers[i] - rows->previous[i]);
        rows->previous[i] = numbers[i];
    }
    if (layout.text_column != NO_TEXT) {
        at = mempcpy(at, text.at, strnlen(text.at, text.size));
        *at++ = '\0';
    }
    rows->bytes.size = (size_t)(at - rows->bytes.bytes);
    rows->count++;
}

void nsys_store_take(struct nsys_store *store, struct nsys_batch *batch)
{
    for (int table = 0; table < NSYS_TABLES; table++) {
        struct nsys_rows *rows = &batch->tables[table];
        struct slice piece = {rows->bytes.bytes, rows->bytes.size};

        if (rows->count == 0)
            continue;
        piece.at = text_copy(store->arena, piece);
        *VEC_PUSH(store->arena, &store->pieces[table]) = piece;
        store->rows[table] += rows->count;
        rows->bytes.size = rows->count = 0;
        memset(rows->previous, 0, sizeof rows->previous);
    }
    store->events += batch->events;
    store->skipped_events += batch->skipped_events;
    batch->events = batch->skipped_events = 0;
}

static void scan_piece(struct slice piece, struct layout layout, nsys_row_fn *row, void *row_arg)
{
    int64_t numbers[KERNEL_COLUMNS] = {0};
    union cell cells[KERNEL_COLUMNS];

    cells[PAYLOAD_JSON].text = ""; /* the one column that is not stored */
    for (const char *at = piece.at, *end = at + piece.size; at < end;) {
        for (int i = 0; i < layout.columns; i++) {
            numbers[i] += take_difference(&at, end);
            cells[i].number = numbers[i];
        }
        if (layout.text_column != NO_TEXT) {
            cells[layout.text_column].text = at;
            at += strlen(at) + 1;
        }
        row(row_arg, cells);
    }
}

bool nsys_store_scan(void *arg, enum nsys_table table, nsys_row_fn *row, void *row_arg,
                     struct error *err)
{
    const struct nsys_store *store = arg;

    for (uint32_t i = 0; i < store->pieces[table].count; i++) {
        if (!control_continue(store->control, err))
            return false;
        scan_piece(store->pieces[table].items[i], layouts[table], row, row_arg);
    }
    return true;
}
