#include "workflow/nsight_csv.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "read/sheet.h"

#define EXPORT_HINT "export it again with `nsys stats --format csv --output`, in nanoseconds"
#define MOST_ALIASES 5
#define DIGITS "0123456789"

enum field {
    FIELD_NAME,
    FIELD_TOTAL,
    FIELD_COUNT,
    FIELD_AVERAGE,
    FIELD_MINIMUM,
    FIELD_MAXIMUM,
    FIELD_CATEGORY,
    FIELD_START,
    FIELD_DURATION,
    FIELD_RANGE_START,
    FIELD_RANGE_DURATION,
    FIELD_PROJECTED_START,
    FIELD_PROJECTED_DURATION,
    FIELD_OPERATIONS,
    FIELD_KEYS, /* one for each nsight_key */
    FIELDS = FIELD_KEYS + NSIGHT_KEYS,
};

#define SUMMARIES (1U << NSIGHT_KERNELS | 1U << NSIGHT_CALLS | 1U << NSIGHT_COPIES)
#define RANGES (1U << NSIGHT_RANGES)
#define OPERATIONS (1U << NSIGHT_OPERATIONS)

static const struct {
    const char *title;   /* as nsys writes it, for messages */
    const char *aliases; /* normalized; the first that the row has wins */
    unsigned required_by;
} fields[FIELDS] = {
    {"Name", "name|operation|range|kernel_name", SUMMARIES | RANGES | OPERATIONS},
    {"Total Time (ns)", "total_time_ns|total_ns", SUMMARIES},
    {"Count", "instances|num_calls|operations|count", 0},
    {"Avg (ns)", "avg_ns|average_ns", 0},
    {"Min (ns)", "min_ns|minimum_ns", 0},
    {"Max (ns)", "max_ns|maximum_ns", 0},
    {"Category", "category", 0},
    {"Start (ns)", "start_ns|start", OPERATIONS},
    {"Duration (ns)", "duration_ns|duration|dur_ns", OPERATIONS},
    {"Orig Start (ns)", "orig_start_ns|orig_start|start_ns|start", RANGES},
    {"Orig Duration (ns)", "orig_duration_ns|orig_duration|duration_ns|duration|dur_ns", RANGES},
    {"Projected Start (ns)", "projected_start_ns|projected_start|proj_start_ns", RANGES},
    {"Projected Duration (ns)", "projected_duration_ns|projected_duration|proj_dur_ns", RANGES},
    {"NumGPUOps", "num_gpu_ops|numgpuops|gpu_operations", 0},
    {"CorrId", "correlation_id|corrid|corr_id", 0},
    {"Device", "device|device_id", 0},
    {"Ctx", "context|context_id|ctx", 0},
    {"Strm", "stream|stream_id|strm", 0},
};

struct reading {
    struct nsight_rows *rows;
    enum nsight_report report;
    struct sheet *sheet;
    uint32_t columns[FIELDS][MOST_ALIASES + 1]; /* of the aliases that exist, and then NONE */
    const char *recent[FIELDS]; /* the last text of each, which the next row often repeats */
    struct buffer digits;
};

/* Unicode's White_Space. */
static bool is_white(uint32_t code)
{
    if (code < 0x80)
        return code == ' ' || (code >= '\t' && code <= '\r');
    return code == 0x85 || code == 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) ||
           code == 0x2028 || code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

/* `text` is valid UTF-8. */
static struct slice trim(struct slice text)
{
    const char *at = text.at, *end = at + text.size;
    uint32_t code;

    for (size_t size; at < end; at += size) {
        size = utf8_decode(at, (size_t)(end - at), &code);
        if (size == 0 || !is_white(code))
            break;
    }
    while (at < end) {
        const char *last = end - 1;

        while (last > at && (*last & 0xC0) == 0x80)
            last--;
        if (utf8_decode(last, (size_t)(end - last), &code) == 0 || !is_white(code))
            break;
        end = last;
    }
    return slice_between(at, end);
}

/* "Total Time (ns)" gives "total_time_ns", but for the letter case, which sheet_column() ignores.
 */
static struct slice normalize(struct arena *arena, struct slice title)
{
    char *name = NEW_ARRAY(arena, char, title.size + 1);
    size_t size = 0;

    title = trim(title);
    for (size_t i = 0; i < title.size; i++) {
        bool is_gap = strchr(" -/_", title.at[i]) != NULL;

        if (is_gap && size > 0)
            name[size++] = '_';
        else if (!is_gap && !strchr("()%", title.at[i]))
            name[size++] = title.at[i];
    }
    while (size > 0 && name[size - 1] == '_')
        name[--size] = '\0';
    return (struct slice){name, size};
}

static bool is_required(const struct reading *reading, enum field field)
{
    return fields[field].required_by & 1U << reading->report;
}

static void find_columns(struct reading *reading, enum field field)
{
    struct sheet *sheet = reading->sheet;
    uint32_t *column = reading->columns[field];

    for (const char *alias = fields[field].aliases, *end; *alias; alias = end + (*end == '|')) {
        end = strchrnul(alias, '|');
        *column = sheet_column(sheet, text_copy(sheet->arena, slice_between(alias, end)));
        column += *column != NONE;
    }
    *column = NONE;
}

/* Where this row has the field, or NONE: a short row falls back on a later alias. */
static uint32_t column_of(const struct reading *reading, enum field field)
{
    const uint32_t *column = reading->columns[field];

    while (*column != NONE && *column >= reading->sheet->row.count)
        column++;
    return *column;
}

static void read_header(struct reading *reading)
{
    struct sheet *sheet = reading->sheet;
    bool has_header = sheet_next_record(sheet);
    const char *hint = strpbrk(sheet->line.at, ";\t")
                           ? "only commas part the cells here, so " EXPORT_HINT
                           : "the first line must be the header, so " EXPORT_HINT;

    for (uint32_t i = 0; has_header && i < sheet->row.count; i++)
        *VEC_PUSH(sheet->arena, &sheet->header) = normalize(sheet->arena, sheet->row.items[i]);
    for (unsigned field = 0; field < FIELDS; field++) {
        find_columns(reading, field);
        if (reading->columns[field][0] == NONE && is_required(reading, field))
            sheet_fail(sheet, ERROR_CORRUPT, hint, "no column \"%s\"", fields[field].title);
    }
}

/* Digits with an optional point, and then an optional exponent. */
static bool is_decimal(const char *at)
{
    size_t whole = strspn(at, DIGITS);
    bool has_point = at[whole] == '.';
    size_t decimals = has_point ? strspn(at + whole + 1, DIGITS) : 0;

    at += whole + has_point + decimals;
    if (whole + decimals == 0 || (*at | 0x20) != 'e')
        return whole + decimals > 0 && *at == '\0';
    at += 1 + (at[1] == '+' || at[1] == '-');
    return is_digit(*at) && at[strspn(at, DIGITS)] == '\0';
}

/* False unless the text is only digits, and they fit. */
static bool parse_whole(struct slice text, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.at[i]) || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, (uint64_t)(text.at[i] - '0'), value))
            return false;
    return text.size > 0;
}

/* Whether a comma cannot be grouping thousands, so that dropping it would change the value. */
static bool has_decimal_comma(struct slice cell)
{
    const char *comma = memrchr(cell.at, ',', cell.size);

    return comma &&
           (strspn(comma + 1, DIGITS) != 3 || memchr(cell.at, '.', (size_t)(comma - cell.at)));
}

/* Returns what is wrong with a cell that is not blank, or NULL. */
static const char *parse_number(struct buffer *digits, struct slice cell, uint64_t *value)
{
    digits->size = 0;
    for (size_t i = *cell.at == '+'; i < cell.size; i++)
        if (cell.at[i] != ',')
            buffer_add(digits, (struct slice){cell.at + i, 1});
    const char *text = buffer_text(digits);
    if (*text == '-' && is_decimal(text + 1))
        return "is negative";
    if (!is_decimal(text))
        return "is not a number";
    if (has_decimal_comma(cell))
        return "has a comma that does not group thousands";
    if (parse_whole(slice_of(text), value))
        return NULL;
    double real = strtod(text, NULL);
    if (real >= 0x1p64)
        return "is too large";
    *value = (uint64_t)real;
    return NULL;
}

static struct nsight_number read_number(struct reading *reading, enum field field)
{
    struct sheet *sheet = reading->sheet;
    struct slice cell = sheet_text(sheet, column_of(reading, field));
    uint64_t value;

    if (parse_whole(cell, &value))
        return (struct nsight_number){value, true};
    cell = trim(cell);
    if (cell.size == 0) {
        if (is_required(reading, field))
            sheet_fail(sheet, ERROR_CORRUPT, EXPORT_HINT, "no value under \"%s\"",
                       fields[field].title);
        return (struct nsight_number){0, false};
    }
    const char *problem = parse_number(&reading->digits, cell, &value);
    if (problem)
        sheet_fail(sheet, ERROR_CORRUPT, EXPORT_HINT, "\"%s\" under \"%s\" %s",
                   text_shorten(sheet->arena, text_copy(sheet->arena, cell), 40),
                   fields[field].title, problem);
    return (struct nsight_number){value, !problem};
}

static uint64_t read_duration(struct reading *reading, enum field field)
{
    uint64_t ns = read_number(reading, field).value;

    if (ns == 0)
        sheet_fail(reading->sheet, ERROR_CORRUPT, EXPORT_HINT, "\"%s\" is 0", fields[field].title);
    return ns;
}

static const char *intern(struct reading *reading, enum field field, struct slice text)
{
    struct nsight_rows *rows = reading->rows;

    if (!reading->recent[field] || !slice_is(text, reading->recent[field])) {
        uint32_t id = strings_add(rows->arena, &rows->texts, text);

        reading->recent[field] = rows->texts.items[id].at;
    }
    return reading->recent[field];
}

/* NULL if the row has no such cell; an empty one is a text. */
static const char *read_text(struct reading *reading, enum field field)
{
    const struct cells *row = &reading->sheet->row;
    uint32_t column = column_of(reading, field);

    return column < row->count ? intern(reading, field, row->items[column]) : NULL;
}

static void read_sum(struct reading *reading, const char *name)
{
    struct nsight_sums *sums = &reading->rows->sums[reading->report];
    struct nsight_sum sum = {.name = name, .position = sums->count};

    sum.total_ns = read_number(reading, FIELD_TOTAL).value;
    sum.count = read_number(reading, FIELD_COUNT);
    sum.average_ns = read_number(reading, FIELD_AVERAGE);
    sum.minimum_ns = read_number(reading, FIELD_MINIMUM);
    sum.maximum_ns = read_number(reading, FIELD_MAXIMUM);
    sum.category = read_text(reading, FIELD_CATEGORY);
    *VEC_PUSH(reading->rows->arena, sums) = sum;
}

static void read_event(struct reading *reading, const char *name)
{
    bool is_range = reading->report == NSIGHT_RANGES;
    struct nsight_events *events = is_range ? &reading->rows->ranges : &reading->rows->operations;
    struct nsight_event event = {.name = name, .position = events->count};

    event.start_ns = read_number(reading, is_range ? FIELD_RANGE_START : FIELD_START).value;
    event.duration_ns = read_duration(reading, is_range ? FIELD_RANGE_DURATION : FIELD_DURATION);
    struct nsight_number number = read_number(reading, FIELD_PROJECTED_START);
    event.projected_start_ns = number.value;
    event.has_projected_start = number.is_known;
    number = is_range
                 ? (struct nsight_number){read_duration(reading, FIELD_PROJECTED_DURATION), true}
                 : read_number(reading, FIELD_PROJECTED_DURATION);
    event.projected_duration_ns = number.value;
    event.has_projected_duration = number.is_known;
    number = read_number(reading, FIELD_OPERATIONS);
    event.gpu_operations = number.value;
    event.has_gpu_operations = number.is_known;
    for (unsigned key = 0; key < NSIGHT_KEYS; key++)
        event.keys[key] = read_text(reading, FIELD_KEYS + key);
    *VEC_PUSH(reading->rows->arena, events) = event;
}

static bool read_file(struct arena *scratch, struct reading *reading, const char *path,
                      const struct control *control, struct error *err)
{
    const char *file = path_name(path).at;
    struct input *input = input_open(scratch, path, control, err);

    if (!input)
        return error_set(err, err->code, EXPORT_HINT, "%s: %s", file,
                         err->code == ERROR_EMPTY ? "the file is empty" : "it cannot be read");
    if (input->inflater || input->recoder)
        return error_set(err, ERROR_UNSUPPORTED, "save it as plain UTF-8", "%s: the file is %s",
                         file, input->inflater ? "compressed" : "UTF-16");
    input->path = file;
    struct sheet *sheet = reading->sheet = sheet_open(scratch, input);
    for (read_header(reading); sheet_next_record(sheet);) {
        struct slice name = trim(sheet_text(sheet, column_of(reading, FIELD_NAME)));

        if (name.size > 0 && reading->report < NSIGHT_SUMMARIES)
            read_sum(reading, intern(reading, FIELD_NAME, name));
        else if (name.size > 0)
            read_event(reading, intern(reading, FIELD_NAME, name));
    }
    return sheet_end(sheet, err);
}

bool nsight_csv_read(struct nsight_rows *rows, const char *path, enum nsight_report report,
                     const struct control *control, struct error *err)
{
    struct arena *scratch = arena_child(rows->arena);
    struct reading reading = {.rows = rows, .report = report, .digits = {.arena = scratch}};
    uint32_t *count = nsight_rows_count(rows, report), before = *count;
    bool is_read = read_file(scratch, &reading, path, control, err);

    if (!is_read)
        *count = before;
    arena_free(scratch);
    return is_read;
}
