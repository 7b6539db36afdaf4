/* A packet's findings, facts and gaps. */
#include "base/units.h"
#include "evidence/derivation.h"

static bool is_available(const struct derivation *d, enum capability_kind kind)
{
    return d->packet->capabilities[kind].level >= LEVEL_PARTIAL;
}

static const char *time_of(const struct derivation *d, uint64_t ns)
{
    return ns <= INT64_MAX ? units_time(d->scratch, (int64_t)ns) : "over 292 years";
}

/* `second` is CAPABILITIES if the finding needs only one. */
static void add_finding(struct derivation *d, const char *code, const char *source,
                        enum capability_kind first, enum capability_kind second,
                        const char *summary)
{
    const struct capability *can = d->packet->capabilities;
    bool has_two = second != CAPABILITIES;

    *VEC_PUSH(d->arena, &d->packet->findings) = (struct packet_finding){
        code,
        summary,
        source,
        {first, has_two ? second : first},
        has_two ? 2 : 1,
        has_two ? MIN(can[first].level, can[second].level) : can[first].level};
}

static void find_largest(struct derivation *d, const struct packet_graph *graph)
{
    const struct packet_operation *op = d->packet->activations.slowest;
    const struct nsight_sum *kernel = nsight_top_kernel(d->packet->gpu);

    if (graph->slowest_host.count) {
        const struct packet_host_span *span = graph->slowest_host.items;

        add_finding(
            d, "largest_observed_host_self_time", span->id, RUN_CAN_HOST_TIME, CAPABILITIES,
            text_format(
                d->arena, "Ops aside, %s has the most host self time in the measured region: %s%s",
                derived_quote(d, span->name), time_of(d, span->overlap_self_ns),
                span->is_concurrent
                    ? "; it is not under the measured span, so that is no share of the wall time"
                    : ""));
    }
    if (graph->slowest_device.count) {
        const struct packet_device_span *span = graph->slowest_device.items;

        add_finding(d, "largest_observed_device_busy_time", span->id, RUN_CAN_DEVICE_TIME,
                    CAPABILITIES,
                    text_format(d->arena, "%s has the most recorded device time: %s on %s",
                                derived_quote(d, span->name), time_of(d, span->busy_ns),
                                derived_quote(d, span->device)));
    }
    if (op && is_available(d, RUN_CAN_ACTIVATIONS))
        add_finding(
            d, "largest_activation_host_time", op->id, RUN_CAN_ACTIVATIONS, RUN_CAN_HOST_TIME,
            text_format(
                d->arena,
                "%s is the longest activation operation on the host: %s, which is not device time",
                derived_quote(d, op->name), time_of(d, op->host_ns)));
    if (kernel && is_available(d, RUN_CAN_GPU_CORRELATION) &&
        is_available(d, RUN_CAN_PROVENANCE_BINDING))
        add_finding(d, "largest_nsight_kernel_total", "nsight.cuda_gpu_kern_sum",
                    RUN_CAN_GPU_CORRELATION, RUN_CAN_PROVENANCE_BINDING,
                    text_format(d->arena,
                                "%s is the kernel with the most time in the Nsight report: %s",
                                derived_quote(d, kernel->name), time_of(d, kernel->total_ns)));
}

static void add_fact(struct derivation *d, struct packet_fact fact)
{
    *VEC_PUSH(d->arena, &d->packet->facts) = fact;
}

static void state_gradient_facts(struct derivation *d)
{
    static const char source[] = "capture_contract.gradient_contract";
    const struct run_gradient_contract *contract = d->run->provenance.contract.gradient_contract;
    uint64_t not_present = 0;

    if (contract && is_available(d, RUN_CAN_GRADIENTS)) {
        add_fact(d, (struct packet_fact){"gradient_manifest_sha256",
                                         "Digest of the gradient manifest", source, "text",
                                         contract->manifest_sha256, 0, RUN_CAN_GRADIENTS});
        add_fact(d, (struct packet_fact){"gradient_manifest_entries", "Parameters in the manifest",
                                         source, "count", NULL, contract->expected.count,
                                         RUN_CAN_GRADIENTS});
        add_fact(d, (struct packet_fact){"gradient_family_expectations", "Families with a rule",
                                         source, "count", NULL, contract->families.count,
                                         RUN_CAN_GRADIENTS});
    }
    for (uint32_t i = 0; i < d->run->gradients.count; i++)
        not_present += d->run->gradients.items[i].state != RUN_PRESENT;
    if (d->packet->graph && d->run->gradients.count)
        add_fact(d, (struct packet_fact){
                        "gradient_observations", "Gradients that are missing, zero or not finite",
                        "trace.gradient", "count", NULL, not_present, RUN_CAN_GRADIENTS});
}

static void state_facts(struct derivation *d)
{
    const struct packet *packet = d->packet;

    if (packet->graph)
        add_fact(d, (struct packet_fact){"outer_wall_time", "Duration of the measured span",
                                         "measured_span", "duration_ns", NULL,
                                         packet->graph->outer_wall_time_ns, RUN_CAN_WALL_TIME});
    state_gradient_facts(d);
    if (is_available(d, RUN_CAN_LOGICAL_MEMORY) && packet->logical->totals.peak_live_bytes.is_set)
        add_fact(d, (struct packet_fact){"logical_peak_live_bytes", "Most storage live at once",
                                         "logical_storage_lifetimes", "bytes", NULL,
                                         packet->logical->totals.peak_live_bytes.value,
                                         RUN_CAN_LOGICAL_MEMORY});
    if (is_available(d, RUN_CAN_ACTIVATIONS))
        add_fact(d, (struct packet_fact){"activation_operations",
                                         "Operations that yield an activation",
                                         "trace activation category links", "count", NULL,
                                         packet->activations.operation_count, RUN_CAN_ACTIVATIONS});
}

static int compare_texts(const void *a, const void *b)
{
    return run_compare(*(const char *const *)a, *(const char *const *)b);
}

static void list_gaps(struct arena *arena, struct packet *packet)
{
    uint32_t distinct = 0;

    for (uint32_t i = 0; i < packet->health.issues.count; i++)
        if (!packet->health.issues.items[i].is_error)
            *VEC_PUSH(arena, &packet->gaps) = packet->health.issues.items[i].message;
    for (size_t i = 0; i < CAPABILITIES; i++)
        if (packet->capabilities[i].level != LEVEL_COMPLETE)
            *VEC_PUSH(arena, &packet->gaps) = packet->capabilities[i].reason;
    VEC_SORT(&packet->gaps, compare_texts);
    for (uint32_t i = 0; i < packet->gaps.count; i++)
        if (distinct == 0 || strcmp(packet->gaps.items[distinct - 1], packet->gaps.items[i]) != 0)
            packet->gaps.items[distinct++] = packet->gaps.items[i];
    packet->gaps.count = distinct;
}

void derive_findings(struct derivation *d)
{
    if (d->packet->graph)
        find_largest(d, d->packet->graph);
    state_facts(d);
    list_gaps(d->arena, d->packet);
}
