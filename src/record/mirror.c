#include "record/mirror.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "record/check.h"

/* NVTX 3 has no library. A tool names one of its own in NVTX_INJECTION64_PATH, and each user of
 * NVTX hands that library tables of slots, which it fills with its functions. These numbers are
 * NVTX's binary interface. */
enum { EXPORT_CALLBACKS = 1, EXPORT_VERSION = 3, NVTX_VERSION = 3 };
enum { MODULE_CORE = 1, MODULES = 7, MOST_SLOTS = 16, SLOT_PUSH = 9, SLOT_POP = 11 };

typedef void function(void);

static function *slots[MODULES][MOST_SLOTS];
static function **slot_tables[MODULES][MOST_SLOTS + 1];
static struct mirror nvtx, roctx;

static int module_table(int module, function ****table, unsigned *size)
{
    static const unsigned sizes[MODULES] = {0, 16, 9, 15, 7, 16, 7};

    if (module < MODULE_CORE || module >= MODULES)
        return 0;
    for (unsigned i = 1; i < sizes[module]; i++)
        slot_tables[module][i] = &slots[module][i];
    if (table)
        *table = slot_tables[module];
    if (size)
        *size = sizes[module];
    return 1;
}

static void ignore_version(uint32_t version)
{
    (void)version;
}

static const void *export_table(uint32_t id)
{
    static const struct {
        size_t size;
        int (*module_table)(int, function ****, unsigned *);
    } callbacks = {sizeof callbacks, module_table};
    static const struct {
        size_t size;
        uint32_t version, reserved;
        void (*set_tool_version)(uint32_t);
    } version = {sizeof version, NVTX_VERSION, 0, ignore_version};

    if (id == EXPORT_CALLBACKS)
        return &callbacks;
    return id == EXPORT_VERSION ? &version : NULL;
}

static function *function_in(void *library, const char *name)
{
    void *address = dlsym(library, name);
    function *found;

    memcpy(&found, &address, sizeof found);
    return found;
}

static struct mirror mirror_of(function *push, function *pop)
{
    return (struct mirror){pop ? (int (*)(const char *))push : NULL, (int (*)(void))pop};
}

static void find_nvtx(void)
{
    const char *path =
        secure_getenv(sizeof(void *) == 8 ? "NVTX_INJECTION64_PATH" : "NVTX_INJECTION32_PATH");
    void *tool = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
    function *start = tool ? function_in(tool, "InitializeInjectionNvtx2") : NULL;

    if (start && ((int (*)(const void *(*)(uint32_t)))start)(export_table))
        nvtx = mirror_of(slots[MODULE_CORE][SLOT_PUSH], slots[MODULE_CORE][SLOT_POP]);
}

static struct mirror roctx_in(void *library)
{
    return mirror_of(function_in(library, "roctxRangePushA"),
                     function_in(library, "roctxRangePop"));
}

/* What the program or its profiler has loaded comes first. */
static void find_roctx(void)
{
    static const char *const names[] = {"librocprofiler-sdk-roctx.so.1",
                                        "librocprofiler-sdk-roctx.so", "libroctx64.so.4",
                                        "libroctx64.so"};

    roctx = roctx_in(RTLD_DEFAULT);
    for (size_t i = 0; i < 2 * COUNT_OF(names) && !roctx.push; i++) {
        void *library =
            dlopen(names[i % COUNT_OF(names)], RTLD_LAZY | (i < COUNT_OF(names) ? RTLD_NOLOAD : 0));

        if (library)
            roctx = roctx_in(library);
    }
}

static void add(struct mirrors *mirrors, unsigned bit, struct mirror mirror)
{
    if (!mirror.push)
        return;
    mirrors->found |= bit;
    mirrors->items[mirrors->count++] = mirror;
}

struct mirrors gsr_mirrors_find(unsigned wanted)
{
    static pthread_once_t nvtx_once = PTHREAD_ONCE_INIT, roctx_once = PTHREAD_ONCE_INIT;
    struct mirrors mirrors = {0};

    if (wanted & GPUSCOPE_MIRROR_NVTX) {
        pthread_once(&nvtx_once, find_nvtx);
        add(&mirrors, GPUSCOPE_MIRROR_NVTX, nvtx);
    }
    if (wanted & GPUSCOPE_MIRROR_ROCTX) {
        pthread_once(&roctx_once, find_roctx);
        add(&mirrors, GPUSCOPE_MIRROR_ROCTX, roctx);
    }
    return mirrors;
}
