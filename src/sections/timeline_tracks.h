/* The rows of the page's timeline: everything in view, sorted into tracks. */
#ifndef SECTIONS_TIMELINE_TRACKS_H
#define SECTIONS_TIMELINE_TRACKS_H

#include "analysis/analysis.h"

/* Their rows are, in turn: step_mark, gap, gpu_op, span_time and call. */
enum track_kind { TRACK_STEPS, TRACK_GAPS, TRACK_STREAM, TRACK_SPANS, TRACK_CALLS };

struct step_mark {
    struct interval time; /* its marker's; or its work's, where the marker only enqueues that */
    const struct step *step;
    uint32_t number; /* in its series, from 0 */
};

struct track {
    enum track_kind kind;
    const char *group, *label; /* "Rank 0, GPU 0 (NVIDIA H100)", "Stream 7" */
    uint32_t device;           /* or NONE */
    struct timeline rows;      /* never empty */
};

struct tracks {
    VEC(struct track) list; /* for each rank: its steps, its GPUs, then its threads */
    struct interval extent; /* of all their rows */
    int64_t rows;
};

/* A call that launched work in view is there too, even if it was made before the window. */
struct tracks timeline_tracks(struct arena *arena, const struct analysis *analysis);

#endif
