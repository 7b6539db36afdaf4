#include "knowledge/symbol.h"

/* The position after the bracket that closes the one at `at`, or the end of the text. Inside
 * parentheses an angle bracket may be an operator, so it does not count. */
static const char *skip_brackets(const char *at)
{
    int angles = 0, parentheses = 0;

    do {
        parentheses += (*at == '(') - (*at == ')');
        angles += parentheses ? 0 : (*at == '<') - (*at == '>');
        at++;
    } while (*at && (angles > 0 || parentheses > 0));
    return at;
}

/* A mangled name spells each part of its scope as a length and that many letters. */
static bool split_mangled(const char *name, struct slice *qualified, struct slice *base)
{
    const char *end = name + strlen(name);
    bool is_nested = text_starts(name, "_ZN");

    if (!text_starts(name, "_Z"))
        return false;
    *base = SLICE("");
    for (const char *at = name + strlen("_Z") + is_nested; is_nested || base->size == 0;) {
        size_t size = 0;

        for (at += *at == 'L'; is_digit(*at) && size < (size_t)(end - at); at++)
            size = size * 10 + (size_t)(*at - '0');
        if (size == 0 || size > (size_t)(end - at))
            break;
        *base = (struct slice){at, size};
        at += size;
        *qualified = slice_between(name, at);
    }
    return base->size > 0;
}

struct slice symbol_function(const char *name)
{
    const char *start = name, *at = name;
    struct slice qualified, base;

    if (split_mangled(name, &qualified, &base))
        return qualified;
    while (*at) {
        if (*at == '<' || *at == '(') {
            const char *after = skip_brackets(at);
            bool returned = *at == '<' && *after == ' ' && is_word(after[1]);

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

struct slice symbol_with_templates(const char *name)
{
    struct slice function = symbol_function(name);
    const char *end = function.at + function.size;

    return text_starts(name, "_Z")
               ? slice_of(name)
               : slice_between(function.at, *end == '<' ? skip_brackets(end) : end);
}

struct slice symbol_base(const char *name)
{
    struct slice qualified, base;

    if (split_mangled(name, &qualified, &base))
        return base;
    qualified = symbol_function(name);
    const char *end = qualified.at + qualified.size, *at = end;
    while (at > qualified.at + 1 && !(at[-1] == ':' && at[-2] == ':'))
        at--;
    return at > qualified.at + 1 && at < end ? slice_between(at, end) : qualified;
}

struct slice symbol_stem(const char *name)
{
    struct slice base = symbol_base(name);

    if (slice_ends(base, " [clone .kd]"))
        base.size -= strlen(" [clone .kd]");
    else if (slice_ends(base, ".kd"))
        base.size -= strlen(".kd");
    return base;
}

const char *symbol_key(struct arena *arena, const char *name)
{
    struct slice base = symbol_base(name);
    const char *at = base.at + base.size, *end = *at == '<' ? skip_brackets(at) : at;
    struct buffer key = {.arena = arena};

    buffer_add(&key, symbol_stem(name));
    while (at < end) {
        const char *word = at;

        if (*at == '(') {
            at = skip_brackets(at);
            continue;
        }
        while (is_word(*at))
            at++;
        at += at == word;
        struct slice token = slice_between(word, at);
        if (is_digit(*word))
            token.size = strspn(word, "0123456789");
        if (slice_is(token, "true") || slice_is(token, "false"))
            token = *word == 't' ? SLICE("1") : SLICE("0");
        if (*word != ' ' && !slice_is(token, "const"))
            buffer_add(&key, token);
    }
    return buffer_text(&key);
}

static bool is_wrapper(struct slice base)
{
    static const char *const wrappers[] = {"reduce_kernel", "multi_tensor_apply_kernel",
                                           "Kernel",        "Kernel2",
                                           "kernel",        "device_kernel",
                                           "_kernel_agent", "kentry"};

    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (slice_is(base, wrappers[i]))
            return true;
    return slice_find(base, "elementwise_kernel");
}

/* Whether a word of the template arguments names an operation, not plumbing or a type. */
static bool is_telling(struct slice word)
{
    static const char *const plumbing[] = {
        "native",   "anonymous",       "namespace",     "unnamed",    "gpu_kernel", "Tensor",
        "ReduceOp", "func_wrapper",    "BinaryFunctor", "AUnary",     "BUnary",     "UnaryFunctor",
        "BinaryOp", "binary_internal", "BFloat16",      "Float8",     "unsigned",   "double",
        "lambda",   "operator",        "detail",        "cutlass",    "kernel",     "thrust",
        "cuda_cub", "enable_",         "complex",       "collective", "ck_tile",    "__nv_",
        "__half",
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

bool symbol_is_anonymous(const char *name)
{
    return is_wrapper(symbol_base(name)) && symbol_telling_argument(name).size == 0;
}

const char *symbol_short(struct arena *arena, const char *name)
{
    struct slice base = symbol_base(name), telling = symbol_telling_argument(name);

    if (telling.size)
        return text_format(arena, "%s<%s>", text_copy(arena, base), text_copy(arena, telling));
    if (!is_wrapper(base) || slice_find(base, "_kernel"))
        return text_copy(arena, base);
    return text_starts(name, "_Z") ? name : text_copy(arena, symbol_function(name));
}
