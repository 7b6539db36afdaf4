#include "read/nsys_container.h"

#include <errno.h>
#include <inttypes.h>
#include <lz4.h>
#include <stdio.h>
#include <unistd.h>

#include "read/nsys_message.h"

#define END_MARK "U3w[END]"
#define DATA_MARK "QDTEXT00"
#define MARK_BYTES 8
#define LONGEST_VARINT 10
#define LARGEST_INDEX_BYTES (1 << 20)
/* A frame of events is under a megabyte. The strings are all in one frame. */
#define LARGEST_FRAME_BYTES (UINT64_C(1) << 28)
#define LARGEST_STRING_FRAME_BYTES (UINT64_C(1) << 30)
/* One byte of an LZ4 block stands for at most this many. */
#define LZ4_BEST_RATIO 255

struct section {
    int64_t at, size;
};

bool nsys_damaged(const struct nsys_container *container, int64_t at, const char *what,
                  struct error *err)
{
    return error_set(err, ERROR_CORRUPT,
                     "copy the report again; if Nsight Systems opens it, give gpuscope the result "
                     "of `nsys export -t sqlite FILE`",
                     "%s: %s at byte %" PRId64 " is damaged", container->input->path, what, at);
}

bool nsys_not_understood(const struct nsys_container *container, int64_t at, struct error *err,
                         const char *format, ...)
{
    char what[128];
    va_list args;

    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    return error_set(err, ERROR_UNSUPPORTED,
                     "put `nsys` on PATH, or run `nsys export -t sqlite FILE` where it is "
                     "installed and give gpuscope the .sqlite file",
                     "%s: gpuscope cannot decode this report: it has %s (byte %" PRId64 ")",
                     container->input->path, what, at);
}

static bool read_at(const struct input *input, int64_t at, char *bytes, size_t size,
                    struct error *err)
{
    for (size_t got = 0; got < size;) {
        ssize_t count = pread(input->fd, bytes + got, size - got, at + (int64_t)got);

        if (count == 0 || (count < 0 && errno != EINTR))
            return error_set(err, ERROR_UNREADABLE, "check the disk, or copy the file again",
                             "%s: %s", input->path,
                             count ? strerror(errno) : "it shrank while it was being read");
        got += (size_t)MAX(count, 0);
    }
    return true;
}

/* For the small parts that say where the others are. */
static bool read_index(struct arena *arena, const struct nsys_container *container,
                       struct section section, struct slice *content, struct error *err)
{
    if (section.size > LARGEST_INDEX_BYTES)
        return nsys_damaged(container, section.at, "the index", err);
    char *bytes = NEW_ARRAY(arena, char, (size_t)section.size);
    *content = (struct slice){bytes, (size_t)section.size};
    return read_at(container->input, section.at, bytes, content->size, err);
}

static bool find_list(const struct nsys_container *container, struct section *list,
                      struct error *err)
{
    const struct input *input = container->input;
    char trailer[8 + MARK_BYTES];
    int64_t trailer_at = input->size_bytes - (int64_t)sizeof trailer;

    if (trailer_at >= 0 && !read_at(input, trailer_at, trailer, sizeof trailer, err))
        return false;
    if (trailer_at < 0 || memcmp(trailer + 8, END_MARK, MARK_BYTES) != 0)
        return error_set(err, ERROR_TRUNCATED,
                         "let the profiler or the copy finish; without its end, the report cannot "
                         "be read",
                         "%s: the report is cut off: it stops at byte %" PRId64
                         " without its end mark",
                         input->path, input->size_bytes);
    uint64_t at = proto_fixed(trailer, 8);
    if (at > (uint64_t)trailer_at)
        return nsys_damaged(container, trailer_at, "the place of the section list", err);
    *list = (struct section){(int64_t)at, trailer_at - (int64_t)at};
    return true;
}

static bool find_section(const struct nsys_container *container, struct slice list, int64_t list_at,
                         const char *name, struct section *section, struct error *err)
{
    enum { ENTRY = 1 };
    enum { NAME = 1, OFFSET, SIZE };
    struct proto_walk walk = proto_walk(list);
    struct nsys_message entry;

    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number != ENTRY)
            continue;
        if (!message_read(field.bytes, &entry))
            return nsys_damaged(container, list_at, "the section list", err);
        if (!slice_is(message_bytes(&entry, NAME), name))
            continue;
        *section = (struct section){message_number(&entry, OFFSET), message_number(&entry, SIZE)};
        return (section->at >= 0 && section->size >= 0 && section->size <= list_at - section->at) ||
               nsys_damaged(container, list_at, "the section list", err);
    }
    return walk.damaged ? nsys_damaged(container, list_at, "the section list", err)
                        : nsys_not_understood(container, list_at, err, "no section \"%s\"", name);
}

static bool place_frames(struct arena *arena, struct nsys_container *container, struct section data,
                         struct section offsets, struct error *err)
{
    enum { COMPRESSION = 1, STRING_FRAME };
    struct slice mark = {0}, bytes = {0};
    struct nsys_message message;

    if (!read_index(arena, container, (struct section){data.at, MIN(data.size, MARK_BYTES)}, &mark,
                    err) ||
        !read_index(arena, container, offsets, &bytes, err))
        return false;
    if (!slice_is(mark, DATA_MARK))
        return nsys_not_understood(container, data.at, err, "an unknown layout of events");
    if (!message_read(bytes, &message))
        return nsys_damaged(container, offsets.at, "the index", err);
    struct slice compression = message_bytes(&message, COMPRESSION);
    int64_t strings = message_number(&message, STRING_FRAME);
    if (compression.size > 0 && !slice_is(compression, "lz4") && !slice_is(compression, "none"))
        return nsys_not_understood(container, offsets.at, err, "an unknown compression");
    if (strings == UNKNOWN)
        return nsys_not_understood(container, offsets.at, err, "no place for its strings");
    if (strings < 0 || strings >= data.size - MARK_BYTES)
        return nsys_damaged(container, offsets.at, "the index", err);
    container->first_frame = data.at + MARK_BYTES;
    container->string_frame = container->first_frame + strings;
    container->end = data.at + data.size;
    return true;
}

bool nsys_container_open(struct arena *arena, const struct input *input,
                         struct nsys_container *container, struct error *err)
{
    struct section list = {0}, data = {0}, offsets = {0};
    struct slice bytes = {0};

    *container = (struct nsys_container){.input = input};
    return find_list(container, &list, err) && read_index(arena, container, list, &bytes, err) &&
           find_section(container, bytes, list.at, "Raw Sampling Data", &data, err) &&
           find_section(container, bytes, list.at, "Sampling Data Offsets", &offsets, err) &&
           place_frames(arena, container, data, offsets, err);
}

struct nsys_frame nsys_frame_new(struct arena *arena)
{
    return (struct nsys_frame){.file_bytes = {.arena = arena}, .raw_bytes = {.arena = arena}};
}

/* The message in the `raw_size` bytes that `raw` starts, after its length; NULL if they differ. */
static const char *after_own_length(struct slice raw, uint64_t raw_size)
{
    const char *at = raw.at;
    uint64_t size;

    return proto_varint(&at, raw.at + raw.size, &size) && size == raw_size - (size_t)(at - raw.at)
               ? at
               : NULL;
}

/* No flag tells a packed frame from a plain one, whose first tag passes for a raw size. Unpacking
 * a few bytes settles it, and leaves the rest to the workers. */
static bool is_packed(struct slice block, uint64_t raw_size)
{
    char start[128];
    int wanted = (int)MIN(raw_size, sizeof start), size = (int)block.size;

    if (raw_size == 0 || raw_size > block.size * LZ4_BEST_RATIO)
        return false;
    int got = raw_size <= sizeof start
                  ? LZ4_decompress_safe(block.at, start, size, wanted)
                  : LZ4_decompress_safe_partial(block.at, start, size, wanted, wanted);
    return got == wanted && after_own_length((struct slice){start, (size_t)got}, raw_size);
}

static bool check_size(const struct nsys_container *container, int64_t at, uint64_t size,
                       struct error *err)
{
    uint64_t most =
        at == container->string_frame ? LARGEST_STRING_FRAME_BYTES : LARGEST_FRAME_BYTES;

    return size <= most ||
           error_set(err, ERROR_LIMIT, "give gpuscope the result of `nsys export -t sqlite FILE`",
                     "%s: the frame at byte %" PRId64 " holds %" PRIu64
                     " bytes, and the limit is %" PRIu64 " MiB",
                     container->input->path, at, size, most >> 20);
}

bool nsys_frame_fetch(const struct nsys_container *container, int64_t *at, int64_t end,
                      struct nsys_frame *frame, struct error *err)
{
    char head[2 * LONGEST_VARINT];
    size_t left = (size_t)(end - *at), head_size = MIN(left, sizeof head);
    const char *next = head;
    uint64_t size, raw_size = 0;

    frame->at = *at;
    if (!read_at(container->input, *at, head, head_size, err))
        return false;
    if (!proto_varint(&next, head + head_size, &size) || size > left - (size_t)(next - head))
        return nsys_damaged(container, *at, "the frame", err);
    if (!check_size(container, *at, size, err))
        return false;
    size_t first = (size_t)(next - head);
    bool fits =
        proto_varint(&next, head + head_size, &raw_size) && size <= left - (size_t)(next - head);
    size_t second = fits ? (size_t)(next - head) - first : 0;
    char *bytes = buffer_reserve(&frame->file_bytes, second + size);
    if (!read_at(container->input, *at + (int64_t)first, bytes, second + size, err))
        return false;
    bool packed = fits && is_packed((struct slice){bytes + second, size}, raw_size);
    frame->stored = (struct slice){packed ? bytes + second : bytes, size};
    frame->raw_size = packed ? raw_size : 0;
    *at += (int64_t)(first + (packed ? second : 0) + size);
    return check_size(container, frame->at, frame->raw_size, err);
}

bool nsys_frame_unpack(const struct nsys_container *container, struct nsys_frame *frame,
                       struct error *err)
{
    frame->message = frame->stored;
    if (frame->raw_size == 0)
        return true;
    char *raw = buffer_reserve(&frame->raw_bytes, frame->raw_size);
    int got =
        LZ4_decompress_safe(frame->stored.at, raw, (int)frame->stored.size, (int)frame->raw_size);
    const char *start =
        got == (int)frame->raw_size
            ? after_own_length((struct slice){raw, frame->raw_size}, frame->raw_size)
            : NULL;
    if (!start)
        return nsys_damaged(container, frame->at, "the frame", err);
    frame->message = slice_between(start, raw + frame->raw_size);
    return true;
}
