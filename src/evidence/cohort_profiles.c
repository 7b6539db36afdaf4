/* Why profiles may not be compared, and what to bear in mind if they may. */
#include "evidence/cohort_steps.h"

static const char *recording_of(const struct kept_run *run)
{
    return run->profile->recording_sha256;
}

static const char *timings_of(const struct kept_run *run)
{
    return run->profile->timings_sha256;
}

static void check_repeats(struct cohorts *c)
{
    const struct kept_run *same[2];

    if (cohorts_find_repeat(c, recording_of, same) || cohorts_find_repeat(c, timings_of, same))
        cohorts_refuse(c, "duplicate_recording",
                       "%s and %s hold the same recording, and each sample needs a run of its own",
                       same[0]->path, same[1]->path);
}

static void check_identity(struct cohorts *c)
{
    const struct kept_run *first = c->all.items, *nameless = NULL, *other = NULL;

    for (uint32_t i = c->all.count; i-- > 0;) {
        const struct kept_run *run = &c->all.items[i];

        nameless = run->entrypoint && !run_is_blank(run->entrypoint) ? nameless : run;
        if (run->profile->identity.capture_step != first->profile->identity.capture_step)
            other = run;
    }
    if (other)
        cohorts_refuse(c, "capture_step_mismatch",
                       "%s and %s are of different capture steps; `series` follows those",
                       first->path, other->path);
    if (nameless)
        cohorts_refuse(c, "identity_missing", "%s names no workload; publish it with `--workload`",
                       nameless->path);
}

static void add_caveats(struct cohorts *c)
{
    const struct kept_run *doubted = NULL;
    uint32_t count = 0;

    for (uint32_t i = 0; i < c->all.count; i++)
        if (c->all.items[i].profile->doubts.count > 0 && count++ == 0)
            doubted = &c->all.items[i];
    if (doubted)
        *VEC_PUSH(c->arena, &c->caveats) = (struct cohort_reason){
            "doubtful_capture",
            text_format(c->arena, "some figures may be off in %u of the captures, as in %s (%s)",
                        count, doubted->path, doubted->profile->doubts.items[0])};
    if (c->common && !c->common->gpu)
        *VEC_PUSH(c->arena, &c->caveats) = (struct cohort_reason){
            "unnamed_gpu", "the recordings do not name their GPU, so it may not be the same"};
}

void cohorts_check_profiles(struct cohorts *c)
{
    for (uint32_t i = 0; i < c->all.count; i++)
        if (c->all.items[i].failure)
            cohorts_refuse(c, "incomplete_capture", "%s gives no sample: %s", c->all.items[i].path,
                           c->all.items[i].failure);
    for (const struct profile_check *check = profile_checks; check->code; check++) {
        const char *message = profile_check_runs(c->arena, check, &c->all);

        if (message)
            cohorts_refuse(c, check->code, "%s", message);
    }
    if (c->reasons.count == 0) {
        c->common = c->all.items[0].profile;
        c->metric = c->common->metric;
    }
    cohorts_check_sizes(c);
    check_repeats(c);
    check_identity(c);
    add_caveats(c);
}
