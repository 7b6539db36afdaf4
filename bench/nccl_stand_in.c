/* Emits NVTX ranges with the payloads that NCCL gives them, with no GPU and no NCCL.
 * Usage: nccl_stand_in old|new
 * The old layouts have no communicator id. With the new ones, a communicator's payload comes as
 * its range ends. */
#include <nvtx3/nvToolsExtPayload.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define ENTRY(kind, label, record, member)                                                         \
    {                                                                                              \
        .type = NVTX_PAYLOAD_ENTRY_TYPE_##kind, .name = (label),                                   \
        .offset = offsetof(struct record, member)                                                  \
    }
#define NVTX_PAYLOAD_ENTRY_TYPE_REDUCTION (NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + 24)

enum { INIT = 0, DESTROY = 2, ALL_GATHER = 4, ALL_REDUCE, BROADCAST, SEND = 9, SPLIT = 13 };

struct communicator {
    uint64_t id;
    int ranks, rank, device;
};

struct split {
    uint64_t id, parent;
    int ranks, rank;
};

struct message {
    uint64_t id;
    size_t bytes;
    int other;
};

struct old_message {
    size_t bytes;
    int other;
};

static nvtxDomainHandle_t domain;

static void define(int schema, const nvtxPayloadSchemaEntry_t *entries, size_t count, size_t size)
{
    nvtxPayloadSchemaAttr_t attributes = {
        .fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID,
        .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
        .entries = entries,
        .numEntries = count,
        .payloadStaticSize = size,
        .schemaId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + schema,
    };

    nvtxPayloadSchemaRegister(domain, &attributes);
}

static void define_reductions(void)
{
    static const nvtxPayloadEnum_t names[] = {{"Sum", 0, 0}, {"Product", 1, 0}};
    nvtxPayloadEnumAttr_t attributes = {
        .fieldMask = NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES |
                     NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES | NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE |
                     NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID,
        .entries = names,
        .numEntries = COUNT_OF(names),
        .sizeOfEnum = sizeof(int),
        .schemaId = NVTX_PAYLOAD_ENTRY_TYPE_REDUCTION,
    };

    nvtxPayloadEnumRegister(domain, &attributes);
}

static void range(const char *name, int schema, const void *payload, size_t size, int at_end)
{
    nvtxPayloadData_t data = {NVTX_PAYLOAD_SCHEMA_ID_STATIC_START + schema, size, payload};
    nvtxEventAttributes_t event = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, name),
    };

    if (!at_end) {
        event.payloadType = NVTX_PAYLOAD_TYPE_EXT;
        event.reserved0 = 1;
        event.payload.ullValue = (uintptr_t)&data;
    }
    nvtxDomainRangePushEx(domain, &event);
    if (at_end)
        nvtxRangePopPayload(domain, &data, 1);
    else
        nvtxDomainRangePop(domain);
}

static void run_old(void)
{
    const nvtxPayloadSchemaEntry_t reduce[] = {
        ENTRY(SIZE, "Message size [bytes]", old_message, bytes),
        ENTRY(REDUCTION, "Reduction operation", old_message, other)};
    const nvtxPayloadSchemaEntry_t broadcast[] = {ENTRY(SIZE, "Bytes", old_message, bytes),
                                                  ENTRY(INT, "Root", old_message, other)};
    size_t size = sizeof(struct old_message);

    define(ALL_REDUCE, reduce, COUNT_OF(reduce), size);
    define(ALL_GATHER, reduce, 1, sizeof(size_t));
    define(BROADCAST, broadcast, COUNT_OF(broadcast), size);
    range("ncclAllReduce", ALL_REDUCE, &(struct old_message){5000000000, 1}, size, 0);
    range("ncclAllGather", ALL_GATHER, &(size_t){1024}, sizeof(size_t), 0);
    range("ncclBroadcast", BROADCAST, &(struct old_message){300, 2}, size, 0);
}

static void run_new(void)
{
    const nvtxPayloadSchemaEntry_t init[] = {
        ENTRY(UINT64, "NCCL communicator ID", communicator, id),
        ENTRY(INT, "No. of ranks", communicator, ranks), ENTRY(INT, "Rank", communicator, rank),
        ENTRY(INT, "CUDA device", communicator, device)};
    const nvtxPayloadSchemaEntry_t split[] = {
        ENTRY(UINT64, "NCCL communicator ID", split, id),
        ENTRY(UINT64, "Parent NCCL communicator ID", split, parent),
        ENTRY(INT, "No. of ranks", split, ranks), ENTRY(INT, "Rank", split, rank)};
    const nvtxPayloadSchemaEntry_t reduce[] = {
        ENTRY(UINT64, "NCCL communicator ID", message, id),
        ENTRY(SIZE, "Message size [bytes]", message, bytes),
        ENTRY(REDUCTION, "Reduction operation", message, other)};
    const nvtxPayloadSchemaEntry_t send[] = {reduce[0], reduce[1],
                                             ENTRY(INT, "Peer rank", message, other)};
    const uint64_t world = 0xfedcba9876543210, half = 0x1111, quarter = 0x2222;
    size_t size = sizeof(struct message);

    define(INIT, init, COUNT_OF(init), sizeof(struct communicator));
    define(DESTROY, init, COUNT_OF(init), sizeof(struct communicator));
    define(SPLIT, split, COUNT_OF(split), sizeof(struct split));
    define(ALL_REDUCE, reduce, COUNT_OF(reduce), size);
    define(ALL_GATHER, reduce, 2, offsetof(struct message, other));
    define(SEND, send, COUNT_OF(send), size);
    range("ncclCommInitRank", INIT, &(struct communicator){world, 8, 5, 1},
          sizeof(struct communicator), 1);
    range("ncclCommSplit", SPLIT, &(struct split){half, world, 8, 5}, sizeof(struct split), 1);
    range("ncclCommSplit", SPLIT, &(struct split){quarter, world, 8, 5}, sizeof(struct split), 1);
    range("ncclAllReduce", ALL_REDUCE, &(struct message){world, 5000000000, 1}, size, 0);
    range("ncclAllGather", ALL_GATHER, &(struct message){half, 1024, 0},
          offsetof(struct message, other), 0);
    range("ncclSend", SEND, &(struct message){quarter, 300, 1}, size, 0);
    range("ncclCommDestroy", DESTROY, &(struct communicator){half, 4, 1, 1},
          sizeof(struct communicator), 0);
}

int main(int count, char **words)
{
    nvtxDomainCreateA("so that NCCL's is not the first");
    domain = nvtxDomainCreateA("NCCL");
    define_reductions();
    if (count > 1 && strcmp(words[1], "old") == 0)
        run_old();
    else
        run_new();
    return 0;
}
