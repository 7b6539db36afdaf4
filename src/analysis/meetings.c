#include "analysis/meetings.h"

#include <stdlib.h>

#include "base/groups.h"
#include "base/table.h"

#define CLOCKS_AGREE_NS (10 * MICROSECOND)
#define IN_STEP_NS (20 * MICROSECOND)
#define IN_STEP_PAIRS 3
/* Each new group costs a pass over the parties that are left. */
#define MOST_FRUITLESS_GROUPS 16

/* One party's arrivals in a lane. */
struct member {
    uint32_t party;
    struct timeline list;
    struct alignment alignment;
};

struct members {
    struct member *items;
    uint32_t count, capacity;
};

/* The collectives of one type in one group. */
struct lane {
    uint64_t group;
    int64_t type;
    struct members members;
};

struct link {
    uint32_t from, to;
    int64_t offset_ns;
};

struct matching {
    struct arena *arena, *scratch;
    struct party *parties;
    TABLE(struct lane) lanes;
    VEC(struct link) links;
    struct meetings meetings;
};

struct lane_key {
    uint64_t group;
    int64_t type;
};

static uint32_t group_in(const void *groups, uint32_t row)
{
    return ((const uint32_t *)groups)[row];
}

static int64_t exchange_ns(const struct arrival *arrival)
{
    return arrival->is_selected && (arrival->type == POINT_TO_POINT || arrival->type == SEND_RECV)
               ? interval_length(arrival->time)
               : 0;
}

static void add_party(struct matching *m, uint32_t index)
{
    struct party *party = &m->parties[index];
    uint32_t *own_lane = NEW_ARRAY(m->scratch, uint32_t, party->count);
    TABLE(struct lane_key) keys = {0};

    for (uint32_t i = 0; i < party->count; i++) {
        struct lane_key key = {party->arrivals[i].group, party->arrivals[i].type};

        party->selected += party->arrivals[i].is_selected;
        party->exchange_ns += exchange_ns(&party->arrivals[i]);
        own_lane[i] = key.type == POINT_TO_POINT ? NONE : TABLE_INTERN(m->scratch, &keys, &key);
    }
    struct groups groups = groups_build(m->scratch, party->count, keys.count, group_in, own_lane);
    for (uint32_t i = 0; i < keys.count; i++) {
        struct lane blank = {keys.items[i].group, keys.items[i].type, {0}};
        uint32_t lane = TABLE_ADD(m->scratch, &m->lanes, &blank, offsetof(struct lane, members));

        *VEC_PUSH(m->scratch, &m->lanes.items[lane].members) = (struct member){
            index, groups_timeline(&groups, i, party->arrivals, sizeof *party->arrivals), {0}};
    }
}

/* The members of a lane that line up with one of them, in the order of the parties. */
struct team {
    struct members members;
    uint32_t *parties;
    bool clocks_agree;
    int64_t doubt_ns;               /* in one wait */
    const struct arrival **present; /* at the meeting at hand */
};

static const struct arrival *arrival_of(const struct team *team, uint32_t member, uint32_t position)
{
    const struct member *own = &team->members.items[member];
    uint32_t partner = own->alignment.partners ? own->alignment.partners[position] : position;

    return partner == NONE ? NULL : timeline_row(&own->list, partner);
}

/* On its own clock if they all agree, and else counted back from its end. */
static struct interval comparable(const struct team *team, const struct arrival *arrival)
{
    return team->clocks_agree ? arrival->time
                              : (struct interval){-interval_length(arrival->time), 0};
}

static void book_waits(struct matching *m, const struct team *team, struct meeting *meeting)
{
    int64_t *waits_ns = NEW_ARRAY(m->arena, int64_t, meeting->count);
    int64_t latest_ns = comparable(team, meeting->arrival).start_ns;

    meeting->lead_ns = INT64_MAX;
    for (uint32_t i = 0; i < meeting->count; i++) {
        struct interval time = comparable(team, team->present[i]);
        struct party *party = &m->parties[meeting->parties[i]];

        /* The root of a broadcast can be done before the last rank comes. */
        waits_ns[i] = MIN(latest_ns, time.end_ns) - time.start_ns;
        meeting->skew_ns = MAX(meeting->skew_ns, waits_ns[i]);
        if (meeting->parties[i] != meeting->last)
            meeting->lead_ns = MIN(meeting->lead_ns, waits_ns[i]);
        party->met++;
        party->met_ns += interval_length(time);
        party->wait_ns += waits_ns[i];
        party->doubt_ns += team->doubt_ns;
        party->exchange_ns -= exchange_ns(team->present[i]);
    }
    meeting->waits_ns = waits_ns;
    m->parties[meeting->last].last += meeting->skew_ns > 0;
}

static void call_the_roll(struct matching *m, const struct team *team, uint32_t position,
                          struct meeting *meeting)
{
    for (uint32_t i = 0; i < team->members.count; i++) {
        team->present[meeting->count] = arrival_of(team, i, position);
        meeting->count += team->present[meeting->count] != NULL;
    }
    if (meeting->count == team->members.count || meeting->count < 2)
        return;
    uint32_t *parties = NEW_ARRAY(m->arena, uint32_t, meeting->count);
    meeting->parties = parties;
    for (uint32_t i = 0; i < team->members.count; i++)
        if (arrival_of(team, i, position))
            *parties++ = team->parties[i];
}

static void add_meeting(struct matching *m, const struct team *team, uint32_t position)
{
    struct meeting meeting = {.team_size = team->members.count,
                              .team = team->parties,
                              .parties = team->parties,
                              .shortest_ns = INT64_MAX};
    struct interval ends = INTERVAL_NOTHING;

    call_the_roll(m, team, position, &meeting);
    for (uint32_t i = 0; i < meeting.count; i++) {
        const struct arrival *arrival = team->present[i];

        if (!meeting.arrival ||
            comparable(team, arrival).start_ns > comparable(team, meeting.arrival).start_ns) {
            meeting.arrival = arrival;
            meeting.last = meeting.parties[i];
        }
        ends = interval_hull(ends, (struct interval){arrival->time.end_ns, arrival->time.end_ns});
        meeting.shortest_ns = MIN(meeting.shortest_ns, interval_length(arrival->time));
    }
    if (meeting.count < 2 || !meeting.arrival || !meeting.arrival->is_selected)
        return;
    meeting.order.start_ns = meeting.order.end_ns =
        team->present[0]->time.end_ns - m->parties[meeting.parties[0]].origin_ns;
    meeting.end_skew_ns = team->clocks_agree ? interval_length(ends) : UNKNOWN;
    book_waits(m, team, &meeting);
    *VEC_PUSH(m->arena, &m->meetings) = meeting;
}

/* Ends that lie less than a transfer apart may differ in earnest, and not by their clocks. */
static int64_t doubt_of(const struct alignment *alignment, bool agrees)
{
    if (agrees || alignment->apart_ns < alignment->transfer_ns)
        return alignment->apart_ns + alignment->apart_ns / 2;
    return alignment->jitter_ns / 2;
}

static bool clock_agrees(const struct matching *m, const struct member *member, uint32_t leader)
{
    return m->parties[member->party].clock == m->parties[leader].clock ||
           member->alignment.apart_ns <= CLOCKS_AGREE_NS;
}

static void hold_meetings(struct matching *m, struct team *team, const struct member *leader)
{
    team->parties = NEW_ARRAY(m->arena, uint32_t, team->members.count);
    team->clocks_agree = true;
    for (uint32_t i = 0; i < team->members.count; i++) {
        const struct member *member = &team->members.items[i];
        const struct alignment *alignment = &member->alignment;
        bool agrees = clock_agrees(m, member, leader->party);

        team->parties[i] = member->party;
        team->clocks_agree &= agrees;
        if (m->parties[member->party].clock != m->parties[leader->party].clock)
            team->doubt_ns = MAX(team->doubt_ns, doubt_of(alignment, agrees));
        *VEC_PUSH(m->scratch, &m->links) =
            (struct link){leader->party, member->party, agrees ? 0 : alignment->offset_ns};
        if (alignment->pairs >= IN_STEP_PAIRS && alignment->jitter_ns <= IN_STEP_NS)
            m->parties[member->party].is_in_step = m->parties[leader->party].is_in_step = true;
    }
    for (uint32_t position = 0; position < leader->list.count; position++)
        add_meeting(m, team, position);
}

/* Takes the member with most arrivals out of `left`, with all that line up with it. Where groups
 * are not recorded, a lane can hold several. */
static bool form_team(struct matching *m, struct members *left)
{
    struct arena *scratch = arena_child(m->scratch);
    struct member leader = left->items[0];
    struct team team = {.present = NEW_ARRAY(scratch, const struct arrival *, left->count)};
    uint32_t kept = 0;

    for (uint32_t i = 1; i < left->count; i++)
        if (left->items[i].list.count > leader.list.count)
            leader = left->items[i];
    for (uint32_t i = 0; i < left->count; i++) {
        struct member member = left->items[i];

        if (member.party != leader.party)
            member.alignment = align(scratch, &leader.list, &member.list);
        if (member.party == leader.party || member.alignment.pairs > 0)
            *VEC_PUSH(scratch, &team.members) = member;
        else
            left->items[kept++] = left->items[i];
    }
    left->count = kept;
    if (team.members.count > 1)
        hold_meetings(m, &team, &leader);
    arena_free(scratch);
    return team.members.count > 1;
}

static void chain_clocks(const struct matching *m)
{
    m->parties[0].offset_ns = 0;
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (uint32_t i = 0; i < m->links.count; i++) {
            const struct link *link = &m->links.items[i];
            int64_t *from = &m->parties[link->from].offset_ns,
                    *to = &m->parties[link->to].offset_ns;

            if ((*from == UNKNOWN) == (*to == UNKNOWN))
                continue;
            has_news |= !(*to == UNKNOWN ? __builtin_add_overflow(*from, link->offset_ns, to)
                                         : __builtin_sub_overflow(*to, link->offset_ns, from));
        }
    }
}

struct meetings meetings_find(struct arena *arena, struct party *parties, uint32_t count)
{
    struct matching m = {.arena = arena, .scratch = arena_child(arena), .parties = parties};

    for (uint32_t i = 0; i < count; i++) {
        parties[i].offset_ns = UNKNOWN;
        add_party(&m, i);
    }
    for (uint32_t i = 0; i < m.lanes.count; i++) {
        struct members *left = &m.lanes.items[i].members;

        for (int fruitless = 0; left->count > 1 && fruitless < MOST_FRUITLESS_GROUPS;)
            fruitless += !form_team(&m, left);
    }
    if (count > 0)
        chain_clocks(&m);
    VEC_SORT_BY_TIME(arena, &m.meetings);
    arena_free(m.scratch);
    return m.meetings;
}
