/* Signal masks and signal stacks, straight from the kernel, since the preload library wraps libc's calls. */
#pragma once

#include <signal.h>
#include <ucontext.h>

#include "base/base.h"

/* As sigprocmask and sigaltstack. */
int signals_mask(int how, const sigset_t *set, sigset_t *old);
int signals_stack(const stack_t *stack, stack_t *old);
/* Faults cannot wait: blocking their signals would only turn them fatal. */
void signals_spare_faults(sigset_t *set);
/* Sends a signal that this thread has received once more, to the thread or the process that it was for. */
void signals_resend(const siginfo_t *info);

/* Calls `function` with the stack pointer at `top`, a multiple of 16. */
void call_on_stack(void *argument, void (*function)(void *argument), void *top);
uintptr_t context_stack_pointer(const ucontext_t *context);
