/* The macros that define or launch kernels. They are not expanded: it is enough to know how each
 * makes a kernel's name from its arguments. */
#ifndef ADVICE_SOURCE_MACROS_H
#define ADVICE_SOURCE_MACROS_H

#include "advice/source.h"
#include "advice/source_tokens.h"

#define MOST_PIECES 6
#define MOST_RECIPES 4

/* A name as `##` pastes it together. */
struct spelling {
    struct piece_of_name {
        struct slice text;
        uint32_t parameter; /* which of the macro's it stands for, or NONE */
    } pieces[MOST_PIECES];
    uint32_t count; /* 0: there is no name */
    struct slice scope;
    uint32_t line;
};

struct recipe {
    enum site_type type;
    struct spelling name;
};

struct kernel_macro {
    bool is_qualifier; /* it stands for `__global__` or `__kernel` */
    enum site_type qualifies;
    const struct macro *origin; /* of the recipes; only for comparing while a file is read */
    VEC(struct recipe) recipes;
};

/* Start it as {.arena = arena}. */
struct kernel_macros {
    struct arena *arena;
    struct strings names;
    VEC(struct kernel_macro) items;
};

/* NULL if there is none. The pointer is good until the next is added. */
const struct kernel_macro *macros_find(const struct kernel_macros *macros, struct slice name);

void macros_add_qualifier(struct kernel_macros *macros, const struct macro *macro,
                          enum site_type type);
void macros_add_recipe(struct kernel_macros *macros, const struct macro *macro,
                       struct recipe recipe);

/* Adds all of `from`, which may be freed afterwards, to `to`. */
void macros_keep(struct kernel_macros *to, const struct kernel_macros *from);

/* The name that ends with the token `last`, in the body of `macro` or, if that is NULL, in code. */
struct spelling spelling_of(const struct token *last, const struct macro *macro);

/* The kernel that an expression names, through casts, brackets and HIP_KERNEL_NAME. */
struct spelling spelling_in(const struct token *first, const struct macro *macro);

/* The name that a recipe gives for the arguments that `bracket` opens. */
struct spelling spelling_of_use(const struct recipe *recipe, const struct token *bracket,
                                const struct macro *macro);

bool spelling_has_parameter(const struct spelling *spelling);
struct slice spelling_text(struct arena *arena, const struct spelling *spelling);

#endif
