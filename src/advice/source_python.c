/* Finds Triton kernels, their launches, waits and markers in Python. */
#include "advice/source_file.h"
#include "advice/source_loops.h"

struct python_state {
    const struct source_file *file;
    struct strings modules;    /* the names under which Triton is imported */
    struct strings decorators; /* and those of its `jit` */
    bool is_decorated;
    const struct token *kernel_end;
};

/* import triton as tr; from triton import jit, cdiv; from triton.runtime import jit as fast */
static void read_import(struct python_state *state, const struct token *keyword)
{
    bool is_from = token_is(keyword, "from");

    if (is_from && !token_is(keyword + 1, "triton"))
        return;
    for (const struct token *token = keyword + 1; token->kind != TOKEN_END && !token->indent;
         token++)
        if (token_is(token, is_from ? "jit" : "triton") && !token_is(token - 1, "."))
            strings_add(state->file->scratch, is_from ? &state->decorators : &state->modules,
                        token_is(token + 1, "as") ? token[2].text : token->text);
}

static bool is_jit(const struct python_state *state, const struct token *first)
{
    const struct token *last = first;

    while (last->kind == TOKEN_WORD && token_is(last + 1, "."))
        last += 2;
    if (last == first)
        return strings_find(&state->decorators, first->text) != NONE;
    return token_is(last, "jit") && (TOKEN_IS_ANY(first, "triton", "gluon") ||
                                     strings_find(&state->modules, first->text) != NONE);
}

static void read_kernel(struct python_state *state, const struct token *keyword)
{
    const struct source_file *file = state->file;
    const struct token *end = keyword + 1;

    if (keyword[1].kind != TOKEN_WORD || keyword < state->kernel_end)
        return;
    while (end->kind != TOKEN_END && (!end->indent || end->indent > keyword->indent))
        end++;
    state->kernel_end = end;
    struct source_site *site =
        source_add_site(file, SITE_TRITON_DEFINITION, keyword[1].text, SLICE(""), keyword[1].line);
    if (site)
        site->loops = loops_of_python(file->scanner->arena, file->scratch, keyword + 1, end);
}

static void read_statement(struct python_state *state, const struct token *first)
{
    if (token_is(first, "@")) {
        state->is_decorated |= is_jit(state, first + 1);
        return;
    }
    if (token_is(first, "def") && state->is_decorated)
        read_kernel(state, first);
    else if (TOKEN_IS_ANY(first, "import", "from"))
        read_import(state, first);
    state->is_decorated = false;
}

/* kernel[grid](...), or wrap_triton(kernel)[grid](...). Any table of functions looks the same, so
 * those that name no Triton kernel are dropped when all are known. */
static void read_launch(const struct python_state *state, const struct token *bracket)
{
    const struct token *name = bracket - 1 - token_is(bracket - 1, ")");

    if (name->kind == TOKEN_WORD && token_opens(token_after(bracket), '(') &&
        !token_after(bracket)->indent)
        source_add_site(state->file, SITE_TRITON_LAUNCH, name->text, SLICE(""), name->line);
}

static void read_call(const struct python_state *state, const struct token *word)
{
    struct scanner *scanner = state->file->scanner;
    const struct token *owner = token_is(word - 1, ".") ? word - 2 : word;

    if (word < state->kernel_end && !token_is(word - 1, "def")) {
        /* `tl.sum` is Triton's own, whatever else has that name. */
        if (!token_is(owner, "tl"))
            strings_add(scanner->arena, &scanner->triton_calls, word->text);
    } else if (token_is(word, "synchronize") && token_is(owner, "cuda") &&
               token_is(owner - 1, ".") && token_is(owner - 2, "torch")) {
        source_add_call(state->file, HABIT_SYNCHRONIZATION, SLICE("torch.cuda.synchronize"),
                        word->line, LANGUAGE_TRITON);
    } else if (owner != word && (slice_starts(word->text, "range") ||
                                 TOKEN_IS_ANY(word, "mark", "annotate", "push_range", "pop_range",
                                              "start_range", "end_range"))) {
        scanner->scan->nvtx_markers += token_is(owner, "nvtx");
        scanner->scan->roctx_markers += token_is(owner, "roctx");
    }
}

void source_read_python(const struct source_file *file)
{
    struct source_text text = tokens_of_python(file->scratch, file->text);
    struct python_state state = {.file = file, .kernel_end = text.code};

    for (const struct token *token = text.code; token < text.end; token++) {
        if (token->indent)
            read_statement(&state, token);
        else if (token_opens(token, '['))
            read_launch(&state, token);
        if (token->kind == TOKEN_WORD && token_opens(token + 1, '('))
            read_call(&state, token);
    }
}
