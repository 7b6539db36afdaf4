/* Advice for time in which the GPU computed. */
#include "advice/rules.h"

#include <math.h>

#include "advice/findings.h"

#define DOMINANT_PCT 20
#define FUSIBLE_PCT 20
/* A kernel that is shorter than this ends before more blocks could help it. */
#define WORTH_SPREADING_NS (20 * MICROSECOND)

static int64_t compute_total_ns(const struct kernel_table *kernels)
{
    return kernels->total_ns - kernels_category_ns(kernels, "NCCL") + kernels->graph_ns;
}

static double share_of_compute(const struct advisor *advisor, struct saving saving)
{
    return percent(saving.steady_ns, advisor->steady->ns[CAUSE_KERNELS]);
}

/* No kernel can be made to take no time, so a likelier figure stands beside that ceiling. */
static struct recommendation *recommend_faster(struct advisor *advisor, const char *category,
                                               const char *stem, struct saving saving,
                                               double *speedups)
{
    struct change change = {.speedups = speedups};
    struct recommendation *r =
        recommend(advisor, category, stem, replayed(advisor, saving, change));

    if (!r)
        return NULL;
    for (uint32_t i = 0; i < advisor->analysis->trace->strings.count; i++)
        speedups[i] = speedups[i] > 0 ? 2 : 0;
    int64_t half_ns =
        r->is_replayed ? replayed(advisor, saving, change).steady_ns : saving.steady_ns / 2;
    r->impact = text_format(
        advisor->arena, "%s; %s if made twice as fast", r->impact,
        units_speedup(advisor->arena,
                      100 / (100 - fmin(percent(half_ns, advisor->steady->total_ns), 50))));
    return r;
}

/* While the GPU waits for the host, a faster kernel only makes it wait longer. */
static bool kernels_set_the_pace(const struct advisor *advisor)
{
    const struct account *steady = advisor->steady;
    int64_t starved_ns =
        steady->ns[CAUSE_HOST] - steady->detail_ns[DETAIL_LONG_HOST] + steady->ns[CAUSE_LAUNCH];

    return advisor->verdict->cause == CAUSE_KERNELS || starved_ns * 2 < steady->ns[CAUSE_KERNELS] ||
           !quality_trusts_idle(advisor->quality);
}

/* Libraries name the precision and the units that a kernel uses. */
static bool uses_plain_fp32(const struct kernel *kernel)
{
    static const char *const plain[] = {"sgemm", "scudnn", "f32f32_f32f32", "_S_B_",
                                        "_SB_",  "_fp32_", "simt_s",        NULL};
    static const char *const faster[] = {"tf32", "tensorop", "fp16", "bf16", "half", "_MX_", NULL};
    bool is_math = strcmp(kernel->category, "GEMM") == 0 || strcmp(kernel->category, "CONV") == 0;

    return is_math && (kernel->traits & KERNEL_LIBRARY) && text_has_any(kernel->name, plain) &&
           !text_has_any(kernel->name, faster);
}

static bool is_advised_on(const struct advisor *advisor, const struct kernel *kernel)
{
    for (uint32_t i = 0; i < advisor->list.count; i++)
        if (advisor->list.items[i].kernel == kernel)
            return true;
    return false;
}

/* Where its operators' shapes say how near it is to its roof. */
static void add_estimate(struct advisor *advisor, struct recommendation *r,
                         const struct kernel *kernel)
{
    const struct roofline *roofline = &advisor->analysis->limits.roofline;
    double at_roof_ns = 0;
    int64_t ns = 0;

    for (uint32_t i = 0; i < roofline->points.count; i++) {
        const struct point *point = &roofline->points.items[i];

        if (point->shaped && point->regime && strcmp(point->shaped->kernel, kernel->name) == 0) {
            ns += point->duration_ns;
            at_roof_ns +=
                (double)point->duration_ns * fmax(point->compute_pct, point->memory_pct) / 100;
        }
    }
    if (ns * 2 > kernel->time.total)
        add_action(advisor, r,
                   "By its operators' shapes it reaches about %s of its roof, so with the same "
                   "shapes and type it can gain %s at most.",
                   units_percent(advisor->arena, 100 * at_roof_ns / (double)ns),
                   units_speedup(advisor->arena, fmax((double)ns / at_roof_ns, 1)));
}

static void add_kernel_actions(struct advisor *advisor, struct recommendation *r,
                               const struct kernel *kernel)
{
    static const char *const limits[] = {
        [LIMIT_REGISTERS] = "its registers", [LIMIT_BLOCK] = "its block size"};
    const struct configuration *main = kernel->configurations;
    const struct kernel_limit *limit = limit_of_kernel(&advisor->analysis->limits, kernel);

    r->kernel = kernel;
    add_estimate(advisor, r, kernel);
    add_collection(advisor, r, kernel);
    if (kernel->traits & KERNEL_LIBRARY) {
        add_action(advisor, r, LIBRARY_KERNEL_ACTION);
        return;
    }
    if (limit)
        add_action(advisor, r, "%s",
                   finding_of_bound(advisor->arena, advisor->analysis, limit).evidence);
    else
        add_action(advisor, r,
                   "A trace cannot tell whether memory, arithmetic or latency limits it; hardware "
                   "counters can.");
    if (main->has_occupancy && main->occupancy.percent < 50)
        add_action(advisor, r, "Its theoretical occupancy is %s, limited by %s.",
                   units_percent(advisor->arena, main->occupancy.percent),
                   main->occupancy.limit == LIMIT_SHARED ? advisor->dialect.shared
                                                         : limits[main->occupancy.limit]);
    if (main->resources->scratch_bytes > 0)
        add_action(advisor, r,
                   "Each thread keeps %s in local memory, which may be spilled registers.",
                   units_bytes(advisor->arena, main->resources->scratch_bytes));
    if (strcmp(kernel->category, "GEMM") == 0)
        add_action(advisor, r, "If it is a plain matrix product, compare it with %s.",
                   advisor->dialect.blas);
}

static void explain_no_gain(struct advisor *advisor, const struct kernel *top)
{
    struct recommendation *r = inform(advisor, "Kernel Hotspot", "HOTSPOT");
    const char *name = phrase_name(advisor->arena, top->label);

    r->issue =
        text_format(advisor->arena,
                    "%s is the largest kernel, but making it alone faster gains nothing.", name);
    r->suggestion =
        text_format(advisor->arena, "Speed up %s together with what runs beside it", name);
    r->evidence =
        "In a replay without it, the host or the work on other streams takes just as long.";
    r->impact = "None by itself.";
    add_action(advisor, r, "`gpuscope whatif` ranks the changes, and tries them together.");
    add_kernel_actions(advisor, r, top);
}

static void advise_on_top_kernel(struct advisor *advisor)
{
    struct arena *arena = advisor->arena;
    const struct kernel *top = advisor->verdict->top_kernel;
    const struct kernel_limit *limit =
        top ? limit_of_kernel(&advisor->analysis->limits, top) : NULL;

    if (!top || is_advised_on(advisor, top) || (limit && limit->bound))
        return;
    struct saving saving = saving_of_kernel(advisor, top);
    double share_pct = share_of_compute(advisor, saving);
    bool dominates = share_pct >= DOMINANT_PCT;
    double *speedups = speedups_new(advisor);

    speedups[top->string] = NO_TIME_AT_ALL;
    struct recommendation *r =
        dominates || advisor->verdict->cause == CAUSE_KERNELS
            ? recommend_faster(advisor, "Kernel Hotspot", "HOTSPOT", saving, speedups)
            : NULL;
    if (!r && dominates && advisor->verdict->cause == CAUSE_KERNELS)
        explain_no_gain(advisor, top);
    if (!r)
        return;
    r->issue = text_format(
        arena, dominates ? "One kernel dominates: %s." : "No kernel dominates; the largest is %s.",
        phrase_name(arena, top->label));
    r->suggestion = text_format(arena, "Look inside %s", phrase_name(arena, top->label));
    r->evidence =
        text_format(arena,
                    "It takes %s in %s, and is %s of the compute that was judged. The ceiling is "
                    "for removing it whole.",
                    units_time(arena, top->time.total), units_counted(arena, top->calls, "launch"),
                    units_percent(arena, share_pct));
    add_kernel_actions(advisor, r, top);
}

static bool has_fast_low_precision(const struct advisor *advisor)
{
    const struct trace *trace = advisor->analysis->trace;
    const char *name =
        trace_text(trace, trace->devices.items[advisor->time->device].info.architecture);

    return text_starts(name, "gfx9") ||
           (text_starts(name, "sm_") && slice_integer(slice_of(name + strlen("sm_"))) >= 70);
}

static void advise_on_precision(struct advisor *advisor)
{
    const struct kernel_table *kernels = &advisor->analysis->kernels;
    struct saving saving = {0};
    double *speedups = speedups_new(advisor);

    for (uint32_t i = 0; i < kernels->all.count; i++) {
        if (uses_plain_fp32(&kernels->all.items[i])) {
            saving = saving_plus(saving, saving_of_kernel(advisor, &kernels->all.items[i]));
            speedups[kernels->all.items[i].string] = NO_TIME_AT_ALL;
        }
    }
    double share_pct = share_of_compute(advisor, saving);
    struct recommendation *r =
        share_pct >= DOMINANT_PCT && has_fast_low_precision(advisor)
            ? recommend_faster(advisor, "Precision", "PRECISION", saving, speedups)
            : NULL;
    if (!r)
        return;
    r->issue = "Matrix products and convolutions run in plain FP32.";
    r->suggestion = "Run the matrix products and convolutions in 16 bits, if accuracy allows";
    r->evidence = text_format(advisor->arena,
                              "Library kernels whose names show FP32 take %s, %s of the compute "
                              "that was judged. The ceiling is for removing them whole.",
                              units_time(advisor->arena, saving.steady_ns),
                              units_percent(advisor->arena, share_pct));
    add_action(advisor, r,
               advisor->is_pytorch
                   ? "Wrap the forward pass in `torch.autocast(\"cuda\")`, and check the results."
                   : "Pass 16-bit inputs and accumulate in FP32, and check the results.");
}

static void advise_on_fusion(struct advisor *advisor)
{
    const struct kernel_table *kernels = &advisor->analysis->kernels;
    struct saving saving = {0};
    double *speedups = speedups_new(advisor);
    int64_t calls = 0;

    for (uint32_t i = 0; i < kernels->all.count; i++) {
        const struct kernel *kernel = &kernels->all.items[i];

        if (strcmp(kernel->category, "Elementwise") == 0 && !(kernel->traits & KERNEL_COMPILED)) {
            saving = saving_plus(saving, saving_of_kernel(advisor, kernel));
            calls += kernel->calls;
            speedups[kernel->string] = NO_TIME_AT_ALL;
        }
    }
    double share_pct = share_of_compute(advisor, saving);
    struct recommendation *r =
        advisor->is_pytorch && share_pct >= FUSIBLE_PCT && calls >= 20
            ? recommend_faster(advisor, "Launch Efficiency", "LAUNCH-EFFICIENCY", saving, speedups)
            : NULL;
    if (!r)
        return;
    bool is_compiled = advisor->is_compiled;
    r->issue = "Unfused elementwise kernels each make their own pass over memory.";
    r->suggestion = is_compiled ? "Fuse the elementwise work that lies outside the compiled regions"
                                : "Fuse the elementwise kernels with `torch.compile`";
    r->evidence = text_format(
        advisor->arena,
        "They take %s, %s of the compute that was judged. The ceiling is for removing them whole.",
        units_time(advisor->arena, saving.steady_ns), units_percent(advisor->arena, share_pct));
    add_action(advisor, r,
               is_compiled ? "`TORCH_LOGS=graph_breaks` shows where compilation stops."
                           : "Compile the model, or the blocks that the operator table points to.");
}

/* The time that a launch would save on all units, if its blocks leave half of them empty. */
static int64_t spreading_saves_ns(const struct trace *trace, const struct configuration *row)
{
    int64_t units = trace->devices.items[row->device].info.units,
            blocks = launch_blocks(row->resources);

    if (blocks == 0 || blocks > units / 2 || row->total_ns / row->calls < WORTH_SPREADING_NS)
        return 0;
    return scaled(row->total_ns, 1 - (double)blocks / (double)units);
}

static void advise_on_small_grids(struct advisor *advisor)
{
    struct arena *arena = advisor->arena;
    const struct trace *trace = advisor->analysis->trace;
    const struct kernel_table *kernels = &advisor->analysis->kernels;
    const struct configuration *worst = NULL;
    struct saving saving = {0};
    double *speedups = speedups_new(advisor);
    int64_t worst_ns = 0;

    /* Small kernels that run side by side already fill the GPU together. */
    if (compute_total_ns(kernels) > scaled(advisor->analysis->devices.sum.ns[CAUSE_KERNELS], 1.5))
        return;
    for (uint32_t i = 0; i < kernels->all.count; i++) {
        const struct kernel *kernel = &kernels->all.items[i];
        int64_t left_ns = kernel->time.total;

        for (uint32_t j = 0;
             j < kernel->configuration_count && !(kernel->traits & KERNEL_COMMUNICATION) &&
             !limit_of_kernel(&advisor->analysis->limits, kernel);
             j++) {
            int64_t saved_ns = spreading_saves_ns(trace, &kernel->configurations[j]);

            double part = percent(saved_ns, kernel->time.total) / 100;
            struct saving own = saving_of_kernel(advisor, kernel);

            own = (struct saving){scaled(own.whole_ns, part), scaled(own.steady_ns, part), false};
            saving = saving_plus(saving, own);
            left_ns -= saved_ns;
            speedups[kernel->string] = (double)kernel->time.total / (double)MAX(left_ns, 1);
            if (own.whole_ns + own.steady_ns > worst_ns) {
                worst = &kernel->configurations[j];
                worst_ns = own.whole_ns + own.steady_ns;
            }
        }
    }
    struct recommendation *r =
        worst ? recommend(advisor, "Low Occupancy", "OCCUPANCY",
                          replayed(advisor, saving, (struct change){.speedups = speedups}))
              : NULL;
    if (!r)
        return;
    r->issue = "Kernels launch too few blocks to fill the GPU.";
    r->suggestion = text_format(arena, "Launch more blocks, starting with %s",
                                phrase_kernel(arena, trace_text(trace, worst->name)));
    r->evidence = text_format(arena,
                              "It runs %s on %s %s, for %s in all. Spread over all of them, such "
                              "kernels would save at most %s.",
                              units_counted(arena, launch_blocks(worst->resources), "block"),
                              units_count(arena, trace->devices.items[worst->device].info.units),
                              advisor->dialect.units, units_time(arena, worst->total_ns),
                              units_time(arena, saving.whole_ns));
    add_action(advisor, r,
               advisor->analysis->view.traits[worst->name] & KERNEL_LIBRARY
                   ? "A library picks the grid from the problem's size: batch several small "
                     "problems into one call."
                   : "Split the work into more and smaller blocks, or batch several problems into "
                     "one launch.");
    add_action(advisor, r, "Run independent small kernels side by side, on different streams.");
}

void advise_on_kernel_totals(struct advisor *advisor)
{
    struct arena *arena = advisor->arena;
    const struct kernel_table *kernels = &advisor->analysis->kernels;
    const struct kernel *top = kernels->all.items;

    if (kernels->all.count == 0 || (top->traits & KERNEL_COMMUNICATION) ||
        is_advised_on(advisor, top) || text_starts(top->name, "__amd_rocclr_") ||
        percent(top->time.total, kernels->total_ns) < DOMINANT_PCT)
        return;
    struct recommendation *r = inform(advisor, "Kernel Hotspot", "HOTSPOT");
    r->priority = "MEDIUM";
    r->impact = "Unknown without a timeline.";
    r->issue = text_format(arena, "One kernel dominates the kernels' time: %s.",
                           phrase_name(arena, top->label));
    r->suggestion =
        text_format(arena, "Look inside %s, if the GPU is busy", phrase_name(arena, top->label));
    r->evidence =
        text_format(arena, "It takes %s in %s, %s of all kernel time.",
                    units_time(arena, top->time.total), units_counted(arena, top->calls, "launch"),
                    units_percent(arena, percent(top->time.total, kernels->total_ns)));
    add_kernel_actions(advisor, r, top);
}

void advise_on_kernels(struct advisor *advisor)
{
    if (advisor->analysis->kernels.all.count == 0 || !kernels_set_the_pace(advisor))
        return;
    advise_on_precision(advisor);
    advise_on_fusion(advisor);
    advise_on_counters(advisor);
    advise_on_top_kernel(advisor);
    advise_on_small_grids(advisor);
}
