/* Dividing 5% between the figures would leave ranks of five runs unable to show anything, and
 * would count kernels that move together as so many separate chances. Relabelling does neither. */
#include <math.h>

#include "base/inference.h"

#define RELABELLINGS 999
/* 4%, which leaves room for the luck of so few relabellings. */
#define MOST_ABOVE 40
/* That of rounding to a whole number. It keeps t finite where all runs of a side are equal. */
#define LEAST_VARIANCE (1.0 / 12)

/* A figure's values: the pairs' differences, or all runs less their mean. A labelling is a weight
 * for each, and the change in the mean is the weighted sum. */
struct figure {
    double *values;
    double squares;
};

struct design {
    size_t size;
    bool is_paired;
    double *weights;
    double weight_squares;
};

static struct figure figure_of(struct arena *arena, const struct two_samples *samples, size_t size)
{
    struct figure figure = {NEW_ARRAY(arena, double, size), 0};
    size_t after = samples->after_count;
    double sum = 0;

    for (size_t i = 0; i < size; i++) {
        figure.values[i] = samples_use_pairs(samples) ? samples->after[i] - samples->before[i]
                           : i < after                ? samples->after[i]
                                                      : samples->before[i - after];
        sum += figure.values[i];
    }
    for (size_t i = 0; i < size; i++) {
        figure.values[i] -= samples_use_pairs(samples) ? 0 : sum / (double)size;
        figure.squares += figure.values[i] * figure.values[i];
    }
    return figure;
}

static struct design design_of(struct arena *arena, const struct two_samples *samples)
{
    size_t after = samples->after_count,
           size = after + (samples_use_pairs(samples) ? 0 : samples->before_count);
    struct design design = {size, samples_use_pairs(samples), NEW_ARRAY(arena, double, size), 0};

    for (size_t i = 0; i < size; i++) {
        design.weights[i] = i < after ? 1 / (double)after : -1 / (double)samples->before_count;
        design.weight_squares += design.weights[i] * design.weights[i];
    }
    return design;
}

/* The change under the present labelling, and its standard error. */
static double mean_change(const struct design *design, const struct figure *figure, double *error)
{
    double change = 0, freedom = (double)design->size - (design->is_paired ? 1 : 2);

    for (size_t i = 0; i < design->size; i++)
        change += design->weights[i] * figure->values[i];
    double variance = (figure->squares - change * change / design->weight_squares) / freedom;
    *error = sqrt(MAX(variance, LEAST_VARIANCE) * design->weight_squares);
    return change;
}

/* Swaps the sides of each pair or not, or shuffles the runs between the sides. */
static void relabel(struct design *design, uint64_t *state)
{
    for (size_t i = 0; i < design->size; i++) {
        double weight = design->weights[i];
        size_t other = draw_below(state, design->is_paired ? 2 : i + 1);

        if (design->is_paired) {
            design->weights[i] = other ? -weight : weight;
        } else {
            design->weights[i] = design->weights[other];
            design->weights[other] = weight;
        }
    }
}

static double find_multiplier(struct design *design, const struct figure *figures, size_t count)
{
    double largest[RELABELLINGS] = {0};
    uint64_t state = DRAW_SEED;

    for (size_t round = 0; round < RELABELLINGS; round++) {
        relabel(design, &state);
        for (size_t i = 0; i < count; i++) {
            double error, t = fabs(mean_change(design, &figures[i], &error));

            t /= error;
            largest[round] = MAX(largest[round], t);
        }
    }
    reals_sort(largest, RELABELLINGS);
    /* The true labelling may be this very one, and rounding must not put it beyond. */
    return largest[RELABELLINGS - MOST_ABOVE] * (1 + 1e-9);
}

struct shift *joint_changes(struct arena *arena, const struct two_samples *figures, size_t count)
{
    struct shift *changes = NEW_ARRAY(arena, struct shift, count);

    if (count == 0)
        return changes;
    struct arena *scratch = arena_child(arena);
    struct design given = design_of(scratch, figures), shuffled = design_of(scratch, figures);
    struct figure *all = NEW_ARRAY(scratch, struct figure, count);
    for (size_t i = 0; i < count; i++)
        all[i] = figure_of(scratch, &figures[i], given.size);
    double multiplier = find_multiplier(&shuffled, all, count);
    for (size_t i = 0; i < count; i++) {
        double error, change = mean_change(&given, &all[i], &error);

        changes[i] =
            (struct shift){change, change - multiplier * error, change + multiplier * error};
    }
    arena_free(scratch);
    return changes;
}
