#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpuscope_record.h"
#include "support.h"

#define INVALID GPUSCOPE_RECORD_INVALID
#define OUT_OF_ORDER GPUSCOPE_RECORD_OUT_OF_ORDER
#define ROOT GPUSCOPE_ROOT_SPAN

/* The linker sends the recorder's allocations here, so that one can be made to fail. */
static long allocations_left = -1;

static bool may_allocate(void)
{
    return allocations_left < 0 || allocations_left-- != 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size), *__wrap_realloc(void *old, size_t size);

void *__wrap_malloc(size_t size)
{
    return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return may_allocate() ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *old, size_t size)
{
    return may_allocate() ? __real_realloc(old, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

struct recording {
    struct arena *arena;
    const char *path;
    gpuscope_recorder *r;
};

static gpuscope_run *plain_run(void)
{
    return gpuscope_run_new(GPUSCOPE_TRAIN, "f", 3, "cpu");
}

static struct recording start(void **state, gpuscope_run *run)
{
    struct recording recording = {*state, support_file(*state, ""), NULL};

    assert_int_equal(gpuscope_recorder_open(run, recording.path, &recording.r, NULL), 0);
    gpuscope_run_free(run);
    return recording;
}

static const char *content(struct arena *arena, const char *path)
{
    struct buffer text = {.arena = arena};
    FILE *file = fopen(path, "r");
    char block[4096];

    assert_non_null(file);
    for (size_t size; (size = fread(block, 1, sizeof block, file));)
        support_collect(&text, block, size);
    fclose(file);
    return buffer_text(&text);
}

static const char *written(struct recording recording)
{
    gpuscope_recorder_free(recording.r);
    return content(recording.arena, recording.path);
}

#define assert_has(text, part) assert_string_equal(strstr(text, part) ? (part) : (text), part)

static void a_null_recorder_reads_nothing(void **state)
{
    (void)state;
    assert_int_equal(
        gpuscope_span_begin(NULL, NULL, 9) | gpuscope_span_begin_measured(NULL, NULL) |
            gpuscope_span_begin_step(NULL, NULL, 9, 9) | gpuscope_span_end(NULL, 7) |
            gpuscope_span_begin_under(NULL, 7, NULL, 9) | gpuscope_span_current(NULL) |
            gpuscope_span_add_completed(NULL, NULL, 9, 0, 0) | gpuscope_span_duration_ns(NULL, 7) |
            gpuscope_record_op(NULL, 0, NULL) | gpuscope_record_tensor(NULL, 0, NULL) |
            gpuscope_record_memory(NULL, 0, NULL, NULL) | gpuscope_recorder_now(NULL) |
            gpuscope_record_device_memory(NULL, NULL) | gpuscope_recorder_mirrors(NULL) |
            gpuscope_record_device_interval(NULL, 0, NULL) | gpuscope_recorder_flush(NULL) |
            gpuscope_record_tensor_stats(NULL, 0, NULL, NULL) | gpuscope_recorder_finish(NULL) |
            gpuscope_record_stats(NULL, 0, NULL, NULL) | gpuscope_record_scalar(NULL, 0, NULL, 0) |
            gpuscope_record_gradient(NULL, NULL, NULL, 9, 0) | gpuscope_recorder_error(NULL, NULL) |
            gpuscope_record_planned_gradients(NULL, NULL, NULL) |
            gpuscope_record_call_edge(NULL, 0, 0, 0) | gpuscope_record_data_edge(NULL, NULL, NULL) |
            gpuscope_recorder_finish_failed(NULL, NULL) | gpuscope_recorder_time_of(NULL, 0, NULL),
        0);
    gpuscope_recorder_free(NULL);
}

static void only_the_selected_call_opens_a_file(void **state)
{
    gpuscope_run *run = plain_run();
    const char *path = support_file(*state, "untouched");
    gpuscope_recorder *r;

    assert_string_equal(gpuscope_run_correlation_id(run), "f/update-3");
    assert_string_equal(gpuscope_run_entrypoint(run), "f");
    assert_string_equal(gpuscope_run_device(run), "cpu");
    assert_int_equal(gpuscope_run_step(run), 3);
    assert_int_equal(gpuscope_run_phase(run), GPUSCOPE_TRAIN);
    assert_int_equal(gpuscope_recorder_open_if(run, 2, path, &r, NULL), 0);
    assert_null(r);
    assert_string_equal(content(*state, path), "untouched");
    assert_int_equal(gpuscope_recorder_open_if(run, 3, path, &r, NULL), 0);
    assert_has(content(*state, path), "\"capture_step\":3,\"warmup_steps\":2");
    gpuscope_recorder_free(r);
    gpuscope_run_free(run);
    assert_has(content(*state, path), "\"outcome\":\"failed\"");
}

static void assert_unopenable(gpuscope_run *run, const char *why)
{
    gpuscope_record_error error;
    gpuscope_recorder *r;

    assert_int_equal(gpuscope_recorder_open(run, "/dev/null", &r, &error), INVALID);
    assert_null(r);
    assert_has(error.message, why);
    gpuscope_run_free(run);
}

#define REFUSED_RUN(why, ...) (run = plain_run(), __VA_ARGS__, assert_unopenable(run, why))

static void a_bad_description_is_refused(void **state)
{
    gpuscope_comparison_identity id = {.physical_batch = 1, .accumulation_steps = 1};
    gpuscope_run *run;

    (void)state;
    assert_unopenable(gpuscope_run_new(GPUSCOPE_TRAIN, "f", 0, "cpu"), "counted from 1");
    assert_unopenable(gpuscope_run_new(GPUSCOPE_TRAIN, " \xc2\xa0", 1, "cpu"), "entrypoint");
    assert_unopenable(gpuscope_run_new(GPUSCOPE_TRAIN, "\xff", 1, "cpu"), "UTF-8");
    assert_unopenable(gpuscope_run_new(GPUSCOPE_INFER, "f", 1, NULL), "device");
    assert_unopenable(gpuscope_run_new(7, "f", 1, "cpu"), "phase");
    REFUSED_RUN("correlation", gpuscope_run_set_correlation_id(run, ""));
    REFUSED_RUN("warm-up", gpuscope_run_set_warmup_steps(run, 3));
    REFUSED_RUN("tag", gpuscope_run_set_tag(run, "k", NULL));
    REFUSED_RUN("scope", gpuscope_run_set_scope(run, 3));
    REFUSED_RUN("synchronization", gpuscope_run_set_sync(run, 3));
    REFUSED_RUN("mirror", gpuscope_run_set_mirrors(run, 4));
    REFUSED_RUN("evidence", gpuscope_run_set_coverage(run, 7, 0));
    REFUSED_RUN("workload_id", gpuscope_run_set_comparison_identity(run, &id));
    id.physical_batch = 0;
    REFUSED_RUN("at least 1", gpuscope_run_set_comparison_identity(run, &id));
    REFUSED_RUN("blank", gpuscope_run_require_label(run, " ", 0));
    REFUSED_RUN("twice", gpuscope_run_require_label(run, "a", 1),
                gpuscope_run_require_label(run, "a", 2));
    REFUSED_RUN("all labels", gpuscope_run_require_label(run, "a", 1),
                gpuscope_run_require_label(run, "b", 0));
    REFUSED_RUN("plan", gpuscope_run_set_coverage(run, GPUSCOPE_EVIDENCE_GRADIENTS, 2));
    REFUSED_RUN("no rule", gpuscope_run_plan_gradient(run, "r", "k", "f"));
    REFUSED_RUN("no member", gpuscope_run_plan_family(run, "f", 0, 1));
    REFUSED_RUN("`r/k` is given twice", gpuscope_run_plan_gradient(run, "r", "k", "f"),
                gpuscope_run_plan_gradient(run, "r", "k", "g"));
    REFUSED_RUN("`f` is given twice", gpuscope_run_plan_family(run, "f", 0, 1),
                gpuscope_run_plan_family(run, "f", 0, 1));
    REFUSED_RUN("from 1", gpuscope_run_plan_gradient(run, "r", "k", "f"),
                gpuscope_run_plan_family(run, "f", GPUSCOPE_FAMILY_ACTIVE, 2));
    REFUSED_RUN("inactive", gpuscope_run_plan_gradient(run, "r", "k", "f"),
                gpuscope_run_plan_family(run, "f", GPUSCOPE_FAMILY_INACTIVE, 1));
}

static void the_manifest_digest_is_the_specified_one(void **state)
{
    gpuscope_run *run = plain_run();

    gpuscope_run_plan_gradient(run, "r", "k", "f");
    gpuscope_run_plan_family(run, "f", GPUSCOPE_FAMILY_ACTIVE, 1);
    assert_has(written(start(state, run)),
               "sha256:de70e615a9b5de77aa4865f5447e560a1520ae6b2e07a972b75d7255822c66ee");
}

static void spans_end_innermost_first(void **state)
{
    struct recording recording = start(state, plain_run());
    gpuscope_recorder *r = recording.r;

    assert_int_equal(gpuscope_span_begin_measured(r, "outer"), 2);
    assert_int_equal(gpuscope_span_begin(r, "a\"\n\xff", GPUSCOPE_SPAN_OP), 3);
    assert_int_equal(gpuscope_span_begin_measured(r, "again") | gpuscope_span_begin(r, NULL, 0) |
                         gpuscope_span_begin(r, "a", 3) | gpuscope_span_begin_step(r, "a", 0, 0) |
                         gpuscope_span_begin_under(r, 9, "a", 0) |
                         gpuscope_span_add_completed(r, "a", 0, 0, 0) |
                         gpuscope_span_add_completed(r, "a", 0, 1, UINT64_MAX) |
                         gpuscope_span_add_completed(r, "a", 0, UINT64_MAX / 2, 1),
                     0);
    assert_int_equal(gpuscope_span_add_completed(r, "done", 0, 0, 1), 4);
    assert_int_equal(gpuscope_span_current(r), 3);
    assert_int_equal(gpuscope_span_end(r, 2), OUT_OF_ORDER);
    assert_int_equal(gpuscope_span_end(r, ROOT), OUT_OF_ORDER);
    assert_int_equal(gpuscope_span_end(r, 9), INVALID);
    assert_int_equal(gpuscope_recorder_finish(r), OUT_OF_ORDER);
    assert_int_equal(gpuscope_recorder_finish_failed(r, " "), INVALID);
    assert_int_equal(gpuscope_span_end(r, 3), 0);
    assert_int_equal(gpuscope_span_end(r, 3), OUT_OF_ORDER);
    assert_int_equal(gpuscope_span_end(r, 2), 0);
    assert_int_equal(gpuscope_recorder_finish(r), 0);
    assert_int_equal(gpuscope_recorder_finish(r), OUT_OF_ORDER);
    assert_int_equal(gpuscope_record_scalar(r, ROOT, "late", 1), OUT_OF_ORDER);
    const char *text = written(recording);

    assert_has(text, "\"s3\",\"parent_id\":\"s2\",\"name\":\"a\\\"\\u000a\xef\xbf\xbd\"");
    assert_has(text, "\"s4\",\"parent_id\":\"s1\",\"name\":\"done\",\"start_ns\":0");
    assert_has(text, "\"outcome\":\"complete\"");
}

static void a_name_is_read_afresh_from_a_reused_buffer(void **state)
{
    struct recording recording = start(state, plain_run());

    for (const char *at = "aabb"; *at; at++) {
        static char name[2];

        name[0] = *at;
        gpuscope_span_begin(recording.r, name, 0);
    }
    assert_has(written(recording), "\"s5\",\"parent_id\":\"s4\",\"name\":\"b\"");
}

static void *begin_elsewhere(void *r)
{
    gpuscope_span_end(r, gpuscope_span_begin(r, "free", 0));
    gpuscope_span_begin_under(r, 2, "tied", 0);
    return NULL;
}

static void another_thread_works_under_the_root_or_a_given_parent(void **state)
{
    struct recording recording = start(state, plain_run());
    pthread_t thread;

    gpuscope_span_begin_measured(recording.r, "outer");
    pthread_create(&thread, NULL, begin_elsewhere, recording.r);
    pthread_join(thread, NULL);
    assert_int_equal(gpuscope_span_end(recording.r, 4), OUT_OF_ORDER);
    assert_int_equal(gpuscope_span_end(recording.r, 2), OUT_OF_ORDER);
    const char *text = written(recording);

    assert_has(text, "\"parent_id\":\"s1\",\"name\":\"free\"");
    assert_has(text, "\"parent_id\":\"s2\",\"name\":\"tied\"");
}

static void a_bad_event_is_refused_and_leaves_no_line(void **state)
{
    struct recording recording = start(state, plain_run());
    gpuscope_recorder *r = recording.r;
    gpuscope_span ended = gpuscope_span_add_completed(r, "ended", 0, 1, 1);
    gpuscope_span open = gpuscope_span_begin(r, "open", 0);
    gpuscope_tensor t = {.id = "t", .label = "t", .dtype = "f32"}, f8 = t, huge = t;
    gpuscope_op op = {.name = "op", .dtype = "f32"};
    struct {
        gpuscope_op op;
        uint64_t newer;
    } future = {op, 1};
    uint64_t one = 1;

    f8.dtype = "f8";
    huge.shape = (uint64_t[]){UINT64_MAX, 2};
    huge.rank = 2;
    gpuscope_record_status statuses[] = {
        gpuscope_record_op(r, 9, &op),
        gpuscope_record_op(r, ended, &op),
        gpuscope_record_op(r, open, NULL),
        gpuscope_record_op(r, open, &(gpuscope_op){.name = "op"}),
        gpuscope_record_op(r, open, &(gpuscope_op){"op", .input_count = 1, .dtype = "f32"}),
        gpuscope_record_op(r, ROOT, &(gpuscope_op){"op", .dtype = "", .duration_ns = UINT64_MAX}),
        gpuscope_record_op_sized(r, open, &op, 8),
        gpuscope_record_op_sized(r, open, &future.op, sizeof future),
        gpuscope_record_tensor(r, open, &huge),
        gpuscope_record_tensor(r, open, &(gpuscope_tensor){.id = "", .dtype = "f32"}),
        gpuscope_record_tensor(r, open, &(gpuscope_tensor){"t", .dtype = "f32", .rank = 1}),
        gpuscope_record_tensor(r, open, &(gpuscope_tensor){"t", .dtype = "f32", .category = 6}),
        gpuscope_record_memory(r, ended, &t, &(gpuscope_memory){0}),
        gpuscope_record_memory(r, open, &t, &(gpuscope_memory){.action = 2}),
        gpuscope_record_device_memory(r, &(gpuscope_device_memory){0}),
        gpuscope_record_device_memory(
            r, &(gpuscope_device_memory){.used_bytes = &one, .timestamp_ns = UINT64_MAX}),
        gpuscope_record_device_interval(r, open, &(gpuscope_device_interval){"", "", "", "", 1, 0}),
        gpuscope_record_device_interval(r, open, &(gpuscope_device_interval){.duration_ns = 1}),
        gpuscope_record_tensor_stats(r, open, &t, NULL),
        gpuscope_record_tensor_stats(r, open, &f8, &one),
        gpuscope_record_stats(r, open, &t, &(gpuscope_stats){.non_finite = 2}),
        gpuscope_record_stats(r, open, &t, &(gpuscope_stats){.rms = -1}),
        gpuscope_record_scalar(r, open, "\t", 1),
        gpuscope_record_gradient(r, "", "k", GPUSCOPE_GRADIENT_MISSING, 0),
        gpuscope_record_gradient(r, "r", "k", GPUSCOPE_GRADIENT_PRESENT, 0),
        gpuscope_record_gradient(r, "r", "k", GPUSCOPE_GRADIENT_PRESENT, INFINITY),
        gpuscope_record_gradient(r, "r", "k", GPUSCOPE_GRADIENT_ZERO, -0.0),
        gpuscope_record_gradient(r, "r", "k", GPUSCOPE_GRADIENT_MISSING, 1),
        gpuscope_record_planned_gradients(r, NULL, NULL),
        gpuscope_record_call_edge(r, ROOT, open, 0),
        gpuscope_record_call_edge(r, open, ended, 0),
        gpuscope_record_call_edge(r, ROOT, ended, 2),
        gpuscope_record_data_edge(r, "a", ""),
        gpuscope_recorder_time_of(r, 0, &one),
    };

    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        assert_int_equal(statuses[i], INVALID);
    future.newer = 0;
    assert_int_equal(gpuscope_record_op_sized(r, open, &future.op, sizeof future), 0);
    size_t lines = 0;

    for (const char *at = written(recording); *at; at++)
        lines += *at == '\n';
    assert_int_equal(lines, 7); /* meta, three starts, an end, the op and the terminal */
}

static void a_refusal_fails_a_claim_of_complete_coverage(void **state)
{
    gpuscope_run *run = plain_run();

    gpuscope_run_set_coverage(run, GPUSCOPE_EVIDENCE_OPERATIONS, GPUSCOPE_COVERAGE_COMPLETE);
    struct recording recording = start(state, run);

    gpuscope_record_op(recording.r, ROOT, &(gpuscope_op){0});
    assert_int_equal(gpuscope_recorder_finish(recording.r), INVALID);
    assert_has(written(recording), "\"reason\":\"coverage was declared complete");
}

static void statistics_agree_in_every_dtype(void **state)
{
    /* 1 and 7, or -7: the root mean square is 5. */
    const struct {
        const char *dtype;
        const void *data;
        const char *expected;
    } cases[] = {
#define SIGNED "\"non_finite\":0,\"rms\":5.0,\"abs_max\":7.0,\"mean\":-3.0}"
#define UNSIGNED "\"non_finite\":0,\"rms\":5.0,\"abs_max\":7.0,\"mean\":4.0}"
        {"f32", (float[]){1, -7}, SIGNED},
        {"F64", (double[]){1, -7}, SIGNED},
        {"f16", (uint16_t[]){0x3c00, 0xc700}, SIGNED},
        {"bf16", (uint16_t[]){0x3f80, 0xc0e0}, SIGNED},
        {"i8", (int8_t[]){1, -7}, SIGNED},
        {"i16", (int16_t[]){1, -7}, SIGNED},
        {"i32", (int32_t[]){1, -7}, SIGNED},
        {"i64", (int64_t[]){1, -7}, SIGNED},
        {"u8", (uint8_t[]){1, 7}, UNSIGNED},
        {"u16", (uint16_t[]){1, 7}, UNSIGNED},
        {"u32", (uint32_t[]){1, 7}, UNSIGNED},
        {"u64", (uint64_t[]){1, 7}, UNSIGNED},
        {"bool", (uint8_t[]){1, 9}, "\"rms\":1.0,\"abs_max\":1.0,\"mean\":1.0}"},
        {"f64", (double[]){1e300, -1e300}, "\"rms\":1e+300,\"abs_max\":1e+300,\"mean\":0.0}"},
        {"f16", (uint16_t[]){0x7c00, 0x3c00}, "\"non_finite\":1,\"rms\":0.0,\"abs_max\":0.0,"},
        {"f32", (float[]){NAN, NAN}, "\"non_finite\":2,\"rms\":0.0,\"abs_max\":0.0,\"mean\":0.0}"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct recording recording = start(state, plain_run());
        gpuscope_tensor t = {
            .label = "t", .shape = (uint64_t[]){2}, .rank = 1, .dtype = cases[i].dtype};

        assert_int_equal(gpuscope_record_tensor_stats(recording.r, ROOT, &t, cases[i].data), 0);
        assert_has(written(recording), cases[i].expected);
    }
}

static void a_full_disk_is_reported_by_open(void **state)
{
    gpuscope_run *run = plain_run();
    gpuscope_record_error error;
    gpuscope_recorder *r;

    assert_int_equal(gpuscope_recorder_open(run, "/dev/full", &r, &error),
                     GPUSCOPE_RECORD_WRITE_FAILED);
    assert_int_equal(error.system_error, ENOSPC);
    gpuscope_recorder_open(run, text_format(*state, "%s/a/b", support_file(*state, "")), &r,
                           &error);
    assert_int_equal(error.system_error, ENOTDIR);
    gpuscope_run_free(run);
}

static void no_failed_allocation_leaves_a_complete_trace(void **state)
{
    gpuscope_record_status status = GPUSCOPE_RECORD_NO_MEMORY;

    for (long fault = 0; status; fault++) {
        const char *path = support_file(*state, "");
        gpuscope_recorder *r;

        allocations_left = fault;
        gpuscope_run *run = plain_run();

        gpuscope_run_set_reserve(run, 0);
        gpuscope_run_set_tag(run, "k", "v");
        gpuscope_run_plan_gradient(run, "r", "k", "f");
        gpuscope_run_plan_family(run, "f", GPUSCOPE_FAMILY_ACTIVE, 1);
        status = gpuscope_recorder_open(run, path, &r, NULL);
        for (int i = 0; i < 2500; i++) {
            gpuscope_span_end(r, gpuscope_span_begin(r, "span", 0));
            gpuscope_record_data_edge(r, "from", "to");
        }
        status = status ? status : gpuscope_recorder_finish(r);
        bool met_fault = allocations_left < 0;

        allocations_left = -1;
        gpuscope_recorder_free(r);
        gpuscope_run_free(run);
        assert_int_equal(status, met_fault ? GPUSCOPE_RECORD_NO_MEMORY : 0);
        assert_int_equal(strstr(content(*state, path), "\"outcome\":\"complete\"") != NULL,
                         !met_fault);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_null_recorder_reads_nothing),
        ARENA_TEST(only_the_selected_call_opens_a_file),
        ARENA_TEST(a_bad_description_is_refused),
        ARENA_TEST(the_manifest_digest_is_the_specified_one),
        ARENA_TEST(spans_end_innermost_first),
        ARENA_TEST(a_name_is_read_afresh_from_a_reused_buffer),
        ARENA_TEST(another_thread_works_under_the_root_or_a_given_parent),
        ARENA_TEST(a_bad_event_is_refused_and_leaves_no_line),
        ARENA_TEST(a_refusal_fails_a_claim_of_complete_coverage),
        ARENA_TEST(statistics_agree_in_every_dtype),
        ARENA_TEST(a_full_disk_is_reported_by_open),
        ARENA_TEST(no_failed_allocation_leaves_a_complete_trace),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
