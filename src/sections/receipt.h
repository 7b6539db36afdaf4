/* What a verification of a bundle found. */
#ifndef SECTIONS_RECEIPT_H
#define SECTIONS_RECEIPT_H

#include "base/json_writer.h"

enum bundle_kind { BUNDLE_OF_RUN_TRACE, BUNDLE_OF_PROFILE, BUNDLE_KINDS };

struct receipt {
    enum bundle_kind kind;
    const char *run_id, *manifest_sha256;
    uint64_t file_count, size_bytes; /* without bundle.json */
};

struct bundle_schemas {
    const char *bundle, *verification, *publication, *verify;
};

extern const struct bundle_schemas bundle_schemas[BUNDLE_KINDS];

void receipt_write(struct json_writer *w, const char *key, const struct receipt *receipt);

/* The whole document that says that the bundle at `path` is published. */
void receipt_write_publication(struct json_writer *w, const char *path, bool is_new,
                               const struct receipt *receipt);

#endif
