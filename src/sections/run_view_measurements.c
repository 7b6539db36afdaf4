/* Scalars, tensor statistics and gradients. Rows in trouble come first, so a cut spares them. */
#include <math.h>

#include "sections/run_views.h"

#define STATES (RUN_NON_FINITE + 1)

static const char *real_text(struct arena *arena, double value)
{
    return isfinite(value) ? text_format(arena, "%.6g", value) : "-";
}

/* Recorders write 0 for a figure that is not finite, and for those of an empty tensor. */
static const char *figure_text(struct arena *arena, const struct packet_stats *stats, double value)
{
    return real_text(arena, value == 0 && (stats->non_finite || !stats->elements) ? NAN : value);
}

static bool is_scalar(const struct packet_stats *stats)
{
    return stats->shape.rank == 0 && stats->elements == 1;
}

static void add_stats_row(const struct run_view *view, const struct packet_stats *s)
{
    struct arena *arena = view->arena;
    const char *label = run_view_name(arena, s->label),
               *state = s->non_finite ? run_states[RUN_NON_FINITE] : "finite";

    if (is_scalar(s))
        PAGE_ROW(view->page, label, state, real_text(arena, s->non_finite ? NAN : s->mean),
                 run_view_node_cell(view, s->span_id));
    else
        PAGE_ROW(view->page, label, state, run_view_shape(arena, s->shape),
                 run_view_name(arena, s->dtype), figure_text(arena, s, s->mean),
                 figure_text(arena, s, s->rms), figure_text(arena, s, s->abs_max),
                 run_view_count(arena, s->elements), run_view_count(arena, s->non_finite),
                 run_view_node_cell(view, s->span_id));
}

static void add_stats(const struct run_view *view, bool of_scalars)
{
    static const struct column scalars[] = {{"Label", COLUMN_NAME},
                                            {"State", COLUMN_WORDS},
                                            {"Value", COLUMN_NUMBER},
                                            {"Recorded in", COLUMN_NAME}};
    static const struct column tensors[] = {
        {"Label", COLUMN_NAME},      {"State", COLUMN_WORDS},     {"Shape", COLUMN_WORDS},
        {"Type", COLUMN_NAME},       {"Mean", COLUMN_NUMBER},     {"RMS", COLUMN_NUMBER},
        {"Abs max", COLUMN_NUMBER},  {"Elements", COLUMN_NUMBER}, {"Non-finite", COLUMN_NUMBER},
        {"Recorded in", COLUMN_NAME}};
    const struct packet *packet = view->packet;
    uint32_t count = 0;

    for (uint32_t i = 0; i < packet->stats.count; i++)
        count += is_scalar(&packet->stats.items[i]) == of_scalars;
    page_add(view->page, BLOCK_HEADING, of_scalars ? "Scalars" : "Tensor statistics");
    if (count == 0) {
        page_add(view->page, BLOCK_NOTE, "None were recorded.");
        return;
    }
    run_view_warn(view);
    uint32_t left =
        of_scalars ? RUN_VIEW_TABLE(view, scalars, count) : RUN_VIEW_TABLE(view, tensors, count);
    for (int is_finite = 0; is_finite <= 1; is_finite++) {
        for (uint32_t i = 0; i < packet->stats.count && left; i++) {
            const struct packet_stats *stats = &packet->stats.items[i];

            if (is_scalar(stats) != of_scalars || (stats->non_finite == 0) != is_finite)
                continue;
            add_stats_row(view, stats);
            left--;
        }
    }
    run_view_rest(view, count, "the non-finite ones, then the earliest",
                  "query TRACE --kind tensor-stats --all");
}

/* The declared families, and which of them each gradient belongs to. */
struct families {
    struct strings names, members;
    uint32_t *of_member;
    uint64_t *sizes, (*states)[STATES];
};

static struct slice member_key(struct arena *arena, const char *root, const char *key)
{
    return slice_of(text_format(arena, "%zu:%s%s", strlen(root), root, key));
}

static uint32_t family_of(struct arena *arena, const struct families *families,
                          const struct packet_gradient *gradient)
{
    uint32_t member =
        families->members.count
            ? strings_find(&families->members, member_key(arena, gradient->root, gradient->key))
            : NONE;

    return member == NONE ? NONE : families->of_member[member];
}

static struct families count_families(const struct run_view *view,
                                      const struct run_gradient_contract *contract)
{
    const struct packet_graph *graph = view->packet->graph;
    struct arena *arena = view->arena;
    struct families all = {.of_member = arena_indexes(arena, contract->expected.count),
                           .sizes = NEW_ARRAY(arena, uint64_t, contract->families.count),
                           .states =
                               arena_alloc(arena, contract->families.count, sizeof *all.states)};

    for (uint32_t i = 0; i < contract->families.count; i++)
        strings_add(arena, &all.names, slice_of(contract->families.items[i].family));
    for (uint32_t i = 0; i < contract->expected.count; i++) {
        const struct run_expected_gradient *member = &contract->expected.items[i];
        uint32_t family = strings_find(&all.names, slice_of(member->family));

        all.of_member[strings_add(arena, &all.members,
                                  member_key(arena, member->root, member->key))] = family;
        if (family != NONE)
            all.sizes[family]++;
    }
    for (uint32_t i = 0; graph && i < graph->gradients.count; i++) {
        uint32_t family = family_of(arena, &all, &graph->gradients.items[i]);

        if (family != NONE)
            all.states[family][graph->gradients.items[i].state]++;
    }
    return all;
}

static void add_gradients(const struct run_view *view, const struct families *families)
{
    static const struct column columns[] = {{"Root", COLUMN_NAME},
                                            {"Key", COLUMN_NAME},
                                            {"State", COLUMN_WORDS},
                                            {"Norm", COLUMN_NUMBER},
                                            {"Family", COLUMN_NAME}};
    static const enum run_state order[] = {RUN_NON_FINITE, RUN_ZERO, RUN_MISSING, RUN_PRESENT};
    const struct packet_graph *graph = view->packet->graph;
    struct arena *arena = view->arena;
    uint64_t recorded = view->packet->health.coverage[COUNT_GRADIENTS];

    page_add(view->page, BLOCK_HEADING, "Gradients");
    if (!graph && recorded) {
        page_add(view->page, BLOCK_WARNING, "Unavailable: %s. Recorded but withheld: %s.",
                 run_view_distrust(view->packet), run_view_count(arena, recorded));
        page_link(view->page, (struct link){.label = "See why", .anchor = "overview-details"});
        return;
    }
    if (!graph || graph->gradients.count == 0) {
        page_add(view->page, BLOCK_NOTE, "None were recorded.");
        return;
    }
    uint32_t left = RUN_VIEW_TABLE(view, columns, graph->gradients.count);
    for (size_t pass = 0; pass < COUNT_OF(order); pass++) {
        for (uint32_t i = 0; i < graph->gradients.count && left; i++) {
            const struct packet_gradient *gradient = &graph->gradients.items[i];

            if (gradient->state != order[pass])
                continue;
            uint32_t family = family_of(arena, families, gradient);
            PAGE_ROW(
                view->page, run_view_name(arena, gradient->root),
                run_view_name(arena, gradient->key), run_states[gradient->state],
                real_text(arena, gradient->norm),
                run_view_name(arena, family == NONE ? NULL : families->names.items[family].at));
            left--;
        }
    }
    run_view_rest(view, graph->gradients.count, "non-finite, zero and missing ones first",
                  "query TRACE --kind gradients --all");
    run_view_qualify(view, RUN_CAN_GRADIENTS);
}

static void add_families(const struct run_view *view, const struct run_gradient_contract *contract,
                         const struct families *families)
{
    static const struct column columns[] = {{"Family", COLUMN_NAME},    {"Declared", COLUMN_WORDS},
                                            {"Members", COLUMN_NUMBER}, {"Present", COLUMN_NUMBER},
                                            {"Missing", COLUMN_NUMBER}, {"Zero", COLUMN_NUMBER},
                                            {"Rule", COLUMN_PROSE}};
    struct arena *arena = view->arena;

    page_add(view->page, BLOCK_HEADING, "Gradient families");
    if (!contract || contract->families.count == 0) {
        page_add(view->page, BLOCK_NOTE, "The capture declares none.");
        return;
    }
    for (uint32_t i = 0, n = RUN_VIEW_TABLE(view, columns, contract->families.count); i < n; i++) {
        const struct run_family *family = &contract->families.items[i];
        uint32_t id = strings_find(&families->names, slice_of(family->family));
        const char *seen[STATES];

        for (int state = 0; state < STATES; state++)
            seen[state] =
                view->packet->graph ? run_view_count(arena, families->states[id][state]) : "-";
        PAGE_ROW(view->page, run_view_name(arena, family->family),
                 run_expectations[family->expectation], run_view_count(arena, families->sizes[id]),
                 seen[RUN_PRESENT], seen[RUN_MISSING], seen[RUN_ZERO],
                 family->expectation == RUN_INACTIVE
                     ? "All are missing"
                     : text_format(arena, "%s least %s present",
                                   family->expectation == RUN_ACTIVE ? "At" : "None, or at",
                                   run_view_count(arena, family->min_present)));
    }
    run_view_rest(view, contract->families.count, "the first declared", "import TRACE");
}

void run_view_measurements(const struct run_view *view)
{
    const struct run_gradient_contract *contract =
        view->packet->provenance->contract.gradient_contract;
    struct families families = contract ? count_families(view, contract) : (struct families){0};

    add_stats(view, true);
    add_stats(view, false);
    add_gradients(view, &families);
    add_families(view, contract, &families);
}
