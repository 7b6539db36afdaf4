/* The GPU's part of the dependency graph, in the shape of the contract's reconstruct_dag. */
#ifndef SECTIONS_DAG_H
#define SECTIONS_DAG_H

#include "sections/section.h"

/* Lists the first `most_nodes` operations in view, and what lies among them. The sums cover all. */
void dag_write_json(const struct report *report, uint32_t most_nodes, struct json_writer *w);

#endif
