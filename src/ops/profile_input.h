/* overview, summary, import and query, where the input is a vendor's profile. */
#ifndef OPS_PROFILE_INPUT_H
#define OPS_PROFILE_INPUT_H

#include "ops/request.h"
#include "sections/profile_evidence.h"

/* `name` is the operation's. It also fails if the output would replace one of the files. */
bool profile_load(const struct invocation *invocation, const char *name,
                  struct profile_evidence *evidence, struct error *err);

/* Fails if the request has a flag that only a profile takes. */
bool profile_flags_are_absent(const struct invocation *invocation, struct error *err);

#endif
