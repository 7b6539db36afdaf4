/* What a capture can support, from what it declares and what it holds. */
#include "evidence/derivation.h"

static struct capability unavailable(const char *reason)
{
    return (struct capability){LEVEL_UNAVAILABLE, "none", reason};
}

/* Events lift a declared `none` to partial, and never to complete. */
static struct capability declared(struct arena *arena, uint8_t coverage, uint64_t events,
                                  const char *what)
{
    if (coverage == RUN_COVERS_ALL)
        return (struct capability){events ? LEVEL_COMPLETE : LEVEL_INVALID, what,
                                   text_format(arena, "%s are declared complete%s", what,
                                               events ? "" : ", but there are none")};
    if (events == 0)
        return unavailable(text_format(arena, "no %s were recorded", what));
    return (struct capability){LEVEL_PARTIAL, what,
                               text_format(arena, "%s are %s", what,
                                           coverage == RUN_COVERS_PART
                                               ? "a declared sample"
                                               : "present, but not declared")};
}

static struct capability host_time(const struct packet_health *health, const char *source)
{
    if (!health->is_valid)
        return (struct capability){LEVEL_INVALID, source, "host times need a valid trace"};
    if (!health->is_complete)
        return unavailable("host times need a capture that finished");
    return (struct capability){LEVEL_COMPLETE, source, "the capture is valid and finished"};
}

static struct capability activations(const struct derivation *d)
{
    const struct run_contract *contract = &d->run->provenance.contract;
    struct capability can =
        declared(d->arena, contract->activations, d->packet->activations.operation_count,
                 "activation operations");

    if (can.level != LEVEL_COMPLETE)
        return can;
    if (contract->operations != RUN_COVERS_ALL)
        return (struct capability){LEVEL_INVALID, can.source,
                                   "activations are declared complete, but operations are not"};
    if (contract->tensors == RUN_COVERS_NONE && contract->logical_memory == RUN_COVERS_NONE)
        return (struct capability){
            LEVEL_INVALID, can.source,
            "activations are declared complete, with neither tensors nor logical memory"};
    return can;
}

static struct capability gradients(const struct derivation *d)
{
    static const char source[] = "gradient contract";
    uint8_t coverage = d->run->provenance.contract.gradients;

    if (coverage != RUN_COVERS_ALL)
        return declared(d->arena, coverage, d->run->gradients.count, "gradients");
    if (d->has_gradient_error)
        return (struct capability){LEVEL_INVALID, source,
                                   "the gradient contract is absent, invalid or broken"};
    if (d->has_gradient_warning)
        return (struct capability){LEVEL_PARTIAL, source,
                                   "the capture ended before every gradient was recorded"};
    return (struct capability){LEVEL_COMPLETE, source, "the gradients keep their contract"};
}

static struct capability correlation(const struct derivation *d)
{
    static const char source[] = "Nsight projected ranges";
    const struct nsight *gpu = d->packet->gpu;

    if (d->has_label_fault)
        return (struct capability){
            LEVEL_INVALID, "required semantic labels",
            "a required label is listed twice, or does not name exactly one span"};
    if (gpu->status == NSIGHT_UNAVAILABLE)
        return unavailable(gpu->reason);
    if (gpu->status == NSIGHT_FAILED)
        return (struct capability){LEVEL_INVALID, source, gpu->reason};
    if (!gpu->correlation.is_complete)
        return (struct capability){LEVEL_PARTIAL, source, gpu->correlation.reason};
    return (struct capability){LEVEL_COMPLETE, source,
                               "each expected label has one projected range"};
}

static struct capability binding(const struct nsight *gpu)
{
    static const char source[] = "Nsight capture manifest";

    if (gpu->status == NSIGHT_UNAVAILABLE)
        return unavailable("there are no Nsight rows to bind to this run");
    if (gpu->status == NSIGHT_FAILED)
        return (struct capability){LEVEL_INVALID, source, "the Nsight reports could not be read"};
    if (gpu->binding == NSIGHT_MISMATCH)
        return (struct capability){LEVEL_INVALID, source,
                                   "the manifest does not match this run or its files"};
    if (gpu->binding == NSIGHT_PARTIAL)
        return (struct capability){LEVEL_PARTIAL, source,
                                   "no readable manifest ties the Nsight reports to this run"};
    return (struct capability){LEVEL_COMPLETE, source,
                               "the manifest matches this run and its files"};
}

static void adjust(struct derivation *d, enum capability_kind kind)
{
    const struct packet_health *health = &d->packet->health;
    struct capability *can = &d->packet->capabilities[kind];
    bool needs_tree = kind != RUN_CAN_PHYSICAL_MEMORY && kind != RUN_CAN_PROVENANCE_BINDING;

    if (!health->is_valid && needs_tree && can->level >= LEVEL_PARTIAL) {
        can->level = LEVEL_INVALID;
        can->reason = "the trace is invalid, so what is tied to its spans cannot be relied on";
    } else if (!health->is_complete && can->level == LEVEL_COMPLETE) {
        can->level = LEVEL_PARTIAL;
        can->reason = text_format(d->arena, "%s, but the capture failed", can->reason);
    }
}

void derive_capabilities(struct derivation *d)
{
    const struct run_trace *run = d->run;
    const struct run_contract *contract = &run->provenance.contract;
    const struct packet_health *health = &d->packet->health;
    struct capability *can = d->packet->capabilities;

    can[RUN_CAN_STRUCTURE] = (struct capability){
        health->is_valid ? LEVEL_COMPLETE : LEVEL_INVALID, "health checks",
        health->is_valid ? "no check found an error"
                         : "the trace has errors, which `summary` lists under health"};
    can[RUN_CAN_WALL_TIME] = host_time(health, "measured span");
    can[RUN_CAN_HOST_TIME] = host_time(health, "spans");
    can[RUN_CAN_DEVICE_TIME] =
        declared(d->arena, contract->device_timing, run->intervals.count, "device intervals");
    can[RUN_CAN_OPERATIONS] =
        declared(d->arena, contract->operations, run->ops.count, "operations");
    can[RUN_CAN_ACTIVATIONS] = activations(d);
    can[RUN_CAN_TENSORS] = declared(d->arena, contract->tensors, run->tensors.count, "tensors");
    can[RUN_CAN_GRADIENTS] = gradients(d);
    can[RUN_CAN_LOGICAL_MEMORY] =
        declared(d->arena, contract->logical_memory, run->memory.count, "memory events");
    can[RUN_CAN_PHYSICAL_MEMORY] =
        declared(d->arena, contract->physical_memory, run->samples.count, "device memory samples");
    can[RUN_CAN_GPU_CORRELATION] = correlation(d);
    can[RUN_CAN_PROVENANCE_BINDING] = binding(d->packet->gpu);
    for (enum capability_kind kind = RUN_CAN_DEVICE_TIME; kind < CAPABILITIES; kind++)
        adjust(d, kind);
}
