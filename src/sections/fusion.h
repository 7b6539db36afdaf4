/* Fusion candidates, for the report and for the operation of their own. */
#ifndef SECTIONS_FUSION_H
#define SECTIONS_FUSION_H

#include "sections/section.h"

/* The `most` that could save most, as an array in the contract's order. */
void fusion_write_json(struct arena *arena, const struct fusion_table *table, uint32_t most,
                       const char *key, struct json_writer *w);

void fusion_add_blocks(const struct report *report, const struct fusion_table *table, uint32_t most,
                       struct page *page);

#endif
