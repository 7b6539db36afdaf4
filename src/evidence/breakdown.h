/* Where the judged device's time went in each of two runs, and which part explains the change. */
#ifndef EVIDENCE_BREAKDOWN_H
#define EVIDENCE_BREAKDOWN_H

#include "evidence/delta.h"
#include "evidence/side.h"

/* A side without a timeline has all UNKNOWN, and one without API calls its idle causes. */
struct breakdown {
    struct delta total, idle, parts[CAUSES];
    enum cause cause;      /* of the change in the total; CAUSES if there is none */
    struct delta of_cause; /* its part; all idle time where that cannot be explained */
};

/* For SCOPE_STEPS, the steady state's mean for one step. */
struct breakdown breakdown_compare(const struct side *sides, enum scope scope);

#endif
