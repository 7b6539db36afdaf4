/* A libFuzzer target: one reader, and the whole report of whatever it accepts. It takes the format
 * from the name that it is run by, as in "fuzz-rocpd"; scripts/fuzz.py makes one link for each. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "read/reader.h"
#include "workflow/analyze.h"

#define MOST_BYTES ((size_t)1 << 30)

int LLVMFuzzerInitialize(int *count, char ***words);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const char *format;
static const struct knowledge *knowledge;
static struct arena *lasting;
static char path[4096];
static int fd;

static void remove_file(void)
{
    unlink(path);
}

int LLVMFuzzerInitialize(int *count, char ***words) /* NOLINT: libFuzzer sets the types */
{
    const char *folder = getenv("TMPDIR");

    (void)count;
    format = path_name(**words).at + strlen("fuzz-");
    lasting = arena_new(NULL);
    knowledge = knowledge_load(lasting);
    snprintf(path, sizeof path, "%s/gpuscope-fuzz-XXXXXX", folder ? folder : "/tmp");
    fd = mkstemp(path);
    if (fd < 0 || atexit(remove_file) != 0)
        abort();
    return 0;
}

static int discard(void *arg, const char *bytes, size_t size)
{
    (void)arg, (void)bytes, (void)size;
    return 0;
}

struct attempt {
    struct arena *arena;
    bool is_other_format;
};

static bool report_on_file(void *arg, struct error *err)
{
    static const struct control control = {.threads = 1};
    static const struct view_options options = {
        .window = {INT64_MIN, INT64_MAX}, .device = UNKNOWN, .rank = UNKNOWN};
    static struct sink sink = {.write = discard};
    struct attempt *attempt = arg;
    struct trace *trace = trace_new(attempt->arena, path);
    bool is_read = read_trace(trace, &control, err);

    attempt->is_other_format = trace->format && strcmp(trace->format, format) != 0;
    if (!is_read || attempt->is_other_format || !trace_finish(trace, knowledge, &control, err))
        return false;
    struct report *report =
        workflow_report(attempt->arena, trace, NULL, knowledge, &options, &control, err);
    for (enum report_format form = 0; report && form <= FORMAT_HTML; form++)
        report_write(report, form, (struct text_style){100, false}, &sink);
    return report != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct budget budget = {.limit_bytes = MOST_BYTES};
    struct attempt attempt = {.arena = arena_new(&budget)};
    struct error err = {0};

    if (ftruncate(fd, 0) != 0 || pwrite(fd, bytes, size, 0) != (ssize_t)size)
        abort();
    bool ok = arena_try(attempt.arena, report_on_file, &attempt, &err);
    arena_free(attempt.arena);
    /* A refusal has a message and a hint, and a small file never needs a gigabyte. */
    if (!ok && !attempt.is_other_format &&
        (!*err.message || !*err.hint || err.code == ERROR_NO_MEMORY || err.code == ERROR_INTERNAL))
        abort();
    return 0;
}
