#include "record/log.h"

#include <stdlib.h>

#include "record/pages.h"

static bool allocate(struct log *log, size_t needed)
{
    if (needed <= log->allocated)
        return true;
    size_t size = needed > log->allocated * 2 ? needed : log->allocated * 2;
    char *bytes = realloc(log->bytes, size);

    if (!bytes)
        return false;
    log->bytes = bytes;
    log->allocated = size;
    return true;
}

bool gsr_log_grow(struct log *log, size_t size)
{
    size_t more = size > READY_BYTES ? size : READY_BYTES;

    if (log->is_full || size > SIZE_MAX / 4 || !allocate(log, log->capacity + more)) {
        log->is_full = true;
        log->capacity = log->size;
        return false;
    }
    gsr_pages_ready(log->bytes + log->capacity, more);
    log->capacity += more;
    return true;
}

static void append(struct log *log, const void *bytes, size_t size)
{
    if (log->capacity - log->size < size && !gsr_log_grow(log, size))
        return;
    memcpy(log->bytes + log->size, bytes, size);
    log->size += size;
}

void gsr_log_close(struct log *log, enum token token)
{
    append(log, &(char){(char)token}, 1);
}

void gsr_log_open(struct log *log, enum token token, const char *key)
{
    char head[1 + sizeof key] = {(char)token};

    memcpy(head + 1, &key, sizeof key);
    append(log, head, sizeof head);
}

void gsr_log_text(struct log *log, const char *key, const char *text)
{
    if (!text)
        return;
    gsr_log_open(log, TOKEN_TEXT, key);
    append(log, text, strlen(text) + 1);
}

void gsr_log_pair(struct log *log, const char *key, const char *text)
{
    gsr_log_open(log, TOKEN_PAIR, NULL);
    append(log, key, strlen(key) + 1);
    append(log, text, strlen(text) + 1);
}

void gsr_log_number(struct log *log, enum token token, const char *key, uint64_t number)
{
    gsr_log_open(log, token, key);
    append(log, &number, sizeof number);
}

void gsr_log_real(struct log *log, const char *key, double real)
{
    gsr_log_open(log, TOKEN_REAL, key);
    append(log, &real, sizeof real);
}

void gsr_log_shape(struct log *log, const uint64_t *shape, size_t rank)
{
    gsr_log_open(log, TOKEN_LIST, "shape");
    for (size_t i = 0; i < rank; i++)
        log_count(log, NULL, shape[i]);
    gsr_log_close(log, TOKEN_LIST_END);
}

void gsr_log_begin(struct log *log, const char *kind)
{
    gsr_log_open(log, TOKEN_OBJECT, NULL);
    gsr_log_text(log, "kind", kind);
}

bool gsr_log_commit(struct log *log)
{
    gsr_log_close(log, TOKEN_OBJECT_END);
    if (!log->is_full)
        log->whole = log->size;
    return !log->is_full;
}
