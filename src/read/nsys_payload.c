/* NCCL has moved its values about between releases, so each is found by its name in the schema. */
#include "read/nsys_payload.h"

#include "base/json_scan.h"

/* Where a value lies. With no width, the schema has no such value that we can read. */
struct place {
    uint32_t offset, width, is_signed;
};

struct layout {
    int64_t process, domain, schema; /* the process is UNKNOWN in an export */
    struct place places[NCCL_VALUES];
};

struct payload_reader {
    struct arena *arena;
    VEC(struct layout) registered;
    TABLE(struct layout) layouts;
    struct buffer json;
};

/* NCCL_VALUES for a name that we have no use for. */
static enum nccl_value value_named(struct slice name)
{
    if (slice_is(name, "NCCL communicator ID"))
        return NCCL_COMMUNICATOR;
    if (slice_is(name, "Message size [bytes]") || slice_is(name, "Bytes"))
        return NCCL_BYTES;
    if (slice_is(name, "No. of ranks") || slice_is(name, "No. of devices"))
        return NCCL_RANKS;
    return NCCL_VALUES;
}

/* Flags make an entry a pointer or an array. After the first entry, an offset of 0 leaves the
 * place to the rules of alignment, which NCCL never does. */
static struct place place_of(const union cell *cells)
{
    enum { NVTX_INT = 5, NVTX_UINT64 = 18, NVTX_SIZE = 22 };
    int64_t type = cells[ENTRY_TYPE].number, offset = known_or(cells[ENTRY_OFFSET].number, 0);

    if (known_or(cells[ENTRY_FLAGS].number, 0) != 0 || offset < 0 || offset > PAYLOAD_MOST_BYTES ||
        (offset == 0 && cells[ENTRY_INDEX].number != 0) ||
        (type != NVTX_INT && type != NVTX_UINT64 && type != NVTX_SIZE))
        return (struct place){0};
    return (struct place){(uint32_t)offset, type == NVTX_INT ? 4 : 8, type == NVTX_INT};
}

static void add_entry(void *arg, const union cell *cells)
{
    struct payload_reader *reader = arg;
    struct layout blank = {.process = nsys_global_pid(cells[ENTRY_PROCESS].number),
                           .domain = cells[ENTRY_DOMAIN].number,
                           .schema = cells[ENTRY_SCHEMA].number};
    enum nccl_value value = value_named(slice_of(cells[ENTRY_NAME].text));
    uint32_t count = reader->registered.count;

    if (count == 0 || cells[ENTRY_INDEX].number == 0 ||
        memcmp(&reader->registered.items[count - 1], &blank, offsetof(struct layout, places)) != 0)
        *VEC_PUSH(reader->arena, &reader->registered) = blank;
    if (value != NCCL_VALUES)
        reader->registered.items[reader->registered.count - 1].places[value] = place_of(cells);
}

struct payload_reader *payload_reader_new(struct nsys *nsys, struct error *err)
{
    struct payload_reader *reader = NEW(nsys->arena, struct payload_reader);

    reader->arena = reader->json.arena = nsys->arena;
    if (!nsys_scan(nsys, NSYS_SCHEMA_ENTRIES, add_entry, reader, err))
        return NULL;
    /* An export lists the schemas of every process, and not whose they are. Where two of one id
     * differ, neither can be used. */
    for (uint32_t i = 0; i < reader->registered.count; i++) {
        const struct layout *layout = &reader->registered.items[i];
        uint32_t row =
            TABLE_ADD(reader->arena, &reader->layouts, layout, offsetof(struct layout, places));
        struct place *kept = reader->layouts.items[row].places;

        if (memcmp(kept, layout->places, sizeof layout->places) != 0)
            memset(kept, 0, sizeof layout->places);
    }
    return reader;
}

/* The little-endian number of `width` bytes at a byte's `offset`. */
static uint64_t hex_number(const char *hex, size_t offset, size_t width)
{
    uint64_t number = 0;

    for (size_t i = 0; i < 2 * width; i++) {
        char digit = hex[2 * offset + i];

        number |= (uint64_t)(is_digit(digit) ? digit - '0' : digit - 'A' + 10) << 4 * (i ^ 1);
    }
    return number;
}

static const struct layout *find_layout(const struct payload_reader *reader, struct layout key)
{
    uint32_t row = TABLE_FIND(&reader->layouts, &key, offsetof(struct layout, places));

    key.process = UNKNOWN;
    if (row == NONE)
        row = TABLE_FIND(&reader->layouts, &key, offsetof(struct layout, places));
    return row == NONE ? NULL : &reader->layouts.items[row];
}

static struct nccl_values from_bytes(const struct payload_reader *reader, const union cell *cells)
{
    enum { COUNT_AT = 0, SCHEMA_AT = 8, SIZE_AT = 16, OFFSET_AT = 24 };
    const char *hex = cells[PAYLOAD_BYTES].text;
    size_t total = strlen(hex) / 2;
    struct nccl_values values = {0};

    if (total < PAYLOAD_HEADER_BYTES)
        return values;
    uint64_t size = hex_number(hex, SIZE_AT, 8), room = total - PAYLOAD_HEADER_BYTES;
    struct layout key = {.process = nsys_global_pid(cells[PAYLOAD_THREAD].number),
                         .domain = cells[PAYLOAD_DOMAIN].number,
                         .schema = (int64_t)hex_number(hex, SCHEMA_AT, 8)};
    const struct layout *layout = find_layout(reader, key);

    if (!layout || hex_number(hex, COUNT_AT, 8) != 1 || size != room || size > PAYLOAD_MOST_BYTES ||
        hex_number(hex, OFFSET_AT, 8) != PAYLOAD_HEADER_BYTES)
        return values;
    for (enum nccl_value value = 0; value < NCCL_VALUES; value++) {
        struct place place = layout->places[value];

        if (place.offset + place.width > size)
            return (struct nccl_values){0};
        values.of[value] = hex_number(hex, PAYLOAD_HEADER_BYTES + place.offset, place.width);
        values.has[value] = place.width > 0 && !(place.is_signed && values.of[value] > INT32_MAX);
    }
    return values;
}

/* A communicator's id takes all 64 bits, which is more than json_scan_integer() gives. */
static bool whole_number(struct slice digits, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < digits.size; i++)
        if (!is_digit(digits.at[i]) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digits.at[i] - '0', number))
            return false;
    return digits.size > 0;
}

static struct nccl_values from_json(struct buffer *json, const char *text)
{
    struct nccl_values values = {0};

    json->size = 0;
    buffer_put(json, text);
    json_pad(json);
    const char *at = json_skip_space(json->bytes);
    for (at = *at == '{' ? json_skip_space(at + 1) : NULL; at && *at != '}';) {
        struct slice key;
        const char *start = json_scan_key(at, &key), *end = start ? json_skip_value(start) : NULL;
        enum nccl_value value = end ? value_named(key) : NCCL_VALUES;

        if (!end || (value != NCCL_VALUES && values.has[value]))
            return (struct nccl_values){0};
        if (value != NCCL_VALUES)
            values.has[value] = whole_number(slice_between(start, end), &values.of[value]);
        at = json_scan_separator(end, '}');
    }
    return at && !*json_skip_space(at + 1) ? values : (struct nccl_values){0};
}

/* The JSON was made with the process's own schema, so it is the better of the two. */
struct nccl_values payload_read(struct payload_reader *reader, const union cell *cells)
{
    return *cells[PAYLOAD_JSON].text ? from_json(&reader->json, cells[PAYLOAD_JSON].text)
                                     : from_bytes(reader, cells);
}
