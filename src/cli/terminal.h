/* What the program does only for a terminal: colour, width and a progress line. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "ops/operation.h"

struct display terminal_display(void);

struct progress {
    int64_t next_ns; /* when the line is next drawn */
    bool is_drawn;
};

/* False if standard error is no terminal. Nothing is drawn for work that ends at once. */
bool progress_start(struct progress *progress);
void progress_update(void *progress, const char *stage, double fraction);
void progress_clear(struct progress *progress);

#endif
