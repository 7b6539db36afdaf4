/* The sizes and communicators of NCCL's calls, from the payloads of its NVTX ranges.
 *
 * The job's size and a process's rank are not taken from them. No communicator says that it spans
 * the job: the first, the largest or the only one that was recorded may be a subgroup. */
#include <inttypes.h>
#include <stdio.h>

#include "read/nsys_payload.h"

#define MOST_RANKS (1 << 24)

enum role { NO_ROLE, WHOLE_MESSAGE, MESSAGE_PER_RANK, OWN_RANK_COUNT };

struct communicator {
    uint64_t id;
    int64_t ranks; /* UNKNOWN if none was given, 0 if two differ */
    uint32_t name;
};

struct message {
    struct interval time;
    int64_t bytes; /* or UNKNOWN */
    uint32_t name, thread, communicator;
    bool is_per_rank;
};

struct nccl {
    struct nsys *nsys;
    struct payload_reader *reader;
    struct id_map roles; /* by the id of a range's name */
    TABLE(struct communicator) communicators;
    VEC(struct message) messages;
};

/* ncclCommSplit is left out since the count beside its new communicator's id is the parent's, and
 * so are the other calls that derive one communicator from another. */
static enum role role_named(struct slice name)
{
    static const struct {
        const char *name;
        enum role role;
    } calls[] = {
        {"ncclAllReduce", WHOLE_MESSAGE},
        {"ncclBroadcast", WHOLE_MESSAGE},
        {"ncclReduce", WHOLE_MESSAGE},
        {"ncclSend", WHOLE_MESSAGE},
        {"ncclRecv", WHOLE_MESSAGE},
        {"ncclAllGather", MESSAGE_PER_RANK},
        {"ncclReduceScatter", MESSAGE_PER_RANK},
        {"ncclAlltoAll", MESSAGE_PER_RANK},
        {"ncclGather", MESSAGE_PER_RANK},
        {"ncclScatter", MESSAGE_PER_RANK},
        {"ncclCommInitRank", OWN_RANK_COUNT},
        {"ncclCommInitRankScalable", OWN_RANK_COUNT},
        {"ncclCommInitAll", OWN_RANK_COUNT},
        {"ncclCommDestroy", OWN_RANK_COUNT},
        {"ncclCommAbort", OWN_RANK_COUNT},
    };

    if (slice_ends(name, "Config"))
        name.size -= strlen("Config");
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (slice_is(name, calls[i].name))
            return calls[i].role;
    return NO_ROLE;
}

static enum role role_of(struct nccl *nccl, int64_t name)
{
    uint32_t role = id_map_get(&nccl->roles, name);

    if (role == NONE) {
        role = role_named(slice_of(text_pool_text(&nccl->nsys->strings, name)));
        id_map_put(nccl->nsys->arena, &nccl->roles, name, role);
    }
    return (enum role)role;
}

/* NONE without an id. One that is still being set up, in a group or without blocking, has id 0. */
static uint32_t communicator_of(struct nccl *nccl, const struct nccl_values *values)
{
    struct communicator blank = {values->of[NCCL_COMMUNICATOR], UNKNOWN, 0};

    if (!values->has[NCCL_COMMUNICATOR] || blank.id == 0)
        return NONE;
    return TABLE_ADD(nccl->nsys->arena, &nccl->communicators, &blank, sizeof blank.id);
}

static void set_ranks(struct communicator *communicator, uint64_t given)
{
    int64_t ranks = given <= MOST_RANKS ? (int64_t)given : 0;

    communicator->ranks = known_or(communicator->ranks, ranks) == ranks ? ranks : 0;
}

static void add_payload(void *arg, const union cell *cells)
{
    struct nccl *nccl = arg;
    struct nsys *nsys = nccl->nsys;
    struct nsys_domain domain = {nsys_global_pid(cells[PAYLOAD_THREAD].number),
                                 cells[PAYLOAD_DOMAIN].number};

    if ((!*cells[PAYLOAD_BYTES].text && !*cells[PAYLOAD_JSON].text) ||
        TABLE_FIND(&nsys->nccl_domains, &domain, sizeof domain) == NONE)
        return;
    enum role role = role_of(nccl, cells[PAYLOAD_NAME].number);
    if (role == NO_ROLE)
        return;
    struct nccl_values values = payload_read(nccl->reader, cells);
    uint32_t communicator = communicator_of(nccl, &values);
    bool has_size = values.has[NCCL_BYTES] && values.of[NCCL_BYTES] <= INT64_MAX;

    if (role == OWN_RANK_COUNT && communicator != NONE && values.has[NCCL_RANKS])
        set_ranks(&nccl->communicators.items[communicator], values.of[NCCL_RANKS]);
    if (role == OWN_RANK_COUNT || cells[PAYLOAD_END].number == UNKNOWN)
        return;
    struct message message = {
        .time = {cells[PAYLOAD_START].number, cells[PAYLOAD_END].number},
        .bytes = has_size ? (int64_t)values.of[NCCL_BYTES] : UNKNOWN,
        .name = text_pool_string(&nsys->strings, nsys->trace, cells[PAYLOAD_NAME].number),
        .thread = nsys_thread(nsys, cells[PAYLOAD_THREAD].number),
        .communicator = communicator,
        .is_per_rank = role == MESSAGE_PER_RANK,
    };
    *VEC_PUSH(nsys->arena, &nccl->messages) = message;
}

static void add_message(const struct nccl *nccl, const struct message *message)
{
    struct collective collective = collective_named(message->name);

    /* One of unknown size still counts as a message, or another call in its group would be taken
     * for all that the group's kernel moved. */
    collective.elements = known_or(message->bytes, 1);
    collective.element_bytes = message->bytes == UNKNOWN ? UNKNOWN : 1;
    collective.is_per_rank = message->is_per_rank;
    if (message->communicator != NONE) {
        const struct communicator *communicator = &nccl->communicators.items[message->communicator];

        collective.group = communicator->name;
        collective.group_size = communicator->ranks > 0 ? communicator->ranks : UNKNOWN;
    }
    trace_add_message(nccl->nsys->trace, message->thread, message->time, collective);
}

bool nsys_read_nccl(struct nsys *nsys, struct error *err)
{
    struct nccl nccl = {.nsys = nsys};

    if (nsys->nccl_domains.count == 0)
        return true;
    nccl.reader = payload_reader_new(nsys, err);
    if (!nccl.reader || !nsys_scan(nsys, NSYS_PAYLOADS, add_payload, &nccl, err))
        return false;
    for (uint32_t i = 0; i < nccl.communicators.count; i++) {
        char name[24];

        snprintf(name, sizeof name, "0x%" PRIx64, nccl.communicators.items[i].id);
        nccl.communicators.items[i].name = trace_string(nsys->trace, slice_of(name));
    }
    /* Only now, since a communicator's size may come with its end. */
    for (uint32_t i = 0; i < nccl.messages.count; i++)
        add_message(&nccl, &nccl.messages.items[i]);
    return true;
}
