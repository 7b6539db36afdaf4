/* What leads where in the HTML report. */
#ifndef SECTIONS_LINKS_H
#define SECTIONS_LINKS_H

#include "sections/report.h"

/* To the kernel's first recommendation, or else to its launches on the timeline. */
struct link link_to_kernel(const struct report *report, const char *name);

struct link link_to_step(const struct report *report, const struct step *step, const char *label);

/* Adds a recommendation's item with its gain and its links. Unless it `is_summary`, it is also
 * what links to the recommendation lead to. */
void links_add_item(const struct report *report, uint32_t index, bool is_summary,
                    struct page *page);

#endif
