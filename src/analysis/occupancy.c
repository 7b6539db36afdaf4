#include "analysis/occupancy.h"

#define NO_LIMIT INT32_MAX

bool occupancy_limits(const struct trace *trace, const struct knowledge *knowledge, uint32_t device,
                      struct architecture *limits)
{
    const struct gpu_info *info = &trace->devices.items[device].info;
    const char *name = trace_text(trace, info->architecture);

    if (knowledge_architecture(knowledge, name, limits))
        return true;
    if (!text_starts(name, "sm_") || info->waves_per_unit < PARTITIONS_PER_UNIT ||
        !info->blocks_per_unit || !info->registers_per_unit || !info->shared_bytes_per_unit)
        return false;
    /* The granules are not recorded; they have changed once, with sm_80. */
    bool is_recent = slice_integer(slice_of(name + strlen("sm_"))) >= 80;
    *limits = (struct architecture){
        .wave = 32,
        .waves = (int)info->waves_per_unit / PARTITIONS_PER_UNIT,
        .blocks = (int)info->blocks_per_unit,
        .registers = (int)info->registers_per_unit / PARTITIONS_PER_UNIT / 32,
        .register_granule = 8,
        .shared_bytes = (int)info->shared_bytes_per_unit,
        .shared_granule = is_recent ? 128 : 256,
        .shared_reserved = is_recent ? 1024 : 0,
    };
    return true;
}

static int64_t round_up(int64_t value, int64_t granule)
{
    return (value + granule - 1) / granule * granule;
}

static int64_t waves_by_registers(const struct architecture *limits, const struct launch *launch)
{
    int64_t accumulators = MAX(launch->accumulators, 0), scalars = launch->scalar_registers;
    int64_t used = limits->shared_accumulators ? launch->registers + accumulators
                                               : MAX(launch->registers, accumulators);
    int64_t waves = limits->registers / round_up(used, limits->register_granule);

    /* Scalar registers limit gfx9 alone, the one family of 64-wide waves. The recorded count is
     * rounded up to 16, and 100 in use is the most that still allows 8 waves. */
    if (limits->wave == 64 && scalars > 80)
        waves = MIN(waves, scalars <= 88 ? 9 : scalars <= 112 ? 8 : 7);
    return waves;
}

static int64_t blocks_by_shared(const struct architecture *limits, const struct launch *launch)
{
    int64_t used =
        round_up(MAX(launch->shared_bytes, 0) + limits->shared_reserved, limits->shared_granule);
    bool is_carved =
        launch->carveout_bytes >= used && launch->carveout_bytes < limits->shared_bytes;

    return used == 0 ? NO_LIMIT
                     : (is_carved ? launch->carveout_bytes : limits->shared_bytes) / used;
}

bool occupancy_of(const struct architecture *limits, enum vendor vendor,
                  const struct launch *launch, struct occupancy *occupancy)
{
    int64_t threads = launch_threads(launch);

    if (threads == 0 || threads > 1024 || launch->registers <= 0)
        return false;
    int64_t per_block = round_up(threads, limits->wave) / limits->wave;
    int64_t slots = (int64_t)limits->waves * PARTITIONS_PER_UNIT;
    int64_t block_cap = vendor == VENDOR_AMD && per_block == 1 ? NO_LIMIT : limits->blocks;
    int64_t blocks[LIMIT_NONE] = {
        [LIMIT_REGISTERS] = waves_by_registers(limits, launch) * PARTITIONS_PER_UNIT / per_block,
        [LIMIT_SHARED] = blocks_by_shared(limits, launch),
        [LIMIT_BLOCK] = MIN(block_cap, slots / per_block),
    };
    int64_t resident = MIN(blocks[LIMIT_REGISTERS], MIN(blocks[LIMIT_SHARED], blocks[LIMIT_BLOCK]));

    *occupancy = (struct occupancy){
        .waves = (double)(resident * per_block) / PARTITIONS_PER_UNIT,
        .percent = percent(resident * per_block, slots),
        .most_waves = limits->waves,
        .limit = LIMIT_NONE,
    };
    for (int i = LIMIT_NONE - 1; i >= 0; i--) {
        occupancy->allowed[i] = (double)MIN(blocks[i] * per_block, slots) / PARTITIONS_PER_UNIT;
        if (blocks[i] == resident && resident * per_block < slots)
            occupancy->limit = (enum limit)i;
    }
    return resident > 0;
}
