/* Reads the `gpu` object of a stored evidence packet into the structs, and prints it again. */
#include <stdio.h>
#include <unistd.h>

#include "base/json_scan.h"
#include "evidence/nsight_json.h"
#include "read/input.h"
#include "sections/nsight.h"

struct job {
    struct arena *arena;
    const char *path;
};

static bool restore(void *arg, struct error *err)
{
    const struct job *job = arg;
    struct control control = {0};
    struct buffer text = {.arena = job->arena};
    struct input *input = input_open(job->arena, job->path, &control, err);

    if (!input || !input_read_all(input, &text, SIZE_MAX, err))
        return false;
    const char *at = json_find_member(json_skip_space(text.bytes), "gpu");
    const struct nsight *gpu = nsight_restore(job->arena, at, job->path, err);
    if (!gpu)
        return false;
    int fd = STDOUT_FILENO;
    struct sink sink = {.write = sink_write_fd, .arg = &fd, .name = "standard output"};
    nsight_write(&(struct json_writer){.sink = &sink}, NULL, gpu);
    return sink_finish(&sink, err);
}

int main(int argc, char **argv)
{
    struct job job = {arena_new(NULL), argc > 1 ? argv[1] : "-"};
    struct error err = {.message = "out of memory"};
    bool ok = job.arena && arena_try(job.arena, restore, &job, &err);

    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    arena_free(job.arena);
    return !ok;
}
