/* Gathers the launches and metrics of an Nsight Compute profile, whichever form it has. */
#ifndef READ_NCU_LAUNCHES_H
#define READ_NCU_LAUNCHES_H

#include "read/ncu_names.h"
#include "read/sheet.h"
#include "trace/trace.h"

#define NCU_EXPORT_HINT                                                                            \
    "give gpuscope the .ncu-rep file, or the output of `ncu --import FILE --page raw --csv "       \
    "--print-units base`"

struct ncu;

/* `sheet` is the text being read, which takes the failures; NULL for a native report. */
struct ncu *ncu_open(struct arena *scratch, struct trace *trace, struct sheet *sheet);

const struct ncu_names *ncu_names(const struct ncu *ncu);

/* Adds a launch, and returns the index by which the calls below know it. */
uint32_t ncu_add_launch(struct ncu *ncu, int64_t id);
void ncu_set_name(struct ncu *ncu, uint32_t launch, struct slice name);

/* Its grid and block, to be filled in. The pointer lasts until the next launch is added. */
struct launch *ncu_shape(struct ncu *ncu, uint32_t launch);

/* Reads "(256, 1, 1)", with or without the brackets. Anything else leaves `sizes` alone. */
void ncu_parse_sizes(struct slice text, uint32_t sizes[3]);

/* Notes the compute capability of a launch's GPU, such as "8.6". */
void ncu_set_capability(struct ncu *ncu, struct slice text);

/* The index of a metric in the unit that its values are written in. */
uint32_t ncu_column(struct ncu *ncu, const char *id, struct slice unit);

/* The same for a row of the details page; see ncu_name_of_row(). */
uint32_t ncu_row_column(struct ncu *ncu, struct slice section, struct slice table,
                        struct slice label, struct slice unit);

/* Each of these gives a launch a metric's value; only the first that it is given counts. */
void ncu_add_number(struct ncu *ncu, uint32_t launch, uint32_t column, double value);
void ncu_add_string(struct ncu *ncu, uint32_t column, struct slice text);
void ncu_add_cell(struct ncu *ncu, uint32_t launch, uint32_t index, struct slice cell);

bool ncu_has_value(const struct ncu *ncu, uint32_t launch, uint32_t column);

/* Fails the sheet, as one written with --print-summary. */
void ncu_refuse_summary(struct sheet *sheet);

/* Moves the launches and the GPU into the trace, and ends the sheet. No launch is an error. */
bool ncu_finish(struct ncu *ncu, const struct input *input, struct error *err);

#endif
