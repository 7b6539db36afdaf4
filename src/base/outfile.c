#include "base/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sealed.h"

static bool fail(const char *path, struct error *err)
{
    return error_set(err, ERROR_WRITE,
                     "choose a place that exists, has room and that you may write to", "%s: %s",
                     path, strerror(errno));
}

static void discard(void *arg)
{
    struct outfile *out = arg;

    if (out->fd >= 0)
        close(out->fd);
    if (out->temporary)
        unlink(out->temporary);
}

static void open_temporary(struct arena *arena, struct outfile *out)
{
    for (int attempt = 0; attempt < 100 && out->fd < 0; attempt++) {
        char *name = text_format(arena, "%s.%ld-%d.tmp", out->path, (long)getpid(), attempt);

        out->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (out->fd >= 0)
            out->temporary = name;
        else if (errno != EEXIST)
            return;
    }
}

struct outfile *outfile_open(struct arena *arena, const char *path, struct error *err)
{
    struct outfile *out = NEW(arena, struct outfile);
    char *target = arena_alloc(arena, PATH_MAX, 1);
    struct stat old;
    bool exists = stat(path, &old) == 0;

    if (!sealed_spares(arena, path, SEALED_BY_MANIFEST, err))
        return NULL;
    out->fd = -1;
    out->path = exists && realpath(path, target) ? target : path; /* keep a symbolic link */
    out->sink.write = sink_write_fd;
    out->sink.arg = &out->fd;
    out->sink.name = path;
    arena_defer(arena, discard, out);
    if (exists && !S_ISREG(old.st_mode))
        out->fd = open(path, O_WRONLY | O_CLOEXEC);
    else
        open_temporary(arena, out);
    if (out->fd < 0) {
        fail(path, err);
        return NULL;
    }
    if (exists && out->temporary)
        fchmod(out->fd, old.st_mode & 0777);
    return out;
}

bool outfile_commit(struct outfile *out, struct error *err)
{
    if (!sink_finish(&out->sink, err))
        return false;
    int status = close(out->fd);
    out->fd = -1;
    if (status != 0 || (out->temporary && rename(out->temporary, out->path) != 0))
        return fail(out->sink.name, err);
    out->temporary = NULL;
    return true;
}

bool outfile_make_folder(struct arena *arena, const char *path, struct error *err)
{
    char *prefix = text_format(arena, "%s/", path);

    if (!sealed_spares(arena, path, SEALED_BY_MANIFEST, err))
        return false;
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST)
            return fail(prefix, err);
        *slash = '/';
    }
    return true;
}

bool outfile_same(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
