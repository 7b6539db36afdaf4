#include "read/ncu_launches.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "read/ids.h"

#define DEVICE_PREFIX "device__attribute_"

/* The metrics that also describe a launch, and then those that describe its GPU. */
enum role {
    DURATION,
    REGISTERS,
    STATIC_SHARED,
    DYNAMIC_SHARED,
    CARVEOUT,
    GRID_X,
    GRID_SIZE = GRID_X + 3,
    BLOCK_X,
    BLOCK_SIZE = BLOCK_X + 3,
    LAUNCH_UNITS,
    LAUNCH_ROLES,
    GPU_NAME = LAUNCH_ROLES,
    GPU_MAJOR,
    GPU_MINOR,
    GPU_UNITS,
    GPU_MEMORY,
    GPU_WARPS,
    GPU_BLOCKS,
    GPU_REGISTERS,
    GPU_SHARED,
    NO_ROLE,
};

static const char *const role_ids[NO_ROLE] = {
    [DURATION] = "gpu__time_duration.sum",
    [REGISTERS] = "launch__registers_per_thread",
    [STATIC_SHARED] = "launch__shared_mem_per_block_static",
    [DYNAMIC_SHARED] = "launch__shared_mem_per_block_dynamic",
    [CARVEOUT] = "launch__shared_mem_config_size",
    [GRID_X] = "launch__grid_dim_x",
    [GRID_X + 1] = "launch__grid_dim_y",
    [GRID_X + 2] = "launch__grid_dim_z",
    [GRID_SIZE] = "launch__grid_size",
    [BLOCK_X] = "launch__block_dim_x",
    [BLOCK_X + 1] = "launch__block_dim_y",
    [BLOCK_X + 2] = "launch__block_dim_z",
    [BLOCK_SIZE] = "launch__block_size",
    [LAUNCH_UNITS] = "launch__sm_count",
    [GPU_NAME] = "device__attribute_display_name",
    [GPU_MAJOR] = "device__attribute_compute_capability_major",
    [GPU_MINOR] = "device__attribute_compute_capability_minor",
    [GPU_UNITS] = "device__attribute_multiprocessor_count",
    [GPU_MEMORY] = "device__attribute_total_memory",
    [GPU_WARPS] = "device__attribute_max_warps_per_multiprocessor",
    [GPU_BLOCKS] = "device__attribute_max_blocks_per_multiprocessor",
    [GPU_REGISTERS] = "device__attribute_max_registers_per_multiprocessor",
    [GPU_SHARED] = "device__attribute_max_shared_memory_per_multiprocessor",
};

struct column {
    uint32_t id, written_unit; /* the key: indexes into `ids` and `texts` */
    const char *unit;
    int shift;
    uint32_t metric; /* in the trace, once it has a reading */
    enum role role;
    bool is_reading, is_whole;
    bool is_numeric; /* a word in it is damage; other metrics may hold words */
};

struct labelled_column {
    uint32_t section, table, label, unit; /* the key: indexes into `texts` */
    uint32_t column;
};

struct gathered_launch {
    int64_t id;
    uint32_t name;
    struct launch shape;
    uint32_t readings[LAUNCH_ROLES]; /* or NONE */
    bool is_rounded[LAUNCH_ROLES];
    VEC(uint8_t) seen; /* a bit for each of `ids` */
};

/* A cell such as "1,234", which waits for the rest of the file to show the decimal mark. */
struct doubt {
    uint32_t reading, column;
    int64_t line_number;
    const char *text;
};

struct ncu {
    struct arena *arena;
    struct trace *trace;
    struct sheet *sheet;
    struct ncu_names names;
    struct strings ids, texts;
    TABLE(struct column) columns;
    TABLE(struct labelled_column) labelled;
    VEC(struct gathered_launch) launches;
    VEC(struct doubt) doubts;
    bool saw_point, saw_comma, has_readings;
    int64_t gpu[NO_ROLE]; /* from GPU_NAME on; UNKNOWN until given */
    bool gpus_differ;
};

struct ncu *ncu_open(struct arena *scratch, struct trace *trace, struct sheet *sheet)
{
    struct ncu *ncu = NEW(scratch, struct ncu);

    ncu->arena = scratch;
    ncu->trace = trace;
    ncu->sheet = sheet;
    ncu->names = ncu_names_load(scratch);
    for (int role = 0; role < NO_ROLE; role++)
        ncu->gpu[role] = UNKNOWN;
    trace->vendor = VENDOR_NVIDIA;
    return ncu;
}

const struct ncu_names *ncu_names(const struct ncu *ncu)
{
    return &ncu->names;
}

uint32_t ncu_add_launch(struct ncu *ncu, int64_t id)
{
    struct gathered_launch launch = {.id = id, .shape = LAUNCH_UNRECORDED};

    for (int role = 0; role < LAUNCH_ROLES; role++)
        launch.readings[role] = NONE;
    *VEC_PUSH(ncu->arena, &ncu->launches) = launch;
    return ncu->launches.count - 1;
}

void ncu_set_name(struct ncu *ncu, uint32_t launch, struct slice name)
{
    ncu->launches.items[launch].name = trace_string(ncu->trace, name);
}

struct launch *ncu_shape(struct ncu *ncu, uint32_t launch)
{
    return &ncu->launches.items[launch].shape;
}

void ncu_parse_sizes(struct slice text, uint32_t sizes[3])
{
    /* Where a blank follows the commas between sizes, a bare comma groups thousands. */
    const char *between = slice_find(text, ", ") ? ", " : ",";
    uint32_t parsed[3];

    if (slice_starts(text, "(") && slice_ends(text, ")"))
        text = (struct slice){text.at + 1, text.size - 2};
    for (int i = 0; i < 3; i++) {
        const char *end = text.at + text.size, *stop = i < 2 ? slice_find(text, between) : end;
        char plain[NUMBER_SIZE];

        if (!stop ||
            number_normalize(slice_between(text.at, stop), NUMBER_WHOLE, plain) != NUMBER_OK)
            return;
        parsed[i] = as_dimension(slice_integer(slice_of(plain)));
        text = slice_between(stop + (i < 2), end);
    }
    memcpy(sizes, parsed, sizeof parsed);
}

static void describe_gpu(struct ncu *ncu, enum role role, int64_t value)
{
    if (ncu->gpu[role] == UNKNOWN)
        ncu->gpu[role] = value;
    else if (role <= GPU_MINOR && value != UNKNOWN && value != ncu->gpu[role])
        ncu->gpus_differ = true;
}

void ncu_set_capability(struct ncu *ncu, struct slice text)
{
    const char *end = text.at + text.size, *mark = text.at;

    while (mark < end && is_digit(*mark))
        mark++;
    if (mark == text.at || (mark < end && *mark != '.' && *mark != ','))
        return;
    describe_gpu(ncu, GPU_MAJOR, slice_integer(slice_between(text.at, mark)));
    /* A spreadsheet saves 9.0 as 9. */
    describe_gpu(ncu, GPU_MINOR, mark == end ? 0 : slice_integer(slice_between(mark + 1, end)));
}

/* Whether the metric counts things, so that it has no decimals in its base unit. */
static bool is_count(struct slice id, enum role role)
{
    return role != NO_ROLE || slice_is(id, "launch__thread_count") ||
           slice_is(id, "launch__stack_size") || slice_starts(id, "launch__shared_mem_") ||
           (!slice_starts(id, "derived_") &&
            (slice_ends(id, ".sum") || slice_ends(id, ".max") || slice_ends(id, ".min")));
}

uint32_t ncu_column(struct ncu *ncu, const char *id, struct slice unit)
{
    struct column column = {.id = strings_add(ncu->arena, &ncu->ids, slice_of(id)), .metric = NONE};

    column.written_unit = strings_add(ncu->arena, &ncu->texts, unit);
    uint32_t found = TABLE_FIND(&ncu->columns, &column, offsetof(struct column, unit));
    if (found != NONE)
        return found;
    while (column.role < NO_ROLE && strcmp(role_ids[column.role], id) != 0)
        column.role++;
    column.unit = ncu_base_unit(ncu->arena, unit, &column.shift);
    column.is_reading = !text_starts(id, DEVICE_PREFIX) && !text_starts(id, "breakdown:") &&
                        !text_starts(id, "group:");
    column.is_whole = column.shift == 0 && is_count(slice_of(id), column.role);
    column.is_numeric = column.is_reading && (unit.size > 0 || column.role != NO_ROLE ||
                                              (strchr(id, '.') && ncu_is_metric_id(slice_of(id))));
    return TABLE_ADD(ncu->arena, &ncu->columns, &column, offsetof(struct column, unit));
}

uint32_t ncu_row_column(struct ncu *ncu, struct slice section, struct slice table,
                        struct slice label, struct slice unit)
{
    struct labelled_column row = {.section = strings_add(ncu->arena, &ncu->texts, section)};
    size_t key_size = offsetof(struct labelled_column, column);

    row.table = strings_add(ncu->arena, &ncu->texts, table);
    row.label = strings_add(ncu->arena, &ncu->texts, label);
    row.unit = strings_add(ncu->arena, &ncu->texts, unit);
    uint32_t found = TABLE_FIND(&ncu->labelled, &row, key_size);
    if (found != NONE)
        return ncu->labelled.items[found].column;
    row.column = ncu_column(ncu, ncu_name_of_row(&ncu->names, section, table, label, unit), unit);
    TABLE_ADD(ncu->arena, &ncu->labelled, &row, key_size);
    return row.column;
}

static int64_t as_whole(double value)
{
    return value >= 0 && value < 0x1p62 ? llround(value) : UNKNOWN;
}

static bool has_seen(const struct gathered_launch *launch, uint32_t id)
{
    return id / 8 < launch->seen.count && (launch->seen.items[id / 8] >> id % 8 & 1);
}

bool ncu_has_value(const struct ncu *ncu, uint32_t launch, uint32_t column)
{
    return has_seen(&ncu->launches.items[launch], ncu->columns.items[column].id);
}

/* The index of the new reading, or NONE if the value makes none. */
static uint32_t add_reading(struct ncu *ncu, uint32_t index, struct column *column, double value)
{
    struct gathered_launch *launch = &ncu->launches.items[index];
    struct trace *trace = ncu->trace;

    if (column->role > GPU_NAME && column->role < NO_ROLE)
        describe_gpu(ncu, column->role, as_whole(value));
    if (!column->is_reading || !isfinite(value) || has_seen(launch, column->id))
        return NONE;
    while (launch->seen.count <= column->id / 8)
        *VEC_PUSH(ncu->arena, &launch->seen) = 0;
    launch->seen.items[column->id / 8] |= (uint8_t)(1 << column->id % 8);
    if (column->metric == NONE)
        column->metric = trace_metric(trace, ncu->ids.items[column->id], slice_of(column->unit));
    if (column->role < LAUNCH_ROLES) {
        launch->readings[column->role] = trace->readings.count;
        launch->is_rounded[column->role] = column->shift > 0;
    }
    /* The launches enter the trace at the end, when their resources are known. */
    trace_add_reading(trace, trace->profiled.count + index, column->metric, value);
    trace->notes[NOTE_ROUNDED] |= column->shift > 0;
    ncu->has_readings = true;
    return trace->readings.count - 1;
}

void ncu_add_number(struct ncu *ncu, uint32_t launch, uint32_t column, double value)
{
    add_reading(ncu, launch, &ncu->columns.items[column], value);
}

void ncu_add_string(struct ncu *ncu, uint32_t column, struct slice text)
{
    if (ncu->columns.items[column].role == GPU_NAME && text.size > 0)
        describe_gpu(ncu, GPU_NAME, trace_string(ncu->trace, text));
}

/* Moves the point in the text, so that "336.70" us is exactly 336700 ns. */
static double shifted(const char *plain, int shift)
{
    char text[NUMBER_SIZE + 16];

    if (shift == 0 || strpbrk(plain, "eE"))
        return strtod(plain, NULL) * pow(10, shift);
    snprintf(text, sizeof text, "%se%d", plain, shift);
    return strtod(text, NULL);
}

/* Without the instances that may follow a total, as "{929}" or "(8; 8; 16)". */
static struct slice total_of(struct slice cell)
{
    size_t size = 0;

    while (size < cell.size && cell.at[size] != '{' && cell.at[size] != '(')
        size++;
    return slice_trim((struct slice){cell.at, size});
}

static bool is_unmeasured(struct slice cell)
{
    return slice_is(cell, "no data") || slice_is(cell, "<null>") || slice_is(cell, "inf") ||
           slice_is(cell, "-inf");
}

static void fail_cell(struct ncu *ncu, const struct column *column, struct slice cell,
                      const char *problem)
{
    sheet_fail(ncu->sheet, ERROR_CORRUPT, NCU_EXPORT_HINT ", run under LC_ALL=C",
               "\"%s\" for %s %s", text_shorten(ncu->arena, text_copy(ncu->arena, cell), 40),
               text_shorten(ncu->arena, ncu->ids.items[column->id].at, 100), problem);
}

void ncu_add_cell(struct ncu *ncu, uint32_t launch, uint32_t index, struct slice cell)
{
    struct column *column = &ncu->columns.items[index];
    struct slice total = total_of(cell);
    char plain[NUMBER_SIZE];
    int64_t whole = total.size < 16 && !slice_starts(total, "0x") ? slice_integer(total) : UNKNOWN;

    /* Most cells are bare integers, and they need none of what follows. */
    if (whole != UNKNOWN && column->shift == 0 && column->role != DURATION) {
        add_reading(ncu, launch, column, (double)whole);
        return;
    }
    enum number_status status =
        number_normalize(total, column->is_whole ? NUMBER_WHOLE : NUMBER_ANY, plain);
    ncu_add_string(ncu, index, cell);
    if (status == NUMBER_BAD && column->is_numeric && !is_unmeasured(total))
        fail_cell(ncu, column, cell, "is not a number");
    if (status == NUMBER_BAD || status == NUMBER_BLANK)
        return;
    if (column->role == DURATION && strcmp(column->unit, "ns") != 0)
        fail_cell(ncu, column, cell, "has no unit of time");
    if (status == NUMBER_AMBIGUOUS) {
        struct doubt doubt = {add_reading(ncu, launch, column, 0), index, ncu->sheet->line_number,
                              text_copy(ncu->arena, total)};

        if (doubt.reading != NONE)
            *VEC_PUSH(ncu->arena, &ncu->doubts) = doubt;
        return;
    }
    enum number_form mark = number_mark(total);
    ncu->saw_point |= mark == NUMBER_POINT;
    ncu->saw_comma |= mark == NUMBER_COMMA;
    add_reading(ncu, launch, column, shifted(plain, column->shift));
}

static void settle_doubts(struct ncu *ncu)
{
    enum number_form form = ncu->saw_point == ncu->saw_comma ? NUMBER_ANY
                            : ncu->saw_point                 ? NUMBER_POINT
                                                             : NUMBER_COMMA;

    for (uint32_t i = 0; i < ncu->doubts.count; i++) {
        const struct doubt *doubt = &ncu->doubts.items[i];
        const struct column *column = &ncu->columns.items[doubt->column];
        char plain[NUMBER_SIZE];

        if (number_normalize(slice_of(doubt->text), form, plain) != NUMBER_OK) {
            ncu->sheet->line_number = doubt->line_number;
            fail_cell(ncu, column, slice_of(doubt->text),
                      "is ambiguous: its mark could be a decimal one or group thousands");
            return;
        }
        ncu->trace->readings.items[doubt->reading].value = shifted(plain, column->shift);
    }
}

void ncu_refuse_summary(struct sheet *sheet)
{
    sheet_fail(sheet, ERROR_UNSUPPORTED, "run ncu again without --print-summary",
               "this is a summary by ncu, which does not give each launch's metrics");
}

static int64_t role_value(const struct ncu *ncu, const struct gathered_launch *launch, int role)
{
    uint32_t reading = launch->readings[role];

    return reading == NONE ? UNKNOWN : as_whole(ncu->trace->readings.items[reading].value);
}

/* "16.38 Kbyte" is 16384 bytes. Occupancy changes at multiples of 128, so a size that was rounded
 * from one must get it back. */
static int32_t role_bytes(const struct ncu *ncu, const struct gathered_launch *launch, int role)
{
    int32_t bytes = as_resource(role_value(ncu, launch, role)), nearest = (bytes + 64) / 128 * 128;

    return launch->is_rounded[role] && bytes > 0 && abs(nearest - bytes) <= 5 ? nearest : bytes;
}

/* Old exports have no column for the grid or block. `first` is GRID_X or BLOCK_X. */
static void fill_sizes(const struct ncu *ncu, const struct gathered_launch *launch, int first,
                       uint32_t sizes[3])
{
    uint32_t product = as_dimension(role_value(ncu, launch, first + 3));

    if (sizes[0] && sizes[1] && sizes[2])
        return;
    for (int i = 0; i < 3; i++)
        sizes[i] = as_dimension(role_value(ncu, launch, first + i));
    if (!sizes[0] || !sizes[1] || !sizes[2]) {
        sizes[0] = product;
        sizes[1] = sizes[2] = product > 0;
    }
}

static void add_profiled(struct ncu *ncu, const struct gathered_launch *launch)
{
    struct launch shape = launch->shape;
    int32_t fixed = role_bytes(ncu, launch, STATIC_SHARED);
    int32_t dynamic = role_bytes(ncu, launch, DYNAMIC_SHARED);

    fill_sizes(ncu, launch, GRID_X, shape.grid);
    fill_sizes(ncu, launch, BLOCK_X, shape.block);
    shape.registers = as_resource(role_value(ncu, launch, REGISTERS));
    shape.shared_bytes = fixed < 0 || dynamic < 0 ? -1 : fixed + dynamic;
    shape.carveout_bytes = role_bytes(ncu, launch, CARVEOUT);
    describe_gpu(ncu, GPU_UNITS, role_value(ncu, launch, LAUNCH_UNITS));
    trace_add_profiled(ncu->trace, launch->name, &shape, launch->id,
                       role_value(ncu, launch, DURATION));
}

static void add_gpu(struct ncu *ncu)
{
    const int64_t *gpu = ncu->gpu;
    struct gpu_info info = {
        .name = (uint32_t)known_or(gpu[GPU_NAME], 0),
        .architecture = cuda_architecture(ncu->trace, gpu[GPU_MAJOR], gpu[GPU_MINOR]),
        .units = as_limit(gpu[GPU_UNITS]),
        .memory_bytes = known_or(gpu[GPU_MEMORY], 0),
        .waves_per_unit = as_limit(gpu[GPU_WARPS]),
        .blocks_per_unit = as_limit(gpu[GPU_BLOCKS]),
        .registers_per_unit = as_limit(gpu[GPU_REGISTERS]),
        .shared_bytes_per_unit = as_limit(gpu[GPU_SHARED]),
    };

    /* One row stands for every launch, so with two models it would be wrong for some. */
    if (!ncu->gpus_differ && (info.name || info.architecture || info.units))
        *VEC_PUSH(ncu->trace->arena, &ncu->trace->listed_gpus) =
            (struct listed_gpu){UNKNOWN, UNKNOWN, info};
}

bool ncu_finish(struct ncu *ncu, const struct input *input, struct error *err)
{
    settle_doubts(ncu);
    if (ncu->sheet && !finish_sheet(ncu->trace, ncu->sheet, err))
        return false;
    if (!ncu->has_readings && ncu->sheet && ncu->sheet->is_cut)
        return error_set(err, ERROR_TRUNCATED, "copy or export the file again",
                         "%s: ends before the metrics of its first launch", input->path);
    if (ncu->launches.count == 0)
        return error_set(err, ERROR_EMPTY,
                         "look for ==ERROR== in ncu's output, and check its kernel filters",
                         "%s: Nsight Compute profiled no kernel", input->path);
    if (!ncu->has_readings)
        return error_set(err, ERROR_EMPTY, NCU_EXPORT_HINT,
                         "%s: its launches have no metric with a value", input->path);
    for (uint32_t i = 0; i < ncu->launches.count; i++)
        add_profiled(ncu, &ncu->launches.items[i]);
    add_gpu(ncu);
    return true;
}
