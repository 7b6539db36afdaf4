/* A libFuzzer target for the small parsers: kernel names, numbers and times. */
#include <stdlib.h>

#include "base/number.h"
#include "base/units.h"
#include "knowledge/symbol.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena *arena = arena_new(NULL);
    const char *text = text_copy(arena, (struct slice){size ? (const char *)bytes : "", size});
    char plain[NUMBER_SIZE];
    int64_t value;

    if (symbol_stem(text).size > strlen(text) || symbol_with_templates(text).size > strlen(text))
        abort();
    symbol_key(arena, text);
    symbol_short(arena, text);
    text_shorten(arena, text, 20);
    text_shell_word(arena, text);
    units_parse_time(slice_of(text), &value);
    units_parse_decimal(text, 3, &value);
    number_mark(slice_of(text));
    for (enum number_form form = 0; form <= NUMBER_ANY; form++) {
        char *end;

        if (number_normalize(slice_of(text), form, plain) != NUMBER_OK)
            continue;
        number_resolution(plain);
        /* What is accepted is a number to the C library too. */
        (void)strtod(plain, &end);
        if (*end)
            abort();
    }
    arena_free(arena);
    return 0;
}
