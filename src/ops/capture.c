/* The functions of gpuscope_capture.h. Only the library has this file, as it needs the recorder. */
#include <unistd.h>

#include "gpuscope_capture.h"
#include "ops/operation.h"
#include "workflow/run_bundle.h"
#include "workflow/staging.h"

struct gpuscope_capture {
    struct arena *arena; /* owns the capture */
    const char *destination, *trace_path;
    struct run_provenance identity;
    gpuscope_recorder *recorder;
};

struct call {
    struct arena *arena; /* the capture's */
    const gpuscope_run *run;
    const char *destination, *failure_reason, *nsight_dir;
    gpuscope_capture *capture;
    struct sink out;
};

static bool is_same_capture(const struct run_provenance *a, const struct run_provenance *b)
{
    return strcmp(a->entrypoint, b->entrypoint) == 0 &&
           strcmp(a->correlation_id, b->correlation_id) == 0 && a->phase == b->phase &&
           a->capture_step == b->capture_step && strcmp(a->device, b->device) == 0;
}

/* Leaves `*found` NULL if the destination is vacant. */
static bool find_published(struct arena *arena, const gpuscope_capture *capture,
                           const struct control *control, const struct bundle **found,
                           struct error *err)
{
    struct error fault = {0};

    *found = NULL;
    if (staging_is_vacant(arena, capture->destination, &fault))
        return true;
    const struct bundle *bundle = bundle_verify(arena, capture->destination, control, &fault);
    const struct run_trace *run = bundle ? bundle_read_trace(arena, bundle, control, &fault) : NULL;
    if (run && is_same_capture(&run->provenance, &capture->identity)) {
        *found = bundle;
        return true;
    }
    if (fault.code == ERROR_CANCELLED || fault.code == ERROR_NO_MEMORY) {
        *err = fault;
        return false;
    }
    return error_set(err, ERROR_EXISTS, "a bundle is never overwritten; choose a new name",
                     "%s: already exists, and %s%s", capture->destination,
                     run ? "holds another capture" : "is no sound bundle of a run trace: ",
                     run ? "" : fault.message);
}

static bool refuse(const gpuscope_record_error *fault, struct error *err)
{
    return error_set(err,
                     fault->status == GPUSCOPE_RECORD_WRITE_FAILED ? ERROR_WRITE
                     : fault->status == GPUSCOPE_RECORD_NO_MEMORY  ? ERROR_NO_MEMORY
                                                                   : ERROR_USAGE,
                     "the message is the recorder's", "%s", fault->message);
}

static bool describe(void *arg, struct error *err)
{
    struct call *call = arg;
    struct arena *arena = call->arena;
    gpuscope_capture *capture = NEW(arena, gpuscope_capture);

    capture->arena = arena;
    capture->destination = text_copy(arena, slice_of(call->destination));
    capture->identity = (struct run_provenance){
        .entrypoint = text_copy(arena, slice_of(gpuscope_run_entrypoint(call->run))),
        .correlation_id = text_copy(arena, slice_of(gpuscope_run_correlation_id(call->run))),
        .device = text_copy(arena, slice_of(gpuscope_run_device(call->run))),
        .phase = gpuscope_run_phase(call->run) == GPUSCOPE_TRAIN ? RUN_TRAIN : RUN_INFER,
        .capture_step = gpuscope_run_step(call->run),
    };
    const char *sibling = staging_sibling(arena, call->destination, "trace", err);
    capture->trace_path = sibling ? text_format(arena, "%s.jsonl", sibling) : NULL;
    call->capture = capture;
    return sibling != NULL;
}

static bool open_capture(struct arena *arena, const struct control *control, void *arg,
                         struct error *err)
{
    struct call *call = arg;
    const struct bundle *found;
    gpuscope_record_error fault;

    if (!call->destination)
        return error_set(err, ERROR_USAGE, "name a folder that does not exist yet",
                         "no bundle was named");
    if (gpuscope_run_check(call->run, &fault) != GPUSCOPE_RECORD_OK)
        return refuse(&fault, err);
    call->arena = arena_new(NULL);
    if (!call->arena)
        arena_fail(arena);
    if (!arena_try(call->arena, describe, call, err) ||
        !find_published(arena, call->capture, control, &found, err))
        return false;
    return found ||
           gpuscope_recorder_open(call->run, call->capture->trace_path, &call->capture->recorder,
                                  &fault) == GPUSCOPE_RECORD_OK ||
           refuse(&fault, err);
}

gpuscope_status gpuscope_capture_open(gpuscope_context *context, const gpuscope_run *run,
                                      const char *bundle, gpuscope_capture **capture)
{
    struct call call = {.run = run, .destination = bundle};
    gpuscope_status status = context_run(context, open_capture, &call);

    if (status != GPUSCOPE_OK)
        arena_free(call.arena);
    *capture = status == GPUSCOPE_OK ? call.capture : NULL;
    return status;
}

gpuscope_recorder *gpuscope_capture_recorder(const gpuscope_capture *capture)
{
    return capture ? capture->recorder : NULL;
}

static bool publish_capture(struct arena *arena, const struct control *control, void *arg,
                            struct error *err)
{
    struct call *call = arg;
    const gpuscope_capture *capture = call->capture;
    const struct bundle *found, *made = NULL;
    gpuscope_record_error fault = {0};

    if (!capture)
        return error_set(err, ERROR_USAGE, "check what gpuscope_capture_open() returned",
                         "there is no capture");
    /* Whatever this says, the file decides: it can be published once it has its terminal. */
    if (call->failure_reason
            ? gpuscope_recorder_finish_failed(capture->recorder, call->failure_reason)
            : gpuscope_recorder_finish(capture->recorder))
        gpuscope_recorder_error(capture->recorder, &fault);
    if (!find_published(arena, capture, control, &found, err))
        return false;
    if (!found)
        made = run_bundle_publish(arena, capture->trace_path, call->nsight_dir,
                                  capture->destination, control, err);
    if (!found && !made && err->code == ERROR_TRUNCATED && fault.status)
        return refuse(&fault, err);
    if (!found && !made &&
        (err->code != ERROR_EXISTS || !find_published(arena, capture, control, &found, err) ||
         !found))
        return false;
    unlink(capture->trace_path);
    if (call->out.write)
        receipt_write_publication(&(struct json_writer){.sink = &call->out}, capture->destination,
                                  made != NULL, made ? &made->receipt : &found->receipt);
    return !call->out.write || sink_finish(&call->out, err);
}

gpuscope_status gpuscope_capture_publish(gpuscope_context *context, gpuscope_capture *capture,
                                         const char *failure_reason, const char *nsight_dir,
                                         gpuscope_write_fn *write, void *arg)
{
    struct call call = {.failure_reason = failure_reason,
                        .nsight_dir = nsight_dir,
                        .capture = capture,
                        .out = {.write = write, .arg = arg, .name = "the receipt"}};

    return context_run(context, publish_capture, &call);
}

void gpuscope_capture_free(gpuscope_capture *capture)
{
    if (!capture)
        return;
    gpuscope_recorder_free(capture->recorder);
    arena_free(capture->arena);
}
