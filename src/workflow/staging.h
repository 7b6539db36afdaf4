/* A bundle under construction, in a hidden sibling of its destination. The destination appears
 * whole or not at all. Unless that happens, freeing the arena removes what was staged. */
#ifndef WORKFLOW_STAGING_H
#define WORKFLOW_STAGING_H

#include "workflow/bundle.h"

struct staging;

/* `.<name>.<word>-<pid>-<nonce>`, beside `destination`, whose parent is created. NULL if that
 * fails, or if the destination has no name or lies in a bundle. */
const char *staging_sibling(struct arena *arena, const char *destination, const char *word,
                            struct error *err);

/* Fails with ERROR_EXISTS if anything is at `destination`. */
bool staging_is_vacant(struct arena *arena, const char *destination, struct error *err);

/* NULL on failure. */
struct staging *staging_open(struct arena *arena, const char *destination,
                             const struct control *control, struct error *err);

/* The staged files so far; `root` is where they are. */
const struct bundle *staging_content(const struct staging *staging);

/* Each makes the folders above `name`. A file is synced when it is ended, and one is open at a
 * time. staging_begin() gives NULL on failure. */
bool staging_folder(struct staging *staging, const char *name, struct error *err);
struct sink *staging_begin(struct staging *staging, const char *name, struct error *err);
bool staging_end(struct staging *staging, struct error *err);
bool staging_copy(struct staging *staging, const char *from, const char *name, struct error *err);

/* Writes the manifest, verifies, renames and verifies again. NULL on failure; the code is
 * ERROR_EXISTS if something else took the destination first. */
const struct bundle *staging_publish(struct staging *staging, enum bundle_kind kind,
                                     const char *run_id, struct error *err);

#endif
