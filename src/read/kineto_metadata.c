/* The top-level members of a PyTorch trace. Some hold the recorded environment, so only numbers
 * and the GPUs' names are taken from them. */
#include "read/kineto_rows.h"

#include "read/ids.h"

static uint32_t member_string(struct arena *arena, struct trace *trace, const char *object,
                              const char *key)
{
    const char *value = json_find_member(object, key);
    struct buffer decoded = {.arena = arena};
    struct json_string string;
    bool repaired;

    return value && json_scan_string(value, &string)
               ? trace_string(trace, json_decode(string, &decoded, &repaired))
               : 0;
}

/* HIP gives a gfx id as a compute capability, which loses its last digit. */
static uint32_t hip_architecture(struct trace *trace, int64_t major, int64_t minor, int64_t units)
{
    if (major != 9)
        return 0;
    if (minor == 0 && (units == 104 || units == 110 || units == 120))
        return trace_string(trace, units == 120 ? SLICE("gfx908") : SLICE("gfx90a"));
    if (minor == 4 || minor == 5)
        return trace_string(trace, minor == 4 ? SLICE("gfx942") : SLICE("gfx950"));
    return 0;
}

static struct listed_device listed_device(struct arena *arena, struct trace *trace,
                                          const char *object)
{
    int64_t major = json_member_integer(object, "computeMajor");
    int64_t minor = json_member_integer(object, "computeMinor");
    int64_t warp = json_member_integer(object, "warpSize");
    struct gpu_info info = {
        .name = member_string(arena, trace, object, "name"),
        .units = as_limit(json_member_integer(object, "numSms")),
        .memory_bytes = known_or(json_member_integer(object, "totalGlobalMem"), 0),
        .waves_per_unit = as_limit(json_member_integer(object, "maxThreadsPerMultiprocessor")) / 32,
        .registers_per_unit = as_limit(json_member_integer(object, "regsPerMultiprocessor")),
        .shared_bytes_per_unit =
            as_limit(json_member_integer(object, "sharedMemPerMultiprocessor")),
    };
    const char *name = trace_text(trace, info.name);
    bool is_amd = warp == 64 || strstr(name, "AMD") || strstr(name, "Radeon");

    if (is_amd)
        trace->vendor = VENDOR_AMD;
    else if (trace->vendor == VENDOR_UNKNOWN && (strstr(name, "NVIDIA") || strstr(name, "Tesla")))
        trace->vendor = VENDOR_NVIDIA;
    info.architecture = trace->vendor == VENDOR_AMD
                            ? hip_architecture(trace, major, minor, info.units)
                            : cuda_architecture(trace, major, minor);
    return (struct listed_device){json_member_integer(object, "id"), info};
}

static void take_devices(struct kineto_metadata *metadata, struct trace *trace, const char *at)
{
    if (*at != '[')
        return;
    for (at = json_skip_space(at + 1); at && *at == '{';) {
        struct listed_device device = listed_device(metadata->arena, trace, at);

        *VEC_PUSH(metadata->arena, &metadata->devices) = device;
        at = json_skip_value(at);
        at = at ? json_scan_separator(at, ']') : NULL;
    }
}

void kineto_take_metadata(struct kineto_metadata *metadata, struct trace *trace, struct slice key,
                          struct slice value)
{
    metadata->recognised |= slice_is(key, "schemaVersion") || slice_is(key, "deviceProperties");
    if (slice_is(key, "deviceProperties")) {
        take_devices(metadata, trace, value.at);
    } else if (slice_is(key, "distributedInfo")) {
        int64_t rank = json_member_integer(value.at, "rank");
        int64_t world_size = json_member_integer(value.at, "world_size");

        trace->processes.items[KINETO_PROCESS].rank = rank >= 0 ? rank : UNKNOWN;
        trace->records_ranks = rank >= 0;
        trace->world_size = world_size > 0 ? world_size : UNKNOWN;
    } else if (slice_is(key, "baseTimeNanoseconds")) {
        json_scan_integer(value.at, 0, &trace->base_time_ns);
    } else if (slice_is(key, "with_stack") || slice_is(key, "record_shapes")) {
        trace->notes[NOTE_SLOW_OPTIONS] |= slice_is(value, "1") || slice_is(value, "true");
    } else if (slice_is(key, "roctracer_version") || slice_is(key, "hip_runtime_version")) {
        trace->vendor = VENDOR_AMD;
    } else if (slice_is(key, "INFO") || slice_is(key, "WARNING") || slice_is(key, "ERROR")) {
        trace->notes[NOTE_DROPPED_BY_PROFILER] |=
            slice_find(value, "stopped early? = 1") || slice_find(value, "Exceeded max GPU buffer");
    }
}

/* ROCm numbers a kernel's device among all agents, CPUs included, and the list among GPUs alone.
 * Where the id is not listed, a list of like GPUs still describes it. */
static const struct gpu_info *find_info(const struct kineto_metadata *metadata, int64_t id)
{
    const struct listed_device *listed = metadata->devices.items;
    bool alike = metadata->devices.count > 0;

    for (uint32_t i = 0; i < metadata->devices.count; i++) {
        if (listed[i].id == id)
            return &listed[i].info;
        alike &=
            listed[i].info.name == listed->info.name && listed[i].info.units == listed->info.units;
    }
    return alike ? &listed->info : NULL;
}

void kineto_apply_metadata(const struct kineto_metadata *metadata, struct trace *trace)
{
    for (uint32_t i = 0; i < trace->devices.count; i++) {
        const struct gpu_info *info = find_info(metadata, trace->devices.items[i].id);

        if (info)
            trace->devices.items[i].info = *info;
    }
    if (trace->frames.count > 0)
        trace->notes[NOTE_SLOW_OPTIONS] = 1;
}
