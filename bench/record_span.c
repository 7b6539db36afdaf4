/* Prints what a span costs, begin plus end, in nanoseconds: recorded, with a NULL recorder, and
 * to write afterwards. Usage: record_span FILE SPANS */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "gpuscope_record.h"

static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double cost_ns(gpuscope_recorder *recorder, long spans)
{
    double began = now_ns();

    for (long i = 0; i < spans; i++)
        gpuscope_span_end(recorder,
                          gpuscope_span_begin(recorder, "Linear::forward", GPUSCOPE_SPAN_MODULE));
    return (now_ns() - began) / (double)spans;
}

static void *do_nothing(void *arg)
{
    return arg;
}

int main(int count, char **words)
{
    gpuscope_recorder *recorder;
    gpuscope_record_error error;
    pthread_t thread;

    if (count != 3)
        return 2;
    /* glibc's locks are cheaper until a program has made a thread, and real programs have. */
    if (pthread_create(&thread, NULL, do_nothing, NULL) || pthread_join(thread, NULL))
        return 1;
    long spans = atol(words[2]);
    gpuscope_run *run = gpuscope_run_new(GPUSCOPE_INFER, "bench", 1, "cpu");

    if (gpuscope_recorder_open(run, words[1], &recorder, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    gpuscope_span measured = gpuscope_span_begin_measured(recorder, "measured");
    double recorded_ns = cost_ns(recorder, spans), skipped_ns = cost_ns(NULL, spans);

    gpuscope_span_end(recorder, measured);
    double began = now_ns();
    gpuscope_record_status status = gpuscope_recorder_finish(recorder);

    printf("%.1f %.1f %.1f\n", recorded_ns, skipped_ns, (now_ns() - began) / (double)spans);
    gpuscope_recorder_free(recorder);
    gpuscope_run_free(run);
    return status != GPUSCOPE_RECORD_OK;
}
