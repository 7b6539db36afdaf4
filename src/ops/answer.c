#include "ops/answer.h"

bool answer_inputs(const struct invocation *invocation, const char *hint, struct inputs *inputs,
                   struct error *err)
{
    *inputs = (struct inputs){0};
    for (size_t i = 0; i < request_list_size(invocation->request, "inputs"); i++)
        *VEC_PUSH(invocation->arena, inputs) = request_list_item(invocation->request, "inputs", i);
    return inputs->count > 0 || error_set(err, ERROR_USAGE, hint, "no input was given");
}

enum report_format answer_format(const struct invocation *invocation)
{
    const char *name = request_text(invocation->request, "format");

    for (enum report_format format = 0; name && destination_formats[format]; format++)
        if (strcmp(name, destination_formats[format]) == 0)
            return format;
    return invocation->display->is_for_people ? FORMAT_TEXT : FORMAT_JSON;
}

void answer_write(const struct invocation *invocation, const struct page *page)
{
    const struct display *display = invocation->display;

    if (answer_format(invocation) == FORMAT_MARKDOWN)
        page_write_markdown(page, invocation->out);
    else
        page_write_text(page, (struct text_style){display->width, display->colour},
                        invocation->out);
}
