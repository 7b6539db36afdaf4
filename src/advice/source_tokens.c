#include "advice/source_tokens.h"

#define LONGEST_RAW_DELIMITER 16
#define BRACKET_KINDS 3

/* The innermost open bracket of each kind, or 0. Each kind has a stack of its own, so that a stray
 * bracket spoils no other kind. */
struct nesting {
    uint32_t open[BRACKET_KINDS];
};

struct run {
    VEC(struct token) tokens;
    VEC(uint32_t) outer; /* for each token that opens a bracket, the open one around it */
    struct nesting nesting;
};

struct condition {
    struct nesting nesting; /* at the `#if`, which each branch starts from */
    bool is_inside_dead, is_decided;
};

struct macro_position {
    uint32_t name, body, before;
};

struct lexer {
    struct arena *arena;
    const char *start, *at, *end;
    const char *counted; /* `line` is that of this byte */
    uint32_t line, splices_counted;
    VEC(uint32_t) splices; /* where a backslash and its line break were taken out */
    struct run code, macros;
    VEC(struct token) directive;
    VEC(struct macro_position) positions;
    VEC(struct condition) conditions;
    bool is_dead, has_loop_pragma;
    struct source_text result;
};

static void push(struct arena *arena, struct run *run, struct token token)
{
    static const char brackets[] = "([{)]}";
    const char *bracket = token.kind == TOKEN_MARK ? strchr(brackets, *token.text.at) : NULL;
    uint32_t index = run->tokens.count, outer = 0;

    if (bracket) {
        uint32_t *open = &run->nesting.open[(bracket - brackets) % BRACKET_KINDS];

        if (bracket - brackets < BRACKET_KINDS) {
            outer = *open;
            *open = index;
        } else if (*open) {
            token.partner = -(int32_t)(index - *open);
            run->tokens.items[*open].partner = -token.partner;
            *open = run->outer.items[*open];
        }
    }
    *VEC_PUSH(arena, &run->tokens) = token;
    *VEC_PUSH(arena, &run->outer) = outer;
}

static void push_end(struct arena *arena, struct run *run)
{
    push(arena, run, (struct token){.text = SLICE(""), .kind = TOKEN_END});
    run->nesting = (struct nesting){0};
}

/* Works on a copy that ends in NUL and has only "\n" for line breaks. */
static struct lexer start_lexer(struct arena *arena, struct slice text, bool joins_lines)
{
    struct lexer lexer = {.arena = arena, .line = 1};
    char *copy = NEW_ARRAY(arena, char, text.size + 1), *to = copy;
    const char *joined = NULL;

    for (size_t i = 0; i < text.size; i++) {
        if (text.at[i] == '\r' && i + 1 < text.size && text.at[i + 1] == '\n')
            continue;
        if (text.at[i] != '\r' && text.at[i] != '\n') {
            *to++ = text.at[i];
        } else if (joins_lines && to > copy && to[-1] == '\\' && to != joined) {
            joined = --to;
            *VEC_PUSH(arena, &lexer.splices) = (uint32_t)(to - copy);
        } else {
            *to++ = '\n';
        }
    }
    *to = '\0';
    lexer.start = lexer.at = lexer.counted = copy;
    lexer.end = to;
    push_end(arena, &lexer.code);
    push_end(arena, &lexer.macros);
    return lexer;
}

static struct source_text finish_lexer(struct lexer *lexer)
{
    push_end(lexer->arena, &lexer->code);
    const struct token *code = lexer->code.tokens.items, *macros = lexer->macros.tokens.items;

    lexer->result.code = code + 1;
    lexer->result.end = code + lexer->code.tokens.count - 1;
    for (uint32_t i = 0; i < lexer->positions.count; i++) {
        struct macro_position at = lexer->positions.items[i];

        *VEC_PUSH(lexer->arena, &lexer->result.macros) =
            (struct macro){macros + at.name, macros + at.body, code + at.before};
    }
    return lexer->result;
}

/* Makes a token of the text up to `end`. */
static struct token take(struct lexer *lexer, enum token_kind kind, const char *end)
{
    const char *at = lexer->at;

    for (; lexer->counted < at; lexer->counted++)
        lexer->line += *lexer->counted == '\n';
    while (lexer->splices_counted < lexer->splices.count &&
           lexer->start + lexer->splices.items[lexer->splices_counted] <= at)
        lexer->splices_counted++;
    lexer->at = end;
    return (struct token){.text = slice_between(at, end),
                          .line = lexer->line + lexer->splices_counted,
                          .kind = (uint8_t)kind};
}

static bool is_letter(char c)
{
    return is_word(c) || c == '$' || (unsigned char)c >= 0x80;
}

static bool is_blank(char c)
{
    return (unsigned char)c <= ' ' && c != '\n';
}

static const char *find_or_end(const struct lexer *lexer, const char *from, struct slice needle,
                               size_t past)
{
    for (const char *at = from; (at = memchr(at, *needle.at, (size_t)(lexer->end - at))); at++)
        if ((size_t)(lexer->end - at) >= needle.size && memcmp(at, needle.at, needle.size) == 0)
            return at + past;
    return lexer->end;
}

static const char *end_of_line(const struct lexer *lexer)
{
    return find_or_end(lexer, lexer->at, SLICE("\n"), 0);
}

/* A string that is not closed ends with its line, so a stray apostrophe hides no more. */
static const char *end_of_string(const struct lexer *lexer, size_t quotes)
{
    const char *open = lexer->at;

    for (const char *at = open + quotes; at < lexer->end; at += *at == '\\' ? 2 : 1) {
        if (*at == *open && strncmp(at, open, quotes) == 0)
            return at + quotes;
        if (*at == '\n' && quotes == 1)
            return at;
    }
    return lexer->end;
}

/* The end of the raw string that `prefix` begins, or NULL if it begins none. */
static const char *end_of_raw_string(const struct lexer *lexer, struct slice prefix)
{
    const char *quote = prefix.at + prefix.size;
    char closing[LONGEST_RAW_DELIMITER + 2] = ")";
    size_t size = 1;

    if (*quote != '"' || !TOKEN_IS_ANY(&((struct token){.text = prefix, .kind = TOKEN_WORD}), "R",
                                       "LR", "uR", "UR", "u8R"))
        return NULL;
    for (; quote[size] != '('; size++) {
        if (size > LONGEST_RAW_DELIMITER || (unsigned char)quote[size] <= ' ')
            return NULL;
        closing[size] = quote[size];
    }
    closing[size++] = '"';
    return find_or_end(lexer, quote + size, (struct slice){closing, size}, size);
}

static const char *end_of_number(const char *at, bool is_cpp)
{
    do
        at++;
    while (is_word(*at) || *at == '.' || (is_cpp && *at == '\'' && is_word(at[1])));
    return at;
}

static const char *end_of_mark(const char *at)
{
    bool is_pair = (at[1] == at[0] && strchr(":#+-&|", *at)) ||
                   (at[1] == '=' && strchr("+-*/%&|^=!<>", *at)) || (at[0] == '-' && at[1] == '>');

    return at + 1 + is_pair;
}

static struct token take_token(struct lexer *lexer, bool is_cpp)
{
    const char *at = lexer->at, *end = at;

    if (*at == '"' || *at == '\'')
        return take(lexer, TOKEN_STRING,
                    end_of_string(lexer, !is_cpp && at[1] == *at && at[2] == *at ? 3 : 1));
    if (is_digit(*at))
        return take(lexer, TOKEN_NUMBER, end_of_number(at, is_cpp));
    if (!is_letter(*at))
        return take(lexer, TOKEN_MARK, end_of_mark(at));
    while (is_letter(*end))
        end++;
    const char *raw_end = is_cpp ? end_of_raw_string(lexer, slice_between(at, end)) : NULL;
    return raw_end ? take(lexer, TOKEN_STRING, raw_end) : take(lexer, TOKEN_WORD, end);
}

/* Moves over blanks and comments. False at the end of the line. */
static bool find_cpp_token(struct lexer *lexer)
{
    while (lexer->at < lexer->end) {
        const char *at = lexer->at;

        if (is_blank(*at))
            lexer->at++;
        else if (at[0] == '/' && at[1] == '/')
            lexer->at = end_of_line(lexer);
        else if (at[0] == '/' && at[1] == '*')
            lexer->at = find_or_end(lexer, at + 2, SLICE("*/"), 2);
        else
            return *at != '\n';
    }
    return false;
}

/* Whether a condition is `number` or `word` whatever the build: alone, or before an operator that
 * cannot change it and with no other after it. */
static bool is_always(const struct token *token, const char *number, const char *word,
                      const char *keeps)
{
    while (token_is(token, "("))
        token++;
    if (!TOKEN_IS_ANY(token, number, word))
        return false;
    do
        token++;
    while (token_is(token, ")"));
    if (token->kind != TOKEN_END && !token_is(token, keeps))
        return false;
    while (token->kind != TOKEN_END && (token_is(token, keeps) || !TOKEN_IS_ANY(token, "||", "?")))
        token++;
    return token->kind == TOKEN_END;
}

/* Every branch that some build may take is kept. */
static void follow_condition(struct lexer *lexer, const struct token *name)
{
    if (TOKEN_IS_ANY(name, "if", "ifdef", "ifndef"))
        *VEC_PUSH(lexer->arena, &lexer->conditions) =
            (struct condition){lexer->code.nesting, lexer->is_dead, false};
    if (lexer->conditions.count == 0)
        return;
    struct condition *condition = &lexer->conditions.items[lexer->conditions.count - 1];
    if (token_is(name, "endif")) {
        lexer->is_dead = condition->is_inside_dead;
        lexer->conditions.count--;
        return;
    }
    lexer->is_dead = condition->is_inside_dead || condition->is_decided ||
                     is_always(name + 1, "0", "false", "&&");
    condition->is_decided |= is_always(name + 1, "1", "true", "||");
    if (!lexer->is_dead)
        lexer->code.nesting = condition->nesting;
}

static void add_macro(struct lexer *lexer, const struct token *name)
{
    struct run *run = &lexer->macros;
    struct macro_position position = {run->tokens.count, 0, lexer->code.tokens.count};
    const struct token *token = name;

    push(lexer->arena, run, *token++);
    if (token_is(token, "(") && token->text.at == name->text.at + name->text.size)
        while (token->kind != TOKEN_END && !token_is(token - 1, ")"))
            push(lexer->arena, run, *token++);
    push_end(lexer->arena, run);
    position.body = run->tokens.count;
    while (token->kind != TOKEN_END)
        push(lexer->arena, run, *token++);
    push_end(lexer->arena, run);
    *VEC_PUSH(lexer->arena, &lexer->positions) = position;
}

static void note_header(struct source_text *result, const struct token *token)
{
    struct slice path = token_is(token, "<") ? token[1].text : token->text;

    result->includes_hip |= slice_is(path, "hip") || slice_starts(path, "\"hip/");
    result->includes_cuda |= slice_starts(path, "cuda") || slice_starts(path, "\"cuda");
}

static void read_directive(struct lexer *lexer)
{
    lexer->directive.count = 0;
    for (lexer->at++; find_cpp_token(lexer);)
        *VEC_PUSH(lexer->arena, &lexer->directive) = take_token(lexer, true);
    *VEC_PUSH(lexer->arena, &lexer->directive) = (struct token){.text = SLICE("")};
    const struct token *name = lexer->directive.items;

    if (TOKEN_IS_ANY(name, "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"))
        follow_condition(lexer, name);
    else if (lexer->is_dead)
        return;
    else if (token_is(name, "define") && name[1].kind == TOKEN_WORD)
        add_macro(lexer, name + 1);
    else if (token_is(name, "include"))
        note_header(&lexer->result, name + 1);
    else if (token_is(name, "pragma"))
        lexer->has_loop_pragma |=
            TOKEN_IS_ANY(name + 1, "unroll", "nounroll") ||
            (TOKEN_IS_ANY(name + 1, "clang", "GCC") && TOKEN_IS_ANY(name + 2, "loop", "unroll"));
}

struct source_text tokens_of_cpp(struct arena *arena, struct slice text)
{
    struct lexer lexer = start_lexer(arena, text, true);

    while (lexer.at < lexer.end) {
        if (find_cpp_token(&lexer) && *lexer.at == '#')
            read_directive(&lexer);
        while (find_cpp_token(&lexer)) {
            struct token token = take_token(&lexer, true);

            if (lexer.is_dead)
                continue;
            token.follows_loop_pragma = lexer.has_loop_pragma;
            lexer.has_loop_pragma = false;
            push(arena, &lexer.code, token);
        }
        lexer.at += lexer.at < lexer.end;
    }
    return finish_lexer(&lexer);
}

struct source_text tokens_of_python(struct arena *arena, struct slice text)
{
    struct lexer lexer = start_lexer(arena, text, false);
    const uint32_t *open = lexer.code.nesting.open;
    const char *statement_line = lexer.at; /* NULL once its first token is taken */

    while (lexer.at < lexer.end) {
        const char *at = lexer.at;

        if (*at == '#') {
            lexer.at = end_of_line(&lexer);
        } else if (at[0] == '\\' && at[1] == '\n') {
            lexer.at += 2;
        } else if (*at == '\n' || is_blank(*at)) {
            lexer.at++;
            if (*at == '\n' && !open[0] && !open[1] && !open[2])
                statement_line = lexer.at;
        } else {
            struct token token = take_token(&lexer, false);

            token.indent = statement_line ? (uint32_t)(at - statement_line) + 1 : 0;
            statement_line = NULL;
            push(arena, &lexer.code, token);
        }
    }
    return finish_lexer(&lexer);
}

const struct token *token_after_template(const struct token *angle)
{
    const struct token *token = angle;
    int depth = 0;

    if (!token_is(angle, "<"))
        return NULL;
    for (int steps = 0; steps < MOST_STEPS; steps++, token = token_after(token)) {
        if (token->kind == TOKEN_END || token->partner < 0 || token_is(token, ";"))
            break;
        depth += token_is(token, "<") - token_is(token, ">");
        if (depth == 0)
            return token + 1;
    }
    return NULL;
}

const struct token *token_template_start(const struct token *angle)
{
    const struct token *token = angle;
    int depth = 0;

    for (int steps = 0; steps < MOST_STEPS; steps++, token += MIN(token->partner, 0) - 1) {
        if (token->kind == TOKEN_END || token->partner > 0 || token_is(token, ";"))
            break;
        depth += token_is(token, ">") - (token_is(token, "<") && token[-1].kind == TOKEN_WORD);
        if (depth == 0)
            return token;
    }
    return NULL;
}

const struct token *token_argument(const struct token *bracket, unsigned index)
{
    const struct token *token = bracket + 1, *end = bracket + bracket->partner;

    for (int steps = 0; index > 0 && token < end && steps < MOST_STEPS; steps++) {
        const struct token *after = token_after_template(token);

        index -= token_is(token, ",");
        /* The search that failed was long, so it counts. */
        steps += !after && token_is(token, "<") ? MOST_STEPS / 8 : 0;
        token = after ? after : token_after(token);
    }
    return index == 0 && token < end ? token : NULL;
}
