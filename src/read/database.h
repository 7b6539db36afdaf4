/* SQLite files, behind one scan function. The file is never written, locked or given a journal,
 * and none of its views or triggers run. */
#ifndef READ_DATABASE_H
#define READ_DATABASE_H

#include "read/input.h"

/* In a text column, `text`: never NULL, and valid until the row function returns. In any other,
 * `number`: UNKNOWN if the value is NULL or no number, or if the table lacks the column. */
union cell {
    int64_t number;
    double real; /* in a column of reals; NaN for no number */
    const char *text;
};

/* A column is given by name, after "!" if the table must have it, then "$" if it holds text, "%"
 * reals, or "#" bytes, which come as a text of hexadecimal digits. "a|b" takes the first that
 * exists. NULL entries are skipped. */
struct scan {
    const char *table;
    const char *const *columns;
    size_t column_count;
    /* Called for each row in rowid order, by one thread at a time. */
    void (*row)(void *arg, const union cell *cells);
    void *arg;
};

#define SCAN_MOST_COLUMNS 32

/* Spells bytes as a "#" column does: two digits each, in upper case. Returns the end; adds no NUL.
 */
char *cell_put_hex(char *at, struct slice bytes);

struct database *database_open(struct arena *arena, struct input *input, struct error *err);

/* Whether a rollback journal beside the file shows that its writer stopped half way. */
bool database_was_interrupted(const struct database *database);

/* The names of its tables in alphabetical order, then NULL. */
const char *const *database_tables(const struct database *database);
bool database_has_table(const struct database *database, const char *name);

/* About how many rows a table has, erring low; 0 if that cannot be told cheaply. */
size_t database_estimate_rows(struct database *database, const char *name);

/* A table that does not exist has no rows. `arena` must be, or be a parent of, every arena that
 * the row function allocates from. */
bool database_scan(struct arena *arena, struct database *database, const struct scan *scan,
                   struct error *err);

/* Makes every scan go through the SQLite library, which tests compare the page decoder with. */
void database_use_library(struct database *database);

#endif
