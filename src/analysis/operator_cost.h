/* What one call of a PyTorch operator must compute and move, given its arguments. */
#ifndef ANALYSIS_OPERATOR_COST_H
#define ANALYSIS_OPERATOR_COST_H

#include "knowledge/dtype.h"
#include "trace/trace.h"

enum operator_family { FAMILY_NONE, FAMILY_MATMUL, FAMILY_CONVOLUTION, FAMILY_ATTENTION };

struct operator_cost {
    enum operator_family family; /* known from the name alone */
    enum dtype dtype;
    const char *shapes;  /* for people; NULL if the arguments do not settle the cost */
    double flops, bytes; /* the bytes read each input once and write each output once */
};

struct operator_cost operator_cost(struct arena *arena, const struct trace *trace,
                                   const struct operator_inputs *inputs);

#endif
