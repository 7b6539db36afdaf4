#include "read/python_frame.h"

static struct slice after(struct slice text, const char *from)
{
    return slice_between(from, text.at + text.size);
}

static struct slice without_private_path(struct slice frame, struct slice file)
{
    const char *packages = slice_find(file, "-packages/");

    if (packages)
        return after(frame, packages + strlen("-packages/"));
    if (slice_find(file, "/lib/python"))
        return SLICE("");
    if (*file.at != '/' && *file.at != '.' && *file.at != '~' && !memchr(file.at, ':', file.size))
        return frame;
    const char *name = file.at + file.size;
    while (name > file.at && name[-1] != '/' && name[-1] != '\\')
        name--;
    return after(frame, name);
}

struct slice python_frame(struct slice frame)
{
    static const char *const plumbing[] = {
        "<",         "torch/",      "triton/",      "nn.Module: ",  "contextlib.py",
        "runpy.py",  "copy.py",     "functools.py", "threading.py", "multiprocessing/",
        "typing.py", "concurrent/", "asyncio/",
    };
    const char *line = frame.size && *frame.at != '<' ? slice_find(frame, "): ") : NULL;

    if (!line || line == frame.at || text_starts(line, "): __torch_"))
        return SLICE("");
    frame = without_private_path(frame, slice_between(frame.at, line));
    for (size_t i = 0; i < COUNT_OF(plumbing); i++)
        if (slice_starts(frame, plumbing[i]))
            return SLICE("");
    return frame;
}

struct slice python_stack_top(struct slice stack)
{
    while (stack.size > 0) {
        const char *semicolon = memchr(stack.at, ';', stack.size);
        struct slice frame = python_frame(semicolon ? slice_between(stack.at, semicolon) : stack);

        if (frame.size > 0 || !semicolon)
            return frame;
        stack = after(stack, semicolon + 1);
    }
    return stack;
}
