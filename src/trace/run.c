#include "trace/run.h"

#include <strings.h>

#include "base/utf8.h"

const char *const run_phases[] = {"train", "infer", NULL};
const char *const run_timing_modes[] = {"host", "device_synchronized", NULL};
const char *const run_scopes[] = {"unknown", "profiled_work", "production_equivalent", NULL};
const char *const run_coverages[] = {"none", "partial", "complete", NULL};
const char *const run_expectations[] = {"active", "inactive", "data_conditional", NULL};
const char *const run_span_kinds[] = {"function", "op", "module", NULL};
const char *const run_steps[] = {"forward", "backward", "optimizer", NULL};
const char *const run_categories[] = {"parameter", "activation", "gradient",
                                      "optimizer", "other",      NULL};
const char *const run_actions[] = {"alloc", "free", NULL};
const char *const run_states[] = {"present", "missing", "zero", "non_finite", NULL};
const char *const run_edge_kinds[] = {"call", "data", NULL};
const char *const run_outcomes[] = {"complete", "failed", NULL};

/* No text holds the byte 0xC0 but as the start of TEXT_NUL, which thus fits in below the rest. */
static unsigned byte_rank(char c)
{
    unsigned byte = (unsigned char)c;

    return byte == 0xC0 ? 1 : byte + (byte > 0 && byte < 0xC0);
}

int run_compare(const char *a, const char *b)
{
    if (a == b)
        return 0;
    for (; *a && *a == *b; b++)
        a++;
    return COMPARE(byte_rank(*a), byte_rank(*b));
}

static bool is_white_space(uint32_t code)
{
    return (code >= 9 && code <= 13) || code == ' ' || code == 0x85 || code == 0xA0 ||
           code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
           code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

static bool is_one_space(const char *at, size_t size)
{
    uint32_t code;

    return utf8_decode(at, size, &code) == size && is_white_space(code);
}

/* The size of the white space character that begins or ends the text, or 0. */
static size_t outer_space(struct slice text, bool at_end)
{
    if (text.size && (signed char)text.at[at_end ? text.size - 1 : 0] > ' ')
        return 0;
    for (size_t size = 1; size <= MIN(text.size, 3); size++)
        if (is_one_space(at_end ? text.at + text.size - size : text.at, size))
            return size;
    return 0;
}

struct slice run_trim(struct slice text)
{
    for (size_t size; (size = outer_space(text, false)); text.size -= size)
        text.at += size;
    for (size_t size; (size = outer_space(text, true));)
        text.size -= size;
    return text;
}

bool run_is_blank(const char *text)
{
    return (signed char)*text <= ' ' && run_trim(slice_of(text)).size == 0;
}

/* Eight bytes of a text as a number that sorts like them. */
static uint64_t text_key(struct slice text, size_t from)
{
    uint64_t key = 0;

    for (size_t i = from; i < from + 8; i++)
        key = key << 8 | (i < text.size ? byte_rank(text.at[i]) : 0);
    return key;
}

struct unsorted {
    size_t first, count, depth;
};

void run_sort_by_text(struct arena *arena, const struct slice *texts, struct keyed *items,
                      size_t count)
{
    if (count < 2)
        return;
    struct arena *scratch = arena_child(arena);
    struct keyed *given = NEW_ARRAY(scratch, struct keyed, count);
    VEC(struct unsorted) parts = {0};

    memcpy(given, items, count * sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i].row = (uint32_t)i;
    *VEC_PUSH(scratch, &parts) = (struct unsorted){0, count, 0};
    while (parts.count) {
        struct unsorted part = parts.items[--parts.count];
        struct keyed *at = items + part.first;

        for (size_t i = 0; i < part.count; i++)
            at[i].key = text_key(texts[given[at[i].row].key], part.depth);
        keyed_sort(scratch, at, part.count);
        for (size_t i = 0, end; i < part.count; i = end) {
            for (end = i + 1; end < part.count && at[end].key == at[i].key;)
                end++;
            if (end - i > 1 && (at[i].key & 255))
                *VEC_PUSH(scratch, &parts) =
                    (struct unsorted){part.first + i, end - i, part.depth + 8};
        }
    }
    for (size_t i = 0; i < count; i++)
        items[i] = given[items[i].row];
    arena_free(scratch);
}

uint64_t run_latest_ns(const struct run_trace *run)
{
    uint64_t latest = 0;

    for (uint32_t i = 0; i < run->spans.count; i++)
        latest = MAX(latest, run_span_end(&run->spans.items[i]));
    for (uint32_t i = 0; i < run->ops.count; i++)
        latest =
            MAX(latest, run_add(run->ops.items[i].timestamp_ns, run->ops.items[i].duration_ns));
    for (uint32_t i = 0; i < run->memory.count; i++)
        latest = MAX(latest, run->memory.items[i].timestamp_ns);
    for (uint32_t i = 0; i < run->samples.count; i++)
        latest = MAX(latest, run->samples.items[i].timestamp_ns);
    return latest;
}

static uint64_t element_bytes(struct slice dtype)
{
    static const struct {
        const char *name;
        uint64_t bytes;
    } sizes[] = {{"f32", 4}, {"f16", 2},  {"bf16", 2}, {"f64", 8}, {"u8", 1},
                 {"i8", 1},  {"bool", 1}, {"f8", 1},   {"u16", 2}, {"i16", 2},
                 {"u32", 4}, {"i32", 4},  {"u64", 8},  {"i64", 8}};

    dtype = run_trim(dtype);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (strlen(sizes[i].name) == dtype.size &&
            strncasecmp(sizes[i].name, dtype.at, dtype.size) == 0)
            return sizes[i].bytes;
    return 0;
}

static void fill_dense_bytes(const struct run_trace *run, uint32_t shape, uint32_t dtype,
                             struct maybe *dense)
{
    struct run_shape sizes = run->shapes.items[shape];
    uint64_t bytes = dense->is_set ? 0 : element_bytes(run->texts.items[dtype]);

    if (bytes == 0)
        return;
    for (uint32_t i = 0; i < sizes.rank; i++)
        if (__builtin_mul_overflow(bytes, sizes.sizes[i], &bytes))
            bytes = UINT64_MAX;
    *dense = SOME(bytes);
}

static void sort_spans(struct arena *arena, struct run_trace *run)
{
    struct arena *scratch = arena_child(arena);
    uint32_t count = run->spans.count;
    struct keyed *order = NEW_ARRAY(scratch, struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){run->spans.items[i].id, i};
    run_sort_by_text(scratch, run->texts.items, order, count);
    struct run_span *given = NEW_ARRAY(scratch, struct run_span, count);
    for (uint32_t i = 0; i < count; i++)
        given[i] = run->spans.items[i];
    for (uint32_t i = 0; i < count; i++) {
        run->spans.items[i] = given[order[i].row];
        run->span_of_text.items[order[i].key] = i;
    }
    arena_free(scratch);
}

void run_finish(struct arena *arena, struct run_trace *run)
{
    sort_spans(arena, run);
    for (uint32_t i = 0; i < run->ops.count; i++) {
        struct run_op *op = &run->ops.items[i];

        fill_dense_bytes(run, op->shape, op->dtype, &op->output_dense_bytes);
    }
    for (uint32_t i = 0; i < run->tensors.count; i++) {
        struct run_tensor *tensor = &run->tensors.items[i];

        fill_dense_bytes(run, tensor->shape, tensor->dtype, &tensor->dense_bytes);
    }
}
