/* Events about a tensor's values: statistics and gradients. Elements are read with no lock held. */
#include <math.h>

#include "record/elements.h"
#include "record/recorder.h"

static double finite_or_zero(double value)
{
    return isfinite(value) ? value : 0;
}

static const char *log_stats(gpuscope_recorder *recorder, gpuscope_span span,
                             const gpuscope_tensor *tensor, const gpuscope_stats *stats)
{
    struct log *log = &recorder->log;
    uint64_t elements;
    const char *fault = gsr_count_elements(tensor->shape, tensor->rank, &elements);

    if (fault || !recorder_span(recorder, span))
        return fault ? fault : UNKNOWN_SPAN;
    if (gsr_is_blank(tensor->label) || !tensor->dtype)
        return "it needs a label that is not blank, and a dtype";
    if (stats->non_finite > elements)
        return "it has more non-finite elements than elements";
    if (stats->rms < 0 || stats->abs_max < 0)
        return "its rms or abs_max is negative";
    gsr_log_begin(log, "tensor_stats");
    gsr_log_number(log, TOKEN_SPAN_ID, "span_id", span);
    gsr_log_text(log, "label", tensor->label);
    gsr_log_shape(log, tensor->shape, tensor->rank);
    gsr_log_text(log, "dtype", tensor->dtype);
    log_count(log, "elements", elements);
    log_count(log, "non_finite", stats->non_finite);
    /* Adding 0 turns -0.0 into 0.0. */
    gsr_log_real(log, "rms", finite_or_zero(stats->rms) + 0.0);
    gsr_log_real(log, "abs_max", finite_or_zero(stats->abs_max) + 0.0);
    gsr_log_real(log, "mean", finite_or_zero(stats->mean));
    return NULL;
}

static gpuscope_record_status record_stats(gpuscope_recorder *recorder, gpuscope_span span,
                                           const gpuscope_tensor *tensor,
                                           const gpuscope_stats *stats, const char *fault)
{
    gpuscope_record_status status = gsr_event_enter(recorder);

    return status ? status
                  : gsr_event_leave(recorder, NO_EVIDENCE, "tensor statistics",
                                    fault ? fault : log_stats(recorder, span, tensor, stats));
}

gpuscope_record_status gpuscope_record_stats_sized(gpuscope_recorder *recorder, gpuscope_span span,
                                                   const gpuscope_tensor *tensor,
                                                   size_t tensor_size, const gpuscope_stats *stats,
                                                   size_t stats_size)
{
    gpuscope_tensor our_tensor;
    gpuscope_stats ours;

    if (!recorder)
        return GPUSCOPE_RECORD_OK;
    bool ok = gsr_take(&our_tensor, sizeof our_tensor, tensor, tensor_size,
                       SIZE_UP_TO(gpuscope_tensor, dense_bytes)) &&
              gsr_take(&ours, sizeof ours, stats, stats_size, SIZE_UP_TO(gpuscope_stats, mean));
    return record_stats(recorder, span, &our_tensor, &ours, ok ? NULL : UNKNOWN_STRUCT);
}

gpuscope_record_status gpuscope_record_tensor_stats_sized(gpuscope_recorder *recorder,
                                                          gpuscope_span span,
                                                          const gpuscope_tensor *tensor,
                                                          size_t size, const void *data)
{
    gpuscope_tensor ours;
    struct reduction result;

    if (!recorder)
        return GPUSCOPE_RECORD_OK;
    bool ok = gsr_take(&ours, sizeof ours, tensor, size, SIZE_UP_TO(gpuscope_tensor, dense_bytes));
    gpuscope_buffer buffer = {.data = data, .dtype = ours.dtype};
    const char *fault =
        ok ? gsr_count_elements(ours.shape, ours.rank, &buffer.elements) : UNKNOWN_STRUCT;

    return record_stats(recorder, span, &ours, &result.stats,
                        fault ? fault : gsr_reduce(&buffer, &result));
}

gpuscope_record_status gpuscope_record_scalar(gpuscope_recorder *recorder, gpuscope_span span,
                                              const char *label, double value)
{
    if (!recorder)
        return GPUSCOPE_RECORD_OK;
    double size = value < 0 ? -value : value;

    return record_stats(recorder, span, &(gpuscope_tensor){.label = label, .dtype = "f64"},
                        &(gpuscope_stats){isfinite(value) ? 0u : 1u, size, size, value}, NULL);
}

static const char *log_gradient(gpuscope_recorder *recorder, const char *root, const char *key,
                                gpuscope_gradient_state state, double norm)
{
    static const char *const states[] = {"present", "missing", "zero", "non_finite"};
    struct log *log = &recorder->log;

    if (gsr_is_blank(root) || gsr_is_blank(key))
        return "its root or key is blank";
    if ((unsigned)state >= COUNT_OF(states))
        return "its state is not a gpuscope_gradient_state";
    if (state == GPUSCOPE_GRADIENT_PRESENT && !(isfinite(norm) && norm > 0))
        return "one that is present needs a finite norm above 0";
    if (state != GPUSCOPE_GRADIENT_PRESENT && (norm != 0 || signbit(norm)))
        return "one that is not present takes a norm of 0.0";
    gsr_log_begin(log, "gradient");
    gsr_log_number(log, TOKEN_GRADIENT_ID, "event_id", ++recorder->gradient_events);
    gsr_log_text(log, "root", root);
    gsr_log_text(log, "key", key);
    gsr_log_text(log, "state", states[state]);
    if (state == GPUSCOPE_GRADIENT_PRESENT || state == GPUSCOPE_GRADIENT_ZERO)
        gsr_log_real(log, "norm", norm);
    return NULL;
}

static gpuscope_record_status record_gradient(gpuscope_recorder *recorder, const char *root,
                                              const char *key, gpuscope_gradient_state state,
                                              double norm, const char *fault)
{
    gpuscope_record_status status = gsr_event_enter(recorder);

    return status ? status
                  : gsr_event_leave(recorder, GPUSCOPE_EVIDENCE_GRADIENTS, "gradient",
                                    fault ? fault : log_gradient(recorder, root, key, state, norm));
}

gpuscope_record_status gpuscope_record_gradient(gpuscope_recorder *recorder, const char *root,
                                                const char *key, gpuscope_gradient_state state,
                                                double norm)
{
    return recorder ? record_gradient(recorder, root, key, state, norm, NULL) : GPUSCOPE_RECORD_OK;
}

static gpuscope_record_status record_planned(gpuscope_recorder *recorder, const struct row *entry,
                                             gpuscope_gradient_fn *gradient_of, void *arg)
{
    const char *root = entry->text[0], *key = entry->text[1];
    gpuscope_buffer buffer = {0};
    struct reduction result;

    if (!gradient_of(arg, root, key, &buffer))
        return record_gradient(recorder, root, key, GPUSCOPE_GRADIENT_MISSING, 0, NULL);
    const char *fault = gsr_reduce(&buffer, &result);

    if (result.stats.non_finite > 0 || !isfinite(result.norm))
        return record_gradient(recorder, root, key, GPUSCOPE_GRADIENT_NON_FINITE, 0, NULL);
    return record_gradient(recorder, root, key,
                           result.norm > 0 ? GPUSCOPE_GRADIENT_PRESENT : GPUSCOPE_GRADIENT_ZERO,
                           result.norm, fault);
}

gpuscope_record_status gpuscope_record_planned_gradients(gpuscope_recorder *recorder,
                                                         gpuscope_gradient_fn *gradient_of,
                                                         void *arg)
{
    gpuscope_record_status status = recorder ? gsr_event_enter(recorder) : GPUSCOPE_RECORD_OK;

    if (!recorder || status)
        return status;
    if (!gradient_of || recorder->plan_count == 0)
        return gsr_event_leave(recorder, NO_EVIDENCE, "planned gradients",
                               gradient_of ? "the run has no gradient plan"
                                           : "the function is NULL");
    if (recorder->has_recorded_plan)
        status = gsr_refuse(recorder, GPUSCOPE_RECORD_OUT_OF_ORDER, "planned gradients",
                            "they were already recorded");
    recorder->has_recorded_plan = true;
    lock_release(&recorder->lock);
    for (size_t i = 0; i < recorder->plan_count && !status; i++)
        status = record_planned(recorder, &recorder->plan[i], gradient_of, arg);
    return status;
}
