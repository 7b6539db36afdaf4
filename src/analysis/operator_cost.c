/* Argument positions are those of native_functions.yaml in PyTorch 2.1, 2.3, 2.9 and 2.16.
 * Sizes are multiplied as doubles, which no recorded shape can overflow. */
#include "analysis/operator_cost.h"

#include <inttypes.h>
#include <math.h>

struct costing {
    const struct signature *signature;
    const struct operand *arguments; /* MOST_OPERANDS of them; those past the last are absent */
    struct operator_cost cost;
    struct buffer shapes;
};

struct signature {
    const char *name;
    enum operator_family family;
    uint32_t least_arguments;
    bool (*estimate)(struct costing *);
    uint32_t first; /* the left matrix, the input or the query; 1 after an addend or a gradient */

    /* Of attention. */
    uint32_t heads_axis;
    uint32_t causal;
    uint32_t narrowing; /* a bit for each argument that may cut the work: masks, lengths, windows */
};

static double element_bytes(const struct operand *tensor)
{
    static const double bytes[DTYPES] = {[DTYPE_FP64] = 8, [DTYPE_FP32] = 4, [DTYPE_FP16] = 2,
                                         [DTYPE_BF16] = 2, [DTYPE_FP8] = 1,  [DTYPE_INT8] = 1};

    return bytes[tensor->dtype];
}

static double size(const struct operand *tensor, uint32_t axis)
{
    return (double)tensor->values[axis];
}

static double elements(const struct operand *tensor)
{
    double product = 1;

    for (uint32_t axis = 0; axis < tensor->count; axis++)
        product *= size(tensor, axis);
    return product;
}

static double bytes_read(const struct operand *tensor)
{
    return (double)tensor->stored * element_bytes(tensor);
}

static double bytes_written(const struct operand *tensor)
{
    return elements(tensor) * element_bytes(tensor);
}

static bool is_tensor(const struct operand *operand, uint32_t rank, enum dtype dtype)
{
    return operand->kind == OPERAND_TENSOR && operand->count == rank && operand->dtype == dtype;
}

static int64_t scalar(const struct operand *operand)
{
    return operand->kind == OPERAND_NUMBERS && operand->count == 1 ? operand->values[0] : UNKNOWN;
}

static void show_values(struct costing *costing, const char *label, const struct operand *operand)
{
    buffer_format(&costing->shapes, "%s%s[", costing->shapes.size ? " " : "", label);
    for (uint32_t i = 0; i < operand->count; i++)
        buffer_format(&costing->shapes, "%s%" PRId64, i ? "," : "", operand->values[i]);
    buffer_put(&costing->shapes, "]");
}

/* Matrix products. */

/* `type` is a c10::ScalarType, where the caller chose one. */
static double result_element_bytes(const struct operand *type, const struct operand *input)
{
    enum { HALF = 5, FLOAT = 6, BFLOAT16 = 15 };

    switch (scalar(type)) {
    case FLOAT:
        return 4;
    case HALF:
    case BFLOAT16:
        return 2;
    default:
        return input->dtype == DTYPE_INT8 ? 4 : element_bytes(input);
    }
}

/* With beta 0 the addend is never read. Where beta is not recorded only a bias is counted, since
 * programs pass a whole matrix as a placeholder. */
static bool count_addend(struct costing *costing, const struct operand *beta, uint32_t result_rank,
                         double results)
{
    const struct operand *addend = &costing->arguments[0];

    if (addend->kind != OPERAND_TENSOR || elements(addend) > results)
        return false;
    if (scalar(beta) == UNKNOWN ? addend->count < result_rank : scalar(beta) != 0) {
        costing->cost.flops += results;
        costing->cost.bytes += bytes_read(addend);
    }
    return true;
}

/* [M,K] by [K] or [K,N], or [B,M,K] by [B,K,N]. */
static bool multiply(struct costing *costing, const struct operand *result_type,
                     const struct operand *beta)
{
    const struct operand *left = &costing->arguments[costing->signature->first], *right = left + 1;
    uint32_t batched = left->count == 3;
    bool by_vector = right->count == 1;

    if (!is_tensor(left, 2 + batched, left->dtype) ||
        !is_tensor(right, batched ? 3 : 2 - by_vector, left->dtype) ||
        left->values[batched + 1] != right->values[batched] ||
        (batched && left->values[0] != right->values[0]))
        return false;
    double depth = size(right, batched);
    double results = elements(left) / depth * (by_vector ? 1 : size(right, batched + 1));
    costing->cost.flops = 2 * results * depth;
    costing->cost.bytes =
        bytes_read(left) + bytes_read(right) + results * result_element_bytes(result_type, left);
    show_values(costing, "", left);
    show_values(costing, "", right);
    return !beta || count_addend(costing, beta, right->count, results);
}

static const struct operand no_operand = {.kind = OPERAND_ABSENT};

static bool product(struct costing *costing)
{
    return multiply(costing, &costing->arguments[2], NULL);
}

/* One overload has the result's type before beta and alpha. */
static bool added_product(struct costing *costing)
{
    const struct operand *arguments = costing->arguments;

    return arguments[5].kind == OPERAND_NUMBERS ? multiply(costing, &arguments[3], &arguments[4])
                                                : multiply(costing, &no_operand, &arguments[3]);
}

static bool activated_product(struct costing *costing)
{
    return multiply(costing, &no_operand, &costing->arguments[3]);
}

/* The result's type moved behind the scales when they became required. */
static bool scaled_product(struct costing *costing)
{
    const struct operand *arguments = costing->arguments;

    return multiply(costing, &arguments[arguments[3].kind == OPERAND_NUMBERS ? 3 : 6], NULL);
}

/* Convolutions. These positions count from the input. */

enum { INPUT, WEIGHT, BIAS, STRIDE, PADDING, DILATION, TRANSPOSED, OUTPUT_PADDING, GROUPS, WANTED };

struct geometry {
    double flops;
    double channels, results;
    double input_bytes; /* a stride wider than the filter skips some of the input */
};

/* A list of one stands for every axis. Negative if it is missing. */
static double along(const struct operand *list, uint32_t axis, uint32_t axes)
{
    if (list->kind != OPERAND_NUMBERS || (list->count != 1 && list->count != axes))
        return -1;
    return size(list, list->count == 1 ? 0 : axis);
}

/* Below 1 if the arguments are wrong. */
static double result_size(const struct operand *from, uint32_t axis)
{
    uint32_t axes = from[INPUT].count - 2;
    double stride = along(&from[STRIDE], axis, axes), padding = along(&from[PADDING], axis, axes);
    double dilation = along(&from[DILATION], axis, axes), input = size(&from[INPUT], axis + 2);
    double reach = dilation * (size(&from[WEIGHT], axis + 2) - 1) + 1;

    if (stride < 1 || padding < 0 || dilation < 1)
        return 0;
    if (!scalar(&from[TRANSPOSED]))
        return floor((input + 2 * padding - reach) / stride) + 1;
    double extra = along(&from[OUTPUT_PADDING], axis, axes);
    return extra < 0 ? 0 : (input - 1) * stride - 2 * padding + reach + extra;
}

/* The weight is [Co,Ci/g,k...], or [Ci,Co/g,k...] if transposed. */
static bool measure_convolution(const struct operand *from, struct geometry *geometry)
{
    const struct operand *input = &from[INPUT], *weight = &from[WEIGHT];
    int64_t transposed = scalar(&from[TRANSPOSED]), groups = scalar(&from[GROUPS]);

    if (input->kind != OPERAND_TENSOR || input->count < 3 ||
        !is_tensor(weight, input->count, input->dtype) || transposed == UNKNOWN || groups < 1)
        return false;
    double all_groups = size(weight, 1) * (double)groups;
    if (size(input, 1) != (transposed ? size(weight, 0) : all_groups))
        return false;
    double positions = size(input, 0), touched = bytes_written(input);
    for (uint32_t axis = 2; axis < input->count; axis++) {
        double length = result_size(from, axis - 2);

        if (length < 1)
            return false;
        positions *= length;
        if (!transposed && length * size(weight, axis) < size(input, axis))
            touched = touched / size(input, axis) * length * size(weight, axis);
    }
    geometry->channels = transposed ? all_groups : size(weight, 0);
    geometry->results = positions * geometry->channels;
    geometry->flops =
        2 * elements(weight) * (transposed ? elements(input) / size(input, 1) : positions);
    geometry->input_bytes = MIN(touched, bytes_read(input));
    return true;
}

static void show_unless(struct costing *costing, const char *label, const struct operand *list,
                        int64_t usual)
{
    bool is_usual = true;

    for (uint32_t i = 0; i < list->count; i++)
        is_usual &= list->values[i] == usual;
    if (!is_usual)
        show_values(costing, label, list);
}

static void show_convolution(struct costing *costing, const struct operand *from)
{
    show_values(costing, "", &from[INPUT]);
    show_values(costing, "", &from[WEIGHT]);
    show_unless(costing, "stride ", &from[STRIDE], 1);
    show_unless(costing, "padding ", &from[PADDING], 0);
    show_unless(costing, "dilation ", &from[DILATION], 1);
    if (scalar(&from[TRANSPOSED]))
        buffer_put(&costing->shapes, " transposed");
}

static bool convolution(struct costing *costing)
{
    const struct operand *from = costing->arguments;
    struct geometry geometry;

    if (!measure_convolution(from, &geometry))
        return false;
    bool has_bias = from[BIAS].kind == OPERAND_TENSOR;
    costing->cost.flops = geometry.flops + has_bias * geometry.results;
    costing->cost.bytes =
        geometry.input_bytes + bytes_read(&from[WEIGHT]) +
        (geometry.results + has_bias * geometry.channels) * element_bytes(&from[INPUT]);
    show_convolution(costing, from);
    return true;
}

/* The gradients of the input and of the weight each take the forward arithmetic. */
static bool convolution_backward(struct costing *costing)
{
    static const char *const names[] = {" dx", " dw", " db"};
    const struct operand *gradient = costing->arguments, *from = gradient + 1;
    const struct operand *input = &from[INPUT], *weight = &from[WEIGHT], *wanted = &from[WANTED];
    struct geometry geometry;

    if (!measure_convolution(from, &geometry) || !is_tensor(gradient, input->count, input->dtype) ||
        elements(gradient) != geometry.results || wanted->kind != OPERAND_NUMBERS ||
        wanted->count != COUNT_OF(names))
        return false;
    double flops[] = {geometry.flops, geometry.flops, geometry.results};
    double bytes[] = {bytes_read(weight) + bytes_written(input),
                      geometry.input_bytes + bytes_written(weight),
                      geometry.channels * element_bytes(input)};
    show_convolution(costing, from);
    costing->cost.bytes = bytes_read(gradient);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!wanted->values[i])
            continue;
        costing->cost.flops += flops[i];
        costing->cost.bytes += bytes[i];
        buffer_put(&costing->shapes, names[i]);
    }
    return costing->cost.flops > 0;
}

/* Attention. */

/* A window of -1 is none. */
static bool is_narrowed(const struct costing *costing)
{
    for (uint32_t i = 0; i < MOST_OPERANDS; i++)
        if ((costing->signature->narrowing >> i & 1U) &&
            costing->arguments[i].kind != OPERAND_ABSENT && scalar(&costing->arguments[i]) != -1)
            return true;
    return false;
}

/* How many scores are computed, or 0 if that is not settled. Where the lengths differ, a causal
 * mask starts from a corner that depends on the backend and its version. */
static double count_scores(const struct costing *costing, const struct operand *query,
                           int64_t causal)
{
    const struct operand *key = query + 1, *value = query + 2;
    uint32_t heads = costing->signature->heads_axis, length = 3 - heads;

    for (const struct operand *tensor = query; tensor <= value; tensor++)
        if (!is_tensor(tensor, 4, query->dtype) || element_bytes(tensor) < 2 ||
            tensor->values[0] != query->values[0] ||
            query->values[heads] % tensor->values[heads] != 0)
            return 0;
    if (key->values[3] != query->values[3] || key->values[length] != value->values[length] ||
        causal < 0 || (causal && key->values[length] != query->values[length]) ||
        is_narrowed(costing))
        return 0;
    return elements(query) / size(query, 3) * size(key, length) / (causal ? 2 : 1);
}

/* Forward there are two products: the scores, and the result. Backward there are five: the scores
 * again and the gradients of query and key, and the gradients of the scores and the value. */
static bool attention(struct costing *costing)
{
    const struct signature *signature = costing->signature;
    const struct operand *query = &costing->arguments[signature->first];
    const struct operand *key = query + 1, *value = query + 2, *gradient = costing->arguments;
    int64_t causal = scalar(&costing->arguments[signature->causal]);
    double scores = count_scores(costing, query, causal);
    bool is_backward = signature->first == 1;

    if (scores == 0 || (is_backward && !is_tensor(gradient, 4, query->dtype)))
        return false;
    costing->cost.flops = 2 * scores * (size(key, 3) + size(value, 3));
    costing->cost.bytes = bytes_read(query) + bytes_read(key) + bytes_read(value) +
                          bytes_written(query) / size(query, 3) * size(value, 3);
    if (is_backward) {
        costing->cost.flops += 2 * scores * (2 * size(key, 3) + size(value, 3));
        costing->cost.bytes +=
            bytes_read(gradient) + bytes_written(query) + bytes_written(key) + bytes_written(value);
    }
    show_values(costing, "", query);
    show_values(costing, "", key);
    if (value->values[3] != key->values[3])
        show_values(costing, "", value);
    buffer_put(&costing->shapes, causal ? " causal" : "");
    return true;
}

enum { BHSD = 1, BSHD = 2 };
#define AT(position) (1U << (position))
#define FROM(position) (~0U << (position))
#define SDPA "_scaled_dot_product_"

/* The first row that fits is taken, so an operator's longer signature comes first. */
static const struct signature signatures[] = {
    {"mm", FAMILY_MATMUL, 2, product, .first = 0},
    {"bmm", FAMILY_MATMUL, 2, product, .first = 0},
    {"mv", FAMILY_MATMUL, 2, product, .first = 0},
    {"_int_mm", FAMILY_MATMUL, 2, product, .first = 0},
    {"_scaled_mm", FAMILY_MATMUL, 7, scaled_product, .first = 0},
    {"addmm", FAMILY_MATMUL, 3, added_product, .first = 1},
    {"addmm_", FAMILY_MATMUL, 3, added_product, .first = 1},
    {"baddbmm", FAMILY_MATMUL, 3, added_product, .first = 1},
    {"baddbmm_", FAMILY_MATMUL, 3, added_product, .first = 1},
    {"addmv", FAMILY_MATMUL, 3, added_product, .first = 1},
    {"addmv_", FAMILY_MATMUL, 3, added_product, .first = 1},
    {"_addmm_activation", FAMILY_MATMUL, 3, activated_product, .first = 1},

    {"convolution", FAMILY_CONVOLUTION, 9, convolution, .first = 0},
    {"convolution_backward", FAMILY_CONVOLUTION, 11, convolution_backward, .first = 1},
    /* Only files without strides and masks have it, so it is listed to be counted as unusable. */
    {"cudnn_convolution_backward", FAMILY_CONVOLUTION, 0, NULL, .first = 0},

    {SDPA "flash_attention", FAMILY_ATTENTION, 7, attention, 0, BHSD, 4, FROM(7)},
    {SDPA "flash_attention_backward", FAMILY_ATTENTION, 15, attention, 1, BHSD, 11,
     AT(6) | AT(7) | FROM(15)},
    {SDPA "efficient_attention", FAMILY_ATTENTION, 8, attention, 0, BHSD, 6, AT(3) | FROM(8)},
    {SDPA "efficient_attention_backward", FAMILY_ATTENTION, 13, attention, 1, BHSD, 11,
     AT(4) | FROM(13)},
    {SDPA "cudnn_attention", FAMILY_ATTENTION, 9, attention, 0, BHSD, 6, AT(3) | FROM(9)},
    {SDPA "cudnn_attention", FAMILY_ATTENTION, 7, attention, 0, BHSD, 4, FROM(7)},
    {SDPA "cudnn_attention_backward", FAMILY_ATTENTION, 16, attention, 1, BHSD, 14,
     AT(8) | AT(9) | AT(10) | FROM(16)},
    {"_flash_attention_forward", FAMILY_ATTENTION, 11, attention, 0, BSHD, 8,
     AT(3) | AT(4) | FROM(11)},
    {"_flash_attention_backward", FAMILY_ATTENTION, 15, attention, 1, BSHD, 11,
     AT(6) | AT(7) | FROM(15)},
    {"_efficient_attention_forward", FAMILY_ATTENTION, 14, attention, 0, BSHD, 9,
     AT(3) | AT(4) | AT(5) | FROM(12)},
    {"_efficient_attention_forward", FAMILY_ATTENTION, 13, attention, 0, BSHD, 8,
     AT(3) | AT(4) | AT(5) | FROM(11)},
    {"_efficient_attention_backward", FAMILY_ATTENTION, 18, attention, 1, BSHD, 14,
     AT(4) | AT(6) | AT(7) | AT(18) | FROM(20)},
    {"_cudnn_attention_forward", FAMILY_ATTENTION, 13, attention, 0, BHSD, 10,
     AT(3) | AT(4) | AT(5) | FROM(13)},
    {"_cudnn_attention_backward", FAMILY_ATTENTION, 16, attention, 1, BHSD, 14,
     AT(8) | AT(9) | AT(10) | FROM(16)},
};

struct operator_cost operator_cost(struct arena *arena, const struct trace *trace,
                                   const struct operator_inputs *inputs)
{
    const char *name = trace_text(trace, inputs->name);
    struct operand arguments[MOST_OPERANDS] = {0};
    struct costing costing = {.arguments = arguments, .shapes = {.arena = arena}};

    if (!text_starts(name, "aten::"))
        return costing.cost;
    for (size_t i = 0; i < COUNT_OF(signatures) && !costing.signature; i++) {
        if (strcmp(name + strlen("aten::"), signatures[i].name) != 0)
            continue;
        costing.cost.family = signatures[i].family;
        if (signatures[i].estimate && inputs->count >= signatures[i].least_arguments)
            costing.signature = &signatures[i];
    }
    for (uint32_t i = 0; i < inputs->count; i++)
        arguments[i] = trace->operands.items[inputs->operands[i]];
    if (costing.signature && costing.signature->estimate(&costing)) {
        costing.cost.dtype = arguments[costing.signature->first].dtype;
        costing.cost.shapes = buffer_text(&costing.shapes);
    }
    return costing.cost;
}
