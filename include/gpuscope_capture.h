/* Records one call and publishes it as a bundle. Link with libgpuscope and libgpuscope_record.
 *
 *     gpuscope_capture *capture;
 *     if (gpuscope_capture_open(context, run, "runs/step-10", &capture))
 *         fprintf(stderr, "%s\n", gpuscope_error_message(context));
 *     gpuscope_recorder *recorder = gpuscope_capture_recorder(capture);
 *     ...
 *     gpuscope_capture_publish(context, capture, NULL, NULL, write, stdout);
 *     gpuscope_capture_free(capture);
 *
 * It is safe to run again after a crash. A bundle at the destination with the same entrypoint,
 * correlation id, phase, step and device counts as published already, even if its capture failed.
 * Anything else there is an error, and is never overwritten. */
#ifndef GPUSCOPE_CAPTURE_H
#define GPUSCOPE_CAPTURE_H

#include "gpuscope.h"
#include "gpuscope_record.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpuscope_capture gpuscope_capture;

/* Begins to record into a hidden file beside `bundle`. On failure `*capture` is NULL, and the
 * context has the error. The run may be freed afterwards. If `bundle` is relative, keep the working
 * directory until it is published. */
GPUSCOPE_API gpuscope_status gpuscope_capture_open(gpuscope_context *context,
                                                   const gpuscope_run *run, const char *bundle,
                                                   gpuscope_capture **capture);

/* The capture owns it. It is NULL, with which recording does nothing, if the bundle was published
 * already or `capture` is NULL. */
GPUSCOPE_API gpuscope_recorder *gpuscope_capture_recorder(const gpuscope_capture *capture);

/* Finishes the recorder, as failed if `failure_reason` is not NULL, and publishes the bundle with
 * the reports in `nsight_dir`, which may be NULL. A capture that the recorder itself had to end as
 * failed is published too. The candle-graph/publication/1 receipt goes to `write`, unless that is
 * NULL. The hidden file is removed on success; after an error it stays, and this may be called
 * again. */
GPUSCOPE_API gpuscope_status gpuscope_capture_publish(gpuscope_context *context,
                                                      gpuscope_capture *capture,
                                                      const char *failure_reason,
                                                      const char *nsight_dir,
                                                      gpuscope_write_fn *write, void *arg);

/* Accepts NULL. What was recorded but not published stays in the hidden file. */
GPUSCOPE_API void gpuscope_capture_free(gpuscope_capture *capture);

#ifdef __cplusplus
}
#endif

#endif
