#include "read/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define HEAD_BYTES ((size_t)8192)

struct inflater {
    z_stream stream;
    bool between_members, finished;
    unsigned char bytes[1 << 17];
};

static void close_input(void *input)
{
    close(((struct input *)input)->fd);
}

static void end_inflater(void *stream)
{
    inflateEnd(stream);
}

static bool read_disk(struct input *input, void *bytes, size_t size, size_t *got, struct error *err)
{
    for (*got = 0; *got < size;) {
        ssize_t count = read(input->fd, (char *)bytes + *got, size - *got);

        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return error_set(err, ERROR_UNREADABLE, "check the disk, or copy the file again",
                             "%s: %s", input->path, strerror(errno));
        *got += (size_t)MAX(count, 0);
    }
    input->taken_bytes += (int64_t)*got;
    return true;
}

static bool inflate_some(struct input *input, struct error *err)
{
    struct inflater *inflater = input->inflater;
    z_stream *stream = &inflater->stream;
    size_t got = stream->avail_in;

    if (got == 0) {
        if (!read_disk(input, inflater->bytes, sizeof inflater->bytes, &got, err))
            return false;
        stream->next_in = inflater->bytes;
        stream->avail_in = (uInt)got;
    }
    /* Zero bytes after a member are padding, as gzip itself takes them. */
    if (inflater->between_members && (got == 0 || *stream->next_in == 0)) {
        inflater->finished = true;
        return true;
    }
    int status = inflate(stream, Z_NO_FLUSH);
    inflater->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(stream);
    else if (status == Z_BUF_ERROR && got == 0)
        inflater->finished = input->cut = true;
    else if (status == Z_MEM_ERROR)
        return error_set(err, ERROR_NO_MEMORY, "free some memory", "out of memory");
    else if (status != Z_OK && status != Z_BUF_ERROR)
        return error_set(err, ERROR_CORRUPT, "copy or compress the file again",
                         "%s: the gzip data is damaged near byte %" PRId64 " (%s)", input->path,
                         input->taken_bytes - stream->avail_in, stream->msg ? stream->msg : "");
    return true;
}

static bool read_content(struct input *input, char *bytes, size_t size, size_t *got,
                         struct error *err)
{
    if (!input->inflater)
        return read_disk(input, bytes, size, got, err);
    z_stream *stream = &input->inflater->stream;
    stream->next_out = (Bytef *)bytes;
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0 && !input->inflater->finished)
        if (!inflate_some(input, err))
            return false;
    *got = size - stream->avail_out;
    return true;
}

bool input_read(struct input *input, char *bytes, size_t size, size_t *got, struct error *err)
{
    size_t from_head = MIN(size, input->unread.size);

    memcpy(bytes, input->unread.at, from_head);
    input->unread = (struct slice){input->unread.at + from_head, input->unread.size - from_head};
    if (!read_content(input, bytes + from_head, size - from_head, got, err))
        return false;
    *got += from_head;
    return true;
}

void input_report_progress(const struct input *input)
{
    double done =
        input->size_bytes > 0 ? (double)input->taken_bytes / (double)input->size_bytes : -1;

    control_progress(input->control, "reading", MIN(done, 1));
}

static void start_inflater(struct arena *arena, struct input *input, struct slice taken)
{
    struct inflater *inflater = NEW(arena, struct inflater);

    memcpy(inflater->bytes, taken.at, taken.size);
    inflater->stream.next_in = inflater->bytes;
    inflater->stream.avail_in = (uInt)taken.size;
    if (inflateInit2(&inflater->stream, MAX_WBITS + 16) != Z_OK)
        arena_fail(arena);
    arena_defer(arena, end_inflater, &inflater->stream);
    input->inflater = inflater;
}

static bool read_head(struct arena *arena, struct input *input, struct error *err)
{
    char *head = NEW_ARRAY(arena, char, HEAD_BYTES + 1);
    size_t size;

    if (!read_disk(input, head, HEAD_BYTES, &size, err))
        return false;
    if (slice_starts((struct slice){head, size}, "\x1f\x8b")) {
        start_inflater(arena, input, (struct slice){head, size});
        if (!read_content(input, head, HEAD_BYTES, &size, err))
            return false;
    }
    head[size] = '\0';
    input->head = input->unread = (struct slice){head, size};
    if (size == 0 && input->cut)
        return error_set(err, ERROR_TRUNCATED, "copy the whole file again",
                         "%s: the gzip data is cut off before any content", input->path);
    return size > 0 ||
           error_set(err, ERROR_EMPTY,
                     "the profiler may not have finished; record again and let the program exit",
                     "%s: the file is empty", input->path);
}

struct input *input_open(struct arena *arena, const char *path, const struct control *control,
                         struct error *err)
{
    struct input *input = NEW(arena, struct input);
    struct stat status;

    *input = (struct input){.path = path, .control = control};
    input->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->fd < 0) {
        bool missing = errno == ENOENT || errno == ENOTDIR;

        error_set(err, missing ? ERROR_NOT_FOUND : ERROR_UNREADABLE,
                  missing ? "check the path" : "check the file's permissions", "%s: %s", path,
                  strerror(errno));
        return NULL;
    }
    arena_defer(arena, close_input, input);
    if (fstat(input->fd, &status) != 0 || S_ISDIR(status.st_mode)) {
        error_set(err, ERROR_UNSUPPORTED, "name the trace inside it: a .sqlite, .db or .json file",
                  "%s: is a folder", path);
        return NULL;
    }
    input->size_bytes = S_ISREG(status.st_mode) ? status.st_size : UNKNOWN;
    return read_head(arena, input, err) ? input : NULL;
}
