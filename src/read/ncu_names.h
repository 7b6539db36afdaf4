/* What Nsight Compute calls its metrics and their units. */
#ifndef READ_NCU_NAMES_H
#define READ_NCU_NAMES_H

#include "knowledge/document.h"

struct ncu_names {
    struct arena *arena;
    const struct node *labels, *units;
};

struct ncu_names ncu_names_load(struct arena *arena);

/* Whether this has the shape of "gpu__time_duration.sum", and not that of a label. */
bool ncu_is_metric_id(struct slice name);

/* The id with its letter case restored, if that was changed to capitals. */
const char *ncu_metric_id(struct arena *arena, struct slice name);

/* The base unit that a metric's id makes certain, or "". */
const char *ncu_unit_of(const struct ncu_names *names, const char *id);

/* "byte/s" for "Gbyte/second". A value in `unit`, times 10^`*shift`, is one in the base unit. */
const char *ncu_base_unit(struct arena *arena, struct slice unit, int *shift);

/* Splits "name [unit]", as the GUI writes it. */
struct slice ncu_split_unit(struct slice heading, struct slice *unit);

/* The id for a row of the details page, which has an id, "Label (id)" or a label. A label that is
 * not known gives "Section: Label", with the title of its `table` between them if it has one. */
const char *ncu_name_of_row(const struct ncu_names *names, struct slice section, struct slice table,
                            struct slice label, struct slice unit);

#endif
