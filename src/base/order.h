/* Stable sorting of row indexes by 64-bit keys, in linear time. */
#ifndef BASE_ORDER_H
#define BASE_ORDER_H

#include "base/vec.h"

struct keyed {
    uint64_t key;
    uint32_t row;
};

/* Ascending; equal keys keep their order. Sort by the least significant key first. */
void keyed_sort(struct arena *arena, struct keyed *items, size_t count);

#endif
