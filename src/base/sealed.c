#include "base/sealed.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_BYTES 8192
#define OVERLAP_BYTES 32

struct steps {
    const char **items; /* absolute, and the root is "" */
    uint32_t count, capacity;
};

static bool names_schema(const char *manifest)
{
    int fd = open(manifest, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char piece[PIECE_BYTES];
    ssize_t got = PIECE_BYTES;
    bool found = fd < 0; /* What cannot be read may be a manifest. */

    for (off_t at = 0; !found && got == PIECE_BYTES; at += PIECE_BYTES - OVERLAP_BYTES) {
        got = pread(fd, piece, PIECE_BYTES, at);
        struct slice text = {piece, (size_t)MAX(got, 0)};
        found =
            slice_find(text, "\"candle-graph/bundle/") || slice_find(text, "\"gpuscope/bundle/");
    }
    if (fd >= 0)
        close(fd);
    return found;
}

bool sealed_is(struct arena *arena, const char *folder, enum sealing sealing)
{
    const char *manifest = text_format(arena, "%s/" BUNDLE_MANIFEST, folder);
    struct stat status;

    if (sealing == SEALED_BY_NAME)
        return lstat(manifest, &status) == 0;
    return stat(manifest, &status) == 0 && S_ISREG(status.st_mode) && names_schema(manifest);
}

static const char *parent_of(struct arena *arena, const char *path)
{
    return *path ? text_copy(arena, slice_between(path, strrchr(path, '/'))) : path;
}

static const char *resolved(struct arena *arena, const char *path)
{
    char real[PATH_MAX];

    if (!realpath(path, real))
        return path;
    return real[1] ? text_copy(arena, slice_of(real)) : "";
}

static struct steps follow(struct arena *arena, const char *path)
{
    const char *place = *path == '/' ? "" : resolved(arena, ".");
    struct steps steps = {0};

    place = *place == '.' ? "/proc/self/cwd" : place;
    for (const char *at = path + strspn(path, "/"); *at && at - path < PATH_MAX;
         at += strspn(at, "/")) {
        struct slice name = {at, strcspn(at, "/")};

        at += name.size;
        if (slice_is(name, ".."))
            place = parent_of(arena, place);
        else if (!slice_is(name, "."))
            place = resolved(arena, text_format(arena, "%s/%.*s", place, (int)name.size, name.at));
        *VEC_PUSH(arena, &steps) = place;
    }
    return steps;
}

static bool lies_in(const char *path, const char *folder)
{
    return text_starts(path, folder) && (!path[strlen(folder)] || path[strlen(folder)] == '/');
}

bool sealed_spares(struct arena *arena, const char *path, enum sealing sealing, struct error *err)
{
    struct steps steps = follow(arena, path);

    for (uint32_t i = 0; i < steps.count; i++) {
        /* The step before has covered itself and the folders above it. */
        for (const char *place = steps.items[i]; i == 0 || !lies_in(steps.items[i - 1], place);
             place = parent_of(arena, place)) {
            if (sealed_is(arena, place, sealing))
                return error_set(err, ERROR_IN_BUNDLE,
                                 "a bundle never changes; choose a place outside it",
                                 "%s: leads into the bundle %s/", path, place);
            if (!*place)
                break;
        }
    }
    return true;
}

bool sealed_enters(struct arena *arena, const char *path, const char *folder)
{
    struct steps steps = follow(arena, path), target = follow(arena, folder);

    for (uint32_t i = 0; i < steps.count && target.count > 0; i++)
        if (lies_in(steps.items[i], target.items[target.count - 1]))
            return true;
    return false;
}
