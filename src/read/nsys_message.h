/* A message of a native Nsight Systems report, taken apart so that its fields can be asked for by
 * number. A field numbered from 100 is a body: its number tells what kind of record this is. */
#ifndef READ_NSYS_MESSAGE_H
#define READ_NSYS_MESSAGE_H

#include "base/protobuf.h"

#define MESSAGE_FIELDS 64
#define FIRST_BODY 100

/* Sets of field numbers. */
#define FIELD(number) (UINT64_C(1) << (number))
#define FIELDS(first, last) (FIELD((last) + 1) - FIELD(first))

struct nsys_message {
    uint64_t has_number, has_bytes;
    int64_t numbers[MESSAGE_FIELDS];
    struct slice bytes[MESSAGE_FIELDS];
    uint32_t kind; /* 0 with no body, NONE with several */
    struct slice body;
};

/* False if `bytes` are no message. Of a repeated field, the last is kept. */
static inline bool message_read(struct slice bytes, struct nsys_message *message)
{
    struct proto_walk walk = proto_walk(bytes);

    message->has_number = message->has_bytes = 0;
    message->kind = 0;
    message->body = SLICE("");
    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number < MESSAGE_FIELDS && field.type == PROTO_VARINT) {
            message->has_number |= FIELD(field.number);
            message->numbers[field.number] = (int64_t)field.value;
        } else if (field.number < MESSAGE_FIELDS && field.type == PROTO_BYTES) {
            message->has_bytes |= FIELD(field.number);
            message->bytes[field.number] = field.bytes;
        } else if (field.number >= FIRST_BODY && field.type == PROTO_BYTES) {
            message->kind = message->kind ? NONE : field.number;
            message->body = field.bytes;
        }
    }
    return !walk.damaged;
}

static inline bool message_has_numbers(const struct nsys_message *message, uint64_t fields)
{
    return (message->has_number & fields) == fields;
}

/* UNKNOWN if it is absent, as the export then has NULL. */
static inline int64_t message_number(const struct nsys_message *message, unsigned field)
{
    return message->has_number & FIELD(field) ? message->numbers[field] : UNKNOWN;
}

/* Empty if it is absent. */
static inline struct slice message_bytes(const struct nsys_message *message, unsigned field)
{
    return message->has_bytes & FIELD(field) ? message->bytes[field] : SLICE("");
}

#endif
