#include "sections/receipt.h"

#include "base/sealed.h"

const struct bundle_schemas bundle_schemas[BUNDLE_KINDS] = {
    [BUNDLE_OF_RUN_TRACE] = {"candle-graph/bundle/1", "candle-graph/bundle-verification/1",
                             "candle-graph/publication/1", "candle-graph/verify/1"},
    [BUNDLE_OF_PROFILE] = {"gpuscope/bundle/1", "gpuscope/bundle-verification/1",
                           "gpuscope/publication/1", "gpuscope/verify/1"},
};

void receipt_write(struct json_writer *w, const char *key, const struct receipt *receipt)
{
    jw_object(w, key);
    jw_text(w, "schema", bundle_schemas[receipt->kind].verification);
    jw_text(w, "bundle_schema", bundle_schemas[receipt->kind].bundle);
    jw_text(w, "run_id", receipt->run_id);
    jw_text(w, "manifest_path", BUNDLE_MANIFEST);
    jw_text(w, "manifest_sha256", receipt->manifest_sha256);
    jw_u64(w, "files_verified", receipt->file_count);
    jw_u64(w, "bytes_verified", receipt->size_bytes);
    jw_end(w);
}

void receipt_write_publication(struct json_writer *w, const char *path, bool is_new,
                               const struct receipt *receipt)
{
    jw_object(w, NULL);
    jw_text(w, "schema", bundle_schemas[receipt->kind].publication);
    jw_text(w, "status", is_new ? "published" : "already_published");
    jw_text(w, "bundle_path", path);
    jw_text(w, "run_id", receipt->run_id);
    receipt_write(w, "verification", receipt);
    jw_end(w);
}
