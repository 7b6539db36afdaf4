#include "read/kineto_inputs.h"

#include "knowledge/dtype.h"

/* More than any GPU holds, and few enough for a double to count exactly. */
#define MOST_ELEMENTS (INT64_C(1) << 48)

bool inputs_matter(struct slice name)
{
    return slice_starts(name, "aten::") &&
           (slice_find(name, "mm") || slice_find(name, "mv") || slice_find(name, "convolution") ||
            slice_find(name, "attention"));
}

/* The JSON values of an array. It has none if it is anything else, or too long. */
struct list {
    const char *items[MOST_OPERANDS];
    uint32_t count;
    bool is_sound;
};

static struct list split_list(const char *at)
{
    struct list list = {0};

    if (!at || *at != '[')
        return list;
    for (at = json_skip_space(at + 1); at && *at != ']' && list.count < MOST_OPERANDS;) {
        list.items[list.count++] = at;
        at = json_skip_value(at);
        at = at ? json_scan_separator(at, ']') : NULL;
    }
    list.is_sound = at && *at == ']';
    return list.is_sound ? list : (struct list){0};
}

static bool read_sizes(const char *at, int64_t sizes[OPERAND_VALUES], uint32_t *count)
{
    struct list list = split_list(at);

    if (!list.is_sound || list.count > OPERAND_VALUES)
        return false;
    *count = list.count;
    for (uint32_t i = 0; i < list.count; i++)
        if (!json_scan_integer(list.items[i], 0, &sizes[i]) || sizes[i] < 0 ||
            sizes[i] > MOST_ELEMENTS)
            return false;
    return true;
}

/* A broadcast axis has stride 0, and the windows of unfold() overlap. A sparse tensor has no
 * strides. */
static bool apply_strides(struct operand *tensor, const char *at)
{
    int64_t strides[OPERAND_VALUES] = {0};
    uint32_t count = 0;
    double extent = 1;

    if (!read_sizes(at, strides, &count) || count != tensor->count)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        extent += (double)(tensor->values[i] - 1) * (double)strides[i];
        tensor->stored /= strides[i] == 0 ? tensor->values[i] : 1;
    }
    if (extent < (double)tensor->stored)
        tensor->stored = (int64_t)extent;
    return true;
}

static struct operand read_tensor(enum dtype dtype, const char *sizes, const char *strides)
{
    struct operand tensor = {.stored = 1, .kind = OPERAND_TENSOR, .dtype = (uint16_t)dtype};
    bool is_sound = read_sizes(sizes, tensor.values, &tensor.count);

    for (uint32_t i = 0; is_sound && i < tensor.count; i++) {
        is_sound = tensor.values[i] > 0 && tensor.values[i] <= MOST_ELEMENTS / tensor.stored;
        tensor.stored *= is_sound ? tensor.values[i] : 1;
    }
    if (is_sound && (!strides || apply_strides(&tensor, strides)))
        return tensor;
    return (struct operand){.kind = OPERAND_OTHER};
}

/* "2", "-1", "0." or "True". */
static int64_t whole_number(struct slice text)
{
    if (slice_is(text, "True") || slice_is(text, "False"))
        return *text.at == 'T';
    int64_t value = slice_integer((struct slice){text.at, text.size - slice_ends(text, ".")});
    return value < -MOST_ELEMENTS || value > MOST_ELEMENTS ? UNKNOWN : value;
}

/* One of those, or a list such as "[2, 2]". */
static struct operand read_numbers(struct slice text)
{
    struct operand numbers = {.kind = OPERAND_NUMBERS}, unknown = numbers;

    if (slice_starts(text, "[") && slice_ends(text, "]"))
        text = (struct slice){text.at + 1, text.size - 2};
    for (const char *at = text.at, *end = at + text.size; at < end;) {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        int64_t value = whole_number(slice_trim(slice_between(at, comma ? comma : end)));

        if (value == UNKNOWN || numbers.count == OPERAND_VALUES)
            return unknown;
        numbers.values[numbers.count++] = value;
        at = comma ? comma + 1 : end;
    }
    return numbers;
}

static struct slice string_or(const char *at, struct slice otherwise)
{
    struct json_string string;

    return at && json_scan_string(at, &string) ? string.raw : otherwise;
}

static struct operand read_operand(struct slice type, const char *sizes, const char *strides,
                                   struct slice value)
{
    static const char *const tensors[DTYPES] = {
        [DTYPE_FP32] = "float",         [DTYPE_FP64] = "double",      [DTYPE_FP16] = "c10::Half",
        [DTYPE_BF16] = "c10::BFloat16", [DTYPE_INT8] = "signed char",
    };
    /* The last four are the names used in 2021. */
    static const char *const numbers[] = {"Scalar", "ScalarList", "Int",
                                          "Double", "Bool",       "GenericList"};

    if (type.size == 0)
        return (struct operand){.kind = OPERAND_ABSENT};
    if (slice_starts(type, "c10::Float8_e4") || slice_starts(type, "c10::Float8_e5"))
        return read_tensor(DTYPE_FP8, sizes, strides);
    for (enum dtype dtype = 0; dtype < DTYPES; dtype++)
        if (tensors[dtype] && slice_is(type, tensors[dtype]))
            return read_tensor(dtype, sizes, strides);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (slice_is(type, numbers[i]))
            return read_numbers(value);
    return (struct operand){.kind = OPERAND_OTHER};
}

static uint32_t add_inputs(struct trace *trace, uint32_t name, const struct event *event)
{
    struct list sizes = split_list(event_text(event, FIELD_INPUT_DIMS).at);
    struct list types = split_list(event_text(event, FIELD_INPUT_TYPES).at);
    struct list strides = split_list(event_text(event, FIELD_INPUT_STRIDES).at);
    struct list values = split_list(event_text(event, FIELD_INPUT_VALUES).at);
    bool is_parallel = types.count == sizes.count &&
                       (strides.count == 0 || strides.count == sizes.count) &&
                       (values.count == 0 || values.count == sizes.count);
    struct operator_inputs inputs = {.name = name, .count = is_parallel ? sizes.count : 0};

    for (uint32_t i = 0; i < inputs.count; i++) {
        struct operand operand =
            read_operand(string_or(types.items[i], SLICE("?")), sizes.items[i], strides.items[i],
                         string_or(values.items[i], SLICE("")));

        inputs.operands[i] = TABLE_INTERN(trace->arena, &trace->operands, &operand);
    }
    return TABLE_INTERN(trace->arena, &trace->inputs, &inputs);
}

uint32_t inputs_intern(struct inputs_cache *cache, struct trace *trace, uint32_t name,
                       const struct event *event)
{
    struct buffer *key = &cache->key;

    key->size = 0;
    buffer_add(key, event_text(event, FIELD_NAME));
    for (enum field field = FIELD_INPUT_DIMS; field <= FIELD_INPUT_VALUES; field++) {
        buffer_put(key, ";");
        buffer_add(key, event_text(event, field));
    }
    uint32_t text = strings_add(key->arena, &cache->texts, (struct slice){key->bytes, key->size});
    if (text == cache->rows.count)
        *VEC_PUSH(key->arena, &cache->rows) = add_inputs(trace, name, event);
    return cache->rows.items[text];
}

uint32_t inputs_first_tensor(const struct event *event, int64_t *elements, struct slice *dtype)
{
    struct list sizes = split_list(event_text(event, FIELD_INPUT_DIMS).at);
    struct list types = split_list(event_text(event, FIELD_INPUT_TYPES).at);
    uint32_t tensors = 0;

    for (uint32_t i = 0; i < sizes.count && sizes.count == types.count; i++) {
        struct slice type = string_or(types.items[i], SLICE(""));
        int64_t values[OPERAND_VALUES];
        uint32_t count = 0;
        double product = 1;

        if (type.size == 0 || slice_starts(type, "Scalar") || tensors++ > 0)
            continue;
        if (!read_sizes(sizes.items[i], values, &count))
            return 0;
        for (uint32_t axis = 0; axis < count; axis++)
            product *= (double)values[axis];
        *elements = product <= (double)MOST_ELEMENTS ? (int64_t)product : UNKNOWN;
        *dtype = type;
    }
    return tensors;
}
