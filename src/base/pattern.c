#include "base/pattern.h"

#include <regex.h>

#include "base/text.h"
#include "base/utf8.h"

struct pattern {
    regex_t regex;
    const char *text;
};

static void release(void *regex)
{
    regfree(regex);
}

static const char *expand_digit_class(struct arena *arena, const char *text)
{
    struct buffer out = {.arena = arena};
    bool in_brackets = false;

    for (const char *c = text; *c; c++) {
        size_t size = c[0] == '\\' && c[1] ? 2 : 1;

        if (size == 2 && c[1] == 'd')
            buffer_put(&out, in_brackets ? "0-9" : "[0-9]");
        else
            buffer_add(&out, (struct slice){c, size});
        in_brackets = *c == '[' || (in_brackets && *c != ']');
        c += size - 1;
    }
    return buffer_text(&out);
}

const struct pattern *pattern_compile(struct arena *arena, const char *text, const char *what,
                                      struct error *err)
{
    struct pattern *pattern = NEW(arena, struct pattern);
    int status =
        regcomp(&pattern->regex, expand_digit_class(arena, text), REG_EXTENDED | REG_NOSUB);

    if (status != 0) {
        char reason[128];

        regerror(status, &pattern->regex, reason, sizeof reason);
        error_set(err, ERROR_USAGE,
                  "it takes a POSIX extended regular expression; put \\ before a literal ( or [",
                  "%s '%s': %s", what, text, reason);
        return NULL;
    }
    arena_defer(arena, release, &pattern->regex);
    pattern->text = text_copy(arena, slice_of(text));
    return pattern;
}

const char *pattern_text(const struct pattern *pattern)
{
    return pattern->text;
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
    return regexec(&pattern->regex, text, 0, NULL, 0) == 0;
}

const char *pattern_escape(struct arena *arena, const char *text)
{
    struct buffer out = {.arena = arena};

    for (const char *c = text; *c; c++) {
        if (strchr("\\^$.|?*+()[]{}", *c))
            buffer_put(&out, "\\");
        /* A control character has no place in a command that someone will paste. */
        buffer_add(&out,
                   (*c & 0x80) || utf8_is_control((uint8_t)*c) ? SLICE(".") : (struct slice){c, 1});
    }
    return buffer_text(&out);
}
