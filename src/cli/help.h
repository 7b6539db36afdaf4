/* --help, from the table of operations. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "ops/operation.h"

/* For one operation, or with NULL for the whole program. */
void help_write(struct arena *arena, const struct operation *operation, struct sink *out);

#endif
