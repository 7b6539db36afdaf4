/* How near each kernel comes to the GPU's peak arithmetic and bandwidth. */
#ifndef ANALYSIS_ROOFLINE_H
#define ANALYSIS_ROOFLINE_H

#include "analysis/figures.h"
#include "analysis/shapes.h"

enum regime { REGIME_UNKNOWN, REGIME_MEMORY, REGIME_BALANCED, REGIME_COMPUTE };

/* All the launches of a kernel, or all the instances of an operator with one set of shapes. */
struct point {
    const char *name;
    const char *label;                /* for people, or NULL */
    const struct figures *figures;    /* or NULL */
    const struct shaped_work *shaped; /* or NULL */
    const struct peaks *peaks;
    double flops, bytes; /* NaN if unmeasured, as are the figures that need them */
    int64_t count, duration_ns;
    enum dtype dtype;
    struct peak roof;               /* for the data type and the units that do most of the work */
    double compute_pct, memory_pct; /* of the two roofs */
    bool is_above_peak;
    enum regime regime;
};

struct roofline {
    VEC(struct point) points; /* those with time, arithmetic and bytes; the most time first */
    int64_t total_ns;         /* that their shares are of */
    const struct point *main; /* the first with the data type that has most time; or NULL */
};

/* The user's peaks; then those of the product; then the recording's measured roofs. */
struct peaks peaks_of_device(struct arena *arena, const struct view *view, uint32_t device);

struct point point_of_counters(const char *name, const struct figures *figures,
                               const struct peaks *peaks, int64_t launches, int64_t duration_ns);
struct point point_of_shapes(struct arena *arena, const struct shaped_work *work,
                             const struct peaks *peaks);

/* Keeps the point if it can be drawn. */
void roofline_add(struct arena *arena, struct roofline *roofline, struct point point);
void roofline_finish(struct roofline *roofline);

static inline double point_intensity(const struct point *point)
{
    return point->flops / point->bytes;
}

static inline double point_rate(const struct point *point)
{
    return point->flops * SECOND / (double)point->duration_ns;
}

static inline double point_ridge(const struct point *point)
{
    return point->roof.per_second / point->peaks->memory.per_second;
}

#endif
