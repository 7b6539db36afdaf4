/* JSON whose keys are sorted at every depth, from a writer that may take them in any order. */
#ifndef BASE_JSON_SORTED_H
#define BASE_JSON_SORTED_H

#include "base/json_writer.h"

/* Holds the document in memory until json_sorted_finish(). */
struct json_sorted {
    struct json_writer writer; /* write here */
    struct sink sink;
    struct buffer text;
};

struct json_sorted *json_sorted_new(struct arena *arena);
void json_sorted_finish(struct json_sorted *sorted, struct sink *out);

#endif
