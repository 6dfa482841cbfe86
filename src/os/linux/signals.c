#include "os/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "os/process.h"

int signals_mask(int how, const sigset_t *set, sigset_t *old)
{
    return (int)syscall(SYS_rt_sigprocmask, how, set, old, sizeof(uint64_t));
}

int signals_stack(const stack_t *stack, stack_t *old)
{
    return (int)syscall(SYS_sigaltstack, stack, old);
}

void signals_resend(const siginfo_t *info)
{
    /* Given the caller's own thread id, the second call lets it name any sender, and signals the process. */
    if (info->si_code == SI_TKILL)
        syscall(SYS_rt_tgsigqueueinfo, getpid(), thread_id(), info->si_signo, info);
    else
        syscall(SYS_rt_sigqueueinfo, thread_id(), info->si_signo, info);
}

uintptr_t context_stack_pointer(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#else
    return context->uc_mcontext.sp;
#endif
}
