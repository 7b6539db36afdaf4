/* A libFuzzer target for the source scan: the same bytes as a header, as CUDA, as OpenCL and as
 * Python, and then as the recorded name of a kernel. */
#include <stdlib.h>

#include "advice/source_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_run(const struct token *first)
{
    if (first[-1].kind != TOKEN_END)
        abort();
    const struct token *end = first;
    while (end->kind != TOKEN_END)
        end++;
    for (const struct token *token = first; token < end; token++)
        if (token->text.size == 0 || token->line < MAX(token[-1].line, 1) ||
            token + token->partner < first || token + token->partner >= end)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena *arena = arena_new(NULL);
    struct source_scan scan = {0};
    struct scanner scanner = {.arena = arena, .scan = &scan, .header_macros = {.arena = arena}};
    struct slice text = {size ? (const char *)bytes : "", size};
    struct source_file file = {&scanner, arena_child(arena), "file", LANGUAGE_CUDA, text};
    struct source_text tokens = tokens_of_cpp(arena, text);

    check_run(tokens.code);
    for (uint32_t i = 0; i < tokens.macros.count; i++)
        check_run(tokens.macros.items[i].body);
    check_run(tokens_of_python(arena, text).code);

    source_learn_header(&file);
    arena_free(file.scratch);
    file.scratch = arena_child(arena);
    source_read_cpp(&file);
    file.language = LANGUAGE_OPENCL;
    source_read_cpp(&file);
    file.language = LANGUAGE_TRITON;
    source_read_python(&file);
    arena_free(file.scratch);
    source_conclude(&scanner);

    source_find(arena, &scan, text_copy(arena, text));
    for (uint32_t i = 0; i < scan.sites.count; i++) {
        const struct source_site *site = &scan.sites.items[i];

        if (!*site->name || site->line == 0 || site->language == LANGUAGE_UNKNOWN)
            abort();
        for (uint32_t j = 0; j < site->loops.count; j++)
            if (site->loops.items[j].statements > size ||
                (site->loops.items[j].trips < 0 && site->loops.items[j].trips != UNKNOWN))
                abort();
    }
    arena_free(arena);
    return 0;
}
