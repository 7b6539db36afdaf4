/* Source text as tokens, in linear time whatever the text. Comments are dropped, a string is one
 * token, and brackets are paired. */
#ifndef ADVICE_SOURCE_TOKENS_H
#define ADVICE_SOURCE_TOKENS_H

#include "base/text.h"

/* No search for the rest of a construct takes more steps than this, which keeps a scan linear. */
#define MOST_STEPS 512

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK };

/* Each run of tokens has a TOKEN_END before and after it, so any other token's neighbours may be
 * read. A shift is two marks, as it must be to close two templates. */
struct token {
    struct slice text;
    uint32_t line;
    int32_t partner; /* how far away the other bracket of its pair is; or 0 */
    uint32_t indent; /* Python: one more than the column of a statement's first token; else 0 */
    uint8_t kind;
    bool follows_loop_pragma;
};

struct macro {
    const struct token *name; /* its parameters follow in their brackets, if it has any */
    const struct token *body;
    const struct token *before; /* the first token of the code after it */
};

struct source_text {
    const struct token *code, *end; /* without directives, and without what `#if 0` leaves out */
    VEC(struct macro) macros;
    bool includes_hip, includes_cuda;
};

/* The text must be under 1 GiB, and outlive the result. */
struct source_text tokens_of_cpp(struct arena *arena, struct slice text);
struct source_text tokens_of_python(struct arena *arena, struct slice text);

static inline bool token_is(const struct token *token, const char *text)
{
    return token->kind != TOKEN_END && *token->text.at == *text && slice_is(token->text, text);
}

static inline bool token_is_any(const struct token *token, const char *const *texts)
{
    while (*texts && !token_is(token, *texts))
        texts++;
    return *texts != NULL;
}

#define TOKEN_IS_ANY(token, ...) token_is_any(token, (const char *const[]){__VA_ARGS__, NULL})

static inline bool tokens_equal(const struct token *a, const struct token *b)
{
    return a->kind != TOKEN_END && a->text.size == b->text.size &&
           memcmp(a->text.at, b->text.at, a->text.size) == 0;
}

/* Whether it is that bracket, and is closed. */
static inline bool token_opens(const struct token *token, char bracket)
{
    return token->partner > 0 && *token->text.at == bracket;
}

/* The token after this one, or after the brackets that it opens. An end stays where it is. */
static inline const struct token *token_after(const struct token *token)
{
    return token->kind == TOKEN_END ? token : token + MAX(token->partner, 0) + 1;
}

/* The token after the template arguments that `angle` opens, or NULL if it opens none. */
const struct token *token_after_template(const struct token *angle);

/* The `<` of the template arguments that `angle` closes, or NULL. */
const struct token *token_template_start(const struct token *angle);

/* The first token of an argument, counted from 0, of the call that `bracket` opens; or NULL. */
const struct token *token_argument(const struct token *bracket, unsigned index);

#endif
