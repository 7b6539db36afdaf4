/* The arithmetic and the least memory traffic of framework operators, estimated from the shapes of
 * their inputs. */
#ifndef ANALYSIS_SHAPES_H
#define ANALYSIS_SHAPES_H

#include "analysis/view.h"
#include "knowledge/dtype.h"

/* The instances of one operator with the same inputs, whose kernels are all timed and in view. */
struct shaped_work {
    const char *operator_name;
    const char *shapes;   /* for people: "[512,896] [896,4864]" */
    const char *kernel;   /* the one with most of the time */
    const char *launcher; /* the innermost operator around that kernel's launch */
    enum dtype dtype;     /* of the inputs; TF32 where FP32 inputs ran in a TF32 kernel */
    uint32_t device;
    int64_t instances;
    int64_t kernel_ns, least_ns; /* of all instances, and of the fastest */
    double flops, bytes;         /* of all instances */
};

struct shape_table {
    VEC(struct shaped_work) rows;        /* the most time first */
    VEC(struct shaped_work) by_launcher; /* for shapes_launched_by() */
    /* Instances of such operators that ran a kernel in view and are in no row: their inputs do not
     * settle the work, or some of their kernel time was lost. */
    int64_t unusable;
};

struct shape_table shapes_analyze(struct arena *arena, const struct view *view);

/* The rows with this `launcher`, the most time first. Those that read alike are summed, whatever
 * their device. */
const struct shaped_work *shapes_launched_by(const struct shape_table *table, const char *launcher,
                                             uint32_t *count);

#endif
