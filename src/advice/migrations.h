/* The paging analysis in words. */
#ifndef ADVICE_MIGRATIONS_H
#define ADVICE_MIGRATIONS_H

#include "analysis/analysis.h"

struct migration_words {
    VEC(const char *) advice; /* never empty: with nothing to change, one line says so */
    VEC(const char *) notes;  /* what the figures leave out */
};

struct migration_words migrations_describe(struct arena *arena, const struct analysis *analysis);

#endif
