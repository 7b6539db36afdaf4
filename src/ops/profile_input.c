#include "ops/profile_input.h"

#include <inttypes.h>

#include "ops/answer.h"
#include "ops/evidence_input.h"
#include "ops/narrowing.h"

static const struct parameter narrowing[] = {NARROWING_PARAMETERS, {0}};

static bool is_given(const json_t *request, const char *name)
{
    const json_t *value = json_object_get(request, name);

    return value && !json_is_null(value) && !json_is_false(value);
}

bool profile_flags_are_absent(const struct invocation *invocation, struct error *err)
{
    const char *hint = "leave it out; it is for the profiles of nsys, ROCm and PyTorch";

    for (const struct parameter *parameter = narrowing; parameter->name; parameter++)
        if (is_given(invocation->request, parameter->name))
            return error_set(err, ERROR_USAGE, hint, "a run trace does not take %s",
                             parameter_flag(invocation->arena, parameter));
    return !(is_given(invocation->request, "sort") || is_given(invocation->request, "order")) ||
           error_set(err, ERROR_USAGE, hint, "a run trace does not take --sort or --order");
}

static void add_words(const struct invocation *invocation, struct profile_evidence *evidence)
{
    struct arena *arena = invocation->arena;
    const json_t *request = invocation->request;

    for (size_t i = 0; i < request_list_size(request, "inputs"); i++) {
        const char *path = request_list_item(request, "inputs", i);

        path = *path == '-' && path[1] ? text_format(arena, "./%s", path) : path;
        *VEC_PUSH(arena, &evidence->words) = path;
    }
    for (const struct parameter *parameter = narrowing; parameter->name; parameter++) {
        const char *flag = parameter_flag(arena, parameter);

        if (!is_given(request, parameter->name))
            continue;
        if (parameter->type == PARAMETER_COUNT)
            flag =
                text_format(arena, "%s=%" PRId64, flag, request_count(request, parameter->name, 0));
        if (parameter->type == PARAMETER_COUNT || parameter->type == PARAMETER_FLAG)
            *VEC_PUSH(arena, &evidence->words) = flag;
        for (size_t i = 0; i < request_list_size(request, parameter->name); i++) {
            const char *word =
                text_format(arena, "%s=%s", flag, request_list_item(request, parameter->name, i));

            *VEC_PUSH(arena, &evidence->words) = word;
        }
    }
}

bool profile_load(const struct invocation *invocation, const char *name,
                  struct profile_evidence *evidence, struct error *err)
{
    const char *output = request_text(invocation->request, "output");

    if (is_given(invocation->request, "nsight_dir"))
        return error_set(err, ERROR_USAGE, "leave it out: a profile holds its GPU work itself",
                         "--nsight-dir is for a run trace");
    struct report *report = answer_report(invocation, name, err);
    if (!report || (output && !destination_spares(output, report, err)))
        return false;
    *evidence =
        (struct profile_evidence){.report = report,
                                  .abilities = abilities_assess(invocation->arena, report->analysis,
                                                                &report->quality, report->job),
                                  .program = evidence_program(invocation)};
    add_words(invocation, evidence);
    return true;
}
