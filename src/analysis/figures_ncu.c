/* Nsight Compute's metrics. Many are rates, so each launch is worked out by itself: a kernel's
 * amounts are then the means of its launches', and its ratios their means over time. */
#include <math.h>
#include <stdio.h>

#include "analysis/figures.h"

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"
#define TENSOR_PREFIX "sm__ops_path_tensor_"
#define STALL_PREFIX "smsp__average_warps_issue_stalled_"
#define STALL_SUFFIX "_per_issue_active.ratio"
/* The most sectors that a warp's coalesced access, of 16 bytes a thread, asks for. */
#define COALESCED_SECTORS 16

struct ncu_launch {
    const struct trace *trace;
    double *values; /* by the string of a metric's name; NaN for those that it lacks */
    const uint32_t *readings;
    uint32_t reading_count;
    double seconds, clock_hz;
};

static double metric(const struct ncu_launch *launch, const char *name)
{
    uint32_t id = strings_find(&launch->trace->strings, slice_of(name));

    return id == NONE ? NAN : launch->values[id];
}

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

static const char *name_at(const struct ncu_launch *launch, uint32_t index, double *value)
{
    const struct trace *trace = launch->trace;
    const struct reading *reading = &trace->readings.items[launch->readings[index]];

    *value = reading->value;
    return trace_text(trace, trace->metrics.items[reading->metric].name);
}

/* What turns a metric with this ending into a count; NaN if it is no sum. */
static double to_count(const struct ncu_launch *launch, const char *ending)
{
    return strcmp(ending, ".sum") == 0                     ? 1
           : strcmp(ending, ".sum.per_second") == 0        ? launch->seconds
           : strcmp(ending, ".sum.per_cycle_elapsed") == 0 ? launch->seconds * launch->clock_hz
                                                           : NAN;
}

static double instructions(const struct ncu_launch *launch, char type, const char *operation)
{
    static const char *const endings[] = {".sum", ".sum.per_cycle_elapsed", ".sum.per_second"};
    double count = NAN;
    char name[128];

    for (size_t i = 0; i < 2 * COUNT_OF(endings) && isnan(count); i++) {
        snprintf(name, sizeof name, "%s__sass_thread_inst_executed_op_%c%s_pred_on%s",
                 i % 2 ? "sm" : "smsp", type, operation, endings[i / 2]);
        count = metric(launch, name) * to_count(launch, endings[i / 2]);
    }
    return count;
}

static void measure_vector_flops(const struct ncu_launch *launch, struct figures *figures)
{
    static const struct {
        char letter;
        enum dtype dtype;
        double width; /* a half-precision instruction works on a pair */
    } types[] = {{'f', DTYPE_FP32, 1}, {'d', DTYPE_FP64, 1}, {'h', DTYPE_FP16, 2}};

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        char type = types[i].letter, name[128];
        double single = instructions(launch, type, "add") + instructions(launch, type, "mul") +
                        2 * instructions(launch, type, "fma");
        double paired = fmax(instructions(launch, type, "add2"), 0) +
                        fmax(instructions(launch, type, "mul2"), 0) +
                        2 * fmax(instructions(launch, type, "fma2"), 0);

        figures->of[VECTOR_FLOPS + types[i].dtype] = types[i].width * (single + 2 * paired);
        snprintf(name, sizeof name,
                 "sm__sass_thread_inst_executed_op_%cfma_pred_on.sum.peak_sustained", type);
        peak_set(&figures->peaks.vector[types[i].dtype],
                 2 * types[i].width * metric(launch, name) * launch->clock_hz, PEAK_MEASURED);
    }
}

/* DTYPES for a type that has no roof here, or a metric that covers several. */
static enum dtype tensor_dtype(const char *name)
{
    const char *source = strstr(name, "src_");

    for (enum dtype dtype = 0; source && dtype < DTYPES; dtype++) {
        const char *rest = source + strlen("src_");

        if (!text_starts(rest, dtype_name(dtype)))
            continue;
        rest += strlen(dtype_name(dtype));
        if (*rest == '.' || text_starts(rest, "_dst") || text_starts(rest, "_sparsity"))
            return dtype;
    }
    return strstr(name, "fp6_fp8") ? DTYPE_FP8 : DTYPES;
}

/* The same work is counted whole, and again by instruction, by sparsity and by result type, and
 * in several units. Each such family sums to the whole or less, so the largest sum is taken. */
static void measure_tensor_flops(const struct ncu_launch *launch, struct figures *figures)
{
    double sums[DTYPES + 1][32] = {{0}}, peaks[DTYPES + 1][2] = {{0}}, value;

    for (uint32_t i = 0; i < launch->reading_count; i++) {
        const char *name = name_at(launch, i, &value), *ending = strchr(name, '.');

        if (!ending || !text_starts(name, TENSOR_PREFIX))
            continue;
        enum dtype dtype = tensor_dtype(name);
        bool is_split = strstr(name, "_sparsity_");
        unsigned family = is_split + 2U * !strstr(name, "_op_") + 4U * !strstr(name, "_dst_") +
                          8U * !strstr(ending, "per_second") + 16U * !strstr(ending, "per_cycle");

        if (strcmp(ending, ".sum.peak_sustained") == 0 && !strstr(name, "sparsity_on"))
            peaks[dtype][is_split] = fmax(peaks[dtype][is_split], value);
        if (isnan(to_count(launch, ending)))
            continue;
        sums[dtype][family] += value * to_count(launch, ending);
        if (dtype < DTYPES)
            figures->of[MATRIX_FLOPS + dtype] =
                fmax(figures->of[MATRIX_FLOPS + dtype], sums[dtype][family]);
    }
    /* Where there is a sparse rate, a metric that is not split has that as its peak. */
    for (enum dtype dtype = 0; dtype < DTYPES; dtype++)
        peak_set(&figures->peaks.matrix[dtype],
                 peaks[dtype][peaks[dtype][1] > 0] * launch->clock_hz, PEAK_MEASURED);
    figures->flops_are_partial =
        !(figures_sum(figures, MATRIX_FLOPS, DTYPES) > 0) &&
        (isnan(figures->of[MATRIX_PCT]) ? isnan(figures_sum(figures, MATRIX_FLOPS, DTYPES))
                                        : figures->of[MATRIX_PCT] > 0);
}

static void measure_memory(const struct ncu_launch *launch, struct figures *figures)
{
    double *of = figures->of;
    double either_pct = metric(launch, "gpu__compute_memory_throughput" OF_PEAK);

    of[READ_BYTES] = either(metric(launch, "dram__bytes_read.sum"),
                            metric(launch, "dram__bytes_read.sum.per_second") * launch->seconds);
    of[WRITE_BYTES] = either(metric(launch, "dram__bytes_write.sum"),
                             metric(launch, "dram__bytes_write.sum.per_second") * launch->seconds);
    of[BYTES] = either(metric(launch, "dram__bytes.sum"),
                       metric(launch, "dram__bytes.sum.per_second") * launch->seconds);
    of[MEMORY_PCT] = either(metric(launch, "gpu__dram_throughput" OF_PEAK),
                            metric(launch, "dram__throughput" OF_PEAK));
    /* That metric is the busiest part of the memory system, which may be device memory itself. */
    of[ON_CHIP_PCT] = either_pct > of[MEMORY_PCT] + 1
                          ? either_pct
                          : fmin(metric(launch, "lts__throughput" OF_PEAK), of[MEMORY_PCT]);
    of[ON_CHIP_PCT] =
        isnan(metric(launch, "lts__throughput" OF_PEAK)) && of[ON_CHIP_PCT] != either_pct
            ? NAN
            : of[ON_CHIP_PCT];
    of[L1_HIT_PCT] = metric(launch, "l1tex__t_sector_hit_rate.pct");
    of[L2_HIT_PCT] = metric(launch, "lts__t_sector_hit_rate.pct");
    peak_set(&figures->peaks.memory,
             metric(launch, "dram__bytes.sum.peak_sustained") *
                 metric(launch, "dram__cycles_elapsed.avg.per_second"),
             PEAK_MEASURED);
}

static double loads_and_stores(const struct ncu_launch *launch, const char *what, const char *space)
{
    char load[128], store[128];

    snprintf(load, sizeof load, "l1tex__t_%s_pipe_lsu_mem_%s_op_ld.sum", what, space);
    snprintf(store, sizeof store, "l1tex__t_%s_pipe_lsu_mem_%s_op_st.sum", what, space);
    return metric(launch, load) + fmax(metric(launch, store), 0);
}

/* The source counters compare each access with its ideal. The hardware's stand in for them. */
static void measure_accesses(const struct ncu_launch *launch, double *of)
{
    double global = loads_and_stores(launch, "requests", "global"),
           local = loads_and_stores(launch, "requests", "local");
    double ideal = metric(launch, "memory_l1_wavefronts_shared_ideal");
    double extra = metric(launch, "memory_l1_wavefronts_shared") - ideal;

    of[ACCESS_EXCESS] = either(metric(launch, "memory_l2_theoretical_sectors_global") /
                                   metric(launch, "memory_l2_theoretical_sectors_global_ideal"),
                               1 + metric(launch, "derived__memory_l2_sectors_global_excessive") /
                                       metric(launch, "memory_l2_sectors_global_ideal"));
    if (isnan(of[ACCESS_EXCESS]) &&
        loads_and_stores(launch, "sectors", "global") > COALESCED_SECTORS * global)
        of[ACCESS_EXCESS] =
            loads_and_stores(launch, "sectors", "global") / global / COALESCED_SECTORS;
    if (isnan(extra)) {
        extra = metric(launch, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum");
        ideal = metric(launch, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum") - extra;
    }
    of[CONFLICTS] = ideal > 0 ? extra / ideal : NAN;
    of[CONFLICT_PCT] = 100 * extra /
                       (launch->seconds * launch->clock_hz *
                        either(metric(launch, "launch__sm_count"),
                               metric(launch, "device__attribute_multiprocessor_count")));
    of[LOCAL_PCT] = 100 * local / (local + global);
}

static void measure_compute(const struct ncu_launch *launch, double *of)
{
    double busiest_pct = metric(launch, "sm__throughput" OF_PEAK);

    of[MATRIX_PCT] =
        either(metric(launch, "sm__pipe_tensor_cycles_active" OF_PEAK),
               metric(launch, "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_active"));
    of[FP64_PCT] = metric(launch, "sm__pipe_fp64_cycles_active" OF_PEAK);
    of[VECTOR_PCT] = fmax(of[FP64_PCT], fmax(metric(launch, "sm__pipe_fma_cycles_active" OF_PEAK),
                                             metric(launch, "sm__pipe_alu_cycles_active" OF_PEAK)));
    of[OCCUPANCY_PCT] = metric(launch, "sm__warps_active.avg.pct_of_peak_sustained_active");
    of[COMPUTE_PCT] = busiest_pct;
    /* The SM's busiest part can be the one that issues loads and stores, which is no arithmetic. */
    if (metric(launch, "sm__memory_throughput" OF_PEAK) >= busiest_pct - 0.01) {
        of[ON_CHIP_PCT] = fmax(of[ON_CHIP_PCT], busiest_pct);
        of[COMPUTE_PCT] = fmax(
            fmax(of[VECTOR_PCT], of[MATRIX_PCT]),
            fmin(busiest_pct,
                 either(metric(launch, "sm__issue_active" OF_PEAK),
                        metric(launch, "smsp__issue_active.avg.pct_of_peak_sustained_active"))));
    }
}

static struct figures measure(const struct ncu_launch *launch)
{
    struct figures figures = figures_unmeasured();

    measure_memory(launch, &figures);
    measure_compute(launch, figures.of);
    measure_accesses(launch, figures.of);
    measure_vector_flops(launch, &figures);
    measure_tensor_flops(launch, &figures);
    return figures;
}

/* A warp that is selected, or waits only for its turn, is not stalled. */
static void find_stall(struct arena *arena, const struct counter_list *counters,
                       struct figures *figures)
{
    double sum = 0, most = 0;

    for (uint32_t i = 0; i < counters->count; i++) {
        const struct counter *counter = &counters->items[i];
        struct slice name = slice_of(counter->name);

        if (!slice_starts(name, STALL_PREFIX) || !slice_ends(name, STALL_SUFFIX) ||
            name.size <= strlen(STALL_PREFIX STALL_SUFFIX))
            continue;
        name = slice_between(name.at + strlen(STALL_PREFIX),
                             name.at + name.size - strlen(STALL_SUFFIX));
        sum += counter->total;
        if (counter->total > most && !slice_ends(name, "selected")) {
            most = counter->total;
            figures->stall_reason = text_copy(arena, name);
        }
    }
    figures->stall_pct = most > 0 ? 100 * most / sum : NAN;
}

struct tally {
    double sums[FIGURES], weights[FIGURES];
};

static void add_launch(struct arena *arena, const struct ncu_launch *launch,
                       const struct profiled_launch *profiled, struct tally *tally,
                       struct figures *kernel)
{
    struct figures own = measure(launch);

    for (enum figure figure = 0; figure < FIGURES; figure++) {
        double weight = figure >= FIRST_RATIO && launch->seconds > 0 ? launch->seconds : 1;

        if (isfinite(own.of[figure]) && own.of[figure] >= 0) {
            tally->sums[figure] += weight * own.of[figure];
            tally->weights[figure] += weight;
        }
    }
    peaks_fill(&kernel->peaks, &own.peaks);
    if (isnan(figures_flops(&own)))
        return;
    kernel->flops_are_partial |= own.flops_are_partial;
    if (kernel->launches.count < MOST_LISTED_LAUNCHES)
        *VEC_PUSH(arena, &kernel->launches) = (struct launch_work){
            profiled->id, profiled->duration_ns, figures_flops(&own), figures_bytes(&own)};
}

static uint32_t launch_of_reading(const void *trace, uint32_t reading)
{
    return ((const struct trace *)trace)->readings.items[reading].profiled;
}

static void load_values(const struct ncu_launch *launch, bool is_present)
{
    for (uint32_t i = 0; i < launch->reading_count; i++) {
        const struct reading *reading = &launch->trace->readings.items[launch->readings[i]];

        launch->values[launch->trace->metrics.items[reading->metric].name] =
            is_present ? reading->value : NAN;
    }
}

struct figures *figures_from_ncu(struct arena *arena, const struct trace *trace,
                                 const struct counter_table *table)
{
    struct arena *scratch = arena_child(arena);
    struct groups readings = groups_build(scratch, trace->readings.count, trace->profiled.count,
                                          launch_of_reading, trace);
    struct figures *all = NEW_ARRAY(arena, struct figures, table->kernels.count);
    struct tally *tallies = NEW_ARRAY(scratch, struct tally, table->kernels.count);
    uint32_t *row_of = arena_indexes(scratch, trace->strings.count);
    struct ncu_launch launch = {.trace = trace,
                                .values = NEW_ARRAY(scratch, double, trace->strings.count)};

    for (uint32_t i = 0; i < trace->strings.count; i++)
        launch.values[i] = NAN;
    for (uint32_t i = 0; i < table->kernels.count; i++) {
        row_of[table->kernels.items[i].string] = i;
        all[i] = figures_unmeasured();
    }
    for (uint32_t i = 0; i < trace->profiled.count; i++) {
        const struct profiled_launch *profiled = &trace->profiled.items[i];

        if (row_of[profiled->name] == NONE)
            continue;
        launch.readings = readings.members + readings.first[i];
        launch.reading_count = groups_size(&readings, i);
        load_values(&launch, true);
        launch.seconds = profiled->duration_ns > 0 ? (double)profiled->duration_ns / SECOND : NAN;
        launch.clock_hz = either(metric(&launch, "smsp__cycles_elapsed.avg.per_second"),
                                 metric(&launch, "sm__cycles_elapsed.avg.per_second"));
        add_launch(arena, &launch, profiled, &tallies[row_of[profiled->name]],
                   &all[row_of[profiled->name]]);
        load_values(&launch, false);
    }
    for (uint32_t i = 0; i < table->kernels.count; i++) {
        for (enum figure figure = 0; figure < FIGURES; figure++)
            all[i].of[figure] = tallies[i].weights[figure] > 0
                                    ? tallies[i].sums[figure] / tallies[i].weights[figure]
                                    : NAN;
        find_stall(arena, &table->kernels.items[i].counters, &all[i]);
    }
    arena_free(scratch);
    return all;
}
