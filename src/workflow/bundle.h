/* Bundles: folders whose bundle.json lists every other file, with its size and hash. */
#ifndef WORKFLOW_BUNDLE_H
#define WORKFLOW_BUNDLE_H

#include "base/parallel.h"
#include "base/sealed.h"
#include "sections/receipt.h"

#define BUNDLE_TRACE "trace.jsonl"      /* of a run trace */
#define BUNDLE_EVIDENCE "evidence.json" /* of either kind */
#define BUNDLE_RUN "run.json"           /* of a profile */

struct bundle_file {
    const char *path; /* inside the bundle */
    uint64_t size_bytes;
    const char *sha256; /* in lower case */
};

struct bundle {
    const char *root; /* as it was typed */
    struct receipt receipt;
    VEC(struct bundle_file) files; /* sorted by path */
};

/* Whether the folder has a bundle.json, sound or not. */
bool bundle_is_folder(struct arena *arena, const char *folder);

/* The bundle that `path` is, or lies directly in; NULL if there is none. */
const char *bundle_root_of(struct arena *arena, const char *path);

/* Whether its manifest names the schema of a profile's bundle. Verifies nothing. */
bool bundle_claims_profile(struct arena *arena, const char *root);

/* Whether a manifest may list the path: it is relative, and cannot leave the bundle. */
bool bundle_path_is_safe(const char *path);

/* Checks the manifest, and every file against it. NULL on failure. `control` may be NULL. */
const struct bundle *bundle_verify(struct arena *arena, const char *root,
                                   const struct control *control, struct error *err);

/* NULL if the bundle has no such file. */
const struct bundle_file *bundle_find(const struct bundle *bundle, const char *name);

/* The root, joined with `name`. */
const char *bundle_path(struct arena *arena, const struct bundle *bundle, const char *name);

/* A file's bytes, whose hash is checked again. They are padded as base/json_scan.h asks. */
bool bundle_read(struct arena *arena, const struct bundle *bundle, const char *name,
                 struct slice *text, struct error *err);

/* Fails if the file, or bundle.json, has changed since it was verified. */
bool bundle_recheck(struct arena *arena, const struct bundle *bundle, const char *name,
                    struct error *err);

/* Parses the trace of a run trace's bundle, checks its run id against the manifest's, and hashes it
 * again. NULL on failure. */
struct run_trace;
const struct run_trace *bundle_read_trace(struct arena *arena, const struct bundle *bundle,
                                          const struct control *control, struct error *err);

#endif
