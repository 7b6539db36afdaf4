#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void drain(struct output *output)
{
    for (size_t done = 0; done < output->size && !output->error;) {
        ssize_t count = write(output->fd, output->buffer + done, output->size - done);

        if (count > 0) {
            done += (size_t)count;
            output->written_bytes += (size_t)count;
        } else if (count == 0 || errno != EINTR) {
            output->error = count ? errno : EIO;
        }
    }
    output->size = 0;
}

static void put_byte(struct output *output, char byte)
{
    if (output->size == sizeof output->buffer)
        drain(output);
    output->buffer[output->size++] = byte;
}

static void put(struct output *output, const char *text)
{
    while (*text)
        put_byte(output, *text++);
}

static void put_count(struct output *output, uint64_t count)
{
    char digits[21], *at = digits + sizeof digits - 1;

    *at = 0;
    do {
        *--at = (char)('0' + count % 10);
        count /= 10;
    } while (count);
    put(output, at);
}

/* The fewest digits from 15 that read back the same. Whatever the locale has for a decimal point
 * becomes a full stop. */
static void put_real(struct output *output, double real)
{
    char text[64];
    bool has_point = false;

    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real)
            break;
    }
    for (const char *at = text; *at; at++) {
        if (strchr("0123456789e+-", *at)) {
            put_byte(output, *at);
        } else if (!has_point) {
            put_byte(output, '.');
            has_point = true;
        }
    }
    if (!has_point && !strchr(text, 'e'))
        put(output, ".0");
}

/* A byte that is not UTF-8 becomes U+FFFD. Returns the place after the terminator. */
static const char *put_text(struct output *output, const char *text)
{
    put_byte(output, '"');
    while (*text) {
        uint32_t code = (unsigned char)*text;
        size_t length = code < 0x80 ? 1 : gsr_character(text, &code);

        if (!length) {
            put(output, "\xef\xbf\xbd");
            text++;
        } else if (code < ' ') {
            put(output, code < 16 ? "\\u000" : "\\u001");
            put_byte(output, "0123456789abcdef"[code % 16]);
            text++;
        } else {
            if (code == '"' || code == '\\')
                put_byte(output, '\\');
            while (length--)
                put_byte(output, *text++);
        }
    }
    put_byte(output, '"');
    return text + 1;
}

static void put_id(struct output *output, const char *prefix, uint64_t number)
{
    put_byte(output, '"');
    put(output, prefix);
    put_count(output, number);
    put_byte(output, '"');
}

static const char *put_span(struct output *output, enum token token, const char *at,
                            const struct span_table *spans)
{
    static const char *const kinds[] = {"function", "op", "module"};
    static const char *const steps[] = {"", "forward", "backward", "optimizer"};
    uint32_t span;

    if (token == TOKEN_SPAN_END)
        memcpy(&span, at, sizeof span);
    else
        span = ++output->last_span;
    const struct span_row *row = span_at(spans, span);

    put(output, token == TOKEN_SPAN_END ? "{\"kind\":\"span_end\",\"id\":"
                                        : "{\"kind\":\"span_start\",\"id\":");
    put_id(output, "s", span);
    if (token == TOKEN_SPAN_END) {
        put(output, ",\"duration_ns\":");
        put_count(output, row->end_ns - row->start_ns);
        put(output, "}\n");
        return at + sizeof span;
    }
    if (row->parent) {
        put(output, ",\"parent_id\":");
        put_id(output, "s", row->parent);
    }
    put(output, ",\"name\":");
    at = put_text(output, at);
    put(output, ",\"start_ns\":");
    put_count(output, row->start_ns);
    put(output, ",\"span_kind\":");
    put_text(output, kinds[row->kind]);
    put(output, row->role == ROLE_MEASURED ? ",\"measured\":true" : ",\"measured\":false");
    if (row->role == ROLE_STEP) {
        put(output, ",\"step\":");
        put_text(output, steps[row->step]);
    }
    put(output, "}\n");
    return at;
}

static const char *put_span_again(struct output *output, const struct log *log, const char *at,
                                  const struct span_table *spans)
{
    uint32_t place;

    memcpy(&place, at, sizeof place);
    put_span(output, TOKEN_SPAN_START, log->bytes + place, spans);
    return at + sizeof place;
}

static const char *put_number(struct output *output, enum token token, const char *at)
{
    uint64_t number;
    double real;

    memcpy(&number, at, sizeof number);
    memcpy(&real, at, sizeof real);
    if (token == TOKEN_REAL)
        put_real(output, real);
    else if (token == TOKEN_FLAG)
        put(output, number ? "true" : "false");
    else if (token == TOKEN_COUNT)
        put_count(output, number);
    else
        put_id(output, token == TOKEN_SPAN_ID ? "s" : "gradient-", number);
    return at + sizeof number;
}

static const char *put_member(struct output *output, enum token token, const char *at)
{
    const char *key;

    memcpy(&key, at, sizeof key);
    at += sizeof key;
    if (output->needs_comma)
        put_byte(output, ',');
    if (token == TOKEN_PAIR)
        at = put_text(output, at);
    else if (key)
        put_text(output, key);
    if (key || token == TOKEN_PAIR)
        put_byte(output, ':');
    output->needs_comma = token != TOKEN_OBJECT && token != TOKEN_LIST;
    if (token == TOKEN_TEXT || token == TOKEN_PAIR)
        return put_text(output, at);
    if (output->needs_comma)
        return put_number(output, token, at);
    put_byte(output, token == TOKEN_OBJECT ? '{' : '[');
    output->depth++;
    return at;
}

static void put_end(struct output *output, enum token token)
{
    put_byte(output, token == TOKEN_OBJECT_END ? '}' : ']');
    output->needs_comma = --output->depth > 0;
    if (output->depth == 0)
        put_byte(output, '\n');
}

int gsr_output_log(struct output *output, const struct log *log, const struct span_table *spans)
{
    for (size_t done = 0; done < log->whole && !output->error;) {
        const char *at = log->bytes + done;
        enum token token = (enum token)at[0];

        at++;
        if (token == TOKEN_SPAN_AGAIN)
            at = put_span_again(output, log, at, spans);
        else if (token == TOKEN_SPAN_START || token == TOKEN_SPAN_END)
            at = put_span(output, token, at, spans);
        else if (token == TOKEN_OBJECT_END || token == TOKEN_LIST_END)
            put_end(output, token);
        else
            at = put_member(output, token, at);
        done = (size_t)(at - log->bytes);
    }
    drain(output);
    return output->error;
}

/* A folder that cannot be made shows when the file is opened. */
static int make_folders(const char *path)
{
    char folder[PATH_MAX];
    size_t length = strlen(path);
    int error = 0;

    if (length >= sizeof folder)
        return ENAMETOOLONG;
    memcpy(folder, path, length + 1);
    for (size_t i = 1; i < length; i++) {
        if (folder[i] != '/')
            continue;
        folder[i] = 0;
        if (mkdir(folder, 0777) != 0 && errno != EEXIST && !error)
            error = errno;
        folder[i] = '/';
    }
    return error;
}

int gsr_output_open(struct output *output, const char *path)
{
    int folder_error = make_folders(path);

    do
        output->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    while (output->fd < 0 && errno == EINTR);
    if (output->fd < 0)
        output->error = errno == ENOENT && folder_error ? folder_error : errno;
    return output->error;
}

/* A full disk or a network file system may report a lost write only now. */
static void settle(struct output *output)
{
    drain(output);
    while (!output->error && fdatasync(output->fd) != 0 && errno != EINVAL && errno != EROFS)
        if (errno != EINTR)
            output->error = errno;
}

int gsr_output_finish(struct output *output, uint64_t now_ns, const char *reason)
{
    settle(output);
    off_t body_bytes = (off_t)output->written_bytes;

    put(output, "{\"kind\":\"terminal\",\"outcome\":");
    put_text(output, reason ? "failed" : "complete");
    put(output, ",\"timestamp_ns\":");
    put_count(output, now_ns);
    if (reason) {
        put(output, ",\"reason\":");
        put_text(output, reason);
    }
    put(output, "}\n");
    settle(output);
    /* A terminal that lacks only its newline would still be read. */
    while (output->error && ftruncate(output->fd, body_bytes) != 0 && errno == EINTR)
        continue;
    close(output->fd);
    output->fd = -1;
    return output->error;
}
