/* A run trace's health, summed up for the analysis report. */
#ifndef EVIDENCE_RUN_FAULTS_H
#define EVIDENCE_RUN_FAULTS_H

#include "trace/run.h"

struct run_fault {
    const char *code, *message; /* of the first with this code */
    int64_t count;
    bool is_error;
};

struct run_faults {
    struct run_fault *items;
    uint32_t count, capacity;
};

/* One for each code, in the order of the health checks. */
struct run_faults run_faults_find(struct arena *arena, const struct run_trace *run);

#endif
