/* Blocks as HTML. Every function that takes text makes it safe, in an element or in an attribute
 * between double quotes. */
#ifndef RENDER_HTML_H
#define RENDER_HTML_H

#include "render/page.h"

void html_put_text(struct buffer *out, const char *text);

/* The same as a string, for a format. */
const char *html_text(struct arena *arena, const char *text);

/* The start tag of a link. */
void html_open_link(struct buffer *out, struct link link);

/* A table of contents, and a <section class="scard"> for each heading and for the blocks before
 * the first. A section's id is the first anchor of its heading, or else the heading's words up to
 * any bracket: "idle-time-by-cause". Every such id begins with `prefix`. */
const char *html_of_page(const struct page *page, const char *prefix);

#endif
