/* What the unit tests share. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

/* A test whose `*state` is an arena of its own. */
#define ARENA_TEST(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, support_open_arena, support_close_arena)
int support_open_arena(void **state);
int support_close_arena(void **state);

/* The path of a new file with this content. The arena removes it. */
const char *support_file(struct arena *arena, const char *content);

/* The same for a database that `sql` fills. */
const char *support_database(struct arena *arena, const char *sql);

/* A seeded generator of numbers below `limit`. */
uint32_t support_random(uint64_t *seed, uint32_t limit);

/* A write function that adds to the `struct buffer` at `arg`. */
int support_collect(void *arg, const char *bytes, size_t size);

/* A small synthetic PyTorch trace, with a call, a kernel, a copy, an operator and a step. */
extern const char support_trace[];

#endif
