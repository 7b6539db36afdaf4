#include "read/kineto_repair.h"

#include "base/json_scan.h"

#define LONGEST_KEY 128

/* The position of the value, if a plain key and its colon are at `at`. */
static const char *plain_key(const char *at, struct slice *key)
{
    const char *end = at + 1;

    if (*at != '"')
        return NULL;
    while (end - at < LONGEST_KEY && *end != '"' && *end != '\\' && (unsigned char)*end >= ' ')
        end++;
    if (*end != '"')
        return NULL;
    *key = slice_between(at + 1, end);
    end = json_skip_space(end + 1);
    return *end == ':' ? json_skip_space(end + 1) : NULL;
}

static bool is_event_key(const char *at)
{
    static const char *const names[] = {"ph", "cat", "name", "pid", "tid", "ts", "dur", "args"};
    struct slice key;

    if (!plain_key(at, &key))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_is(key, names[i]))
            return true;
    return false;
}

const char *repair_event_after(const char *close)
{
    const char *at = json_skip_space(close + 1);

    if (*at != ',')
        return NULL;
    at = json_skip_space(at + 1);
    return *at == '{' && is_event_key(json_skip_space(at + 1)) ? at : NULL;
}

/* A stray quote leaves a string with a word after it, and a lost brace an object among keys. */
bool repair_is_unfinished(struct slice text)
{
    const char *at = text.at, *end = at + text.size;
    uint64_t in_object = 0;
    int depth = 0;
    char before = '\0';

    for (; at < end; at = json_skip_space(at)) {
        struct json_string string;
        char token = *at;

        if (before == '"' ? !strchr(":,}]", token)
                          : before == ',' && (in_object & 1) && token != '"')
            return false;
        if (token == '{' || token == '[') {
            in_object = in_object << 1 | (token == '{');
            depth++;
        } else if (token == '}' || token == ']') {
            in_object >>= 1;
            depth--;
        }
        if (depth <= 0 || token == '\0')
            return false;
        at = token == '"' ? json_scan_string(at, &string) : at + 1;
        if (!at)
            return !memchr(text.at, '\0', text.size);
        before = token;
    }
    return true;
}

static bool ends_array(const char *close)
{
    const char *at = json_skip_space(close + 1);
    struct slice key;

    if (*at != ']')
        return false;
    at = json_skip_space(at + 1);
    if (*at == ',')
        return plain_key(json_skip_space(at + 1), &key);
    return *json_skip_space(at + (*at == '}')) == '\0';
}

const char *repair_find_end(struct slice text)
{
    const char *end = text.at + text.size;

    for (const char *at = text.at; (at = memchr(at, '}', (size_t)(end - at))); at++)
        if (repair_event_after(at) || ends_array(at))
            return at + 1;
    return NULL;
}

static const char *find_separator(struct slice text, bool event_level)
{
    const char *end = text.at + text.size;
    struct slice key;

    for (const char *at = text.at; (at = memchr(at, ',', (size_t)(end - at))); at++) {
        const char *next = json_skip_space(at + 1);

        if (next < end && (event_level ? is_event_key(next) : plain_key(next, &key) != NULL))
            return at;
    }
    return NULL;
}

const char *repair_find_key(struct slice text)
{
    const char *comma = find_separator(text, false);

    return comma ? json_skip_space(comma + 1) : NULL;
}

/* Where the value at `at` ends: before the next member, or at `end`. */
static const char *value_end(const char *at, const char *end, bool event_level)
{
    const char *valid = json_skip_value(at);
    struct slice key;

    if (valid && valid <= end) {
        const char *next = json_skip_space(valid);

        next = *next == ',' ? json_skip_space(next + 1) : NULL;
        if (next && next < end &&
            (event_level && *at == '"' ? is_event_key(next) : plain_key(next, &key) != NULL))
            return json_skip_space(valid);
    }
    const char *comma = find_separator(slice_between(at, end), event_level);
    return comma ? comma : end;
}

static void put_escaped(struct buffer *out, struct slice content)
{
    buffer_put(out, "\"");
    for (size_t i = 0; i < content.size; i++) {
        char c = content.at[i];

        if (c == '"' || c == '\\')
            buffer_put(out, "\\");
        buffer_add(out, (struct slice){c ? &c : " ", 1});
    }
    buffer_put(out, "\"");
}

static void put_object(struct buffer *out, struct slice object, bool event_level);

static void put_value(struct buffer *out, struct slice value, bool event_level)
{
    while (value.size > 0 && json_is_space(value.at[value.size - 1]))
        value.size--;
    if (value.size > 0 && json_skip_value(value.at) == value.at + value.size)
        buffer_add(out, value);
    else if (value.size >= 2 && *value.at == '"' && slice_ends(value, "\""))
        put_escaped(out, (struct slice){value.at + 1, value.size - 2});
    else if (event_level && value.size >= 2 && *value.at == '{' && slice_ends(value, "}"))
        put_object(out, value, false);
    else
        buffer_put(out, "null");
}

static void put_object(struct buffer *out, struct slice object, bool event_level)
{
    const char *end = object.at + object.size - 1, *separator = "";

    buffer_put(out, "{");
    for (const char *at = json_skip_space(object.at + 1); at < end;) {
        struct slice key;
        const char *value = plain_key(at, &key);
        bool keyed = value && value <= end;
        const char *stop = value_end(keyed ? value : at, end, event_level);

        if (keyed) {
            buffer_format(out, "%s\"%.*s\":", separator, (int)key.size, key.at);
            put_value(out, slice_between(value, stop), event_level);
            separator = ",";
        }
        at = json_skip_space(stop + 1);
    }
    buffer_put(out, "}");
}

const char *repair_event(struct arena *arena, struct slice event)
{
    struct buffer out = {.arena = arena};

    put_object(&out, event, true);
    json_pad(&out);
    return out.bytes;
}
