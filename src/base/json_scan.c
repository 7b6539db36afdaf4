#include "base/json_scan.h"

#include "base/units.h"
#include "base/utf8.h"

void json_pad(struct buffer *buffer)
{
    memset(buffer_reserve(buffer, JSON_PADDING), 0, JSON_PADDING);
}

const char *json_scan_special_string(const char *at, struct json_string *string)
{
    const char *stop = json_string_stop(at + 1);

    for (; *stop != '"'; stop = json_string_stop(stop + 1)) {
        stop += *stop == '\\';
        if (*stop == '\0')
            return NULL;
    }
    *string = (struct json_string){slice_between(at + 1, stop), true};
    return stop + 1;
}

static const char *skip_literal(const char *at)
{
    static const char *const words[] = {"null", "true", "false", "NaN", "Infinity", "-Infinity"};

    if (is_digit(at[*at == '-'])) {
        for (at++; is_digit(*at) || *at == '.' || (*at | 0x20) == 'e' || *at == '-' || *at == '+';)
            at++;
        return at;
    }
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts(at, words[i]))
            return at + strlen(words[i]);
    return NULL;
}

static const char *skip_nested(const char *at, unsigned depth)
{
    struct json_string string;

    if (*at == '"')
        return json_scan_string(at, &string);
    if (*at != '[' && *at != '{')
        return skip_literal(at);
    if (depth == JSON_MAX_DEPTH)
        return NULL;
    char close = *at == '[' ? ']' : '}';
    for (at = json_skip_space(at + 1); at && *at != close;) {
        if (close == '}')
            at = json_scan_key(at, &string.raw);
        at = at ? skip_nested(at, depth + 1) : NULL;
        at = at ? json_scan_separator(at, close) : NULL;
    }
    return at ? at + 1 : NULL;
}

const char *json_skip_value(const char *at)
{
    return skip_nested(at, 0);
}

static const char *scan_unusual_integer(const char *at, int shift, int64_t *value)
{
    const char *end = json_skip_value(at);
    bool quoted = *at == '"';

    if (!end || units_parse_decimal(at + quoted, shift, value) != end - quoted)
        *value = UNKNOWN;
    return end;
}

/* Nearly every number is plain digits with exactly `shift` decimals or none. */
const char *json_scan_integer(const char *at, int shift, int64_t *value)
{
    const char *end = at;
    uint64_t digits = 0;
    int decimals = 0;

    for (; is_digit(*end); end++)
        digits = digits * 10 + (uint64_t)(*end - '0');
    ptrdiff_t whole = end - at;
    if (*end == '.')
        for (end++; is_digit(*end); end++, decimals++)
            digits = digits * 10 + (uint64_t)(*end - '0');
    if (whole == 0 || whole + shift > 19 || decimals > shift || (*end | 0x20) == 'e')
        return scan_unusual_integer(at, shift, value);
    for (; decimals < shift; decimals++)
        digits *= 10;
    *value = digits > INT64_MAX ? UNKNOWN : (int64_t)digits;
    return end;
}

const char *json_find_member(const char *at, const char *key)
{
    if (!at || *at != '{')
        return NULL;
    for (at = json_skip_space(at + 1); at && *at != '}';) {
        struct slice name;

        at = json_scan_key(at, &name);
        if (!at || slice_is(name, key))
            return at;
        at = json_skip_value(at);
        at = at ? json_scan_separator(at, '}') : NULL;
    }
    return NULL;
}

int64_t json_member_integer(const char *at, const char *key)
{
    int64_t value = UNKNOWN;

    at = json_find_member(at, key);
    if (at)
        json_scan_integer(at, 0, &value);
    return value;
}

/* The code unit of a \uXXXX escape, or UNKNOWN. */
static int64_t code_unit(const char *at, const char *end)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return UNKNOWN;
    char hex[] = {'0', 'x', at[2], at[3], at[4], at[5]};
    return slice_integer((struct slice){hex, sizeof hex});
}

/* The length of the escape at `at`, or 0 if it is none. */
static size_t decode_escape(const char *at, const char *end, uint32_t *code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at + 1 < end && at[1] ? strchr(letters, at[1]) : NULL;
    int64_t first = code_unit(at, end);

    if (letter) {
        *code = (unsigned char)meanings[letter - letters];
        return 2;
    }
    if (first == UNKNOWN)
        return 0;
    int64_t second = code_unit(at + 6, end);
    if (first >= 0xD800 && first < 0xDC00 && second >= 0xDC00 && second < 0xE000) {
        *code = (uint32_t)(0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00));
        return 12;
    }
    *code = first == 0 || (first >= 0xD800 && first < 0xE000) ? UTF8_REPLACEMENT : (uint32_t)first;
    return 6;
}

struct slice json_decode(struct json_string string, struct buffer *scratch, bool *repaired)
{
    if (!string.special)
        return string.raw;
    scratch->size = 0;
    char *text = buffer_reserve(scratch, string.raw.size * 3), *out = text;
    for (const char *at = string.raw.at, *end = at + string.raw.size; at < end;) {
        uint32_t code = *at == '\\' ? '\\' : UTF8_REPLACEMENT;
        size_t size = *at == '\\' ? decode_escape(at, end, &code)
                                  : utf8_decode(at, (size_t)(end - at), &code);

        if (size == 0 || (unsigned char)*at < 0x20)
            *repaired = true;
        out += utf8_encode(code ? code : UTF8_REPLACEMENT, out);
        at += MAX(size, 1);
    }
    return slice_between(text, out);
}
