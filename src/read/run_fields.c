#include "read/run_fields.h"

#include <math.h>
#include <stdlib.h>

#include "base/json_scan.h"
#include "base/utf8.h"

#define MOST_NESTING 127
#define SHOWN_COLUMNS 60

static const char *refuse(struct fields_reader *r, const char *fault)
{
    r->fault = fault;
    return NULL;
}

static int32_t code_unit(const char *at)
{
    int32_t unit = 0;

    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    for (int i = 2; i < 6; i++) {
        int letter = at[i] | 0x20;

        if (!is_digit(at[i]) && (letter < 'a' || letter > 'f'))
            return -1;
        unit = unit * 16 + (is_digit(at[i]) ? at[i] - '0' : letter - 'a' + 10);
    }
    return unit;
}

/* The length of the escape at `at`, or 0 if it is none or half a surrogate pair. */
static size_t read_escape(const char *at, uint32_t *code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    int32_t first = code_unit(at);

    *code = letter ? (unsigned char)meanings[letter - letters] : (uint32_t)first;
    if (letter || first < 0)
        return letter ? 2 : 0;
    if (first < 0xD800 || first >= 0xE000)
        return 6;
    int32_t second = code_unit(at + 6);
    *code = (uint32_t)(0x10000 + (first - 0xD800) * 1024 + (second - 0xDC00));
    return first < 0xDC00 && second >= 0xDC00 && second < 0xE000 ? 12 : 0;
}

static const char *read_special_string(struct fields_reader *r, const char *at, struct slice *text)
{
    r->decoded.size = 0;
    for (;;) {
        const char *stop = json_string_stop(at);
        uint32_t code;
        char bytes[4];

        buffer_add(&r->decoded, slice_between(at, stop));
        if (*stop == '"') {
            *text = (struct slice){buffer_text(&r->decoded), r->decoded.size};
            return stop + 1;
        }
        if ((unsigned char)*stop < ' ')
            return refuse(r, "a string is not closed, or holds a control character");
        size_t size = *stop == '\\' ? read_escape(stop, &code) : utf8_decode(stop, 4, &code);
        if (size == 0)
            return refuse(r, *stop == '\\' ? "a string has a bad escape" : "a string is not UTF-8");
        buffer_add(&r->decoded,
                   code ? (struct slice){bytes, utf8_encode(code, bytes)} : SLICE(TEXT_NUL));
        at = stop + size;
    }
}

/* The text is valid until the next string is read. */
static inline const char *read_string(struct fields_reader *r, const char *at, struct slice *text)
{
    if (*at != '"')
        return NULL;
    const char *stop = json_string_stop(at + 1);
    if (*stop != '"')
        return read_special_string(r, at + 1, text);
    *text = slice_between(at + 1, stop);
    return stop + 1;
}

static const char *read_key(struct fields_reader *r, const char *at, struct slice *key)
{
    at = read_string(r, at, key);
    at = at ? json_skip_space(at) : NULL;
    return at && *at == ':' ? json_skip_space(at + 1) : NULL;
}

/* From the end of a member or element to the next one, or to `close`. Accepts NULL. */
static inline const char *advance(const char *at, char close)
{
    if (!at)
        return NULL;
    at = json_skip_space(at);
    if (*at != ',')
        return *at == close ? at : NULL;
    at = json_skip_space(at + 1);
    return *at == close ? NULL : at;
}

static const char *enter(const char *at, char open)
{
    return *at == open ? json_skip_space(at + 1) : NULL;
}

static const char *skip_digits(const char *at)
{
    if (!is_digit(*at))
        return NULL;
    while (is_digit(*at))
        at++;
    return at;
}

static const char *read_real(struct fields_reader *r, const char *at, double *value)
{
    const char *end = at + (*at == '-');

    end = *end == '0' ? end + 1 : skip_digits(end);
    if (end && *end == '.')
        end = skip_digits(end + 1);
    if (end && (*end | 0x20) == 'e')
        end = skip_digits(end + 1 + (end[1] == '-' || end[1] == '+'));
    if (!end)
        return NULL;
    *value = strtod(at, NULL);
    return isfinite(*value) ? end : refuse(r, "a number is out of range");
}

static inline const char *read_u64(const char *at, uint64_t *value)
{
    uint64_t sum = 0;

    if (!is_digit(*at) || (*at == '0' && is_digit(at[1])))
        return NULL;
    for (; is_digit(*at); at++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            return NULL;
    *value = sum;
    return *at == '.' || (*at | 0x20) == 'e' ? NULL : at;
}

static const char *read_bool(const char *at, bool *value)
{
    *value = *at == 't';
    return text_starts(at, *value ? "true" : "false") ? at + (*value ? 4 : 5) : NULL;
}

static const char *skip_value(struct fields_reader *r, const char *at, unsigned depth)
{
    struct slice text;
    double number;
    bool truth;

    if (*at == '"')
        return read_string(r, at, &text);
    if (*at == 'n')
        return text_starts(at, "null") ? at + 4 : NULL;
    if (*at != '[' && *at != '{')
        return *at == 't' || *at == 'f' ? read_bool(at, &truth) : read_real(r, at, &number);
    if (depth == MOST_NESTING)
        return refuse(r, "it is nested too deeply");
    char close = *at == '[' ? ']' : '}';
    for (at = json_skip_space(at + 1); at && *at != close; at = advance(at, close)) {
        at = close == '}' ? read_key(r, at, &text) : at;
        at = at ? skip_value(r, at, depth + 1) : NULL;
    }
    return at ? at + 1 : NULL;
}

bool fields_is_json(struct fields_reader *reader, struct slice line)
{
    const char *fault = reader->fault;

    reader->fault = "its syntax is broken";
    if (skip_value(reader, line.at, 0) != line.at + line.size)
        return false;
    reader->fault = fault;
    return true;
}

static inline const char *read_id(struct fields_reader *r, const char *at, uint32_t *id)
{
    struct slice text;

    at = read_string(r, at, &text);
    if (at)
        *id = strings_add(r->arena, &r->run->texts, text);
    return at;
}

static const char *read_text(struct fields_reader *r, const char *at, const char **text)
{
    uint32_t id = NONE;

    at = read_id(r, at, &id);
    *text = run_text(r->run, id);
    return at;
}

static const char *read_choice(struct fields_reader *r, const char *at, const char *const *words,
                               uint8_t *choice)
{
    struct slice text;

    at = read_string(r, at, &text);
    for (uint8_t i = 0; at && words[i]; i++) {
        if (text.size && *words[i] == *text.at && slice_is(text, words[i])) {
            *choice = i;
            return at;
        }
    }
    return NULL;
}

static uint32_t intern_shape(struct fields_reader *r)
{
    size_t size = r->sizes.count * sizeof(uint64_t);
    uint32_t shape = strings_add(r->arena, &r->shapes,
                                 (struct slice){size ? (const char *)r->sizes.items : "", size});

    if (shape == r->run->shapes.count) {
        uint64_t *sizes = NEW_ARRAY(r->arena, uint64_t, r->sizes.count);

        for (uint32_t i = 0; i < r->sizes.count; i++)
            sizes[i] = r->sizes.items[i];
        *VEC_PUSH(r->arena, &r->run->shapes) = (struct run_shape){sizes, r->sizes.count};
    }
    return shape;
}

void fields_begin(struct fields_reader *reader)
{
    intern_shape(reader);
}

static const char *read_shape(struct fields_reader *r, const char *at, uint32_t *shape)
{
    r->sizes.count = 0;
    for (at = enter(at, '['); at && *at != ']'; at = advance(at, ']'))
        at = read_u64(at, VEC_PUSH(r->arena, &r->sizes));
    if (!at)
        return NULL;
    *shape = intern_shape(r);
    return at + 1;
}

static const char *read_inputs(struct fields_reader *r, const char *at, struct run_list *list)
{
    list->first = r->run->inputs.count;
    for (at = enter(at, '['); at && *at != ']'; at = advance(at, ']'))
        at = read_id(r, at, VEC_PUSH(r->arena, &r->run->inputs));
    list->count = r->run->inputs.count - list->first;
    return at ? at + 1 : NULL;
}

static const char *read_labels(struct fields_reader *r, const char *at, struct run_labels *labels)
{
    VEC(const char *) texts = {0};

    for (at = enter(at, '['); at && *at != ']'; at = advance(at, ']'))
        at = read_text(r, at, VEC_PUSH(r->arena, &texts));
    *labels = (struct run_labels){texts.items, texts.count};
    return at ? at + 1 : NULL;
}

/* Of a key that is given twice, the last value counts. */
static const char *read_tags(struct fields_reader *r, const char *at, struct run_tags *tags)
{
    VEC(struct keyed) pairs = {0};

    for (at = enter(at, '{'); at && *at != '}'; at = advance(at, '}')) {
        struct slice key;
        struct keyed pair = {0};

        if (!(at = read_key(r, at, &key)))
            return NULL;
        pair.key = strings_add(r->arena, &r->run->texts, key);
        at = read_id(r, at, &pair.row);
        *VEC_PUSH(r->arena, &pairs) = pair;
    }
    if (!at)
        return NULL;
    run_sort_by_text(r->arena, r->run->texts.items, pairs.items, pairs.count);
    *tags = (struct run_tags){NEW_ARRAY(r->arena, struct run_tag, pairs.count), 0};
    for (uint32_t i = 0; i < pairs.count; i++)
        if (i + 1 == pairs.count || pairs.items[i + 1].key != pairs.items[i].key)
            tags->items[tags->count++] =
                (struct run_tag){run_text(r->run, (uint32_t)pairs.items[i].key),
                                 run_text(r->run, pairs.items[i].row)};
    return at + 1;
}

static const char *read_object(struct fields_reader *r, const char *at, const struct layout *layout,
                               void *target, unsigned depth);

static const char *read_rows(struct fields_reader *r, const char *at, const struct layout *layout,
                             char *target, unsigned depth)
{
    char *items = NULL;
    uint32_t count = 0, capacity = 0;

    for (at = enter(at, '['); at && *at != ']'; at = advance(at, ']')) {
        if (count == capacity)
            items = vec_grow(r->arena, items, &capacity, (size_t)count + 1, layout->size);
        at = read_object(r, at, layout, items + count++ * layout->size, depth + 1);
    }
    memcpy(target, &items, sizeof items);
    memcpy(target + sizeof items, &count, sizeof count);
    return at ? at + 1 : NULL;
}

static const char *read_pointer(struct fields_reader *r, const char *at,
                                const struct layout *layout, void *target, unsigned depth)
{
    void *object = arena_alloc(r->arena, 1, layout->size);

    memcpy(target, &object, sizeof object);
    return read_object(r, at, layout, object, depth);
}

static inline const char *read_value(struct fields_reader *r, const char *at,
                                     const struct field *field, void *target, unsigned depth)
{
    struct slice text;

    switch (field->type) {
    case FIELD_TAG:
        return read_string(r, at, &text);
    case FIELD_ID:
        return read_id(r, at, target);
    case FIELD_TEXT:
        return read_text(r, at, target);
    case FIELD_U64:
        return read_u64(at, target);
    case FIELD_MAYBE:
        ((struct maybe *)target)->is_set = true;
        return read_u64(at, &((struct maybe *)target)->value);
    case FIELD_REAL:
        return read_real(r, at, target);
    case FIELD_BOOL:
        return read_bool(at, target);
    case FIELD_CHOICE:
        return read_choice(r, at, field->detail, target);
    case FIELD_SHAPE:
        return read_shape(r, at, target);
    case FIELD_INPUTS:
        return read_inputs(r, at, target);
    case FIELD_LABELS:
        return read_labels(r, at, target);
    case FIELD_TAGS:
        return read_tags(r, at, target);
    case FIELD_OBJECT:
        return read_object(r, at, field->detail, target, depth);
    case FIELD_POINTER:
        return read_pointer(r, at, field->detail, target, depth);
    default:
        return read_rows(r, at, field->detail, target, depth);
    }
}

static const char *join_words(struct arena *arena, const char *const *words)
{
    struct buffer text = {.arena = arena};

    for (size_t i = 0; words[i]; i++)
        buffer_format(&text, "%s%s", i == 0 ? "" : words[i + 1] ? ", " : " or ", words[i]);
    return buffer_text(&text);
}

static const char *refuse_value(struct fields_reader *r, const char *at, const struct field *field)
{
    static const char *const wanted[] = {
        [FIELD_TAG] = "a string",
        [FIELD_ID] = "a string",
        [FIELD_TEXT] = "a string",
        [FIELD_U64] = "a whole number from 0 to 2^64-1",
        [FIELD_MAYBE] = "a whole number from 0 to 2^64-1",
        [FIELD_REAL] = "a number",
        [FIELD_BOOL] = "true or false",
        [FIELD_SHAPE] = "a list of whole numbers",
        [FIELD_INPUTS] = "a list of strings",
        [FIELD_LABELS] = "a list of strings",
        [FIELD_TAGS] = "an object of strings",
        [FIELD_OBJECT] = "an object",
        [FIELD_POINTER] = "an object",
        [FIELD_ROWS] = "a list of objects",
    };
    const char *end = r->fault ? NULL : skip_value(r, at, 0);

    if (!end)
        return NULL;
    const char *given = text_copy(r->arena, slice_between(at, end));
    return refuse(r, text_format(r->arena, "\"%s\" must be %s, not %s", field->name.at,
                                 field->type == FIELD_CHOICE ? join_words(r->arena, field->detail)
                                                             : wanted[field->type],
                                 text_shorten(r->arena, given, SHOWN_COLUMNS)));
}

/* Writers keep to the layout's order, so the search begins after the last field found. */
static inline uint32_t find_field(const struct layout *layout, struct slice key, uint32_t from)
{
    for (uint32_t tried = 0, i = from; tried < layout->count; tried++, i++) {
        i = i == layout->count ? 0 : i;
        if (layout->fields[i].name.size == key.size &&
            memcmp(layout->fields[i].name.at, key.at, key.size) == 0)
            return i;
    }
    return NONE;
}

static const char *read_object(struct fields_reader *r, const char *at, const struct layout *layout,
                               void *target, unsigned depth)
{
    uint32_t seen = 0, next = 0;

    for (at = enter(at, '{'); at && *at != '}'; at = advance(at, '}')) {
        struct slice key;
        const char *value = read_key(r, at, &key);
        uint32_t index = value ? find_field(layout, key, next) : NONE;

        if (index == NONE) {
            at = value ? skip_value(r, value, depth + 1) : NULL;
            continue;
        }
        const struct field *field = &layout->fields[index];
        if (seen >> index & 1)
            return refuse(r, text_format(r->arena, "\"%s\" is given twice", field->name.at));
        seen |= 1U << index;
        next = index + 1;
        at = *value == 'n' && field->need == FIELD_NULLABLE
                 ? skip_value(r, value, depth + 1)
                 : read_value(r, value, field, (char *)target + field->offset, depth + 1);
        if (!at)
            return refuse_value(r, value, field);
    }
    for (uint32_t unseen = at ? ~seen & ((1U << layout->count) - 1) : 0; unseen;
         unseen &= unseen - 1) {
        const struct field *field = &layout->fields[__builtin_ctz(unseen)];

        if (field->need == FIELD_REQUIRED)
            return refuse(r, text_format(r->arena, "\"%s\" is missing", field->name.at));
    }
    return at ? at + 1 : NULL;
}

const char *fields_read(struct fields_reader *reader, const char *at, const struct layout *layout,
                        void *target)
{
    return read_object(reader, at, layout, target, 0);
}

uint32_t fields_choose(struct fields_reader *reader, const char *at, const char *key,
                       const char *const *words)
{
    if (*at != '{') {
        refuse(reader, "an event must be a JSON object");
        return NONE;
    }
    for (at = enter(at, '{'); at && *at != '}'; at = advance(skip_value(reader, at, 1), '}')) {
        struct slice name;
        uint8_t choice;

        if (!(at = read_key(reader, at, &name)))
            return NONE;
        if (!slice_is(name, key))
            continue;
        if (read_choice(reader, at, words, &choice))
            return choice;
        refuse_value(reader, at, &(struct field){slice_of(key), FIELD_CHOICE, .detail = words});
        return NONE;
    }
    if (at)
        refuse(reader, text_format(reader->arena, "\"%s\" is missing", key));
    return NONE;
}
