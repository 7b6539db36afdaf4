/* Whether two JSON texts are one value, whatever their spacing, escapes and order of keys. */
#ifndef BASE_JSON_COMPARE_H
#define BASE_JSON_COMPARE_H

#include "base/json_value.h"

/* The place of the first difference, such as "health.issues.0.code", or NULL if there is none.
 * Both values must be well formed. `excused` is NULL, or shell patterns ended by NULL: at a place
 * that matches one, two texts may differ, and so may the lengths of two lists. */
const char *json_difference(struct arena *arena, const char *a, const char *b,
                            const char *const *excused);

#endif
