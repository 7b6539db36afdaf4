/* The most that each span's subtree has live at once, and what it leaves behind.
 *
 * Sweeping every subtree would be quadratic in a deep tree. So the tree is cut into chains, each
 * following the child with the most storages. A chain is climbed once, adding storages to a tree of
 * running sums, and a storage is met by no more chains than the logarithm of their number. */
#include "evidence/derivation.h"

__extension__ typedef __int128 wide_change;

/* Of a stretch of changes: their sum, and the highest that it gets on the way. */
struct stretch {
    wide_change sum, peak;
};

struct peaks {
    struct derivation *d;
    /* By span. A subtree's storages lie together in `placed`, those of the chain's child first. */
    uint32_t *first, *size, *heavy_child;
    uint32_t *placed;
    /* For the chain in hand, whose n storages have the frees 0 to n-1 and the allocs n to 2n-1. */
    struct keyed *changes;
    uint32_t *leaf_of;
    struct stretch *tree;
    size_t leaves;
};

static const struct run_memory *alloc_of(const struct derivation *d, uint32_t storage)
{
    return &d->run->memory.items[d->storages.items[storage].alloc];
}

/* NONE if it is freed in the instant of its allocation, and so is never live. */
static uint32_t span_of(const struct derivation *d, uint32_t storage)
{
    uint32_t freed = d->storages.items[storage].free;
    const struct run_memory *alloc = alloc_of(d, storage);

    return freed != NONE && d->run->memory.items[freed].timestamp_ns == alloc->timestamp_ns
               ? NONE
               : run_find_span(d->run, alloc->span_id);
}

static void place_storages(struct peaks *p, struct arena *arena)
{
    const struct derivation *d = p->d;
    uint32_t *next = NEW_ARRAY(arena, uint32_t, d->run->spans.count);

    for (uint32_t i = 0; i < d->storages.count; i++)
        if (span_of(d, i) != NONE)
            p->size[span_of(d, i)]++;
    for (uint32_t i = d->descent_count - 1; i > 0; i--) {
        uint32_t span = d->descent[i], *heavy = &p->heavy_child[d->parent[span]];

        p->size[d->parent[span]] += p->size[span];
        if (*heavy == NONE || p->size[span] > p->size[*heavy])
            *heavy = span;
    }
    for (uint32_t i = 0; i < d->descent_count; i++) {
        uint32_t span = d->descent[i], parent = d->parent[span], heavy = p->heavy_child[span];

        if (parent != NONE && p->heavy_child[parent] == span) {
            p->first[span] = p->first[parent];
        } else if (parent != NONE) {
            p->first[span] = next[parent];
            next[parent] += p->size[span];
        }
        next[span] = p->first[span] + (heavy == NONE ? 0 : p->size[heavy]);
    }
    for (uint32_t i = 0; i < d->storages.count; i++)
        if (span_of(d, i) != NONE)
            p->placed[next[span_of(d, i)]++] = i;
}

static struct stretch join(struct stretch a, struct stretch b)
{
    return (struct stretch){a.sum + b.sum, MAX(a.peak, a.sum + b.peak)};
}

static void set_change(struct peaks *p, uint32_t change, wide_change bytes)
{
    size_t at = p->leaves + p->leaf_of[change];

    p->tree[at] = (struct stretch){bytes, MAX(bytes, 0)};
    for (at /= 2; at > 0; at /= 2)
        p->tree[at] = join(p->tree[2 * at], p->tree[2 * at + 1]);
}

/* Orders the changes by time. In one instant the frees come first, so no false peak arises. */
static void order_changes(struct peaks *p, const uint32_t *storages, uint32_t count)
{
    const struct derivation *d = p->d;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t freed = d->storages.items[storages[i]].free;

        p->changes[i] = (struct keyed){
            freed == NONE ? UINT64_MAX : d->run->memory.items[freed].timestamp_ns, i};
        p->changes[count + i] = (struct keyed){alloc_of(d, storages[i])->timestamp_ns, count + i};
    }
    p->leaves = 2 * (size_t)count;
    keyed_sort(d->scratch, p->changes, p->leaves);
    for (uint32_t i = 0; i < p->leaves; i++)
        p->leaf_of[p->changes[i].row] = i;
    memset(p->tree, 0, 2 * p->leaves * sizeof *p->tree);
}

/* All that happens before `end_ns`, and the frees of that instant. */
static struct stretch stretch_until(const struct peaks *p, uint64_t end_ns)
{
    struct stretch left = {0}, right = {0};
    size_t low = 0, high = p->leaves;

    while (low < high) {
        size_t middle = (low + high) / 2;
        struct keyed change = p->changes[middle];

        if (change.key < end_ns || (change.key == end_ns && change.row < p->leaves / 2))
            low = middle + 1;
        else
            high = middle;
    }
    for (high = p->leaves + low, low = p->leaves; low < high; low /= 2, high /= 2) {
        if (low & 1)
            left = join(left, p->tree[low++]);
        if (high & 1)
            right = join(p->tree[--high], right);
    }
    return join(left, right);
}

/* From `bottom` up to `top`, which are on one chain. */
static void climb(struct peaks *p, uint32_t bottom, uint32_t top, struct span_cost *costs)
{
    const struct derivation *d = p->d;
    const uint32_t *storages = p->placed + p->first[top];
    uint32_t count = p->size[top], added = 0;

    order_changes(p, storages, count);
    for (uint32_t span = bottom; span != d->parent[top]; span = d->parent[span]) {
        for (; added < p->size[span]; added++) {
            wide_change bytes = alloc_of(d, storages[added])->bytes;

            set_change(p, count + added, bytes);
            if (d->storages.items[storages[added]].free != NONE)
                set_change(p, added, -bytes);
        }
        struct stretch life = stretch_until(p, run_span_end(&d->run->spans.items[span]));
        costs[span].peak_live_bytes = wide_saturated((wide_count)life.peak);
        costs[span].residual_bytes = wide_saturated((wide_count)life.sum);
    }
}

void derive_span_peaks(struct derivation *d, const bool *wanted, struct span_cost *costs)
{
    struct arena *arena = arena_child(d->scratch);
    size_t spans = d->run->spans.count, changes = 2 * (size_t)d->storages.count;
    struct peaks p = {
        .d = d,
        .first = NEW_ARRAY(arena, uint32_t, spans),
        .size = NEW_ARRAY(arena, uint32_t, spans),
        .heavy_child = arena_indexes(arena, spans),
        .placed = NEW_ARRAY(arena, uint32_t, d->storages.count),
        .changes = NEW_ARRAY(arena, struct keyed, changes),
        .leaf_of = NEW_ARRAY(arena, uint32_t, changes),
        .tree = NEW_ARRAY(arena, struct stretch, 2 * changes),
    };

    place_storages(&p, arena);
    for (uint32_t head = 0; head < spans; head++) {
        uint32_t top = NONE, bottom = NONE;

        if (d->parent[head] != NONE && p.heavy_child[d->parent[head]] == head)
            continue;
        for (uint32_t span = head; span != NONE && p.size[span]; span = p.heavy_child[span]) {
            if (!wanted || wanted[span]) {
                top = top == NONE ? span : top;
                bottom = span;
            }
        }
        if (top != NONE)
            climb(&p, bottom, top, costs);
    }
    arena_free(arena);
}
