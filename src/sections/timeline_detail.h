/* Where the page's timeline opens, and which events it holds one by one. */
#ifndef SECTIONS_TIMELINE_DETAIL_H
#define SECTIONS_TIMELINE_DETAIL_H

#include "sections/report.h"
#include "sections/timeline_tracks.h"

/* A view with no more rows than this is shown whole. */
#define TIMELINE_MOST_ROWS 300000

struct timeline_opening {
    struct interval time;
    const char *what; /* "Typical step" */
};

/* There must be GPU work in view. */
struct timeline_opening timeline_opening(const struct report *report);

struct timeline_detail {
    bool is_whole; /* if so, the rest is not set */
    struct interval_set windows;
    int64_t long_ns;         /* rows this long are kept everywhere */
    bool *has_op, *has_call; /* kept too: the other ends of links, and each name's longest launch */
};

struct timeline_detail timeline_detail(struct arena *arena, const struct report *report,
                                       const struct tracks *tracks, struct interval opening);

bool timeline_keeps(const struct timeline_detail *detail, const struct track *track,
                    uint32_t position);

#endif
