/* Preloaded, it counts the calls that change the disk, and spoils the one that FAULT_AT numbers.
 * FAULT says how: "fail", "kill", or "full", after which no write has room. FAULT_LOG names a file
 * that gets each call's name. With NO_RENAME_FLAGS, renameat2() is refused as on NFS. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHOWN __attribute__((visibility("default")))

static void note(const char *call)
{
    const char *path = getenv("FAULT_LOG");
    long log = path ? syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_APPEND, 0666) : -1;

    if (log < 0)
        return;
    syscall(SYS_write, log, call, strlen(call));
    syscall(SYS_write, log, "\n", 1);
    syscall(SYS_close, log);
}

static bool is_spoiled(const char *call)
{
    static long count;
    const char *at = getenv("FAULT_AT"), *how = getenv("FAULT");
    long chosen = at ? strtol(at, NULL, 10) : 0;
    bool is_full = how && strcmp(how, "full") == 0;

    note(call);
    count++;
    if (!how || (is_full ? count < chosen : count != chosen))
        return false;
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    errno = is_full ? ENOSPC : EIO;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */
SHOWN ssize_t write(int fd, const void *bytes, size_t size)
{
    struct stat status;
    bool is_file = fd > STDERR_FILENO && fstat(fd, &status) == 0 && S_ISREG(status.st_mode);

    if (!is_file || !is_spoiled("write"))
        return syscall(SYS_write, fd, bytes, size);
    int failure = errno;
    syscall(SYS_write, fd, bytes, size / 2);
    errno = failure;
    return -1;
}

/* With 64-bit offsets, this defines open64(). */
SHOWN int open(const char *path, int flags, ...)
{
    va_list args;

    va_start(args, flags);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    if ((flags & O_CREAT) && is_spoiled("create"))
        return -1;
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

SHOWN int fsync(int fd)
{
    struct stat status;
    bool is_folder = fstat(fd, &status) == 0 && S_ISDIR(status.st_mode);

    /* The real one is slow, and only a power cut would tell. */
    return is_spoiled(is_folder ? "sync-folder" : "sync") ? -1 : 0;
}

SHOWN int mkdir(const char *path, mode_t mode)
{
    if (access(path, F_OK) != 0 && is_spoiled("mkdir"))
        return -1;
    return (int)syscall(SYS_mkdirat, AT_FDCWD, path, mode);
}

SHOWN int renameat2(int from_folder, const char *from, int to_folder, const char *to,
                    unsigned flags)
{
    if (getenv("NO_RENAME_FLAGS")) {
        errno = EINVAL;
        return -1;
    }
    if (is_spoiled("rename"))
        return -1;
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
