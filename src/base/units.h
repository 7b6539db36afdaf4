/* Quantities as people read and write them. UNKNOWN and NaN read "-". */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include "base/text.h"

const char *units_time(struct arena *arena, int64_t ns);      /* "1.23 ms" */
const char *units_bytes(struct arena *arena, int64_t bytes);  /* "1.23 MB": powers of 1000 */
const char *units_count(struct arena *arena, int64_t count);  /* "1,234" */
const char *units_percent(struct arena *arena, double value); /* "12.3%" */
const char *units_rate(struct arena *arena, double gbps);     /* "12.3 GB/s" */
const char *units_speedup(struct arena *arena, double ratio); /* "1.23x" */

/* "1,234,567", "12.3" or "0.00123" */
const char *units_real(struct arena *arena, double value);

/* "1 kernel", "1,234 kernels", "2 copies", "2 launches". */
const char *units_counted(struct arena *arena, int64_t count, const char *noun);

/* Reads a time with its unit (ns, us, µs, ms, s or min), such as "1.5s". "0" needs none. */
bool units_parse_time(struct slice text, int64_t *ns);

/* Reads a decimal number, exponent allowed, times 10^`shift` and rounded to an integer, without
 * passing through floating point. Returns the end of the number, or NULL if there is none.
 * `*value` is UNKNOWN if it does not fit. The text must end in a character that is no digit. */
const char *units_parse_decimal(const char *text, int shift, int64_t *value);

#endif
