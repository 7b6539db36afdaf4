/* The pieces that the documents about a packet share. Those without a `key` write a row of an open
 * array, or members under their usual names. */
#ifndef SECTIONS_PACKET_PARTS_H
#define SECTIONS_PACKET_PARTS_H

#include "sections/packet.h"

/* These two leave out what is absent. */
static inline void put_maybe(struct json_writer *w, const char *key, struct maybe figure)
{
    if (figure.is_set)
        jw_u64(w, key, figure.value);
}

static inline void put_optional(struct json_writer *w, const char *key, const char *text)
{
    if (text)
        jw_text(w, key, text);
}

static inline void put_nullable(struct json_writer *w, const char *key, struct maybe figure)
{
    if (figure.is_set)
        jw_u64(w, key, figure.value);
    else
        jw_null(w, key);
}

static inline void put_shape(struct json_writer *w, struct run_shape shape)
{
    jw_array(w, "shape");
    for (uint32_t i = 0; i < shape.rank; i++)
        jw_u64(w, NULL, shape.sizes[i]);
    jw_end(w);
}

/* packet.c */
void put_envelope(struct json_writer *w, const char *schema, const struct packet_source *source);
/* Opens {total, displayed, truncated, rows: [, and returns how many rows to write. */
uint32_t put_bounded(struct json_writer *w, const char *key, uint32_t total, uint32_t most);
void put_bounded_end(struct json_writer *w);
void put_capability(struct json_writer *w, const char *key, const struct capability *capability);
void put_capabilities(struct json_writer *w, const char *key, const struct packet *packet);
void put_finding(struct json_writer *w, const struct packet_finding *finding);
void put_stats(struct json_writer *w, const struct packet_stats *stats);

/* packet_provenance.c */
void put_provenance(struct json_writer *w, const struct run_provenance *provenance);
void put_identity(struct json_writer *w, const char *key, const struct run_identity *identity);

/* packet_graph.c */
void put_node(struct json_writer *w, const struct packet_node *node);
void put_edges(struct json_writer *w, const struct packet_graph *graph);
void put_tensor(struct json_writer *w, const struct packet_tensor *tensor);
void put_gradient(struct json_writer *w, const struct packet_gradient *gradient);
void put_host_span(struct json_writer *w, const struct packet_host_span *span);
void put_slowest_host(struct json_writer *w, const struct packet_graph *graph);
void put_slowest_device(struct json_writer *w, const struct packet_graph *graph);
void put_heaviest(struct json_writer *w, const struct packet_graph *graph);
void put_graph_summary(struct json_writer *w, const struct packet_graph *graph);
void put_graph(struct json_writer *w, const struct packet_graph *graph);

/* packet_memory.c */
void put_totals(struct json_writer *w, const struct packet_totals *totals);
void put_memory(struct json_writer *w, const char *key, const struct packet *packet);

/* packet_activations.c */
void put_timing(struct json_writer *w, const struct packet_timing *timing);
void put_activations(struct json_writer *w, const struct packet_activations *activations);
void query_activations(struct json_writer *w, const struct packet_query *query);

/* packet_pages.c */
void query_labels(struct json_writer *w, const struct packet_query *query);
void query_spans(struct json_writer *w, const struct packet_query *query);
void query_tensors(struct json_writer *w, const struct packet_query *query);
void query_stats(struct json_writer *w, const struct packet_query *query);
void query_gradients(struct json_writer *w, const struct packet_query *query);

static inline bool selects_everything(const struct packet_selection *selection)
{
    return selection->is_all && !selection->label && !selection->label_prefix;
}

#endif
