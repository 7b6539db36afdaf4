/* Where a change between two cohorts of profiles came from: each kernel, and each cause. */
#include "evidence/cohort_steps.h"

/* They are chosen by their time in all runs, which says nothing of which side has more. */
#define MOST_KERNELS 1000

struct part {
    struct part_change change;
    double total_ns;
    double *ns; /* for each run: the baseline's in their order, then the candidate's */
};

struct parts {
    struct part *items;
    uint32_t count, capacity;
};

static const struct sample_parts *parts_at(const struct cohorts *c, uint32_t index, bool of_kernels)
{
    uint32_t first_after = c->sides[BEFORE].runs.count;
    const struct cohort *side = &c->sides[index < first_after ? BEFORE : AFTER];
    const struct profile_sample *sample =
        side->runs.items[side->order[index < first_after ? index : index - first_after]].profile;

    return of_kernels ? &sample->kernels : &sample->causes;
}

static int by_total(const void *x, const void *y)
{
    const struct part *a = x, *b = y;
    int order = COMPARE(b->total_ns, a->total_ns);

    return order ? order : strcmp(a->change.name, b->change.name);
}

/* The most time first. */
static struct parts list_parts(const struct cohorts *c, bool of_kernels)
{
    struct strings names = {0};
    struct parts parts = {0};

    for (uint32_t run = 0; run < c->all.count; run++) {
        const struct sample_parts *rows = parts_at(c, run, of_kernels);

        for (uint32_t i = 0; i < rows->count; i++) {
            const struct sample_part *row = &rows->items[i];
            uint32_t id = strings_add(c->arena, &names, slice_of(row->name));

            if (id >= parts.count)
                *VEC_PUSH(c->arena, &parts) = (struct part){
                    .change = {.name = row->name, .label = row->label ? row->label : row->name}};
            parts.items[id].total_ns += row->ns == UNKNOWN ? 0 : (double)row->ns;
        }
    }
    VEC_SORT(&parts, by_total);
    return parts;
}

/* A kernel that a run lacks took no time there, but a cause that it lacks was not measured. */
static void fill_parts(const struct cohorts *c, struct parts *parts, bool of_kernels)
{
    struct strings names = {0};

    for (uint32_t i = 0; i < parts->count; i++) {
        strings_add(c->arena, &names, slice_of(parts->items[i].change.name));
        parts->items[i].ns = NEW_ARRAY(c->arena, double, c->all.count);
        for (uint32_t run = 0; run < c->all.count && !of_kernels; run++)
            parts->items[i].ns[run] = NAN;
    }
    for (uint32_t run = 0; run < c->all.count; run++) {
        const struct sample_parts *rows = parts_at(c, run, of_kernels);

        for (uint32_t i = 0; i < rows->count; i++) {
            const struct sample_part *row = &rows->items[i];
            uint32_t id = strings_find(&names, slice_of(row->name));

            if (id >= parts->count)
                continue;
            parts->items[id].ns[run] = row->ns == UNKNOWN ? NAN : (double)row->ns;
            parts->items[id].change.calls[run < c->sides[BEFORE].runs.count ? BEFORE : AFTER] +=
                row->calls;
        }
    }
}

/* Returns whether every run measured it. */
static bool average(const struct cohorts *c, struct part *part)
{
    const double *ns = part->ns;

    part->change.change = (struct shift){NAN, NAN, NAN};
    for (int side = 0; side < SIDES; side++) {
        uint32_t count = c->sides[side].runs.count;

        for (uint32_t i = 0; i < count; i++)
            part->change.mean_ns[side] += *ns++;
        part->change.mean_ns[side] /= count;
        part->change.calls[side] /= count;
    }
    return !isnan(part->change.mean_ns[BEFORE] + part->change.mean_ns[AFTER]);
}

static double weight_of(const struct part_change *part)
{
    return isnan(part->change.estimate) ? -1 : fabs(part->change.estimate);
}

static int by_change(const void *x, const void *y)
{
    const struct part_change *a = x, *b = y;
    int order = COMPARE(weight_of(b), weight_of(a));

    return order ? order : strcmp(a->name, b->name);
}

static void check_shared_kernels(struct cohorts *c)
{
    for (uint32_t i = 0; i < c->kernels.count; i++)
        if (c->kernels.items[i].calls[BEFORE] > 0 && c->kernels.items[i].calls[AFTER] > 0)
            return;
    if (c->kernels.count > 0)
        *VEC_PUSH(c->arena, &c->caveats) = (struct cohort_reason){
            "no_shared_kernel", "no kernel is on both sides, so they may be of different programs"};
}

void cohorts_compare_parts(struct cohorts *c)
{
    struct parts lists[] = {list_parts(c, false), list_parts(c, true)};
    struct part_changes *results[] = {&c->causes, &c->kernels};
    uint32_t before = c->sides[BEFORE].runs.count;
    VEC(struct two_samples) figures = {0};

    c->kernels_left_out = lists[1].count - MIN(lists[1].count, MOST_KERNELS);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        lists[list].count = MIN(lists[list].count, MOST_KERNELS);
        fill_parts(c, &lists[list], results[list] == &c->kernels);
        for (uint32_t i = 0; i < lists[list].count; i++) {
            struct part *part = &lists[list].items[i];

            if (average(c, part))
                *VEC_PUSH(c->arena, &figures) = (struct two_samples){
                    part->ns, part->ns + before, before, c->all.count - before, c->is_paired};
            else
                part->ns = NULL;
        }
    }
    const struct shift *next = joint_changes(c->arena, figures.items, figures.count);
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (uint32_t i = 0; i < lists[list].count; i++) {
            struct part *part = &lists[list].items[i];

            if (part->ns) {
                part->change.change = *next++;
                /* The same, but without the rounding of a weighted sum. */
                part->change.change.estimate =
                    part->change.mean_ns[AFTER] - part->change.mean_ns[BEFORE];
            }
            *VEC_PUSH(c->arena, results[list]) = part->change;
        }
        VEC_SORT(results[list], by_change);
    }
    check_shared_kernels(c);
}
