/* What readers share for turning a file's numbers into the model's. */
#ifndef READ_IDS_H
#define READ_IDS_H

#include "trace/trace.h"

struct id_entry {
    int64_t id, value;
};

/* From a file's ids to indexes. Small ids, which nearly all are, cost one array look-up. */
struct id_map {
    VEC(uint32_t) small;
    TABLE(struct id_entry) large;
    uint32_t count;
};

void id_map_put(struct arena *arena, struct id_map *map, int64_t id, uint32_t value);

static inline uint32_t id_map_get(const struct id_map *map, int64_t id)
{
    if ((uint64_t)id < map->small.count && map->small.items[id] != NONE)
        return map->small.items[id];
    uint32_t found = TABLE_FIND(&map->large, &id, sizeof id);
    return found == NONE ? NONE : (uint32_t)map->large.items[found].value;
}

struct pooled_text {
    const char *text;
    uint32_t string; /* in the trace, once it is used */
};

/* A file's table of strings. Only those in use enter the trace: the rest include the recorded
 * environment. Start it as {.arena = scratch}. */
struct text_pool {
    struct arena *arena;
    struct id_map ids;
    VEC(struct pooled_text) texts;
};

void text_pool_put(struct text_pool *pool, int64_t id, const char *text);

/* An unknown id gives "", and the trace's empty string. */
const char *text_pool_text(const struct text_pool *pool, int64_t id);
uint32_t text_pool_string(struct text_pool *pool, struct trace *trace, int64_t id);

/* A grid or block size; 0 if it is not recorded or not possible. */
static inline uint32_t as_dimension(int64_t value)
{
    return value > 0 && value <= UINT32_MAX ? (uint32_t)value : 0;
}

/* A count of registers or bytes; -1 if it is not recorded or not possible. */
static inline int32_t as_resource(int64_t value)
{
    return value >= 0 && value <= 1 << 29 ? (int32_t)value : -1;
}

/* A device's limit; 0 if it is not recorded or not possible. */
static inline int64_t as_limit(int64_t value)
{
    return MAX(as_resource(value), 0);
}

static inline uint64_t as_correlation(int64_t value)
{
    return value == UNKNOWN ? 0 : (uint64_t)value;
}

static inline int64_t known_or(int64_t value, int64_t fallback)
{
    return value == UNKNOWN ? fallback : value;
}

/* The direction in a name such as "Memcpy HtoD", "HostToDevice" or "MEMORY_COPY_HOST_TO_DEVICE". */
enum direction direction_from_name(struct slice name);

/* Whether a ROCm host event of this category, such as "HIP_RUNTIME_API", is a call or a range. */
bool amd_region_is_call(const char *category, const char *name);

struct sheet;

/* Adds what the sheet skipped or lost to the trace's notes, and ends it. */
bool finish_sheet(struct trace *trace, const struct sheet *sheet, struct error *err);

/* "sm_90" for compute capability 9.0; the empty string if that is not recorded. */
uint32_t cuda_architecture(struct trace *trace, int64_t major, int64_t minor);

#endif
