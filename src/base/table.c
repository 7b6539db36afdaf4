#include "base/table.h"

#include <string.h>

static uint64_t load_word(const unsigned char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t fold(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(a ^ 0x9E3779B97F4A7C15U) * (b ^ 0xD6E8FEB86659FD93U);

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t hash = size, last = 0;

    for (; size > 16; at += 16, size -= 16)
        hash = fold(load_word(at), load_word(at + 8) ^ hash);
    if (size >= 8)
        return fold(fold(load_word(at), load_word(at + size - 8) ^ hash), 0);
    for (size_t i = 0; i < size; i++)
        last = last << 8 | at[i];
    return fold(fold(last, hash), 0);
}

static void place(struct table_index *index, struct table_slot slot)
{
    uint32_t at = slot.hash & index->mask;

    while (index->slots[at].position)
        at = (at + 1) & index->mask;
    index->slots[at] = slot;
}

void table_index_insert(struct arena *arena, struct table_index *index, uint32_t count,
                        uint32_t hash)
{
    if (count >= index->mask / 2) {
        struct table_index old = *index;

        if (old.mask > UINT32_MAX / 4)
            arena_fail(arena);
        uint32_t mask = old.slots ? old.mask * 2 + 1 : 15;
        index->slots = NEW_ARRAY(arena, struct table_slot, (size_t)mask + 1);
        index->mask = mask;
        for (uint32_t i = 0; old.slots && i <= old.mask; i++)
            if (old.slots[i].position)
                place(index, old.slots[i]);
    }
    place(index, (struct table_slot){hash, count + 1});
}

/* Keys are a few words long, and a call to memcmp() would cost more than the comparison. */
static inline bool same_key(const void *a, const void *b, size_t size)
{
    const unsigned char *x = a, *y = b;
    uint64_t difference = 0;

    if (size < 8)
        return memcmp(a, b, size) == 0;
    for (size_t at = 0; at + 8 < size; at += 8)
        difference |= load_word(x + at) ^ load_word(y + at);
    return (difference | (load_word(x + size - 8) ^ load_word(y + size - 8))) == 0;
}

static uint32_t find_hashed(const struct table_index *index, const char *items, size_t size,
                            const void *key, size_t key_size, uint32_t hash)
{
    if (!index->slots)
        return NONE;
    for (uint32_t at = hash & index->mask; index->slots[at].position; at = (at + 1) & index->mask) {
        uint32_t found = index->slots[at].position - 1;

        if (index->slots[at].hash == hash && same_key(items + found * size, key, key_size))
            return found;
    }
    return NONE;
}

uint32_t table_find(const struct table_index *index, const void *items, size_t size,
                    const void *key, size_t key_size)
{
    return find_hashed(index, items, size, key, key_size, (uint32_t)hash_bytes(key, key_size));
}

uint32_t table_add(struct arena *arena, struct table_index *index, void *items, uint32_t *count,
                   size_t size, const void *record, size_t key_size)
{
    char *bytes = items;

    if (*count && same_key(bytes + index->recent * size, record, key_size))
        return index->recent;
    uint32_t hash = (uint32_t)hash_bytes(record, key_size);
    uint32_t found = find_hashed(index, bytes, size, record, key_size, hash);
    if (found == NONE) {
        table_index_insert(arena, index, *count, hash);
        found = (*count)++;
        memcpy(bytes + found * size, record, size);
    }
    index->recent = found;
    return found;
}
