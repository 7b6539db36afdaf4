#include "sections/fusion.h"

#include <inttypes.h>

#include "knowledge/symbol.h"

#define PAIRS_SHOWN 5

/* Of the pair alone, if the gap between its kernels went and they took as long as before. */
static double speedup_of(const struct fusion *fusion, int64_t saved_ns)
{
    return 1 + (double)saved_ns / (double)MAX(fusion->kernels_ns + fusion->gaps_ns - saved_ns, 1);
}

static int compare_speedups(const void *a, const void *b)
{
    const struct fusion *x = *(const struct fusion *const *)a,
                        *y = *(const struct fusion *const *)b;
    int order = COMPARE(speedup_of(y, y->gaps_ns), speedup_of(x, x->gaps_ns));

    return order ? order : COMPARE(x, y);
}

void fusion_write_json(struct arena *arena, const struct fusion_table *table, uint32_t most,
                       const char *key, struct json_writer *w)
{
    uint32_t count = MIN(table->count, most);
    const struct fusion **order = NEW_ARRAY(arena, const struct fusion *, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = &table->items[i];
    vec_sort(order, count, sizeof(const struct fusion *), compare_speedups);
    jw_array(w, key);
    for (uint32_t i = 0; i < count; i++) {
        const struct fusion *fusion = order[i];
        const char *both = text_format(arena, "%s\n%s", fusion->first, fusion->second);
        int64_t gap_ns = fusion->gaps_ns / fusion->count;

        jw_object(w, NULL);
        jw_texts(w, "pair", (const char *const[]){fusion->first, fusion->second}, 2);
        jw_text(w, "signature",
                text_format(arena, "%012" PRIx64, hash_bytes(both, strlen(both)) >> 16));
        jw_int(w, "gap_ns", gap_ns);
        jw_rounded(w, "est_speedup_lo", speedup_of(fusion, fusion->least_gap_ns * fusion->count),
                   4);
        jw_rounded(w, "est_speedup_hi", speedup_of(fusion, fusion->gaps_ns), 4);
        jw_rounded(w, "confidence", 0.8 - 0.2 * percent(gap_ns, table->most_gap_ns) / 100, 2);
        jw_int(w, "count", fusion->count);
        jw_int(w, "kernel_time_ns", fusion->kernels_ns);
        jw_int(w, "max_saved_ns", fusion->gaps_ns);
        jw_end(w);
    }
    jw_end(w);
}

void fusion_add_blocks(const struct report *report, const struct fusion_table *table, uint32_t most,
                       struct page *page)
{
    static const struct column columns[] = {{"Gaps", COLUMN_NUMBER},
                                            {"Of span", COLUMN_NUMBER},
                                            {"Pairs", COLUMN_NUMBER},
                                            {"First", COLUMN_NAME},
                                            {"Then", COLUMN_NAME}};
    struct arena *arena = report->arena;
    const char *limit = units_time(arena, table->most_gap_ns);

    if (notes_no_timeline(report, page))
        return;
    if (table->count == 0) {
        page_add(page, BLOCK_NOTE,
                 "No two kernels under 10 µs follow each other on a stream within %s.", limit);
        return;
    }
    page_table(page, columns, COUNT_OF(columns));
    for (uint32_t i = 0; i < MIN(table->count, most); i++) {
        const struct fusion *fusion = &table->items[i];

        PAGE_ROW(
            page, units_time(arena, fusion->gaps_ns),
            units_percent(arena, percent(fusion->gaps_ns, report->analysis->devices.sum.total_ns)),
            units_count(arena, fusion->count),
            page_kernel_cell(page, symbol_short(arena, fusion->first), fusion->first),
            page_kernel_cell(page, symbol_short(arena, fusion->second), fusion->second));
    }
    page_add(
        page, BLOCK_NOTE,
        "Kernels under 10 µs, within %s of each other on a stream. Fusing a pair saves its gap; "
        "the trace cannot tell whether their data allows it, or what traffic it would save.",
        limit);
}

static void write_json(const struct report *report, struct json_writer *w)
{
    const struct fusion_table *table = &report->analysis->fusions;

    fusion_write_json(report->arena, table, MIN(kernels_shown(report, table->count), MOST_LISTED),
                      "fusion_candidates", w);
}

static void add_blocks(const struct report *report, struct page *page)
{
    const struct fusion_table *table = &report->analysis->fusions;

    fusion_add_blocks(report, table,
                      report->is_verbose ? kernels_shown(report, table->count) : PAIRS_SHOWN, page);
}

const struct section section_fusion = {.title = "Fusion candidates",
                                       .keys = "fusion_candidates",
                                       .json = write_json,
                                       .blocks = add_blocks};
