/* First touches. The kernel logs each page fault of a thread, so the address, the page's size and the thread
 * are always exact. A path takes a signal, which costs several times as much as the fault. With --memory=all
 * each fault gets one. Otherwise only the first few of a thread or of a large block do, and those of huge
 * pages; the rest share the path of a signalled fault nearby. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "os/pages.h"
#include "sources/heap/heap.h"
#include "sources/sampler/nodes.h"
#include "sources/sampler/owners.h"

/* The stride is prime, so that a loop over several arrays is caught at each of them. */
enum { STRIDE = 31, CREDIT = 32 };

/* The logs are mapped in this process, which after any kind of fork they are not. */
static bool *has_logs;

void touch_open(void)
{
    for (struct sampled *thread = sampled_all(); thread; thread = thread->next)
        thread->watch = (struct watch){};
    if (has_logs || (has_logs = pages_get_unforked(sizeof *has_logs)))
        *has_logs = true;
}

static bool has_log(const struct watch *watch)
{
    return LOAD(watch->log, RELAXED) && has_logs && *has_logs;
}

/* A handler cannot wait for the code that it interrupted, so whoever finds a log taken leaves it. */
static bool take_log(struct watch *watch)
{
    if (!has_log(watch) || __atomic_exchange_n(&watch->taken, true, __ATOMIC_ACQUIRE))
        return false;
    if (LOAD(watch->log, ACQUIRE)) /* pairs with touch_watch() */
        return true;
    STORE(watch->taken, false, RELEASE);
    return false;
}

static void leave_log(struct watch *watch)
{
    STORE(watch->taken, false, RELEASE);
}

static void complain(int error)
{
    static bool said;
    sampler_problem(
        &said,
        "first touches are unobserved: perf events were refused; see kernel.perf_event_paranoid and "
        "ulimit -l",
        error);
}

/* Signals come as often as the credit allows. */
static void tune(struct sampled *self)
{
    struct watch *watch = &self->watch;
    uint32_t stride = sampler.memory == HEAP_ALL || LOAD(watch->credit, RELAXED) ? 1 : STRIDE;
    struct guard guard;
    if (stride == watch->stride || (uint32_t)getpid() != sampler.pid || !guard_enter(&guard))
        return;
    bool started = true;
    if (LOAD(sampler.running, RELAXED) && has_log(watch) && !self->holds_signal) {
        ticker_stop(&watch->ticker);
        watch->stride = stride;
        started = ticker_start_faults(&watch->ticker, SAMPLE_SIGNAL, stride);
    }
    int error = errno;
    guard_leave(&guard);
    if (!started)
        complain(error);
}

void touch_watch(struct sampled *self)
{
    struct guard guard;
    if (sampler.memory == HEAP_OFF || !guard_enter(&guard))
        return;
    self->watch.stride = 0;
    self->watch.credit = CREDIT;
    if (!self->watch.log)
        STORE(self->watch.log, fault_log_open(), RELEASE);
    int error = errno;
    guard_leave(&guard);
    if (self->watch.log)
        tune(self);
    else
        complain(error);
}

static bool is_near(const struct fault *fault, uintptr_t address)
{
    return fault->address - address + STRIDE * fault->size <= 2 * STRIDE * fault->size;
}

/* A fault in the same function as a signalled one is taken to have the same callers. Of two such, the one at
 * a nearby address is the better. */
static const struct traced_fault *likeliest(const struct fault *fault, const struct traced_fault *last,
                                            const struct traced_fault *now)
{
    if (now->node && fault->pc == now->pc && is_near(fault, now->address))
        return now;
    uintptr_t function = unwind_function_start(fault->pc);
    bool like_last = last->node && function == unwind_function_start(last->pc);
    bool like_now = now->node && function == unwind_function_start(now->pc);
    if (like_last && (!like_now || (is_near(fault, last->address) && !is_near(fault, now->address))))
        return last;
    return like_now ? now : nullptr;
}

static struct event touch_of(struct sampled *thread, const struct fault *fault,
                             const struct traced_fault *now)
{
    const struct traced_fault *like = likeliest(fault, &thread->watch.last, now);
    uint32_t node = !like                   ? node_insert(NODE_PARTIAL, &fault->pc, 1)
                    : like->pc == fault->pc ? like->node
                                            : node_beside(like->node, fault->pc);
    unsigned flags = data_flags(thread, fault->address);
    if (like == &thread->watch.last)
        flags |= TOUCH_CONTINUES;
    else if (like && heap_is_inside(ittprof_heap_thread.until_sample))
        flags |= TOUCH_EARLY;
    /* A variable is found by the very address, and a block by the page. */
    return (struct event){REC_TOUCH,
                          .address = flags & DATA_STATIC ? fault->address : fault->address & -fault->size,
                          .size = fault->size,
                          .value = node ? node : NODE_UNSAMPLED,
                          .variant = flags,
                          .serial = thread->watch.numa_node,
                          .label = thread == sampled_self ? 0 : thread->tid};
}

static bool extend(struct event *run, const struct event *next)
{
    if (run->address + run->size != next->address || run->value != next->value ||
        run->variant != next->variant || run->variant & DATA_STATIC)
        return false;
    run->size += next->size;
    return true;
}

static void record_run(const struct event *run)
{
    if (!run->size)
        return;
    node_define((uint32_t)run->value);
    emit_unasked(run);
}

/* Leaves out the faults that fetch code, and our own. */
static bool is_of_data(const struct fault *fault)
{
    enum { LONGEST_INSTRUCTION = 16 };
    return fault->address - fault->pc > LONGEST_INSTRUCTION && !is_runtime_code(fault->pc) &&
           !is_runtime_code(fault->address);
}

/* The number of faults up to the last one at the context's instruction, or 0. The handler has added some of
 * its own on the way here. */
static size_t count_signalled(const struct fault *faults, size_t count, const ucontext_t *context)
{
    uintptr_t pc = unwind_context_pc(context);
    while (count && faults[count - 1].pc != pc)
        count--;
    return count;
}

/* Returns whether a fault was at the context's instruction. `context` may be NULL. */
static bool drain(struct sampled *thread, const ucontext_t *context)
{
    struct watch *watch = &thread->watch;
    struct fault faults[FAULT_LOG_LENGTH];
    size_t count = fault_log_read(watch->log, faults);
    if (!count)
        return false;
    size_t signalled = context ? count_signalled(faults, count, context) : 0;
    bool is_at_fault = signalled;
    const struct fault *newest = &faults[(is_at_fault ? signalled : count) - 1];
    struct traced_fault now = {newest->pc, newest->address};
    struct event run = {};
    if (!samples_are_wanted())
        count = 0;
    if (count && thread == sampled_self)
        getcpu(nullptr, &watch->numa_node);
    if (count && is_at_fault && is_of_data(newest))
        now.node = path_take_for_tick(thread, &(struct path_request){context});
    for (const struct fault *fault = faults; fault < faults + count; fault++) {
        if (!is_of_data(fault))
            continue;
        struct event touch = touch_of(thread, fault, &now);
        if (!extend(&run, &touch)) {
            record_run(&run);
            run = touch;
        }
    }
    record_run(&run);
    if (now.node)
        watch->last = now;
    uint32_t credit = LOAD(watch->credit, RELAXED);
    STORE(watch->credit, count && newest->size > page_size() ? CREDIT : credit - (credit > 0), RELAXED);
    return is_at_fault;
}

bool touch_take(struct sampled *self, const ucontext_t *context)
{
    if (!take_log(&self->watch))
        return false;
    bool is_at_fault = drain(self, context);
    leave_log(&self->watch);
    tune(self);
    return is_at_fault;
}

void touch_skip(struct sampled *self)
{
    if (!take_log(&self->watch))
        return;
    fault_log_read(self->watch.log, nullptr);
    leave_log(&self->watch);
}

void touch_flush_all(void)
{
    KEEP_ERRNO;
    for (struct sampled *thread = sampled_all(); thread && sampler.memory == HEAP_SAMPLED;
         thread = thread->next)
        if (take_log(&thread->watch)) {
            drain(thread, nullptr);
            leave_log(&thread->watch);
        }
}

void touch_expect(void)
{
    struct sampled *self = sampled_self;
    if (!self || !has_log(&self->watch))
        return;
    STORE(self->watch.credit, CREDIT, RELAXED);
    tune(self);
}

void touch_unwatch(struct sampled *thread)
{
    enum { ATTEMPTS = 10000 };
    struct watch *watch = &thread->watch;
    if (has_log(watch))
        ticker_stop(&watch->ticker);
    /* Whoever has the log is done in microseconds, unless it is the code that this thread interrupted. */
    for (int attempt = 0; !take_log(watch); attempt++) {
        if (!has_log(watch) || attempt == ATTEMPTS)
            return;
        sched_yield();
    }
    drain(thread, nullptr);
    fault_log_close(watch->log);
    STORE(watch->log, nullptr, RELAXED);
    leave_log(watch);
}
