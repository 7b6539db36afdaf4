#include "sections/listing.h"

/* Only a run trace has their rows. */
#define ABSENT_LISTING(kind, ability)                                                              \
    {                                                                                              \
        .name = (kind), .needs = (ability), .fields = { {"label", FIELD_TEXT} }                    \
    }

static const struct listing tensors = ABSENT_LISTING("tensors", CAN_TENSORS),
                            statistics = ABSENT_LISTING("tensor-stats", CAN_TENSORS),
                            gradients = ABSENT_LISTING("gradients", CAN_GRADIENTS);

const struct listing *const listings[] = {&listing_labels,
                                          &listing_spans,
                                          &listing_kernels,
                                          &listing_launches,
                                          &listing_copies,
                                          &listing_calls,
                                          &listing_single_calls,
                                          &listing_gaps,
                                          &listing_steps,
                                          &listing_ranges,
                                          &listing_operators,
                                          &listing_collectives,
                                          &listing_ranks,
                                          &listing_counters,
                                          &listing_path,
                                          &tensors,
                                          &statistics,
                                          &gradients,
                                          NULL};

const struct listing *listing_find(const char *name)
{
    const struct listing *const *listing = listings;

    while (*listing && strcmp((*listing)->name, name) != 0)
        listing++;
    return *listing;
}

uint32_t listing_field(const struct listing *listing, const char *name)
{
    for (uint32_t i = 0; listing->fields[i].name; i++)
        if (strcmp(listing->fields[i].name, name) == 0)
            return i;
    return NONE;
}

bool ability_write_status(const struct ability *ability, struct json_writer *w)
{
    bool is_available = ability->level != ABILITY_UNAVAILABLE;

    jw_text(w, "status", is_available ? "available" : "unavailable");
    jw_text(w, "reason", ability->level == ABILITY_COMPLETE ? NULL : ability->reason);
    return is_available;
}

static bool label_fits(const struct selection *selection, const char *label)
{
    if (!selection->label && !selection->label_prefix)
        return true;
    return label && (selection->label ? strcmp(label, selection->label) == 0
                                      : text_starts(label, selection->label_prefix));
}

struct entry {
    union field_value key;
    uint32_t row;
    int8_t sign;
    uint8_t type;
    bool is_null;
};

struct entries {
    struct entry *items;
    uint32_t count, capacity;
};

/* Nulls come last, and ties keep the listing's own order. */
static int compare_entries(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;
    int order = x->is_null || y->is_null ? 0
                : x->type == FIELD_TEXT  ? strcmp(x->key.text, y->key.text)
                : x->type == FIELD_REAL  ? COMPARE(x->key.real, y->key.real)
                                         : COMPARE(x->key.whole, y->key.whole);

    if (x->is_null != y->is_null)
        return COMPARE(x->is_null, y->is_null);
    return order ? x->sign * COMPARE(order, 0) : COMPARE(x->row, y->row);
}

static bool is_ascending(const struct listing_field *field, const struct selection *selection)
{
    if (selection->direction != SORT_USUAL)
        return selection->direction == SORT_ASCENDING;
    return field->type == FIELD_TEXT || strcmp(field->name, "start_ns") == 0 ||
           strcmp(field->name, "rank") == 0 || strcmp(field->name, "index") == 0;
}

static struct entries choose_rows(const struct listing *listing, const struct rows *rows,
                                  const struct selection *selection, const char *order)
{
    uint32_t by = order ? listing_field(listing, order) : 0;
    const struct listing_field *field = &listing->fields[by];
    bool has_second_label = listing->has_second_label || listing_field(listing, "short_name") == 1;
    int8_t sign = is_ascending(field, selection) ? 1 : -1;
    struct entries entries = {0};

    for (uint32_t row = 0; row < rows->count; row++) {
        union field_value values[MOST_FIELDS];

        listing->read(rows, row, values);
        if (!label_fits(selection, values[0].text) &&
            !(has_second_label && label_fits(selection, values[1].text)))
            continue;
        *VEC_PUSH(rows->report->arena, &entries) =
            (struct entry){values[by], row, sign, (uint8_t)field->type,
                           field->type == FIELD_TEXT   ? !values[by].text
                           : field->type == FIELD_REAL ? !isfinite(values[by].real)
                                                       : values[by].whole == UNKNOWN};
    }
    if (order)
        VEC_SORT(&entries, compare_entries);
    return entries;
}

static void write_row(const struct listing *listing, const struct rows *rows, uint32_t row,
                      struct json_writer *w)
{
    union field_value values[MOST_FIELDS];

    listing->read(rows, row, values);
    jw_object(w, NULL);
    for (uint32_t i = 0; listing->fields[i].name; i++) {
        const struct listing_field *field = &listing->fields[i];

        if (field->type == FIELD_TEXT)
            jw_text(w, field->name, values[i].text);
        else if (field->type == FIELD_REAL && slice_find(slice_of(field->name), "pct"))
            jw_percent(w, field->name, values[i].real);
        else if (field->type == FIELD_REAL)
            jw_real(w, field->name, values[i].real);
        else if (field->type == FIELD_FLAG)
            jw_bool(w, field->name, values[i].whole);
        else
            jw_int(w, field->name, values[i].whole);
    }
    if (listing->detail)
        listing->detail(rows, row, w);
    jw_end(w);
}

void listing_write(const struct listing *listing, const struct report *report,
                   const struct abilities *abilities, const struct selection *selection,
                   struct json_writer *w)
{
    static const struct ability always = {.level = ABILITY_COMPLETE};
    bool is_known = ability_write_status(
        listing->needs == CAN_STRUCTURE ? &always : &abilities->of[listing->needs], w);
    const char *order = selection->sort ? selection->sort : listing->order;
    struct rows rows = {.report = listing->is_job_wide ? report_of_job(report) : report};

    if (is_known)
        listing->gather(&rows);
    struct entries entries = choose_rows(listing, &rows, selection, order);
    int64_t first = MIN(selection->offset, entries.count);
    int64_t shown = MIN(selection->limit, entries.count - first);

    jw_int(w, "total", is_known ? rows.count : UNKNOWN);
    jw_int(w, "matched", is_known ? entries.count : UNKNOWN);
    jw_int(w, "displayed", shown);
    jw_int(w, "offset", selection->offset);
    jw_int(w, "next_offset", first + shown < entries.count ? first + shown : UNKNOWN);
    jw_bool(w, "truncated", shown < entries.count);
    jw_text(w, "sort", order);
    jw_text(w, "order",
            !order                                                                     ? NULL
            : is_ascending(&listing->fields[listing_field(listing, order)], selection) ? "asc"
                                                                                       : "desc");
    if (is_known && listing->context)
        listing->context(&rows, w);
    jw_array(w, "rows");
    for (int64_t i = first; i < first + shown && entries.items; i++)
        write_row(listing, &rows, entries.items[i].row, w);
    jw_end(w);
}
