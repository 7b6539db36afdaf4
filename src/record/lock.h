/* A lock for sections of a few dozen nanoseconds. Releasing it is a plain store, which halves the
 * cost of a mutex. A waiter soon sleeps, so it cannot starve a holder of lower priority. */
#ifndef RECORD_LOCK_H
#define RECORD_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

#define LOCK_SPINS 2000

static inline void lock_take(atomic_bool *lock)
{
    while (atomic_exchange_explicit(lock, true, memory_order_acquire))
        for (unsigned spins = 0; atomic_load_explicit(lock, memory_order_relaxed); spins++)
            if (spins > LOCK_SPINS)
                nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

static inline void lock_release(atomic_bool *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
