#include "workflow/unroot.h"

static void unroot_path(const char **path, const char *root)
{
    if (*path && text_starts(*path, root))
        *path += strlen(root);
}

/* Paths in a message start it, or follow a space. */
static void unroot_message(struct arena *arena, const char **message, const char *root)
{
    struct buffer plain = {.arena = arena};

    for (const char *at = *message; *at;)
        if ((at == *message || at[-1] == ' ') && text_starts(at, root))
            at += strlen(root);
        else
            buffer_add(&plain, (struct slice){at++, 1});
    *message = buffer_text(&plain);
}

static void unroot_sources(struct source *sources, uint32_t count, const char *root)
{
    for (uint32_t i = 0; i < count; i++)
        unroot_path(&sources[i].path, root);
}

void unroot(struct arena *arena, struct loaded *loaded, const char *root)
{
    /* Both are constant only once the loading is over, and this is its last step. */
    struct trace *trace = (struct trace *)loaded->trace;
    struct job *job = loaded->job;

    unroot_path(&trace->path, root);
    unroot_sources(trace->sources.items, trace->sources.count, root);
    for (uint32_t i = 0; i < trace->unread_stalls.count; i++) {
        unroot_path(&trace->unread_stalls.items[i].path, root);
        unroot_message(arena, &trace->unread_stalls.items[i].message, root);
    }
    if (!job)
        return;
    for (uint32_t i = 0; i < job->files.count; i++) {
        struct digest *file = (struct digest *)job->files.items[i];

        unroot_path(&file->path, root);
        unroot_sources(file->sources.items, file->sources.count, root);
    }
    for (uint32_t i = 0; i < job->failures.count; i++) {
        unroot_path(&job->failures.items[i].path, root);
        unroot_message(arena, &job->failures.items[i].message, root);
    }
    unroot_sources(job->left_out.items, job->left_out.count, root);
}
