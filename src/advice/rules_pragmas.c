/* Loop pragmas, each for a real loop of a hot kernel. The triggers are the report contract's. */
#include "advice/rules.h"

#define LEAST_PCT 5
#define LEAST_PCT_TO_UNROLL_FULLY 10
#define MOST_FULL_TRIPS 32
/* About the contract's 20 instructions. */
#define MOST_STATEMENTS 5
#define FEW_REGISTERS 64
#define MOST_REGISTERS 256

static const struct pragma {
    const char *id, *clang, *plain, *impact, *risk;
} unroll_full = {"clang_loop_unroll_full", "unroll(full)", "unroll", "1.05x-1.3x", "low"},
  unroll_count = {"clang_loop_unroll_count", "unroll_count(4)", "unroll 4", "1.1x-1.5x", "medium"},
  unroll_disable = {"clang_loop_unroll_disable", "unroll(disable)", "unroll 1", "1.05x-1.2x",
                    "low"};

struct hot_kernel {
    const struct kernel *kernel;
    const struct source_site *site;
    const struct kernel_limit *limit;
    double share_pct;
};

static void add_pragma(struct advisor *advisor, struct hot_kernel hot, const struct pragma *pragma,
                       const struct source_loop *loop, const char *evidence)
{
    struct arena *arena = advisor->arena;
    struct recommendation *r =
        inform(advisor, text_format(arena, "Loop Hint (%s)", pragma->id), "LOOP-HINT");
    struct pragma_hint *hint = NEW(arena, struct pragma_hint);
    bool is_clang =
        hot.site->language == LANGUAGE_HIP ||
        (hot.site->language == LANGUAGE_UNKNOWN && advisor->analysis->trace->vendor == VENDOR_AMD);

    *hint = (struct pragma_hint){pragma->id, pragma->risk, hot.site->file, loop->line,
                                 pragma == &unroll_count};
    r->pragma = hint;
    r->kernel = hot.kernel;
    r->is_minor = true;
    r->priority = "MEDIUM";
    r->impact = pragma->impact;
    r->issue =
        text_format(arena, "A loop of %s, which has %s of the kernel time, may be unrolled %s.",
                    phrase_kernel(arena, hot.kernel->name), units_percent(arena, hot.share_pct),
                    pragma == &unroll_disable ? "too far" : "too little");
    r->suggestion =
        text_format(arena, "#pragma %s%s at %s:%u", is_clang ? "clang loop " : "",
                    is_clang ? pragma->clang : pragma->plain, hot.site->file, loop->line);
    r->evidence =
        text_format(arena, "%s The range of %s is a prior, and the compiler may do this already.",
                    evidence, pragma->impact);
    add_action(advisor, r,
               pragma == &unroll_count ? "Put it on the line above the loop, and try 2, 4 and 8."
                                       : "Put it on the line above the loop.");
    add_action(advisor, r, "Verify with: gpuscope diff -i <baseline>.db -i <new>.db");
}

/* Without the vector units' counters, the contract goes by a GPU that is busy at all. */
static const char *why_unroll_some(const struct advisor *advisor, struct hot_kernel hot)
{
    if (!hot.limit || hot.limit->bound == BOUND_BANDWIDTH)
        return NULL;
    const struct counter *busy = counter_find(&hot.limit->profiled->counters, "GRBM_GUI_ACTIVE"),
                         *all = counter_find(&hot.limit->profiled->counters, "GRBM_COUNT");
    double vector_pct = hot.limit->figures.of[VECTOR_PCT];

    if (vector_pct > 50)
        return text_format(advisor->arena,
                           "The vector units are %s busy, and there are registers to spare.",
                           units_percent(advisor->arena, vector_pct));
    return isnan(vector_pct) && busy && all && busy->total > 0.9 * all->total &&
                   hot.share_pct >= LEAST_PCT_TO_UNROLL_FULLY
               ? "The GPU is over 90% busy and there are registers to spare; the vector units' use "
                 "is not measured."
               : NULL;
}

static void advise_on_loops(struct advisor *advisor, struct hot_kernel hot)
{
    const struct configuration *main = hot.kernel->configurations;
    int32_t registers = main->resources->registers;
    bool is_starved =
        registers >= 0.8 * MOST_REGISTERS &&
        (main->resources->scratch_bytes > 0 || (main->has_occupancy && main->occupancy.waves <= 2));
    const char *reason = registers < FEW_REGISTERS ? why_unroll_some(advisor, hot) : NULL;
    const struct source_loop *outer = NULL, *fixed = NULL, *brief = NULL;

    for (uint32_t i = 0; i < hot.site->loops.count; i++) {
        const struct source_loop *loop = &hot.site->loops.items[i];
        bool is_fixed = loop->trips >= 1 && loop->trips <= MOST_FULL_TRIPS;

        if (loop->has_pragma)
            continue;
        outer = outer ? outer : loop;
        if (loop->is_innermost && is_fixed && (!fixed || loop->depth > fixed->depth))
            fixed = loop;
        if (loop->is_innermost && !is_fixed && loop->statements <= MOST_STATEMENTS &&
            (!brief || loop->depth > brief->depth))
            brief = loop;
    }
    if (is_starved && outer)
        add_pragma(advisor, hot, &unroll_disable, outer,
                   text_format(advisor->arena, "Each thread has %d registers.", registers));
    if (!is_starved && fixed && hot.share_pct >= LEAST_PCT_TO_UNROLL_FULLY)
        add_pragma(advisor, hot, &unroll_full, fixed,
                   text_format(advisor->arena, "The loop makes %s.",
                               units_counted(advisor->arena, fixed->trips, "trip")));
    if (reason && brief)
        add_pragma(advisor, hot, &unroll_count, brief, reason);
}

void advise_on_pragmas(struct advisor *advisor)
{
    const struct kernel_table *kernels = &advisor->analysis->kernels;

    for (uint32_t i = 0; i < kernels->all.count; i++) {
        const struct kernel *kernel = &kernels->all.items[i];
        struct hot_kernel hot = {.kernel = kernel,
                                 .share_pct = percent(kernel->time.total, kernels->total_ns)};

        if (hot.share_pct < LEAST_PCT)
            break;
        struct source_matches sites = source_find(advisor->arena, advisor->scan, kernel->name);
        /* Of two definitions with one name, nothing says which one ran. */
        if (sites.count == 0 || !site_is_definition(sites.items[0]) ||
            (sites.count > 1 && site_is_definition(sites.items[1])))
            continue;
        hot.site = sites.items[0];
        hot.limit = limit_of_kernel(&advisor->analysis->limits, kernel);
        if (hot.site->language != LANGUAGE_TRITON && !strstr(hot.site->file, ".triton/"))
            advise_on_loops(advisor, hot);
    }
}
