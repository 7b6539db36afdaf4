/* Strict JSON, read into structs as tables of fields describe them.
 *
 * The text is one line, ended by a zero byte, with JSON_PADDING readable bytes after that.
 * Functions return the position after what they read, or NULL. */
#ifndef READ_RUN_FIELDS_H
#define READ_RUN_FIELDS_H

#include "trace/run.h"

enum field_type {
    FIELD_TAG,     /* a string that the caller has read already */
    FIELD_ID,      /* uint32_t: an interned text */
    FIELD_TEXT,    /* const char * */
    FIELD_U64,     /* uint64_t */
    FIELD_MAYBE,   /* struct maybe */
    FIELD_REAL,    /* double */
    FIELD_BOOL,    /* bool */
    FIELD_CHOICE,  /* uint8_t: an index of the words in `detail` */
    FIELD_SHAPE,   /* uint32_t: an index of the run's shapes */
    FIELD_INPUTS,  /* struct run_list */
    FIELD_LABELS,  /* struct run_labels */
    FIELD_TAGS,    /* struct run_tags */
    FIELD_OBJECT,  /* the struct that the layout in `detail` describes */
    FIELD_POINTER, /* a pointer to such a struct */
    FIELD_ROWS,    /* a pointer to several, and a uint32_t count */
};

/* A field that is absent, or null where it may be, leaves the struct as it was. */
enum field_need { FIELD_REQUIRED, FIELD_DEFAULTED, FIELD_NULLABLE };

struct field {
    struct slice name;
    enum field_type type;
    enum field_need need;
    size_t offset;
    const void *detail;
};

struct layout {
    const struct field *fields; /* at most 31 */
    uint32_t count;
    size_t size;
};

/* Start it as {.arena, .run, .decoded = {.arena}}. Shape 0 is then made by fields_begin(). */
struct fields_reader {
    struct arena *arena;
    struct run_trace *run;
    struct buffer decoded;
    VEC(uint64_t) sizes;
    struct strings shapes;
    /* Why a valid JSON text was refused. */
    const char *fault;
};

void fields_begin(struct fields_reader *reader);

const char *fields_read(struct fields_reader *reader, const char *at, const struct layout *layout,
                        void *target);

/* Which of the NULL-ended `words` the member `key` of the object at `at` is; or NONE. */
uint32_t fields_choose(struct fields_reader *reader, const char *at, const char *key,
                       const char *const *words);

/* Whether the line is one valid JSON value. If not, `fault` says what is wrong. */
bool fields_is_json(struct fields_reader *reader, struct slice line);

#endif
