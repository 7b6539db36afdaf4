#include "read/ncu_names.h"

#include <ctype.h>
#include <fnmatch.h>

#define NO_BREAK_SPACE "\u00a0"

struct ncu_names ncu_names_load(struct arena *arena)
{
    return (struct ncu_names){arena, document_load(arena, "knowledge/ncu_labels.yaml"),
                              document_load(arena, "knowledge/ncu_units.yaml")};
}

/* In any letter case, and with the blanks of text copied from a web page. */
static bool is_spelled(struct slice text, const char *word)
{
    for (; *word && text.size > 0; word++) {
        size_t size = *word == ' ' && slice_starts(text, NO_BREAK_SPACE) ? 2 : 1;

        if (size == 1 && tolower((unsigned char)*text.at) != tolower((unsigned char)*word))
            return false;
        text = (struct slice){text.at + size, text.size - size};
    }
    return !*word && text.size == 0;
}

bool ncu_is_metric_id(struct slice name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!is_word(name.at[i]) && name.at[i] != '.' && name.at[i] != ':')
            return false;
    /* The labels of the stall reasons look like ids. */
    return slice_find(name, "_") && !slice_starts(name, "stall_");
}

const char *ncu_metric_id(struct arena *arena, struct slice name)
{
    char *id = text_copy(arena, name), *start = strstr(id, "__");

    /* Capitals belong in a prefix such as "SM_A.TriageAC.", but never begin the unit's name. */
    while (start && start > id && start[-1] != '.')
        start--;
    start = start ? start : id;
    if (isupper((unsigned char)*start))
        for (char *at = start; *at; at++)
            *at = (char)tolower((unsigned char)*at);
    return id;
}

const char *ncu_unit_of(const struct ncu_names *names, const char *id)
{
    for (const struct node *rule = names->units->first; rule; rule = rule->next)
        for (const struct node *glob = node_member(rule, "ids")->first; glob; glob = glob->next)
            if (fnmatch(glob->text, id, 0) == 0)
                return node_text(rule, "unit");
    return "";
}

/* One side of a unit's fraction. Time is in seconds here. */
static struct slice base_part(struct slice part, int *shift)
{
    static const struct {
        const char *name, *base;
        int shift;
    } times[] = {{"s", "s", 0},   {"second", "s", 0},   {"ms", "s", -3}, {"msecond", "s", -3},
                 {"us", "s", -6}, {"usecond", "s", -6}, {"ns", "s", -9}, {"nsecond", "s", -9}};
    static const char *const scaled[] = {"byte", "hz", "cycle", "inst", "sector", "request"};
    static const char prefixes[] = "KMGTP";
    const char *prefix = part.size ? strchr(prefixes, toupper((unsigned char)*part.at)) : NULL;

    *shift = 0;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (is_spelled(part, times[i].name)) {
            *shift = times[i].shift;
            return slice_of(times[i].base);
        }
    }
    for (size_t i = 0; i < COUNT_OF(scaled); i++) {
        if (prefix && is_spelled((struct slice){part.at + 1, part.size - 1}, scaled[i]))
            *shift = 3 * (int)(prefix - prefixes + 1);
        if (*shift || is_spelled(part, scaled[i]))
            return slice_of(scaled[i]);
    }
    return part;
}

const char *ncu_base_unit(struct arena *arena, struct slice unit, int *shift)
{
    const char *end = unit.at + unit.size, *slash = slice_find(unit, "/");
    struct slice top = base_part(slice_between(unit.at, slash ? slash : end), shift);
    int below;

    if (!slash && slice_is(top, "s")) {
        *shift += 9;
        return "ns";
    }
    if (!slash)
        return text_copy(arena, top);
    struct slice bottom = base_part(slice_between(slash + 1, end), &below);
    *shift -= below;
    if (slice_is(top, "cycle") && slice_is(bottom, "s"))
        return "hz";
    return text_format(arena, "%.*s/%.*s", (int)top.size, top.at, (int)bottom.size, bottom.at);
}

/* Splits "before <open>inside<close>". False, with nothing set, if the text does not end so. */
static bool split_bracket(struct slice text, const char *pair, struct slice *before,
                          struct slice *inside)
{
    const char *open = text.size ? memrchr(text.at, pair[0], text.size) : NULL;

    if (!open || text.at[text.size - 1] != pair[1])
        return false;
    *before = slice_trim(slice_between(text.at, open));
    *inside = slice_between(open + 1, text.at + text.size - 1);
    return true;
}

struct slice ncu_split_unit(struct slice heading, struct slice *unit)
{
    *unit = SLICE("");
    split_bracket(heading, "[]", &heading, unit);
    return heading;
}

static const char *find_label(const struct ncu_names *names, const struct node *labels,
                              struct slice label, const char *unit)
{
    for (const struct node *row = labels->first; row; row = row->next) {
        if (!is_spelled(label, row->key))
            continue;
        for (const struct node *id = row->text ? row : row->first; id;
             id = row->text ? NULL : id->next) {
            const char *expected = ncu_unit_of(names, id->text);

            if (!*expected || !*unit || strcmp(expected, unit) == 0)
                return id->text;
        }
    }
    return NULL;
}

const char *ncu_name_of_row(const struct ncu_names *names, struct slice section, struct slice table,
                            struct slice label, struct slice unit)
{
    struct slice before, inside;
    int shift;

    if (ncu_is_metric_id(label))
        return ncu_metric_id(names->arena, label);
    if (split_bracket(label, "()", &before, &inside) && ncu_is_metric_id(inside))
        return ncu_metric_id(names->arena, inside);
    const char *base = ncu_base_unit(names->arena, unit, &shift), *id = NULL;
    for (const struct node *group = names->labels->first; group && !id; group = group->next)
        for (const struct node *title = node_member(group, "titles")->first; title && !id;
             title = title->next)
            if (is_spelled(section, title->text))
                id = find_label(names, node_member(group, "labels"), label, base);
    return id ? id
              : text_format(names->arena, "%.*s%s%.*s%s%.*s", (int)section.size, section.at,
                            section.size ? ": " : "", (int)table.size, table.at,
                            table.size ? ": " : "", (int)label.size, label.at);
}
