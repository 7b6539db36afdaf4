/* NVTX ranges of an Nsight Systems recording. */
#include "read/nsys.h"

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
    const char *registered = text_pool_text(&nvtx->nsys->strings, cells[NVTX_TEXT_ID].number);

    return slice_of(*registered ? registered : cells[NVTX_TEXT].text);
}

static struct domain domain_key(struct nvtx *nvtx, const union cell *cells)
{
    return (struct domain){nsys_process(nvtx->nsys, cells[NVTX_THREAD].number),
                           cells[NVTX_DOMAIN].number, 0};
}

static void note_nccl_domain(struct nsys *nsys, const union cell *cells)
{
    struct nsys_domain domain = {nsys_global_pid(cells[NVTX_THREAD].number),
                                 cells[NVTX_DOMAIN].number};

    TABLE_INTERN(nsys->arena, &nsys->nccl_domains, &domain);
}

static void survey_event(void *arg, const union cell *cells)
{
    struct nvtx *nvtx = arg;

    nvtx->last_ns = MAX(nvtx->last_ns, MAX(cells[NVTX_START].number, cells[NVTX_END].number));
    if (cells[NVTX_TYPE].number == DOMAIN_CREATE) {
        struct domain domain = domain_key(nvtx, cells);

        if (slice_is(label_of(nvtx, cells), "NCCL"))
            note_nccl_domain(nvtx->nsys, cells);
        domain.name = trace_string(nvtx->nsys->trace, label_of(nvtx, cells));
        TABLE_ADD(nvtx->nsys->arena, &nvtx->domains, &domain, offsetof(struct domain, name));
    }
}

static void add_range(void *arg, const union cell *cells)
{
    struct nvtx *nvtx = arg;
    struct trace *trace = nvtx->nsys->trace;
    int64_t type = cells[NVTX_TYPE].number;

    if (type != PUSH_POP && type != START_END && type != IMPORTED_PUSH_POP &&
        type != IMPORTED_START_END)
        return;
    struct domain key = domain_key(nvtx, cells);
    uint32_t domain = TABLE_FIND(&nvtx->domains, &key, offsetof(struct domain, name));
    struct span range = {
        .time = {cells[NVTX_START].number, known_or(cells[NVTX_END].number, nvtx->last_ns)},
        .thread = nsys_thread(nvtx->nsys, cells[NVTX_THREAD].number),
        .detail = domain == NONE ? 0 : (uint32_t)nvtx->domains.items[domain].name,
    };
    /* Some files lack the event that names a domain. */
    if (domain == NONE && key.id > 0 && slice_starts(label_of(nvtx, cells), "nccl"))
        note_nccl_domain(nvtx->nsys, cells);
    trace->notes[NOTE_UNCLOSED_RANGES] += cells[NVTX_END].number == UNKNOWN;
    trace_add_marker(trace, range, label_of(nvtx, cells));
}

bool nsys_read_nvtx(struct nsys *nsys, struct error *err)
{
    struct nvtx nvtx = {.nsys = nsys, .last_ns = UNKNOWN};

    return nsys_scan(nsys, NSYS_NVTX, survey_event, &nvtx, err) &&
           nsys_scan(nsys, NSYS_NVTX, add_range, &nvtx, err);
}
