#include "ops/request.h"

static bool is_list_of_texts(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_string(json_array_get(value, i)))
            return false;
    return json_is_array(value) || json_is_string(value);
}

/* What the value should have been; NULL if it is that. */
static const char *expected_type(enum parameter_type type, const json_t *value)
{
    switch (type) {
    case PARAMETER_FLAG:
        return json_is_boolean(value) ? NULL : "true or false";
    case PARAMETER_COUNT:
        return json_is_integer(value) && json_integer_value(value) >= 0
                   ? NULL
                   : "a whole number, 0 or more";
    case PARAMETER_NUMBER:
        return json_is_number(value) && json_number_value(value) >= 0 ? NULL
                                                                      : "a number, 0 or more";
    case PARAMETER_TEXT:
        return json_is_string(value) ? NULL : "a string";
    case PARAMETER_OBJECT:
        return json_is_object(value) ? NULL : "an object";
    default:
        return is_list_of_texts(value) ? NULL : "a list of strings";
    }
}

const char *request_join_choices(struct arena *arena, const char *const *choices)
{
    struct buffer text = {.arena = arena};

    for (size_t i = 0; choices[i]; i++)
        buffer_format(&text, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return buffer_text(&text);
}

static bool check_value(struct arena *arena, const struct parameter *parameter, const json_t *value,
                        struct error *err)
{
    const char *expected = expected_type(parameter->type, value);

    if (expected)
        return error_set(err, ERROR_USAGE, parameter->help, "%s must be %s", parameter->name,
                         expected);
    if (!parameter->choices)
        return true;
    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            if (!check_value(arena, parameter, json_array_get(value, i), err))
                return false;
        return true;
    }
    for (const char *const *choice = parameter->choices; *choice; choice++)
        if (strcmp(*choice, json_string_value(value)) == 0)
            return true;
    return error_set(
        err, ERROR_USAGE,
        text_format(arena, "choose %s", request_join_choices(arena, parameter->choices)),
        "\"%s\" is not a known %s", json_string_value(value),
        parameter->type == PARAMETER_LIST ? text_format(arena, "value of %s", parameter->name)
                                          : parameter->name);
}

static bool reject_unknown(struct arena *arena, const struct operation *operation, const char *key,
                           struct error *err)
{
    struct buffer hint = {.arena = arena};

    buffer_put(&hint, operation->parameters->name ? "it takes" : "it takes none");
    for (const struct parameter *parameter = operation->parameters; parameter->name; parameter++)
        buffer_format(&hint, "%s %s", parameter == operation->parameters ? "" : ",",
                      parameter->name);
    return error_set(err, ERROR_USAGE, buffer_text(&hint), "%s has no parameter \"%s\"",
                     operation->name, key);
}

bool request_check(struct arena *arena, const struct operation *operation, const json_t *request,
                   struct error *err)
{
    const char *key;
    json_t *value;

    if (!json_is_object(request))
        return error_set(err, ERROR_USAGE, "write it as {\"inputs\": [\"trace.sqlite\"]}",
                         "the request is not a JSON object");
    json_object_foreach ((json_t *)request, key, value) {
        const struct parameter *parameter = operation->parameters;

        while (parameter->name && strcmp(parameter->name, key) != 0)
            parameter++;
        if (!parameter->name)
            return reject_unknown(arena, operation, key, err);
        if (!json_is_null(value) && !check_value(arena, parameter, value, err))
            return false;
    }
    return true;
}

const char *request_text(const json_t *request, const char *name)
{
    return json_string_value(json_object_get(request, name));
}

bool request_flag(const json_t *request, const char *name)
{
    return json_is_true(json_object_get(request, name));
}

int64_t request_count(const json_t *request, const char *name, int64_t fallback)
{
    const json_t *value = json_object_get(request, name);

    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

double request_number(const json_t *request, const char *name, double fallback)
{
    const json_t *value = json_object_get(request, name);

    return json_is_number(value) ? json_number_value(value) : fallback;
}

size_t request_list_size(const json_t *request, const char *name)
{
    const json_t *value = json_object_get(request, name);

    return json_is_string(value) ? 1 : json_array_size(value);
}

const char *request_list_item(const json_t *request, const char *name, size_t index)
{
    const json_t *value = json_object_get(request, name);

    return json_string_value(json_is_string(value) ? value : json_array_get(value, index));
}
