#include "analysis/counters.h"

#include <stdlib.h>

#include "analysis/samples.h"
#include "knowledge/symbol.h"

struct tally {
    uint32_t kernel, metric; /* the key; `kernel` is NONE for the sum over all */
    uint32_t source;
    struct counter counter;
};

struct counting {
    struct arena *arena, *scratch;
    const struct view *view;
    struct counter_table table;
    uint32_t *kernel_of; /* for each name */
    TABLE(struct tally) tallies;
};

/* The kernels in view that are not from a counter pass, by each of the two keys of a name. */
struct spellings {
    struct strings keys;
    VEC(const char *) names; /* NULL where a key fits several */
};

static void add_spelling(struct arena *arena, struct spellings *spellings, struct slice key,
                         const char *name)
{
    uint32_t id = strings_add(arena, &spellings->keys, key);

    if (id == spellings->names.count)
        *VEC_PUSH(arena, &spellings->names) = name;
    else if (spellings->names.items[id] != name)
        spellings->names.items[id] = NULL;
}

static struct spellings list_spellings(struct arena *arena, const struct view *view)
{
    const struct trace *trace = view->trace;
    bool *is_kernel = NEW_ARRAY(arena, bool, trace->strings.count);
    struct spellings spellings = {0};

    for (uint32_t i = 0; i < trace->ops.count; i++)
        is_kernel[trace->ops.items[i].name] |=
            trace->ops.items[i].kind == OP_KERNEL && view_has_op(view, i);
    for (uint32_t i = 0; i < trace->totals.count && !view_is_narrowed(view); i++)
        is_kernel[trace->totals.items[i].name] |= trace->totals.items[i].kind == TOTAL_KERNEL;
    for (uint32_t i = 0; i < trace->strings.count; i++) {
        const char *name = trace_text(trace, i);

        if (!is_kernel[i])
            continue;
        add_spelling(arena, &spellings, slice_of(text_format(arena, "=%s", name)), name);
        add_spelling(arena, &spellings,
                     slice_of(text_format(arena, "<%s", symbol_key(arena, name))), name);
        add_spelling(arena, &spellings, symbol_stem(name), name);
    }
    return spellings;
}

static const char *find_spelling(struct arena *arena, const struct spellings *spellings,
                                 const char *name)
{
    const struct slice keys[] = {slice_of(text_format(arena, "=%s", name)),
                                 slice_of(text_format(arena, "<%s", symbol_key(arena, name))),
                                 symbol_stem(name)};

    /* Two instances of one template are different kernels, so the stem serves only names without.
     */
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        uint32_t id = strings_find(&spellings->keys, keys[i]);
        const char *found = id < spellings->names.count ? spellings->names.items[id] : NULL;

        if (found && (i < 2 || !strchr(symbol_key(arena, name), '<') ||
                      !strchr(symbol_key(arena, found), '<')))
            return found;
    }
    return NULL;
}

static void add_launch(struct profiled_kernel *kernel, const struct profiled_launch *launch)
{
    kernel->launches++;
    kernel->timed += launch->duration_ns > 0;
    kernel->total_ns += MAX(launch->duration_ns, 0);
    if (launch->duration_ns > kernel->longest_ns) {
        kernel->longest_ns = launch->duration_ns;
        kernel->launch = launch->launch;
    }
}

static void list_kernels(struct counting *counting)
{
    const struct trace *trace = counting->view->trace;
    struct spellings spellings = list_spellings(counting->scratch, counting->view);
    uint32_t *first_source = arena_indexes(counting->scratch, trace->strings.count);

    for (uint32_t i = 0; i < trace->profiled.count; i++) {
        const struct profiled_launch *launch = &trace->profiled.items[i];

        counting->table.passes += i == 0 || launch->source != launch[-1].source;
        if (first_source[launch->name] == NONE) {
            struct profiled_kernel kernel = {.name = trace_text(trace, launch->name),
                                             .string = launch->name,
                                             .launch = launch->launch};

            first_source[launch->name] = launch->source;
            kernel.timeline_name = find_spelling(counting->scratch, &spellings, kernel.name);
            if (!kernel.timeline_name && view_is_narrowed(counting->view))
                continue;
            counting->kernel_of[launch->name] = counting->table.kernels.count;
            *VEC_PUSH(counting->arena, &counting->table.kernels) = kernel;
        }
        uint32_t row = counting->kernel_of[launch->name];
        if (row < counting->table.kernels.count)
            counting->table.kernels.items[row].is_varied |= !launches_are_alike(
                &trace->launches.items[launch->launch],
                &trace->launches.items[counting->table.kernels.items[row].launch]);
        if (row < counting->table.kernels.count && launch->source == first_source[launch->name])
            add_launch(&counting->table.kernels.items[row], launch);
    }
}

static struct tally *tally_for(struct counting *counting, uint32_t kernel,
                               const struct reading *reading)
{
    const struct trace *trace = counting->view->trace;
    const struct metric *metric = &trace->metrics.items[reading->metric];
    struct tally blank = {
        .kernel = kernel,
        .metric = metric->name,
        .source = trace->profiled.items[reading->profiled].source,
        .counter = {trace_text(trace, metric->name),
                    metric->unit ? trace_text(trace, metric->unit) : NULL, 0, 0, reading->value,
                    reading->value},
    };
    uint32_t row =
        TABLE_ADD(counting->scratch, &counting->tallies, &blank, offsetof(struct tally, source));

    return &counting->tallies.items[row];
}

static void add_value(struct counter *counter, double value)
{
    counter->samples++;
    counter->total += value;
    counter->min = MIN(counter->min, value);
    counter->max = MAX(counter->max, value);
}

static void add_readings(struct counting *counting)
{
    const struct trace *trace = counting->view->trace;

    for (uint32_t i = 0; i < trace->readings.count; i++) {
        const struct reading *reading = &trace->readings.items[i];
        const struct profiled_launch *launch = &trace->profiled.items[reading->profiled];
        uint32_t kernel = counting->kernel_of[launch->name];
        struct tally *own = kernel == NONE ? NULL : tally_for(counting, kernel, reading);

        if (!own || own->source != launch->source)
            continue;
        add_value(&own->counter, reading->value);
        add_value(&tally_for(counting, NONE, reading)->counter, reading->value);
    }
}

static int compare_counters(const void *a, const void *b)
{
    return strcmp(((const struct counter *)a)->name, ((const struct counter *)b)->name);
}

static int compare_kernels(const void *a, const void *b)
{
    const struct profiled_kernel *x = a, *y = b;

    return rank_by_time(x->total_ns, x->name, y->total_ns, y->name);
}

struct counter_table counters_analyze(struct arena *arena, const struct view *view)
{
    if (view->trace->profiled.count == 0)
        return (struct counter_table){0};
    struct counting counting = {.arena = arena, .scratch = arena_child(arena), .view = view};
    struct counter_table *table = &counting.table;

    counting.kernel_of = arena_indexes(counting.scratch, view->trace->strings.count);
    list_kernels(&counting);
    add_readings(&counting);
    for (uint32_t i = 0; i < counting.tallies.count; i++) {
        const struct tally *tally = &counting.tallies.items[i];
        struct counter_list *list = tally->kernel < table->kernels.count
                                        ? &table->kernels.items[tally->kernel].counters
                                        : &table->all;

        *VEC_PUSH(arena, list) = tally->counter;
    }
    VEC_SORT(&table->all, compare_counters);
    for (uint32_t i = 0; i < table->kernels.count; i++)
        VEC_SORT(&table->kernels.items[i].counters, compare_counters);
    VEC_SORT(&table->kernels, compare_kernels);
    arena_free(counting.scratch);
    return *table;
}

const struct counter *counter_find(const struct counter_list *list, const char *name)
{
    struct counter key = {.name = name};

    return list->count ? bsearch(&key, list->items, list->count, sizeof key, compare_counters)
                       : NULL;
}
