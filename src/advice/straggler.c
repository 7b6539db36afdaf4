#include "advice/straggler.h"

#include <math.h>

/* A straggler waits at most this part of what the others do. */
#define STRAGGLER_RATIO 0.6
#define ALSO_LATE_RATIO 0.8
#define STARK_PCT 3
/* For each of two tests, over all ranks together. */
#define FALSE_ALARMS 0.02

/* How much longer than one party the others waited, on average, over its meetings. */
struct tally {
    double sum_ns, squares;
    double last_by_chance; /* how often it would come last if all were alike */
};

static struct tally *tally_meetings(struct arena *arena, const struct job *job)
{
    struct tally *tallies = NEW_ARRAY(arena, struct tally, job->ranks.count);

    for (uint32_t i = 0; i < job->meetings.count; i++) {
        const struct meeting *meeting = &job->meetings.items[i];
        double all_ns = 0;

        for (uint32_t j = 0; j < meeting->count; j++)
            all_ns += (double)meeting->waits_ns[j];
        for (uint32_t j = 0; j < meeting->count; j++) {
            struct tally *tally = &tallies[meeting->parties[j]];
            double own_ns = (double)meeting->waits_ns[j];
            double ahead_ns = (all_ns - own_ns) / (meeting->count - 1) - own_ns;

            tally->sum_ns += ahead_ns;
            tally->squares += ahead_ns * ahead_ns;
            tally->last_by_chance += 1.0 / meeting->count;
        }
    }
    return tallies;
}

/* The median of what the ranks that `party` meets wait at those meetings. */
static int64_t wait_of_peers(struct arena *arena, const struct job *job, uint32_t party)
{
    int64_t *waits_ns = NEW_ARRAY(arena, int64_t, job->ranks.count);
    bool *is_peer = NEW_ARRAY(arena, bool, job->ranks.count);
    uint32_t peers = 0;

    for (uint32_t i = 0; i < job->meetings.count; i++) {
        const struct meeting *meeting = &job->meetings.items[i];
        bool takes_part = false;

        for (uint32_t j = 0; j < meeting->count; j++)
            takes_part |= meeting->parties[j] == party;
        for (uint32_t j = 0; j < meeting->count && takes_part; j++) {
            is_peer[meeting->parties[j]] = true;
            waits_ns[meeting->parties[j]] += meeting->waits_ns[j];
        }
    }
    for (uint32_t i = 0; i < job->ranks.count; i++)
        if (is_peer[i] && i != party)
            waits_ns[peers++] = waits_ns[i];
    return stats_median(waits_ns, peers);
}

/* The binomial tail: of coming last so often. */
static double chance_of_last(const struct party *party, const struct tally *tally)
{
    double n = (double)party->met, p = tally->last_by_chance / n, log_ways = 0, sum = 0;

    for (int64_t k = party->met; k >= party->last; k--) {
        sum += exp(log_ways + (double)k * log(p) + (n - (double)k) * log1p(-p));
        log_ways += log((double)MAX(k, 1) / (n - (double)k + 1));
    }
    return sum;
}

/* Student's one-sided test of its mean lateness, by Wallace's approximation. */
static double chance_of_lateness(const struct party *party, const struct tally *tally)
{
    double n = (double)party->met, mean = tally->sum_ns / n, freedom = n - 1;

    if (freedom < 1)
        return 1;
    double variance = fmax(tally->squares - n * mean * mean, 1) / freedom;
    double z = (8 * freedom + 1) / (8 * freedom + 3) *
               sqrt(freedom * log1p(n * mean * mean / variance / freedom));
    return erfc(z / sqrt(2)) / 2;
}

static enum lateness judge(const struct job *job, const struct party *party,
                           const struct tally *tally)
{
    int64_t excess_ns = job->others_wait_ns - party->wait_ns;

    if (party->wait_ns > scaled(job->others_wait_ns, STRAGGLER_RATIO) ||
        (percent(excess_ns, job->wall_ns) < 1 && percent(excess_ns, party->met_ns) < 10))
        return LATE_NONE;
    if (excess_ns <= party->doubt_ns)
        return LATE_WITHIN_CLOCKS;
    if (party->exchange_ns * 2 > excess_ns)
        return LATE_IN_PIPELINE;
    if (fmin(chance_of_last(party, tally), chance_of_lateness(party, tally)) * job->ranks.count <=
        FALSE_ALARMS)
        return LATE_SURELY;
    bool is_stark =
        party->wait_ns * 4 <= job->others_wait_ns && percent(excess_ns, job->wall_ns) >= STARK_PCT;
    return party->last == party->met || is_stark ? LATE_HERE : LATE_BY_CHANCE;
}

void straggler_find(struct arena *arena, struct job *job)
{
    const struct tally *tallies = tally_meetings(arena, job);
    uint32_t latest = 0;

    for (uint32_t i = 1; i < job->ranks.count; i++)
        latest = tallies[i].sum_ns > tallies[latest].sum_ns ? i : latest;
    if (tallies[latest].sum_ns <= 0)
        return;
    job->latest = &job->ranks.items[latest];
    job->others_wait_ns = wait_of_peers(arena, job, latest);
    job->lateness = judge(job, job->latest->party, &tallies[latest]);
    if (job->lateness < LATE_HERE)
        return;
    job->straggler = job->latest;
    for (uint32_t i = 0; i < job->ranks.count; i++)
        if (i != latest && tallies[i].sum_ns >= ALSO_LATE_RATIO * tallies[latest].sum_ns)
            *VEC_PUSH(arena, &job->also_late) = job->ranks.items[i].digest->rank;
}
