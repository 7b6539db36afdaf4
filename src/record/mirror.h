/* Ranges for a vendor's profiler, through libraries that are looked for at run time. */
#ifndef RECORD_MIRROR_H
#define RECORD_MIRROR_H

#include <stddef.h>

struct mirror {
    int (*push)(const char *name);
    int (*pop)(void);
};

struct mirrors {
    unsigned found; /* gpuscope_mirror bits */
    size_t count;
    struct mirror items[2];
};

/* Each library is looked for once in a process, and never unloaded. */
struct mirrors gsr_mirrors_find(unsigned wanted);

#endif
