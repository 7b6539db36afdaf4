/* Checking what a caller hands in, and saying what is wrong. Shared names in this library begin
 * with gsr_, because its static form is linked into other people's programs. */
#ifndef RECORD_CHECK_H
#define RECORD_CHECK_H

#include "gpuscope_record.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The size of a struct in the first version: no caller has a smaller one. */
#define SIZE_UP_TO(type, last) (offsetof(type, last) + sizeof(((type *)0)->last))

/* Fills in `error`, which may be NULL, and returns `status`. */
__attribute__((format(printf, 3, 4))) gpuscope_record_status
gsr_error(gpuscope_record_error *error, gpuscope_record_status status, const char *format, ...);

gpuscope_record_status gsr_system_error(gpuscope_record_error *error, int number,
                                        const char *action, const char *path);

/* The length of the character at `text`, which is not at its end; 0 if it is not UTF-8. */
size_t gsr_character(const char *text, uint32_t *code);
bool gsr_is_utf8(const char *text);

/* NULL, empty, or only white space as Unicode defines it. */
bool gsr_is_blank(const char *text);

/* Copies a caller's struct into ours. False if it is NULL, smaller than `least`, or sets a member
 * that this version lacks. */
bool gsr_take(void *ours, size_t our_size, const void *theirs, size_t their_size, size_t least);

#endif
