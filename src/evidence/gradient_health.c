/* Gradient events, and the contract that says which there must be. */
#include <inttypes.h>
#include <math.h>

#include "base/sha256.h"
#include "base/utf8.h"
#include "evidence/derivation.h"

struct parameter_key {
    const char *root, *key; /* interned, so equal texts are equal pointers */
};

struct family_tally {
    const char *family;
    uint64_t members, recorded, states[RUN_NON_FINITE + 1];
};

struct manifest {
    const struct run_gradient_contract *contract;
    TABLE(struct parameter_key) keys;    /* in the order of `expected` */
    TABLE(struct family_tally) families; /* in the order of `families` */
};

static const char *label_of(const struct derivation *d, const char *root, const char *key)
{
    return derived_quote(d, text_format(d->scratch, "%s/%s", root, key));
}

static struct parameter_key key_of(const struct run_trace *run, uint32_t event)
{
    const struct run_gradient *gradient = &run->gradients.items[event];

    return (struct parameter_key){run_text(run, gradient->root), run_text(run, gradient->key)};
}

static bool norm_fits(const struct run_gradient *gradient)
{
    return gradient->state == RUN_PRESENT ? gradient->norm > 0
           : gradient->state == RUN_ZERO  ? gradient->norm == 0 && !signbit(gradient->norm)
                                          : isnan(gradient->norm);
}

static void check_events(struct derivation *d)
{
    const struct run_trace *run = d->run;
    bool *is_taken = NEW_ARRAY(d->scratch, bool, run->gradients.count ? run->texts.count : 0);

    for (uint32_t i = 0; i < run->gradients.count; i++) {
        const struct run_gradient *gradient = &run->gradients.items[i];
        struct parameter_key key = key_of(run, i);
        const char *id = run_text(run, gradient->event_id);

        if (run_is_blank(id))
            health_add(d, true, "empty_gradient_event_id", "gradient %s has a blank event_id",
                       label_of(d, key.root, key.key));
        if (run_is_blank(key.root) || run_is_blank(key.key))
            health_add(d, true, "empty_gradient_parameter_key",
                       "gradient event %s has a blank root or key", derived_quote(d, id));
        if (is_taken[gradient->event_id])
            health_add(d, true, "duplicate_gradient_event_id",
                       "the gradient event_id %s is used again", derived_quote(d, id));
        is_taken[gradient->event_id] = true;
        if (!norm_fits(gradient))
            health_add(d, true, "gradient_state_norm_inconsistent",
                       "gradient %s is %s, which needs %s", label_of(d, key.root, key.key),
                       run_states[gradient->state],
                       gradient->state == RUN_PRESENT ? "a norm above 0"
                       : gradient->state == RUN_ZERO  ? "the norm 0.0"
                                                      : "the norm left out");
    }
}

static void hash_text(struct sha256 *hash, const char *text, struct buffer *plain)
{
    char length[8];

    plain->size = 0;
    for (const char *zero; (zero = strstr(text, TEXT_NUL)); text = zero + strlen(TEXT_NUL)) {
        buffer_add(plain, slice_between(text, zero));
        buffer_add(plain, SLICE("\0"));
    }
    buffer_put(plain, text);
    for (size_t i = 0; i < sizeof length; i++)
        length[i] = (char)((uint64_t)plain->size >> 8 * i);
    sha256_add(hash, (struct slice){length, sizeof length});
    sha256_add(hash, (struct slice){buffer_text(plain), plain->size});
}

static const char *digest_of(struct arena *arena, const struct run_gradient_contract *contract)
{
    struct sha256 *hash = sha256_new(arena);
    struct buffer plain = {.arena = arena};

    sha256_add(hash, SLICE("candle-graph/gradient-manifest/1\0"));
    for (uint32_t i = 0; i < contract->expected.count; i++) {
        hash_text(hash, contract->expected.items[i].root, &plain);
        hash_text(hash, contract->expected.items[i].key, &plain);
        hash_text(hash, contract->expected.items[i].family, &plain);
    }
    return text_format(arena, "sha256:%s", sha256_finish(hash));
}

static struct family_tally *tally_of(const struct manifest *m, const char *family)
{
    uint32_t index = TABLE_FIND(&m->families, &family, sizeof family);

    return index == NONE ? NULL : &m->families.items[index];
}

/* Indexes the contract. Returns what is wrong with it, or NULL. */
static const char *index_contract(struct derivation *d, struct manifest *m)
{
    const struct run_gradient_contract *contract = m->contract;
    const char *digest = digest_of(d->scratch, contract);

    if (contract->expected.count == 0 || contract->families.count == 0)
        return "it needs both parameters and families";
    if (strcmp(digest, contract->manifest_sha256) != 0)
        return text_format(d->scratch, "manifest_sha256 should be %s", digest);
    for (uint32_t i = 0; i < contract->families.count; i++) {
        struct family_tally tally = {.family = contract->families.items[i].family};

        if (run_is_blank(tally.family) ||
            TABLE_ADD(d->scratch, &m->families, &tally, sizeof tally.family) != i)
            return text_format(d->scratch, "family %s is blank or listed twice",
                               derived_quote(d, tally.family));
    }
    for (uint32_t i = 0; i < contract->expected.count; i++) {
        const struct run_expected_gradient *entry = &contract->expected.items[i];
        struct parameter_key key = {entry->root, entry->key};
        struct family_tally *tally = tally_of(m, entry->family);

        if (run_is_blank(key.root) || run_is_blank(key.key) || !tally ||
            TABLE_INTERN(d->scratch, &m->keys, &key) != i)
            return text_format(d->scratch, "parameter %s %s", label_of(d, key.root, key.key),
                               tally ? "has a blank name or is listed twice"
                                     : "is in no listed family");
        tally->members++;
    }
    for (uint32_t i = 0; i < contract->families.count; i++) {
        const struct run_family *rule = &contract->families.items[i];
        uint64_t members = tally_of(m, rule->family)->members;

        if (members == 0 || rule->min_present > members ||
            (rule->min_present == 0) != (rule->expectation == RUN_INACTIVE))
            return text_format(d->scratch, "family %s has %s", derived_quote(d, rule->family),
                               members ? "a min_present that is out of range" : "no member");
    }
    return NULL;
}

/* Returns the first event of each expected parameter, or NONE. */
static const uint32_t *match_events(struct derivation *d, const struct manifest *m)
{
    const struct run_trace *run = d->run;
    uint32_t count = run->gradients.count, *first = arena_indexes(d->scratch, m->keys.count);
    struct keyed *order = NEW_ARRAY(d->scratch, struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){run->gradients.items[i].key, i};
    run_sort_by_text(d->scratch, run->texts.items, order, count);
    for (uint32_t i = 0; i < count; i++)
        order[i].key = run->gradients.items[order[i].row].root;
    run_sort_by_text(d->scratch, run->texts.items, order, count);
    for (uint32_t i = 0, end; i < count; i = end) {
        struct parameter_key key = key_of(run, order[i].row);
        uint32_t entry = TABLE_FIND(&m->keys, &key, sizeof key);

        for (end = i + 1; end < count && order[end].key == order[i].key &&
                          key_of(run, order[end].row).key == key.key;)
            end++;
        if (end - i > 1)
            health_add(d, true, "gradient_manifest_duplicate_key",
                       "gradient %s is recorded %" PRIu32 " times", label_of(d, key.root, key.key),
                       end - i);
        if (entry == NONE)
            health_add(d, true, "gradient_manifest_undeclared_key",
                       "gradient %s is not in the contract", label_of(d, key.root, key.key));
        else
            first[entry] = order[i].row;
    }
    return first;
}

static void check_family(struct derivation *d, const struct run_family *rule,
                         const struct family_tally *tally)
{
    const char *name = derived_quote(d, rule->family);
    uint64_t present = tally->states[RUN_PRESENT];
    bool is_short = present < rule->min_present &&
                    (d->packet->health.is_complete || tally->recorded == tally->members);

    if (tally->states[RUN_NON_FINITE])
        health_add(d, true, "gradient_family_non_finite",
                   "in family %s, gradients are not finite: %" PRIu64, name,
                   tally->states[RUN_NON_FINITE]);
    if (rule->expectation == RUN_INACTIVE && tally->states[RUN_MISSING] < tally->recorded)
        health_add(d, true, "gradient_inactive_family_leakage",
                   "the inactive family %s received gradients: %" PRIu64, name,
                   tally->recorded - tally->states[RUN_MISSING]);
    if (is_short && (rule->expectation == RUN_ACTIVE || present > 0))
        health_add(d, true,
                   rule->expectation == RUN_ACTIVE ? "gradient_active_family_below_minimum"
                                                   : "gradient_conditional_family_below_minimum",
                   "family %s has %" PRIu64 " present, and needs %" PRIu64, name, present,
                   rule->min_present);
}

static void check_manifest(struct derivation *d, const struct manifest *m)
{
    const uint32_t *first = match_events(d, m);

    for (uint32_t i = 0; i < m->contract->expected.count; i++) {
        const struct run_expected_gradient *entry = &m->contract->expected.items[i];
        struct family_tally *tally = tally_of(m, entry->family);

        if (first[i] == NONE) {
            health_add(d, d->packet->health.is_complete, "gradient_manifest_missing_key",
                       "gradient %s is in the contract, but was not recorded",
                       label_of(d, entry->root, entry->key));
        } else if (tally) {
            tally->recorded++;
            tally->states[d->run->gradients.items[first[i]].state]++;
        }
    }
    for (uint32_t i = 0; m->families.items && i < m->families.count; i++)
        check_family(d, &m->contract->families.items[i], &m->families.items[i]);
}

void health_check_gradients(struct derivation *d)
{
    const struct packet_health *health = &d->packet->health;
    const struct run_contract *contract = &d->run->provenance.contract;
    struct manifest manifest = {.contract = contract->gradient_contract};
    uint32_t issues = health->issues.count, errors = health->error_count;
    bool is_promised = contract->gradients == RUN_COVERS_ALL;

    check_events(d);
    const char *fault = manifest.contract && is_promised ? index_contract(d, &manifest) : NULL;
    if (is_promised && !manifest.contract)
        health_add(d, true, "gradient_contract_missing",
                   "gradients are declared complete, but there is no gradient_contract");
    else if (!is_promised && manifest.contract)
        health_add(d, true, "gradient_contract_without_complete_coverage",
                   "there is a gradient_contract, but gradients are not declared complete");
    else if (fault)
        health_add(d, true, "gradient_contract_invalid", "in the gradient contract, %s", fault);
    else if (manifest.contract)
        check_manifest(d, &manifest);
    d->has_gradient_error = health->error_count > errors;
    d->has_gradient_warning = health->issues.count - issues > health->error_count - errors;
}
