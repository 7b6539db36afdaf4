/* The six views of a run trace's page, and what they share. */
#ifndef SECTIONS_RUN_VIEWS_H
#define SECTIONS_RUN_VIEWS_H

#include "render/page.h"
#include "sections/run_nodes.h"

#define RUN_VIEW_ROWS 500 /* of a table */

struct run_view {
    struct arena *arena;
    const struct packet *packet;
    struct run_nodes *nodes;
    struct page *page; /* of the view that is being made */
};

void run_view_overview(const struct run_view *view);
void run_view_graph(
    const struct run_view *view); /* last: it has the anchors of the others' links */
void run_view_timings(const struct run_view *view);
void run_view_measurements(const struct run_view *view);
void run_view_memory(const struct run_view *view);
void run_view_gpu(const struct run_view *view);

/* Figures of 64 bits as people read them. An absent one is "-". */
const char *run_view_time(struct arena *arena, struct maybe ns);
const char *run_view_bytes(struct arena *arena, struct maybe bytes);
const char *run_view_count(struct arena *arena, uint64_t count);
const char *run_view_shape(struct arena *arena, struct run_shape shape);

/* A trace's text, printable and of bounded length. NULL is "-". */
const char *run_view_name(struct arena *arena, const char *text);
const char *run_view_prose(struct arena *arena, const char *text);

/* "a, b, c", and how many more there are. */
const char *run_view_list(struct arena *arena, const char *const *texts, size_t count);

/* A cell with the node's name that leads to it in the graph; the id if the page lacks it. */
const char *run_view_node_cell(const struct run_view *view, const char *id);

/* Begins a table of `count` rows, and returns how many of them to add. */
uint32_t run_view_table(const struct run_view *view, const struct column *columns,
                        size_t column_count, uint32_t count);
#define RUN_VIEW_TABLE(view, columns, count) run_view_table(view, columns, COUNT_OF(columns), count)

/* After that table, if rows are left out: says `which` were taken and what command gives all. */
void run_view_rest(const struct run_view *view, uint64_t count, const char *which,
                   const char *command);

/* A note on how far the capability goes, unless it is complete. */
void run_view_qualify(const struct run_view *view, enum capability_kind kind);

/* Why there is no graph: "the capture failed", for one. */
const char *run_view_distrust(const struct packet *packet);

/* A warning, if the capture is not trusted. */
void run_view_warn(const struct run_view *view);

#endif
