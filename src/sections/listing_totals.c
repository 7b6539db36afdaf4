/* Listings of what is summed by name, or by rank. */
#include "advice/job_advice.h"
#include "knowledge/symbol.h"
#include "sections/listing.h"

/* clang-format off */
#define TIME_FIELDS \
    {"total_ns", FIELD_WHOLE}, {"pct", FIELD_REAL}, {"mean_ns", FIELD_WHOLE}, \
    {"median_ns", FIELD_WHOLE}, {"min_ns", FIELD_WHOLE}, {"max_ns", FIELD_WHOLE}
/* clang-format on */

static void read_times(const struct stats *time, int64_t all_ns, union field_value *v)
{
    v++->whole = time->count ? time->total : UNKNOWN;
    v++->real = time->count ? percent(time->total, all_ns) : NAN;
    v++->whole = stats_round(time->mean);
    v++->whole = stats_round(time->median);
    v++->whole = time->min;
    v->whole = time->max;
}

static void gather_kernels(struct rows *rows)
{
    rows->items = rows->report->analysis->kernels.all.items;
    rows->count = rows->report->analysis->kernels.all.count;
}

static void read_kernel(const struct rows *rows, uint32_t row, union field_value *v)
{
    const struct kernel *kernel = (const struct kernel *)rows->items + row;

    v++->text = kernel->name;
    v++->text = symbol_short(rows->report->arena, kernel->name);
    v++->text = kernel->category;
    v++->whole = kernel->calls;
    read_times(&kernel->time, rows->report->analysis->kernels.total_ns, v);
}

const struct listing listing_kernels = {
    .name = "kernels",
    .about = "kernels, summed by name",
    .needs = CAN_KERNELS,
    .is_job_wide = true,
    .fields = {{"name", FIELD_TEXT},
               {"short_name", FIELD_TEXT},
               {"category", FIELD_TEXT},
               {"calls", FIELD_WHOLE},
               TIME_FIELDS},
    .order = "total_ns",
    .gather = gather_kernels,
    .read = read_kernel,
};

static void gather_calls(struct rows *rows)
{
    rows->items = rows->report->analysis->calls.rows.items;
    rows->count = rows->report->analysis->calls.rows.count;
}

static void read_call(const struct rows *rows, uint32_t row, union field_value *v)
{
    const struct call_row *call = (const struct call_row *)rows->items + row;

    v++->text = call->name;
    v++->text = call_kind_name(call->kind);
    v++->whole = call->time.count;
    read_times(&call->time, rows->report->analysis->calls.total_ns, v);
}

const struct listing listing_calls = {
    .name = "api-calls",
    .about = "API calls, summed by name",
    .needs = CAN_CALLS,
    .is_job_wide = true,
    .fields = {{"name", FIELD_TEXT}, {"kind", FIELD_TEXT}, {"calls", FIELD_WHOLE}, TIME_FIELDS},
    .order = "total_ns",
    .gather = gather_calls,
    .read = read_call,
};

static void gather_ranges(struct rows *rows)
{
    rows->items = rows->report->analysis->ranges.items;
    rows->count = rows->report->analysis->ranges.count;
}

static void read_range(const struct rows *rows, uint32_t row, union field_value *v)
{
    const struct range_row *range = (const struct range_row *)rows->items + row;

    v++->text = range->label;
    v++->text = range->domain;
    v++->whole = range->host.count;
    v++->whole = range->host.total;
    v++->whole = range->is_host_only ? UNKNOWN : range->work.gpu_ns;
    v++->whole = range->is_host_only ? UNKNOWN : range->projected_ns;
    v->whole = range->is_host_only ? UNKNOWN : range->work.ops;
}

const struct listing listing_ranges = {
    .name = "ranges",
    .about = "NVTX, ROCTx and annotation ranges, summed by name",
    .needs = CAN_HOST_SPANS,
    .fields = {{"name", FIELD_TEXT},
               {"domain", FIELD_TEXT},
               {"count", FIELD_WHOLE},
               {"host_ns", FIELD_WHOLE},
               {"gpu_time_ns", FIELD_WHOLE},
               {"gpu_span_ns", FIELD_WHOLE},
               {"gpu_ops", FIELD_WHOLE}},
    .order = "gpu_time_ns",
    .gather = gather_ranges,
    .read = read_range,
};

static void gather_operators(struct rows *rows)
{
    rows->items = rows->report->analysis->operators.rows.items;
    rows->count = rows->report->analysis->operators.rows.count;
}

static void read_operator(const struct rows *rows, uint32_t row, union field_value *v)
{
    const struct operator_row *own = (const struct operator_row *)rows->items + row;

    v++->text = own->name;
    v++->whole = own->calls;
    v++->whole = own->host_ns;
    v++->whole = own->work.gpu_ns;
    v++->whole = own->work.kernels;
    v++->whole = own->work.ops;
    v->text = own->python_line;
}

const struct listing listing_operators = {
    .name = "operators",
    .about = "framework operators that launched GPU work themselves, summed by name",
    .needs = CAN_OPERATORS,
    .fields = {{"name", FIELD_TEXT},
               {"count", FIELD_WHOLE},
               {"host_ns", FIELD_WHOLE},
               {"gpu_time_ns", FIELD_WHOLE},
               {"kernels", FIELD_WHOLE},
               {"gpu_ops", FIELD_WHOLE},
               {"python_line", FIELD_TEXT}},
    .order = "gpu_time_ns",
    .gather = gather_operators,
    .read = read_operator,
};

struct counter_at {
    const struct profiled_kernel *kernel;
    const char *short_name;
    const struct counter *counter;
};

static void gather_counters(struct rows *rows)
{
    struct arena *arena = rows->report->arena;
    const struct counter_table *table = &rows->report->analysis->counters;
    VEC(struct counter_at) all = {0};

    for (uint32_t i = 0; i < table->kernels.count; i++) {
        const struct profiled_kernel *kernel = &table->kernels.items[i];
        const char *short_name = symbol_short(arena, kernel->name);

        for (uint32_t j = 0; j < kernel->counters.count; j++)
            *VEC_PUSH(arena, &all) =
                (struct counter_at){kernel, short_name, &kernel->counters.items[j]};
    }
    rows->items = all.items;
    rows->count = all.count;
}

static void read_counter(const struct rows *rows, uint32_t row, union field_value *v)
{
    const struct counter_at *at = (const struct counter_at *)rows->items + row;

    v++->text = at->counter->name;
    v++->text = at->short_name;
    v++->text = at->kernel->name;
    v++->text = at->counter->unit;
    v++->whole = at->counter->samples;
    v++->real = at->counter->total / (double)at->counter->samples;
    v++->real = at->counter->min;
    v++->real = at->counter->max;
    v->real = at->counter->total;
}

const struct listing listing_counters = {
    .name = "counters",
    .about = "each hardware counter of each kernel; a label is a counter or a kernel's short name",
    .needs = CAN_COUNTERS,
    .has_second_label = true,
    .fields = {{"name", FIELD_TEXT},
               {"kernel_short_name", FIELD_TEXT},
               {"kernel", FIELD_TEXT},
               {"unit", FIELD_TEXT},
               {"samples", FIELD_WHOLE},
               {"mean", FIELD_REAL},
               {"min", FIELD_REAL},
               {"max", FIELD_REAL},
               {"total", FIELD_REAL}},
    .gather = gather_counters,
    .read = read_counter,
};

static void gather_ranks(struct rows *rows)
{
    rows->items = rows->report->job->ranks.items;
    rows->count = rows->report->job->ranks.count;
}

static void read_rank(const struct rows *rows, uint32_t row, union field_value *v)
{
    const struct job_rank *rank = (const struct job_rank *)rows->items + row;
    const struct account *whole = rank->device ? &rank->device->whole : NULL;

    v++->text = rank->file->path;
    v++->whole = rank->digest->rank;
    v++->whole = rank->party->met ? rank->party->wait_ns : UNKNOWN;
    v++->whole = rank->party->last;
    v++->whole = whole ? whole->ns[CAUSE_KERNELS] : UNKNOWN;
    v++->whole = whole ? whole->ns[CAUSE_COMMUNICATION] : UNKNOWN;
    v++->whole = whole ? account_idle_ns(whole) : UNKNOWN;
    v->whole = rank->digest->step_ns;
}

static void add_rank_context(const struct rows *rows, struct json_writer *w)
{
    const struct job *job = rows->report->job;

    jw_int(w, "straggler", job->straggler ? job->straggler->digest->rank : UNKNOWN);
    jw_text(w, "summary", phrase_straggler(rows->report->arena, job));
}

const struct listing listing_ranks = {
    .name = "ranks",
    .about = "the ranks of a job, with their waits",
    .needs = CAN_RANKS,
    .is_job_wide = true,
    .fields = {{"file", FIELD_TEXT},
               {"rank", FIELD_WHOLE},
               {"wait_ns", FIELD_WHOLE},
               {"last_count", FIELD_WHOLE},
               {"compute_ns", FIELD_WHOLE},
               {"exposed_communication_ns", FIELD_WHOLE},
               {"idle_ns", FIELD_WHOLE},
               {"step_ns", FIELD_WHOLE}},
    .order = "rank",
    .gather = gather_ranks,
    .read = read_rank,
    .context = add_rank_context,
};
