/* The folder that --att-dir names. */
#ifndef WORKFLOW_STALL_FILES_H
#define WORKFLOW_STALL_FILES_H

#include "trace/trace.h"

/* Adds the thread-trace statistics and ncu source pages in `folder`, or else in the folders in it,
 * to a trace that is not finished. What cannot be read goes into `unread_stalls`, and is no error.
 */
void stall_files_add(struct trace *trace, const char *folder, const struct control *control);

#endif
