/* Hash tables that number their records in order of arrival.
 *
 * A record's first `key_size` bytes identify it, so that part must have no padding. The rest
 * is the caller's to change. A zeroed table is empty; always grow it in one arena. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/vec.h"

struct table_slot {
    uint32_t hash, position; /* position is the record's index plus one; 0 is a free slot */
};

struct table_index {
    struct table_slot *slots;
    uint32_t mask;
    uint32_t recent; /* the last record added or found again: neighbours often repeat */
};

#define TABLE(type)                                                                                \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        uint32_t count, capacity;                                                                  \
        struct table_index index;                                                                  \
    }

uint64_t hash_bytes(const void *bytes, size_t size);

/* Files `position` under `hash`. `count` is the number of records filed so far. */
void table_index_insert(struct arena *arena, struct table_index *index, uint32_t count,
                        uint32_t hash);

uint32_t table_find(const struct table_index *index, const void *items, size_t size,
                    const void *key, size_t key_size);
uint32_t table_add(struct arena *arena, struct table_index *index, void *items, uint32_t *count,
                   size_t size, const void *record, size_t key_size);

/* The index of the record with this key, or NONE. Only reads, so threads may share the table. */
#define TABLE_FIND(table, key, key_size)                                                           \
    table_find(&(table)->index, (table)->items, sizeof *(table)->items, key, key_size)

/* The index of the record with the same key; `record` is copied in if there is none.
 * The items may move, so take `items[...]` in a later statement. */
#define TABLE_ADD(arena, table, record, key_size)                                                  \
    (VEC_RESERVE(arena, table, 1),                                                                 \
     table_add(arena, &(table)->index, (table)->items, &(table)->count, sizeof *(table)->items,    \
               1 ? (record) : (table)->items, key_size))

/* The same, where the whole record is the key. */
#define TABLE_INTERN(arena, table, record) TABLE_ADD(arena, table, record, sizeof *(table)->items)

#endif
