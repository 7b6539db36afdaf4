#include "ops/peaks.h"

#include <stdlib.h>
#include <strings.h>

#define HIGHEST_PEAK 1e9

static bool read_compute_peak(const char *text, struct peaks *peaks, struct error *err)
{
    const char *equals = strchr(text, '=');
    enum dtype dtype = 0;
    char *end;

    while (equals && dtype < DTYPES &&
           (strncasecmp(text, dtype_name(dtype), (size_t)(equals - text)) != 0 ||
            strlen(dtype_name(dtype)) != (size_t)(equals - text)))
        dtype++;
    double tera = strtod(equals ? equals + 1 : text, &end);
    if (dtype == DTYPES || *end || !(tera > 0 && tera < HIGHEST_PEAK))
        return error_set(
            err, ERROR_USAGE,
            "write it as 67 or bf16=989; the types are fp64, fp32, tf32, fp16, bf16, fp8 and int8",
            "--peak-tflops \"%s\" is not a data type and a number above 0", text);
    peak_set(&peaks->vector[dtype], tera * 1e12, PEAK_GIVEN);
    peak_set(&peaks->matrix[dtype], tera * 1e12, PEAK_GIVEN);
    return true;
}

static bool read_bandwidth(double giga, const char *flag, struct peak *peak, struct error *err)
{
    peak_set(peak, giga * 1e9, PEAK_GIVEN);
    return (giga != 0 && giga < HIGHEST_PEAK) ||
           error_set(err, ERROR_USAGE, "give it in GB/s, as a number above 0",
                     "%s %g is no bandwidth", flag, giga);
}

const struct peaks *peaks_read(struct arena *arena, const json_t *request, struct error *err)
{
    struct peaks *peaks = NEW(arena, struct peaks);

    *peaks = peaks_none();
    if (!read_bandwidth(request_number(request, "peak_gbps", -1), "--peak-gbps", &peaks->memory,
                        err) ||
        !read_bandwidth(request_number(request, "peak_link_gbps", -1), "--peak-link-gbps",
                        &peaks->link, err))
        return NULL;
    for (size_t i = 0; i < request_list_size(request, "peak_tflops"); i++)
        if (!read_compute_peak(request_list_item(request, "peak_tflops", i), peaks, err))
            return NULL;
    return peaks;
}
