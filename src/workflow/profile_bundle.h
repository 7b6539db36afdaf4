/* The bundle of a vendor's profile, or of a job: gpuscope/bundle/1. */
#ifndef WORKFLOW_PROFILE_BUNDLE_H
#define WORKFLOW_PROFILE_BUNDLE_H

#include <jansson.h>

#include "sections/report.h"
#include "workflow/bundle.h"
#include "workflow/load.h"

#define PROFILE_REQUEST_SCHEMA "gpuscope/bundle-request/1"

/* The flags that a bundle keeps, as they are in a request and as they were understood. */
struct profile_flags {
    json_t *json;
    struct view_options *options;
};

/* Gives the verified bundle, or NULL on failure. */
const struct bundle *profile_bundle_publish(struct arena *arena, const struct inputs *inputs,
                                            struct profile_flags flags, const char *destination,
                                            const struct control *control, struct error *err);

/* How a bundle's evidence was derived: its request.json. The arena owns `flags`. */
struct profile_request {
    struct inputs inputs; /* inside the bundle */
    json_t *flags;
    const char *timestamp;
};

bool profile_bundle_request(struct arena *arena, const struct bundle *bundle,
                            struct profile_request *request, struct error *err);

/* Derives evidence.json and run.json again, and fails unless they are the stored ones. `options`
 * are those of the request's flags. */
bool profile_bundle_rederive(struct arena *arena, const struct bundle *bundle,
                             const struct profile_request *request,
                             const struct view_options *options, const struct control *control,
                             struct error *err);

#endif
