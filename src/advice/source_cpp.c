/* Finds kernels, launches and API calls in CUDA, HIP and OpenCL. */
#include "advice/source_file.h"
#include "advice/source_loops.h"

#define NO_STREAM_ARGUMENT UINT32_MAX
#define LONGEST_SCOPE 1024

struct scope {
    struct slice name;
    const struct token *end;
};

struct reader_state {
    const struct source_file *file;
    struct source_text text;
    bool is_learning;          /* only macros are wanted, and nothing is recorded */
    const struct macro *macro; /* whose body is being read; NULL in the code */
    struct kernel_macros macros;
    struct constants *constants;
    const struct token *outlined; /* the end of the last body whose loops were found */
    VEC(struct scope) scopes;
    struct strings variables; /* that hold a kernel */
    VEC(struct spelling) held;
    int64_t api_calls[LANGUAGES];
};

/* What follows a qualifier such as `__global__`. */
struct head {
    const struct token *name; /* its last token, or NULL */
    const struct token *stop; /* `{` for a definition */
};

/* After "cuda" or "hip". */
static const struct launcher {
    const char *name;
    uint32_t kernel, stream; /* which arguments they are */
} launchers[] = {
    {"LaunchKernelGGL", 0, 4},
    {"ExtLaunchKernelGGL", 0, 4},
    {"LaunchKernel", 0, 5},
    {"ExtLaunchKernel", 0, 5},
    {"LaunchCooperativeKernel", 0, 5},
    {"LaunchKernelEx", 1, NO_STREAM_ARGUMENT},
    {"LaunchKernelExC", 1, NO_STREAM_ARGUMENT},
};

static struct slice current_scope(struct reader_state *state, const struct token *token)
{
    if (state->macro)
        return SLICE("");
    while (state->scopes.count > 0 && state->scopes.items[state->scopes.count - 1].end < token)
        state->scopes.count--;
    return state->scopes.count ? state->scopes.items[state->scopes.count - 1].name : SLICE("");
}

static void enter_namespace(struct reader_state *state, const struct token *keyword)
{
    const struct token *name = keyword + 1;

    while (name->kind == TOKEN_WORD && token_is(name + 1, "::") && name - keyword < MOST_STEPS)
        name += 2;
    if (name->kind == TOKEN_WORD && name->text.size <= LONGEST_SCOPE && token_opens(name + 1, '{'))
        *VEC_PUSH(state->file->scratch, &state->scopes) =
            (struct scope){name->text, name + 1 + name[1].partner};
}

/* A name that a macro's arguments complete gives a site wherever that macro is used. */
static struct source_site *record(struct reader_state *state, enum site_type type,
                                  const struct spelling *name)
{
    if (spelling_has_parameter(name)) {
        macros_add_recipe(&state->macros, state->macro, (struct recipe){type, *name});
        return NULL;
    }
    if (name->count == 0 || state->is_learning)
        return NULL;
    struct slice text =
        name->count == 1 ? name->pieces[0].text : spelling_text(state->file->scratch, name);
    return is_digit(*text.at) ? NULL
                              : source_add_site(state->file, type, text, name->scope, name->line);
}

static void record_definition(struct reader_state *state, enum site_type type, struct spelling name,
                              const struct token *body)
{
    if (name.scope.size == 0)
        name.scope = current_scope(state, body);
    struct source_site *site = record(state, type, &name);

    if (!site || state->macro || !token_opens(body, '{') || body < state->outlined)
        return;
    state->outlined = body + body->partner;
    site->loops =
        loops_of_cpp(state->file->scanner->arena, state->file->scratch, body, state->constants);
}

static void record_launch(struct reader_state *state, enum site_type type, struct spelling name)
{
    struct scanner *scanner = state->file->scanner;
    uint32_t variable = name.count == 1 && !spelling_has_parameter(&name)
                            ? strings_find(&state->variables, name.pieces[0].text)
                            : NONE;

    if (!state->is_learning && !scanner->first_launch.file && !spelling_has_parameter(&name))
        scanner->first_launch = (struct source_call){"", state->file->path, name.line, 0};
    if (variable < state->held.count && name.scope.size == 0) {
        uint32_t line = name.line;

        name = state->held.items[variable];
        name.line = line;
    }
    record(state, type, &name);
}

/* What is launched through the variable is `value`; without one, no kernel can be named. */
static void hold(struct reader_state *state, const struct token *variable, struct spelling value)
{
    uint32_t id = strings_add(state->file->scratch, &state->variables, variable->text);

    if (id == state->held.count)
        VEC_PUSH(state->file->scratch, &state->held);
    state->held.items[id] = spelling_has_parameter(&value) ? (struct spelling){0} : value;
}

/* auto kernel = &add<float>; */
static void read_variable(struct reader_state *state, const struct token *keyword)
{
    const struct token *name = keyword + 1 + TOKEN_IS_ANY(keyword + 1, "*", "&");

    if (name->kind == TOKEN_WORD && token_is(name + 1, "=") && name[2].kind != TOKEN_NUMBER)
        hold(state, name, spelling_in(name + 2, state->macro));
}

/* void (*kernel)(float *); */
static bool declares_pointer(const struct token *type)
{
    return token_is(type, "void") && type[1].partner == 3 && token_is(type + 2, "*");
}

static bool is_capitals(struct slice word)
{
    for (size_t i = 0; i < word.size; i++)
        if (word.at[i] >= 'a' && word.at[i] <= 'z')
            return false;
    return true;
}

static bool is_attribute(const struct token *word)
{
    return TOKEN_IS_ANY(word, "__attribute__", "__attribute", "__declspec", "__launch_bounds__",
                        "__cluster_dims__", "__block_size__", "__maxnreg__", "alignas", "noexcept",
                        "throw", "decltype", "_Pragma", "void");
}

/* The name is the last word with brackets after it, but for attributes. A word in capitals after
 * the name is taken for a macro that stands for one. */
static struct head read_head(const struct token *token)
{
    struct head head = {0};
    bool is_named = false;

    for (int steps = 0; steps < MOST_STEPS / 8; steps++) {
        if (token->kind == TOKEN_END || token->partner < 0 ||
            TOKEN_IS_ANY(token, "{", ";", "=", "__global__", "__kernel"))
            break;
        const struct token *after = token_after(token), *arguments = token_after_template(after);

        after = arguments ? arguments : after;
        is_named |= TOKEN_IS_ANY(token, "->", "requires");
        if (!is_named && (token->kind == TOKEN_WORD || token_is(token - 1, "##")) &&
            token_opens(after, '(') && !is_attribute(token) &&
            (!head.name || is_capitals(head.name->text) || !is_capitals(token->text)))
            /* In NAME(add)(float *x) a macro makes the name, most likely of its last argument. */
            head.name = token_opens(token_after(after), '(') ? after + after->partner - 1 : token;
        token = after;
    }
    head.stop = token;
    return head;
}

static void read_definition(struct reader_state *state, enum site_type type,
                            const struct token *after_qualifier)
{
    struct head head = read_head(after_qualifier);

    if (token_is(head.stop, "{") && head.name)
        record_definition(state, type, spelling_of(head.name, state->macro), head.stop);
    if (!state->macro || head.stop->kind != TOKEN_END)
        return;
    /* The code that uses this macro has the rest: the body, or the name too. */
    bool ends_in_word = head.stop[-1].kind == TOKEN_WORD;
    struct spelling name =
        spelling_of(head.name && !ends_in_word ? head.name : head.stop - 1, state->macro);
    if (spelling_has_parameter(&name))
        record(state, type, &name);
    else
        macros_add_qualifier(&state->macros, state->macro, type);
}

/* Other languages have variables named `kernel` or `__kernel`. */
static bool is_opencl_qualifier(const struct reader_state *state, const struct token *word)
{
    bool is_opencl = state->file->language == LANGUAGE_OPENCL;

    if (!token_is(word, "__kernel") && !(is_opencl && token_is(word, "kernel")))
        return false;
    return TOKEN_IS_ANY(word + 1, "void", "__attribute__") ||
           (is_opencl && word[1].kind == TOKEN_WORD) || (state->macro && word[1].kind == TOKEN_END);
}

static void read_macro_use(struct reader_state *state, const struct token *word)
{
    const struct kernel_macro *found = macros_find(&state->macros, word->text);
    bool has_arguments = token_opens(word + 1, '(');
    const struct token *after = has_arguments ? token_after(word + 1) : word + 1;
    struct recipe recipes[MOST_RECIPES];

    found = found ? found : macros_find(&state->file->scanner->header_macros, word->text);
    if (!found)
        return;
    if (found->is_qualifier) {
        read_definition(state, found->qualifies, after);
        return;
    }
    /* Recording may move the macro. */
    uint32_t count = has_arguments ? found->recipes.count : 0;
    for (uint32_t i = 0; i < count; i++)
        recipes[i] = found->recipes.items[i];
    for (uint32_t i = 0; i < count; i++) {
        struct spelling name = spelling_of_use(&recipes[i], word + 1, state->macro);

        if (recipes[i].type >= SITE_ANGLE_LAUNCH)
            record_launch(state, recipes[i].type, name);
        else
            record_definition(state, recipes[i].type, name,
                              token_opens(after, '(') ? token_after(after) : after);
    }
}

static void note_stream(struct reader_state *state, const struct token *argument)
{
    if (argument && !state->is_learning &&
        !TOKEN_IS_ANY(argument, "0", "NULL", "nullptr", "cudaStreamDefault", "hipStreamDefault",
                      "cudaStreamLegacy", "hipStreamLegacy"))
        state->file->scanner->uses_streams = true;
}

/* Formatters split the brackets as `<< <`, which compilers accept. */
static bool is_triple(const struct token *token, const char *mark)
{
    return token_is(token, mark) && token_is(token + 1, mark) && token_is(token + 2, mark);
}

static void read_angle_launch(struct reader_state *state, const struct token *angles)
{
    const struct token *last = angles - 1, *token = angles + 3, *stream = NULL;
    unsigned commas = 0;

    if (TOKEN_IS_ANY(last, "operator", "<") || token_is(token, "<"))
        return;
    for (int steps = 0; !is_triple(token, ">"); steps++, token = token_after(token)) {
        if (steps == MOST_STEPS || token->kind == TOKEN_END || token_is(token, ";"))
            return;
        if (token_is(token, ",") && ++commas == 3)
            stream = token + 1;
    }
    note_stream(state, stream);
    const struct token *arguments = token_is(last, ">") ? token_template_start(last) : NULL;
    const struct token *bracket = last + MIN(last->partner, 0);

    if (token_opens(bracket, '(') &&
        (bracket[-1].kind != TOKEN_WORD || TOKEN_IS_ANY(bracket - 1, "HIP_KERNEL_NAME", "else")))
        record_launch(state, SITE_ANGLE_LAUNCH, spelling_in(bracket + 1, state->macro));
    else
        record_launch(state, SITE_ANGLE_LAUNCH,
                      spelling_of(arguments ? arguments - 1 : last, state->macro));
}

static void read_launch_call(struct reader_state *state, const struct launcher *launcher,
                             enum language api, const struct token *bracket)
{
    const struct token *kernel = token_argument(bracket, launcher->kernel);

    /* A configuration holds a stream, which cannot be followed. */
    note_stream(state, launcher->stream == NO_STREAM_ARGUMENT
                           ? bracket
                           : token_argument(bracket, launcher->stream));
    if (kernel)
        record_launch(state, api == LANGUAGE_HIP ? SITE_HIP_LAUNCH : SITE_CUDA_LAUNCH,
                      spelling_in(kernel, state->macro));
}

static void read_runtime_call(struct reader_state *state, const struct token *word,
                              enum language api, size_t prefix_size)
{
    struct token rest = *word;

    rest.text = (struct slice){word->text.at + prefix_size, word->text.size - prefix_size};
    state->api_calls[api]++;
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (token_is(&rest, launchers[i].name))
            read_launch_call(state, &launchers[i], api, word + 1);
    if (state->is_learning)
        return;
    if (TOKEN_IS_ANY(&rest, "Memcpy", "Memcpy2D", "Memcpy3D", "MemcpyHtoD", "MemcpyDtoH"))
        source_add_call(state->file, HABIT_BLOCKING_COPY, word->text, word->line, api);
    else if (TOKEN_IS_ANY(&rest, "DeviceSynchronize", "StreamSynchronize", "ThreadSynchronize"))
        source_add_call(state->file, HABIT_SYNCHRONIZATION, word->text, word->line, api);
    else if (slice_starts(rest.text, "StreamCreate") ||
             (slice_starts(rest.text, "Memcpy") && slice_ends(rest.text, "Async")))
        state->file->scanner->uses_streams = true;
}

static void read_opencl_call(struct reader_state *state, const struct token *word)
{
    const struct token *blocks = TOKEN_IS_ANY(word, "clEnqueueReadBuffer", "clEnqueueWriteBuffer")
                                     ? token_argument(word + 1, 2)
                                     : NULL;

    state->api_calls[LANGUAGE_OPENCL]++;
    if (blocks && TOKEN_IS_ANY(blocks, "CL_TRUE", "CL_BLOCKING", "true", "1"))
        source_add_call(state->file, HABIT_BLOCKING_COPY, word->text, word->line, LANGUAGE_OPENCL);
    else if (token_is(word, "clFinish"))
        source_add_call(state->file, HABIT_SYNCHRONIZATION, word->text, word->line,
                        LANGUAGE_OPENCL);
}

/* "cudaMalloc", and not "hippo". */
static bool is_of_api(struct slice word, const char *prefix)
{
    size_t size = strlen(prefix);

    return word.size > size && slice_starts(word, prefix) && word.at[size] >= 'A' &&
           word.at[size] <= 'Z';
}

/* A type before the name makes it a declaration. */
static bool is_call(const struct token *word)
{
    return token_opens(word + 1, '(') &&
           (word[-1].kind != TOKEN_WORD || TOKEN_IS_ANY(word - 1, "return", "else", "do"));
}

static void read_call(struct reader_state *state, const struct token *word)
{
    struct source_scan *scan = state->file->scanner->scan;
    struct slice name = word->text;

    if (is_of_api(name, "cuda"))
        read_runtime_call(state, word, LANGUAGE_CUDA, strlen("cuda"));
    else if (is_of_api(name, "hip"))
        read_runtime_call(state, word, LANGUAGE_HIP, strlen("hip"));
    else if (state->is_learning)
        return;
    else if (slice_starts(name, "clEnqueue") || token_is(word, "clFinish"))
        read_opencl_call(state, word);
    else if (slice_starts(name, "roctxRange") || slice_starts(name, "roctxMark"))
        scan->roctx_markers++;
    else if (slice_starts(name, "nvtxRange") || slice_starts(name, "nvtxMark") ||
             slice_starts(name, "nvtxDomainRange") || slice_starts(name, "nvtxDomainMark") ||
             slice_starts(name, "NVTX3_FUNC_RANGE"))
        scan->nvtx_markers++;
}

static void read_token(struct reader_state *state, const struct token *token)
{
    if (token->kind != TOKEN_WORD) {
        if (is_triple(token, "<"))
            read_angle_launch(state, token);
    } else if (token_is(token, "__global__")) {
        read_definition(state, SITE_GLOBAL_DEFINITION, token + 1);
    } else if (is_opencl_qualifier(state, token)) {
        read_definition(state, SITE_OPENCL_DEFINITION, token + 1);
    } else if (token_is(token, "namespace") && !state->macro) {
        enter_namespace(state, token);
    } else if (token_is(token, "auto")) {
        read_variable(state, token);
    } else if (declares_pointer(token)) {
        hold(state, token + 3, (struct spelling){0});
    } else if (token_is(token, "nvtx3") && token_is(token + 1, "::") && !state->is_learning) {
        state->file->scanner->scan->nvtx_markers +=
            TOKEN_IS_ANY(token + 2, "scoped_range", "scoped_range_in", "unique_range", "mark");
    } else {
        if (is_call(token))
            read_call(state, token);
        read_macro_use(state, token);
    }
}

static void read_macro(struct reader_state *state, const struct macro *macro)
{
    state->macro = macro;
    for (const struct token *token = macro->body; token->kind != TOKEN_END; token++)
        read_token(state, token);
    state->macro = NULL;
}

static struct reader_state start_reading(const struct source_file *file)
{
    struct source_text text = tokens_of_cpp(file->scratch, file->text);

    return (struct reader_state){
        .file = file, .text = text, .macros = {.arena = file->scratch}, .outlined = text.code};
}

/* HIP is often kept in .cu files, and either in .cpp files, so the calls count for more. */
static enum language language_of(const struct reader_state *state)
{
    int64_t hip = state->api_calls[LANGUAGE_HIP] + state->text.includes_hip;
    int64_t cuda = state->api_calls[LANGUAGE_CUDA] + state->text.includes_cuda;

    if (state->file->language == LANGUAGE_HIP || hip > cuda)
        return LANGUAGE_HIP;
    return cuda > hip ? LANGUAGE_CUDA : LANGUAGE_UNKNOWN;
}

void source_read_cpp(const struct source_file *file)
{
    struct reader_state state = start_reading(file);
    struct scanner *scanner = file->scanner;
    uint32_t first_site = scanner->scan->sites.count, macros_read = 0;

    state.constants = constants_new(file->scratch, &state.text);
    for (const struct token *token = state.text.code; token <= state.text.end; token++) {
        while (macros_read < state.text.macros.count &&
               state.text.macros.items[macros_read].before <= token)
            read_macro(&state, &state.text.macros.items[macros_read++]);
        read_token(&state, token);
    }
    enum language language = language_of(&state);
    for (uint32_t i = first_site; i < scanner->scan->sites.count; i++) {
        struct source_site *site = &scanner->scan->sites.items[i];

        site->language = site->type == SITE_OPENCL_DEFINITION ? LANGUAGE_OPENCL : language;
    }
    if (scanner->first_launch.file == file->path)
        scanner->first_launch.language = language;
    scanner->api_calls[language]++;
    for (enum language api = LANGUAGE_CUDA; api < LANGUAGES; api++)
        scanner->api_calls[api] += state.api_calls[api];
}

void source_learn_header(const struct source_file *file)
{
    if (!slice_find(file->text, "define"))
        return;
    struct reader_state state = start_reading(file);

    state.is_learning = true;
    for (uint32_t i = 0; i < state.text.macros.count; i++)
        read_macro(&state, &state.text.macros.items[i]);
    macros_keep(&file->scanner->header_macros, &state.macros);
}
