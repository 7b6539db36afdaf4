/* How often `compare` calls equal programs different, and how often it sees a real change: a
 * simulation that drives base/inference.h. Usage: compare_rates [TRIALS]. It fails if an interval
 * for profiles raises clearly more than 5% of false alarms. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/inference.h"

#define MEAN_NS 1e7
#define SPREAD 0.02 /* the noise's standard deviation, as a share of the mean */
#define CHANGE 0.04
#define PART_CHANGE 0.10
#define MOST_RUNS 20
#define PARTS 30
#define DEFAULT_TRIALS 60000
/* The bootstrap and the joint intervals are the slow ones. */
#define SLOW_SHARE 20
/* Power needs less precision than a rate near 5%. */
#define POWER_SHARE 4

struct setting {
    size_t runs;
    bool is_skewed, is_paired;
};

struct simulation {
    struct arena *arena;
    uint64_t state;
    long trials;
    bool has_failed;
};

/* splitmix64, so that the noise owes nothing to the generator under test. */
static double uniform(struct simulation *s)
{
    uint64_t z = s->state += UINT64_C(0x9e3779b97f4a7c15);

    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return ((double)((z ^ (z >> 31)) >> 11) + 0.5) / 0x1p53;
}

/* With mean 0 and variance 1: normal, or log-normal with a shape of 1. */
static double noise(struct simulation *s, bool is_skewed)
{
    double radius = sqrt(-2 * log(uniform(s))), z = radius * cos(2 * M_PI * uniform(s));

    return is_skewed ? (exp(z) - sqrt(M_E)) / sqrt(M_E * (M_E - 1)) : z;
}

struct draw {
    double before[MOST_RUNS], after[MOST_RUNS];
};

/* A pair shares a drift, as large as the noise, which pairing cancels. */
static struct two_samples draw_runs(struct simulation *s, struct setting setting, double change_ns,
                                    struct draw *draw)
{
    for (size_t i = 0; i < setting.runs; i++) {
        double base = MEAN_NS * (1 + (setting.is_paired ? SPREAD * noise(s, false) : 0));

        draw->before[i] = round(base + MEAN_NS * SPREAD * noise(s, setting.is_skewed));
        draw->after[i] = round(base + MEAN_NS * SPREAD * noise(s, setting.is_skewed) + change_ns);
    }
    return (struct two_samples){draw->before, draw->after, setting.runs, setting.runs,
                                setting.is_paired};
}

typedef struct shift interval_fn(struct arena *, struct two_samples);

static struct shift try_change(struct simulation *s, struct setting setting, interval_fn *interval,
                               double change_ns)
{
    struct draw draw;

    return interval(s->arena, draw_runs(s, setting, change_ns, &draw));
}

static void put_rate(long count, long trials)
{
    printf(" %.1f%% |", 100.0 * (double)count / (double)trials);
}

static void check_alarms(struct simulation *s, long alarms, long trials)
{
    s->has_failed |=
        (double)alarms / (double)trials > 0.05 + 3 * sqrt(0.05 * 0.95 / (double)trials);
}

/* The last column tries, on fresh runs, the change that equal runs said they could have shown. */
static long put_headline(struct simulation *s, struct setting setting, interval_fn *interval,
                         long trials)
{
    long alarms = 0, seen = 0, promised = 0, kept = 0;

    for (long i = 0; i < trials; i++) {
        struct shift equal = try_change(s, setting, interval, 0);

        alarms += shift_sign(equal) != 0;
        if (i >= trials / POWER_SHARE)
            continue;
        seen += shift_sign(try_change(s, setting, interval, CHANGE * MEAN_NS)) > 0;
        if (shift_sign(equal) != 0)
            continue;
        promised++;
        kept += shift_sign(try_change(s, setting, interval, shift_detectable(equal))) > 0;
    }
    put_rate(alarms, trials);
    put_rate(seen, trials / POWER_SHARE);
    put_rate(kept, promised);
    return alarms;
}

static void put_headlines(struct simulation *s, struct setting setting)
{
    put_headline(s, setting, bootstrap_change, s->trials / SLOW_SHARE);
    check_alarms(s, put_headline(s, setting, rank_change, s->trials), s->trials);
}

/* Only the first part changes. Returns whether any interval misses the truth. */
static bool try_parts(struct simulation *s, struct setting setting, double change_ns, long *seen)
{
    struct arena *scratch = arena_child(s->arena);
    struct draw draws[PARTS];
    struct two_samples figures[PARTS];

    for (size_t i = 0; i < PARTS; i++)
        figures[i] = draw_runs(s, setting, i == 0 ? change_ns : 0, &draws[i]);
    const struct shift *shifts = joint_changes(scratch, figures, PARTS);
    bool misses = shifts[0].lower > change_ns || shifts[0].upper < change_ns;
    for (size_t i = 1; i < PARTS; i++)
        misses |= shift_sign(shifts[i]) != 0;
    *seen += change_ns > 0 && shift_sign(shifts[0]) > 0;
    arena_free(scratch);
    return misses;
}

static void put_parts(struct simulation *s, struct setting setting)
{
    long trials = s->trials / SLOW_SHARE, alarms = 0, seen = 0, misses = 0;

    for (long i = 0; i < trials; i++) {
        alarms += try_parts(s, setting, 0, &seen);
        if (i < trials / POWER_SHARE)
            misses += try_parts(s, setting, PART_CHANGE * MEAN_NS, &seen);
    }
    put_rate(alarms, trials);
    put_rate(seen, trials / POWER_SHARE);
    put_rate(misses, trials / POWER_SHARE);
    check_alarms(s, alarms, trials);
}

static void put_table(struct simulation *s, const char *head,
                      void (*put_row)(struct simulation *, struct setting))
{
    static const size_t runs[] = {5, 10, MOST_RUNS};

    puts(head);
    s->state = 1;
    for (size_t i = 0; i < 4 * COUNT_OF(runs); i++) {
        size_t kind = i / COUNT_OF(runs);
        struct setting setting = {runs[i % COUNT_OF(runs)], kind % 2 == 1, kind >= 2};

        printf("| %zu %s | %s |", setting.runs, setting.is_paired ? "pairs" : "a side",
               setting.is_skewed ? "skewed" : "normal");
        put_row(s, setting);
        putchar('\n');
        fflush(stdout);
    }
}

static bool simulate(void *arg, struct error *err)
{
    (void)err;
    put_table(arg,
              "| Runs | Noise | Bootstrap: false alarms | power | promise | Ranks: false alarms | "
              "power | promise |\n|---|---|--:|--:|--:|--:|--:|--:|",
              put_headlines);
    put_table(arg,
              "\n| Runs | Noise | Any false alarm | Changed kernel found | Any interval wrong |\n"
              "|---|---|--:|--:|--:|",
              put_parts);
    return true;
}

int main(int argc, char **argv)
{
    struct simulation s = {arena_new(NULL), 1,
                           argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_TRIALS, false};
    struct error err;
    bool ok =
        s.arena && s.trials / SLOW_SHARE >= POWER_SHARE && arena_try(s.arena, simulate, &s, &err);

    arena_free(s.arena);
    if (!ok || s.has_failed)
        fputs(ok ? "too many false alarms\n" : "usage: compare_rates [TRIALS, 80 or more]\n",
              stderr);
    return ok && !s.has_failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
