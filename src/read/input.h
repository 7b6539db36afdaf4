/* A file being read: opened read-only, inflated if it is gzip, and as UTF-8 without a byte order
 * mark if it is text in UTF-16. */
#ifndef READ_INPUT_H
#define READ_INPUT_H

#include "base/parallel.h"
#include "base/text.h"

/* A header must begin within this many bytes. */
#define HEAD_BYTES ((size_t)1 << 20)

struct database;
struct inflater;
struct recoder;

struct input {
    const char *path;
    const struct control *control;
    int fd;
    int64_t size_bytes;  /* on disk; UNKNOWN for a pipe */
    int64_t taken_bytes; /* from the disk so far */
    /* The first bytes of the content, for detection; JSON_PADDING zero bytes follow them. */
    struct slice head;
    struct slice unread;       /* the part of `head` that input_read() has yet to give */
    struct inflater *inflater; /* NULL unless it is gzip */
    struct recoder *recoder;   /* NULL unless it is UTF-16 */
    bool cut;                  /* the gzip stream ended early */
    struct database *database; /* set by the registry if the content is SQLite */
};

/* A path of "-" is standard input. NULL on failure, and for an empty file. The arena closes it. */
struct input *input_open(struct arena *arena, const char *path, const struct control *control,
                         struct error *err);

/* Reads the content from its start, `head` included. `*got` is below `size` only at the end. */
bool input_read(struct input *input, char *bytes, size_t size, size_t *got, struct error *err);

/* Reads all that is left into `content`, padded for base/json_scan.h. More than `most_bytes` is
 * an error. */
bool input_read_all(struct input *input, struct buffer *content, size_t most_bytes,
                    struct error *err);

/* Where in `head` the first line begins that opens a JSON object or array, or NULL. */
const char *input_find_json(const struct input *input);

/* Makes input_read() begin at `at`, which lies in `head`. */
void input_skip_to(struct input *input, const char *at);

/* Tells the caller of the operation how much of the file has been taken. */
void input_report_progress(const struct input *input);

#endif
