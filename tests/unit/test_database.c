/* The page decoder, against the SQLite library. */
#include "support.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "read/database.h"

#define ROWS 3000

/* Integers of every width and sign, reals, NULLs, numbers as text, records that overflow their
 * page, deleted rows, and rows that are older than a column. */
static const char filling[] =
    "CREATE TABLE t(skipped, id INTEGER PRIMARY KEY, words TEXT, n, r REAL);"
    "WITH RECURSIVE s(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 3000) "
    "INSERT INTO t SELECT zeroblob(i % 700), (i - 1500) * 6000000000000000, "
    " CASE WHEN i % 11 THEN printf('%.*c', i % 97 * (i % 50 = 0) * 900 + i % 9, 'x') END,"
    " CASE i % 5 WHEN 0 THEN NULL WHEN 1 THEN (1 << i % 63) - 1 WHEN 2 THEN -(1 << i % 63) "
    "  WHEN 3 THEN CAST(i AS TEXT) ELSE i % 2 END, i / 4.0 FROM s;"
    "DELETE FROM t WHERE length(skipped) = 3;"
    "ALTER TABLE t ADD COLUMN late; UPDATE t SET late = 7 WHERE r > 700;";

struct listing {
    struct buffer text;
    int rows;
};

static void list_row(void *arg, const union cell *cells)
{
    struct listing *listing = arg;

    listing->rows++;
    buffer_format(&listing->text, "%s", cells[0].text);
    for (int i = 1; i < 6; i++)
        buffer_format(&listing->text, " %" PRId64, cells[i].number);
}

static bool list_table(struct arena *arena, const char *path, bool use_library,
                       struct listing *listing)
{
    static const char *const columns[] = {"$words", "n", "!id", "absent|r", "absent", "late"};
    static const struct control control = {.threads = 3};
    struct scan scan = {"t", columns, COUNT_OF(columns), list_row, listing};
    struct error err;
    struct input *input = input_open(arena, path, &control, &err);
    struct database *database = input ? database_open(arena, input, &err) : NULL;

    *listing = (struct listing){.text.arena = arena};
    if (database && use_library)
        database_use_library(database);
    return database && database_scan(arena, database, &scan, &err);
}

static void decoded_pages_equal_the_librarys_rows(void **state)
{
    static const char *const settings[] = {"page_size = 512", "page_size = 4096",
                                           "page_size = 65536", "auto_vacuum = FULL",
                                           "encoding = 'UTF-16le'"};

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *path =
            support_database(*state, text_format(*state, "PRAGMA %s; %s", settings[i], filling));
        struct listing decoded, stepped;

        assert_true(list_table(*state, path, false, &decoded));
        assert_true(list_table(*state, path, true, &stepped));
        assert_int_equal(decoded.rows, ROWS - 5);
        assert_string_equal(buffer_text(&decoded.text), buffer_text(&stepped.text));
    }
}

static void unusual_tables_are_left_to_the_library(void **state)
{
    static const char *const tables[] = {
        "CREATE TABLE t(words, n, id PRIMARY KEY, r, late) WITHOUT ROWID; INSERT INTO t VALUES "
        "('w', 1, 2, 3, 4)",
        "CREATE TABLE t(words, n, id, r); INSERT INTO t VALUES ('w', 1, 2, 3); ALTER TABLE t ADD "
        "late DEFAULT 4",
        "CREATE TABLE t(words, n, id AS (n + 1), r, late); INSERT INTO t VALUES ('w', 1, 3, 4)",
    };

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        struct listing listing;

        assert_true(list_table(*state, support_database(*state, tables[i]), false, &listing));
        assert_string_equal(buffer_text(&listing.text), "w 1 2 3 -9223372036854775808 4");
    }
}

/* The sanitizers catch a read out of bounds; the test checks that damage is noticed. */
static void damaged_pages_fail_cleanly(void **state)
{
    const char *path =
        support_database(*state, text_format(*state, "PRAGMA page_size = 512; %s", filling));
    int fd = open(path, O_RDWR), failures = 0;
    uint32_t pages = (uint32_t)(lseek(fd, 0, SEEK_END) / 512);
    uint64_t seed = 2;

    for (int round = 0; round < 150; round++) {
        off_t at = (off_t)(1 + support_random(&seed, pages - 1)) * 512 +
                   support_random(&seed, round % 2 ? 14 : 512);
        unsigned char original, damage = (unsigned char)support_random(&seed, 256);
        struct arena *scratch = arena_child(*state);
        struct listing listing;

        assert_int_equal(pread(fd, &original, 1, at), 1);
        assert_int_equal(pwrite(fd, &damage, 1, at), 1);
        failures += !list_table(scratch, path, false, &listing);
        assert_int_equal(pwrite(fd, &original, 1, at), 1);
        arena_free(scratch);
    }
    close(fd);
    assert_true(failures > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(decoded_pages_equal_the_librarys_rows),
        ARENA_TEST(unusual_tables_are_left_to_the_library),
        ARENA_TEST(damaged_pages_fail_cleanly),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
