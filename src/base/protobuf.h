/* Walks the fields of a Protocol Buffers message, with no schema and without leaving its bytes.
 *
 *     struct proto_walk walk = proto_walk(message);
 *     for (struct proto_field field; proto_next(&walk, &field);)
 *         ...
 *     if (walk.damaged)
 *         ...
 */
#ifndef BASE_PROTOBUF_H
#define BASE_PROTOBUF_H

#include "base/text.h"

enum proto_type { PROTO_VARINT = 0, PROTO_FIXED64 = 1, PROTO_BYTES = 2, PROTO_FIXED32 = 5 };

struct proto_field {
    uint32_t number;
    enum proto_type type;
    uint64_t value;     /* of a varint or fixed field; 0 for PROTO_BYTES */
    struct slice bytes; /* a string, a packed list or a message; empty for the other types */
};

struct proto_walk {
    const char *at, *end;
    bool damaged; /* the walk stopped at bytes that are no field; `at` is where they start */
};

static inline struct proto_walk proto_walk(struct slice message)
{
    return (struct proto_walk){message.at, message.size ? message.at + message.size : message.at,
                               false};
}

/* Takes one varint from `*at`. False, with nothing taken, if it is cut off or over ten bytes. */
static inline bool proto_varint(const char **at, const char *end, uint64_t *value)
{
    const char *next = *at;
    uint64_t sum = 0;

    for (unsigned shift = 0; shift < 70 && next != end; shift += 7) {
        unsigned char byte = (unsigned char)*next++;

        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *at = next;
            *value = sum;
            return true;
        }
    }
    return false;
}

/* The little-endian number in `size` bytes, which is at most 8. */
static inline uint64_t proto_fixed(const char *at, size_t size)
{
    uint64_t value = 0;

    while (size-- > 0)
        value = value << 8 | (unsigned char)at[size];
    return value;
}

static inline bool proto_take_value(const char **at, const char *end, struct proto_field *field)
{
    uint64_t size = field->type == PROTO_FIXED64 ? 8 : 4;

    if (field->type == PROTO_VARINT)
        return proto_varint(at, end, &field->value);
    if (field->type == PROTO_BYTES ? !proto_varint(at, end, &size)
                                   : field->type != PROTO_FIXED64 && field->type != PROTO_FIXED32)
        return false;
    if (size > (uint64_t)(end - *at))
        return false;
    if (field->type == PROTO_BYTES)
        field->bytes = (struct slice){*at, (size_t)size};
    else
        field->value = proto_fixed(*at, (size_t)size);
    *at += size;
    return true;
}

/* False at the end of the message, and at damage. Groups, long obsolete, count as damage. */
static inline bool proto_next(struct proto_walk *walk, struct proto_field *field)
{
    const char *at = walk->at;
    uint64_t key;

    if (at == walk->end)
        return false;
    if (proto_varint(&at, walk->end, &key) && key >= 8 && key <= UINT32_MAX) {
        *field = (struct proto_field){(uint32_t)(key >> 3), (enum proto_type)(key & 7), 0, {"", 0}};
        if (proto_take_value(&at, walk->end, field)) {
            walk->at = at;
            return true;
        }
    }
    walk->damaged = true;
    return false;
}

/* The first field with this number. False if there is none before the end or any damage. */
static inline bool proto_find(struct slice message, uint32_t number, struct proto_field *field)
{
    struct proto_walk walk = proto_walk(message);

    while (proto_next(&walk, field))
        if (field->number == number)
            return true;
    return false;
}

/* The value of a PROTO_FIXED64 field of type double, or of a PROTO_FIXED32 one of type float. */
static inline double proto_real(const struct proto_field *field)
{
    uint32_t bits = (uint32_t)field->value;
    double wide;
    float narrow;

    memcpy(&wide, &field->value, sizeof wide);
    memcpy(&narrow, &bits, sizeof narrow);
    return field->type == PROTO_FIXED32 ? narrow : wide;
}

#endif
