/* The kinds of collective, and the names that libraries give them. */
#ifndef KNOWLEDGE_COLLECTIVE_H
#define KNOWLEDGE_COLLECTIVE_H

#include "base/text.h"

enum collective_type {
    COLLECTIVE_UNKNOWN,
    ALL_REDUCE,
    REDUCE_SCATTER,
    ALL_GATHER,
    ALL_TO_ALL,
    BROADCAST,
    SEND_RECV,      /* a kernel's name: an all-to-all, or sends and receives */
    POINT_TO_POINT, /* one send or receive */
    GATHER,
    SCATTER,
    REDUCE,
    COLLECTIVE_TYPES,
};

/* Of a call, a range or PyTorch's name: "ncclAllReduce", "nccl:all_reduce", "_allgather_base". */
enum collective_type collective_of_call(const char *name);
enum collective_type collective_of_kernel(const char *name);

/* The report contract's name, such as "AllReduce". */
const char *collective_name(enum collective_type type);

/* Bus bandwidth over size by time, as nccl-tests defines it. NaN if it needs `ranks`, and that is
 * UNKNOWN. */
double collective_bus_factor(enum collective_type type, int64_t ranks);

#endif
