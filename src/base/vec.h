/* Growable arrays with 32-bit indexes. A zeroed one is empty; always grow it in one arena. */
#ifndef BASE_VEC_H
#define BASE_VEC_H

#include "base/arena.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        uint32_t count, capacity;                                                                  \
    }

void *vec_grow(struct arena *arena, void *items, uint32_t *capacity, size_t needed, size_t size);

/* Makes room for `extra` more items. Pointers to the items do not survive it. */
#define VEC_RESERVE(arena, vec, extra)                                                             \
    ((size_t)(vec)->count + (extra) > (vec)->capacity                                              \
         ? (void)((vec)->items = vec_grow(arena, (vec)->items, &(vec)->capacity,                   \
                                          (size_t)(vec)->count + (extra), sizeof *(vec)->items))   \
         : (void)0)

/* A pointer to a new last item, which the caller must assign whole. */
#define VEC_PUSH(arena, vec) (VEC_RESERVE(arena, vec, 1), &(vec)->items[(vec)->count++])

/* qsort(), which an empty array may not be passed to. */
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof *(vec)->items, compare)

#endif
