/* The `for` loops of a kernel's body. */
#ifndef ADVICE_SOURCE_LOOPS_H
#define ADVICE_SOURCE_LOOPS_H

#include "advice/source.h"
#include "advice/source_constants.h"

/* `brace` opens the body, and is closed. The result is in `arena`, and the rest in `scratch`. */
struct source_loops loops_of_cpp(struct arena *arena, struct arena *scratch,
                                 const struct token *brace, struct constants *constants);

/* The body runs from `from` up to `to`. */
struct source_loops loops_of_python(struct arena *arena, struct arena *scratch,
                                    const struct token *from, const struct token *to);

#endif
