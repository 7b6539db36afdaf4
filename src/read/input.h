/* A file being read: opened read-only, and inflated on the way if it is gzip. */
#ifndef READ_INPUT_H
#define READ_INPUT_H

#include "base/parallel.h"
#include "base/text.h"

struct database;
struct inflater;

struct input {
    const char *path;
    const struct control *control;
    int fd;
    int64_t size_bytes;        /* on disk; UNKNOWN for a pipe */
    int64_t taken_bytes;       /* from the disk so far */
    struct slice head;         /* the first bytes of the content, for detection */
    struct slice unread;       /* the part of `head` that input_read() has yet to give */
    struct inflater *inflater; /* NULL unless it is gzip */
    bool cut;                  /* the gzip stream ended early */
    struct database *database; /* set by the registry if the content is SQLite */
};

/* NULL on failure, and for an empty file. The arena closes it. */
struct input *input_open(struct arena *arena, const char *path, const struct control *control,
                         struct error *err);

/* Reads the content from its start, `head` included. `*got` is below `size` only at the end. */
bool input_read(struct input *input, char *bytes, size_t size, size_t *got, struct error *err);

/* Tells the caller of the operation how much of the file has been taken. */
void input_report_progress(const struct input *input);

#endif
