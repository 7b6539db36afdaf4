/* From the frames of a native Nsight Systems report to the rows that `nsys export` makes of them.
 * The format is not documented: each field number here was matched against that export. */
#ifndef READ_NSYS_DECODE_H
#define READ_NSYS_DECODE_H

#include "read/nsys_container.h"
#include "read/nsys_store.h"

/* An unpacked frame, and where its rows go. */
struct nsys_decoding {
    const struct nsys_container *container;
    const struct nsys_frame *frame;
    struct nsys_batch *batch;
    struct error *err;
};

/* The frames come in this order: the session, the counts, any number with events, the strings,
 * and then descriptions of threads and machines. */
bool nsys_decode_session(const struct nsys_decoding *decoding);
bool nsys_decode_events(const struct nsys_decoding *decoding);
bool nsys_decode_strings(const struct nsys_decoding *decoding);

/* Sets `*found` if the frame describes a machine, and passes over any other. */
bool nsys_decode_machines(const struct nsys_decoding *decoding, bool *found);

/* Passes over a frame that holds no schemas of NVTX payloads. */
void nsys_decode_schemas(const struct nsys_decoding *decoding);

/* `range` is an event's row of NSYS_NVTX, and `value` the message with its payloads, if any. */
void nsys_decode_payload(struct nsys_batch *batch, const int64_t *range, struct slice value);

static inline bool nsys_frame_damaged(const struct nsys_decoding *decoding)
{
    return nsys_damaged(decoding->container, decoding->frame->at, "the frame", decoding->err);
}

#endif
