/* Nsight evidence from JSON. Types are checked, and unknown members are passed over.
 * The text must be padded as base/json_scan.h asks. `name` is the file's, for messages. */
#ifndef EVIDENCE_NSIGHT_JSON_H
#define EVIDENCE_NSIGHT_JSON_H

#include "evidence/nsight.h"

/* A whole capture-manifest.json. NULL on failure. */
const struct nsight_manifest *nsight_parse_manifest(struct arena *arena, struct slice text,
                                                    const char *name, struct error *err);

/* The `gpu` object of a stored packet, which begins at `at`; that is NULL if the packet has none.
 * NULL on failure. */
const struct nsight *nsight_restore(struct arena *arena, const char *at, const char *name,
                                    struct error *err);

#endif
