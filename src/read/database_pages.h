/* Reads a table by decoding its b-tree pages on every core, which is about ten times faster than
 * stepping through the library. The layout is that of https://sqlite.org/fileformat.html. */
#ifndef READ_DATABASE_PAGES_H
#define READ_DATABASE_PAGES_H

#include "read/database.h"

struct page_file {
    struct input *input;
    uint32_t page_size, usable_size, page_count;
};

/* A scan's columns, matched to the fields of the table's records. */
struct scan_plan {
    const struct scan *scan;
    uint32_t root_page;
    uint32_t rowid_field;               /* the field that stands for the rowid, or NONE */
    uint32_t fields[SCAN_MOST_COLUMNS]; /* NONE where the table lacks the column */
    bool is_text[SCAN_MOST_COLUMNS], is_real[SCAN_MOST_COLUMNS];
    bool is_hex[SCAN_MOST_COLUMNS]; /* such a column is also text */
};

/* False for a table without rowids, whose pages are laid out as an index. */
bool pages_hold_table(const struct page_file *file, uint32_t root_page);

size_t pages_estimate_rows(struct arena *arena, const struct page_file *file, uint32_t root_page);

bool pages_scan(struct arena *arena, const struct page_file *file, const struct scan_plan *plan,
                struct error *err);

/* A REAL value as a cell's number. */
int64_t cell_from_real(double value);

#define DAMAGED_DATABASE_HINT "copy or export the file again"

#endif
