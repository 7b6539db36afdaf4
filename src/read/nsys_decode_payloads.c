/* Extended NVTX payloads of a native Nsight Systems report, and the schemas that lay them out. */
#include "read/nsys_decode.h"
#include "read/nsys_message.h"

static char *put_word(char *at, int64_t word)
{
    char bytes[8];

    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)((uint64_t)word >> 8 * i);
    return cell_put_hex(at, (struct slice){bytes, sizeof bytes});
}

void nsys_decode_payload(struct nsys_batch *batch, const int64_t *range, struct slice value)
{
    enum { EXTENDED = 9 };
    enum { SCHEMA = 1, DATA };
    struct proto_walk walk = proto_walk(value);
    struct nsys_message payload;
    struct slice found = SLICE("");
    size_t count = 0;

    for (struct proto_field field; proto_next(&walk, &field);) {
        count += field.number == EXTENDED;
        found = field.number == EXTENDED ? field.bytes : found;
    }
    if (count == 0)
        return;
    /* One that is not understood keeps a header alone, which no schema fits. */
    bool is_sound = message_read(found, &payload) && count == 1 && !walk.damaged &&
                    message_bytes(&payload, DATA).size <= PAYLOAD_MOST_BYTES;
    struct slice data = is_sound ? message_bytes(&payload, DATA) : SLICE("");
    char hex[2 * (PAYLOAD_HEADER_BYTES + PAYLOAD_MOST_BYTES)], *at = hex;
    int64_t row[PAYLOAD_JSON] = {
        [PAYLOAD_START] = range[NVTX_START],   [PAYLOAD_END] = range[NVTX_END],
        [PAYLOAD_NAME] = range[NVTX_TEXT_ID],  [PAYLOAD_THREAD] = range[NVTX_THREAD],
        [PAYLOAD_DOMAIN] = range[NVTX_DOMAIN],
    };

    at = put_word(at, 1);
    at = put_word(at, message_number(&payload, SCHEMA));
    at = put_word(at, (int64_t)data.size);
    at = put_word(at, PAYLOAD_HEADER_BYTES);
    nsys_batch_add(batch, NSYS_PAYLOADS, row, slice_between(hex, cell_put_hex(at, data)));
}

static void add_schema(struct nsys_batch *batch, int64_t process, struct slice bytes)
{
    enum { ID = 1, ENTRY = 4, DOMAIN = 9 };
    enum { TYPE = 1, FLAGS, OFFSET, NAME = 7 };
    struct proto_walk walk = proto_walk(bytes);
    struct nsys_message schema, entry;
    int64_t index = 0;

    if (!message_read(bytes, &schema))
        return;
    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number != ENTRY)
            continue;
        bool is_sound = message_read(field.bytes, &entry);
        int64_t row[ENTRY_COLUMNS] = {
            [ENTRY_PROCESS] = process,
            [ENTRY_DOMAIN] = message_number(&schema, DOMAIN),
            [ENTRY_SCHEMA] = message_number(&schema, ID),
            [ENTRY_INDEX] = index++,
            [ENTRY_FLAGS] = message_number(&entry, FLAGS),
            [ENTRY_TYPE] = is_sound ? message_number(&entry, TYPE) : UNKNOWN,
            [ENTRY_OFFSET] = message_number(&entry, OFFSET),
        };

        nsys_batch_add(batch, NSYS_SCHEMA_ENTRIES, row, message_bytes(&entry, NAME));
    }
}

void nsys_decode_schemas(const struct nsys_decoding *decoding)
{
    enum { REGISTRY = 3 };
    enum { PROCESS = 1, SCHEMA };
    struct proto_walk walk = proto_walk(decoding->frame->message);
    struct nsys_message registry;

    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number != REGISTRY || !message_read(field.bytes, &registry) ||
            !message_has_numbers(&registry, FIELD(PROCESS)))
            continue;
        struct proto_walk schemas = proto_walk(field.bytes);
        for (struct proto_field schema; proto_next(&schemas, &schema);)
            if (schema.number == SCHEMA)
                add_schema(decoding->batch, message_number(&registry, PROCESS), schema.bytes);
    }
}
