/* Turns a command line into a request, by the table of operations. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "ops/operation.h"

/* The flags of every command: they steer the program, and are in no request. */
extern const struct parameter program_parameters[];

struct command_line {
    const struct operation *operation; /* NULL for `gpuscope --help` and the like */
    json_t *request, *program;         /* the arena owns both */
};

bool arguments_parse(struct arena *arena, char *const *words, struct command_line *line,
                     struct error *err);

#endif
