/* The tables of `nsys stats`, once a sheet holds their header and rows, whatever their form was. */
#ifndef READ_NSYS_STATS_TABLES_H
#define READ_NSYS_STATS_TABLES_H

#include "read/sheet.h"
#include "trace/trace.h"

struct stats_tables;

struct stats_tables *stats_tables_new(struct sheet *sheet, struct trace *trace);

/* Ends the table before, and begins one with the sheet's header. `report` is its name, such as
 * "osrt_sum", or "" where the output does not give it. */
void stats_begin_table(struct stats_tables *tables, const char *report);
void stats_add_row(struct stats_tables *tables);

/* Ends the last table. The sheet fails if no table was one that is read. */
void stats_finish(struct stats_tables *tables);

#endif
