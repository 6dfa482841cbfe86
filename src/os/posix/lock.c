#include "os/lock.h"

#include "os/signals.h"

static sigset_t held_signals;

void signals_spare_faults(sigset_t *set)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(set, faults[i]);
}

void interruptions_prepare(void)
{
    sigfillset(&held_signals);
    signals_spare_faults(&held_signals);
}

void interruptions_hold(struct interruptions *before)
{
    /* A cancellation signal that is already on its way heeds only the type. */
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &before->cancellation_type);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before->cancellation);
    signals_mask(SIG_BLOCK, &held_signals, &before->signals);
}

void interruptions_allow(const struct interruptions *before)
{
    signals_mask(SIG_SETMASK, &before->signals, nullptr);
    pthread_setcancelstate(before->cancellation, nullptr);
    pthread_setcanceltype(before->cancellation_type, nullptr);
}

uint32_t lock_take(struct lock *lock)
{
    pthread_mutex_lock(&lock->mutex);
    return 0;
}

void lock_release(struct lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}
