/* The life of a sampled thread. */
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "os/pages.h"
#include "os/process.h"
#include "os/signals.h"
#include "sources/heap/heap.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the loader's name for the top of the first stack. */
extern void *__libc_stack_end;

thread_local struct sampled *sampled_self;

/* These change under the guard. A fork may catch them at any store. */
static struct sampled *all, *spares;
static pthread_key_t end_key;
static bool has_end_key;

struct sampled *sampled_all(void)
{
    return LOAD(all, ACQUIRE);
}

static void release(struct sampled *thread)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return;
    thread->next_spare = spares;
    STORE(spares, thread, RELEASE);
    guard_leave(&guard);
}

static void end(void *argument)
{
    struct sampled *self = argument;
    sigset_t every, mask;
    if (LOAD(sampler.confined, RELAXED))
        return;
    if (!self->ending) { /* once more round, so that the program's own destructors are sampled */
        self->ending = true;
        pthread_setspecific(end_key, self);
        return;
    }
    int error = errno;
    sigfillset(&every);
    signals_spare_faults(&every);
    signals_mask(SIG_BLOCK, &every, &mask);
    if (self->tid && (uint32_t)getpid() == sampler.pid) {
        if (LOAD(sampler.running, RELAXED) && sampler.rate)
            cpu_close_thread(self);
        sampled_stop_tickers(self);
    }
    signal_dismiss(self);
    STORE(self->tid, 0, RELAXED);
    sampled_self = nullptr;
    release(self);
    signals_mask(SIG_SETMASK, &mask, nullptr);
    errno = error;
}

static struct sampled *acquire(void)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return nullptr;
    has_end_key = has_end_key || pthread_key_create(&end_key, end) == 0;
    struct sampled *thread = spares;
    char *pages;
    if (thread) {
        STORE(spares, thread->next_spare, RELEASE);
        memset(&thread->tid, 0, offsetof(struct sampled, cache) - offsetof(struct sampled, tid));
    } else if (has_end_key && (pages = pages_get_stack(SIGNAL_STACK_SIZE + sizeof *thread))) {
        thread = (struct sampled *)(pages + SIGNAL_STACK_SIZE);
        thread->next = all;
        STORE(all, thread, RELEASE);
    }
    guard_leave(&guard);
    return thread;
}

static void adopt(struct sampled *self)
{
    pthread_setspecific(end_key, self);
    SIGNAL_FENCE();
    sampled_self = self;
}

/* The kernel maps nothing else this close to the first stack. */
static struct unwind_stack first_stack(void)
{
    struct rlimit limit = {};
    getrlimit(RLIMIT_STACK, &limit);
    uintptr_t high = round_up((uintptr_t)__libc_stack_end, page_size());
    return (struct unwind_stack){high - MIN(limit.rlim_cur, 64 * MIB), high};
}

struct sampled *sampled_current(void)
{
    struct sampled *self = sampled_self;
    if (self || !(self = acquire()))
        return self;
    if (thread_id() == (uint32_t)getpid())
        self->stack = first_stack();
    adopt(self);
    return self;
}

static bool start_event(struct sampled *self)
{
    static bool said;
    struct guard guard;
    if (!guard_enter(&guard))
        return false;
    bool started = ticker_start_event(&self->ticker, SAMPLE_SIGNAL, sampler.period);
    int error = errno;
    guard_leave(&guard);
    if (!started)
        sampler_problem(&said,
                        "sampling is limited to the kernel's tick rate: perf events were refused; see "
                        "kernel.perf_event_paranoid and ulimit -l",
                        error);
    return started;
}

static void start_cpu_ticker(struct sampled *self)
{
    static bool said;
    if (sampler.rate > TIMER_RATE && start_event(self))
        STORE(sampler.uses_events, true, RELAXED);
    else if (!ticker_start_timer(&self->ticker, SAMPLE_SIGNAL, sampler.period))
        sampler_problem(&said, "some threads were not sampled: they got no CPU timer; see ulimit -i", errno);
}

void sampled_start_tickers(struct sampled *self)
{
    if (sampler.rate)
        start_cpu_ticker(self);
    touch_watch(self);
}

void sampled_stop_tickers(struct sampled *thread)
{
    ticker_stop(&thread->ticker);
    touch_unwatch(thread);
}

static void start_sampling(struct sampled *self)
{
    STORE(self->tid, thread_id(), RELEASE);
    signal_admit(self);
    sampled_start_tickers(self);
}

void sampled_begin_first(uint64_t counted)
{
    struct sampled *self = sampled_current();
    for (struct sampled *thread = all; thread; thread = thread->next)
        if (thread->tid) { /* one of the parent's */
            thread->tid = 0;
            thread->ticker = (struct ticker){};
        }
    if (!self)
        return;
    self->counted = counted;
    self->samples = self->last_node = self->creator = 0;
    start_sampling(self);
}

/* Asking the thread itself would call malloc there, and give it an arena that it may never have needed. */
static void learn_stack(struct sampled *thread, const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    void *low = nullptr;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &thread->stack_size);
    pthread_attr_destroy(&defaults);
    /* Without a stack of the program's own, glibc answers with one that ends at address 0. */
    if (attributes && pthread_attr_getstack(attributes, &low, &size) == 0 && low && (uintptr_t)low + size)
        thread->stack = (struct unwind_stack){(uintptr_t)low, (uintptr_t)low + size};
}

struct launch *sampled_prepare(const pthread_attr_t *attributes, const void *caller)
{
    int error = errno;
    struct sampled *thread = acquire();
    if (thread) {
        learn_stack(thread, attributes);
        thread->creator = path_take_for_call(
            &(struct path_request){.caller = caller, .root = sampled_self ? sampled_self->creator : 0});
        thread->blocks_signal = sampled_self && sampled_self->blocks_signal;
    }
    errno = error;
    return thread ? &thread->launch : nullptr;
}

void sampled_abandon(struct launch *launch)
{
    release(CONTAINER_OF(launch, struct sampled, launch));
}

void sampled_begin(struct launch *launch)
{
    struct sampled *self = CONTAINER_OF(launch, struct sampled, launch);
    int error = errno;
    if (sampled_self && sampled_self->tid) { /* two copies of the preload library */
        release(self);
        return;
    }
    if (!self->stack.high) {
        /* glibc keeps a thread's descriptor at the top of its stack, with at most its variables above. */
        uintptr_t top = (uintptr_t)pthread_self();
        self->stack = (struct unwind_stack){top - self->stack_size / 8 * 7, top};
    }
    adopt(self);
    if (LOAD(sampler.running, RELAXED))
        start_sampling(self);
    errno = error;
}
