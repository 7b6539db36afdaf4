/* gpuscope.h, as a program that links the library uses it. */
#include "support.h"

#include <errno.h>
#include <jansson.h>

#include "gpuscope.h"
#include "sections/section.h"

static const char export[] =
    "CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value); INSERT INTO StringIds VALUES (1, 'k');"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, demangledName);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (5, 9, 1), (12, 20, 1);";

static void release_context(void *context)
{
    gpuscope_context_free(context);
}

static gpuscope_context *new_context(struct arena *arena)
{
    gpuscope_context *context = gpuscope_context_new();

    arena_defer(arena, release_context, context);
    return context;
}

static const char *request_for(struct arena *arena, const char *path)
{
    return text_format(arena, "{\"inputs\": [\"%s\"]}", path);
}

static void a_call_gives_json_with_the_keys_that_the_sections_list(void **state)
{
    struct buffer out = {.arena = *state}, listed = {.arena = *state}, written = {.arena = *state};
    const char *request = request_for(*state, support_file(*state, support_trace)), *key;
    json_t *value;

    assert_int_equal(gpuscope_call(new_context(*state), "analyze", request, support_collect, &out),
                     GPUSCOPE_OK);
    json_t *report = json_loads(buffer_text(&out), JSON_REJECT_DUPLICATES, NULL);
    json_object_foreach (report, key, value) {
        buffer_format(&written, "%s ", key);
    }
    for (const struct section *const *section = report_sections; *section; section++)
        if (*section != &section_source)
            buffer_format(&listed, "%s ", (*section)->keys);
    assert_string_equal(buffer_text(&written), buffer_text(&listed));
    assert_int_equal(
        json_integer_value(json_object_get(json_object_get(report, "totals"), "kernel_ns")), 60500);
    json_decref(report);
}

static void failures_have_a_status_and_a_code(void **state)
{
    static const struct {
        const char *operation, *request;
        gpuscope_status status;
        const char *code;
    } cases[] = {
        {"analyze", "{\"inputs\": \"/absent/trace.json\"}", GPUSCOPE_ERROR, "not_found"},
        {"analyze", "{\"inputs\": \"x\", \"top_kernel\": 3}", GPUSCOPE_USAGE, "usage"},
        {"analyze", "{\"inputs\": \"x\", \"top_kernels\": \"3\"}", GPUSCOPE_USAGE, "usage"},
        {"analyze", "[]", GPUSCOPE_USAGE, "usage"},
        {"analyze", "{", GPUSCOPE_USAGE, "usage"},
        {"dance", "{}", GPUSCOPE_USAGE, "usage"},
        {"schema", NULL, GPUSCOPE_OK, ""},
    };
    gpuscope_context *context = new_context(*state);
    struct buffer out = {.arena = *state};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(
            gpuscope_call(context, cases[i].operation, cases[i].request, support_collect, &out),
            cases[i].status);
        assert_string_equal(gpuscope_error_code(context), cases[i].code);
    }
}

static int refuse(void *arg, const char *bytes, size_t size)
{
    (void)arg;
    (void)bytes;
    (void)size;
    return ENOSPC;
}

static void cancel(void *context, const char *stage, double fraction)
{
    (void)stage;
    (void)fraction;
    gpuscope_cancel(context);
}

static void a_call_can_be_cancelled_or_fail_to_write(void **state)
{
    gpuscope_context *context = new_context(*state);
    const char *request = request_for(*state, support_file(*state, support_trace));

    gpuscope_set_progress(context, cancel, context);
    assert_int_equal(gpuscope_call(context, "analyze", request, refuse, NULL), GPUSCOPE_ERROR);
    assert_string_equal(gpuscope_error_code(context), "cancelled");
    gpuscope_set_progress(context, NULL, NULL);
    assert_int_equal(gpuscope_call(context, "analyze", request, refuse, NULL), GPUSCOPE_ERROR);
    assert_non_null(strstr(gpuscope_error_message(context), "No space"));
}

/* The limit rises until the call succeeds, so that allocations fail all through it. The
 * sanitizers catch what an abandoned call leaks. */
static void running_out_of_memory_is_an_error_wherever_it_happens(void **state)
{
    const char *const paths[] = {support_file(*state, support_trace),
                                 support_database(*state, export)};
    gpuscope_context *context = new_context(*state);

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *request = request_for(*state, paths[i]);
        struct buffer out = {.arena = *state};
        size_t failures = 0;

        for (;; failures++) {
            gpuscope_set_memory_limit(context, 1 + failures * 331);
            if (gpuscope_call(context, "analyze", request, support_collect, &out) == GPUSCOPE_OK)
                break;
            assert_string_equal(gpuscope_error_code(context), "out_of_memory");
        }
        assert_true(failures > 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_call_gives_json_with_the_keys_that_the_sections_list),
        ARENA_TEST(failures_have_a_status_and_a_code),
        ARENA_TEST(a_call_can_be_cancelled_or_fail_to_write),
        ARENA_TEST(running_out_of_memory_is_an_error_wherever_it_happens),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
