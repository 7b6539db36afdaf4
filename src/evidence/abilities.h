/* What a vendor's profile can and cannot tell: its capability matrix. */
#ifndef EVIDENCE_ABILITIES_H
#define EVIDENCE_ABILITIES_H

#include "advice/job.h"

/* First those of a run trace, then what only a profile has. */
enum ability_key {
    CAN_STRUCTURE,
    CAN_WALL_TIME,
    CAN_HOST_SPANS,
    CAN_DEVICE_SPANS,
    CAN_OPERATORS,
    CAN_ACTIVATIONS,
    CAN_TENSORS,
    CAN_GRADIENTS,
    CAN_LOGICAL_MEMORY,
    CAN_PHYSICAL_MEMORY,
    CAN_CORRELATION,
    CAN_BINDING,
    CAN_KERNELS,
    CAN_TIMELINE,
    CAN_CALLS,
    CAN_SINGLE_CALLS,
    CAN_IDLE_CAUSES,
    CAN_STEPS,
    CAN_COLLECTIVES,
    CAN_RANKS,
    CAN_COUNTERS,
    CAN_CRITICAL_PATH,
    ABILITIES,
};

enum ability_level { ABILITY_UNAVAILABLE, ABILITY_PARTIAL, ABILITY_COMPLETE, ABILITY_INVALID };

struct ability {
    enum ability_level level;
    const char *source, *reason;
};

struct abilities {
    struct ability of[ABILITIES];
};

const struct abilities *abilities_assess(struct arena *arena, const struct analysis *analysis,
                                         const struct quality *quality, const struct job *job);

const char *ability_name(enum ability_key key);
const char *ability_level_name(enum ability_level level);

#endif
