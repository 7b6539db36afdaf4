#include "analysis/sums.h"

/* The position of `name` among `names`, whose copy of it then replaces it. */
static uint32_t position_of(struct arena *arena, struct strings *names, const char **name)
{
    uint32_t at = strings_add(arena, names, slice_of(*name));

    *name = names->items[at].at;
    return at;
}

static void add_kernels(struct arena *arena, struct strings *names, struct kernel_list *sum,
                        const struct kernel_list *more)
{
    for (uint32_t i = 0; i < more->count; i++) {
        const struct kernel *kernel = &more->items[i];
        const char *name = kernel->name;
        uint32_t at = position_of(arena, names, &name);

        if (at >= sum->count || !sum->items) {
            at = sum->count;
            *VEC_PUSH(arena, sum) = (struct kernel){.name = name,
                                                    .category = kernel->category,
                                                    .string = NONE,
                                                    .traits = kernel->traits,
                                                    .later_ns = UNKNOWN};
        }
        struct kernel *row = &sum->items[at];
        row->calls += kernel->calls;
        row->untimed += kernel->untimed;
        row->time = stats_merge(row->time, kernel->time);
        row->recorded_ns += kernel->recorded_ns;
        row->delays += kernel->delays;
        row->delay_ns += kernel->delay_ns;
        row->short_calls += kernel->short_calls;
        row->short_ns += kernel->short_ns;
    }
}

static struct kernel_table merge_kernels(struct arena *arena, const struct sums *const *parts,
                                         size_t count)
{
    struct kernel_table table = {0};
    struct strings all = {0}, hot = {0};
    bool is_filtered = false;

    for (size_t i = 0; i < count; i++) {
        const struct kernel_table *more = &parts[i]->kernels;

        add_kernels(arena, &all, &table.all, &more->all);
        table.in_graphs += more->in_graphs;
        table.graphs += more->graphs;
        table.graph_ns += more->graph_ns;
        is_filtered |= more->hotspots.items != more->all.items;
    }
    for (size_t i = 0; i < count && is_filtered; i++)
        add_kernels(arena, &hot, &table.hotspots, &parts[i]->kernels.hotspots);
    if (!is_filtered)
        table.hotspots = table.all;
    kernels_finish(arena, &table);
    return table;
}

static void add_copies(struct copy_total *sum, const struct copy_total *more)
{
    sum->count += more->count;
    sum->total_ns += more->total_ns;
    sum->sized += more->sized;
    sum->bytes += more->bytes;
    sum->rated_bytes += more->rated_bytes;
    sum->rated_ns += more->rated_ns;
}

static void add_copy_rows(struct copy_row *sums, const struct copy_rows *more)
{
    for (uint32_t i = 0; i < more->count; i++) {
        const struct copy_row *row = &more->items[i];
        struct copy_row *sum = &sums[row->direction];

        add_copies(&sum->all, &row->all);
        add_copies(&sum->pageable, &row->pageable);
        add_copies(&sum->pinned, &row->pinned);
        add_copies(&sum->tiny, &row->tiny);
        if (row->timed == 0)
            continue;
        sum->min_ns = sum->timed ? MIN(sum->min_ns, row->min_ns) : row->min_ns;
        sum->max_ns = MAX(sum->max_ns, row->max_ns);
        sum->timed += row->timed;
    }
}

static struct copy_table merge_copies(struct arena *arena, const struct sums *const *parts,
                                      size_t count)
{
    struct copy_row rows[DIRECTIONS] = {0}, calls_only[DIRECTIONS] = {0};
    struct copy_table table = {0};

    for (size_t i = 0; i < count; i++) {
        add_copy_rows(rows, &parts[i]->copies.rows);
        add_copy_rows(calls_only, &parts[i]->copies.calls_only);
        add_copies(&table.all, &parts[i]->copies.all);
        add_copies(&table.memsets, &parts[i]->copies.memsets);
    }
    table.rows = copy_rows_in_use(arena, rows);
    table.calls_only = copy_rows_in_use(arena, calls_only);
    return table;
}

static void add_calls(struct arena *arena, struct strings *names, struct call_table *sum,
                      const struct call_table *more)
{
    for (uint32_t i = 0; i < more->rows.count; i++) {
        struct call_row row = more->rows.items[i];
        uint32_t at = position_of(arena, names, &row.name);

        if (at < sum->rows.count)
            sum->rows.items[at].time = stats_merge(sum->rows.items[at].time, row.time);
        else
            *VEC_PUSH(arena, &sum->rows) = row;
    }
    sum->count += more->count;
    sum->total_ns += more->total_ns;
    for (enum call_kind kind = 0; kind < CALL_KINDS; kind++) {
        sum->kind_count[kind] += more->kind_count[kind];
        sum->kind_ns[kind] += more->kind_ns[kind];
    }
}

struct sums sums_merge(struct arena *arena, const struct sums *const *parts, size_t count)
{
    struct sums sums = {.kernels = merge_kernels(arena, parts, count),
                        .copies = merge_copies(arena, parts, count)};
    struct strings names = {0};

    for (size_t i = 0; i < count; i++) {
        const struct launch_delays *delays = &parts[i]->delays;

        add_calls(arena, &names, &sums.calls, &parts[i]->calls);
        sums.delays.all = stats_merge(sums.delays.all, delays->all);
        sums.delays.when_idle = stats_merge(sums.delays.when_idle, delays->when_idle);
        sums.delays.blocked += delays->blocked;
        sums.delays.blocked_ns += delays->blocked_ns;
    }
    calls_sort(&sums.calls);
    return sums;
}
