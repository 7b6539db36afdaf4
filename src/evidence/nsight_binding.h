/* Whether a folder's manifest shows that its reports are of one run. */
#ifndef EVIDENCE_NSIGHT_BINDING_H
#define EVIDENCE_NSIGHT_BINDING_H

#include "evidence/nsight.h"

/* Looks at a file of the folder. It gives a NULL hash if there is no such regular file. */
typedef struct nsight_artifact nsight_inspect_fn(void *arg, const char *path);

/* Sets the binding from `gpu->manifest`, with a diagnostic for each breach. Call it once the files
 * are entered. `inspect` is given only paths that cannot climb out of the folder, each once. */
void nsight_bind(struct arena *arena, struct nsight *gpu, const struct nsight_run *run,
                 nsight_inspect_fn *inspect, void *arg);

#endif
