/* From a path to the evidence packet of the run trace there. */
#ifndef WORKFLOW_RUN_PACKET_H
#define WORKFLOW_RUN_PACKET_H

#include "base/parallel.h"
#include "sections/packet.h"

/* Whether the path is a run trace, its folder or a bundle; sound or not. Reads no pipe. */
bool run_packet_claims(struct arena *arena, const char *path, const struct control *control);

struct run_request {
    const char *path;
    const char *nsight_dir; /* or NULL */
    bool salvage;
    unsigned parts;
    bool
        takes_file_alone; /* a raw trace is named by its file, and what lies beside it is ignored */
};

/* Leaves `program` for the caller to set. */
bool run_packet_load(struct arena *arena, const struct run_request *request,
                     const struct control *control, struct packet_source *source,
                     struct error *err);

#endif
