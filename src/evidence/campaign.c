#include "evidence/campaign.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/json_scan.h"

#define FORM_HINT                                                                                  \
    "a manifest is {\"schema\": \"" CAMPAIGN_SCHEMA "\", \"campaign_id\", \"entrypoint\", "        \
    "\"planned\": [{\"capture_step\", \"bundle\"}]}"

const char *const capture_states[] = {"missing", "verification_failed", "identity_mismatch",
                                      "failed_run", "published"};

static bool is_safe_path(const char *path)
{
    if (!*path || *path == '/' || strchr(path, '\\'))
        return false;
    for (const char *at = path; *at; at += strspn(at, "/")) {
        struct slice part = {at, strcspn(at, "/")};

        if (slice_is(part, "..") || (at == path && slice_is(part, ".")))
            return false;
        at += part.size;
    }
    return true;
}

/* From the text, because Jansson's integers lack the 64th bit. */
static bool read_step(const char *row, uint64_t *step)
{
    const char *at = row && *row == '{' ? json_find_member(row, "capture_step") : NULL;
    char *end;

    if (!at || !is_digit(*at))
        return false;
    errno = 0;
    *step = strtoull(at, &end, 10);
    return errno == 0 && end == json_skip_value(at);
}

static int by_step(const void *a, const void *b)
{
    return COMPARE(((const struct capture *)a)->step, ((const struct capture *)b)->step);
}

static bool read_plan(struct arena *arena, const json_t *plan, const char *at, const char *path,
                      struct campaign *campaign, struct error *err)
{
    struct strings bundles = {0};

    if (!at || json_array_size(plan) == 0)
        return error_set(err, ERROR_CORRUPT, FORM_HINT, "%s: plans no capture", path);
    at = json_skip_space(at + 1);
    for (size_t i = 0; i < json_array_size(plan); i++) {
        struct capture capture = {
            .bundle = json_string_value(json_object_get(json_array_get(plan, i), "bundle"))};

        if (!capture.bundle || !read_step(at, &capture.step))
            return error_set(err, ERROR_CORRUPT, FORM_HINT,
                             "%s: planned[%zu] needs a whole capture_step and a bundle", path, i);
        if (!is_safe_path(capture.bundle))
            return error_set(err, ERROR_CORRUPT,
                             "write it from the manifest's folder, without \"..\", a backslash or "
                             "a leading \"./\"",
                             "%s: planned[%zu] has the unsafe path \"%s\"", path, i,
                             capture.bundle);
        if (strings_add(arena, &bundles, slice_of(capture.bundle)) != i)
            return error_set(err, ERROR_CORRUPT, "give each capture a bundle of its own",
                             "%s: plans the bundle \"%s\" twice", path, capture.bundle);
        *VEC_PUSH(arena, &campaign->captures) = capture;
        at = json_skip_value(at);
        at = at ? json_scan_separator(at, ']') : NULL;
    }
    VEC_SORT(&campaign->captures, by_step);
    for (uint32_t i = 1; i < campaign->captures.count; i++)
        if (campaign->captures.items[i].step == campaign->captures.items[i - 1].step)
            return error_set(err, ERROR_CORRUPT, "plan each step once",
                             "%s: plans step %" PRIu64 " twice", path,
                             campaign->captures.items[i].step);
    return true;
}

static void release_json(void *value)
{
    json_decref(value);
}

bool campaign_parse(struct arena *arena, struct slice text, const char *path,
                    struct campaign *campaign, struct error *err)
{
    json_error_t fault;
    json_t *root =
        json_loadb(text.at, text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);

    if (!root)
        return error_set(err, ERROR_CORRUPT, FORM_HINT, "%s: line %d: %s", path, fault.line,
                         fault.text);
    arena_defer(arena, release_json, root);
    const char *schema = json_string_value(json_object_get(root, "schema"));
    *campaign = (struct campaign){
        .id = json_string_value(json_object_get(root, "campaign_id")),
        .entrypoint = json_string_value(json_object_get(root, "entrypoint")),
        .has_profiles = texts_match(schema, PROFILE_CAMPAIGN_SCHEMA),
    };
    if (!campaign->has_profiles && !texts_match(schema, CAMPAIGN_SCHEMA))
        return error_set(
            err, ERROR_UNSUPPORTED, FORM_HINT,
            "%s: its schema is neither " CAMPAIGN_SCHEMA " nor " PROFILE_CAMPAIGN_SCHEMA, path);
    bool has_id = campaign->id && !run_is_blank(campaign->id);
    if (!has_id || !campaign->entrypoint || run_is_blank(campaign->entrypoint))
        return error_set(err, ERROR_CORRUPT, FORM_HINT, "%s: its %s is missing or blank", path,
                         has_id ? "entrypoint" : "campaign_id");
    return read_plan(arena, json_object_get(root, "planned"),
                     json_find_member(json_skip_space(text.at), "planned"), path, campaign, err);
}

/* NULL if it is the run that was planned. */
static const char *mismatch(struct arena *arena, const struct campaign *campaign,
                            const struct capture *capture, const struct kept_run *run)
{
    if (!run->entrypoint || !run->capture_step.is_set)
        return text_format(arena, "the bundle was published without %s",
                           run->entrypoint ? "--capture-step" : "--workload");
    if (!texts_match(run->entrypoint, campaign->entrypoint))
        return text_format(arena, "the plan is for \"%s\", and the bundle's %s is \"%s\"",
                           campaign->entrypoint, run->profile ? "workload" : "entrypoint",
                           run->entrypoint);
    if (run->capture_step.value != capture->step)
        return text_format(arena,
                           "the plan is for step %" PRIu64 ", and the bundle holds step %" PRIu64,
                           capture->step, run->capture_step.value);
    return NULL;
}

void campaign_place(struct arena *arena, struct campaign *campaign, struct capture *capture,
                    const struct kept_run *run)
{
    const char *other = mismatch(arena, campaign, capture, run);

    campaign->has_profiles |= run->profile != NULL;
    capture->run = *run;
    capture->message = other ? other : run->failure;
    capture->state = other          ? CAPTURE_IDENTITY_MISMATCH
                     : run->failure ? CAPTURE_FAILED_RUN
                                    : CAPTURE_PUBLISHED;
}
