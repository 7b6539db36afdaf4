/* How the hotspots were launched. The keys are AMD's words on either vendor: a VGPR is a
 * register, LDS is shared memory, and a wave is a warp. */
#include "sections/section.h"

#include <inttypes.h>

#define OTHER_CONFIGURATIONS 8

static const char *dimensions(struct arena *arena, const uint32_t *sizes)
{
    return sizes[0] && sizes[1] && sizes[2] ? text_format(arena, "%" PRIu32 "x%" PRIu32 "x%" PRIu32,
                                                          sizes[0], sizes[1], sizes[2])
                                            : NULL;
}

static int64_t recorded(int32_t value)
{
    return value < 0 ? UNKNOWN : value;
}

static int64_t blocks_of(const struct launch *launch)
{
    return launch_blocks(launch) ? launch_blocks(launch) : UNKNOWN;
}

static void write_occupancy(const struct occupancy *occupancy, struct json_writer *w)
{
    static const char *const limits[] = {"VGPR", "LDS", "block size", "none"};

    jw_object(w, "occupancy");
    jw_real(w, "waves_per_simd", occupancy->waves);
    jw_int(w, "max_waves_per_simd", occupancy->most_waves);
    jw_rounded(w, "percent", occupancy->percent, 1);
    jw_text(w, "limiting_resource", limits[occupancy->limit]);
    jw_real(w, "vgpr_limited", occupancy->allowed[LIMIT_REGISTERS]);
    jw_real(w, "lds_limited", occupancy->allowed[LIMIT_SHARED]);
    jw_real(w, "block_limited", occupancy->allowed[LIMIT_BLOCK]);
    jw_end(w);
}

static void write_configuration(struct arena *arena, const struct configuration *row,
                                struct json_writer *w)
{
    const struct launch *launch = row->resources;

    jw_int(w, "vgpr", recorded(launch->registers));
    jw_int(w, "accum_vgpr", recorded(launch->accumulators));
    jw_int(w, "sgpr", recorded(launch->scalar_registers));
    jw_int(w, "lds_bytes", recorded(launch->shared_bytes));
    jw_int(w, "scratch_bytes", recorded(launch->scratch_bytes));
    jw_text(w, "block", dimensions(arena, launch->block));
    jw_text(w, "grid", dimensions(arena, launch->grid));
    jw_int(w, "blocks", blocks_of(launch));
    jw_int(w, "calls", row->calls);
    jw_int(w, "total_duration_ns", row->total_ns);
    if (row->has_occupancy)
        write_occupancy(&row->occupancy, w);
}

static void write_architecture(const struct report *report, struct json_writer *w)
{
    const struct trace *trace = report->analysis->trace;
    uint32_t device = main_device(report);
    uint32_t name = device == NONE ? 0 : trace->devices.items[device].info.architecture;
    struct architecture limits;

    jw_text(w, "arch", name ? trace_text(trace, name) : NULL);
    if (!name || !occupancy_limits(trace, report->analysis->view.knowledge, device, &limits)) {
        jw_null(w, "arch_specs");
        return;
    }
    jw_object(w, "arch_specs");
    jw_int(w, "max_waves_per_simd", limits.waves);
    jw_int(w, "vgprs_per_simd", limits.registers);
    jw_int(w, "lds_per_cu_kb", limits.shared_bytes / 1024);
    jw_int(w, "wavefront_size", limits.wave);
    jw_int(w, "simds_per_cu", PARTITIONS_PER_UNIT);
    jw_end(w);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    jw_object(w, "kernel_resources");
    write_architecture(report, w);
    jw_array(w, "kernels");
    for (uint32_t i = 0; i < hotspots_shown(report); i++) {
        const struct kernel *kernel = &report->analysis->kernels.hotspots.items[i];

        jw_object(w, NULL);
        jw_text(w, "name", kernel->name);
        write_configuration(report->arena, kernel->configurations, w);
        jw_int(w, "configurations", kernel->configuration_count);
        jw_array(w, "other_configurations");
        for (uint32_t j = 1; j < kernel->configuration_count && j <= OTHER_CONFIGURATIONS; j++) {
            jw_object(w, NULL);
            write_configuration(report->arena, &kernel->configurations[j], w);
            jw_end(w);
        }
        jw_end(w);
        jw_end(w);
    }
    jw_end(w);
    jw_end(w);
}

static void add_row(const struct report *report, uint32_t index, struct page *page)
{
    static const char *const limits[] = {"registers", "shared memory", "block size", "-"};
    struct arena *arena = report->arena;
    const struct kernel *kernel = &report->analysis->kernels.hotspots.items[index];
    const struct configuration *row = kernel->configurations;
    const struct launch *launch = row->resources;
    bool is_lds =
        row->occupancy.limit == LIMIT_SHARED && report->analysis->trace->vendor == VENDOR_AMD;

    PAGE_ROW(page, units_count(arena, index + 1), units_count(arena, blocks_of(launch)),
             units_count(arena, launch_threads(launch) ? launch_threads(launch) : UNKNOWN),
             launch->accumulators > 0
                 ? text_format(arena, "%d+%d", launch->registers, launch->accumulators)
                 : units_count(arena, recorded(launch->registers)),
             units_bytes(arena, recorded(launch->shared_bytes)),
             row->has_occupancy ? units_percent(arena, row->occupancy.percent) : NULL,
             !row->has_occupancy ? NULL
             : is_lds            ? "LDS"
                                 : limits[row->occupancy.limit],
             page_kernel_cell(page, kernel->label, kernel->name));
}

static void add_blocks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"#", COLUMN_NUMBER},         {"Blocks", COLUMN_NUMBER}, {"Threads", COLUMN_NUMBER},
        {"Registers", COLUMN_NUMBER}, {"Shared", COLUMN_NUMBER}, {"Occupancy", COLUMN_NUMBER},
        {"Limit", COLUMN_WORDS},      {"Kernel", COLUMN_NAME},
    };
    bool has_launch = false, has_registers = false, has_occupancy = false;

    for (uint32_t i = 0; i < hotspots_shown(report); i++) {
        const struct configuration *row =
            report->analysis->kernels.hotspots.items[i].configurations;

        has_launch |= launch_threads(row->resources) > 0;
        has_registers |= row->resources->registers > 0;
        has_occupancy |= row->has_occupancy;
    }
    if (!has_launch) {
        page_add(page, BLOCK_NOTE, "No launch configurations are recorded.");
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < hotspots_shown(report); i++)
        add_row(report, i, page);
    page_add(page, BLOCK_NOTE, "Each hotspot's main configuration. %s",
             has_occupancy   ? "Occupancy is theoretical: what its resources allow."
             : has_registers ? "Occupancy is unknown, as this GPU's limits are."
                             : "Occupancy is unknown, as registers are not recorded.");
}

const struct section section_resources = {.title = "Launch resources",
                                          .keys = "kernel_resources",
                                          .json = write_json,
                                          .blocks = add_blocks};
