/* From a file to its report. */
#ifndef WORKFLOW_ANALYZE_H
#define WORKFLOW_ANALYZE_H

#include "sections/report.h"

/* Reads, links and indexes one file. NULL on failure. */
const struct trace *workflow_load(struct arena *arena, const char *path,
                                  const struct knowledge *knowledge, const struct control *control,
                                  struct error *err);

/* NULL on failure. `options` must outlive the report. */
struct report *workflow_analyze(struct arena *arena, const char *path,
                                const struct view_options *options, const struct control *control,
                                struct error *err);

#endif
