/* The details page has no row for uncoalesced accesses or bank conflicts, but its advice quotes
 * the metrics. */
#ifndef READ_NCU_RULES_H
#define READ_NCU_RULES_H

#include "read/ncu_launches.h"

/* Gives the launch the metrics in "N excessive sectors (67% of the total M sectors)", and likewise
 * of wavefronts, wherever `text` has that. */
void ncu_read_rule(struct ncu *ncu, uint32_t launch, const char *text);

#endif
