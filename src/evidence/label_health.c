/* The span names that a capture contract requires, and their division into GPU and CPU ones. */
#include <inttypes.h>

#include "evidence/derivation.h"

enum { IN_REQUIRED = 1, IN_GPU = 2, IN_CPU = 4 };

struct label_check {
    struct derivation *d;
    uint8_t *lists; /* by text */
    bool is_error;
};

static uint32_t id_of(const struct label_check *c, const char *label)
{
    return strings_find(&c->d->run->texts, slice_of(label));
}

static void refuse(const struct label_check *c, const char *code, const char *label,
                   const char *fault)
{
    health_add(c->d, c->is_error, code, "the semantic label %s %s", derived_quote(c->d, label),
               fault);
}

static void check_required(const struct label_check *c, struct run_labels labels)
{
    struct derivation *d = c->d;
    uint32_t *spans = NEW_ARRAY(d->scratch, uint32_t, d->run->texts.count);

    for (uint32_t i = 0; i < d->run->spans.count; i++)
        spans[d->run->spans.items[i].name]++;
    for (uint32_t i = 0; i < labels.count; i++) {
        const char *label = labels.items[i];
        uint32_t id = id_of(c, label);

        if (run_is_blank(label))
            refuse(c, "empty_required_semantic_label", label, "is required, but blank");
        if (c->lists[id])
            refuse(c, "duplicate_required_semantic_label", label, "is required twice");
        if (spans[id] != 1)
            refuse(c, "required_semantic_label_cardinality", label,
                   text_format(d->scratch, "must name one span, and names %" PRIu32, spans[id]));
        d->has_label_fault |= c->lists[id] || spans[id] != 1;
        c->lists[id] = IN_REQUIRED;
    }
}

/* Returns whether all of them are required. */
static bool check_class(const struct label_check *c, struct run_labels labels, uint8_t list)
{
    bool are_required = true;

    for (uint32_t i = 0; i < labels.count; i++) {
        const char *label = labels.items[i];
        uint8_t *lists = &c->lists[id_of(c, label)];

        if (run_is_blank(label))
            refuse(c, "empty_semantic_label_classification", label, "is classified, but blank");
        if (*lists & list)
            refuse(c, "duplicate_semantic_label_classification", label, "is twice in one list");
        if (!(*lists & IN_REQUIRED))
            refuse(c, "unrequired_semantic_label_classification", label,
                   "is classified, but not required");
        if (*lists & (IN_GPU | IN_CPU))
            refuse(c, "overlapping_semantic_label_classification", label, "is classified again");
        are_required &= *lists & IN_REQUIRED;
        *lists |= list;
    }
    return are_required;
}

void health_check_labels(struct derivation *d)
{
    const struct run_contract *contract = &d->run->provenance.contract;
    struct label_check c = {d, NEW_ARRAY(d->scratch, uint8_t, d->run->texts.count),
                            d->packet->health.is_complete};

    if (contract->required_labels.count)
        check_required(&c, contract->required_labels);
    if (contract->gpu_expected_labels.count == 0 && contract->cpu_only_labels.count == 0)
        return;
    bool is_partition = check_class(&c, contract->gpu_expected_labels, IN_GPU);
    is_partition &= check_class(&c, contract->cpu_only_labels, IN_CPU);
    for (uint32_t i = 0; i < contract->required_labels.count; i++)
        is_partition &= c.lists[id_of(&c, contract->required_labels.items[i])] != IN_REQUIRED;
    if (!is_partition)
        health_add(d, c.is_error, "incomplete_semantic_label_partition",
                   "the GPU-expected and CPU-only labels together are not the required ones");
}
