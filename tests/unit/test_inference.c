#include "base/inference.h"
#include "support.h"

/* The differences are 0 to before * after - 1, once each, so a bound is its own rank. */
static struct shift ladder(struct arena *arena, size_t before, size_t after)
{
    double *x = NEW_ARRAY(arena, double, before), *y = NEW_ARRAY(arena, double, after);

    for (size_t i = 0; i < before; i++)
        x[i] = (double)i;
    for (size_t i = 0; i < after; i++)
        y[i] = (double)(before * (i + 1) - 1);
    return rank_change(arena, (struct two_samples){x, y, before, after, false});
}

static void rank_sum_bounds_are_the_tables_critical_values(void **state)
{
    static const size_t table[][3] = {{5, 5, 2},    {5, 10, 8},    {10, 5, 8},   {8, 8, 13},
                                      {10, 10, 23}, {20, 20, 127}, {30, 30, 317}};

    for (size_t i = 0; i < COUNT_OF(table); i++) {
        struct shift shift = ladder(*state, table[i][0], table[i][1]);
        size_t last = table[i][0] * table[i][1] - 1;

        assert_int_equal(shift.lower, table[i][2]);
        assert_int_equal(shift.upper, last - table[i][2]);
        assert_int_equal(2 * shift.estimate, last);
    }
}

/* 50 a side is the last to be worked out exactly; the normal rule gives 965.2 there. */
static void many_runs_follow_the_normal_distribution(void **state)
{
    assert_int_equal(ladder(*state, 50, 50).lower, 965);
    assert_int_equal(ladder(*state, 100, 100).lower, 4197);
}

/* With differences 2, 4, 8, ..., the means of two begin 2, 3, 4, 5, 6, 8, 9, 10, 12. */
static void signed_rank_bounds_are_the_tables_critical_values(void **state)
{
    static const double before[10] = {0}, after[] = {2, 4, 8, 16, 32, 64, 128, 256, 512, 1024};
    static const size_t table[][2] = {{6, 2}, {7, 4}, {8, 5}, {9, 8}, {10, 12}}; /* 0 2 3 5 8 */

    for (size_t i = 0; i < COUNT_OF(table); i++) {
        struct two_samples pairs = {before, after, table[i][0], table[i][0], true};

        assert_int_equal(rank_change(*state, pairs).lower, table[i][1]);
    }
}

/* If nothing changed, each way of dealing ten runs to the sides is as likely as any other. */
static void joint_intervals_miss_zero_in_at_most_a_twentieth_of_all_deals(void **state)
{
    enum { RUNS = 10, FIGURES = 8 };
    double values[FIGURES][RUNS], dealt[FIGURES][RUNS];
    struct two_samples figures[FIGURES];
    uint64_t seed = 1;
    int deals = 0, alarms = 0;

    for (size_t f = 0; f < FIGURES; f++) {
        for (size_t i = 0; i < RUNS; i++)
            values[f][i] = support_random(&seed, f % 2 ? 3 : 100000);
        figures[f] = (struct two_samples){dealt[f], dealt[f] + RUNS / 2, RUNS / 2, RUNS / 2, false};
    }
    for (unsigned deal = 0; deal < 1u << RUNS; deal++) {
        size_t next[] = {0, RUNS / 2};
        bool is_alarm = false;

        if (__builtin_popcount(deal) != RUNS / 2)
            continue;
        for (size_t i = 0; i < RUNS; i++) {
            size_t place = next[deal >> i & 1]++;

            for (size_t f = 0; f < FIGURES; f++)
                dealt[f][place] = values[f][i];
        }
        const struct shift *shifts = joint_changes(*state, figures, FIGURES);
        for (size_t f = 0; f < FIGURES; f++)
            is_alarm |= shift_sign(shifts[f]) != 0;
        alarms += is_alarm;
        deals++;
    }
    assert_in_range(alarms, 1, deals / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(rank_sum_bounds_are_the_tables_critical_values),
        ARENA_TEST(many_runs_follow_the_normal_distribution),
        ARENA_TEST(signed_rank_bounds_are_the_tables_critical_values),
        ARENA_TEST(joint_intervals_miss_zero_in_at_most_a_twentieth_of_all_deals),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
