/* The documents about a run's evidence packet. They read nothing but the packet. */
#ifndef SECTIONS_PACKET_H
#define SECTIONS_PACKET_H

#include "base/json_writer.h"
#include "evidence/packet.h"
#include "sections/receipt.h"

#define PACKET_SCHEMA "candle-graph/evidence/5"
#define PACKET_GRAPH_SCHEMA "candle-graph/graph/5"
#define PACKET_SUMMARY_SCHEMA "candle-graph/summary/6"
#define PACKET_OVERVIEW_SCHEMA "candle-graph/overview/2"
#define PACKET_QUERY_SCHEMA "candle-graph/trace-query/7"

#define PACKET_SUMMARY_PARTS (PACKET_HEAVIEST | PACKET_STREAMS | PACKET_MEMORY | PACKET_OPERATIONS)

/* A packet, and where it came from. */
struct packet_source {
    struct arena *arena;
    const struct packet *packet;
    const char *requested_path, *trace_path;
    const char *nsight_dir;        /* or NULL */
    const struct receipt *receipt; /* NULL unless the packet is a bundle's */
    const char *bundle_root;
    bool is_salvaged;
    const char *program; /* for the commands that are suggested */
};

/* Only the first writes its keys in their final order; give the others a sorting writer. */
void packet_write(struct json_writer *w, const struct packet *packet);
void packet_write_summary(struct json_writer *w, const struct packet_source *source);
void packet_write_overview(struct json_writer *w, const struct packet_source *source);

/* For people, as Markdown. */
void packet_write_report(struct arena *arena, const struct packet *packet, struct sink *sink);

struct packet_selection {
    const char *label, *label_prefix; /* or NULL */
    uint64_t offset, limit;
    bool is_all;
};

struct packet_query;

struct packet_kind {
    const char *name;
    unsigned parts;
    bool is_paged, needs_graph;
    void (*write)(struct json_writer *w, const struct packet_query *query); /* "result" */
};

struct packet_query {
    const struct packet_source *source;
    const struct packet_kind *kind;
    struct packet_selection selection;
};

/* Up to the first with no name. */
extern const struct packet_kind packet_kinds[];

/* NULL if there is none. */
const struct packet_kind *packet_kind_find(const char *name);

/* The parts of the packet that the query reads. */
unsigned packet_query_parts(const struct packet_query *query);
void packet_write_query(struct json_writer *w, const struct packet_query *query);

/* The member "tool". */
void packet_write_tool(struct json_writer *w);

#endif
