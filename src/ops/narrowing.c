#include "ops/narrowing.h"

#include "base/units.h"

/* Either side may be left out. */
static bool read_window(const char *text, struct interval *window, struct error *err)
{
    const char *hint =
        "write it as 1.5s:1800ms, 200ms: or :2s; the units are ns, us, ms, s and min";
    const char *colon = strchr(text, ':');

    *window = (struct interval){0, INT64_MAX};
    if (!colon ||
        (colon > text && !units_parse_time(slice_between(text, colon), &window->start_ns)) ||
        (colon[1] && !units_parse_time(slice_of(colon + 1), &window->end_ns)))
        return error_set(err, ERROR_USAGE, hint,
                         "the window \"%s\" is not two times with their units", text);
    return window->start_ns < window->end_ns ||
           error_set(err, ERROR_USAGE, hint, "the window \"%s\" does not end after it starts",
                     text);
}

bool narrowing_read(struct arena *arena, const json_t *request, struct view_options *options,
                    struct error *err)
{
    const char *window = request_text(request, "window"),
               *marker = request_text(request, "step_marker");

    *options = (struct view_options){
        .range = request_text(request, "range"),
        .window = INTERVAL_ALWAYS,
        .device = request_count(request, "device", UNKNOWN),
        .rank = request_count(request, "rank", UNKNOWN),
    };
    if (window && !read_window(window, &options->window, err))
        return false;
    for (size_t i = 0; i < request_list_size(request, "comm_pattern"); i++) {
        const struct pattern *pattern = pattern_compile(
            arena, request_list_item(request, "comm_pattern", i), "--comm-pattern", err);

        if (!pattern)
            return false;
        *VEC_PUSH(arena, &options->communication) = pattern;
    }
    if (marker)
        options->step_marker = pattern_compile(arena, marker, "--step-marker", err);
    return !marker || options->step_marker;
}
