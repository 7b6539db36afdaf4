/* A stretch of one device's time, split by what it went to. */
#ifndef ANALYSIS_ACCOUNT_H
#define ANALYSIS_ACCOUNT_H

#include "base/interval.h"

enum cause {
    CAUSE_DATA_LOADING,
    CAUSE_HOST,
    CAUSE_LAUNCH,
    CAUSE_SYNCHRONIZATION,
    CAUSE_ALLOCATION,
    CAUSE_DEPENDENCY,
    CAUSE_STARTUP,
    CAUSE_UNKNOWN,
    IDLE_CAUSES,
    CAUSE_KERNELS = IDLE_CAUSES,
    CAUSE_COPIES,
    CAUSE_COMMUNICATION,
    CAUSES,
};

/* Parts of the causes, which call for different advice. */
enum detail {
    DETAIL_NONE,
    DETAIL_LONG_HOST,      /* host: in gaps too long to be the overhead of launching */
    DETAIL_PAGE_FAULT,     /* host: before a page migration */
    DETAIL_BULK_COPY_CALL, /* synchronization: in a blocking copy of many bytes */
    DETAIL_TINY_COPY_CALL, /* synchronization: in a blocking copy of few */
    DETAIL_BACK_TO_BACK,   /* dependency: the short step from one queued operation to the next */
    DETAIL_OTHER_WORK,     /* dependency: work from outside the selection ran */
    DETAIL_PROFILER,       /* unknown: the profiler's own work */
    DETAIL_INSIDE_REPLAY,  /* unknown: a long gap between kernels of one graph replay */
    DETAIL_EMPTY_REPLAY,   /* unknown: after a graph launch whose work is not recorded */
    DETAIL_NO_CALL,        /* unknown: the operation's launch call is not recorded */
    DETAILS,
};

/* Sorts of copy. A copy can be of several. */
enum copy_class {
    COPY_HOST,
    COPY_PAGEABLE,
    COPY_TINY,
    COPY_MIGRATION,
    COPY_ON_DEVICE,
    COPY_CLASSES
};

struct account {
    int64_t total_ns;
    /* These sum to `total_ns`. Time counts as kernels if any compute kernel ran, else as
     * communication if a collective did, else as copies if a copy or memset did. */
    int64_t ns[CAUSES];
    int64_t gaps[IDLE_CAUSES]; /* how many gaps each had a part in */
    int64_t detail_ns[DETAILS];
    int64_t communication_ns, copy_ns; /* while any ran, hidden under other work or not */
    int64_t exposed_ns[COPY_CLASSES];  /* while such a copy ran, and no kernel */
};

static inline int64_t account_busy_ns(const struct account *account)
{
    return account->ns[CAUSE_KERNELS] + account->ns[CAUSE_COPIES] +
           account->ns[CAUSE_COMMUNICATION];
}

static inline int64_t account_idle_ns(const struct account *account)
{
    return account->total_ns - account_busy_ns(account);
}

static inline enum cause account_main_cause(const struct account *account)
{
    enum cause most = CAUSE_KERNELS;

    for (enum cause cause = 0; cause < CAUSES; cause++)
        most = account->ns[cause] > account->ns[most] ? cause : most;
    return most;
}

/* Of their times, those by cause and by detail, and that of communication. */
static inline void account_add(struct account *sum, const struct account *more)
{
    sum->total_ns += more->total_ns;
    sum->communication_ns += more->communication_ns;
    for (enum cause cause = 0; cause < CAUSES; cause++)
        sum->ns[cause] += more->ns[cause];
    for (enum detail detail = 0; detail < DETAILS; detail++)
        sum->detail_ns[detail] += more->detail_ns[detail];
}

/* The name in reports, such as "data_loading". */
const char *cause_name(enum cause cause);

#endif
