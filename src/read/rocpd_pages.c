/* The kernel driver's page migrations and faults in a rocpd recording. Each may be there twice:
 * paired, as a region with a length, and unpaired, as one instant for its start and one for its
 * end. */
#include "base/json_scan.h"
#include "read/rocpd.h"

/* rocprofv3 quotes its numbers, and the systems profiler writes addresses in hexadecimal. */
static int64_t member(const struct rocpd_event *event, const char *key)
{
    const char *value = json_find_member(event->kfd, key);
    struct json_string string;

    if (value && json_scan_string(value, &string) && slice_starts(string.raw, "0x"))
        return slice_integer(string.raw);
    return json_member_integer(event->kfd, key);
}

static uint32_t device_of(struct trace *trace, const struct rocpd_agent *gpu)
{
    if (!gpu)
        return NONE;
    uint32_t device = trace_device(trace, gpu->node, gpu->number);
    trace->devices.items[device].info = gpu->info;
    return device;
}

static enum migration_cause cause_of(const char *name)
{
    return strstr(name, "PREFETCH")    ? MIGRATION_PREFETCH
           : strstr(name, "PAGEFAULT") ? MIGRATION_FAULT
           : strstr(name, "EVICTION")  ? MIGRATION_EVICTION
                                       : MIGRATION_UNKNOWN;
}

static void describe_migration(struct rocpd *rocpd, const struct rocpd_event *event,
                               const char *name, struct page_event *page)
{
    int64_t from = member(event, "src_agent_id"), to = member(event, "dst_agent_id");
    int64_t start = member(event, "start_address"), end = member(event, "end_address");
    const struct rocpd_agent *source = rocpd_gpu(rocpd, from), *target = rocpd_gpu(rocpd, to);
    struct transfer transfer = {.bytes = start >= 0 && end > start ? end - start : UNKNOWN,
                                .migration_cause = cause_of(name),
                                .address = start};

    if (source && to != UNKNOWN)
        transfer.direction = target ? UNIFIED_DEVICE_TO_DEVICE : UNIFIED_DEVICE_TO_HOST;
    else if (target && from != UNKNOWN)
        transfer.direction = UNIFIED_HOST_TO_DEVICE;
    page->kind = known_or(member(event, "error_code"), 0) ? PAGE_FAILED_MIGRATION : PAGE_MIGRATION;
    page->device = device_of(rocpd->trace, target ? target : source);
    page->transfer = trace_transfer(rocpd->trace, transfer);
}

void rocpd_add_page_event(struct rocpd *rocpd, const struct rocpd_event *event, const char *name,
                          struct interval time, uint32_t process)
{
    const char *category = text_pool_text(&rocpd->strings, event->category);
    struct page_event page = {.time = time,
                              .process = process,
                              .transfer = NONE,
                              .is_timed = !text_starts(category, "KFD_EVENT_")};

    if (!page.is_timed && strstr(name, "_END"))
        return;
    if (strstr(category, "PAGE_MIGRATE")) {
        describe_migration(rocpd, event, name, &page);
    } else if (strstr(category, "PAGE_FAULT")) {
        page.kind = PAGE_GPU_FAULT;
        page.faults = 1;
        page.device = device_of(rocpd->trace, rocpd_gpu(rocpd, member(event, "agent_id")));
    } else {
        return;
    }
    trace_add_page_event(rocpd->trace, page);
}

void rocpd_settle_page_events(struct trace *trace, uint32_t first)
{
    struct page_event *events = trace->page_events.items;
    bool is_paired[2] = {false, false}; /* migrations, faults */
    uint32_t kept = first;

    for (uint32_t i = first; i < trace->page_events.count; i++)
        is_paired[events[i].kind == PAGE_GPU_FAULT] |= events[i].is_timed;
    for (uint32_t i = first; i < trace->page_events.count; i++)
        if (events[i].is_timed || !is_paired[events[i].kind == PAGE_GPU_FAULT])
            events[kept++] = events[i];
    trace->page_events.count = kept;
}
