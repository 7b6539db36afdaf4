/* The documents of `compare`, `campaign-status` and `series`. */
#ifndef SECTIONS_COHORT_H
#define SECTIONS_COHORT_H

#include "evidence/campaign.h"
#include "evidence/cohort.h"
#include "evidence/series.h"
#include "render/page.h"

#define COMPARISON_SCHEMA "candle-graph/comparison/6"
#define CAMPAIGN_STATUS_SCHEMA "candle-graph/campaign-status/1"
#define SERIES_SCHEMA "candle-graph/series/1"
#define PROFILE_COMPARISON_SCHEMA "gpuscope/comparison/1"
#define PROFILE_CAMPAIGN_STATUS_SCHEMA "gpuscope/campaign-status/1"
#define PROFILE_SERIES_SCHEMA "gpuscope/series/1"

void cohorts_write(const struct cohorts *c, struct json_writer *w);
void campaign_write(const struct campaign *campaign, struct json_writer *w);
void series_write(const struct series *series, struct json_writer *w);

/* Each begins with its title. */
void cohorts_add_blocks(const struct cohorts *c, struct page *page);
void series_add_blocks(const struct series *series, struct page *page);

/* The verdict in a sentence; if it is ineligible, with each reason's code once, sorted. */
const char *cohorts_headline(const struct cohorts *c);

/* A metric's name for people, such as "median step". */
const char *phrase_metric(const char *metric);

/* Whether the kernels and causes that go with it are for one step. */
static inline bool metric_is_per_step(const char *metric)
{
    return texts_match(metric, SAMPLE_MEDIAN_STEP) || texts_match(metric, SAMPLE_RANGE_PER_STEP);
}

#endif
