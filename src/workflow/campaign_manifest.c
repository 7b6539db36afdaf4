#include "workflow/campaign_manifest.h"

#include <inttypes.h>

#include "base/json_value.h"
#include "read/input.h"
#include "workflow/bundle.h"

#define MOST_BYTES ((size_t)64 << 20)
#define FORM_HINT                                                                                  \
    "a manifest is {\"schema\": \"" CAMPAIGN_SCHEMA "\", \"campaign_id\", \"entrypoint\", "        \
    "\"planned\": [{\"capture_step\", \"bundle\"}]}"

static int by_step(const void *a, const void *b)
{
    return COMPARE(((const struct capture *)a)->step, ((const struct capture *)b)->step);
}

static bool check_plan(struct arena *arena, const char *path, struct campaign *campaign,
                       struct error *err)
{
    struct strings bundles = {0};

    if (campaign->captures.count == 0)
        return error_set(err, ERROR_CORRUPT, FORM_HINT, "%s: plans no capture", path);
    VEC_SORT(&campaign->captures, by_step);
    for (uint32_t i = 0; i < campaign->captures.count; i++) {
        const struct capture *capture = &campaign->captures.items[i];

        if (i > 0 && capture->step == capture[-1].step)
            return error_set(err, ERROR_CORRUPT, "plan each step once",
                             "%s: plans step %" PRIu64 " twice", path, capture->step);
        if (!bundle_path_is_safe(capture->bundle))
            return error_set(err, ERROR_CORRUPT,
                             "write it from the manifest's folder, without \"..\", a backslash or "
                             "a leading \"./\"",
                             "%s: step %" PRIu64 " has the unsafe path \"%s\"", path, capture->step,
                             capture->bundle);
        if (strings_add(arena, &bundles, slice_of(capture->bundle)) != i)
            return error_set(err, ERROR_CORRUPT, "give each capture a bundle of its own",
                             "%s: plans the bundle \"%s\" twice", path, capture->bundle);
    }
    return true;
}

static const char *read_name(struct json_value value)
{
    const char *text = jv_text(value);

    jv_expect(value, text && !run_is_blank(text), "a text that is not blank");
    return text;
}

struct campaign *campaign_manifest_read(struct arena *arena, const char *path,
                                        const struct control *control, struct error *err)
{
    static const char *const schemas[] = {CAMPAIGN_SCHEMA, PROFILE_CAMPAIGN_SCHEMA};
    struct json_parser parser = {arena, path, FORM_HINT, err, .scratch.arena = arena};
    struct campaign *campaign = NEW(arena, struct campaign);
    struct input *input = input_open(arena, path, control, err);
    struct buffer text = {.arena = arena};

    if (!input || !input_read_all(input, &text, MOST_BYTES, err))
        return NULL;
    struct json_value root = jv_document(&parser, (struct slice){text.bytes, text.size});
    campaign->has_profiles = jv_choice(jv_member(root, "schema"), schemas, COUNT_OF(schemas)) == 1;
    campaign->id = read_name(jv_member(root, "campaign_id"));
    campaign->entrypoint = read_name(jv_member(root, "entrypoint"));
    JV_EACH (row, jv_member(root, "planned")) {
        struct capture capture = {.step = jv_number(jv_member(row, "capture_step"))};

        capture.bundle = jv_text(jv_member(row, "bundle"));
        *VEC_PUSH(arena, &campaign->captures) = capture;
    }
    return !parser.failed && check_plan(arena, path, campaign, err) ? campaign : NULL;
}
