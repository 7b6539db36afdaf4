/* The report as one HTML file. */
#ifndef SECTIONS_WEBVIEW_H
#define SECTIONS_WEBVIEW_H

#include "sections/report.h"

void webview_write(const struct report *report, struct sink *sink);

/* A page that has no timeline, and begins with its title. */
void webview_write_page(const struct page *page, struct sink *sink);

/* The section that the timeline is drawn in. */
void webview_add_timeline(const struct report *report, struct page *page);

#endif
