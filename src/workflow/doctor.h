/* What this build can read, and what this machine could record. Nothing is run or changed. */
#ifndef WORKFLOW_DOCTOR_H
#define WORKFLOW_DOCTOR_H

#include "base/text.h"

/* Analysis needs no GPU and no profiler, so their absence is only a warning. A failure is a GPU
 * that is there and cannot be used. */
enum check_status { CHECK_OK, CHECK_WARN, CHECK_FAIL };

struct check {
    const char *name;
    enum check_status status;
    const char *detail;
};

struct checks {
    struct check *items;
    uint32_t count, capacity;
};

/* `root` is put before /proc, /sys and /dev; "" for this machine's own. */
struct checks doctor_examine(struct arena *arena, const char *root);

#endif
