/* Files that appear whole or not at all. Devices and pipes are written directly.
 * No file or folder is ever made inside a bundle. */
#ifndef BASE_OUTFILE_H
#define BASE_OUTFILE_H

#include "base/sink.h"

struct outfile {
    struct sink sink; /* write here */
    int fd;
    const char *path;
    char *temporary; /* beside the target; NULL once renamed, or if not needed */
};

/* NULL on failure. Unless it is committed, freeing the arena leaves no file behind. */
struct outfile *outfile_open(struct arena *arena, const char *path, struct error *err);
bool outfile_commit(struct outfile *out, struct error *err);

/* Creates a folder and any missing parents. */
bool outfile_make_folder(struct arena *arena, const char *path, struct error *err);

/* Whether both paths exist and are one file. */
bool outfile_same(const char *a, const char *b);

#endif
