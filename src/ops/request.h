/* Checks a request against an operation's parameters, and reads the values of a checked one. */
#ifndef OPS_REQUEST_H
#define OPS_REQUEST_H

#include "ops/operation.h"

bool request_check(struct arena *arena, const struct operation *operation, const json_t *request,
                   struct error *err);

/* An absent or null parameter gives NULL, false, `fallback` or an empty list. */
const char *request_text(const json_t *request, const char *name);
bool request_flag(const json_t *request, const char *name);
int64_t request_count(const json_t *request, const char *name, int64_t fallback);
double request_number(const json_t *request, const char *name, double fallback);
size_t request_list_size(const json_t *request, const char *name);
const char *request_list_item(const json_t *request, const char *name, size_t index);

/* "a, b or c" */
const char *request_join_choices(struct arena *arena, const char *const *choices);

#endif
