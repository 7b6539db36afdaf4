/* capture_step BUNDLE STEP [SCENE]: records one step and publishes it. The scenes:
 *   failed    it ends as failed
 *   open      a span is left open for a first attempt
 *   overtaken another capture of the same step is published meanwhile
 *   nsight    the first attempt names a missing Nsight folder, and there is no second */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpuscope_capture.h"

static int print(void *file, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) != size;
}

static gpuscope_status capture_step(gpuscope_context *context, const gpuscope_run *run,
                                    const char *bundle, const char *scene)
{
    gpuscope_capture *capture;
    gpuscope_status status = gpuscope_capture_open(context, run, bundle, &capture);

    if (status != GPUSCOPE_OK)
        return status;
    gpuscope_recorder *recorder = gpuscope_capture_recorder(capture);
    gpuscope_span step = gpuscope_span_begin_measured(recorder, "update");
    fputs(recorder ? "recording\n" : "not recording\n", stderr);
    if (strcmp(scene, "open") == 0 &&
        gpuscope_capture_publish(context, capture, NULL, NULL, NULL, NULL))
        fprintf(stderr, "%s\n", gpuscope_error_message(context));
    if (strcmp(scene, "overtaken") == 0)
        capture_step(context, run, bundle, "quiet");
    gpuscope_span_end(recorder, step);
    status =
        gpuscope_capture_publish(context, capture, strcmp(scene, "failed") == 0 ? "NaN loss" : NULL,
                                 strcmp(scene, "nsight") == 0 ? "absent" : NULL,
                                 strcmp(scene, "quiet") == 0 ? NULL : print, stdout);
    gpuscope_capture_free(capture);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    gpuscope_context *context = gpuscope_context_new();
    gpuscope_run *run =
        gpuscope_run_new(GPUSCOPE_TRAIN, "train", strtoull(argv[2], NULL, 10), "cpu");
    gpuscope_status status = capture_step(context, run, argv[1], argc > 3 ? argv[3] : "");

    if (status != GPUSCOPE_OK)
        fprintf(stderr, "%s: %s\n", gpuscope_error_code(context), gpuscope_error_message(context));
    gpuscope_run_free(run);
    gpuscope_context_free(context);
    return (int)status;
}
