/* Finds events in text that is not valid JSON, and mends them. Kineto prints names and values
 * without escaping them, so real traces hold stray quotes, bare words and keys with no value.
 * All text must be padded as base/json_scan.h describes. */
#ifndef READ_KINETO_REPAIR_H
#define READ_KINETO_REPAIR_H

#include "base/text.h"

/* If the brace at `close` is followed by a comma and what looks like an event, that event. */
const char *repair_event_after(const char *close);

/* Whether `text` looks like the sound beginning of one long value. */
bool repair_is_unfinished(struct slice text);

/* The end of the event that begins `text`: the first brace that another event or the end of the
 * array follows. NULL if there is none. */
const char *repair_find_end(struct slice text);

/* The event as valid JSON, padded: stray quotes are escaped, and other bad values become null. */
const char *repair_event(struct arena *arena, struct slice event);

/* The start of the next key, found by the comma before it and the colon after it; or NULL. */
const char *repair_find_key(struct slice text);

#endif
