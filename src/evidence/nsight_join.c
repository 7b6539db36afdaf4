#include "evidence/nsight_join.h"

#include "base/groups.h"
#include "base/table.h"

/* The values of some of an event's keys; the others are NULL. */
struct lane_key {
    const char *values[NSIGHT_KEYS];
};

/* The operations, grouped by the values that ranges with one choice of keys ask for. */
struct lanes {
    unsigned keys;
    TABLE(struct lane_key) asked;
    struct nsight_events operations;
    struct groups groups;
    /* Parallel to the groups' members: */
    uint64_t *starts_ns;
    uint64_t *ends_ns;    /* sorted within each lane */
    uint64_t *reaches_ns; /* the latest end so far */
    uint64_t *busy_ns;    /* the lane's union before this start */
};

static uint64_t end_of(uint64_t start_ns, uint64_t duration_ns)
{
    return start_ns + MIN(duration_ns, UINT64_MAX - start_ns);
}

static struct lane_key key_of(const struct nsight_event *event, unsigned keys)
{
    struct lane_key lane;

    for (unsigned key = 0; key < NSIGHT_KEYS; key++)
        lane.values[key] = keys & 1U << key ? event->keys[key] : NULL;
    return lane;
}

static uint32_t lane_of(const void *arg, uint32_t row)
{
    const struct lanes *lanes = arg;
    const struct nsight_event *operation = &lanes->operations.items[row];
    struct lane_key key = key_of(operation, lanes->keys);

    /* One that starts at the end of time has no length, and so overlaps nothing. */
    return operation->start_ns == UINT64_MAX ? NONE : TABLE_FIND(&lanes->asked, &key, sizeof key);
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The union of a lane's operations before `at_ns`, where `last` is the last to start before it. */
static uint64_t busy_through(const struct lanes *lanes, uint32_t last, uint64_t at_ns)
{
    return lanes->busy_ns[last] + MIN(lanes->reaches_ns[last], at_ns) - lanes->starts_ns[last];
}

static void index_lane(struct lanes *lanes, uint32_t first, uint32_t count)
{
    bool is_sorted = true;

    for (uint32_t i = first; i < first + count; i++) {
        const struct nsight_event *operation = &lanes->operations.items[lanes->groups.members[i]];

        lanes->starts_ns[i] = operation->start_ns;
        lanes->reaches_ns[i] = end_of(operation->start_ns, operation->duration_ns);
        lanes->ends_ns[i] = lanes->reaches_ns[i];
        if (i == first)
            continue;
        is_sorted &= lanes->ends_ns[i] >= lanes->ends_ns[i - 1];
        lanes->reaches_ns[i] = MAX(lanes->reaches_ns[i], lanes->reaches_ns[i - 1]);
        lanes->busy_ns[i] = busy_through(lanes, i - 1, operation->start_ns);
    }
    if (!is_sorted)
        vec_sort(lanes->ends_ns + first, count, sizeof *lanes->ends_ns, by_time);
}

static void index_lanes(struct arena *arena, struct lanes *lanes)
{
    lanes->groups =
        groups_build(arena, lanes->operations.count, lanes->asked.count, lane_of, lanes);
    uint32_t members = lanes->groups.first[lanes->asked.count];
    lanes->starts_ns = NEW_ARRAY(arena, uint64_t, members);
    lanes->ends_ns = NEW_ARRAY(arena, uint64_t, members);
    lanes->reaches_ns = NEW_ARRAY(arena, uint64_t, members);
    lanes->busy_ns = NEW_ARRAY(arena, uint64_t, members);
    for (uint32_t lane = 0; lane < lanes->asked.count; lane++)
        index_lane(lanes, lanes->groups.first[lane], groups_size(&lanes->groups, lane));
}

static uint32_t count_below(const uint64_t *sorted, uint32_t count, uint64_t limit)
{
    uint32_t low = 0;

    while (low < count) {
        uint32_t middle = low + (count - low) / 2;

        if (sorted[middle] < limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static struct nsight_joined join_range(const struct lanes *lanes, const struct nsight_event *range)
{
    struct lane_key key = key_of(range, lanes->keys);
    uint32_t lane = TABLE_FIND(&lanes->asked, &key, sizeof key);
    uint32_t first = lanes->groups.first[lane], count = groups_size(&lanes->groups, lane);
    uint64_t from_ns = range->projected_start_ns;
    uint64_t to_ns = end_of(from_ns, range->projected_duration_ns);

    if (from_ns == to_ns)
        return (struct nsight_joined){0, 0};
    uint32_t earlier = count_below(lanes->starts_ns + first, count, from_ns);
    uint32_t begun = count_below(lanes->starts_ns + first, count, to_ns);
    uint32_t ended = count_below(lanes->ends_ns + first, count, from_ns + 1);
    uint64_t before_ns = earlier ? busy_through(lanes, first + earlier - 1, from_ns) : 0;
    uint64_t through_ns = begun ? busy_through(lanes, first + begun - 1, to_ns) : 0;
    return (struct nsight_joined){begun - ended, through_ns - before_ns};
}

const struct nsight_joined *nsight_join(struct arena *arena, struct nsight_events ranges,
                                        struct nsight_events operations)
{
    struct nsight_joined *joined = NEW_ARRAY(arena, struct nsight_joined, ranges.count);
    bool is_used[1U << NSIGHT_KEYS] = {0};

    for (uint32_t i = 0; i < ranges.count; i++)
        is_used[nsight_join_keys(&ranges.items[i])] = true;
    for (unsigned keys = 1; keys < COUNT_OF(is_used); keys++) {
        if (!is_used[keys])
            continue;
        struct arena *scratch = arena_child(arena);
        struct lanes lanes = {.keys = keys, .operations = operations};

        for (uint32_t i = 0; i < ranges.count; i++) {
            struct lane_key key = key_of(&ranges.items[i], keys);

            if (nsight_join_keys(&ranges.items[i]) == keys)
                TABLE_INTERN(scratch, &lanes.asked, &key);
        }
        index_lanes(scratch, &lanes);
        for (uint32_t i = 0; i < ranges.count; i++)
            if (nsight_join_keys(&ranges.items[i]) == keys)
                joined[i] = join_range(&lanes, &ranges.items[i]);
        arena_free(scratch);
    }
    return joined;
}
