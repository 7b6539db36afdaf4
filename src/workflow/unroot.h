/* Makes the paths in what was loaded relative, so that a report does not depend on their place. */
#ifndef WORKFLOW_UNROOT_H
#define WORKFLOW_UNROOT_H

#include "workflow/job.h"

/* Call it before anything else reads `loaded`. `root` ends with a slash. */
void unroot(struct arena *arena, struct loaded *loaded, const char *root);

#endif
