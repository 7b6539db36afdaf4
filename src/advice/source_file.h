/* What the readers of each language are given, and where they put what they find. */
#ifndef ADVICE_SOURCE_FILE_H
#define ADVICE_SOURCE_FILE_H

#include "advice/source.h"
#include "advice/source_macros.h"

struct scanner {
    struct arena *arena;
    struct source_scan *scan;
    struct strings texts; /* the names that sites and calls point to */
    struct kernel_macros header_macros;
    struct strings triton_calls; /* the functions that Triton code calls directly */
    int64_t api_calls[LANGUAGES];
    int64_t findings;
    struct source_call first_launch; /* of CUDA or HIP */
    bool uses_streams;
};

struct source_file {
    struct scanner *scanner;
    struct arena *scratch;  /* freed after this file */
    const char *path;       /* it lasts as long as the scan */
    enum language language; /* by its extension */
    struct slice text;
};

void source_read_cpp(const struct source_file *file);
void source_read_python(const struct source_file *file);

/* Learns the macros by which a header lets other files define or launch kernels. */
void source_learn_header(const struct source_file *file);

/* NULL once the scan has found as much as it may. The pointer is good until the next is added. */
struct source_site *source_add_site(const struct source_file *file, enum site_type type,
                                    struct slice name, struct slice scope, uint32_t line);

void source_add_call(const struct source_file *file, enum habit habit, struct slice name,
                     uint32_t line, enum language language);

/* Settles what only the whole folder can tell, and builds the index. */
void source_conclude(struct scanner *scanner);
void source_index(struct arena *arena, struct source_scan *scan);

#endif
