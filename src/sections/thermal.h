/* The throttling section, which is also the whole output of an operation and needs no report. */
#ifndef SECTIONS_THERMAL_H
#define SECTIONS_THERMAL_H

#include "advice/throttling.h"
#include "sections/section.h"

/* Writes one object; `key` is NULL for the outermost. */
void thermal_write_json(const struct thermal *thermal, const struct throttling_words *words,
                        const char *key, struct json_writer *w);

/* The table lists the first `shown` GPUs. */
void thermal_add_blocks(const struct thermal *thermal, const struct throttling_words *words,
                        uint32_t shown, struct page *page);

/* "72.5 °C"; "-" for NaN. */
const char *thermal_amount(struct arena *arena, double value, const char *unit);

#endif
