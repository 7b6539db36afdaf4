/* From the name that a profiler recorded to the kernel's places in the source. */
#include "advice/source_file.h"
#include "knowledge/symbol.h"

/* Their kernels have names as common as `reduce_kernel`. */
static const char *const libraries[] = {
    "at::",   "cub::",   "thrust::",   "cutlass::",   "rocprim::",
    "_ZN2at", "_ZN3cub", "_ZN6thrust", "_ZN7cutlass", "_ZN7rocprim",
};

static struct slice in_lower_case(struct buffer *buffer, struct slice text)
{
    buffer->size = 0;
    buffer_add(buffer, text);
    for (size_t i = 0; i < buffer->size; i++)
        if (buffer->bytes[i] >= 'A' && buffer->bytes[i] <= 'Z')
            buffer->bytes[i] |= 0x20;
    return slice_of(buffer_text(buffer));
}

static uint32_t name_of_site(const void *names, uint32_t site)
{
    return ((const uint32_t *)names)[site];
}

/* Overloads and specializations are one kernel. One that is only launched counts too. */
static int64_t count_kernels(struct arena *arena, const struct source_scan *scan)
{
    struct strings names = {0}, qualified = {0};
    struct buffer name = {.arena = arena};

    for (uint32_t i = 0; i < scan->sites.count; i++) {
        const struct source_site *site = &scan->sites.items[i];

        if (!site_is_definition(site))
            continue;
        name.size = 0;
        buffer_format(&name, "%s::%s", site->scope, site->name);
        strings_add(arena, &qualified, slice_of(buffer_text(&name)));
        strings_add(arena, &names, slice_of(site->name));
    }
    uint32_t defined = names.count;
    for (uint32_t i = 0; i < scan->sites.count; i++)
        strings_add(arena, &names, slice_of(scan->sites.items[i].name));
    return qualified.count + (names.count - defined);
}

void source_index(struct arena *arena, struct source_scan *scan)
{
    struct arena *scratch = arena_child(arena);
    struct buffer lower = {.arena = scratch};
    uint32_t *names = NEW_ARRAY(scratch, uint32_t, scan->sites.count);

    for (uint32_t i = 0; i < scan->sites.count; i++)
        names[i] = strings_add(arena, &scan->names,
                               in_lower_case(&lower, slice_of(scan->sites.items[i].name)));
    scan->by_name = groups_build(arena, scan->sites.count, scan->names.count, name_of_site, names);
    scan->kernel_count = count_kernels(scratch, scan);
    arena_free(scratch);
}

/* Triton 2 appends a kernel's specialization, as in "add_kernel_0d1d2de". */
static struct slice without_specialization(struct slice name)
{
    const char *last = memrchr(name.at, '_', name.size), *end = name.at + name.size;

    if (!last || !slice_starts(slice_between(last, end), "_0") ||
        last + 1 + strspn(last + 1, "0123456789cde") < end)
        return name;
    return slice_between(name.at, last);
}

static bool is_of_library(struct slice function)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (slice_starts(function, libraries[i]))
            return true;
    return false;
}

/* Whether a qualified name, mangled or not, has `scope` for a part. */
static bool has_scope(struct slice function, const char *scope)
{
    const char *end = function.at + function.size;
    bool is_mangled = slice_starts(function, "_Z");

    for (const char *at = function.at; *scope && (at = slice_find(slice_between(at, end), scope));
         at++) {
        struct slice after = slice_between(at + strlen(scope), end);

        if (is_mangled ? at > function.at && is_digit(at[-1]) && after.size &&
                             (is_digit(*after.at) || *after.at == 'L')
                       : (at == function.at || at[-1] == ':') && slice_starts(after, "::"))
            return true;
    }
    return false;
}

struct wanted {
    struct slice function, stem;
    bool is_exact;  /* some site has the stem's letter case, so the others are other kernels */
    bool is_scoped; /* likewise, some definition is in one of the name's namespaces */
    bool is_global; /* or in none, like the name */
};

static bool is_wanted(const struct wanted *wanted, const struct source_site *site)
{
    if (wanted->is_exact && !slice_is(wanted->stem, site->name))
        return false;
    if (!site_is_definition(site) && !*site->scope)
        return true;
    return wanted->is_scoped ? has_scope(wanted->function, site->scope)
                             : !wanted->is_global || !*site->scope;
}

struct source_matches source_find(struct arena *arena, const struct source_scan *scan,
                                  const char *recorded_name)
{
    struct source_matches matches = {0};
    struct buffer lower = {.arena = arena};

    if (!scan || scan->sites.count == 0)
        return matches;
    struct wanted wanted = {.function = symbol_function(recorded_name),
                            .stem = symbol_stem(recorded_name)};
    bool is_qualified = slice_find(wanted.function, "::") || slice_starts(wanted.function, "_ZN");
    uint32_t name = strings_find(&scan->names, in_lower_case(&lower, wanted.stem));
    if (name == NONE) {
        wanted.stem = without_specialization(wanted.stem);
        name = strings_find(&scan->names, in_lower_case(&lower, wanted.stem));
    }
    if (name == NONE)
        return matches;
    const uint32_t *members = scan->by_name.members + scan->by_name.first[name];
    uint32_t count = groups_size(&scan->by_name, name);
    for (uint32_t i = 0; i < count; i++) {
        const struct source_site *site = &scan->sites.items[members[i]];
        bool is_same = slice_is(wanted.stem, site->name);

        wanted.is_exact |= is_same;
        wanted.is_scoped |= is_same && has_scope(wanted.function, site->scope);
        wanted.is_global |= is_same && site_is_definition(site) && !is_qualified && !*site->scope;
    }
    if (!wanted.is_scoped && is_of_library(wanted.function))
        return matches;
    for (uint32_t i = 0; i < 2 * count; i++) {
        const struct source_site *site = &scan->sites.items[members[i % count]];

        if (site_is_definition(site) == (i < count) && is_wanted(&wanted, site))
            *VEC_PUSH(arena, &matches) = site;
    }
    return matches;
}

bool source_locates_hotspot(struct arena *arena, const struct source_scan *scan,
                            const struct kernel_table *kernels, uint32_t listed)
{
    for (uint32_t i = 0; scan && i < MIN(listed, kernels->hotspots.count); i++)
        if (source_find(arena, scan, kernels->hotspots.items[i].name).count > 0)
            return true;
    return false;
}
