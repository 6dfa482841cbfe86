/* Sharing a signal with the program, which should never notice.
 *
 * Our handler stays installed, the signal stays unblocked, and each thread always has a signal stack. What
 * the program asks for in their place is noted, reported back to it, and applied to signals that are not
 * ours. */
#include "os/signals.h"

#include <elf.h>
#include <errno.h>
#include <unistd.h>

#include "os/bus.h"
#include "os/module.h"
#include "sources/heap/heap.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's other name for sigaction, which nobody wraps. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

#if defined(__x86_64__)
constexpr size_t SMALLEST_SIGNAL_STACK = 8 * KIB;
#else
constexpr size_t SMALLEST_SIGNAL_STACK = 16 * KIB;
#endif

struct disposition {
    struct sigaction action;
    bool takes_ours;
};

/* A handler may be reading one while the program sets the next. */
static struct disposition dispositions[8];
static const struct disposition *theirs;
static unsigned changes;
static bool masks_ours[NSIG]; /* we added our signal to its handler's mask */

static sigset_t only_ours(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SAMPLE_SIGNAL);
    return set;
}

static stack_t our_stack(const struct sampled *self)
{
    return (stack_t){.ss_sp = (char *)self - SIGNAL_STACK_SIZE, .ss_size = SIGNAL_STACK_SIZE};
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Go preempts with this signal. It expects spurious ones, but would wait for ever for one that the kernel
 * had merged with ours. */
static bool is_go(const struct sigaction *action)
{
    enum { GO_BUILD_ID = 4 };
    struct module module;
    return has_handler(action) && module_find((const void *)action->sa_handler, &module) &&
           module_note(&module, "Go\0", GO_BUILD_ID).length;
}

static void set_theirs(const struct sigaction *action)
{
    struct disposition *next =
        &dispositions[__atomic_fetch_add(&changes, 1, __ATOMIC_RELAXED) % COUNT_OF(dispositions)];
    *next = (struct disposition){*action, is_go(action)};
    STORE(theirs, next, RELEASE);
}

static NOINLINE void call_theirs(siginfo_t *info, ucontext_t *context)
{
    struct sigaction action = LOAD(theirs, ACQUIRE)->action;
    if (!has_handler(&action))
        return;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        set_theirs(&(struct sigaction){.sa_handler = SIG_DFL});
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&action.sa_mask, SAMPLE_SIGNAL);
    for (int signal = 1; signal < NSIG; signal++)
        if (sigismember(&context->uc_sigmask, signal) == 1)
            sigaddset(&action.sa_mask, signal);
    signals_mask(SIG_SETMASK, &action.sa_mask, nullptr);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(SAMPLE_SIGNAL, info, context);
    else
        action.sa_handler(SAMPLE_SIGNAL);
}

/* The thread goes unsampled until the program unblocks the signal, so that sigwait never gets one of ours. */
static NOINLINE void hold(struct sampled *self, const siginfo_t *info, ucontext_t *context)
{
    sampled_stop_tickers(self);
    self->holds_signal = true;
    sigaddset(&context->uc_sigmask, SAMPLE_SIGNAL);
    signals_resend(info);
}

struct delivery {
    const ucontext_t *context;
    bool by_timer;
};

/* The signals of two perf events look alike, but only one kind comes right after a page fault. */
static void sample(void *argument)
{
    const struct delivery *delivery = argument;
    struct sampled *self = sampled_self;
    bool is_at_fault = touch_take(self, delivery->context);
    if (delivery->by_timer || (self->ticker.event && !is_at_fault))
        cpu_sample(self, delivery->context);
    touch_skip(self);
}

/* The kernel takes the program's signal stack to be free once we have left it. The handler of a fault, as in
 * a truncated recording, would start at its top, where our frame is. */
static void sample_elsewhere(void *delivery)
{
    stack_t left;
    bool disabled = signals_stack(&(stack_t){.ss_flags = SS_DISABLE}, &left) == 0;
    sample(delivery);
    if (disabled)
        signals_stack(&left, nullptr);
}

/* A thread that sleeps in libc can be cancelled at any instruction. That must wait until the sample has given
 * back what it shares with other threads. Returns the type of cancellation to go back to. */
static NOINLINE int sample_uncancelled(struct sampled *self, const siginfo_t *info, const ucontext_t *context)
{
    struct delivery delivery = {context, info->si_code == SI_TIMER};
    int type;
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
    /* Of the program's own signal stack we use no more than the kernel does. */
    if ((uintptr_t)self - (uintptr_t)__builtin_frame_address(0) < SIGNAL_STACK_SIZE)
        sample(&delivery);
    else
        call_on_stack(&delivery, sample_elsewhere, self);
    return type;
}

static SIGNAL_HANDLER void handle(int, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    struct sampled *self = sampled_self;
    bool is_ours = ticker_sent(info), is_sampled = self && self->tid && LOAD(sampler.running, RELAXED);
    int error = errno;
    if (is_ours && is_sampled)
        pthread_setcanceltype(sample_uncancelled(self, info, context), nullptr);
    /* If the mask to return to has the signal, sigsuspend or the like has let it in on purpose. */
    bool must_wait = !is_ours && self && self->blocks_signal && !LOAD(theirs, ACQUIRE)->takes_ours &&
                     sigismember(&context->uc_sigmask, SAMPLE_SIGNAL) == 0;
    if (must_wait)
        hold(self, info, context);
    errno = error;
    if (is_ours ? LOAD(theirs, ACQUIRE)->takes_ours : !must_wait)
        call_theirs(info, context);
}

static int install(bool restarts, struct sigaction *old)
{
    struct sigaction ours = {.sa_sigaction = handle,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | (restarts ? SA_RESTART : 0)};
    memset(&ours.sa_mask, 0xff, sizeof ours.sa_mask); /* sigfillset would leave out cancellation */
    signals_spare_faults(&ours.sa_mask);
    return __sigaction(SAMPLE_SIGNAL, &ours, old);
}

bool signal_claim(void)
{
    struct sigaction action;
    if (__sigaction(SAMPLE_SIGNAL, nullptr, &action) != 0)
        return false;
    set_theirs(&action);
    return install(!has_handler(&action) || action.sa_flags & SA_RESTART, nullptr) == 0;
}

/* False in the child of vfork, whose changes must not reach its parent's memory. */
static bool is_own_process(void)
{
    return LOAD(sampler.confined, RELAXED) || (uint32_t)getpid() == sampler.pid;
}

/* Nothing says that a handler's stack has room for a second signal. */
static int set_other_action(action_function *next, int signal, const struct sigaction *action,
                            struct sigaction *old)
{
    struct sigaction changed;
    bool masked = masks_ours[signal], masks = action && has_handler(action) &&
                                              action->sa_flags & SA_ONSTACK &&
                                              sigismember(&action->sa_mask, SAMPLE_SIGNAL) == 0;
    if (masks) {
        changed = *action;
        sigaddset(&changed.sa_mask, SAMPLE_SIGNAL);
    }
    if (next(signal, masks ? &changed : action, old) != 0)
        return -1;
    if (old && signal == SIGBUS)
        bus_conceal(old);
    if (old && masked)
        sigdelset(&old->sa_mask, SAMPLE_SIGNAL);
    if (action && masks != masked && is_own_process())
        masks_ours[signal] = masks;
    if (action && signal == SIGBUS && is_own_process())
        bus_renew(next);
    return 0;
}

int signal_set_action(action_function *next, int signal, const struct sigaction *action,
                      struct sigaction *old)
{
    const struct disposition *before = LOAD(theirs, ACQUIRE);
    if (!before || signal < 1 || signal >= NSIG)
        return next(signal, action, old);
    if (signal != SAMPLE_SIGNAL)
        return set_other_action(next, signal, action, old);
    struct sigaction previous = before->action, real;
    if (!is_own_process()) {
        /* This child has no ticker, and may share our memory. */
        __sigaction(signal, action, &real);
        if (real.sa_sigaction != handle)
            previous = real;
    } else if (action) {
        set_theirs(action);
        install(!has_handler(action) || action->sa_flags & SA_RESTART, nullptr);
    }
    if (old)
        *old = previous;
    return 0;
}

static bool is_really_blocked(void)
{
    sigset_t mask;
    return signals_mask(SIG_BLOCK, nullptr, &mask) == 0 && sigismember(&mask, SAMPLE_SIGNAL) == 1;
}

static void let_go(struct sampled *self)
{
    int error = errno;
    if (LOAD(sampler.running, RELAXED) && is_own_process()) {
        self->holds_signal = false;
        sampled_start_tickers(self);
    }
    errno = error;
}

int signal_set_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old)
{
    struct sampled *self = sampled_self;
    if (!self || !self->tid || (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK && set))
        return next(how, set, old);
    sigset_t changed;
    bool blocked = self->blocks_signal, named = set && sigismember(set, SAMPLE_SIGNAL) == 1;
    /* It is blocked already inside a handler, whose return will undo this call behind our back. */
    if (named && how != SIG_UNBLOCK && !self->holds_signal && is_really_blocked())
        return next(how, set, old);
    if (set && (named || how == SIG_SETMASK))
        self->blocks_signal = named && how != SIG_UNBLOCK;
    if (named && self->blocks_signal && !self->holds_signal) {
        changed = *set;
        sigdelset(&changed, SAMPLE_SIGNAL);
        set = &changed;
    }
    int result = next(how, set, old);
    if (result == 0 && old && blocked)
        sigaddset(old, SAMPLE_SIGNAL);
    if (self->holds_signal && !self->blocks_signal)
        let_go(self);
    return result;
}

/* Ours stands in where the program has no stack, or one that the kernel's frame alone might overflow. */
int signal_set_stack(stack_function *next, const stack_t *stack, stack_t *old)
{
    struct sampled *self = sampled_self;
    stack_t real;
    if (!self || !self->tid)
        return next(stack, old);
    stack_t wish = stack ? *stack : (stack_t){0}, ours = our_stack(self);
    if (next(stack ? &wish : nullptr, &real) != 0)
        return -1;
    if (old && real.ss_sp == ours.ss_sp) {
        *old = self->own_signal_stack;
        old->ss_flags |= old->ss_size ? real.ss_flags & SS_ONSTACK : SS_DISABLE;
    } else if (old) {
        *old = real;
    }
    if (stack && (wish.ss_flags & SS_DISABLE || wish.ss_size < SMALLEST_SIGNAL_STACK)) {
        self->own_signal_stack = wish.ss_flags & SS_DISABLE ? (stack_t){0} : wish;
        signals_stack(&ours, nullptr);
    }
    return 0;
}

void signal_admit(struct sampled *self)
{
    stack_t stack, ours = our_stack(self);
    sigset_t set = only_ours();
    if (signals_stack(nullptr, &stack) == 0 && stack.ss_size < SMALLEST_SIGNAL_STACK) {
        self->own_signal_stack = stack.ss_size ? stack : (stack_t){0};
        signals_stack(&ours, nullptr);
    }
    self->holds_signal = false;
    if (is_really_blocked()) {
        self->blocks_signal = true;
        signals_mask(SIG_UNBLOCK, &set, nullptr);
    }
}

void signal_dismiss(struct sampled *self)
{
    stack_t stack;
    if (self->tid && signals_stack(nullptr, &stack) == 0 && stack.ss_sp == our_stack(self).ss_sp)
        signals_stack(&(stack_t){.ss_flags = SS_DISABLE}, nullptr);
}
