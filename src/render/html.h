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

/* The words of a heading up to any bracket, as its section's id: "idle-time-by-cause". */
const char *html_heading_id(struct arena *arena, const char *heading);

/* A table of contents, and a <section class="scard"> for each heading and for the blocks before
 * the first. Their ids begin with `prefix`. */
const char *html_of_page(const struct page *page, const char *prefix);

#endif
