/* The events of a native Nsight Systems report. Whatever might be GPU work and is not understood
 * stops the decoding, so that no timeline has holes that look like idle time. */
#include <inttypes.h>

#include "read/nsys_decode.h"
#include "read/nsys_message.h"

/* The kinds of event. Those up to LAST_KNOWN_EVENT without a name here are not GPU work: CPU
 * samples, scheduling, network metrics and the like. */
enum {
    EVENT_NVTX = 102,
    EVENT_GPU = 107,
    EVENT_CALL = 108,
    EVENT_DIAGNOSTIC = 110,
    EVENT_IMPORTED_NVTX = 115,
    EVENT_MEMORY_USE = 123,
    EVENT_CPU_FAULT = 124,
    EVENT_GPU_FAULT = 125,
    LAST_KNOWN_EVENT = 134,
};

/* The kinds of EVENT_GPU. */
enum {
    RECORD_KERNEL = 101,
    RECORD_COPY = 102,
    RECORD_MEMSET = 103,
    RECORD_WAIT = 105,
    RECORD_EVENT = 106,
    RECORD_GRAPH = 107,
    RECORD_KEY_ROTATION = 108,
    RECORD_HOST_FUNCTION = 109,
    RECORD_DECOMPRESSION = 110,
};

/* The fields of EVENT_GPU. */
enum { START = 1, END, CORRELATION, DEVICE, STREAM = 6, PROCESS = 8 };

#define LAST_KNOWN_TYPE 154
#define LAST_KNOWN_CLASS 112

static bool not_understood(const struct nsys_decoding *decoding, const char *what, int64_t number)
{
    return nsys_not_understood(decoding->container, decoding->frame->at, decoding->err,
                               "%s %" PRId64, what, number);
}

/* `required` are fields that the vendor's own reader insists on. */
static bool read_body(const struct nsys_decoding *decoding, const struct nsys_message *outer,
                      uint64_t required, struct nsys_message *body)
{
    if (!message_read(outer->body, body))
        return nsys_frame_damaged(decoding);
    return message_has_numbers(body, required) ||
           not_understood(decoding, "an unknown layout in a record of kind", outer->kind);
}

static bool add_row(const struct nsys_decoding *decoding, enum nsys_table table, const int64_t *row)
{
    nsys_batch_add(decoding->batch, table, row, SLICE(""));
    return true;
}

static void fill_work(int64_t *row, const struct nsys_message *record, int64_t graph, int64_t node)
{
    row[WORK_START] = message_number(record, START);
    row[WORK_END] = message_number(record, END);
    row[WORK_DEVICE] = message_number(record, DEVICE);
    row[WORK_STREAM] = message_number(record, STREAM);
    row[WORK_CORRELATION] = message_number(record, CORRELATION);
    row[WORK_PROCESS] = message_number(record, PROCESS);
    row[WORK_GRAPH] = graph;
    row[WORK_GRAPH_NODE] = node;
}

static bool decode_kernel(const struct nsys_decoding *decoding, const struct nsys_message *record)
{
    enum { NAME = 1, SHORT_NAME, GRID = 10, BLOCK = 13, STATIC_SHARED = 16, DYNAMIC_SHARED, LOCAL };
    enum { REGISTERS = 21, CARVEOUT, NODE = 27, GRAPH = 29 };
    struct nsys_message kernel;
    int64_t row[KERNEL_COLUMNS];

    if (!read_body(decoding, record, FIELD(NAME) | FIELDS(GRID, LOCAL) | FIELD(REGISTERS), &kernel))
        return false;
    fill_work(row, record, message_number(&kernel, GRAPH), message_number(&kernel, NODE));
    row[KERNEL_NAME] = message_number(&kernel, NAME);
    row[KERNEL_SHORT_NAME] = message_number(&kernel, SHORT_NAME);
    for (unsigned axis = 0; axis < 3; axis++) {
        row[KERNEL_GRID + axis] = message_number(&kernel, GRID + axis);
        row[KERNEL_BLOCK + axis] = message_number(&kernel, BLOCK + axis);
    }
    row[KERNEL_REGISTERS] = message_number(&kernel, REGISTERS);
    row[KERNEL_STATIC_SHARED] = message_number(&kernel, STATIC_SHARED);
    row[KERNEL_DYNAMIC_SHARED] = message_number(&kernel, DYNAMIC_SHARED);
    row[KERNEL_LOCAL] = message_number(&kernel, LOCAL);
    row[KERNEL_CARVEOUT] = message_number(&kernel, CARVEOUT);
    return add_row(decoding, NSYS_KERNELS, row);
}

/* The export gives a copy or a memset its graph node but not its graph, and so do we. */
static bool decode_copy(const struct nsys_decoding *decoding, const struct nsys_message *record)
{
    enum { BYTES = 1, KIND, SOURCE_KIND = 4, TARGET_KIND, MIGRATION_CAUSE = 10, NODE, ADDRESS };
    struct nsys_message copy;
    int64_t row[COPY_COLUMNS];

    if (!read_body(decoding, record, FIELDS(BYTES, KIND), &copy))
        return false;
    fill_work(row, record, UNKNOWN, message_number(&copy, NODE));
    row[COPY_BYTES] = message_number(&copy, BYTES);
    row[COPY_KIND] = message_number(&copy, KIND);
    row[COPY_SOURCE_KIND] = message_number(&copy, SOURCE_KIND);
    row[COPY_TARGET_KIND] = message_number(&copy, TARGET_KIND);
    row[COPY_MIGRATION_CAUSE] = message_number(&copy, MIGRATION_CAUSE);
    row[COPY_ADDRESS] = message_number(&copy, ADDRESS);
    return add_row(decoding, NSYS_COPIES, row);
}

static bool decode_memset(const struct nsys_decoding *decoding, const struct nsys_message *record)
{
    enum { BYTES = 1, NODE = 3 };
    struct nsys_message fill;
    int64_t row[COPY_BYTES + 1];

    if (!read_body(decoding, record, FIELD(BYTES), &fill))
        return false;
    fill_work(row, record, UNKNOWN, message_number(&fill, NODE));
    row[COPY_BYTES] = message_number(&fill, BYTES);
    return add_row(decoding, NSYS_MEMSETS, row);
}

static bool decode_graph(const struct nsys_decoding *decoding, const struct nsys_message *record)
{
    enum { GRAPH = 1 };
    struct nsys_message graph;
    int64_t row[WORK_COLUMNS];

    if (!read_body(decoding, record, FIELD(GRAPH), &graph))
        return false;
    fill_work(row, record, message_number(&graph, GRAPH), UNKNOWN);
    return add_row(decoding, NSYS_GRAPHS, row);
}

static bool decode_wait_or_event(const struct nsys_decoding *decoding,
                                 const struct nsys_message *record)
{
    enum { EVENT = 1, RECORDED_USE = 2, OLD_TYPE = 2, AWAITED_USE, TYPE };
    bool is_wait = record->kind == RECORD_WAIT;
    struct nsys_message body;

    if (!read_body(decoding, record, FIELD(EVENT), &body))
        return false;
    int64_t row[WAIT_COLUMNS] = {
        [WAIT_PROCESS] = message_number(record, PROCESS),
        [WAIT_CORRELATION] = message_number(record, CORRELATION),
        [WAIT_STREAM_ID] = message_number(record, STREAM),
        [WAIT_EVENT_ID] = message_number(&body, EVENT),
        [WAIT_EVENT_USE] = message_number(&body, is_wait ? AWAITED_USE : RECORDED_USE),
        [WAIT_TYPE] = is_wait ? message_number(&body, TYPE) : UNKNOWN,
        [WAIT_OLD_TYPE] = is_wait ? message_number(&body, OLD_TYPE) : UNKNOWN,
    };
    return add_row(decoding, is_wait ? NSYS_WAITS : NSYS_EVENT_RECORDS, row);
}

static bool decode_gpu(const struct nsys_decoding *decoding, const struct nsys_message *event)
{
    struct nsys_message record;

    if (!read_body(decoding, event, FIELDS(START, END) | FIELD(DEVICE) | FIELD(STREAM), &record))
        return false;
    switch (record.kind) {
    case RECORD_KERNEL:
        return decode_kernel(decoding, &record);
    case RECORD_COPY:
        return decode_copy(decoding, &record);
    case RECORD_MEMSET:
        return decode_memset(decoding, &record);
    case RECORD_GRAPH:
        return decode_graph(decoding, &record);
    case RECORD_WAIT:
    case RECORD_EVENT:
        return decode_wait_or_event(decoding, &record);
    case RECORD_KEY_ROTATION:
    case RECORD_HOST_FUNCTION:
        return true;
    case RECORD_DECOMPRESSION: /* the export drops it too, so asking for one would not help */
        decoding->batch->skipped_events++;
        return true;
    default:
        return not_understood(decoding, "a GPU record of unknown kind", record.kind);
    }
}

/* Calls into the C library, cuDNN, OpenGL and so on are of this kind too. */
static bool decode_call(const struct nsys_decoding *decoding, const struct nsys_message *event)
{
    enum { CLASS = 6, NAME, THREAD = 13 };
    struct nsys_message call;

    if (!read_body(decoding, event, FIELDS(START, END) | FIELDS(CLASS, NAME), &call))
        return false;
    int64_t row[CALL_COLUMNS] = {
        [CALL_START] = message_number(&call, START),
        [CALL_END] = message_number(&call, END),
        [CALL_CLASS] = message_number(&call, CLASS),
        [CALL_THREAD] = message_number(&call, THREAD),
        [CALL_CORRELATION] = message_number(&call, CORRELATION),
        [CALL_NAME] = message_number(&call, NAME),
    };
    switch (row[CALL_CLASS]) {
    case CLASS_RUNTIME:
    case CLASS_DRIVER:
    case CLASS_EGL:
    case CLASS_BACKTRACE:
        return add_row(decoding, NSYS_CALLS, row);
    case CLASS_OVERHEAD:
        return add_row(decoding, NSYS_OVERHEAD, row);
    default:
        decoding->batch->skipped_events += (uint64_t)row[CALL_CLASS] > LAST_KNOWN_CLASS;
        return true;
    }
}

static bool decode_nvtx(const struct nsys_decoding *decoding, const struct nsys_message *event)
{
    enum { TYPE = 1, AT, TEXT = 7, VALUE, THREAD, UNTIL, TEXT_ID = 12, DOMAIN };
    struct nsys_message nvtx;

    if (!read_body(decoding, event, FIELDS(TYPE, AT), &nvtx))
        return false;
    int64_t row[NVTX_COLUMNS] = {
        [NVTX_START] = message_number(&nvtx, AT),
        [NVTX_END] = message_number(&nvtx, UNTIL),
        [NVTX_TYPE] = message_number(&nvtx, TYPE),
        [NVTX_TEXT_ID] = message_number(&nvtx, TEXT_ID),
        [NVTX_THREAD] = message_number(&nvtx, THREAD),
        [NVTX_DOMAIN] = message_number(&nvtx, DOMAIN),
    };
    nsys_batch_add(decoding->batch, NSYS_NVTX, row, message_bytes(&nvtx, TEXT));
    if (nvtx.has_bytes & FIELD(VALUE))
        nsys_decode_payload(decoding->batch, row, message_bytes(&nvtx, VALUE));
    return true;
}

static bool decode_memory_use(const struct nsys_decoding *decoding,
                              const struct nsys_message *event)
{
    enum { AT = 1, ON_DEVICE = 3, OWNER = 5, ADDRESS, BYTES = 8, KIND, OPERATION };
    struct nsys_message use;

    if (!read_body(decoding, event, FIELDS(AT, OPERATION), &use))
        return false;
    int64_t row[USE_COLUMNS] = {
        [USE_START] = message_number(&use, AT),
        [USE_PROCESS] = message_number(&use, OWNER),
        [USE_DEVICE] = message_number(&use, ON_DEVICE),
        [USE_ADDRESS] = message_number(&use, ADDRESS),
        [USE_BYTES] = message_number(&use, BYTES),
        [USE_KIND] = message_number(&use, KIND),
        [USE_OPERATION] = message_number(&use, OPERATION),
    };
    return add_row(decoding, NSYS_MEMORY_USE, row);
}

static bool decode_cpu_fault(const struct nsys_decoding *decoding, const struct nsys_message *event)
{
    enum { AT = 1, OWNER };
    struct nsys_message fault;

    if (!read_body(decoding, event, FIELDS(AT, OWNER), &fault))
        return false;
    int64_t row[FAULT_PROCESS + 1] = {
        [FAULT_START] = message_number(&fault, AT),
        [FAULT_PROCESS] = message_number(&fault, OWNER),
    };
    return add_row(decoding, NSYS_CPU_FAULTS, row);
}

static bool decode_gpu_fault(const struct nsys_decoding *decoding, const struct nsys_message *event)
{
    enum { FROM = 1, UNTIL, ON_DEVICE, OWNER, COUNT = 6 };
    struct nsys_message fault;

    if (!read_body(decoding, event, FIELDS(FROM, COUNT), &fault))
        return false;
    int64_t row[FAULT_COLUMNS] = {
        [FAULT_START] = message_number(&fault, FROM),
        [FAULT_PROCESS] = message_number(&fault, OWNER),
        [FAULT_END] = message_number(&fault, UNTIL),
        [FAULT_DEVICE] = message_number(&fault, ON_DEVICE),
        [FAULT_COUNT] = message_number(&fault, COUNT),
    };
    return add_row(decoding, NSYS_GPU_FAULTS, row);
}

static bool decode_diagnostic(const struct nsys_decoding *decoding,
                              const struct nsys_message *event)
{
    enum { TEXT = 4 };
    struct nsys_message diagnostic;

    if (!read_body(decoding, event, 0, &diagnostic))
        return false;
    nsys_batch_add(decoding->batch, NSYS_DIAGNOSTICS, (int64_t[]){0},
                   message_bytes(&diagnostic, TEXT));
    return true;
}

/* The types that ENUM_NSYS_EVENT_TYPE of an export gives to CUDA's work on a device. */
static bool is_gpu_type(int64_t type)
{
    return type == 45 || type == 46 || type == 79 || type == 80 || type == 130 || type == 142;
}

static bool pass_over(const struct nsys_decoding *decoding, const struct nsys_message *event)
{
    enum { TYPE = 1 };
    int64_t type = message_number(event, TYPE);
    bool known_kind = event->kind >= FIRST_BODY && event->kind <= LAST_KNOWN_EVENT;

    if (type == UNKNOWN || event->kind == NONE)
        return not_understood(decoding, "an unknown layout in event", decoding->batch->events);
    if (is_gpu_type(type) || (!known_kind && (uint64_t)type > LAST_KNOWN_TYPE))
        return not_understood(decoding, "what may be GPU work in an event of type", type);
    decoding->batch->skipped_events += !known_kind;
    return true;
}

static bool decode_event(const struct nsys_decoding *decoding, struct slice bytes)
{
    struct nsys_message event;

    decoding->batch->events++;
    if (!message_read(bytes, &event))
        return nsys_frame_damaged(decoding);
    switch (event.kind) {
    case EVENT_GPU:
        return decode_gpu(decoding, &event);
    case EVENT_CALL:
        return decode_call(decoding, &event);
    case EVENT_NVTX:
        return decode_nvtx(decoding, &event);
    case EVENT_MEMORY_USE:
        return decode_memory_use(decoding, &event);
    case EVENT_CPU_FAULT:
        return decode_cpu_fault(decoding, &event);
    case EVENT_GPU_FAULT:
        return decode_gpu_fault(decoding, &event);
    case EVENT_DIAGNOSTIC:
        return decode_diagnostic(decoding, &event);
    case EVENT_IMPORTED_NVTX:
        return not_understood(decoding, "imported NVTXT ranges, in events of kind", event.kind);
    default:
        return pass_over(decoding, &event);
    }
}

bool nsys_decode_events(const struct nsys_decoding *decoding)
{
    enum { EVENT = 1, SAMPLE }; /* samples are of GPU metrics and other counters */
    struct proto_walk walk = proto_walk(decoding->frame->message);
    uint32_t stranger = 0;

    for (struct proto_field field; proto_next(&walk, &field);) {
        if (field.number > SAMPLE || field.type != PROTO_BYTES)
            stranger = field.number;
        else if (field.number == EVENT && !stranger && !decode_event(decoding, field.bytes))
            return false;
    }
    /* Damage also shows as strange fields, but seldom as a sound message. */
    if (walk.damaged)
        return nsys_frame_damaged(decoding);
    return !stranger || not_understood(decoding, "events in the unknown list", stranger);
}
