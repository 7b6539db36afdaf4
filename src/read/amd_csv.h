/* What the readers of AMD's CSV files share. A set's files name no common process, so each is read
 * as of one: process 0. */
#ifndef READ_AMD_CSV_H
#define READ_AMD_CSV_H

#include "read/ids.h"
#include "read/reader.h"
#include "read/sheet.h"

#define AMD_START "Start_Timestamp|BeginNs|Start"
#define AMD_END "End_Timestamp|EndNs|End|Stop_Timestamp"

/* A sheet at its header, and the trace marked as AMD's. Check `failed`, or let the sheet end. */
struct sheet *amd_sheet(struct arena *scratch, struct input *input, struct trace *trace,
                        const char *const *required);

/* An agent is "2", or "Agent 2"; UNKNOWN if blank. */
int64_t amd_agent(struct sheet *sheet, uint32_t column);

/* The process of a row: 0, unless `rocpd convert` gave several recordings a column of guids. */
struct amd_processes {
    uint32_t column;
    struct strings guids;
};

uint32_t amd_process(struct amd_processes *processes, struct sheet *sheet, struct trace *trace);

#endif
