#include "evidence/nsight_binding.h"

#include <inttypes.h>
#include <strings.h>

#include "base/strings.h"

struct check {
    struct arena *arena;
    struct nsight *gpu;
    struct strings listed; /* the manifest's paths */
};

PRINTF_LIKE(2, 3) static void breach(struct check *check, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *text = text_vformat(check->arena, format, args);
    va_end(args);
    *VEC_PUSH(check->arena, &check->gpu->binding_diagnostics) = text;
}

static void check_text(struct check *check, const char *what, const char *given, const char *wanted)
{
    if (strcmp(given, wanted) != 0)
        breach(check, "the manifest's %s is \"%s\", not \"%s\"", what, given, wanted);
}

static const char *first_outside(struct nsight_texts texts, struct nsight_texts set)
{
    for (uint32_t i = 0; i < texts.count; i++)
        if (!nsight_texts_have(set, texts.items[i]))
            return texts.items[i];
    return NULL;
}

/* `given` is what the manifest means by the list that it has `written`. */
static void check_list(struct check *check, const char *what, struct nsight_texts written,
                       struct nsight_texts given, struct nsight_texts wanted)
{
    struct nsight_texts set = nsight_texts_set(check->arena, given);

    wanted = nsight_texts_set(check->arena, wanted);
    const char *lacking = first_outside(wanted, set), *extra = first_outside(set, wanted);
    if (nsight_texts_set(check->arena, written).count < written.count)
        breach(check, "the manifest repeats one of its %s labels", what);
    if (lacking || extra)
        breach(check, "the manifest's %s labels are not the capture contract's: it %s \"%s\"", what,
               lacking ? "lacks" : "adds", lacking ? lacking : extra);
}

static void check_labels(struct check *check, const struct nsight_labels *given,
                         const struct nsight_labels *wanted)
{
    check_list(check, "required", given->required, given->required, wanted->required);
    check_list(check, "GPU-expected", given->gpu_expected, nsight_expected_labels(given),
               nsight_expected_labels(wanted));
    check_list(check, "CPU-only", given->cpu_only, given->cpu_only, wanted->cpu_only);
}

static bool stays_inside(const char *path)
{
    struct slice whole = slice_of(path);

    return *path && *path != '/' && !slice_is(whole, ".") && !slice_starts(whole, "./") &&
           !slice_is(whole, "..") && !slice_starts(whole, "../") && !slice_ends(whole, "/..") &&
           !strstr(path, "/../");
}

static void check_file(struct check *check, const struct nsight_artifact *listed,
                       struct nsight_artifact found)
{
    if (!found.sha256) {
        breach(check, "%s is in the manifest, but is no readable file of the folder", listed->path);
        return;
    }
    if (found.size_bytes != listed->size_bytes)
        breach(check, "%s has %" PRIu64 " bytes, and the manifest says %" PRIu64, listed->path,
               found.size_bytes, listed->size_bytes);
    if (strcasecmp(found.sha256, listed->sha256) != 0)
        breach(check, "%s does not have the SHA-256 that the manifest gives", listed->path);
}

static void check_listed(struct check *check, const char *path)
{
    if (strings_find(&check->listed, slice_of(path)) == NONE)
        breach(check, "%s is not among the manifest's artifacts", path);
}

void nsight_bind(struct arena *arena, struct nsight *gpu, const struct nsight_run *run,
                 nsight_inspect_fn *inspect, void *arg)
{
    const struct nsight_manifest *manifest = gpu->manifest;
    struct check check = {.arena = arena, .gpu = gpu};

    gpu->binding_diagnostics.count = 0;
    check_text(&check, "schema", manifest->schema, NSIGHT_MANIFEST_SCHEMA);
    check_text(&check, "run id", manifest->run.run_id, run->run_id);
    check_text(&check, "correlation id", manifest->run.correlation_id, run->correlation_id);
    if (!gpu->raw_report.path)
        breach(&check, "the folder has no readable .nsys-rep; keep it beside its CSV reports");
    check_labels(&check, &manifest->run.labels, &run->labels);
    for (uint32_t i = 0; i < manifest->artifacts.count; i++) {
        const struct nsight_artifact *listed = &manifest->artifacts.items[i];
        uint32_t known = check.listed.count;

        if (strings_add(arena, &check.listed, slice_of(listed->path)) < known)
            breach(&check, "the manifest lists \"%s\" again", listed->path);
        else if (!stays_inside(listed->path))
            breach(&check, "the manifest's path \"%s\" is not a plain one inside the folder",
                   listed->path);
        else
            check_file(&check, listed, inspect(arg, listed->path));
    }
    for (uint32_t i = 0; i < gpu->source_csv.count; i++)
        check_listed(&check, gpu->source_csv.items[i].path);
    if (gpu->raw_report.path)
        check_listed(&check, gpu->raw_report.path);
    gpu->binding = gpu->binding_diagnostics.count == 0 ? NSIGHT_BOUND : NSIGHT_MISMATCH;
}
