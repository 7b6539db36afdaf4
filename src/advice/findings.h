/* The words for what limits a kernel, and for each fault that its counters show. */
#ifndef ADVICE_FINDINGS_H
#define ADVICE_FINDINGS_H

#include "advice/phrases.h"

struct finding {
    const char *category, *stem;
    const char *issue;      /* follows the kernel's name */
    const char *suggestion; /* comes before the kernel's name */
    const char *evidence, *action;
};

struct finding finding_of_fault(struct arena *arena, const struct analysis *analysis,
                                const struct kernel_limit *limit, enum fault fault);

/* For an unknown bound only `issue` and `evidence` are set. */
struct finding finding_of_bound(struct arena *arena, const struct analysis *analysis,
                                const struct kernel_limit *limit);

/* "device-memory bandwidth" */
const char *phrase_bound(enum bound bound);

#endif
