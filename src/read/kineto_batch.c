#include "read/kineto_batch.h"

#include "read/kineto_collectives.h"
#include "read/kineto_inputs.h"
#include "read/kineto_repair.h"
#include "read/python_frame.h"

/* An event that fails to parse this near the end of the text may only be incomplete. */
#define LOOKAHEAD_BYTES 65536
/* A longer stretch without an event boundary is damage, not one event. */
#define LONGEST_REPAIR_BYTES 65536

static bool is_gpu_work(enum category category)
{
    return category == CATEGORY_KERNEL || category == CATEGORY_COPY || category == CATEGORY_MEMSET;
}

/* Until 2022 annotations were filed as operators. */
static bool looks_like_annotation(struct slice name)
{
    return memchr(name.at, '#', name.size) && !slice_find(name, "::");
}

static bool is_wanted_span(struct event_batch *batch, struct event *event)
{
    struct slice *name = &event->texts[FIELD_NAME - NUMBER_FIELDS];

    switch (event->category) {
    case CATEGORY_FRAME:
        *name = python_frame(event_text(event, FIELD_NAME));
        return name->size > 0;
    case CATEGORY_OPERATOR:
        if (looks_like_annotation(event_text(event, FIELD_NAME)))
            event->category = CATEGORY_ANNOTATION;
        event->texts[FIELD_CALL_STACK - NUMBER_FIELDS] =
            python_stack_top(event_text(event, FIELD_CALL_STACK));
        if (event_has(event, FIELD_INPUT_DIMS) && !inputs_matter(event_text(event, FIELD_NAME)) &&
            !kineto_names_message(event_text(event, FIELD_NAME)))
            event->present &= ~(UINT64_C(1) << FIELD_INPUT_DIMS);
        return true;
    case CATEGORY_COUNTER_RANGE:
        batch->counts.counter_ranges++;
        return false;
    case CATEGORY_NONE:
    case CATEGORY_OTHER:
        batch->counts.other_category++;
        return false;
    default:
        return event->category != CATEGORY_REDUNDANT && event->category != CATEGORY_FLOW &&
               event->category != CATEGORY_INSTANT;
    }
}

static bool is_wanted(struct event_batch *batch, struct event *event)
{
    batch->counts.seen++;
    batch->counts.repaired += event->repaired;
    batch->counts.recognised +=
        event->category != CATEGORY_NONE && event->category != CATEGORY_OTHER;
    switch (event->phase) {
    case 'X':
        return is_wanted_span(batch, event);
    case 's':
    case 'f':
        return event->category == CATEGORY_FLOW;
    case 'i':
    case 'I':
        event->category = CATEGORY_INSTANT;
        return slice_is(event_text(event, FIELD_NAME), "[memory]") &&
               event_number(event, FIELD_DEVICE_TYPE) > 0;
    case '\0':
        batch->counts.skipped += !is_gpu_work(event->category);
        return is_gpu_work(event->category);
    default:
        batch->counts.skipped += event->phase == 'B' && event->category != CATEGORY_OTHER;
        return false;
    }
}

/* A stray quote can end an event early, so what follows it must fit too. */
static const char *after_event(const char *at, const char *end)
{
    at = json_skip_space(at);
    if (*at != ',')
        return *at == ']' || at == end ? at : NULL;
    at = json_skip_space(at + 1);
    if (*at != '{')
        return *at == ']' || at == end ? at : NULL;
    const char *first = json_skip_space(at + 1);
    return *first == '"' || *first == '}' || first == end ? at : NULL;
}

static const char *parse_damaged(struct event_batch *batch, struct slice text, struct event *event,
                                 bool *parsed)
{
    const char *end = repair_find_end(text);

    if (!end)
        return NULL;
    /* Junk after a sound event must not cost that event. */
    const char *sound = event_parse(batch->keys, text.at, event, batch->texts);
    if (sound && sound < end && *json_skip_space(sound) == ',' && event_has(event, FIELD_START)) {
        *parsed = true;
        return json_skip_space(json_skip_space(sound) + 1);
    }
    *parsed = *text.at == '{' && end - text.at <= LONGEST_REPAIR_BYTES &&
              event_parse(batch->keys, repair_event(batch->texts, slice_between(text.at, end)),
                          event, batch->texts) &&
              event->phase;
    event->repaired = true;
    if (*text.at != '{') {
        const char *brace = memchr(text.at, '{', (size_t)(end - text.at));

        if (brace)
            return brace;
    }
    return after_event(end, text.at + text.size);
}

const char *batch_parse(struct event_batch *batch, struct slice text, bool is_last)
{
    const char *at = json_skip_space(text.at), *end = text.at + text.size;

    arena_free(batch->texts);
    batch->texts = NULL;
    batch->texts = arena_child(batch->arena);
    batch->events.count = 0;
    batch->counts = (struct event_counts){0};
    while (at < end && *at != ']') {
        VEC_RESERVE(batch->arena, &batch->events, 1);
        struct event *event = &batch->events.items[batch->events.count];
        const char *close = event_parse(batch->keys, at, event, batch->texts);
        const char *next = close ? after_event(close, end) : NULL;
        bool parsed = next != NULL;

        /* Without its comma, the next text would begin with one. */
        if (next == end && !is_last && json_skip_space(close) == end)
            break;
        if (!next && (is_last || (end - at > LOOKAHEAD_BYTES &&
                                  !repair_is_unfinished(slice_between(at, end)))))
            next = parse_damaged(batch, slice_between(at, end), event, &parsed);
        if (!next)
            break;
        batch->counts.skipped += !parsed;
        batch->events.count += parsed && is_wanted(batch, event);
        at = next;
    }
    return at;
}
