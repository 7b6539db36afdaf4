#include "support.h"

#include <stdlib.h>

#include "base/interval.h"
#include "base/json_scan.h"
#include "base/json_writer.h"
#include "base/stats.h"
#include "base/units.h"

struct row {
    struct interval time;
    int64_t arrival;
};

static int compare_rows(const void *a, const void *b)
{
    const struct row *x = a, *y = b;

    if (x->time.start_ns != y->time.start_ns)
        return COMPARE(x->time.start_ns, y->time.start_ns);
    return x->time.end_ns != y->time.end_ns ? COMPARE(y->time.end_ns, x->time.end_ns)
                                            : COMPARE(x->arrival, y->arrival);
}

static void sorting_by_time_equals_qsort(void **state)
{
    uint64_t seed = 1;

    for (uint32_t round = 0; round < 200; round++) {
        uint32_t count = support_random(&seed, 700),
                 disorder = 1 + support_random(&seed, round * 4 + 1);
        struct row *ours = NEW_ARRAY(*state, struct row, count),
                   *theirs = NEW_ARRAY(*state, struct row, count);

        for (uint32_t i = 0; i < count; i++) {
            int64_t start_ns = i / 3 + support_random(&seed, disorder);

            ours[i] = theirs[i] = (struct row){{start_ns, start_ns + support_random(&seed, 3)}, i};
        }
        interval_sort(*state, ours, count, sizeof *ours);
        qsort(theirs, count, sizeof *theirs, compare_rows);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
    }
}

static void overlapping_intervals_count_once(void **state)
{
    struct interval_set set = {0};

    *VEC_PUSH(*state, &set) = (struct interval){200, 210};
    *VEC_PUSH(*state, &set) = (struct interval){40, 90};
    *VEC_PUSH(*state, &set) = (struct interval){0, 60};
    interval_set_normalize(*state, &set);
    assert_int_equal(interval_set_length(&set), 100);
    assert_int_equal(interval_set_overlap(&set, (struct interval){80, 205}), 15);
}

static void statistics_of_a_textbook_sample(void **state)
{
    int64_t values[] = {9, 4, 2, 5, 4, 7, 4, 5}, hundreds[200];
    struct stats stats = stats_of(values, COUNT_OF(values));

    (void)state;
    assert_int_equal(stats.total, 40);
    assert_float_equal(stats.median, 4.5, 0);
    assert_float_equal(stats.stddev, 2.13809, 0.00001);
    for (int64_t i = 0; i < 200; i++)
        hundreds[i] = i * 77 % 200 + 1;
    assert_int_equal(stats_of(hundreds, 200).p99, 198);
    assert_true(stats_of(NULL, 0).max == UNKNOWN);
}

static const char *padded(struct arena *arena, const char *text)
{
    struct buffer buffer = {.arena = arena};

    buffer_put(&buffer, text);
    json_pad(&buffer);
    return buffer.bytes;
}

static void microseconds_become_exact_nanoseconds(void **state)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"1712000000000000.101", 1712000000000000101},
        {"7", 7000},
        {"0.25", 250},
        {"1.2345", 1235},
        {"-1.5e2", -150000},
        {"2E-3", 2},
        {"\"12\"", 12000},
        {"null", UNKNOWN},
        {"1e30", UNKNOWN},
        {"9999999999999999.999", UNKNOWN},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ns = 0;

        assert_non_null(json_scan_integer(padded(*state, cases[i].text), 3, &ns));
        assert_int_equal(ns, cases[i].ns);
    }
}

static void escapes_are_decoded(void **state)
{
    struct buffer scratch = {.arena = *state};
    struct json_string string = {0};
    bool repaired = false;

    assert_non_null(json_scan_string(padded(*state, "\"a\\n\\u00b5\\ud83d\\ude00\\\"\""), &string));
    assert_true(slice_is(json_decode(string, &scratch, &repaired), "a\nµ😀\""));
    assert_false(repaired);
}

static void written_json_is_valid_and_short(void **state)
{
    struct buffer out = {.arena = *state};
    struct sink sink = {.write = support_collect, .arg = &out};
    struct json_writer w = {.sink = &sink};
    struct error err;

    jw_array(&w, NULL);
    jw_real(&w, NULL, 0.1);
    jw_real(&w, NULL, 3);
    jw_int(&w, NULL, UNKNOWN);
    jw_text(&w, NULL, "\"\x1b\xff");
    jw_end(&w);
    assert_true(sink_finish(&sink, &err));
    assert_string_equal(buffer_text(&out),
                        "[\n  0.1,\n  3.0,\n  null,\n  \"\\\"\\u001b\\ufffd\"\n]\n");
}

static void quantities_read_naturally(void **state)
{
    int64_t ns;

    assert_string_equal(units_time(*state, 999600), "1.00 ms");
    assert_string_equal(units_bytes(*state, 1234567), "1.23 MB");
    assert_string_equal(units_counted(*state, 1002, "copy"), "1,002 copies");
    assert_true(units_parse_time(SLICE("1.5min"), &ns));
    assert_int_equal(ns, 90 * SECOND);
    assert_false(units_parse_time(SLICE("15"), &ns));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(sorting_by_time_equals_qsort),
        ARENA_TEST(overlapping_intervals_count_once),
        ARENA_TEST(statistics_of_a_textbook_sample),
        ARENA_TEST(microseconds_become_exact_nanoseconds),
        ARENA_TEST(escapes_are_decoded),
        ARENA_TEST(written_json_is_valid_and_short),
        ARENA_TEST(quantities_read_naturally),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
