/* Folders that nothing may be written into: bundles. */
#ifndef BASE_SEALED_H
#define BASE_SEALED_H

#include "base/text.h"

#define BUNDLE_MANIFEST "bundle.json"

/* Other software has files called bundle.json too, and those should not stop ordinary output. */
enum sealing {
    SEALED_BY_MANIFEST, /* the folder's bundle.json names a schema of bundles */
    SEALED_BY_NAME,     /* it has anything of that name */
};

bool sealed_is(struct arena *arena, const char *folder, enum sealing sealing);

/* Follows `path` a component at a time, through the symbolic links that exist, and fails if any
 * step lands in a sealed folder, even if a later ".." leaves it. */
bool sealed_spares(struct arena *arena, const char *path, enum sealing sealing, struct error *err);

/* Whether any step of `path` lands in `folder`. Neither need exist. */
bool sealed_enters(struct arena *arena, const char *path, const char *folder);

#endif
