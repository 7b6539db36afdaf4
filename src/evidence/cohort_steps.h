/* The steps of cohorts_compare(), for its own files. */
#ifndef EVIDENCE_COHORT_STEPS_H
#define EVIDENCE_COHORT_STEPS_H

#include "evidence/cohort.h"

void cohorts_refuse(struct cohorts *c, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);
void cohorts_check_sizes(struct cohorts *c);

/* Finds two runs with the same text, of which each run has one or NULL. */
bool cohorts_find_repeat(struct cohorts *c, const char *(*text_of)(const struct kept_run *),
                         const struct kept_run *found[2]);

/* The reasons that come before those about implementations and pairs. */
void cohorts_check_traces(struct cohorts *c);
void cohorts_check_profiles(struct cohorts *c);

void cohorts_compare_tensors(struct cohorts *c);
void cohorts_compare_parts(struct cohorts *c);

#endif
