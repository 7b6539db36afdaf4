#include "read/ids.h"

#include <stdio.h>

#include "read/sheet.h"

void id_map_put(struct arena *arena, struct id_map *map, int64_t id, uint32_t value)
{
    if (id < 0 || id > 4 * (int64_t)map->count++ + 4096) {
        struct id_entry entry = {id, value};

        TABLE_ADD(arena, &map->large, &entry, sizeof id);
        return;
    }
    while (map->small.count <= id)
        *VEC_PUSH(arena, &map->small) = NONE;
    map->small.items[id] = value;
}

void text_pool_put(struct text_pool *pool, int64_t id, const char *text)
{
    struct pooled_text pooled = {text_copy(pool->arena, slice_of(text)), NONE};

    id_map_put(pool->arena, &pool->ids, id, pool->texts.count);
    *VEC_PUSH(pool->arena, &pool->texts) = pooled;
}

const char *text_pool_text(const struct text_pool *pool, int64_t id)
{
    uint32_t index = id_map_get(&pool->ids, id);

    return index == NONE ? "" : pool->texts.items[index].text;
}

uint32_t text_pool_string(struct text_pool *pool, struct trace *trace, int64_t id)
{
    uint32_t index = id_map_get(&pool->ids, id);

    if (index == NONE)
        return 0;
    struct pooled_text *pooled = &pool->texts.items[index];
    if (pooled->string == NONE)
        pooled->string = trace_string(trace, slice_of(pooled->text));
    return pooled->string;
}

enum direction direction_from_name(struct slice name)
{
    static const struct {
        enum direction direction;
        const char *spellings[9];
    } names[] = {
        {HOST_TO_DEVICE,
         {"HtoD", "HtoA", "HostToDevice", "HOST_TO_DEVICE", "Host-to-Device", "Host-to-Array"}},
        {DEVICE_TO_HOST,
         {"DtoH", "AtoH", "DeviceToHost", "DEVICE_TO_HOST", "Device-to-Host", "Array-to-Host"}},
        {DEVICE_TO_DEVICE,
         {"DtoD", "AtoD", "DtoA", "DeviceToDevice", "DEVICE_TO_DEVICE", "AtoA", "Device-to-Device",
          "Array-to-", "-to-Array"}},
        {HOST_TO_HOST, {"HtoH", "HostToHost", "HOST_TO_HOST", "Host-to-Host"}},
        {PEER_TO_PEER, {"PtoP", "Peer-to-Peer"}},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (size_t j = 0; j < COUNT_OF(names[i].spellings) && names[i].spellings[j]; j++)
            if (slice_find(name, names[i].spellings[j]))
                return names[i].direction;
    return DIRECTION_UNKNOWN;
}

bool amd_region_is_call(const char *category, const char *name)
{
    if (!*category)
        return text_starts(name, "hip") || text_starts(name, "hsa_");
    if (strstr(category, "MARKER_CORE") || strstr(category, "marker") || strstr(category, "ROCTX"))
        return false;
    return strstr(category, "_API") || strstr(category, "_api") || strcmp(category, "RCCL") == 0;
}

bool finish_sheet(struct trace *trace, const struct sheet *sheet, struct error *err)
{
    trace->notes[NOTE_SKIPPED_LINES] += sheet->skipped;
    trace->notes[NOTE_RUINED_TIMES] += sheet->ruined;
    trace->notes[NOTE_TRUNCATED] |= sheet->is_cut;
    return sheet_end(sheet, err);
}

uint32_t cuda_architecture(struct trace *trace, int64_t major, int64_t minor)
{
    char name[32];

    if (major <= 0 || major > 99 || minor < 0 || minor > 9)
        return 0;
    snprintf(name, sizeof name, "sm_%d%d", (int)major, (int)minor);
    return trace_string(trace, slice_of(name));
}
