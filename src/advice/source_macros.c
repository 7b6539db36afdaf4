#include "advice/source_macros.h"

#define MOST_WRAPPINGS 16
#define LONGEST_PIECE 1024

const struct kernel_macro *macros_find(const struct kernel_macros *macros, struct slice name)
{
    uint32_t id = macros->names.count ? strings_find(&macros->names, name) : NONE;

    return id == NONE ? NULL : &macros->items.items[id];
}

static struct kernel_macro *entry_for(struct kernel_macros *macros, struct slice name)
{
    uint32_t id = strings_add(macros->arena, &macros->names, name);

    if (id == macros->items.count)
        *VEC_PUSH(macros->arena, &macros->items) = (struct kernel_macro){0};
    return &macros->items.items[id];
}

void macros_add_qualifier(struct kernel_macros *macros, const struct macro *macro,
                          enum site_type type)
{
    struct kernel_macro *entry = entry_for(macros, macro->name->text);

    entry->is_qualifier = true;
    entry->qualifies = type;
}

static bool is_same_recipe(struct arena *arena, const struct recipe *a, const struct recipe *b)
{
    return a->type == b->type &&
           strcmp(spelling_text(arena, &a->name).at, spelling_text(arena, &b->name).at) == 0;
}

void macros_add_recipe(struct kernel_macros *macros, const struct macro *macro,
                       struct recipe recipe)
{
    struct kernel_macro *entry = entry_for(macros, macro->name->text);

    if (entry->origin != macro)
        entry->recipes.count = 0;
    entry->origin = macro;
    if (entry->recipes.count == MOST_RECIPES)
        return;
    for (uint32_t i = 0; i < entry->recipes.count; i++)
        if (is_same_recipe(macros->arena, &entry->recipes.items[i], &recipe))
            return;
    *VEC_PUSH(macros->arena, &entry->recipes) = recipe;
}

static struct slice kept(struct arena *arena, struct slice text)
{
    return slice_of(text_copy(arena, text));
}

void macros_keep(struct kernel_macros *to, const struct kernel_macros *from)
{
    for (uint32_t i = 0; i < from->items.count; i++) {
        const struct kernel_macro *macro = &from->items.items[i];
        struct kernel_macro *entry = entry_for(to, from->names.items[i]);

        *entry = (struct kernel_macro){.is_qualifier = macro->is_qualifier,
                                       .qualifies = macro->qualifies};
        for (uint32_t j = 0; j < macro->recipes.count; j++) {
            struct recipe recipe = macro->recipes.items[j];

            recipe.name.scope = kept(to->arena, recipe.name.scope);
            for (uint32_t k = 0; k < recipe.name.count; k++)
                recipe.name.pieces[k].text = kept(to->arena, recipe.name.pieces[k].text);
            *VEC_PUSH(to->arena, &entry->recipes) = recipe;
        }
    }
}

static uint32_t parameter_of(const struct macro *macro, const struct token *word)
{
    uint32_t index = 0;

    if (!macro)
        return NONE;
    for (const struct token *token = macro->name + 1;
         token->kind != TOKEN_END && token - macro->name < MOST_STEPS; token++) {
        if (tokens_equal(token, word) || (token_is(token, ".") && token_is(word, "__VA_ARGS__")))
            return index;
        index += token_is(token, ",");
    }
    return NONE;
}

static bool is_piece(const struct token *token)
{
    return (token->kind == TOKEN_WORD || token->kind == TOKEN_NUMBER) &&
           token->text.size <= LONGEST_PIECE;
}

struct spelling spelling_of(const struct token *last, const struct macro *macro)
{
    struct spelling spelling = {.scope = SLICE(""), .line = last->line};
    const struct token *first = last;

    if (!is_piece(last))
        return spelling;
    while (token_is(first - 1, "##") && is_piece(first - 2) && (last - first) / 2 + 1 < MOST_PIECES)
        first -= 2;
    if (token_is(first - 1, "::") && is_piece(first - 2) && parameter_of(macro, first - 2) == NONE)
        spelling.scope = first[-2].text;
    for (ptrdiff_t i = 0; i <= last - first && !token_is(first - 1, "##"); i += 2)
        spelling.pieces[spelling.count++] =
            (struct piece_of_name){first[i].text, parameter_of(macro, first + i)};
    return spelling;
}

static const struct token *past_wrapping(const struct token *token)
{
    if (token_opens(token, '(')) {
        const struct token *after = token_after(token);
        bool is_cast = after->kind == TOKEN_WORD || TOKEN_IS_ANY(after, "&", "(", "::");

        return is_cast ? after : token + 1;
    }
    if (TOKEN_IS_ANY(token, "reinterpret_cast", "static_cast", "const_cast"))
        return token_after_template(token + 1);
    return TOKEN_IS_ANY(token, "&", "*", "::", "HIP_KERNEL_NAME") ? token + 1 : NULL;
}

struct spelling spelling_in(const struct token *first, const struct macro *macro)
{
    const struct token *token = first, *inner;

    for (int i = 0; i < MOST_WRAPPINGS && (inner = past_wrapping(token)); i++)
        token = inner;
    for (int i = 0; i < MOST_WRAPPINGS && is_piece(token) && TOKEN_IS_ANY(token + 1, "::", "##");
         i++)
        token += 2;
    struct spelling spelling = spelling_of(token, macro);
    /* A member, an element or a function's result is not known before the program runs. */
    if (spelling.count && TOKEN_IS_ANY(token + 1, ".", "->", "[", "(", "?"))
        spelling.count = 0;
    return spelling;
}

struct spelling spelling_of_use(const struct recipe *recipe, const struct token *bracket,
                                const struct macro *macro)
{
    struct spelling name = {.scope = recipe->name.scope, .line = bracket[-1].line};

    for (uint32_t i = 0; i < recipe->name.count; i++) {
        struct spelling part = {.pieces = {recipe->name.pieces[i]}, .count = 1};

        if (part.pieces[0].parameter != NONE) {
            const struct token *argument = token_argument(bracket, part.pieces[0].parameter);

            part = argument ? spelling_in(argument, macro) : (struct spelling){0};
        }
        if (part.count == 0 || name.count + part.count > MOST_PIECES)
            return (struct spelling){.line = name.line};
        if (part.scope.size)
            name.scope = part.scope;
        for (uint32_t j = 0; j < part.count; j++)
            name.pieces[name.count++] = part.pieces[j];
    }
    return name;
}

bool spelling_has_parameter(const struct spelling *spelling)
{
    for (uint32_t i = 0; i < spelling->count; i++)
        if (spelling->pieces[i].parameter != NONE)
            return true;
    return false;
}

struct slice spelling_text(struct arena *arena, const struct spelling *spelling)
{
    struct buffer text = {.arena = arena};

    for (uint32_t i = 0; i < spelling->count; i++)
        buffer_add(&text, spelling->pieces[i].text);
    return slice_of(buffer_text(&text));
}
