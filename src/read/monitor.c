#include "read/monitor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "knowledge/document.h"

#define MEBIBYTE 1048576.0
#define LARGEST_VALUE 1e15

struct quantity {
    const char *name, *unit;
    uint32_t metric; /* in the trace, once it is used */
    uint32_t field;  /* that gave `value`, or NONE */
    double value;
};

struct field {
    struct slice name;
    uint32_t quantity;
};

struct monitor {
    struct trace *trace;
    VEC(struct quantity) quantities;
    VEC(struct field) fields; /* the preferred one of a quantity first */
};

/* The first of each base unit is the usual one. amd-smi's MB and GB are powers of 1024. */
static const struct {
    const char *base, *written;
    double scale;
} scales[] = {
    {"W", "W", 1},
    {"W", "mW", 1e-3},
    {"%", "%", 1},
    {"C", "C", 1},
    {"C", "\u00b0C", 1},
    {"hz", "MHz", 1e6},
    {"hz", "GHz", 1e9},
    {"byte", "MiB", MEBIBYTE},
    {"byte", "MB", MEBIBYTE},
    {"byte", "GiB", 1024 * MEBIBYTE},
    {"byte", "GB", 1024 * MEBIBYTE},
    {"byte", "B", 1},
};

struct monitor *monitor_open(struct arena *arena, struct trace *trace, const char *tool)
{
    struct monitor *monitor = NEW(arena, struct monitor);
    const struct node *table = document_load(arena, "knowledge/monitors.yaml");

    monitor->trace = trace;
    for (const struct node *row = table->first; row; row = row->next) {
        const struct node *names = node_member(row, tool);

        if (!names)
            continue;
        for (const struct node *name = names->first; name; name = name->next)
            *VEC_PUSH(arena, &monitor->fields) =
                (struct field){slice_of(name->text), monitor->quantities.count};
        *VEC_PUSH(arena, &monitor->quantities) =
            (struct quantity){node_text(row, "metric"), node_text(row, "unit"), NONE, NONE, 0};
    }
    return monitor;
}

static bool reads_as(struct slice text, struct slice word)
{
    return text.size == word.size && strncasecmp(text.at, word.at, word.size) == 0;
}

uint32_t monitor_field(const struct monitor *monitor, struct slice name)
{
    for (uint32_t i = 0; i < monitor->fields.count; i++)
        if (reads_as(name, monitor->fields.items[i].name))
            return i;
    return NONE;
}

const char *monitor_unit(const struct monitor *monitor, uint32_t field)
{
    return monitor->quantities.items[monitor->fields.items[field].quantity].unit;
}

/* These give NaN for text that is not what it should be. */

static double read_flag(struct slice text)
{
    static const char *const words[][2] = {
        {"Not Active", "Active"}, {"Unthrottled", "Throttled"}, {"false", "true"}, {"0", "1"}};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (int flag = 0; flag < 2; flag++)
            if (reads_as(text, slice_of(words[i][flag])))
                return flag;
    return NAN;
}

static double read_scale(const char *base, struct slice unit)
{
    for (size_t i = 0; i < COUNT_OF(scales); i++)
        if (strcmp(scales[i].base, base) == 0 &&
            (unit.size == 0 || reads_as(unit, slice_of(scales[i].written))))
            return scales[i].scale;
    return NAN;
}

static double read_amount(const char *base, struct slice text, struct slice unit,
                          enum number_form form)
{
    const char *open = slice_ends(text, ")") ? slice_find(text, "(") : NULL;
    char plain[NUMBER_SIZE];

    if (open)
        text = slice_between(open + 1, text.at + text.size - 1);
    struct slice digits = text;
    while (digits.size > 0 && !is_digit(digits.at[digits.size - 1]))
        digits.size--;
    if (digits.size < text.size)
        unit = slice_trim(slice_between(digits.at + digits.size, text.at + text.size));
    if (number_normalize(digits, form, plain) != NUMBER_OK)
        return NAN;
    double value = strtod(plain, NULL) * read_scale(base, unit);
    bool is_possible = fabs(value) <= (strcmp(base, "%") == 0 ? 100 : LARGEST_VALUE) &&
                       (value >= 0 || strcmp(base, "C") == 0);
    return is_possible ? value : NAN;
}

/* nvidia-smi puts every excuse in brackets: "[N/A]", "[Unknown Error]", "[GPU is lost]". */
static bool is_unmeasured(struct slice text)
{
    char plain[NUMBER_SIZE];

    return (slice_starts(text, "[") && slice_ends(text, "]")) || slice_starts(text, "N/A") ||
           number_normalize(text, NUMBER_ANY, plain) == NUMBER_BLANK;
}

bool monitor_put(struct monitor *monitor, uint32_t field, struct slice text, struct slice unit,
                 enum number_form form)
{
    struct quantity *quantity = &monitor->quantities.items[monitor->fields.items[field].quantity];

    text = slice_trim(text);
    double value =
        *quantity->unit ? read_amount(quantity->unit, text, unit, form) : read_flag(text);
    if (isnan(value))
        return is_unmeasured(text);
    if (field <= quantity->field) {
        quantity->field = field;
        quantity->value = value;
    }
    return true;
}

void monitor_commit(struct monitor *monitor, struct device_sample sample)
{
    struct trace *trace = monitor->trace;

    sample.starts_record = true;
    for (uint32_t i = 0; i < monitor->quantities.count; i++) {
        struct quantity *quantity = &monitor->quantities.items[i];

        if (quantity->field == NONE)
            continue;
        if (quantity->metric == NONE)
            quantity->metric =
                trace_metric(trace, slice_of(quantity->name), slice_of(quantity->unit));
        sample.metric = quantity->metric;
        sample.value = quantity->value;
        *VEC_PUSH(trace->arena, &trace->samples) = sample;
        sample.starts_record = false;
    }
    monitor_discard(monitor);
}

void monitor_discard(struct monitor *monitor)
{
    for (uint32_t i = 0; i < monitor->quantities.count; i++)
        monitor->quantities.items[i].field = NONE;
}

uint32_t monitor_gpu(struct trace *trace, const char *prefix, int64_t number)
{
    char name[48];

    snprintf(name, sizeof name, "%s%" PRId64, prefix, number);
    return trace_string(trace, slice_of(name));
}
