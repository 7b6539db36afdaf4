/* AMD's counters. Each is taken as its mean over the launches of its own pass. An absent one is
 * NaN, and so is whatever is computed from it. */
#include <math.h>
#include <stdio.h>

#include "analysis/figures.h"

#define FLOPS_PER_MATRIX_COUNT 512
#define SIMDS_PER_CU 4
#define WAVE_SLOTS_PER_CU 32
/* What a wave of 64 makes of one load or store at neighbouring addresses. */
#define COALESCED_ACCESSES 16

struct amd_kernel {
    const struct counter_list *counters;
    const char *name, *architecture;
    double units, dies;
};

static double mean(const struct amd_kernel *kernel, const char *name)
{
    const struct counter *counter = counter_find(kernel->counters, name);

    return counter && counter->min >= 0 ? counter->total / (double)counter->samples : NAN;
}

static double mean_joined(const struct amd_kernel *kernel, const char *start, const char *middle,
                          const char *end)
{
    char name[96];

    snprintf(name, sizeof name, "%s%s%s", start, middle, end);
    return mean(kernel, name);
}

static double either(double first, double second)
{
    return isnan(first) ? second : first;
}

static bool is_rdna(const struct amd_kernel *kernel)
{
    return text_starts(kernel->architecture, "gfx1") &&
           !text_starts(kernel->architecture, "gfx125");
}

/* Requests from L2 to memory. `sort` is such as "RDREQ_32B". */
static double requests(const struct amd_kernel *kernel, const char *sort)
{
    return either(mean_joined(kernel, "TCC_EA0_", sort, "_sum"),
                  either(mean_joined(kernel, "TCC_EA_", sort, "_sum"),
                         mean_joined(kernel, "GL2C_EA_", sort, "_sum")));
}

static double read_bytes(const struct amd_kernel *kernel, struct figures *figures)
{
    double all = requests(kernel, "RDREQ"), small = requests(kernel, "RDREQ_32B");
    double large = mean(kernel, "TCC_BUBBLE_sum"), fetched = 1024 * mean(kernel, "FETCH_SIZE");
    double by_size = 32 * small + 64 * requests(kernel, "RDREQ_64B") +
                     96 * fmax(requests(kernel, "RDREQ_96B"), 0) +
                     128 * requests(kernel, "RDREQ_128B");

    if (!isnan(by_size))
        return by_size;
    if (text_starts(kernel->architecture, "gfx95")) {
        figures->reads_are_estimated = !isnan(either(all - small, fetched));
        if (figures->reads_are_estimated)
            figures->caveat =
                isnan(all - small)
                    ? "On gfx950, `FETCH_SIZE` of ROCm before 7.12 counts half of the bytes read."
                    : "The sizes of the read requests were not counted, so the bytes read are an "
                      "estimate: 128 for each that is not of 32.";
        return either(32 * small + 128 * (all - small), fetched);
    }
    if (!isnan(mean(kernel, "TCC_EA_RDREQ_sum")))
        return either(32 * small + 64 * (all - small), fetched);
    /* Without an architecture, a count of 0 large requests may be that of a gfx950. */
    return *kernel->architecture || large > 0
               ? either(128 * large + 32 * small + 64 * (all - large - small), fetched)
               : fetched;
}

static void measure_bytes(const struct amd_kernel *kernel, struct figures *figures)
{
    double large = requests(kernel, "WRREQ_64B");
    double *bytes = figures->of;

    bytes[READ_BYTES] = read_bytes(kernel, figures);
    bytes[WRITE_BYTES] = either(64 * large + 32 * (requests(kernel, "WRREQ") - large),
                                1024 * mean(kernel, "WRITE_SIZE"));
    for (enum figure way = READ_BYTES; way <= WRITE_BYTES; way++) {
        if (bytes[way] == 0 && (!text_starts(kernel->architecture, "gfx9") ||
                                requests(kernel, way == READ_BYTES ? "RDREQ" : "WRREQ") > 0)) {
            bytes[way] = NAN;
            figures->caveat = "A byte counter reads 0, as RDNA's do whatever a kernel moves, so "
                              "those bytes count as unmeasured.";
        }
        bytes[way] = bytes[way] < 0 ? NAN : bytes[way];
    }
}

static enum dtype dtype_in_name(const char *name)
{
    static const char *const words[][4] = {[DTYPE_BF16] = {"_bf16", "bfloat16"},
                                           [DTYPE_FP8] = {"_fp8", "_f8"},
                                           [DTYPE_INT8] = {"_int8", "_i8"},
                                           [DTYPE_FP16] = {"_fp16", "_f16", "_half"},
                                           [DTYPE_FP64] = {"_fp64", "_f64", "dgemm"}};
    static const enum dtype order[] = {DTYPE_BF16, DTYPE_FP8, DTYPE_INT8, DTYPE_FP16, DTYPE_FP64};

    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (text_has_any(name, words[order[i]]))
            return order[i];
    return DTYPE_FP32;
}

static void measure_flops(const struct amd_kernel *kernel, struct figures *figures)
{
    static const char *const types[DTYPES] = {"F32", "F64", "XF32", "F16", "BF16", "F8", "I8"};
    double lanes = is_rdna(kernel) ? 32 : 64, *of = figures->of;

    for (enum dtype dtype = 0; dtype < DTYPES; dtype++) {
        double special = mean_joined(kernel, "SQ_INSTS_VALU_", "TRANS_", types[dtype]);

        of[VECTOR_FLOPS + dtype] =
            lanes *
            (mean_joined(kernel, "SQ_INSTS_VALU_", "ADD_", types[dtype]) +
             mean_joined(kernel, "SQ_INSTS_VALU_", "MUL_", types[dtype]) + fmax(special, 0) +
             2 * mean_joined(kernel, "SQ_INSTS_VALU_", "FMA_", types[dtype]));
        of[MATRIX_FLOPS + dtype] = FLOPS_PER_MATRIX_COUNT * mean_joined(kernel, "SQ_INSTS_VALU_",
                                                                        "MFMA_MOPS_", types[dtype]);
        of[TRANSCENDENTALS] = either(of[TRANSCENDENTALS] + fmax(special, 0), special);
    }
    double matrix_instructions =
        either(mean(kernel, "SQ_INSTS_MFMA"), mean(kernel, "SQ_INSTS_VALU_MFMA"));
    double matrix_flops = figures_sum(figures, MATRIX_FLOPS, DTYPES);
    double matrix_use = either(matrix_instructions, mean(kernel, "SQ_VALU_MFMA_BUSY_CYCLES"));

    if (isnan(figures_sum(figures, VECTOR_FLOPS, DTYPES)) &&
        !isnan(mean(kernel, "SQ_INSTS_VALU"))) {
        of[VECTOR_FLOPS + dtype_in_name(kernel->name)] =
            lanes * fmax(mean(kernel, "SQ_INSTS_VALU") - fmax(matrix_instructions, 0), 0);
        figures->flops_are_estimated = true;
        figures->dtype_is_from_name = !(matrix_flops > 0);
    }
    figures->flops_are_partial = (isnan(matrix_flops) && matrix_use != 0) ||
                                 (matrix_flops == 0 && matrix_use > 0) ||
                                 mean(kernel, "SQ_INSTS_VALU_MFMA_MOPS_F6F4") > 0 ||
                                 isnan(figures_sum(figures, VECTOR_FLOPS, DTYPES));
    if (matrix_use == 0 || (isnan(matrix_use) && matrix_flops == 0))
        of[MATRIX_PCT] = 0;
}

/* A share far above 100 shows that the dies or the units are not those assumed. */
static double believable(double pct)
{
    return pct <= 110 ? fmin(pct, 100) : NAN;
}

/* The formulas are rocprof-compute's. rocprofv3's derived counters stand in for them. */
static void measure_use(const struct amd_kernel *kernel, double *of)
{
    double unit_cycles = text_starts(kernel->architecture, "gfx9")
                             ? mean(kernel, "GRBM_GUI_ACTIVE") / kernel->dies * kernel->units
                             : NAN;
    double conflicts = mean(kernel, "SQ_LDS_BANK_CONFLICT"),
           lds = mean(kernel, "SQ_LDS_IDX_ACTIVE");
    double hits = mean(kernel, "TCC_HIT_sum"),
           accesses = mean(kernel, "TCP_TOTAL_CACHE_ACCESSES_sum");
    double slots = strcmp(kernel->architecture, "gfx908") == 0 ? NAN : WAVE_SLOTS_PER_CU;

    of[VECTOR_PCT] = believable(
        either(100 * mean(kernel, "SQ_ACTIVE_INST_VALU") / unit_cycles, mean(kernel, "VALUBusy")));
    of[MATRIX_PCT] = believable(
        either(100 * mean(kernel, "SQ_VALU_MFMA_BUSY_CYCLES") / SIMDS_PER_CU / unit_cycles,
               either(mean(kernel, "MfmaUtil"), of[MATRIX_PCT])));
    of[COMPUTE_PCT] =
        isnan(of[VECTOR_PCT]) && !(of[MATRIX_PCT] > 0) ? NAN : fmax(of[VECTOR_PCT], of[MATRIX_PCT]);
    of[ON_CHIP_PCT] = believable(100 * lds / unit_cycles);
    of[OCCUPANCY_PCT] =
        believable(either(400 * mean(kernel, "SQ_WAVE_CYCLES") / unit_cycles / slots,
                          mean(kernel, "OccupancyPercent")));
    of[L1_HIT_PCT] = believable(
        100 * (1 - (mean(kernel, "TCP_TCC_READ_REQ_sum") + mean(kernel, "TCP_TCC_WRITE_REQ_sum")) /
                       accesses));
    of[L1_HIT_PCT] = of[L1_HIT_PCT] < 0 ? 0 : of[L1_HIT_PCT];
    of[L2_HIT_PCT] = believable(
        either(100 * hits / (hits + mean(kernel, "TCC_MISS_sum")), mean(kernel, "L2CacheHit")));
    of[ACCESS_EXCESS] =
        is_rdna(kernel) ? NAN
                        : accesses / mean(kernel, "TA_TOTAL_WAVEFRONTS_sum") / COALESCED_ACCESSES;
    of[CONFLICTS] = lds > conflicts ? conflicts / (lds - conflicts) : NAN;
    of[CONFLICT_PCT] =
        believable(either(100 * conflicts / unit_cycles, mean(kernel, "LDSBankConflict")));
}

/* The cycle counter comes summed over the dies. */
static double dies_of(const struct gpu_info *gpu, const char *architecture)
{
    double units_per_die = text_starts(architecture, "gfx94") ? 38 : 32;

    if (gpu->dies > 0)
        return (double)gpu->dies;
    if (text_starts(architecture, "gfx90"))
        return 1;
    return gpu->units > 0 && fmod((double)gpu->units, units_per_die) == 0
               ? (double)gpu->units / units_per_die
               : NAN;
}

struct figures figures_from_amd(const struct trace *trace, const struct gpu_info *gpu,
                                const struct profiled_kernel *profiled)
{
    const char *architecture = trace_text(trace, gpu->architecture);
    struct amd_kernel kernel = {&profiled->counters, profiled->name, architecture,
                                gpu->units > 0 ? (double)gpu->units : NAN,
                                dies_of(gpu, architecture)};
    struct figures figures = figures_unmeasured();

    if (mean(&kernel, "GRBM_GUI_ACTIVE") == 0 || mean(&kernel, "SQ_WAVES") == 0) {
        figures.caveat = "Its counters say that it ran no cycle or no wave, so they did not count.";
        return figures;
    }
    measure_bytes(&kernel, &figures);
    measure_flops(&kernel, &figures);
    measure_use(&kernel, figures.of);
    for (enum figure figure = 0; figure < FIGURES; figure++)
        figures.of[figure] = isfinite(figures.of[figure]) ? figures.of[figure] : NAN;
    return figures;
}
