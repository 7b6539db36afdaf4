#include "analysis/figures.h"

#include <math.h>

struct figures figures_unmeasured(void)
{
    struct figures figures = {.stall_pct = NAN, .peaks = peaks_none()};

    for (enum figure figure = 0; figure < FIGURES; figure++)
        figures.of[figure] = NAN;
    return figures;
}

double figures_sum(const struct figures *figures, enum figure first, int count)
{
    double sum = NAN;

    for (const double *value = figures->of + first; count > 0; value++, count--)
        sum = isnan(sum) ? *value : sum + fmax(*value, 0);
    return sum;
}

double figures_bytes(const struct figures *figures)
{
    bool has_both = !isnan(figures->of[READ_BYTES] + figures->of[WRITE_BYTES]);

    return has_both || isnan(figures->of[BYTES]) ? figures_sum(figures, READ_BYTES, 2)
                                                 : figures->of[BYTES];
}

bool figures_have_all_bytes(const struct figures *figures)
{
    return !isnan(figures->of[BYTES]) || !isnan(figures->of[READ_BYTES] + figures->of[WRITE_BYTES]);
}
