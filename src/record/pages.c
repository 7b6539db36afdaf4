#include "record/pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* from Linux 5.14 */
#endif

void gsr_pages_ready(void *memory, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), before = (uintptr_t)memory % page;

    if (madvise((char *)memory - before, size + before, MADV_POPULATE_WRITE) != 0)
        for (size_t i = 0; i < size; i += page)
            ((volatile char *)memory)[i] = 0;
}
