#include "read/nsys_stats_tables.h"

#include <math.h>
#include <strings.h>

#include "read/ids.h"

enum table_kind {
    TABLE_OTHER,
    TABLE_TIMES,
    TABLE_SIZES,
    TABLE_GPU_TRACE,
    TABLE_API_TRACE,
    TABLE_RANGE_TRACE,
    TABLE_KINDS
};

enum {
    NAME,
    CALLS,
    TOTAL,
    MEDIAN,
    LEAST,
    MOST,
    DEVIATION,
    CATEGORY,
    START,
    DURATION,
    CORRELATION,
    THREAD,
    GRID,
    BLOCK = GRID + 3
};
enum {
    REGISTERS = BLOCK + 3,
    STATIC_SHARED,
    DYNAMIC_SHARED,
    BYTES,
    SOURCE_KIND,
    TARGET_KIND,
    DEVICE,
    STREAM,
    COLUMNS
};

/* A unit follows a name in parentheses. The spellings after a bar are older ones. */
static const char *const column_names[COLUMNS] = {
    [NAME] = "Name|Range|Operation",
    [CALLS] = "Instances|Num Calls|Count|Operations|Calls",
    [TOTAL] = "Total Time*|Total (*|Total",
    [MEDIAN] = "Med (*|Median*",
    [LEAST] = "Min (*|Minimum*",
    [MOST] = "Max (*|Maximum*",
    [DEVIATION] = "StdDev*",
    [CATEGORY] = "Category",
    [START] = "Start (*|Start(*|Orig Start*",
    [DURATION] = "Duration*|Orig Duration*",
    [CORRELATION] = "CorrId",
    [THREAD] = "Tid",
    [GRID] = "GrdX",
    "GrdY",
    "GrdZ",
    [BLOCK] = "BlkX",
    "BlkY",
    "BlkZ",
    [REGISTERS] = "Reg/Trd",
    [STATIC_SHARED] = "StcSMem*",
    [DYNAMIC_SHARED] = "DymSMem*",
    [BYTES] = "Bytes*",
    [SOURCE_KIND] = "SrcMemKd",
    [TARGET_KIND] = "DstMemKd",
    [DEVICE] = "Device",
    [STREAM] = "Strm",
};

struct stats_tables {
    struct sheet *sheet;
    struct trace *trace;
    enum table_kind kind;
    uint32_t columns[COLUMNS];
    double scales[COLUMNS]; /* to nanoseconds or bytes */
    uint32_t first_total;   /* of this table's rows */
    bool seen[TABLE_KINDS];
};

struct stats_tables *stats_tables_new(struct sheet *sheet, struct trace *trace)
{
    struct stats_tables *tables = NEW(sheet->arena, struct stats_tables);

    tables->sheet = sheet;
    tables->trace = trace;
    trace->vendor = VENDOR_NVIDIA;
    trace->is_set = true;
    trace_process(trace, 0, 0);
    return tables;
}

static double scale_of(struct sheet *sheet, uint32_t column)
{
    static const struct {
        const char *unit;
        double scale;
    } units[] = {
        {"(ns)", 1},       {"(nsec)", 1},     {"(us)", 1e3},   {"(µs)", 1e3}, {"(μs)", 1e3},
        {"(usec)", 1e3},   {"(ms)", 1e6},     {"(msec)", 1e6}, {"(s)", 1e9},  {"(sec)", 1e9},
        {"(B)", 1},        {"(KB)", 1e3},     {"(MB)", 1e6},   {"(GB)", 1e9}, {"(KiB)", 0x1p10},
        {"(MiB)", 0x1p20}, {"(GiB)", 0x1p30},
    };
    const char *unit = column == NONE ? NULL : strrchr(sheet->header.items[column].at, '(');

    for (size_t i = 0; unit && i < COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i].unit) == 0)
            return units[i].scale;
    if (unit)
        sheet_fail(sheet, ERROR_UNSUPPORTED, "run `nsys stats` with its default units",
                   "the unit of \"%s\" is not known", sheet->header.items[column].at);
    return 1;
}

static bool has(const struct stats_tables *tables, const char *names)
{
    return sheet_column(tables->sheet, names) != NONE;
}

static enum table_kind kind_of(const struct stats_tables *tables, const char *report)
{
    static const char *const other_reports[] = {"osrt",      "openacc",  "openmp", "mpi",
                                                "ucx",       "vulkan",   "opengl", "dx1",
                                                "nvtx_kern", "nvtxkern", NULL};
    const uint32_t *columns = tables->columns;

    if (columns[NAME] == NONE || text_has_any(report, other_reports))
        return TABLE_OTHER;
    if (columns[START] != NONE && columns[DURATION] != NONE) {
        if (columns[GRID] != NONE)
            return TABLE_GPU_TRACE;
        return has(tables, "RangeId") && !has(tables, "NumGPUOps")     ? TABLE_RANGE_TRACE
               : has(tables, "Result") && columns[CORRELATION] != NONE ? TABLE_API_TRACE
                                                                       : TABLE_OTHER;
    }
    if (columns[CALLS] == NONE || columns[TOTAL] == NONE || has(tables, "Source|PID"))
        return TABLE_OTHER;
    if (has(tables, "Total Time*"))
        return TABLE_TIMES;
    return has(tables, "Operation") && has(tables, "Total (*") ? TABLE_SIZES : TABLE_OTHER;
}

/* Reports overlap, as cuda_gpu_sum and cuda_gpu_kern_sum do. What an earlier table gave is dropped
 * from a later one, unless the two disagree, as the outputs of two runs would. */
static void drop_repeats(struct stats_tables *tables)
{
    struct trace *trace = tables->trace;
    int64_t calls[2][TOTAL_KINDS] = {{0}};
    double sums[2][TOTAL_KINDS] = {{0}};
    uint32_t kept = tables->first_total;

    for (uint32_t i = 0; i < trace->totals.count; i++) {
        const struct total *total = &trace->totals.items[i];

        if ((total->total_ns == UNKNOWN) == (tables->kind == TABLE_SIZES)) {
            calls[i >= kept][total->kind] += total->calls;
            sums[i >= kept][total->kind] += (double)MAX(total->total_ns, total->bytes);
        }
    }
    for (enum total_kind kind = 0; kind < TOTAL_RANGE; kind++)
        if (calls[0][kind] && calls[1][kind] &&
            (calls[0][kind] != calls[1][kind] ||
             fabs(sums[0][kind] - sums[1][kind]) > sums[0][kind] / 1000))
            sheet_fail(tables->sheet, ERROR_UNSUPPORTED,
                       "save each run's output in a file of its own",
                       "this table disagrees with an earlier one, as if from another run");
    for (uint32_t i = kept; i < trace->totals.count; i++)
        if (calls[0][trace->totals.items[i].kind] == 0)
            trace->totals.items[kept++] = trace->totals.items[i];
    trace->totals.count = tables->first_total = kept;
}

void stats_begin_table(struct stats_tables *tables, const char *report)
{
    static const int measured[] = {TOTAL, MEDIAN,   LEAST,         MOST,           DEVIATION,
                                   START, DURATION, STATIC_SHARED, DYNAMIC_SHARED, BYTES};

    drop_repeats(tables);
    for (size_t i = 0; i < COLUMNS; i++)
        tables->columns[i] = sheet_column(tables->sheet, column_names[i]);
    tables->kind = kind_of(tables, report);
    if (tables->kind >= TABLE_GPU_TRACE && tables->seen[tables->kind])
        sheet_fail(tables->sheet, ERROR_UNSUPPORTED, "save each run's output in a file of its own",
                   "a second trace table of the same sort begins");
    tables->seen[tables->kind] = true;
    for (size_t i = 0; i < COUNT_OF(measured) && tables->kind != TABLE_OTHER; i++)
        tables->scales[measured[i]] = scale_of(tables->sheet, tables->columns[measured[i]]);
}

/* Only nanoseconds and bytes are whole. Any other unit is always written with decimals. */
static int64_t quantity(struct stats_tables *tables, int column)
{
    struct sheet *sheet = tables->sheet;
    double scale = tables->scales[column];
    int shift = (int)lround(log10(scale));
    char plain[NUMBER_SIZE];

    if (scale == 1)
        return sheet_scaled(sheet, tables->columns[column],
                            tables->kind == TABLE_SIZES || column > STATIC_SHARED - 1
                                ? NUMBER_FRACTION
                                : NUMBER_WHOLE,
                            0);
    if (number_normalize(sheet_text(sheet, tables->columns[column]), NUMBER_FRACTION, plain) ==
            NUMBER_OK &&
        number_resolution(plain) + shift > 0)
        tables->trace->notes[NOTE_ROUNDED] = 1;
    if (scale == pow(10, shift))
        return sheet_scaled(sheet, tables->columns[column], NUMBER_FRACTION, shift);
    double value = sheet_real(sheet, tables->columns[column], NUMBER_FRACTION) * scale;
    return fabs(value) < 1e18 ? llround(value) : UNKNOWN;
}

static double statistic(struct stats_tables *tables, int column)
{
    return sheet_real(tables->sheet, tables->columns[column],
                      tables->scales[column] == 1 ? NUMBER_WHOLE : NUMBER_FRACTION) *
           tables->scales[column];
}

static struct slice text_at(const struct stats_tables *tables, int column)
{
    return sheet_text(tables->sheet, tables->columns[column]);
}

static enum direction operation_direction(struct slice label)
{
    enum direction direction = direction_from_name(label);

    if (!slice_find(label, "Unified"))
        return direction;
    return direction == HOST_TO_DEVICE   ? UNIFIED_HOST_TO_DEVICE
           : direction == DEVICE_TO_HOST ? UNIFIED_DEVICE_TO_HOST
                                         : UNIFIED_DEVICE_TO_DEVICE;
}

static bool is_operation(struct slice name, const char *word)
{
    return slice_starts(name, "[CUDA ") && slice_find(name, word);
}

/* Summaries write a range as "domain:label", where the default domain is empty. */
static struct slice split_domain(struct trace *trace, struct slice name, uint32_t *domain)
{
    const char *colon = memchr(name.at, ':', name.size);

    if (!colon || (colon > name.at && colon[1] == ':'))
        return name;
    *domain = trace_string(trace, slice_between(name.at, colon));
    return slice_between(colon + 1, name.at + name.size);
}

/* The OS runtime's summary has the header of CUDA's, so a row is told by its name. */
static bool classify_total(struct stats_tables *tables, struct total *total)
{
    struct slice name = text_at(tables, NAME);
    bool is_call =
        has(tables, "Num Calls|Calls") || slice_is(text_at(tables, CATEGORY), "CUDA_API");

    if (has(tables, "Range")) {
        total->kind = TOTAL_RANGE;
        name = marker_label(split_domain(tables->trace, name, &total->domain));
    } else if (is_operation(name, "memset")) {
        total->kind = TOTAL_MEMSET;
    } else if (is_operation(name, "memcpy")) {
        total->kind = TOTAL_COPY;
        total->direction = operation_direction(name);
        name = slice_of(direction_name(total->direction));
    } else if (is_call) {
        total->kind = TOTAL_CALL;
        if (!slice_starts(name, "cuda") &&
            !(slice_starts(name, "cu") && name.at[2] >= 'A' && name.at[2] <= 'Z'))
            return false;
    } else if (tables->kind == TABLE_SIZES || !has(tables, "Instances") || name.size == 0) {
        return false;
    }
    total->name = trace_string(tables->trace, name);
    return true;
}

static void add_total(struct stats_tables *tables)
{
    struct total total = {.kind = TOTAL_KERNEL,
                          .total_ns = UNKNOWN,
                          .min_ns = UNKNOWN,
                          .max_ns = UNKNOWN,
                          .bytes = UNKNOWN,
                          .median_ns = NAN,
                          .stddev_ns = NAN};

    if (!classify_total(tables, &total)) {
        tables->trace->notes[NOTE_SKIPPED_CATEGORY]++;
        return;
    }
    total.calls = sheet_whole(tables->sheet, tables->columns[CALLS]);
    if (tables->kind == TABLE_SIZES) {
        total.bytes = quantity(tables, TOTAL);
    } else {
        total.total_ns = quantity(tables, TOTAL);
        total.min_ns = quantity(tables, LEAST);
        total.max_ns = quantity(tables, MOST);
        total.median_ns = statistic(tables, MEDIAN);
        total.stddev_ns = statistic(tables, DEVIATION);
    }
    trace_add_total(tables->trace, total);
}

static struct interval row_time(struct stats_tables *tables)
{
    int64_t start_ns = quantity(tables, START), duration_ns = quantity(tables, DURATION);

    if (sheet_is_ruined(tables->sheet, tables->columns[START],
                        (int)lround(log10(tables->scales[START])))) {
        tables->sheet->ruined++;
        start_ns = UNKNOWN;
    }
    return start_ns == UNKNOWN || duration_ns < 0
               ? (struct interval){UNKNOWN, UNKNOWN}
               : (struct interval){start_ns, start_ns + duration_ns};
}

/* "NVIDIA A100-SXM4-40GB (0)" */
static uint32_t row_stream(struct stats_tables *tables)
{
    struct trace *trace = tables->trace;
    struct slice text = text_at(tables, DEVICE);
    const char *open = slice_ends(text, ")") ? memrchr(text.at, '(', text.size) : NULL;
    int64_t id = open ? slice_integer(slice_between(open + 1, text.at + text.size - 1))
                      : slice_integer(text);
    uint32_t device = trace_device(trace, 0, known_or(id, 0));

    if (open && !trace->devices.items[device].info.name)
        trace->devices.items[device].info.name =
            trace_string(trace, slice_trim(slice_between(text.at, open)));
    return trace_stream(
        trace, (struct stream){known_or(sheet_whole(tables->sheet, tables->columns[STREAM]), 0), 0,
                               0, device});
}

static uint32_t row_launch(struct stats_tables *tables)
{
    struct launch launch = LAUNCH_UNRECORDED;

    for (int axis = 0; axis < 3; axis++) {
        launch.grid[axis] = as_dimension(sheet_whole(tables->sheet, tables->columns[GRID + axis]));
        launch.block[axis] =
            as_dimension(sheet_whole(tables->sheet, tables->columns[BLOCK + axis]));
    }
    launch.registers = as_resource(sheet_whole(tables->sheet, tables->columns[REGISTERS]));
    launch.shared_bytes = as_resource(quantity(tables, STATIC_SHARED));
    if (launch.shared_bytes >= 0)
        launch.shared_bytes += MAX(as_resource(quantity(tables, DYNAMIC_SHARED)), 0);
    return TABLE_INTERN(tables->trace->arena, &tables->trace->launches, &launch);
}

/* A size that was rounded to 0 is unknown, not nothing. */
static uint32_t row_transfer(struct stats_tables *tables, enum direction direction)
{
    struct slice memory = text_at(tables, direction == DEVICE_TO_HOST ? TARGET_KIND : SOURCE_KIND);
    struct transfer transfer = {.bytes = quantity(tables, BYTES), .direction = (uint16_t)direction};

    if (transfer.bytes == 0 && tables->scales[BYTES] > 1)
        transfer.bytes = UNKNOWN;
    if (slice_is(memory, "Pageable") || slice_is(memory, "Pinned"))
        transfer.host_memory =
            slice_is(memory, "Pinned") ? HOST_MEMORY_PINNED : HOST_MEMORY_PAGEABLE;
    return trace_transfer(tables->trace, transfer);
}

static void add_op(struct stats_tables *tables)
{
    struct slice name = text_at(tables, NAME);
    struct gpu_op op = {
        .time = row_time(tables),
        .correlation = as_correlation(sheet_whole(tables->sheet, tables->columns[CORRELATION])),
        .name = trace_string(tables->trace, name),
        .detail = NONE,
        .links = NONE};

    if (is_operation(name, "memcpy") || is_operation(name, "memset")) {
        enum direction direction = operation_direction(name);

        op.kind = is_operation(name, "memset") ? OP_MEMSET : OP_COPY;
        op.flags = direction >= UNIFIED_HOST_TO_DEVICE ? OP_MIGRATION : 0;
        op.detail = row_transfer(tables, direction);
    } else if (sheet_whole(tables->sheet, tables->columns[GRID]) != UNKNOWN) {
        op.detail = row_launch(tables);
    } else {
        tables->trace->notes[NOTE_SKIPPED]++;
        return;
    }
    op.stream = row_stream(tables);
    trace_add_op(tables->trace, op);
}

/* The GPU's table names no process, so all rows are taken as of one. */
static void add_host_row(struct stats_tables *tables)
{
    struct trace *trace = tables->trace;
    struct span span = {
        .time = row_time(tables),
        .thread = trace_thread(trace, 0, sheet_whole(tables->sheet, tables->columns[THREAD]), 0)};
    struct slice name = text_at(tables, NAME);

    if (tables->kind == TABLE_RANGE_TRACE) {
        name = split_domain(trace, name, &span.detail);
        trace_add_marker(trace, span, name);
    } else {
        trace_add_call(
            trace,
            (struct call){span.time,
                          as_correlation(sheet_whole(tables->sheet, tables->columns[CORRELATION])),
                          trace_string(trace, name), span.thread});
    }
}

void stats_add_row(struct stats_tables *tables)
{
    if (tables->kind == TABLE_OTHER)
        tables->trace->notes[NOTE_SKIPPED_CATEGORY]++;
    else if (tables->kind == TABLE_GPU_TRACE)
        add_op(tables);
    else if (tables->kind == TABLE_TIMES || tables->kind == TABLE_SIZES)
        add_total(tables);
    else
        add_host_row(tables);
}

void stats_finish(struct stats_tables *tables)
{
    struct trace *trace = tables->trace;

    drop_repeats(tables);
    trace->is_supplement = !tables->seen[TABLE_GPU_TRACE];
    if (trace->totals.count == 0 && trace->ops.count == 0 && trace->calls.count == 0 &&
        trace->ranges.count == 0)
        sheet_fail(
            tables->sheet, ERROR_UNSUPPORTED,
            "give gpuscope the .nsys-rep itself, or run `nsys stats -r "
            "cuda_gpu_trace,cuda_api_trace`",
            "this `nsys stats` output has no row about kernels, copies, CUDA calls or NVTX ranges");
}
