/* Two runs compared: what changed, by how much, and what it is put on. */
#ifndef EVIDENCE_COMPARISON_H
#define EVIDENCE_COMPARISON_H

#include "evidence/breakdown.h"
#include "evidence/counter_changes.h"

#define DEFAULT_THRESHOLD_PCT 5.0
/* Inferred steps whose kernels all come this many times as often are another loop of the run. */
#define OTHER_LOOP_RATIO 1.4
/* Steady states may hold shares of their runs' launches that differ by this much. */
#define SAME_SHARE 0.025

enum gate_metric { METRIC_AUTO, METRIC_STEP, METRIC_STEADY, METRIC_SPAN, METRIC_KERNEL_TIME };

struct gate {
    enum gate_metric metric;
    double threshold_pct;
};

enum judgement { JUDGED_NOT, JUDGED_NEUTRAL, JUDGED_IMPROVED, JUDGED_REGRESSED };

struct copy_change {
    enum direction direction;
    double count[SIDES]; /* NaN if that run does not record copies */
    struct delta time, bytes;
};

/* A reason to doubt that the two can be compared. */
struct caveat {
    const char *code, *message;
};

struct comparison {
    struct arena *arena;
    struct side sides[SIDES];
    bool has_steps;      /* both have, and a step is the same thing in both */
    bool steps_differ;   /* both have, and it is not */
    bool windows_differ; /* the steady states hold different shares of the work */
    bool totals_compare; /* as far as can be told, both captures hold as many rounds of the work */
    struct delta step;   /* the medians */
    struct breakdown whole, steady; /* `steady` is for one step if `has_steps` */
    struct kernel_changes kernels;
    struct counter_changes counters;
    VEC(struct copy_change) copies; /* for one step if the kernels are */

    struct gate gate;   /* its metric is the one that was used */
    struct delta value; /* of that metric */
    bool is_per_step;   /* whether that is for one step */
    enum judgement judgement;
    const char *unjudged_reason;         /* NULL unless JUDGED_NOT */
    enum cause cause;                    /* of a change beyond the threshold; else CAUSES */
    const struct kernel_change *culprit; /* with most of a change that is put on kernels; or NULL */
    VEC(struct caveat) caveats;
};

const struct comparison *comparison_make(struct arena *arena, struct side before, struct side after,
                                         struct gate gate);

/* The one that explains the metric; NULL for kernel time. */
static inline const struct breakdown *comparison_breakdown(const struct comparison *c)
{
    return c->gate.metric == METRIC_KERNEL_TIME ? NULL
           : c->gate.metric == METRIC_SPAN      ? &c->whole
                                                : &c->steady;
}

/* Whether that changed as the metric did, within a factor of two. It is of the mean step on the
 * GPU, which a few slow steps, or work that outlasts its marker, can part from the median step. */
bool comparison_is_explained(const struct comparison *c);

static inline const char *side_title(int side)
{
    return side == BEFORE ? "the baseline" : "the new run";
}

/* The gate's judgement of any figure. */
enum judgement gate_judge(struct gate gate, struct delta value);

#endif
