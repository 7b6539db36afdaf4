#include "base/strings.h"

uint32_t strings_find(const struct strings *strings, struct slice text)
{
    const struct table_index *index = &strings->index;
    uint32_t hash = (uint32_t)hash_bytes(text.at, text.size);

    for (uint32_t at = hash & index->mask; index->slots && index->slots[at].position;
         at = (at + 1) & index->mask) {
        struct slice known = strings->items[index->slots[at].position - 1];

        if (index->slots[at].hash == hash && known.size == text.size &&
            (text.size == 0 || memcmp(known.at, text.at, text.size) == 0))
            return index->slots[at].position - 1;
    }
    return NONE;
}

uint32_t strings_add(struct arena *arena, struct strings *strings, struct slice text)
{
    uint32_t known = strings_find(strings, text);

    if (known != NONE)
        return known;
    struct slice copy = {text_copy(arena, text), text.size};
    VEC_RESERVE(arena, strings, 1);
    table_index_insert(arena, &strings->index, strings->count,
                       (uint32_t)hash_bytes(text.at, text.size));
    strings->items[strings->count] = copy;
    return strings->count++;
}
