/* The source files under a folder, and their text. */
#ifndef ADVICE_SOURCE_TREE_H
#define ADVICE_SOURCE_TREE_H

#include "advice/source.h"

struct tree_file {
    const char *path; /* relative to the folder */
    enum language language;
    bool is_header;
};

struct source_tree {
    int root;                    /* closed with the arena */
    VEC(struct tree_file) files; /* by path */
};

/* Lists the files of `scan->folder`, and notes in `scan` what it leaves out. Fails if the folder
 * cannot be read, or the work is cancelled. */
bool tree_list(struct arena *arena, struct source_scan *scan, const struct control *control,
               struct source_tree *tree, struct error *err);

/* The file as UTF-8, or as whatever extends ASCII. False, with the reason, if it is to be skipped.
 */
bool tree_read(struct arena *arena, const struct source_tree *tree, const struct tree_file *file,
               struct slice *text, enum skip_reason *reason);

#endif
