#include "sections/versions.h"

#include "sections/section.h"

const char *contract_version(const struct report *report)
{
    bool has_prediction = false;

    for (uint32_t i = 0; i < report->recommendations.count; i++)
        has_prediction |= report->recommendations.items[i].prediction != NULL;
    if (report->analysis->stalls.with_text > 0)
        return "0.4.0";
    if (report->analysis->limits.roofline.main)
        return "0.3.4";
    if (has_prediction)
        return "0.3.3";
    if (report->analysis->collectives.runs.count > 0)
        return "0.3.2";
    if (hotspots_have_source(report) || report->comparison)
        return "0.3.1";
    return "0.3.0";
}

int analysis_tier(const struct report *report)
{
    if (is_source_only(report))
        return 0;
    return report->analysis->stalls.with_text > 0     ? 3
           : report->analysis->counters.all.count > 0 ? 2
                                                      : 1;
}
