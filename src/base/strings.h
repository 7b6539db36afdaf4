/* Interned strings: each distinct text is stored once and known by a 32-bit id. */
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include "base/table.h"
#include "base/text.h"

/* A zeroed one is empty. Each text ends in NUL and stays where it is. */
struct strings {
    struct slice *items;
    uint32_t count, capacity;
    struct table_index index;
};

/* NONE if it is not there. */
uint32_t strings_find(const struct strings *strings, struct slice text);
uint32_t strings_add(struct arena *arena, struct strings *strings, struct slice text);

#endif
