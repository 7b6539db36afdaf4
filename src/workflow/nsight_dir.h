/* From --nsight-dir to the GPU evidence about one run. */
#ifndef WORKFLOW_NSIGHT_DIR_H
#define WORKFLOW_NSIGHT_DIR_H

#include "base/parallel.h"
#include "evidence/nsight.h"

/* A `path` of NULL gives the state "not requested". Trouble with the folder or a file is part of
 * the evidence, which never names the folder; so this gives NULL only if it is cancelled. The
 * result shares the texts of `run`. */
const struct nsight *nsight_dir_load(struct arena *arena, const char *path,
                                     const struct nsight_run *run, const struct control *control,
                                     struct error *err);

#endif
