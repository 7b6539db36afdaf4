#include "read/kineto_collectives.h"

#include "knowledge/collective.h"
#include "read/kineto_inputs.h"

bool kineto_names_message(struct slice name)
{
    return slice_starts(name, "nccl:") ||
           (slice_find(name, "all_reduce") && slice_find(name, "::") &&
            !slice_find(name, "coalesced") && !slice_find(name, "Backward"));
}

/* PyTorch names a type one way in a collective's arguments, and another among an operator's. */
static int64_t element_bytes(struct slice dtype)
{
    static const struct {
        const char *name, *other;
        int64_t bytes;
    } types[] = {
        {"Float", "float", 4},
        {"Half", "c10::Half", 2},
        {"BFloat16", "c10::BFloat16", 2},
        {"Double", "double", 8},
        {"Long", "long int", 8},
        {"Long", "long", 8},
        {"Int", "int", 4},
        {"Short", "short int", 2},
        {"Byte", "unsigned char", 1},
        {"Char", "signed char", 1},
        {"Bool", "bool", 1},
        {"ComplexFloat", "c10::complex<float>", 8},
        {"ComplexDouble", "c10::complex<double>", 16},
    };

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (slice_is(dtype, types[i].name) || slice_is(dtype, types[i].other))
            return types[i].bytes;
    return slice_find(dtype, "Float8") ? 1 : UNKNOWN;
}

static uint32_t from_arguments(struct trace *trace, const struct event *event)
{
    struct collective collective = {
        .elements =
            MAX(event_number(event, FIELD_IN_ELEMENTS), event_number(event, FIELD_OUT_ELEMENTS)),
        .element_bytes = element_bytes(event_text(event, FIELD_DTYPE)),
        .group_size = event_number(event, FIELD_GROUP_SIZE),
        .sequence = event_number(event, FIELD_SEQUENCE),
        .operation = trace_string(trace, event_text(event, FIELD_COLLECTIVE)),
        .group = trace_string(trace, event_text(event, FIELD_GROUP)),
        .members = trace_string(trace, event_text(event, FIELD_GROUP_RANKS)),
    };

    return TABLE_INTERN(trace->arena, &trace->collectives, &collective);
}

static uint32_t from_shapes(struct trace *trace, const struct event *event)
{
    struct slice name = event_text(event, FIELD_NAME), dtype;
    bool is_nccl = slice_starts(name, "nccl:");
    struct collective collective =
        collective_named(trace_string(trace, is_nccl ? name : SLICE("all_reduce")));
    enum collective_type type = collective_of_call(trace_text(trace, collective.operation));
    uint32_t tensors = inputs_first_tensor(event, &collective.elements, &dtype);

    /* The first of several tensors need not be all that is sent. */
    if (tensors == 0 || (is_nccl && tensors > 1) || type == SCATTER)
        return NONE;
    collective.element_bytes = element_bytes(dtype);
    collective.is_per_rank = type == ALL_GATHER || type == GATHER;
    return TABLE_INTERN(trace->arena, &trace->collectives, &collective);
}

uint32_t kineto_collective(struct trace *trace, const struct event *event)
{
    if (event_has(event, FIELD_COLLECTIVE))
        return from_arguments(trace, event);
    return event_has(event, FIELD_INPUT_DIMS) && kineto_names_message(event_text(event, FIELD_NAME))
               ? from_shapes(trace, event)
               : NONE;
}
