/* The trace file: turns a log into JSON lines. It allocates nothing once it is open. */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include "record/check.h"
#include "record/log.h"
#include "record/span_table.h"

struct output {
    int fd;
    int error; /* the first errno; nothing is written after it */
    uint64_t written_bytes;
    uint32_t last_span; /* whose start was written */
    unsigned depth;
    bool needs_comma;
    size_t size;
    char buffer[1 << 16];
};

/* Each returns 0 or an errno value. */
int gsr_output_open(struct output *output, const char *path);
int gsr_output_log(struct output *output, const struct log *log, const struct span_table *spans);

/* Writes the terminal, as complete if `reason` is NULL, and closes the file. If that fails, the
 * terminal is taken back. */
int gsr_output_finish(struct output *output, uint64_t now_ns, const char *reason);

#endif
