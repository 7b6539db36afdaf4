/* NVTX ranges of an Nsight Systems export. */
#include "read/nsys.h"

enum { START, END, TYPE, TEXT, TEXT_ID, THREAD, DOMAIN };
enum { PUSH_POP = 59, START_END = 60, IMPORTED_PUSH_POP = 70, IMPORTED_START_END = 71 };
enum { DOMAIN_CREATE = 75 };

struct domain {
    int64_t process, id;
    int64_t name;
};

struct nvtx {
    struct nsys *nsys;
    TABLE(struct domain) domains;
    int64_t last_ns;
};

static struct slice label_of(const struct nvtx *nvtx, const union cell *cells)
{
    const char *registered = text_pool_text(&nvtx->nsys->strings, cells[TEXT_ID].number);

    return slice_of(*registered ? registered : cells[TEXT].text);
}

static struct domain domain_key(struct nvtx *nvtx, const union cell *cells)
{
    return (struct domain){nsys_process(nvtx->nsys, cells[THREAD].number), cells[DOMAIN].number, 0};
}

static void survey_event(void *arg, const union cell *cells)
{
    struct nvtx *nvtx = arg;

    nvtx->last_ns = MAX(nvtx->last_ns, MAX(cells[START].number, cells[END].number));
    if (cells[TYPE].number == DOMAIN_CREATE) {
        struct domain domain = domain_key(nvtx, cells);

        domain.name = trace_string(nvtx->nsys->trace, label_of(nvtx, cells));
        TABLE_ADD(nvtx->nsys->arena, &nvtx->domains, &domain, offsetof(struct domain, name));
    }
}

static void add_range(void *arg, const union cell *cells)
{
    struct nvtx *nvtx = arg;
    struct trace *trace = nvtx->nsys->trace;
    int64_t type = cells[TYPE].number;

    if (type != PUSH_POP && type != START_END && type != IMPORTED_PUSH_POP &&
        type != IMPORTED_START_END)
        return;
    struct domain key = domain_key(nvtx, cells);
    uint32_t domain = TABLE_FIND(&nvtx->domains, &key, offsetof(struct domain, name));
    struct span range = {
        .time = {cells[START].number, known_or(cells[END].number, nvtx->last_ns)},
        .thread = nsys_thread(nvtx->nsys, cells[THREAD].number),
        .detail = domain == NONE ? 0 : (uint32_t)nvtx->domains.items[domain].name,
    };
    trace->notes[NOTE_UNCLOSED_RANGES] += cells[END].number == UNKNOWN;
    trace_add_marker(trace, range, label_of(nvtx, cells));
}

bool nsys_read_nvtx(struct nsys *nsys, struct error *err)
{
    static const char *const columns[] = {
        [START] = "!start",   [END] = "!end",         [TYPE] = "!eventType", [TEXT] = "$text",
        [TEXT_ID] = "textId", [THREAD] = "globalTid", [DOMAIN] = "domainId",
    };
    struct nvtx nvtx = {.nsys = nsys, .last_ns = UNKNOWN};
    struct scan scan = {"NVTX_EVENTS", columns, COUNT_OF(columns), survey_event, &nvtx};

    if (!nsys_scan(nsys, scan, err))
        return false;
    scan.row = add_range;
    return nsys_scan(nsys, scan, err);
}
