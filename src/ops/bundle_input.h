/* Bundles as the input of the operations that analyse a recording. */
#ifndef OPS_BUNDLE_INPUT_H
#define OPS_BUNDLE_INPUT_H

#include "ops/request.h"
#include "workflow/profile_bundle.h"

/* Whether the path is the bundle of a profile, or lies directly in one; sound or not. */
bool bundle_input_is_profile(struct arena *arena, const char *path);

/* A verified profile bundle's request, with its flags understood. Narrowing flags in `over`, which
 * may be NULL, replace the stored ones. */
bool bundle_input_request(struct arena *arena, const struct bundle *bundle,
                          const struct view_options *over, struct profile_request *request,
                          struct view_options *options, struct error *err);

/* workflow_analyze(), but an input that is a bundle is verified, and stands for its recording. */
struct report *bundle_input_analyze(const struct invocation *invocation,
                                    const struct inputs *inputs, const char *source_dir,
                                    const struct view_options *options, struct error *err);

#endif
