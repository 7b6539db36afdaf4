#include "analysis/step_groups.h"

#include <stdlib.h>

#define MOST_GROUPS 8
#define WARMUP_RATIO 1.5

static int64_t launches_of(const struct step *step)
{
    return step->work.kernels + step->graphs;
}

static bool within(int64_t a, int64_t b, double ratio, int64_t slack)
{
    return MAX(a, b) <= scaled(MIN(a, b), ratio) + slack;
}

static double likeness(const struct step *a, const struct step *b)
{
    int both = 0, either = 0;

    for (int i = 0; i < SKETCH_WORDS; i++) {
        both += __builtin_popcountll(a->sketch[i] & b->sketch[i]);
        either += __builtin_popcountll(a->sketch[i] | b->sketch[i]);
    }
    return either ? (double)both / either : 1;
}

/* vLLM and SGLang name a step after its batch: "execute_context_2(...)_generation_30(...)". */
static const char *named_role(const struct step_series *series, const struct step *step)
{
    const char *context = series->source == STEPS_SERVER ? strstr(step->name, "context_") : NULL;

    if (!context || !is_digit(context[strlen("context_")]))
        return NULL;
    return strtol(context + strlen("context_"), NULL, 10) > 0 ? "prefill" : "decode";
}

static bool are_alike(const struct step_series *series, const struct step *a, const struct step *b)
{
    if (named_role(series, a) || named_role(series, b))
        return named_role(series, a) == named_role(series, b);
    return likeness(a, b) >= 0.75 && within(launches_of(a), launches_of(b), 1.2, 0) &&
           within(a->compute_ns, b->compute_ns, 2, 5 * MICROSECOND);
}

/* Each step is compared with a group's latest, so that slow drift, as of a growing sequence,
 * stays in one group. The last group takes whatever fits no other. */
static void assign_groups(struct arena *arena, struct step_series *series)
{
    uint32_t latest[MOST_GROUPS] = {0};

    for (uint32_t i = 0; i < series->steps.count; i++) {
        struct step *step = &series->steps.items[i];

        for (step->group = 0; step->group < MIN(series->groups.count, MOST_GROUPS - 1);
             step->group++)
            if (are_alike(series, step, &series->steps.items[latest[step->group]]))
                break;
        if (step->group == series->groups.count)
            *VEC_PUSH(arena, &series->groups) =
                (struct step_group){.role = named_role(series, step)};
        latest[step->group] = i;
        series->groups.items[step->group].count++;
    }
}

/* A group that has no steady step is still described, by all of its steps. */
static void measure_group(struct arena *arena, struct step_series *series, uint32_t index)
{
    struct step_group *group = &series->groups.items[index];
    struct samples durations = {0}, gpu = {0}, kernels = {0};

    group->is_steady = false;
    for (uint32_t i = 0; i < series->steps.count; i++)
        group->is_steady |=
            series->steps.items[i].group == index && step_is_steady(&series->steps.items[i]);
    for (uint32_t i = 0; i < series->steps.count; i++) {
        const struct step *step = &series->steps.items[i];

        if (step->group != index || (group->is_steady && !step_is_steady(step)))
            continue;
        *VEC_PUSH(arena, &durations) = step->duration_ns;
        *VEC_PUSH(arena, &gpu) = step->work.gpu_ns;
        *VEC_PUSH(arena, &kernels) = launches_of(step);
    }
    group->duration = stats_of(durations.items, durations.count);
    group->gpu_ns = stats_median(gpu.items, gpu.count);
    group->kernels = stats_median(kernels.items, kernels.count);
}

/* The main group has the most steps with work. Of single steps, it is the one that does most. */
static void measure_groups(struct arena *arena, struct step_series *series)
{
    series->main_group = 0;
    for (uint32_t i = 0; i < series->groups.count; i++) {
        const struct step_group *group = &series->groups.items[i];
        const struct step_group *best = &series->groups.items[series->main_group];

        measure_group(arena, series, i);
        if (group->is_steady != best->is_steady ? group->is_steady
            : group->count != best->count       ? group->count > best->count
                                                : group->kernels >= best->kernels)
            series->main_group = i;
    }
}

/* Decoding repeats one small step, and the rarer steps that compute far more take in a prompt.
 * A first step that only searches for algorithms launches far more kernels as well. */
static void name_roles(struct step_series *series)
{
    struct step_group *decode = &series->groups.items[series->main_group];

    for (uint32_t i = 0; i < series->groups.count && decode->count >= 3; i++) {
        struct step_group *group = &series->groups.items[i];

        if (group->role || group->count >= decode->count ||
            group->gpu_ns < scaled(decode->gpu_ns, 1.5))
            continue;
        group->role = "prefill";
        decode->role = "decode";
    }
}

static bool is_cut_short(const struct step_series *series, const struct step *step)
{
    const struct step_group *main = &series->groups.items[series->main_group];
    const struct step_group *own = &series->groups.items[step->group];

    if (step->work.ops == 0)
        return true;
    if (own == main)
        return !own->role && launches_of(step) * 10 < main->kernels * 9;
    return !own->role && own->count <= 2 && launches_of(step) * 10 < main->kernels * 9 &&
           step->work.gpu_ns < main->gpu_ns;
}

static void flag_warmup(struct arena *arena, struct step_series *series)
{
    struct samples later = {0};

    for (uint32_t i = series->steps.count / 2; i < series->steps.count; i++)
        if (series->steps.items[i].group == series->main_group &&
            step_is_steady(&series->steps.items[i]))
            *VEC_PUSH(arena, &later) = series->steps.items[i].duration_ns;
    int64_t usual_ns = stats_median(later.items, later.count);
    for (uint32_t i = 0; i < series->steps.count / 2 && later.count > 0; i++) {
        struct step *step = &series->steps.items[i];
        const struct step_group *own = &series->groups.items[step->group];
        bool is_own_kind = step->group != series->main_group && (own->role || own->count > 2);

        if (step->is_partial)
            continue;
        if (step->duration_ns <=
            scaled(is_own_kind ? stats_round(own->duration.median) : usual_ns, WARMUP_RATIO))
            break;
        step->is_warmup = true;
    }
}

void steps_group(struct arena *arena, struct step_series *series, bool may_generate)
{
    struct arena *scratch = arena_child(arena);
    struct step *first = series->steps.items, *last = first + series->steps.count - 1;
    struct samples steady = {0}, periods = {0};

    assign_groups(arena, series);
    measure_groups(scratch, series);
    if (may_generate)
        name_roles(series);
    first->is_partial |= first != last && is_cut_short(series, first);
    last->is_partial |= first != last && is_cut_short(series, last);
    flag_warmup(scratch, series);
    measure_groups(scratch, series);
    for (const struct step *step = first; step <= last; step++) {
        if (!step_is_steady(step))
            continue;
        *VEC_PUSH(scratch, &steady) = step->duration_ns;
        if (step > first && step_is_steady(step - 1))
            *VEC_PUSH(scratch, &periods) = step->work.hull.end_ns - step[-1].work.hull.end_ns;
    }
    series->gpu_period_ns = periods.count ? stats_median(periods.items, periods.count) : UNKNOWN;
    series->duration = stats_of(steady.items, steady.count);
    arena_free(scratch);
}
