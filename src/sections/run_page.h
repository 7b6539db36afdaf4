/* The HTML page of a run trace: what `view` writes, and a bundle's viewer.html. */
#ifndef SECTIONS_RUN_PAGE_H
#define SECTIONS_RUN_PAGE_H

#include "base/sink.h"
#include "evidence/packet.h"

#define RUN_PAGE_SCHEMA "candle-graph/viewer/6"

/* `packet` must have all its parts. The page depends on nothing else, so it names no path, and
 * its size is bounded whatever the packet's. */
void run_page_write(struct arena *arena, const struct packet *packet, struct sink *sink);

#endif
