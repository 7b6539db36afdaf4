/* Regular expressions that users give: POSIX extended, plus \d, matched anywhere in a name. */
#ifndef BASE_PATTERN_H
#define BASE_PATTERN_H

#include "base/arena.h"

struct pattern;

/* NULL, with a usage error that names `what` (such as "--step-marker"), if it does not compile. */
const struct pattern *pattern_compile(struct arena *arena, const char *text, const char *what,
                                      struct error *err);
bool pattern_matches(const struct pattern *pattern, const char *text);
const char *pattern_text(const struct pattern *pattern); /* as it was given */

/* A regular expression, in any common dialect, that matches `text` literally. */
const char *pattern_escape(struct arena *arena, const char *text);

#endif
