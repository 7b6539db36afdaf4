/* What a folder of CUDA, HIP, OpenCL and Triton source holds: its kernels, where they are launched,
 * and the calls that often cost time. The scan reads tokens, so comments and strings never match.
 */
#ifndef ADVICE_SOURCE_H
#define ADVICE_SOURCE_H

#include "analysis/kernels.h"

enum language {
    LANGUAGE_UNKNOWN,
    LANGUAGE_CUDA,
    LANGUAGE_HIP,
    LANGUAGE_OPENCL,
    LANGUAGE_TRITON, /* and the Python around it */
    LANGUAGES
};

/* A `for` loop in the body of a kernel. */
struct source_loop {
    uint32_t line;
    uint32_t depth;      /* 1 for a loop that is inside no other, of any kind */
    uint32_t statements; /* at any depth of its body; an `if` or a loop counts one for itself */
    int64_t trips;       /* by its header, so a `break` may end it sooner; or UNKNOWN */
    bool is_innermost;
    bool has_pragma; /* something already tells the compiler how to unroll it */
};

struct source_loops {
    struct source_loop *items; /* in order of appearance */
    uint32_t count, capacity;
};

/* The definitions come first. */
enum site_type {
    SITE_GLOBAL_DEFINITION,
    SITE_OPENCL_DEFINITION,
    SITE_TRITON_DEFINITION,
    SITE_ANGLE_LAUNCH,
    SITE_HIP_LAUNCH,
    SITE_CUDA_LAUNCH,
    SITE_TRITON_LAUNCH,
};

/* Where a kernel is defined or launched. */
struct source_site {
    const char *name;
    const char *scope; /* the innermost named namespace that is known; or "" */
    const char *file;  /* relative to the folder */
    uint32_t line;
    enum site_type type;
    enum language language;
    struct source_loops loops; /* of a definition */
};

static inline bool site_is_definition(const struct source_site *site)
{
    return site->type < SITE_ANGLE_LAUNCH;
}

enum habit { HABIT_BLOCKING_COPY, HABIT_SYNCHRONIZATION, HABIT_DEFAULT_STREAM, HABITS };

/* Where a habit shows. */
struct source_call {
    const char *name, *file;
    uint32_t line;
    enum language language;
};

struct source_calls {
    struct source_call *items; /* by file and line */
    uint32_t count, capacity;
};

enum skip_reason {
    SKIP_BINARY,
    SKIP_TOO_LARGE,
    SKIP_UNREADABLE,
    SKIP_NOT_REGULAR,
    SKIP_FOLDER_LINK,
    SKIP_DUPLICATE,
    SKIP_OVER_LIMIT,
    SKIP_REASONS
};

struct skipped_file {
    const char *file;
    enum skip_reason reason;
};

struct source_scan {
    const char *folder;  /* as it was given */
    const char *failure; /* why nothing was scanned, or NULL */
    bool is_truncated;   /* a limit ended the scan early */
    int64_t files_scanned, folders_ignored;
    VEC(struct skipped_file) skipped; /* by file */

    enum language model;  /* the one with most kernels */
    enum vendor vendor;   /* whose API the source calls */
    bool uses[LANGUAGES]; /* for a kernel or a launch */
    int64_t kernel_count; /* distinct kernels */
    int64_t roctx_markers, nvtx_markers;
    VEC(struct source_site) sites; /* by file and line */
    struct source_calls habits[HABITS];

    struct strings names;  /* of the sites, in lower case */
    struct groups by_name; /* the sites of each */
};

/* NULL only if it is cancelled. A folder that cannot be read, or that needs more memory than there
 * is, gives an empty scan with `failure` set. */
const struct source_scan *source_scan_folder(struct arena *arena, const char *folder,
                                             const struct control *control, struct error *err);

struct source_matches {
    const struct source_site **items; /* definitions first, then by file and line */
    uint32_t count, capacity;
};

/* The sites of a kernel, by the name that a profiler recorded for it. `scan` may be NULL. */
struct source_matches source_find(struct arena *arena, const struct source_scan *scan,
                                  const char *recorded_name);

/* Whether any of the first `listed` hotspots has a site. `scan` may be NULL. */
bool source_locates_hotspot(struct arena *arena, const struct source_scan *scan,
                            const struct kernel_table *kernels, uint32_t listed);

/* The report contract's name: "CUDA", "HIP", "OpenCL", "Triton" or "Unknown". */
const char *language_name(enum language language);

#endif
