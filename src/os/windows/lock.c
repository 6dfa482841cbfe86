/* The system's own locks either end the process or hang when their holder has been killed, or else take a
 * system call each time. This one names its holder, so that a waiter can ask whether it lives. */
#include "os/windows/win32.h"

#include "os/lock.h"

enum { SPINS = 200, CHECK_INTERVAL_MS = 10 };

static THREAD_LOCAL uint64_t own_mark;

void interruptions_prepare(void)
{
}

void interruptions_hold(struct interruptions *)
{
}

void interruptions_allow(const struct interruptions *)
{
}

/* A holder is its thread's id, below some bits of its birth. */
static bool is_dead(uint64_t holder)
{
    uint64_t birth = thread_birth((uint32_t)holder);
    return !birth || (birth != BIRTH_UNKNOWN && (uint32_t)birth != holder >> 32);
}

static bool take_from(struct lock *lock, uint64_t holder)
{
    return __atomic_compare_exchange_n(&lock->holder, &holder, THREAD_COPY(own_mark), false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

/* NULL if none can be made. */
static HANDLE event_of(struct lock *lock)
{
    HANDLE event = LOAD(lock->released, ACQUIRE),
           fresh = event ? nullptr : CreateEventW(nullptr, FALSE, FALSE, nullptr);
    if (!fresh || __atomic_compare_exchange_n(&lock->released, &event, fresh, false, __ATOMIC_SEQ_CST,
                                              __ATOMIC_SEQ_CST))
        return fresh ? fresh : event;
    CloseHandle(fresh);
    return event;
}

static NOINLINE uint32_t wait_for(struct lock *lock)
{
    HANDLE event = event_of(lock);
    uint32_t killed = 0;
    /* Counted before the next try, so that the holder either sees the count or has let go. */
    __atomic_fetch_add(&lock->waiters, 1, __ATOMIC_SEQ_CST);
    while (!killed && !take_from(lock, 0)) {
        if (event && WaitForSingleObject(event, CHECK_INTERVAL_MS) == WAIT_OBJECT_0)
            continue;
        uint64_t holder = LOAD(lock->holder, RELAXED);
        if (holder && is_dead(holder) && take_from(lock, holder))
            killed = (uint32_t)holder;
    }
    __atomic_fetch_sub(&lock->waiters, 1, __ATOMIC_RELAXED);
    return killed;
}

uint32_t lock_take(struct lock *lock)
{
    if (unlikely(!THREAD_COPY(own_mark)))
        THREAD_COPY(own_mark) = thread_birth(GetCurrentThreadId()) << 32 | GetCurrentThreadId();
    for (int i = 0; i < SPINS; i++) {
        if (!LOAD(lock->holder, RELAXED) && take_from(lock, 0))
            return 0;
        YieldProcessor();
    }
    return wait_for(lock);
}

void lock_release(struct lock *lock)
{
    STORE(lock->holder, 0, SEQ_CST);
    if (LOAD(lock->waiters, SEQ_CST))
        SetEvent(LOAD(lock->released, ACQUIRE));
}
