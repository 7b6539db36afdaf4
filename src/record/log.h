/* Events waiting to be written, as unformatted tokens. A token is its type, then for all but the
 * last five a pointer to its key, then its value. Keys must be literals; NULL is for list items. */
#ifndef RECORD_LOG_H
#define RECORD_LOG_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum token {
    TOKEN_TEXT,
    TOKEN_PAIR, /* two texts, of which the first is the key */
    TOKEN_COUNT,
    TOKEN_REAL,
    TOKEN_FLAG,
    TOKEN_SPAN_ID,
    TOKEN_GRADIENT_ID,
    TOKEN_OBJECT,
    TOKEN_LIST,
    TOKEN_OBJECT_END,
    TOKEN_LIST_END,
    /* Whole events, kept short: a start has the name, and an end 32 bits of span number. Spans
     * start in the order of their numbers. */
    TOKEN_SPAN_START,
    TOKEN_SPAN_END,
    TOKEN_SPAN_AGAIN, /* a start with, in place of the name, 32 bits for where it is in the log */
};

#define NAME_SLOT_BITS 7

struct log {
    char *bytes;
    size_t size, capacity; /* `capacity` is the part that is faulted in */
    size_t allocated;
    size_t whole; /* the size up to the end of the last whole event */
    bool is_full; /* memory ran out; nothing more is taken */
    /* Where recent span names are, by the address that they came from; or 0. */
    uint32_t names[1 << NAME_SLOT_BITS];
};

/* Makes room for `size` more bytes, or sets `is_full`. */
bool gsr_log_grow(struct log *log, size_t size);

void gsr_log_text(struct log *log, const char *key, const char *text); /* NULL is left out */
void gsr_log_pair(struct log *log, const char *key, const char *text);
void gsr_log_number(struct log *log, enum token token, const char *key, uint64_t number);
void gsr_log_real(struct log *log, const char *key, double real);
void gsr_log_open(struct log *log, enum token token, const char *key);
void gsr_log_close(struct log *log, enum token token);
void gsr_log_shape(struct log *log, const uint64_t *shape, size_t rank);

void gsr_log_begin(struct log *log, const char *kind);
bool gsr_log_commit(struct log *log); /* false if the event was lost */

static inline void log_clear(struct log *log)
{
    log->size = log->whole = 0;
    memset(log->names, 0, sizeof log->names);
}

static inline void log_count(struct log *log, const char *key, uint64_t count)
{
    gsr_log_number(log, TOKEN_COUNT, key, count);
}

static inline bool log_short(struct log *log, enum token token, const void *bytes, size_t size)
{
    if (log->capacity - log->size <= size && !gsr_log_grow(log, 1 + size))
        return false;
    char *at = log->bytes + log->size;

    log->whole = log->size += 1 + size;
    *at = (char)token;
    memcpy(at + 1, bytes, size);
    return true;
}

/* Each is false if the event was lost. */
static inline bool log_span_start(struct log *log, const char *name)
{
    uint32_t *known = &log->names[(uint32_t)(uintptr_t)name * 2654435761u >> (32 - NAME_SLOT_BITS)];

    if (*known && strcmp(log->bytes + *known, name) == 0)
        return log_short(log, TOKEN_SPAN_AGAIN, known, sizeof *known);
    size_t place = log->size + 1;
    bool ok = log_short(log, TOKEN_SPAN_START, name, strlen(name) + 1);

    *known = ok && place <= UINT32_MAX ? (uint32_t)place : 0;
    return ok;
}

static inline bool log_span_end(struct log *log, uint32_t span)
{
    return log_short(log, TOKEN_SPAN_END, &span, sizeof span);
}

#endif
