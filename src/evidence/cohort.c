#include "evidence/cohort_steps.h"

#include "advice/phrases.h"

const char *const cohort_verdicts[] = {"ineligible", "candidate_faster", "candidate_slower",
                                       "inconclusive"};
const char *const cohort_methods[] = {"percentile_bootstrap", "rank_sum", "signed_rank"};
const char *const cohort_titles[] = {"baseline", "candidate"};

void cohorts_refuse(struct cohorts *c, const char *code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *message = text_vformat(c->arena, format, args);
    va_end(args);
    *VEC_PUSH(c->arena, &c->reasons) = (struct cohort_reason){code, message};
}

void cohorts_check_sizes(struct cohorts *c)
{
    uint32_t before = c->sides[BEFORE].runs.count, after = c->sides[AFTER].runs.count;

    if (MIN(before, after) < FEWEST_RUNS)
        cohorts_refuse(c, "insufficient_runs",
                       "each side needs %d separate runs; the baseline has %u and the candidate %u",
                       FEWEST_RUNS, before, after);
}

bool cohorts_find_repeat(struct cohorts *c, const char *(*text_of)(const struct kept_run *),
                         const struct kept_run *found[2])
{
    struct strings seen = {0};
    uint32_t *owner = arena_indexes(c->arena, c->all.count);

    for (uint32_t i = 0; i < c->all.count; i++) {
        const char *text = text_of(&c->all.items[i]);

        if (!text)
            continue;
        uint32_t id = strings_add(c->arena, &seen, slice_of(text));
        if (owner[id] != NONE) {
            found[0] = &c->all.items[owner[id]];
            found[1] = &c->all.items[i];
            return true;
        }
        owner[id] = i;
    }
    return false;
}

static void check_implementation(struct cohorts *c, int side)
{
    const struct kept_runs *runs = &c->sides[side].runs;
    const struct kept_run *missing = NULL, *blank = NULL, *other = NULL;

    for (uint32_t i = runs->count; i-- > 0;) {
        const struct kept_run *run = &runs->items[i];

        missing = run->implementation ? missing : run;
        blank = run->implementation && run_is_blank(run->implementation) ? run : blank;
        other = texts_match(run->implementation, runs->items[0].implementation) ? other : run;
    }
    if (missing)
        cohorts_refuse(c, "implementation_id_missing", "%s, of the %s, names no implementation%s",
                       missing->path, cohort_titles[side],
                       missing->profile ? "; publish it with `--implementation`" : "");
    else if (blank)
        cohorts_refuse(c, "implementation_id_empty", "%s, of the %s, has a blank implementation",
                       blank->path, cohort_titles[side]);
    else if (other)
        cohorts_refuse(c, "implementation_id_inconsistent",
                       "the %s mixes implementations: %s has %s, and %s has %s",
                       cohort_titles[side], runs->items[0].path,
                       phrase_name(c->arena, runs->items[0].implementation), other->path,
                       phrase_name(c->arena, other->implementation));
    else
        c->sides[side].implementation = runs->items[0].implementation;
}

/* The side's runs, by pair id; NULL if it has a reason. */
static struct keyed *sort_pairs(struct cohorts *c, int side)
{
    const struct kept_runs *runs = &c->sides[side].runs;
    struct keyed *pairs = NEW_ARRAY(c->arena, struct keyed, runs->count);
    struct strings ids = {0};

    for (uint32_t i = 0; i < runs->count; i++) {
        const struct kept_run *run = &runs->items[i];

        if (!run->pair || !run->sample_ns.is_set) {
            cohorts_refuse(c, "pairing_incomplete", "the runs are paired, but %s has no %s",
                           run->path, run->pair ? "sample" : "pair id");
            return NULL;
        }
        pairs[i] = (struct keyed){strings_add(c->arena, &ids, slice_of(run->pair)), i};
        if (pairs[i].key != i) {
            cohorts_refuse(c, "pair_ids_duplicated", "the %s has the pair id %s twice",
                           cohort_titles[side], phrase_name(c->arena, run->pair));
            return NULL;
        }
    }
    run_sort_by_text(c->arena, ids.items, pairs, runs->count);
    return pairs;
}

static void check_pairs(struct cohorts *c)
{
    const struct kept_runs *before = &c->sides[BEFORE].runs, *after = &c->sides[AFTER].runs;
    bool is_asked = false, is_same = before->count == after->count;

    for (uint32_t i = 0; i < c->all.count; i++)
        is_asked |= c->all.items[i].pair != NULL;
    const struct keyed *x = is_asked ? sort_pairs(c, BEFORE) : NULL,
                       *y = x ? sort_pairs(c, AFTER) : NULL;
    if (!y)
        return;
    for (uint32_t i = 0; is_same && i < before->count; i++)
        is_same = texts_match(before->items[x[i].row].pair, after->items[y[i].row].pair);
    if (!is_same) {
        cohorts_refuse(c, "pair_sets_mismatch", "the two sides do not have the same pair ids");
        return;
    }
    c->is_paired = true;
    for (uint32_t i = 0; i < before->count; i++) {
        c->sides[BEFORE].order[i] = x[i].row;
        c->sides[AFTER].order[i] = y[i].row;
    }
}

static double *samples_of(struct arena *arena, const struct cohort *side)
{
    double *samples = NEW_ARRAY(arena, double, side->runs.count);

    for (uint32_t i = 0; i < side->runs.count; i++)
        samples[i] = (double)side->runs.items[side->order[i]].sample_ns.value;
    return samples;
}

static void summarize(struct arena *arena, struct cohort *side)
{
    double *values = samples_of(arena, side);
    uint32_t count = side->runs.count;

    reals_sort(values, count);
    side->median_ns = sorted_quantile(values, count, 0.5);
    side->p95_ns = sorted_quantile(values, count, 0.95);
    uint64_t middle = side->median_ns < 0x1p64 ? (uint64_t)round(side->median_ns) : UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t ns = side->runs.items[i].sample_ns.value;

        values[i] = (double)(MAX(ns, middle) - MIN(ns, middle));
    }
    reals_sort(values, count);
    side->mad_ns = sorted_quantile(values, count, 0.5);
}

/* Pairs are subtracted first, because a double does not hold all 64 bits of a sample. */
static struct two_samples both_samples(const struct cohorts *c)
{
    const struct cohort *x = &c->sides[BEFORE], *y = &c->sides[AFTER];
    double *before = samples_of(c->arena, x), *after = samples_of(c->arena, y);

    for (uint32_t i = 0; c->is_paired && c->has_traces && i < x->runs.count; i++) {
        uint64_t from = x->runs.items[x->order[i]].sample_ns.value,
                 to = y->runs.items[y->order[i]].sample_ns.value;

        before[i] = 0;
        after[i] = to >= from ? (double)(to - from) : -(double)(from - to);
    }
    return (struct two_samples){before, after, x->runs.count, y->runs.count, c->is_paired};
}

static void judge(struct cohorts *c)
{
    struct two_samples samples = both_samples(c);

    for (int side = 0; side < SIDES; side++)
        summarize(c->arena, &c->sides[side]);
    c->median_delta_ns = median_change(c->arena, samples);
    c->delta_pct = cohorts_pct(c, c->median_delta_ns);
    if (c->reasons.count > 0)
        return;
    if (c->has_profiles)
        c->method = samples_use_pairs(&samples) ? METHOD_SIGNED_RANK : METHOD_RANK_SUM;
    c->change = (c->has_profiles ? rank_change : bootstrap_change)(c->arena, samples);
    int sign = shift_sign(c->change);
    c->verdict = sign < 0 ? COHORT_FASTER : sign > 0 ? COHORT_SLOWER : COHORT_INCONCLUSIVE;
}

static void take_side(struct cohorts *c, int side, const struct kept_runs *runs)
{
    c->sides[side] =
        (struct cohort){*runs, NULL, NEW_ARRAY(c->arena, uint32_t, runs->count), NAN, NAN, NAN};
    for (uint32_t i = 0; i < runs->count; i++) {
        c->sides[side].order[i] = i;
        c->has_traces |= runs->items[i].trace != NULL;
        c->has_profiles |= runs->items[i].profile != NULL;
        *VEC_PUSH(c->arena, &c->all) = runs->items[i];
    }
}

const struct cohorts *cohorts_compare(struct arena *arena, const struct kept_runs sides[SIDES],
                                      bool is_verified)
{
    struct cohorts *c = NEW(arena, struct cohorts);

    *c = (struct cohorts){
        .arena = arena, .is_verified = is_verified, .median_delta_ns = NAN, .delta_pct = NAN};
    for (int side = 0; side < SIDES; side++)
        take_side(c, side, &sides[side]);
    if (c->has_traces && c->has_profiles) {
        cohorts_refuse(c, "bundle_kinds_mixed",
                       "some bundles are of run traces and some of profiles, which time different "
                       "things");
        return c;
    }
    (c->has_profiles ? cohorts_check_profiles : cohorts_check_traces)(c);
    for (int side = 0; side < SIDES; side++)
        check_implementation(c, side);
    check_pairs(c);
    if (c->metric)
        judge(c);
    if (c->has_traces)
        cohorts_compare_tensors(c);
    else if (c->verdict != COHORT_INELIGIBLE)
        cohorts_compare_parts(c);
    return c;
}
