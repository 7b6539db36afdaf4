#include "read/amd_csv.h"

struct sheet *amd_sheet(struct arena *scratch, struct input *input, struct trace *trace,
                        const char *const *required)
{
    struct sheet *sheet = sheet_open(scratch, input);

    trace->vendor = VENDOR_AMD;
    trace->is_set = trace->is_supplement = true;
    trace_process(trace, 0, 0);
    sheet_find_header(sheet, required);
    return sheet;
}

int64_t amd_agent(struct sheet *sheet, uint32_t column)
{
    struct slice text = sheet_text(sheet, column);
    const char *space = memrchr(text.at, ' ', text.size);

    return space ? slice_integer(slice_between(space + 1, text.at + text.size))
                 : sheet_whole(sheet, column);
}

uint32_t amd_process(struct amd_processes *processes, struct sheet *sheet, struct trace *trace)
{
    if (processes->column == NONE)
        return 0;
    struct slice guid = sheet_text(sheet, processes->column);
    uint32_t known = processes->guids.count,
             process = strings_add(sheet->arena, &processes->guids, guid);
    int64_t recording = (int64_t)(hash_bytes(guid.at, guid.size) >> 1);

    /* The recording is kept with the process, so that the set's other files can be matched. */
    if (process == known && process == 0)
        trace->processes.items[0].recording = recording;
    else if (process == known)
        trace_process(trace, recording, process);
    return process;
}
