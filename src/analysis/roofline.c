#include "analysis/roofline.h"

#include <math.h>

#include "analysis/samples.h"

/* A clock can run a little above the datasheet's, and a short kernel's time is coarse. */
#define ABOVE_PEAK_PCT 105
#define BALANCED_WITHIN 0.05

/* rocprof-compute's roofline.csv. */
static struct peaks measured_roofs(const struct trace *trace, int64_t number)
{
    static const char *const vector[DTYPES] = {"FP32Flops", "FP64Flops", "",     "FP16Flops",
                                               "BF16Flops", "FP8Flops",  "I8Ops"};
    static const char *const matrix[DTYPES] = {"MFMAF32Flops", "MFMAF64Flops",  "",
                                               "MFMAF16Flops", "MFMABF16Flops", "MFMAF8Flops",
                                               "MFMAI8Ops"};
    struct peaks peaks = peaks_none();

    for (uint32_t i = 0; i < trace->roofs.count; i++) {
        const struct measured_roof *roof = &trace->roofs.items[i];
        const char *name = trace_text(trace, roof->name);

        if (roof->device_id != number && roof->device_id != trace->roofs.items[0].device_id)
            continue;
        if (strcmp(name, "HBMBw") == 0)
            peak_set(&peaks.memory, roof->per_second, PEAK_MEASURED);
        for (enum dtype dtype = 0; dtype < DTYPES; dtype++)
            if (strcmp(name, vector[dtype]) == 0 || strcmp(name, matrix[dtype]) == 0)
                peak_set(*name == 'M' ? &peaks.matrix[dtype] : &peaks.vector[dtype],
                         roof->per_second, PEAK_MEASURED);
    }
    return peaks;
}

struct peaks peaks_of_device(struct arena *arena, const struct view *view, uint32_t device)
{
    const struct trace *trace = view->trace;
    const struct gpu_info *info = &trace->devices.items[device].info;
    struct peaks peaks = view->options->peaks ? *view->options->peaks : peaks_none();
    struct peaks listed =
        peaks_of_product(arena, (struct gpu_identity){trace_text(trace, info->name),
                                                      trace_text(trace, info->architecture),
                                                      info->units, info->memory_bytes});
    struct peaks measured = measured_roofs(trace, trace->devices.items[device].number);

    peaks_fill(&peaks, &listed);
    peaks_fill(&peaks, &measured);
    return peaks;
}

static struct peak higher_peak(const struct peaks *peaks, enum dtype dtype)
{
    return peaks->vector[dtype].per_second > peaks->matrix[dtype].per_second ||
                   !peaks->matrix[dtype].source
               ? peaks->vector[dtype]
               : peaks->matrix[dtype];
}

static void place(struct point *point)
{
    double seconds = point->duration_ns > 0 ? (double)point->duration_ns / SECOND : NAN;
    double distance = point_intensity(point) / point_ridge(point);

    point->compute_pct = 100 * point->flops / seconds / point->roof.per_second;
    point->memory_pct = 100 * point->bytes / seconds / point->peaks->memory.per_second;
    point->is_above_peak =
        point->memory_pct > ABOVE_PEAK_PCT ||
        100 * point->flops / seconds / higher_peak(point->peaks, point->dtype).per_second >
            ABOVE_PEAK_PCT;
    point->regime = isnan(distance) || point->is_above_peak ? REGIME_UNKNOWN
                    : fabs(distance - 1) <= BALANCED_WITHIN ? REGIME_BALANCED
                    : distance > 1                          ? REGIME_COMPUTE
                                                            : REGIME_MEMORY;
}

struct point point_of_counters(const char *name, const struct figures *figures,
                               const struct peaks *peaks, int64_t launches, int64_t duration_ns)
{
    struct point point = {.name = name,
                          .figures = figures,
                          .peaks = peaks,
                          .flops = round(figures_flops(figures) * (double)launches),
                          .bytes = round(figures_bytes(figures) * (double)launches),
                          .count = launches,
                          .duration_ns = duration_ns};
    enum figure most = VECTOR_FLOPS;

    for (enum figure figure = VECTOR_FLOPS; figure < MATRIX_FLOPS + DTYPES; figure++)
        if (figures->of[figure] > fmax(figures->of[most], 0))
            most = figure;
    point.dtype = (most - VECTOR_FLOPS) % DTYPES;
    point.roof = most >= MATRIX_FLOPS ? peaks->matrix[point.dtype] : peaks->vector[point.dtype];
    /* A count of plain instructions does not say which units would do that type's work. */
    if (figures->dtype_is_from_name && point.dtype != DTYPE_FP32 && point.dtype != DTYPE_FP64)
        point.roof = higher_peak(peaks, point.dtype);
    place(&point);
    return point;
}

struct point point_of_shapes(struct arena *arena, const struct shaped_work *work,
                             const struct peaks *peaks)
{
    struct point point = {.name = text_format(arena, "%s %s", work->operator_name, work->shapes),
                          .shaped = work,
                          .peaks = peaks,
                          .flops = work->flops,
                          .bytes = work->bytes,
                          .count = work->instances,
                          .duration_ns = work->kernel_ns,
                          .dtype = work->dtype,
                          .roof = higher_peak(peaks, work->dtype)};

    place(&point);
    return point;
}

void roofline_add(struct arena *arena, struct roofline *roofline, struct point point)
{
    if (point.flops > 0 && point.bytes > 0 && point.duration_ns > 0 &&
        isfinite(point.flops + point.bytes))
        *VEC_PUSH(arena, &roofline->points) = point;
}

static int compare_points(const void *a, const void *b)
{
    const struct point *x = a, *y = b;
    int order = rank_by_time(x->duration_ns, x->name, y->duration_ns, y->name);

    return order ? order : COMPARE(x->dtype, y->dtype);
}

void roofline_finish(struct roofline *roofline)
{
    int64_t dtype_ns[DTYPES] = {0};

    VEC_SORT(&roofline->points, compare_points);
    for (uint32_t i = 0; i < roofline->points.count; i++) {
        dtype_ns[roofline->points.items[i].dtype] += roofline->points.items[i].duration_ns;
        roofline->total_ns += roofline->points.items[i].duration_ns;
    }
    for (uint32_t i = 0; i < roofline->points.count; i++)
        if (!roofline->main ||
            dtype_ns[roofline->points.items[i].dtype] > dtype_ns[roofline->main->dtype])
            roofline->main = &roofline->points.items[i];
}
