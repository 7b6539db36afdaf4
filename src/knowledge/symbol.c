#include "knowledge/symbol.h"

/* The position after the bracket that closes the one at `at`, or the end of the text. */
static const char *skip_brackets(const char *at)
{
    int depth = 0;

    do {
        depth +=
            (*at == '<' || *at == '(' || *at == '{') - (*at == '>' || *at == ')' || *at == '}');
        at++;
    } while (*at && depth > 0);
    return at;
}

struct slice symbol_function(const char *name)
{
    const char *start = name, *at = name;

    while (*at) {
        if (*at == '<' || *at == '(') {
            const char *after = skip_brackets(at);
            bool returned = *at == '<' && *after == ' ' && strchr(after, '(');

            /* A scope such as "(anonymous namespace)::" or a return type, else the arguments. */
            if (!text_starts(after, "::") && !returned)
                break;
            at = after;
        } else if (*at++ == ' ' && (is_word(*at) || text_starts(at, "(anon") || *at == '<') &&
                   (strpbrk(at, "(<") || slice_is(slice_between(name, at), "void "))) {
            start = at;
        }
    }
    while (at > start && at[-1] == ' ')
        at--;
    return at > start ? slice_between(start, at) : slice_of(name);
}

static struct slice last_part(struct slice qualified)
{
    const char *end = qualified.at + qualified.size, *at = end;

    while (at > qualified.at + 1 && !(at[-1] == ':' && at[-2] == ':'))
        at--;
    return at > qualified.at + 1 && at < end ? slice_between(at, end) : qualified;
}

struct slice symbol_base(const char *name)
{
    return last_part(symbol_function(name));
}

static bool is_wrapper(struct slice base)
{
    return slice_find(base, "elementwise_kernel") || slice_is(base, "reduce_kernel") ||
           slice_is(base, "multi_tensor_apply_kernel") || slice_is(base, "Kernel") ||
           slice_is(base, "Kernel2") || slice_is(base, "kernel") ||
           slice_is(base, "device_kernel") || slice_is(base, "_kernel_agent") ||
           slice_is(base, "kentry");
}

/* Whether a word of the template arguments names an operation, not plumbing or a type. */
static bool is_telling(struct slice word)
{
    static const char *const plumbing[] = {
        "native",   "anonymous",       "namespace",     "unnamed",    "gpu_kernel", "Tensor",
        "ReduceOp", "func_wrapper",    "BinaryFunctor", "AUnary",     "BUnary",     "UnaryFunctor",
        "BinaryOp", "binary_internal", "BFloat16",      "Float8",     "unsigned",   "double",
        "lambda",   "operator",        "detail",        "cutlass",    "kernel",     "thrust",
        "cuda_cub", "enable_",         "complex",       "collective", "ck_tile",
    };

    if (word.size < 6 || is_digit(*word.at))
        return false;
    for (size_t i = 0; i < COUNT_OF(plumbing); i++)
        if (slice_starts(word, plumbing[i]))
            return slice_starts(word, "cutlass_");
    return true;
}

struct slice symbol_telling_argument(const char *name)
{
    struct slice base = symbol_base(name);
    const char *at = base.at + base.size;
    const char *end = *at == '<' && is_wrapper(base) ? skip_brackets(at) : at;

    while (at < end) {
        const char *word = at;

        while (is_word(*at))
            at++;
        if (is_telling(slice_between(word, at)))
            return slice_between(word, at);
        at += at == word;
    }
    return SLICE("");
}

const char *symbol_short(struct arena *arena, const char *name)
{
    const char *base = text_copy(arena, symbol_base(name));
    struct slice telling = symbol_telling_argument(name);

    return telling.size ? text_format(arena, "%s<%s>", base, text_copy(arena, telling)) : base;
}
