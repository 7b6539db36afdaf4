/* The container of a native Nsight Systems report: a list of sections, one of which is a series
 * of frames. A frame is one protobuf message, plain or packed with LZ4. */
#ifndef READ_NSYS_CONTAINER_H
#define READ_NSYS_CONTAINER_H

#include "read/input.h"

#define NSYS_MAGIC "NVIDIA Tegra Profiler Report "

/* Places in the file, in bytes. */
struct nsys_container {
    const struct input *input;
    int64_t first_frame, string_frame, end;
};

/* Its buffers serve one frame after another. */
struct nsys_frame {
    int64_t at;
    struct slice message; /* after nsys_frame_unpack() */
    struct slice stored;
    size_t raw_size; /* 0 unless it is packed */
    struct buffer file_bytes, raw_bytes;
};

bool nsys_container_open(struct arena *arena, const struct input *input,
                         struct nsys_container *container, struct error *err);

struct nsys_frame nsys_frame_new(struct arena *arena);

/* Reads the frame at `*at`, which must end by `end`, and moves `*at` past it. */
bool nsys_frame_fetch(const struct nsys_container *container, int64_t *at, int64_t end,
                      struct nsys_frame *frame, struct error *err);
bool nsys_frame_unpack(const struct nsys_container *container, struct nsys_frame *frame,
                       struct error *err);

/* Both return false. Damage is ERROR_CORRUPT. What is sound but not known to us is
 * ERROR_UNSUPPORTED, which no other failure of the decoder is. */
bool nsys_damaged(const struct nsys_container *container, int64_t at, const char *what,
                  struct error *err);
bool nsys_not_understood(const struct nsys_container *container, int64_t at, struct error *err,
                         const char *format, ...) PRINTF_LIKE(4, 5);

#endif
