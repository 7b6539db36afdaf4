#include "record/span_table.h"

#include <stdlib.h>

#include "record/check.h"
#include "record/pages.h"

bool gsr_span_table_grow(struct span_table *table)
{
    uint32_t place = table->capacity + (1u << FIRST_BLOCK_BITS);

    if (place == 0)
        return false;
    int top = 31 - __builtin_clz(place);
    struct span_row **block = &table->blocks[top - FIRST_BLOCK_BITS];

    if (!*block)
        *block = malloc(sizeof(struct span_row) << top);
    if (!*block)
        return false;
    gsr_pages_ready(span_at(table, table->capacity), sizeof(struct span_row) << FIRST_BLOCK_BITS);
    table->capacity += 1u << FIRST_BLOCK_BITS;
    return true;
}

void gsr_span_table_free(struct span_table *table)
{
    for (size_t i = 0; i < COUNT_OF(table->blocks); i++)
        free(table->blocks[i]);
}
