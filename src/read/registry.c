#include "read/reader.h"

#include "read/database.h"

static const struct reader *const readers[] = {
    &reader_nsys,    &reader_rocpd,   &reader_kineto,   &reader_ncu_report,
    &reader_ncu_csv, &reader_ncu_gui, &reader_ncu_text, &reader_ncu_source,
};

/* Files that users bring and that no reader takes, known by a table or by their first bytes. */
static const struct foreign {
    const char *table, *start, *holds;
    const char *what, *hint;
} foreign_formats[] = {
    {.start = "NVIDIA Tegra Profiler Report",
     .what = "a native Nsight Systems report",
     .hint = "export it with `nsys export -t sqlite FILE`, and give gpuscope the .sqlite file"},
    {.table = "rocpd_op",
     .what = "an RPD database from rocmProfileData",
     .hint = "record with `rocprofv3 --runtime-trace --output-format rocpd -- ./app`"},
    {.table = "KERN",
     .what = "a rocprof v1 database",
     .hint = "record with `rocprofv3 --runtime-trace --output-format rocpd -- ./app`"},
    {.table = "StringTable",
     .what = "an nvprof database",
     .hint = "record with `nsys profile --export sqlite ./app`"},
    {.start = "{",
     .holds = "\"rocprofiler-sdk-tool\"",
     .what = "rocprofv3's JSON output",
     .hint = "record with `rocprofv3 --runtime-trace --output-format rocpd -- ./app`"},
    {.start = "\"Kind\",",
     .what = "rocprofv3's CSV output",
     .hint = "record with `rocprofv3 --runtime-trace --output-format rocpd -- ./app`"},
    {.start = "version https://git-lfs",
     .what = "a Git LFS pointer, not the file itself",
     .hint = "fetch the content with `git lfs pull`"},
    {.start = "PK\x03\x04",
     .what = "a zip archive",
     .hint = "unpack it, and name the trace inside"},
    {.start = "\xff\xfe",
     .what = "UTF-16 text",
     .hint = "convert it with `iconv -f UTF-16 -t UTF-8`"},
    {.start = "\xfe\xff",
     .what = "UTF-16 text",
     .hint = "convert it with `iconv -f UTF-16 -t UTF-8`"},
};

static bool is_foreign(const struct input *input, const struct foreign *format)
{
    if (format->table)
        return input->database && database_has_table(input->database, format->table);
    return slice_starts(input->head, format->start) &&
           (!format->holds || slice_find(input->head, format->holds));
}

static const struct reader *choose_reader(const struct input *input, struct error *err)
{
    const struct reader *best = NULL;
    int best_score = 0;

    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        int score = readers[i]->probe(input);

        if (score > best_score) {
            best = readers[i];
            best_score = score;
        }
    }
    for (size_t i = 0; i < COUNT_OF(foreign_formats) && best_score < 100; i++) {
        if (is_foreign(input, &foreign_formats[i])) {
            error_set(err, ERROR_UNSUPPORTED, foreign_formats[i].hint, "%s: this is %s",
                      input->path, foreign_formats[i].what);
            return NULL;
        }
    }
    if (!best)
        error_set(err, ERROR_UNKNOWN_FORMAT, READABLE_FORMATS, "%s: %s", input->path,
                  input->database ? "an SQLite database, but it has no profiler's tables"
                                  : "not a GPU profile in a known format");
    return best;
}

static bool read_with(struct arena *scratch, struct trace *trace, const struct control *control,
                      struct error *err)
{
    struct input *input = input_open(scratch, trace->path, control, err);

    if (!input)
        return false;
    if (slice_starts(input->head, "SQLite format 3")) {
        input->database = database_open(scratch, input, err);
        if (!input->database)
            return false;
        trace->notes[NOTE_TRUNCATED] = database_was_interrupted(input->database);
    }
    const struct reader *reader = choose_reader(input, err);
    if (!reader)
        return false;
    *VEC_PUSH(trace->arena, &trace->sources) =
        (struct source){input->path, reader->name, SOURCE_READ};
    trace->format = reader->name;
    trace->format_title = reader->title;
    return reader->read(scratch, input, trace, err);
}

bool read_trace(struct trace *trace, const struct control *control, struct error *err)
{
    struct arena *scratch = arena_child(trace->arena);
    bool ok = read_with(scratch, trace, control, err);

    arena_free(scratch);
    return ok;
}
