#include "record/span_table.h"

#include <stdlib.h>

#include "record/check.h"

#define SMALLEST_PAGE 4096

void gsr_touch(void *memory, size_t size)
{
    for (size_t i = 0; i < size; i += SMALLEST_PAGE)
        ((volatile char *)memory)[i] = 0;
}

bool gsr_span_table_grow(struct span_table *table, bool touch)
{
    for (size_t i = 0; i < COUNT_OF(table->blocks); i++) {
        size_t rows = (size_t)1 << (FIRST_BLOCK_BITS + i);

        if (table->blocks[i])
            continue;
        table->blocks[i] = malloc(rows * sizeof(struct span_row));
        if (!table->blocks[i])
            return false;
        if (touch)
            gsr_touch(table->blocks[i], rows * sizeof(struct span_row));
        table->capacity += (uint32_t)rows;
        return true;
    }
    return false;
}

void gsr_span_table_free(struct span_table *table)
{
    for (size_t i = 0; i < COUNT_OF(table->blocks); i++)
        free(table->blocks[i]);
}
