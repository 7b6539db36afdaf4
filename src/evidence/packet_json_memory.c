#include "evidence/packet_json.h"

static struct packet_point restore_point(struct json_value row)
{
    struct json_value devices = jv_member(row, "live_bytes_by_device"),
                      categories = jv_member(row, "live_bytes_by_category");
    struct packet_point point = {.timestamp_ns = number_in(row, "timestamp_ns"),
                                 .live_bytes = number_in(row, "live_bytes")};
    uint32_t count = 0;

    for (struct json_value entry = jv_first(devices, '{'); entry.at; entry = jv_next(entry)) {
        jv_take_key(&entry);
        count++;
    }
    struct packet_share *shares = NEW_ARRAY(row.parser->arena, struct packet_share, count);
    for (struct json_value entry = jv_first(devices, '{'); entry.at; entry = jv_next(entry)) {
        shares[point.device_count].device = jv_take_key(&entry);
        shares[point.device_count++].bytes = jv_number(entry);
    }
    point.devices = shares;
    for (unsigned i = 0; i < RUN_CATEGORIES; i++) {
        struct maybe bytes = restore_maybe(categories, run_categories[i]);

        point.live_categories |= (unsigned)bytes.is_set << i;
        point.category_bytes[i] = bytes.value;
    }
    return point;
}

static void restore_lifetimes(struct json_value list, struct packet_lifetimes *lifetimes)
{
    JV_EACH (row, list)
        *VEC_PUSH(list.parser->arena, lifetimes) = (struct packet_lifetime){
            .device = text_in(row, "device"),
            .storage_id = text_in(row, "storage_id"),
            .span_id = text_in(row, "allocation_span_id"),
            .op_name = any_text_in(row, "op_name"),
            .dtype = text_in(row, "dtype"),
            .tensor_ids = restore_labels(row, "tensor_ids"),
            .shape = restore_shape(row),
            .category = choice_in(row, "category", run_categories),
            .bytes = number_in(row, "bytes"),
            .start_ns = number_in(row, "start_timestamp_ns"),
            .end_ns = restore_maybe(row, "end_timestamp_ns"),
        };
}

static struct packet_totals restore_totals(struct json_value object)
{
    return (struct packet_totals){
        .allocation_count = number_in(object, "storage_allocation_count"),
        .free_count = number_in(object, "matched_storage_free_count"),
        .allocated_bytes = number_in(object, "total_allocated_bytes"),
    };
}

static struct packet_logical *restore_logical(struct json_value object, bool with_lists)
{
    struct arena *arena = object.parser->arena;
    struct packet_logical *logical = NEW(arena, struct packet_logical);
    struct json_value peak = jv_member(object, "peak");

    logical->totals = restore_totals(object);
    if (jv_is_given(peak)) {
        logical->peak = restore_point(peak);
        logical->totals.peak_live_bytes = SOME(logical->peak.live_bytes);
        logical->totals.peak_timestamp_ns = SOME(logical->peak.timestamp_ns);
    }
    JV_EACH (row, jv_member(object, "by_device")) {
        struct packet_totals device = restore_totals(row);

        device.device = text_in(row, "device");
        device.peak_live_bytes = restore_maybe(row, "peak_live_bytes");
        device.peak_timestamp_ns = restore_maybe(row, "peak_timestamp_ns");
        *VEC_PUSH(arena, &logical->devices) = device;
    }
    if (!with_lists)
        return logical;
    if (jv_is_given(peak))
        restore_lifetimes(jv_member(peak, "live_allocations"), &logical->live_at_peak);
    restore_lifetimes(jv_member(object, "lifetimes"), &logical->lifetimes);
    JV_EACH (row, jv_member(object, "timeline"))
        *VEC_PUSH(arena, &logical->timeline) = restore_point(row);
    return logical;
}

static struct packet_sampled_device restore_sampled_device(struct json_value row)
{
    static const struct {
        const char *count, *bytes, *at;
    } keys[GAUGES] = {
        [GAUGE_USED] = {"used_sample_count", "peak_used_bytes", "peak_used_timestamp_ns"},
        [GAUGE_FREE] = {"free_sample_count", "minimum_free_bytes", "minimum_free_timestamp_ns"},
        [GAUGE_RESERVED] = {"reserved_sample_count", "peak_reserved_bytes",
                            "peak_reserved_timestamp_ns"},
        [GAUGE_CAPACITY] = {"capacity_sample_count", "maximum_observed_capacity_bytes", NULL},
    };
    struct packet_sampled_device device = {.device = text_in(row, "device"),
                                           .sample_count = number_in(row, "sample_count")};

    for (size_t i = 0; i < GAUGES; i++) {
        device.gauge_counts[i] = number_in(row, keys[i].count);
        device.extreme_bytes[i] = restore_maybe(row, keys[i].bytes);
        if (keys[i].at)
            device.extreme_ns[i] = restore_maybe(row, keys[i].at);
    }
    return device;
}

static struct packet_physical *restore_physical(struct json_value object)
{
    struct arena *arena = object.parser->arena;
    struct packet_physical *physical = NEW(arena, struct packet_physical);

    JV_EACH (row, jv_member(object, "timeline")) {
        struct packet_sample sample = {.timestamp_ns = number_in(row, "timestamp_ns"),
                                       .device = text_in(row, "device")};

        for (size_t i = 0; i < GAUGES; i++)
            sample.bytes[i] = restore_maybe(row, packet_gauge_names[i]);
        *VEC_PUSH(arena, &physical->timeline) = sample;
    }
    JV_EACH (row, jv_member(object, "by_device"))
        *VEC_PUSH(arena, &physical->devices) = restore_sampled_device(row);
    return physical;
}

void restore_memory(struct json_value object, struct packet *packet)
{
    struct json_value logical = jv_member(object, "logical"),
                      physical = jv_member(object, "physical");

    if (jv_is_given(logical))
        packet->logical = restore_logical(logical, packet->parts & PACKET_MEMORY);
    if (jv_is_given(physical))
        packet->physical = restore_physical(physical);
}
