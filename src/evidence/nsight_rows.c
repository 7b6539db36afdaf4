#include "evidence/nsight_rows.h"

#include "base/units.h"
#include "evidence/nsight_join.h"

uint32_t *nsight_rows_count(struct nsight_rows *rows, enum nsight_report report)
{
    if (report < NSIGHT_SUMMARIES)
        return &rows->sums[report].count;
    return report == NSIGHT_RANGES ? &rows->ranges.count : &rows->operations.count;
}

static int by_total(const void *left, const void *right)
{
    const struct nsight_sum *a = left, *b = right;

    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                      : COMPARE(a->position, b->position);
}

static int by_start(const void *left, const void *right)
{
    const struct nsight_event *a = left, *b = right;

    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->position, b->position);
}

static int by_start_and_name(const void *left, const void *right)
{
    const struct nsight_event *a = left, *b = right;
    int order = a->start_ns == b->start_ns ? strcmp(a->name, b->name) : 0;

    return order ? order : by_start(a, b);
}

/* Nearly every file is in order already. */
static void sort_by_start(struct nsight_events *events, uint32_t first)
{
    for (uint32_t i = first + 1; i < events->count; i++)
        if (events->items[i].start_ns < events->items[i - 1].start_ns) {
            vec_sort(events->items + first, events->count - first, sizeof *events->items, by_start);
            return;
        }
}

void nsight_rows_end_file(struct arena *arena, struct nsight *gpu, struct nsight_rows *rows,
                          struct nsight_artifact file, uint32_t first)
{
    enum nsight_report report = nsight_report_of(file.path);
    uint32_t total = *nsight_rows_count(rows, report) - first;
    uint32_t most = report < NSIGHT_SUMMARIES ? NSIGHT_SUMMARY_ROWS : NSIGHT_TIMELINE_ROWS;

    if (report < NSIGHT_SUMMARIES && total > 0) {
        struct nsight_sums *sums = &rows->sums[report];

        vec_sort(sums->items + first, total, sizeof *sums->items, by_total);
        sums->count = first + MIN(total, most);
    } else if (report == NSIGHT_RANGES) {
        sort_by_start(&rows->ranges, first);
    }
    gpu->covers[report] = true;
    *VEC_PUSH(arena, &gpu->source_csv) = file;
    *VEC_PUSH(arena, &gpu->limits) =
        (struct nsight_limit){file.path, total, MIN(total, most), total > most};
}

static const char *keep_text(struct arena *arena, const char *text)
{
    return text ? text_copy(arena, slice_of(text)) : NULL;
}

static void keep_sums(struct arena *arena, struct nsight_sums *kept, struct nsight_sums sums)
{
    for (uint32_t i = 0; i < sums.count; i++) {
        struct nsight_sum sum = sums.items[i];

        sum.name = keep_text(arena, sum.name);
        sum.category = keep_text(arena, sum.category);
        *VEC_PUSH(arena, kept) = sum;
    }
}

static void keep_earliest(struct arena *arena, struct nsight_events *kept,
                          struct nsight_events *events)
{
    uint32_t count = MIN(events->count, NSIGHT_TIMELINE_ROWS), tied = count;

    sort_by_start(events, 0);
    while (tied < events->count && events->items[tied].start_ns == events->items[tied - 1].start_ns)
        tied++;
    vec_sort(events->items, tied, sizeof *events->items, by_start_and_name);
    for (uint32_t i = 0; i < count; i++) {
        struct nsight_event event = events->items[i];

        event.name = keep_text(arena, event.name);
        for (unsigned key = 0; key < NSIGHT_KEYS; key++)
            event.keys[key] = keep_text(arena, event.keys[key]);
        *VEC_PUSH(arena, kept) = event;
    }
}

static int by_label(const void *a, const void *b)
{
    return strcmp(((const struct nsight_duplicate *)a)->label,
                  ((const struct nsight_duplicate *)b)->label);
}

/* Also makes each range's name the ledger's copy, which outlives the rows. */
static void fill_ledger(struct arena *arena, struct nsight_ledger *ledger, struct nsight_rows *rows)
{
    struct seen {
        const char *name; /* the key */
        struct nsight_duplicate kept;
    };
    TABLE(struct seen) names = {0};
    VEC(struct nsight_duplicate) labels = {0};

    for (uint32_t i = 0; i < rows->ranges.count; i++) {
        struct nsight_event *range = &rows->ranges.items[i];
        struct seen seen = {.name = range->name};
        uint32_t at = TABLE_ADD(rows->arena, &names, &seen, sizeof seen.name);

        if (names.items[at].kept.occurrences++ == 0)
            names.items[at].kept.label = keep_text(arena, range->name);
        range->name = names.items[at].kept.label;
    }
    for (uint32_t i = 0; i < names.count; i++)
        *VEC_PUSH(rows->arena, &labels) = names.items[i].kept;
    VEC_SORT(&labels, by_label);
    for (uint32_t i = 0; i < labels.count; i++) {
        const char *label = labels.items[i].label;
        bool is_expected = nsight_texts_have(ledger->expected, label);
        bool is_cpu_only = nsight_texts_have(ledger->cpu_only, label);

        *VEC_PUSH(arena, &ledger->observed) = label;
        if (is_expected)
            *VEC_PUSH(arena, &ledger->matched) = label;
        if (is_cpu_only)
            *VEC_PUSH(arena, &ledger->unexpected_cpu_only) = label;
        if (!is_expected && !is_cpu_only)
            *VEC_PUSH(arena, &ledger->unexpected_observed) = label;
        if (labels.items[i].occurrences > 1)
            *VEC_PUSH(arena, &ledger->duplicates) = labels.items[i];
    }
    for (uint32_t i = 0; i < ledger->expected.count; i++)
        if (!nsight_texts_have(ledger->observed, ledger->expected.items[i]))
            *VEC_PUSH(arena, &ledger->missing_expected) = ledger->expected.items[i];
}

/* How the expected ranges' own counts of GPU operations fared. */
struct count_checks {
    uint32_t confirmed, contradicted, empty;
};

static struct count_checks attribute(struct arena *arena, struct nsight *gpu,
                                     const struct nsight_rows *rows)
{
    const struct nsight_joined *joined = nsight_join(rows->arena, rows->ranges, rows->operations);
    struct count_checks checks = {0};

    for (uint32_t i = 0; i < rows->ranges.count; i++) {
        const struct nsight_event *range = &rows->ranges.items[i];
        unsigned keys = nsight_join_keys(range);
        bool agrees = range->gpu_operations == joined[i].count;

        if (!range->has_gpu_operations)
            continue;
        if (keys && agrees)
            *VEC_PUSH(arena, &gpu->phases) = (struct nsight_phase){
                range->name,       range->projected_start_ns, range->projected_duration_ns,
                joined[i].busy_ns, joined[i].count,           keys};
        if (!nsight_texts_have(gpu->correlation.ledger.expected, range->name))
            continue;
        if (range->gpu_operations == 0)
            checks.empty++;
        else if (keys && rows->operations.count > 0)
            ++*(agrees ? &checks.confirmed : &checks.contradicted);
    }
    return checks;
}

/* Recent versions of nsys write "domain:name", even for the domain that has no name. */
static void explain_domains(struct buffer *text, const struct nsight_ledger *ledger)
{
    for (uint32_t i = 0; i < ledger->unexpected_observed.count; i++) {
        const char *name = ledger->unexpected_observed.items[i], *colon = strchr(name, ':');

        if (colon && nsight_texts_have(ledger->missing_expected, colon + 1)) {
            buffer_format(text, "; names must be equal, and nsys put the NVTX domain before \"%s\"",
                          text_shorten(text->arena, colon + 1, 80));
            return;
        }
    }
}

static void judge(struct arena *arena, struct nsight_correlation *correlation,
                  struct count_checks checks)
{
    const struct nsight_ledger *ledger = &correlation->ledger;
    const struct {
        uint32_t count;
        const char *noun, *fault;
    } faults[] = {
        {ledger->missing_expected.count, "expected label", "with no range"},
        {ledger->unexpected_observed.count, "label", "outside the contract"},
        {ledger->unexpected_cpu_only.count, "CPU-only label", "on the GPU"},
        {ledger->duplicates.count, "label", "on several ranges"},
        {checks.empty, "expected range", "with no GPU operation"},
        {checks.contradicted, "expected range", "whose operation count the GPU trace contradicts"},
    };
    struct buffer text = {.arena = arena};

    if (ledger->expected.count == 0)
        buffer_put(&text, "; the capture contract expects no label on the GPU");
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        if (faults[i].count > 0)
            buffer_format(&text, "; %s %s", units_counted(arena, faults[i].count, faults[i].noun),
                          faults[i].fault);
    explain_domains(&text, ledger);
    correlation->is_complete = text.size == 0;
    correlation->reason =
        correlation->is_complete
            ? text_format(arena,
                          "each expected label names one NVTX range, and there is no other; the "
                          "GPU trace confirms the operation count of %u of %s",
                          checks.confirmed, units_counted(arena, ledger->expected.count, "range"))
            : text_format(arena, "the NVTX ranges do not match the run:%s", buffer_text(&text) + 1);
}

void nsight_rows_finish(struct arena *arena, struct nsight *gpu, struct nsight_rows *rows,
                        const struct nsight_labels *labels)
{
    struct nsight_correlation *correlation = &gpu->correlation;

    correlation->ledger.expected = nsight_texts_set(arena, nsight_expected_labels(labels));
    correlation->ledger.cpu_only = nsight_texts_set(arena, labels->cpu_only);
    fill_ledger(arena, &correlation->ledger, rows);
    sort_by_start(&rows->operations, 0);
    correlation->has_ranges = rows->ranges.count > 0;
    if (correlation->has_ranges)
        judge(arena, correlation, attribute(arena, gpu, rows));

    for (unsigned report = 0; report < NSIGHT_SUMMARIES; report++)
        keep_sums(arena, &gpu->sums[report], rows->sums[report]);
    keep_earliest(arena, &gpu->ranges, &rows->ranges);
    keep_earliest(arena, &gpu->operations, &rows->operations);
    for (unsigned report = 0; report < NSIGHT_REPORTS; report++)
        if (*nsight_rows_count(rows, report) > 0) {
            gpu->status = NSIGHT_AVAILABLE;
            gpu->reason = NULL;
        }
}
