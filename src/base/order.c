#include "base/order.h"

#include <string.h>

#define FEW 48

static void insertion_sort(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed item = items[i];
        size_t at = i;

        for (; at > 0 && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void spread(const struct keyed *from, struct keyed *to, size_t count, unsigned shift)
{
    size_t next[257] = {0};

    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift & 255) + 1]++;
    for (size_t i = 1; i < 256; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; i < count; i++)
        to[next[from[i].key >> shift & 255]++] = from[i];
}

void keyed_sort(struct arena *arena, struct keyed *items, size_t count)
{
    uint64_t varying = 0;
    bool is_sorted = true;

    if (count <= FEW) {
        insertion_sort(items, count);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        is_sorted &= items[i - 1].key <= items[i].key;
    }
    if (is_sorted)
        return;
    struct arena *scratch = arena_child(arena);
    struct keyed *from = items, *to = arena_grow(scratch, NULL, 0, count * sizeof *items);
    for (unsigned shift = 0; shift < 64; shift += 8) {
        struct keyed *emptied = from;

        if (!(varying >> shift & 255))
            continue;
        spread(from, to, count, shift);
        from = to;
        to = emptied;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    arena_free(scratch);
}
