#include "base/json_compare.h"

#include <fnmatch.h>
#include <stdlib.h>

struct member {
    const char *key, *value;
};

struct members {
    struct member *items;
    uint32_t count, capacity;
};

struct comparing {
    struct json_parser parser;
    struct buffer place;
    const char *const *excused;
    struct members members; /* of all the objects that are open */
};

static struct json_value value_at(struct comparing *c, const char *at)
{
    return (struct json_value){&c->parser, at, "", ""};
}

static bool is_excused(struct comparing *c)
{
    for (const char *const *pattern = c->excused; pattern && *pattern; pattern++)
        if (fnmatch(*pattern, buffer_text(&c->place), 0) == 0)
            return true;
    return false;
}

static void enter(struct comparing *c, size_t outer_size, const char *key)
{
    c->place.size = outer_size;
    buffer_format(&c->place, "%s%s", outer_size ? "." : "", key);
}

static int compare_members(const void *a, const void *b)
{
    return strcmp(((const struct member *)a)->key, ((const struct member *)b)->key);
}

/* Returns the index after the last. */
static uint32_t gather(struct comparing *c, const char *object)
{
    uint32_t first = c->members.count;

    for (struct json_value entry = jv_first(value_at(c, object), '{'); entry.at;
         entry = jv_next(entry)) {
        const char *key = jv_take_key(&entry);

        *VEC_PUSH(c->parser.arena, &c->members) = (struct member){key, entry.at};
    }
    if (c->members.count > first)
        vec_sort(c->members.items + first, c->members.count - first, sizeof(struct member),
                 compare_members);
    return c->members.count;
}

static bool same_values(struct comparing *c, const char *a, const char *b);

static bool same_objects(struct comparing *c, const char *a, const char *b)
{
    uint32_t first = c->members.count, middle = gather(c, a), end = gather(c, b);
    size_t outer = c->place.size;

    for (uint32_t i = first, j = middle; i < middle || j < end; i++, j++) {
        const struct member *all = c->members.items;
        int order = i == middle ? 1 : j == end ? -1 : strcmp(all[i].key, all[j].key);

        enter(c, outer, all[order > 0 ? j : i].key);
        if (order != 0 || !same_values(c, all[i].value, all[j].value))
            return false;
    }
    c->members.count = first;
    return true;
}

static bool same_lists(struct comparing *c, const char *a, const char *b)
{
    struct json_value x = jv_first(value_at(c, a), '['), y = jv_first(value_at(c, b), '[');
    size_t outer = c->place.size;

    for (size_t i = 0; x.at && y.at; x = jv_next(x), y = jv_next(y), i++) {
        c->place.size = outer;
        buffer_format(&c->place, ".%zu", i);
        if (!same_values(c, x.at, y.at))
            return false;
    }
    c->place.size = outer;
    return (!x.at && !y.at) || is_excused(c);
}

static bool is_fraction(struct slice text)
{
    return (is_digit(*text.at) || *text.at == '-') && strspn(text.at, "-0123456789") < text.size;
}

static bool same_values(struct comparing *c, const char *a, const char *b)
{
    struct slice x = slice_between(a, json_skip_value(a)), y = slice_between(b, json_skip_value(b));

    if (x.size == y.size && memcmp(a, b, x.size) == 0)
        return true;
    if (*a == '{' && *b == '{')
        return same_objects(c, a, b);
    if (*a == '[' && *b == '[')
        return same_lists(c, a, b);
    if (*a == '"' && *b == '"')
        return strcmp(jv_text(value_at(c, a)), jv_text(value_at(c, b))) == 0 || is_excused(c);
    return is_fraction(x) && is_fraction(y) && strtod(a, NULL) == strtod(b, NULL);
}

const char *json_difference(struct arena *arena, const char *a, const char *b,
                            const char *const *excused)
{
    struct error unused;
    struct comparing c = {
        .parser = {arena, "", "", &unused, false, {.arena = arena}},
        .place = {.arena = arena},
        .excused = excused,
    };

    if (same_values(&c, json_skip_space(a), json_skip_space(b)))
        return NULL;
    return c.place.size ? buffer_text(&c.place) : "the top level";
}
