/* What the readers of device monitors share: from a tool's names and units to the model's, by
 * knowledge/monitors.yaml. Values are gathered for one GPU at one time, and then enter the trace
 * together or not at all. */
#ifndef READ_MONITOR_H
#define READ_MONITOR_H

#include "base/number.h"
#include "trace/trace.h"

struct monitor;

/* `tool` is a key of the table, such as "nvidia_smi". */
struct monitor *monitor_open(struct arena *arena, struct trace *trace, const char *tool);

/* The field that the tool calls `name`, or NONE. */
uint32_t monitor_field(const struct monitor *monitor, struct slice name);

/* The base unit of a field; "" for a flag. */
const char *monitor_unit(const struct monitor *monitor, uint32_t field);

/* Gathers a value such as "18.81 W", "(300Mhz)" or "Not Active". One with no unit is in `unit`, or
 * if that is empty, in the tools' usual one. "N/A" and the like are passed over. False if the text
 * cannot be a value of the field. */
bool monitor_put(struct monitor *monitor, uint32_t field, struct slice text, struct slice unit,
                 enum number_form form);

/* Adds each gathered value as a copy of `sample` with its metric, and forgets them. */
void monitor_commit(struct monitor *monitor, struct device_sample sample);
void monitor_discard(struct monitor *monitor);

/* The name of a GPU in its samples, such as "card1". */
uint32_t monitor_gpu(struct trace *trace, const char *prefix, int64_t number);

#endif
