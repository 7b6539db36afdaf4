#include "base/vec.h"

#include <stdlib.h>

void *vec_grow(struct arena *arena, void *items, uint32_t *capacity, size_t needed, size_t size)
{
    size_t wanted = MAX(needed, (size_t)*capacity + *capacity / 2 + 8);

    if (needed >= NONE)
        arena_fail(arena);
    wanted = MIN(wanted, NONE - 1);
    items = arena_grow(arena, items, *capacity * size, wanted * size);
    *capacity = (uint32_t)wanted;
    return items;
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
