/* How each kernel's time changed: by its time per call, and by its number of calls. */
#ifndef EVIDENCE_KERNEL_CHANGES_H
#define EVIDENCE_KERNEL_CHANGES_H

#include "evidence/renames.h"

/* What makes two runs' kernels and copies comparable. */
enum change_basis {
    BY_TOTAL,
    BY_STEP, /* means over the whole steps after warm-up */
    BY_CALL, /* the new run's time per call, at the baseline's number of calls */
};

struct kernel_change {
    struct kernel_pair pair;
    const char *name, *label;            /* the baseline's, unless it was added */
    const struct usage *usage[SIDES];    /* NULL where it does not run */
    double calls[SIDES];                 /* in all, or for each step */
    struct delta time;                   /* on the basis; 0 where it does not run */
    int64_t by_duration_ns, by_calls_ns; /* of a matched kernel: they sum to its change */
    bool was_hot;
    bool is_primary; /* it changed by much, both for itself and for the run */
};

struct kernel_change_list {
    struct kernel_change *items;
    uint32_t count, capacity;
};

struct kernel_changes {
    enum change_basis basis;
    struct kernel_change_list matched;        /* by the baseline's time */
    struct kernel_change_list moved;          /* the same, the largest change first */
    struct kernel_change_list added, removed; /* the most time first */
    struct delta time;                        /* the sum; BY_CALL, of the matched ones alone */
    struct delta matched_time;
    int64_t by_duration_ns, by_calls_ns, added_ns, removed_ns;
};

/* `scope` must be SCOPE_STEPS for BY_STEP. */
struct kernel_changes kernels_compare(struct arena *arena, const struct side *sides,
                                      enum scope scope, enum change_basis basis);

/* If nearly all matched kernels are called more or less often by one factor, that; else 1. */
double kernels_call_ratio(const struct kernel_changes *changes);

/* As the contract has it: an added kernel is +100%. */
double kernel_change_pct(const struct kernel_change *change);

/* Its mean time per call. */
struct delta kernel_change_per_call(const struct kernel_change *change);

#endif
