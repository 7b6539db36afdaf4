#include "record/elements.h"

#include <math.h>
#include <string.h>

#define BATCH 256

enum dtype { F32, F64, F16, BF16, I8, I16, I32, I64, U8, U16, U32, U64, BOOL, F8, DTYPES };

static const struct {
    const char *name;
    unsigned bytes;
} dtypes[DTYPES] = {{"f32", 4}, {"f64", 8}, {"f16", 2},  {"bf16", 2}, {"i8", 1},
                    {"i16", 2}, {"i32", 4}, {"i64", 8},  {"u8", 1},   {"u16", 2},
                    {"u32", 4}, {"u64", 8}, {"bool", 1}, {"f8", 1}};

/* Case is folded by hand, as the locale must not matter. */
static enum dtype dtype_named(const char *name)
{
    char lower[8] = "";

    for (size_t i = 0; name && name[i] && i < sizeof lower - 1; i++)
        lower[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] - 'A' + 'a' : name[i]);
    enum dtype dtype = 0;

    while (dtype < DTYPES && strcmp(dtypes[dtype].name, lower) != 0)
        dtype++;
    return dtype;
}

const char *gsr_count_elements(const uint64_t *shape, size_t rank, uint64_t *elements)
{
    *elements = 1;
    if (rank > 0 && !shape)
        return "it has a rank but no shape";
    for (size_t i = 0; i < rank; i++)
        if (__builtin_mul_overflow(*elements, shape[i], elements))
            return "the product of its shape does not fit in 64 bits";
    return NULL;
}

bool gsr_dense_bytes(uint64_t elements, const char *dtype, uint64_t *bytes)
{
    enum dtype known = dtype_named(dtype);

    return known != DTYPES && !__builtin_mul_overflow(elements, dtypes[known].bytes, bytes);
}

static double from_bfloat(uint16_t bits)
{
    uint32_t wide = (uint32_t)bits << 16;
    float value;

    memcpy(&value, &wide, sizeof value);
    return value;
}

static double from_half(uint16_t bits)
{
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? INFINITY
                  : exponent     ? (fraction + 1024) * 0x1p-25 * (1u << exponent)
                                 : fraction * 0x1p-24;

    return bits & 0x8000 ? -size : size;
}

/* The buffer need not be aligned, so a batch is copied here first. */
union batch {
    float f32[BATCH];
    double f64[BATCH];
    int8_t i8[BATCH];
    int16_t i16[BATCH];
    int32_t i32[BATCH];
    int64_t i64[BATCH];
    uint8_t u8[BATCH];
    uint16_t u16[BATCH];
    uint32_t u32[BATCH];
    uint64_t u64[BATCH];
};

static inline double element(const union batch *batch, enum dtype dtype, size_t i)
{
    switch (dtype) {
    case F32:
        return batch->f32[i];
    case F64:
        return batch->f64[i];
    case F16:
        return from_half(batch->u16[i]);
    case BF16:
        return from_bfloat(batch->u16[i]);
    case I8:
        return batch->i8[i];
    case I16:
        return batch->i16[i];
    case I32:
        return batch->i32[i];
    case I64:
        return (double)batch->i64[i];
    case U8:
        return batch->u8[i];
    case U16:
        return batch->u16[i];
    case U32:
        return batch->u32[i];
    case U64:
        return (double)batch->u64[i];
    default:
        return batch->u8[i] != 0;
    }
}

struct sums {
    uint64_t non_finite;
    double sum, squares, largest;
};

static struct sums sum_scaled(const gpuscope_buffer *buffer, enum dtype dtype, double scale)
{
    struct sums sums = {0};
    size_t bytes = dtypes[dtype].bytes;
    union batch batch;

    for (uint64_t done = 0; done < buffer->elements; done += BATCH) {
        size_t count = buffer->elements - done < BATCH ? buffer->elements - done : BATCH;

        memcpy(&batch, (const char *)buffer->data + done * bytes, count * bytes);
        for (size_t i = 0; i < count; i++) {
            double value = element(&batch, dtype, i) * scale, size = value < 0 ? -value : value;

            sums.non_finite += isfinite(value) ? 0 : 1;
            sums.sum += value;
            sums.squares += value * value;
            sums.largest = size > sums.largest ? size : sums.largest;
        }
    }
    return sums;
}

/* Newton's method, from above: sqrt() would need libm. */
static double square_root(double square)
{
    if (square <= 0)
        return 0;
    long double root = square > 1 ? square : 1;

    for (;;) {
        long double next = (root + square / root) / 2;

        if (!(next < root))
            return (double)root;
        root = next;
    }
}

const char *gsr_reduce(const gpuscope_buffer *buffer, struct reduction *result)
{
    enum dtype dtype = dtype_named(buffer->dtype);
    double scale = 1;

    *result = (struct reduction){0};
    if (dtype >= F8)
        return "its dtype is not one of f64, f32, f16, bf16, i64 to i8, u64 to u8, and bool";
    if (buffer->elements > SIZE_MAX / dtypes[dtype].bytes)
        return "it has more elements than fit in memory";
    if (buffer->elements > 0 && !buffer->data)
        return "its data is NULL";
    struct sums sums = sum_scaled(buffer, dtype, scale);

    result->stats.non_finite = sums.non_finite;
    if (sums.non_finite > 0 || sums.largest == 0)
        return NULL;
    result->stats.abs_max = sums.largest;
    /* The squares of an f64 can overflow or vanish. */
    if (sums.largest > 0x1p400 || sums.largest < 0x1p-400) {
        scale = sums.largest > 1 ? 0x1p-600 : 0x1p600;
        sums = sum_scaled(buffer, dtype, scale);
    }
    result->stats.rms = square_root(sums.squares / (double)buffer->elements) / scale;
    result->stats.mean = sums.sum / (double)buffer->elements / scale;
    result->norm = square_root(sums.squares) / scale;
    return NULL;
}
