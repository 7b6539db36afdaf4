/* What other sections show of the source scan. Without a scan, each writes nothing. */
#ifndef SECTIONS_SOURCE_H
#define SECTIONS_SOURCE_H

#include "sections/section.h"

/* A hotspot's `source_locations`. `share_pct` is its share of kernel time, and may be NaN. */
void source_write_locations(const struct report *report, const struct kernel *kernel,
                            double share_pct, struct json_writer *w);

/* The same for all the listed hotspots, as a table. */
void source_add_locations(const struct report *report, struct page *page);

/* The risk areas, as items of an array that is open. */
void source_write_risks(const struct report *report, struct json_writer *w);

#endif
