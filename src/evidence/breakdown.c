#include "evidence/breakdown.h"

struct shares {
    int64_t total, idle, parts[CAUSES];
};

/* The sums are made of the rounded parts, so that they add up. */
static struct shares shares_of(const struct side *side, enum scope scope)
{
    struct shares shares = {UNKNOWN, UNKNOWN, {0}};

    for (enum cause cause = 0; cause < CAUSES; cause++)
        shares.parts[cause] = UNKNOWN;
    if (!side->device)
        return shares;
    const struct account *account =
        scope == SCOPE_WHOLE ? &side->device->whole : &side->device->steady;
    double divisor = scope == SCOPE_STEPS ? (double)side_steps(side) : 1;
    shares.total = shares.idle = 0;
    for (enum cause cause = 0; cause < CAUSES; cause++) {
        int64_t ns = share_of(account->ns[cause], divisor);

        shares.total += ns;
        shares.idle += cause < IDLE_CAUSES ? ns : 0;
        if (cause >= IDLE_CAUSES || side_explains_idle(side))
            shares.parts[cause] = ns;
    }
    return shares;
}

static enum cause leading_part(const struct breakdown *breakdown, enum cause first, enum cause end,
                               int sign)
{
    enum cause best = first;

    for (enum cause cause = first; cause < end; cause++)
        if (sign * delta_size(breakdown->parts[cause]) > sign * delta_size(breakdown->parts[best]))
            best = cause;
    return best;
}

/* Idle time competes as a whole first: time that only passed from one idle cause to another must
 * not outweigh a real change in the work. */
static void find_cause(struct breakdown *breakdown, const struct side *sides)
{
    int sign = COMPARE(breakdown->total.after, breakdown->total.before);

    if (!delta_is_known(breakdown->total) || sign == 0)
        return;
    breakdown->cause = leading_part(breakdown, IDLE_CAUSES, CAUSES, sign);
    breakdown->of_cause = breakdown->parts[breakdown->cause];
    if (sign * delta_size(breakdown->of_cause) >= sign * delta_size(breakdown->idle))
        return;
    bool is_explained = true;
    for (int side = 0; side < SIDES; side++)
        is_explained &=
            side_explains_idle(&sides[side]) && quality_trusts_idle(sides[side].quality);
    breakdown->cause = is_explained ? leading_part(breakdown, 0, IDLE_CAUSES, sign) : CAUSE_UNKNOWN;
    breakdown->of_cause = is_explained ? breakdown->parts[breakdown->cause] : breakdown->idle;
}

struct breakdown breakdown_compare(const struct side *sides, enum scope scope)
{
    struct shares before = shares_of(&sides[BEFORE], scope),
                  after = shares_of(&sides[AFTER], scope);
    struct breakdown breakdown = {.total = {before.total, after.total},
                                  .idle = {before.idle, after.idle},
                                  .cause = CAUSES,
                                  .of_cause = NO_DELTA};

    for (enum cause cause = 0; cause < CAUSES; cause++)
        breakdown.parts[cause] = (struct delta){before.parts[cause], after.parts[cause]};
    find_cause(&breakdown, sides);
    return breakdown;
}
