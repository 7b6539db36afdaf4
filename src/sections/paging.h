/* The unified-memory section, which is also the whole output of an operation. */
#ifndef SECTIONS_PAGING_H
#define SECTIONS_PAGING_H

#include "sections/section.h"

/* Writes one object; `key` is NULL for the outermost. */
void paging_write_json(const struct report *report, const char *key, struct json_writer *w);

#endif
