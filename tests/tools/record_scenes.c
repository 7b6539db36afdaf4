/* Programs that use the recorder, for the tests. Usage: record_scenes SCENE FILE [NUMBER]
 * It prints the mirrors that were found, and exits with the status of the finish. */
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gpuscope_record.h"

enum { THREADS = 4, ROUNDS = 500 };

static gpuscope_recorder *recorder;
static gpuscope_span measured;

static bool gradient_of(void *arg, const char *root, const char *key, gpuscope_buffer *gradient)
{
    static const float some[] = {3, -4}, zeros[] = {0, 0}, broken[] = {1, NAN};

    (void)root;
    *gradient = (gpuscope_buffer){*key == 'g' ? zeros : arg ? broken : some, 2, "f32"};
    return *key != 'e';
}

/* The plan is that of the corpus's train-step.jsonl, in another order. */
static void describe_everything(gpuscope_run *run)
{
    gpuscope_run_set_tag(run, "z", "old");
    gpuscope_run_set_tag(run, "a\"", "\xc3\xa9");
    gpuscope_run_set_tag(run, "z", "new");
    gpuscope_run_set_candle_version(run, "0.9");
    gpuscope_run_set_sync(run, GPUSCOPE_SYNC_EVERY_SPAN);
    gpuscope_run_set_scope(run, GPUSCOPE_SCOPE_PRODUCTION_EQUIVALENT);
    gpuscope_run_set_comparison_identity(
        run, &(gpuscope_comparison_identity){"i", "w", "m", "c", "d", "s", 8, 1, "f32", "x", "p"});
    for (gpuscope_evidence sort = 0; sort <= GPUSCOPE_EVIDENCE_DEVICE_TIMING; sort++)
        gpuscope_run_set_coverage(run, sort, GPUSCOPE_COVERAGE_COMPLETE);
    gpuscope_run_require_label(run, "forward", GPUSCOPE_LABEL_GPU);
    gpuscope_run_require_label(run, "optimizer", GPUSCOPE_LABEL_CPU_ONLY);
    gpuscope_run_plan_gradient(run, "model", "linear.weight", "trainable");
    gpuscope_run_plan_gradient(run, "model", "gate.scale", "routed");
    gpuscope_run_plan_gradient(run, "model", "linear.bias", "trainable");
    gpuscope_run_plan_gradient(run, "model", "embed.table", "frozen");
    gpuscope_run_plan_family(run, "trainable", GPUSCOPE_FAMILY_ACTIVE, 2);
    gpuscope_run_plan_family(run, "frozen", GPUSCOPE_FAMILY_INACTIVE, 0);
    gpuscope_run_plan_family(run, "routed", GPUSCOPE_FAMILY_DATA_CONDITIONAL, 1);
}

static void record_everything(bool has_nan)
{
    static const char *const names[] = {"", "forward", "backward", "optimizer"};
    uint64_t shape[] = {2, 3}, zero = 0;

    for (gpuscope_step step = GPUSCOPE_STEP_FORWARD; step <= GPUSCOPE_STEP_OPTIMIZER; step++) {
        gpuscope_span outer = gpuscope_span_begin_step(recorder, names[step], step, 0);
        gpuscope_span span = gpuscope_span_begin(recorder, "mul", GPUSCOPE_SPAN_OP);
        gpuscope_tensor tensor = {.id = names[step],
                                  .shape = shape,
                                  .rank = 2,
                                  .dtype = "bf16",
                                  .category = GPUSCOPE_CATEGORY_BY_STEP};

        gpuscope_record_tensor(recorder, span, &tensor);
        gpuscope_record_memory(recorder, span, &tensor, &(gpuscope_memory){.bytes = 256});
        gpuscope_record_op(
            recorder, span,
            &(gpuscope_op){"mul", .output = tensor.id, .shape = shape, .rank = 2, .dtype = "bf16"});
        gpuscope_span_end(recorder, span);
        gpuscope_record_memory(recorder, outer, &tensor,
                               &(gpuscope_memory){GPUSCOPE_MEMORY_FREE, .bytes = 256});
        gpuscope_span_end(recorder, outer);
        gpuscope_record_call_edge(recorder, measured, outer, 0);
        gpuscope_record_device_interval(
            recorder, span, &(gpuscope_device_interval){NULL, "0", "c", "event", step * 100, 50});
    }
    gpuscope_record_data_edge(recorder, "forward", "backward");
    gpuscope_record_device_memory(recorder, &(gpuscope_device_memory){.free_bytes = &zero});
    gpuscope_record_scalar(recorder, measured, "loss", -0.1);
    gpuscope_record_scalar(recorder, measured, "broken", -INFINITY);
    gpuscope_record_planned_gradients(recorder, gradient_of, has_nan ? recorder : NULL);
    gpuscope_span_add_completed(recorder, "prefetch", 0, 0, gpuscope_recorder_now(recorder));
}

static void *work(void *is_tied)
{
    for (int i = 0; i < ROUNDS; i++) {
        gpuscope_span outer = is_tied ? gpuscope_span_begin_under(recorder, measured, "tied", 0)
                                      : gpuscope_span_begin(recorder, "free", 0);
        gpuscope_span inner = gpuscope_span_begin(recorder, "inner", GPUSCOPE_SPAN_OP);

        gpuscope_record_op(recorder, inner, &(gpuscope_op){"op", .dtype = "f32"});
        gpuscope_span_end(recorder, inner);
        gpuscope_span_end(recorder, outer);
        if (i % 100 == 0)
            gpuscope_recorder_flush(recorder);
    }
    return NULL;
}

static void record_threads(void)
{
    pthread_t threads[THREADS];

    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, i % 2 ? threads : NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Lets the file grow by this much and no more. */
static void limit_growth(const char *path, rlim_t bytes)
{
    FILE *file = fopen(path, "r");

    gpuscope_recorder_flush(recorder);
    fseek(file, 0, SEEK_END);
    bytes += (rlim_t)ftell(file);
    fclose(file);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes});
}

int main(int count, char **words)
{
    const char *scene = words[1], *path = words[2];
    gpuscope_run *run = gpuscope_run_new(GPUSCOPE_TRAIN, "scene", 1, "cuda:0");
    bool is_everything = strcmp(scene, "everything") == 0;

    setlocale(LC_ALL, "");
    gpuscope_run_set_mirrors(run, GPUSCOPE_MIRROR_NVTX | GPUSCOPE_MIRROR_ROCTX);
    if (is_everything)
        describe_everything(run);
    if (gpuscope_recorder_open(run, path, &recorder, NULL))
        return 100;
    gpuscope_run_free(run);
    printf("mirrors %u, %.1f\n", gpuscope_recorder_mirrors(recorder), 0.5);
    measured = gpuscope_span_begin_measured(recorder, "measured");
    if (is_everything)
        record_everything(count > 3);
    if (strcmp(scene, "threads") == 0)
        record_threads();
    if (strcmp(scene, "crash") == 0) {
        gpuscope_span_begin(recorder, "doomed", 0);
        gpuscope_recorder_flush(recorder);
        gpuscope_span_begin(recorder, "unflushed", 0);
        _exit(101);
    }
    if (strcmp(scene, "failed") == 0)
        gpuscope_recorder_finish_failed(recorder, "out of luck");
    gpuscope_span_end(recorder, measured);
    if (strcmp(scene, "limited") == 0)
        limit_growth(path, (rlim_t)atol(words[3]));
    gpuscope_record_status status = gpuscope_recorder_finish(recorder);

    gpuscope_recorder_free(recorder);
    return (int)status;
}
