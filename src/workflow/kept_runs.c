#include "workflow/kept_runs.h"

#include <sys/stat.h>

#include "read/run_trace.h"
#include "workflow/bundle.h"
#include "workflow/campaign_manifest.h"

static const struct profile_sample *read_sample(struct arena *arena, const struct bundle *bundle,
                                                struct error *err)
{
    const char *path = bundle_path(arena, bundle, BUNDLE_RUN);
    struct slice text;

    if (!bundle_read(arena, bundle, BUNDLE_RUN, &text, err))
        return NULL;
    const struct profile_sample *sample = run_sample_parse(arena, text, path, err);
    if (!sample || texts_match(sample->run_id, bundle->receipt.run_id))
        return sample;
    error_set(err, ERROR_UNVERIFIED, "publish the recording again with `gpuscope report`",
              "%s: is of the run \"%s\", and its bundle of \"%s\"", path, sample->run_id,
              bundle->receipt.run_id);
    return NULL;
}

bool kept_run_from_bundle(struct arena *arena, const char *path, const struct control *control,
                          struct kept_run *run, struct error *err)
{
    const struct bundle *bundle = bundle_verify(arena, path, control, err);

    if (!bundle)
        return false;
    if (bundle->receipt.kind == BUNDLE_OF_PROFILE) {
        const struct profile_sample *sample = read_sample(arena, bundle, err);

        if (!sample)
            return false;
        *run = kept_run_of_profile(sample);
    } else {
        const struct run_trace *trace = bundle_read_trace(arena, bundle, control, err);

        if (!trace)
            return false;
        *run = kept_run_of_trace(trace);
    }
    run->path = path;
    run->manifest_sha256 = bundle->receipt.manifest_sha256;
    return true;
}

bool kept_run_from_trace(struct arena *arena, const char *path, const struct control *control,
                         struct kept_run *run, struct error *err)
{
    struct stat status;

    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return error_set(err, ERROR_UNREADABLE, "bundles are compared without --unverified-traces",
                         "%s: is a folder, not a run trace", path);
    struct input *input = input_open(arena, path, control, err);
    const struct run_trace *trace = input ? run_trace_read(arena, input, false, err) : NULL;
    if (!trace)
        return false;
    *run = kept_run_of_trace(trace);
    run->path = path;
    return true;
}

static const char *copy_or_null(struct arena *arena, const char *text)
{
    return text ? text_copy(arena, slice_of(text)) : NULL;
}

/* Fails only for what says nothing of the bundle. */
static bool find_state(struct arena *arena, const char *path, const struct control *control,
                       struct campaign *campaign, struct capture *capture, struct error *err)
{
    struct kept_run run;
    struct error fault;
    struct stat status;

    if (stat(path, &status) != 0)
        return true;
    if (kept_run_from_bundle(arena, path, control, &run, &fault)) {
        campaign_place(arena, campaign, capture, &run);
        return true;
    }
    if (fault.code == ERROR_CANCELLED || fault.code == ERROR_NO_MEMORY) {
        *err = fault;
        return false;
    }
    capture->state = CAPTURE_VERIFICATION_FAILED;
    capture->message = copy_or_null(arena, fault.message);
    return true;
}

const struct campaign *campaign_load(struct arena *arena, const char *path, bool keeps_runs,
                                     const struct control *control, struct error *err)
{
    struct campaign *campaign = campaign_manifest_read(arena, path, control, err);
    const char *slash = strrchr(path, '/');

    if (!campaign)
        return NULL;
    for (uint32_t i = 0; i < campaign->captures.count; i++) {
        struct capture *capture = &campaign->captures.items[i];
        struct arena *own = arena_child(arena);
        const char *bundle =
            text_format(own, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, capture->bundle);

        if (!find_state(own, bundle, control, campaign, capture, err))
            return NULL;
        if (keeps_runs)
            continue;
        capture->message = copy_or_null(arena, capture->message);
        capture->run =
            (struct kept_run){.run_id = copy_or_null(arena, capture->run.run_id),
                              .manifest_sha256 = copy_or_null(arena, capture->run.manifest_sha256)};
        arena_free(own);
    }
    return campaign;
}
