/* How the tensor statistics of two cohorts of run traces differ, label by label. */
#include "evidence/cohort_steps.h"

struct tally {
    struct tensor_change change; /* with sums in place of the means */
    uint32_t last_run;
};

struct tallies {
    struct strings labels;
    VEC(struct tally) rows;
};

static void add_run(struct cohorts *c, struct tallies *tallies, uint32_t index)
{
    const struct run_trace *run = c->all.items[index].trace;

    for (uint32_t i = 0; i < run->stats.count; i++) {
        const struct run_stats *stats = &run->stats.items[i];
        const char *label = run_text(run, stats->label);
        uint32_t id = strings_add(c->arena, &tallies->labels, slice_of(label));

        if (id == tallies->rows.count)
            *VEC_PUSH(c->arena, &tallies->rows) = (struct tally){{.label = label}, NONE};
        struct tally *row = &tallies->rows.items[id];
        struct tensor_side *side =
            &row->change.sides[index < c->sides[BEFORE].runs.count ? BEFORE : AFTER];
        side->rms += stats->rms;
        side->abs_max += stats->abs_max;
        side->non_finite = run_add(side->non_finite, stats->non_finite);
        side->events++;
        side->runs += row->last_run != index;
        row->last_run = index;
    }
}

static double ratio_of(double before, double after)
{
    return before != 0 ? after / before : after == 0 ? 1 : NAN;
}

static double distance(const struct tensor_change *change)
{
    return change->rms_ratio > 0 ? fabs(log(change->rms_ratio)) : INFINITY;
}

static int by_distance(const void *x, const void *y)
{
    const struct tensor_change *a = x, *b = y;
    int order = COMPARE(distance(b), distance(a));

    return order ? order : run_compare(a->label, b->label);
}

static int by_text(const void *a, const void *b)
{
    return run_compare(*(const char *const *)a, *(const char *const *)b);
}

void cohorts_compare_tensors(struct cohorts *c)
{
    struct tallies tallies = {0};

    for (uint32_t i = 0; i < c->all.count; i++)
        add_run(c, &tallies, i);
    for (uint32_t i = 0; i < tallies.rows.count; i++) {
        struct tensor_change change = tallies.rows.items[i].change;
        struct tensor_side *sides = change.sides;

        if (!sides[BEFORE].events || !sides[AFTER].events) {
            int side = sides[BEFORE].events ? BEFORE : AFTER;

            *VEC_PUSH(c->arena, &c->unmatched[side]) = change.label;
            continue;
        }
        for (int side = 0; side < SIDES; side++) {
            sides[side].rms /= (double)sides[side].events;
            sides[side].abs_max /= (double)sides[side].events;
        }
        change.rms_ratio = ratio_of(sides[BEFORE].rms, sides[AFTER].rms);
        change.abs_max_ratio = ratio_of(sides[BEFORE].abs_max, sides[AFTER].abs_max);
        *VEC_PUSH(c->arena, &c->tensors) = change;
    }
    VEC_SORT(&c->tensors, by_distance);
    for (int side = 0; side < SIDES; side++)
        VEC_SORT(&c->unmatched[side], by_text);
}
