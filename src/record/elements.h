/* Sizes of tensors, and sums over their elements in host memory. */
#ifndef RECORD_ELEMENTS_H
#define RECORD_ELEMENTS_H

#include "record/check.h"

/* Why a shape cannot be used, or NULL. */
const char *gsr_count_elements(const uint64_t *shape, size_t rank, uint64_t *elements);

/* False if the dtype has no known size, or the product overflows. */
bool gsr_dense_bytes(uint64_t elements, const char *dtype, uint64_t *bytes);

struct reduction {
    gpuscope_stats stats; /* if any element is not finite, the three figures are 0 */
    double norm;
};

/* Why the buffer cannot be reduced, or NULL. */
const char *gsr_reduce(const gpuscope_buffer *buffer, struct reduction *result);

#endif
