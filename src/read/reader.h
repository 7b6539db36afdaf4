/* The formats that can be read. A new one is a file that defines a reader, and a row in
 * registry.c. */
#ifndef READ_READER_H
#define READ_READER_H

#include "read/input.h"
#include "trace/trace.h"

struct reader {
    const char *name, *title;
    int (*probe)(const struct input *input); /* 0: not mine; 100: certain */
    /* Adds rows to `trace`. `scratch` is freed when it returns. */
    bool (*read)(struct arena *scratch, struct input *input, struct trace *trace,
                 struct error *err);
};

extern const struct reader reader_nsys, reader_rocpd, reader_kineto;
extern const struct reader reader_ncu_report, reader_ncu_csv, reader_ncu_gui, reader_ncu_text,
    reader_ncu_source;

/* What to tell a user whose file is none of these. */
#define READABLE_FORMATS                                                                           \
    "gpuscope reads Nsight Systems SQLite exports, rocprofv3 databases (rocpd) and PyTorch "       \
    "profiler traces (JSON, plain or gzip)"

/* Reads the file at `trace->path`, whichever format its content shows. */
bool read_trace(struct trace *trace, const struct control *control, struct error *err);

#endif
