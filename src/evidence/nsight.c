#include "evidence/nsight.h"

#include <stdlib.h>

const char *const nsight_status_names[NSIGHT_STATUSES] = {"unavailable", "available", "failed"};
const char *const nsight_binding_names[NSIGHT_BINDINGS] = {"partial", "bound", "mismatch"};
const char *const nsight_key_names[NSIGHT_KEYS] = {"correlation_id", "device", "context", "stream"};
const char *const nsight_mode_names[2] = {"none", "nvtx_projected_range"};

const struct nsight_report_names nsight_reports[NSIGHT_REPORTS] = {
    {"cuda_gpu_kern_sum", "kernel_summary", "kernels", "kernels"},
    {"cuda_api_sum", "runtime_summary", "runtime_calls", "runtime_calls"},
    {"cuda_gpu_mem_time_sum", "memory_summary", "memory_operations", "memory_operations"},
    {"nvtx_gpu_proj_trace", "nvtx_projection", "nvtx_ranges", "projected_ranges"},
    {"cuda_gpu_trace", "gpu_timeline", "gpu_timeline", "gpu_timeline"},
};

struct nsight *nsight_empty(struct arena *arena, enum nsight_status status, const char *reason)
{
    struct nsight *gpu = NEW(arena, struct nsight);

    gpu->status = status;
    gpu->reason = reason;
    gpu->correlation.reason = "no NVTX range with a GPU projection was read";
    *VEC_PUSH(arena, &gpu->binding_diagnostics) = "no " NSIGHT_MANIFEST_NAME " was read";
    *VEC_PUSH(arena, &gpu->binding_diagnostics) =
        "without a manifest, nothing shows that Nsight reports are of this run";
    return gpu;
}

const struct nsight_sum *nsight_top_kernel(const struct nsight *gpu)
{
    const struct nsight_sums *kernels = &gpu->sums[NSIGHT_KERNELS];
    const struct nsight_sum *top = NULL;

    for (uint32_t i = 0; i < kernels->count; i++)
        if (!top || kernels->items[i].total_ns > top->total_ns)
            top = &kernels->items[i];
    return top;
}

enum nsight_report nsight_report_of(const char *file)
{
    enum nsight_report report = 0;

    while (report < NSIGHT_REPORTS && !strstr(file, nsight_reports[report].report))
        report++;
    return report;
}

enum nsight_status nsight_availability(const struct nsight *gpu, enum nsight_report report)
{
    for (uint32_t i = 0; i < gpu->diagnostics.count; i++)
        if (strstr(gpu->diagnostics.items[i], nsight_reports[report].report))
            return NSIGHT_FAILED;
    if (gpu->status == NSIGHT_FAILED)
        return NSIGHT_FAILED;
    return gpu->covers[report] ? NSIGHT_AVAILABLE : NSIGHT_UNAVAILABLE;
}

uint64_t nsight_row_total(const struct nsight *gpu, enum nsight_report report)
{
    uint64_t total = 0;

    for (uint32_t i = 0; i < gpu->limits.count; i++)
        if (nsight_report_of(gpu->limits.items[i].file) == report)
            total += MIN(gpu->limits.items[i].total_rows, UINT64_MAX - total);
    return total;
}

unsigned nsight_join_keys(const struct nsight_event *event)
{
    unsigned keys = 0;

    for (unsigned key = 0; key < NSIGHT_KEYS; key++)
        keys |= event->keys[key] ? 1U << key : 0;
    return keys;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct nsight_texts nsight_texts_set(struct arena *arena, struct nsight_texts texts)
{
    struct nsight_texts set = {0};

    for (uint32_t i = 0; i < texts.count; i++)
        *VEC_PUSH(arena, &set) = texts.items[i];
    VEC_SORT(&set, by_text);
    set.count = 0;
    for (uint32_t i = 0; i < texts.count; i++)
        if (set.count == 0 || strcmp(set.items[set.count - 1], set.items[i]) != 0)
            set.items[set.count++] = set.items[i];
    return set;
}

bool nsight_texts_have(struct nsight_texts set, const char *text)
{
    return set.count > 0 && bsearch(&text, set.items, set.count, sizeof *set.items, by_text);
}

struct nsight_texts nsight_expected_labels(const struct nsight_labels *labels)
{
    bool is_split = labels->gpu_expected.count > 0 || labels->cpu_only.count > 0;

    return is_split ? labels->gpu_expected : labels->required;
}
