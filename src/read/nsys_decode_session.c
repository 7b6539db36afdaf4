/* What a native Nsight Systems report holds beside its events: clocks, strings and GPUs. */
#include "read/nsys_decode.h"
#include "read/nsys_message.h"

/* The file spells an offset in decimal, as a signed or as an unsigned 64-bit number. */
static int64_t spelled_offset(struct slice text)
{
    bool negative = slice_starts(text, "-");
    uint64_t value = 0;

    if (text.size == (size_t)negative)
        return UNKNOWN;
    for (size_t i = negative; i < text.size; i++) {
        if (!is_digit(text.at[i]))
            return UNKNOWN;
        value = value * 10 + (uint64_t)(text.at[i] - '0');
    }
    return (int64_t)(negative ? -value : value);
}

/* What is added to a time on clock `from` to give the time on clock `to`; or UNKNOWN. */
static int64_t clock_offset(struct slice conversions, int64_t from, int64_t to)
{
    enum { TO = 1, FROM, PARAMETERS = 5, METHOD };
    struct proto_walk walk = proto_walk(conversions);
    struct nsys_message conversion;

    for (struct proto_field field; proto_next(&walk, &field);)
        if (message_read(field.bytes, &conversion) && message_number(&conversion, FROM) == from &&
            message_number(&conversion, TO) == to &&
            slice_is(message_bytes(&conversion, METHOD), "Offset"))
            return spelled_offset(message_bytes(&conversion, PARAMETERS));
    return UNKNOWN;
}

bool nsys_decode_session(const struct nsys_decoding *decoding)
{
    enum { CONVERSIONS = 16 };
    /* From UTC, by way of two system clocks, to the clock of the events. */
    static const int64_t clocks[] = {9, 3, 1, 7};
    struct nsys_message session;
    int64_t start_ns = 0;

    if (!message_read(decoding->frame->message, &session))
        return nsys_frame_damaged(decoding);
    for (size_t i = 1; i < COUNT_OF(clocks); i++) {
        int64_t offset =
            clock_offset(message_bytes(&session, CONVERSIONS), clocks[i - 1], clocks[i]);

        if (offset == UNKNOWN)
            return true;
        start_ns -= offset;
    }
    nsys_batch_add(decoding->batch, NSYS_START_TIME, &start_ns, SLICE(""));
    return true;
}

bool nsys_decode_strings(const struct nsys_decoding *decoding)
{
    enum { STRING = 1 };
    struct proto_walk walk = proto_walk(decoding->frame->message);
    int64_t row[STRING_COLUMNS] = {0};

    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number != STRING)
            continue;
        nsys_batch_add(decoding->batch, NSYS_STRINGS, row, field.bytes);
        row[STRING_ID]++;
    }
    return !walk.damaged || nsys_frame_damaged(decoding);
}

static void add_gpu(struct nsys_batch *batch, const struct nsys_message *gpu)
{
    enum { ID = 1, NAME, MEMORY = 11, UNITS = 14, SHARED = 28, REGISTERS, WARPS = 32, BLOCKS };
    enum { MAJOR = 41, MINOR };
    int64_t row[GPU_COLUMNS] = {
        [GPU_ID] = message_number(gpu, ID),
        [GPU_UNITS] = message_number(gpu, UNITS),
        [GPU_MEMORY] = message_number(gpu, MEMORY),
        [GPU_MEMORY_MIB] = UNKNOWN,
        [GPU_WARPS] = message_number(gpu, WARPS),
        [GPU_BLOCKS] = message_number(gpu, BLOCKS),
        [GPU_REGISTERS] = message_number(gpu, REGISTERS),
        [GPU_SHARED] = message_number(gpu, SHARED),
        [GPU_MAJOR] = message_number(gpu, MAJOR),
        [GPU_MINOR] = message_number(gpu, MINOR),
    };

    nsys_batch_add(batch, NSYS_GPUS, row, message_bytes(gpu, NAME));
}

static void add_numbering(struct nsys_batch *batch, const struct nsys_message *numbering)
{
    enum { MACHINE_NUMBER = 1, PROCESS_NUMBER, PID };
    int64_t row[NUMBERING_COLUMNS] = {
        [NUMBERING_GPU_ID] = message_number(numbering, MACHINE_NUMBER),
        [NUMBERING_CUDA_ID] = message_number(numbering, PROCESS_NUMBER),
        [NUMBERING_PID] = message_number(numbering, PID),
    };

    nsys_batch_add(batch, NSYS_NUMBERING, row, SLICE(""));
}

static bool decode_hardware(const struct nsys_decoding *decoding, struct slice hardware)
{
    enum { GPU = 7, NUMBERING = 9 };
    struct proto_walk walk = proto_walk(hardware);
    struct nsys_message entry;

    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number != GPU && field.number != NUMBERING)
            continue;
        if (!message_read(field.bytes, &entry))
            return nsys_frame_damaged(decoding);
        (field.number == GPU ? add_gpu : add_numbering)(decoding->batch, &entry);
    }
    return !walk.damaged || nsys_frame_damaged(decoding);
}

/* The names of threads are in the same field of another frame, but have no machine id. */
bool nsys_decode_machines(const struct nsys_decoding *decoding, bool *found)
{
    enum { MACHINE = 1 };
    enum { ID = 1, HARDWARE };
    struct proto_walk walk = proto_walk(decoding->frame->message);
    struct nsys_message machine;

    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number != MACHINE || !message_read(field.bytes, &machine) ||
            !message_has_numbers(&machine, FIELD(ID)) || !(machine.has_bytes & FIELD(HARDWARE)))
            continue;
        *found = true;
        if (!decode_hardware(decoding, message_bytes(&machine, HARDWARE)))
            return false;
    }
    return !walk.damaged || nsys_frame_damaged(decoding);
}
