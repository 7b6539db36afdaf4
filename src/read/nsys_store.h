/* The tables of a native Nsight Systems report, held in memory until all of it is decoded. The
 * trace is thus untouched if a late record is not understood, and it gets its rows in the same
 * order as from an export. */
#ifndef READ_NSYS_STORE_H
#define READ_NSYS_STORE_H

#include "read/nsys_tables.h"

/* Rows on their way to the store. Each worker has its own. */
struct nsys_batch {
    struct nsys_rows {
        struct buffer bytes;
        size_t count;
        int64_t previous[KERNEL_COLUMNS];
    } tables[NSYS_TABLES];
    int64_t events, skipped_events;
};

/* Start it as {.arena = arena, .control = control}. */
struct nsys_store {
    struct arena *arena;
    const struct control *control;
    VEC(struct slice) pieces[NSYS_TABLES];
    size_t rows[NSYS_TABLES];
    int64_t events, skipped_events;
};

struct nsys_batch *nsys_batch_new(struct arena *arena);

/* `numbers` has a value for each column; that of the table's text column, if any, is ignored. */
void nsys_batch_add(struct nsys_batch *batch, enum nsys_table table, const int64_t *numbers,
                    struct slice text);

/* Moves the rows to the ends of the store's tables, and leaves the batch empty. */
void nsys_store_take(struct nsys_store *store, struct nsys_batch *batch);

/* The `scan` of a struct nsys_source whose `arg` is a store. */
bool nsys_store_scan(void *arg, enum nsys_table table, nsys_row_fn *row, void *row_arg,
                     struct error *err);

#endif
