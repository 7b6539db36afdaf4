/* The catalogue of optimisations: which apply to this recording, and what each may gain. */
#ifndef ADVICE_TECHNIQUES_H
#define ADVICE_TECHNIQUES_H

#include "advice/rules.h"

/* Whether every condition of the catalogue's entry holds. `limit` is NULL for the whole run. */
bool technique_applies(struct advisor *advisor, const char *change_type,
                       const struct kernel_limit *limit);

/* Gives the recommendation the technique if it applies and, where the contract allows one, a
 * prediction of at most `headroom` times. Returns whether it applies. */
bool technique_attach(struct advisor *advisor, struct recommendation *recommendation,
                      const char *change_type, const struct kernel_limit *limit, double headroom);

/* What to do, in one line. */
const char *technique_words(struct advisor *advisor, const char *change_type);

#endif
