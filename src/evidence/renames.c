#include "evidence/renames.h"

#include "knowledge/symbol.h"

#define CUT_MARK "…"

struct entry {
    const struct side_kernel *kernel;
    const char *key; /* in the present round; NULL if it takes no part */
    unsigned side;
    bool is_paired;
};

struct matching {
    struct arena *arena;
    VEC(struct entry) entries;
    size_t cut_size; /* of the shortest name that was cut to fit a column; SIZE_MAX if none was */
    struct kernel_pairs pairs;
};

/* Which of the kernels that share a key are paired. */
enum rule {
    PAIR_SINGLE,   /* only if each side has one */
    PAIR_IN_ORDER, /* only if each side has as many */
    PAIR_ANY,
};

struct round {
    const char *(*key)(const struct matching *matching, const char *name);
    enum rule rule;
    enum match match;
};

static const char *whole_name(const struct matching *matching, const char *name)
{
    (void)matching;
    return name;
}

/* "triton_poi_fused_add_12", and "triton_poi_fused_add_12_0d1d2de" from older compilers. */
static const char *without_triton_suffix(const struct matching *matching, const char *name)
{
    struct slice stem = symbol_stem(name);
    const char *cut;

    if (!slice_starts(stem, "triton_"))
        return NULL;
    while ((cut = memrchr(stem.at, '_', stem.size)) && is_digit(cut[1]) &&
           cut + 1 + strspn(cut + 1, "0123456789cde") >= stem.at + stem.size)
        stem = slice_between(stem.at, cut);
    return text_copy(matching->arena, stem);
}

static const char *as_cut(const struct matching *matching, const char *name)
{
    return strlen(name) > matching->cut_size
               ? text_copy(matching->arena, (struct slice){name, matching->cut_size})
               : NULL;
}

/* A mangled name's template arguments are not read, so it cannot be told to be the same. */
static const char *without_spelling(const struct matching *matching, const char *name)
{
    return text_starts(name, "_Z") ? NULL : symbol_key(matching->arena, name);
}

static const char *without_templates(const struct matching *matching, const char *name)
{
    struct arena *arena = matching->arena;

    return symbol_is_anonymous(name)
               ? NULL
               : text_format(arena, "%s %s", text_copy(arena, symbol_stem(name)),
                             text_copy(arena, symbol_telling_argument(name)));
}

/* Names go by version, so that "_9" comes before "_10". */
static int compare_entries(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    int order = x->key && y->key ? strcmp(x->key, y->key) : COMPARE(!x->key, !y->key);

    if (order || x->side != y->side)
        return order ? order : COMPARE(x->side, y->side);
    order = strverscmp(x->kernel->name, y->kernel->name);
    return order ? order : COMPARE(x->kernel, y->kernel);
}

static void pair_group(struct matching *matching, const struct round *round, struct entry *group,
                       const uint32_t *counts)
{
    if ((round->rule != PAIR_ANY && counts[BEFORE] != counts[AFTER]) ||
        (round->rule == PAIR_SINGLE && counts[BEFORE] != 1))
        return;
    for (uint32_t i = 0; i < MIN(counts[BEFORE], counts[AFTER]); i++) {
        struct entry *before = &group[i], *after = &group[counts[BEFORE] + i];
        bool is_same = strcmp(before->kernel->name, after->kernel->name) == 0;

        before->is_paired = after->is_paired = true;
        *VEC_PUSH(matching->arena, &matching->pairs) = (struct kernel_pair){
            {before->kernel, after->kernel}, is_same ? MATCH_EXACT : round->match};
    }
}

static void play_round(struct matching *matching, const struct round *round)
{
    struct entry *entries = matching->entries.items;
    uint32_t count = matching->entries.count;

    for (uint32_t i = 0; i < count; i++)
        entries[i].key =
            entries[i].is_paired ? NULL : round->key(matching, entries[i].kernel->name);
    VEC_SORT(&matching->entries, compare_entries);
    for (uint32_t first = 0, end = 0; first < count && entries[first].key; first = end) {
        uint32_t counts[SIDES] = {0};

        while (end < count && entries[end].key && strcmp(entries[end].key, entries[first].key) == 0)
            counts[entries[end++].side]++;
        pair_group(matching, round, &entries[first], counts);
    }
}

struct kernel_pairs renames_match(struct arena *arena, const struct side *sides, enum scope scope)
{
    /* Triton's kernels are numbered in order, so one more early in the graph passes each later
     * name on to another kernel. That is why their order counts for more than their names. */
    static const struct round rounds[] = {
        {without_triton_suffix, PAIR_IN_ORDER, MATCH_TRITON},
        {whole_name, PAIR_ANY, MATCH_EXACT},
        {as_cut, PAIR_SINGLE, MATCH_SPELLING},
        {without_spelling, PAIR_SINGLE, MATCH_SPELLING},
        {without_templates, PAIR_SINGLE, MATCH_TEMPLATE},
    };
    struct matching matching = {.arena = arena, .cut_size = SIZE_MAX};

    for (unsigned side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < sides[side].kernels.count; i++) {
            const struct side_kernel *kernel = &sides[side].kernels.items[i];

            if (kernel->usage[scope].calls > 0)
                *VEC_PUSH(arena, &matching.entries) =
                    (struct entry){.kernel = kernel, .side = side};
            if (slice_ends(slice_of(kernel->name), CUT_MARK))
                matching.cut_size = MIN(matching.cut_size, strlen(kernel->name) - strlen(CUT_MARK));
        }
    }
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        play_round(&matching, &rounds[i]);
    for (uint32_t i = 0; i < matching.entries.count; i++) {
        const struct entry *entry = &matching.entries.items[i];
        struct kernel_pair pair = {.match = entry->side == BEFORE ? MATCH_REMOVED : MATCH_ADDED};

        pair.of[entry->side] = entry->kernel;
        if (!entry->is_paired)
            *VEC_PUSH(arena, &matching.pairs) = pair;
    }
    return matching.pairs;
}

const char *match_name(enum match match)
{
    static const char *const names[] = {
        [MATCH_EXACT] = "exact",          [MATCH_SPELLING] = "spelling",
        [MATCH_TRITON] = "triton_suffix", [MATCH_TEMPLATE] = "template_arguments",
        [MATCH_ADDED] = "added",          [MATCH_REMOVED] = "removed",
    };

    return names[match];
}
