/* From all the rows of an Nsight folder to the evidence: correlation, phases, and the rows kept. */
#ifndef EVIDENCE_NSIGHT_ROWS_H
#define EVIDENCE_NSIGHT_ROWS_H

#include "base/strings.h"
#include "evidence/nsight.h"

/* The rows of the files read so far. Their texts are those of `texts`, so that equal ones are one
 * pointer. Start it as {.arena = arena}, which may be freed after nsight_rows_finish(). */
struct nsight_rows {
    struct arena *arena;
    struct strings texts;
    struct nsight_sums sums[NSIGHT_SUMMARIES];
    struct nsight_events ranges, operations;
};

uint32_t *nsight_rows_count(struct nsight_rows *rows, enum nsight_report report);

/* Orders the rows from `first` on, which are one file's, and enters the file in `gpu`.
 * Files must come in the order of their names. */
void nsight_rows_end_file(struct arena *arena, struct nsight *gpu, struct nsight_rows *rows,
                          struct nsight_artifact file, uint32_t first);

/* Fills the correlation, the phases and the lists of rows. If there is any row, the evidence
 * becomes available. */
void nsight_rows_finish(struct arena *arena, struct nsight *gpu, struct nsight_rows *rows,
                        const struct nsight_labels *labels);

#endif
