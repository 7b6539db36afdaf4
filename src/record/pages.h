/* Faulting memory in before it is used: page faults would be the largest part of a span's cost. */
#ifndef RECORD_PAGES_H
#define RECORD_PAGES_H

#include <stddef.h>

/* How much is made ready at a time while recording. More would make the pause show. */
#define READY_BYTES ((size_t)1 << 16)

/* The memory's content may be changed. */
void gsr_pages_ready(void *memory, size_t size);

#endif
