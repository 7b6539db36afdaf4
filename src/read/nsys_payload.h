/* The values that NCCL attaches to its NVTX ranges, from a payload's bytes or from its JSON. */
#ifndef READ_NSYS_PAYLOAD_H
#define READ_NSYS_PAYLOAD_H

#include "read/nsys.h"

enum nccl_value { NCCL_COMMUNICATOR, NCCL_BYTES, NCCL_RANKS, NCCL_VALUES };

struct nccl_values {
    uint64_t of[NCCL_VALUES];
    bool has[NCCL_VALUES];
};

struct payload_reader;

/* Reads the recording's schemas. The reader lives in `nsys->arena`; NULL on failure. */
struct payload_reader *payload_reader_new(struct nsys *nsys, struct error *err);

/* Takes a row of NSYS_PAYLOADS. What it lacks, or what is not understood, is not had. */
struct nccl_values payload_read(struct payload_reader *reader, const union cell *cells);

#endif
