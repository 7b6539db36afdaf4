/* A comparison in words. */
#ifndef EVIDENCE_NARRATIVE_H
#define EVIDENCE_NARRATIVE_H

#include "evidence/comparison.h"

/* "Improved: the median step fell 49.1%, from 72.3 µs to 36.8 µs" */
const char *narrative_headline(const struct comparison *c);

/* What the change is put on, and what else moved. It may be empty. */
const char *narrative_explanation(const struct comparison *c);

/* What was judged, against which threshold, and what one run a side cannot tell. */
const char *narrative_method(const struct comparison *c);

/* One line for a log: whether the gate passed, on what, and with which caveats. */
const char *narrative_gate_line(const struct comparison *c);

/* "fell 49.1%, from 72.3 µs to 36.8 µs" */
const char *phrase_movement(struct arena *arena, struct delta time);

/* "+1.20 ms" and "-3.5%"; "-" if unknown. */
const char *phrase_signed_time(struct arena *arena, int64_t ns);
const char *phrase_signed_pct(struct arena *arena, double pct);

#endif
