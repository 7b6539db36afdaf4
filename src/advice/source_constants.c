#include "advice/source_constants.h"

#include <stdlib.h>

#include "base/strings.h"

#define LONGEST_EXPRESSION 64 /* in tokens */
#define LONGEST_LITERAL 72
/* Two values under this can be multiplied. */
#define LARGEST_VALUE (INT64_C(1) << 31)

/* A parameter or a variable is one too, with an UNKNOWN value: it hides a constant of its name. */
struct binding {
    int64_t value;
    const struct token *scope_end;
    uint32_t hidden; /* the binding that the name had before, or NONE */
    bool is_macro;
};

struct constants {
    struct arena *arena;
    const struct source_text *text;
    const struct token *at;
    uint32_t macros_read;
    struct strings names;
    VEC(uint32_t) newest; /* for each name, a binding or NONE */
    VEC(struct binding) bindings;
    VEC(const struct token *) scope_ends;
};

struct expression {
    struct constants *constants;
    const struct token *at, *end;
};

struct constants *constants_new(struct arena *arena, const struct source_text *text)
{
    struct constants *constants = NEW(arena, struct constants);

    *constants = (struct constants){.arena = arena, .text = text, .at = text->code};
    return constants;
}

static struct binding *look_up(struct constants *constants, struct slice name)
{
    uint32_t id = constants ? strings_find(&constants->names, name) : NONE;

    if (id == NONE)
        return NULL;
    uint32_t *newest = &constants->newest.items[id];
    while (*newest != NONE && constants->bindings.items[*newest].scope_end < constants->at)
        *newest = constants->bindings.items[*newest].hidden;
    return *newest == NONE ? NULL : &constants->bindings.items[*newest];
}

static void bind_name(struct constants *constants, struct slice name, struct binding binding)
{
    uint32_t id = strings_add(constants->arena, &constants->names, name);

    if (id == constants->newest.count)
        *VEC_PUSH(constants->arena, &constants->newest) = NONE;
    binding.hidden = constants->newest.items[id];
    constants->newest.items[id] = constants->bindings.count;
    *VEC_PUSH(constants->arena, &constants->bindings) = binding;
}

static int64_t if_in_range(int64_t value)
{
    return value > -LARGEST_VALUE && value < LARGEST_VALUE ? value : UNKNOWN;
}

static int64_t read_literal(struct slice text)
{
    char digits[LONGEST_LITERAL + 1] = "", *end;
    size_t size = 0;

    if (text.size > LONGEST_LITERAL)
        return UNKNOWN;
    for (size_t i = 0; i < text.size; i++)
        if (text.at[i] != '\'' && text.at[i] != '_')
            digits[size++] = text.at[i];
    bool is_binary = digits[0] == '0' && (digits[1] | 0x20) == 'b';
    int64_t value = is_binary ? strtoll(digits + 2, &end, 2) : strtoll(digits, &end, 0);
    return end[strspn(end, "uUlLzZ")] ? UNKNOWN : if_in_range(value);
}

/* How tightly the operator that comes next binds; 0 if there is none. */
static int precedence(const struct expression *e)
{
    if (e->at >= e->end)
        return 0;
    if (TOKEN_IS_ANY(e->at, "<", ">"))
        return tokens_equal(e->at, e->at + 1);
    return TOKEN_IS_ANY(e->at, "+", "-") ? 2 : TOKEN_IS_ANY(e->at, "*", "/", "%") ? 3 : 0;
}

static int64_t apply(char operation, int64_t a, int64_t b)
{
    switch (operation) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b ? a / b : UNKNOWN;
    case '%':
        return b ? a % b : UNKNOWN;
    default:
        return a < 0 || b < 0 || b > 31 ? UNKNOWN : operation == '<' ? a << b : a >> b;
    }
}

static int64_t read_operand(struct expression *e)
{
    if (e->at >= e->end)
        return UNKNOWN;
    const struct token *token = e->at;

    e->at = token_after(token);
    if (token_opens(token, '('))
        return constants_evaluate(e->constants, token + 1, token + token->partner);
    if (token_is(token, "-")) {
        int64_t value = read_operand(e);

        return value == UNKNOWN ? UNKNOWN : -value;
    }
    if (token->kind == TOKEN_NUMBER)
        return read_literal(token->text);
    const struct binding *binding = look_up(e->constants, token->text);
    return binding ? binding->value : UNKNOWN;
}

static int64_t read_expression(struct expression *e, int loosest)
{
    int64_t value = read_operand(e);

    for (int level; value != UNKNOWN && (level = precedence(e)) >= loosest;) {
        char operation = *e->at->text.at;

        e->at += level == 1 ? 2 : 1;
        int64_t other = read_expression(e, level + 1);
        value = other == UNKNOWN ? UNKNOWN : if_in_range(apply(operation, value, other));
    }
    return value;
}

int64_t constants_evaluate(struct constants *constants, const struct token *from,
                           const struct token *to)
{
    struct expression e = {constants, from, to};
    int64_t value = to - from > LONGEST_EXPRESSION ? UNKNOWN : read_expression(&e, 1);

    return e.at == to ? value : UNKNOWN;
}

/* A body of several terms has no value of its own: it depends on what stands beside it. Nor has a
 * macro that is defined in two ways. */
static void learn_macro(struct constants *constants, const struct macro *macro)
{
    const struct token *end = token_after(macro->body + token_is(macro->body, "-"));
    int64_t value = macro->name[1].kind == TOKEN_END && end->kind == TOKEN_END
                        ? constants_evaluate(constants, macro->body, end)
                        : UNKNOWN;
    struct binding *known = look_up(constants, macro->name->text);

    if (known && known->is_macro)
        known->value = known->value == value ? value : UNKNOWN;
    else
        bind_name(constants, macro->name->text,
                  (struct binding){value, constants->text->end, NONE, true});
}

/* The first of the words before a declared name, and whether they make it a whole constant. */
static const struct token *read_type(const struct token *name, bool *is_constant)
{
    const struct token *first = name;
    bool is_real = false;

    *is_constant = false;
    while (name - first < 8 && (first[-1].kind == TOKEN_WORD || token_is(first - 1, "::"))) {
        first--;
        *is_constant |= TOKEN_IS_ANY(first, "const", "constexpr");
        is_real |= TOKEN_IS_ANY(first, "float", "double");
    }
    *is_constant &= !is_real;
    return first;
}

/* The end of the body that a parameter belongs to, or of its declaration; else `otherwise`. */
static const struct token *end_of_function(const struct token *token, const struct token *otherwise)
{
    for (int steps = 0; steps < MOST_STEPS && token->kind != TOKEN_END; steps++) {
        if (token_opens(token, '{') || token_is(token, ";"))
            return token + token->partner;
        token = token_after(token);
    }
    return otherwise;
}

static void learn_declaration(struct constants *constants, const struct token *name)
{
    uint32_t depth = constants->scope_ends.count;
    struct binding binding = {.value = UNKNOWN,
                              .scope_end = depth ? constants->scope_ends.items[depth - 1]
                                                 : constants->text->end};
    bool is_constant;
    const struct token *first = read_type(name, &is_constant);
    const struct binding *known = look_up(constants, name->text);

    if (TOKEN_IS_ANY(first - 1, "(", "<", ",")) {
        if (known && !token_is(first - 2, "for"))
            binding.scope_end = end_of_function(name, binding.scope_end);
    } else if (is_constant && token_is(name + 1, "=")) {
        const struct token *end = name + 2;

        while (end - name < LONGEST_EXPRESSION && end->kind != TOKEN_END && !token_is(end, ";"))
            end++;
        if (token_is(end, ";"))
            binding.value = constants_evaluate(constants, name + 2, end);
        /* Twice in one scope: each branch of an `#if` has its own value. */
        if (known && known->scope_end == binding.scope_end && known->value != binding.value)
            binding.value = UNKNOWN;
    }
    if (known || binding.value != UNKNOWN)
        bind_name(constants, name->text, binding);
}

static bool is_declared(const struct token *name)
{
    return name->kind == TOKEN_WORD && name[-1].kind == TOKEN_WORD &&
           TOKEN_IS_ANY(name + 1, "=", ",", ")", ";", ">", "{") &&
           !TOKEN_IS_ANY(name - 1, "return", "else", "case");
}

void constants_advance(struct constants *constants, const struct token *token)
{
    const struct source_text *text = constants->text;

    for (;; constants->at++) {
        const struct token *at = constants->at;

        while (constants->macros_read < text->macros.count &&
               text->macros.items[constants->macros_read].before <= at)
            learn_macro(constants, &text->macros.items[constants->macros_read++]);
        if (at >= token)
            return;
        while (constants->scope_ends.count > 0 &&
               constants->scope_ends.items[constants->scope_ends.count - 1] <= at)
            constants->scope_ends.count--;
        /* The constants of an anonymous namespace are seen after it too. */
        if (token_opens(at, '{') && !token_is(at - 1, "namespace"))
            *VEC_PUSH(constants->arena, &constants->scope_ends) = at + at->partner;
        else if (is_declared(at))
            learn_declaration(constants, at);
    }
}
