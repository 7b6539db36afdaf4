/* A stored evidence packet, ours or candle-graph's, back in its structs. */
#ifndef EVIDENCE_PACKET_JSON_H
#define EVIDENCE_PACKET_JSON_H

#include "base/json_value.h"
#include "evidence/packet.h"

/* Fills at least `parts`, and leaves the provenance and the schemas' ids to the caller. NULL if the
 * document's parser has failed. */
struct packet *packet_restore(struct json_value document, unsigned parts);

/* The rest is what its files share. */
struct maybe restore_maybe(struct json_value object, const char *key);
struct run_shape restore_shape(struct json_value object);
struct run_labels restore_labels(struct json_value object, const char *key);
struct packet_timings restore_node_timings(struct json_value object);
struct packet_graph *restore_graph(struct json_value object, unsigned parts);
void restore_memory(struct json_value object, struct packet *packet);

static inline const char *text_in(struct json_value object, const char *key)
{
    return jv_text(jv_member(object, key));
}

static inline const char *any_text_in(struct json_value object, const char *key)
{
    return jv_any_text(jv_member(object, key));
}

static inline uint64_t number_in(struct json_value object, const char *key)
{
    return jv_number(jv_member(object, key));
}

/* `names` ends with NULL. */
static inline unsigned choice_in(struct json_value object, const char *key,
                                 const char *const *names)
{
    return jv_choice(jv_member(object, key), names, UINT32_MAX);
}

#endif
