/* Every span of a recording, by number. Rows never move, so a flush can read a span's finished
 * members while other threads add more. */
#ifndef RECORD_SPAN_TABLE_H
#define RECORD_SPAN_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FIRST_BLOCK_BITS 11

struct span_row {
    uint64_t start_ns;
    union {
        uint64_t end_ns; /* once it has ended */
        struct {
            uint32_t below; /* the span that was innermost on its thread before it, or 0 */
            uint32_t open_children;
        };
    };
    uint32_t parent;
    uint8_t kind;
    uint8_t step; /* its own, or else its parent's */
    uint8_t role; /* enum role */
    bool is_open;
};

enum role { ROLE_PLAIN, ROLE_STEP, ROLE_MEASURED };

/* Each block is twice the size of the one before. Row 0 is not used. */
struct span_table {
    struct span_row *blocks[32 - FIRST_BLOCK_BITS];
    uint32_t last, capacity;
};

static inline struct span_row *span_at(const struct span_table *table, uint32_t span)
{
    uint32_t place = span + (1u << FIRST_BLOCK_BITS);
    int top = 31 - __builtin_clz(place);

    return &table->blocks[top - FIRST_BLOCK_BITS][place - (1u << top)];
}

/* Makes more rows ready. False if memory is short. */
bool gsr_span_table_grow(struct span_table *table);
void gsr_span_table_free(struct span_table *table);

#endif
