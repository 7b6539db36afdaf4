/* The answer of `whatif`, and the parts of it that the critical path's section shares. */
#ifndef SECTIONS_WHATIF_H
#define SECTIONS_WHATIF_H

#include "advice/whatif.h"
#include "sections/section.h"

struct whatif_answer {
    const struct report *report;
    struct outcome asked; /* the run as it was, if nothing was asked */
    bool is_ranking;
    struct outcomes ranked;
    struct footing footing;
    VEC(const char *) assumptions; /* the footing's caveats included */
};

void whatif_write_json(const struct whatif_answer *answer, struct json_writer *w);
void whatif_add_blocks(const struct whatif_answer *answer, struct page *page);

void path_write_parts(const struct path *path, const char *key, struct json_writer *w);

/* A bar of where the time went. */
void causes_add_bar(const int64_t *ns, struct page *page);

#endif
