#include "support.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

const char support_trace[] =
    "{\"schemaVersion\": 1, \"traceEvents\": ["
    "{\"ph\": \"X\", \"cat\": \"user_annotation\", \"name\": \"ProfilerStep#1\", \"ts\": 1, "
    "\"dur\": 90},"
    "{\"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"aten::mm\", \"ts\": 2, \"dur\": 9},"
    "{\"ph\": \"X\", \"cat\": \"cuda_runtime\", \"name\": \"cudaLaunchKernel\", \"ts\": 3, "
    "\"dur\": 5,"
    " \"args\": {\"correlation\": 1}},"
    "{\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"gemm\", \"ts\": 10, \"dur\": 60.5,"
    " \"args\": {\"correlation\": 1}},"
    "{\"ph\": \"X\", \"cat\": \"gpu_memcpy\", \"name\": \"Memcpy DtoH\", \"ts\": 75, \"dur\": 2,"
    " \"args\": {\"bytes\": N/A}}]}";

int support_open_arena(void **state)
{
    *state = arena_new(NULL);
    return *state ? 0 : -1;
}

int support_close_arena(void **state)
{
    arena_free(*state);
    return 0;
}

static void remove_file(void *path)
{
    unlink(path);
}

const char *support_file(struct arena *arena, const char *content)
{
    char *path = text_format(arena, "/tmp/gpuscope-test-XXXXXX");
    int fd = mkstemp(path);

    assert_true(fd >= 0);
    arena_defer(arena, remove_file, path);
    assert_int_equal(write(fd, content, strlen(content)), strlen(content));
    close(fd);
    return path;
}

const char *support_database(struct arena *arena, const char *sql)
{
    const char *path = support_file(arena, "");
    sqlite3 *handle;

    assert_int_equal(sqlite3_open(path, &handle), SQLITE_OK);
    assert_int_equal(sqlite3_exec(handle, "PRAGMA synchronous = OFF", NULL, NULL, NULL), SQLITE_OK);
    if (sqlite3_exec(handle, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(handle));
    sqlite3_close(handle);
    return path;
}

uint32_t support_random(uint64_t *seed, uint32_t limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % limit;
}

int support_collect(void *arg, const char *bytes, size_t size)
{
    buffer_add(arg, (struct slice){bytes, size});
    return 0;
}
