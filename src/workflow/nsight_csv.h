/* One CSV report of an Nsight folder, read under the evidence packet's rules: whole or not at all.
 */
#ifndef WORKFLOW_NSIGHT_CSV_H
#define WORKFLOW_NSIGHT_CSV_H

#include "base/parallel.h"
#include "evidence/nsight_rows.h"

/* Adds the rows of the regular file at `path`, in its order. On failure it adds none, and the
 * message has the file's name but not its folder. */
bool nsight_csv_read(struct nsight_rows *rows, const char *path, enum nsight_report report,
                     const struct control *control, struct error *err);

#endif
