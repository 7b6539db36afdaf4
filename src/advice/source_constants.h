/* The whole-number constants of one C or C++ file, and arithmetic on them. */
#ifndef ADVICE_SOURCE_CONSTANTS_H
#define ADVICE_SOURCE_CONSTANTS_H

#include "advice/source_tokens.h"

struct constants;

struct constants *constants_new(struct arena *arena, const struct source_text *text);

/* Learns what is declared before `token`, a token of the code. It only moves forward. */
void constants_advance(struct constants *constants, const struct token *token);

/* The value there of the expression from `from` up to `to`, or UNKNOWN. Without `constants`, only
 * literals are known. */
int64_t constants_evaluate(struct constants *constants, const struct token *from,
                           const struct token *to);

#endif
