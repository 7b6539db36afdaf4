/* From the tables of an Nsight Systems recording to the model, whichever file held them. */
#ifndef READ_NSYS_H
#define READ_NSYS_H

#include "read/ids.h"
#include "read/nsys_tables.h"

/* `scan` calls `row(row_arg, cells)` for each row of a table, in order. */
struct nsys_source {
    bool (*scan)(void *arg, enum nsys_table table, nsys_row_fn *row, void *row_arg,
                 struct error *err);
    void *arg;
};

bool nsys_read(struct arena *scratch, struct nsys_source source, struct trace *trace,
               struct error *err);

/* The rest is what the parts of nsys_read() share. */

/* A process's own number for a GPU, and the machine's. */
struct nsys_numbering {
    int64_t pid, cuda_id;
    int64_t gpu_id;
};

struct nsys_stream {
    int64_t global_pid, device_id, stream_id;
    int64_t stream;
};

struct nsys_domain {
    int64_t global_pid, id;
};

struct nsys {
    struct arena *arena;
    struct nsys_source source;
    struct trace *trace;
    struct text_pool strings;
    TABLE(struct nsys_numbering) numbering;
    TABLE(struct nsys_stream) streams;
    TABLE(struct nsys_domain) nccl_domains;
    struct id_map call_names;
    int64_t recent_tid;
    uint32_t recent_thread;
};

bool nsys_scan(struct nsys *nsys, enum nsys_table table, nsys_row_fn *row, void *arg,
               struct error *err);

/* Both take a globalTid; a globalPid is one with no thread. */
uint32_t nsys_process(struct nsys *nsys, int64_t global_id);
uint32_t nsys_thread(struct nsys *nsys, int64_t global_id);

/* The globalPid of a globalTid; UNKNOWN stays so. It adds nothing to the trace. */
int64_t nsys_global_pid(int64_t global_id);

/* Call it before any stream is looked up. */
bool nsys_read_numbering(struct nsys *nsys, struct error *err);
uint32_t nsys_device(struct nsys *nsys, uint32_t process, int64_t device_id);
uint32_t nsys_stream(struct nsys *nsys, int64_t global_pid, int64_t device_id, int64_t stream_id);

/* Call it once every GPU in use is known. */
bool nsys_describe_devices(struct nsys *nsys, struct error *err);

bool nsys_read_nvtx(struct nsys *nsys, struct error *err);

/* Call it after nsys_read_nvtx(), which finds NCCL's domains. */
bool nsys_read_nccl(struct nsys *nsys, struct error *err);

#endif
