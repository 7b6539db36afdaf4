#include "analysis/monitor.h"

const uint32_t *monitor_first_names(struct arena *arena, const struct trace *trace)
{
    uint32_t *names = NEW_ARRAY(arena, uint32_t, trace->strings.count);

    for (uint32_t i = 0; i < trace->samples.count; i++) {
        const struct device_sample *sample = &trace->samples.items[i];

        if (!names[sample->gpu])
            names[sample->gpu] = sample->gpu_name;
    }
    return names;
}

static void add_sample(struct monitored_metric *metric, const struct device_sample *sample)
{
    double weight = (double)MAX(sample->held_ns, 1);

    metric->count++;
    metric->min = MIN(metric->min, sample->value);
    metric->max = MAX(metric->max, sample->value);
    metric->sum += sample->value * weight;
    metric->weight += weight;
}

struct monitored_gpus monitor_analyze(struct arena *arena, const struct trace *trace)
{
    TABLE(struct monitored_gpu) gpus = {0};
    TABLE(struct monitored_metric) metrics = {0};

    if (trace->samples.count == 0)
        return (struct monitored_gpus){0};
    const uint32_t *names = monitor_first_names(arena, trace);
    for (uint32_t i = 0; i < trace->samples.count; i++) {
        const struct device_sample *sample = &trace->samples.items[i];
        struct monitored_gpu gpu = {
            .gpu = sample->gpu, .name = sample->gpu_name ? sample->gpu_name : names[sample->gpu]};
        struct monitored_metric blank = {
            .gpu = TABLE_ADD(arena, &gpus, &gpu, offsetof(struct monitored_gpu, metrics)),
            .metric = sample->metric,
            .min = sample->value,
            .max = sample->value,
        };
        uint32_t row = TABLE_ADD(arena, &metrics, &blank, offsetof(struct monitored_metric, count));

        add_sample(&metrics.items[row], sample);
    }
    for (uint32_t i = 0; i < metrics.count; i++)
        *VEC_PUSH(arena, &gpus.items[metrics.items[i].gpu].metrics) = metrics.items[i];
    return (struct monitored_gpus){gpus.items, gpus.count};
}
