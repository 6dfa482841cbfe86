/* The account of CPU time. A sample weighs what its thread's clock has advanced since the last one. What a
 * thread has left at its end, and the process at its own, is charged then, so the total is the kernel's. */
#include <stdio.h>

#include "os/process.h"
#include "recorder/sink.h"
#include "sources/itt/itt.h"
#include "sources/sampler/nodes.h"
#include "sources/sampler/sampler.h"

/* Between two ticks of the slowest kernel. */
constexpr uint64_t LONGEST_TICK = 10 * (uint64_t)MILLISECOND;
/* A forked child that ends sooner is not worth a file, which costs about as much. */
#define BRIEF_CHILD (MILLISECOND / 2)

static uint64_t counted; /* by all threads, paused or not */
static bool announced;
static uint32_t kernel_node;

struct editing {
    ittprof_editor *editor;
    void *argument;
};

static const struct editing *editing;

/* By creator, the first sample of a recent thread: the creator's node above and the sample's below. */
static uint64_t first_samples[256];

static void copy_editing(struct name *name, const void *wish)
{
    *(struct editing *)name->handle = *(const struct editing *)wish;
}

void cpu_set_editor(ittprof_editor *editor, void *argument)
{
    struct object_key key = {OBJECT_EDITOR, (uintptr_t)editor, (uintptr_t)argument};
    STORE(editing, own_object(key, copy_editing, &(struct editing){editor, argument}, nullptr), RELEASE);
}

void sampler_problem(bool *said, const char *message, int error)
{
    char text[256];
    if (__atomic_exchange_n(said, true, __ATOMIC_RELAXED))
        return;
    snprintf(text, sizeof text, error ? "%s (error %d)" : "%s", message, error);
    emit_unasked(&(struct event){REC_PROBLEM, .data = text_of(text)});
}

static void announce(void)
{
    if (!LOAD(announced, RELAXED) && !__atomic_exchange_n(&announced, true, __ATOMIC_RELAXED))
        emit_unasked(&(struct event){REC_SAMPLING, .value = sampler.rate,
                                     .data = text_of(sampler.uses_events ? "perf events" : "cpu timer")});
}

static void charge(uint32_t node, uint64_t ns, unsigned flags, uint32_t other_thread)
{
    if (!ns)
        return;
    announce();
    node_define(node);
    emit_unasked(
        &(struct event){REC_SAMPLE, .value = node, .size = ns, .variant = flags, .label = other_thread});
}

static void charge_unplaced(uint32_t node, uint64_t ns, uint32_t other_thread)
{
    charge(node ? node : NODE_UNSAMPLED, ns, SAMPLE_ADDITION | SAMPLE_OFF_TIMELINE, other_thread);
}

void cpu_open(uint64_t settled)
{
    counted = settled;
    announced = false;
    if (sampler.rate > TIMER_RATE && !kernel_node)
        kernel_node = node_named(NODE_ROOT, intern_string("[kernel]"));
}

void cpu_announce(uint64_t unsampled)
{
    announce();
    if (samples_are_wanted())
        charge_unplaced(NODE_UNSAMPLED, unsampled, 0);
    sink_set_cpu_counted(LOAD(counted, RELAXED));
}

/* The thread that ends the process may be taking the same time, and only one of the two gets it. */
static uint64_t take_time(struct sampled *thread, uint32_t tid)
{
    uint64_t now = clock_thread_cpu(tid), before = LOAD(thread->counted, RELAXED);
    if (now <= before || !__atomic_compare_exchange_n(&thread->counted, &before, now, false, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED))
        return 0;
    __atomic_fetch_add(&counted, now - before, __ATOMIC_RELAXED);
    return now - before;
}

/* A thread that never calls ITT has no other occasion to say who it is. */
static void introduce(struct sampled *self)
{
    char name[sizeof self->name];
    struct text now = thread_name(name);
    if (self->creator && !self->creator_recorded) {
        self->creator_recorded = true;
        node_define(self->creator);
        emit_unasked(&(struct event){REC_CREATOR, .value = self->creator});
    }
    if (thread_known() && *self->name && strcmp(name, self->name) != 0)
        emit_unasked(&(struct event){REC_THREAD_START, .data = now});
    memcpy(self->name, name, now.length + 1);
}

/* Threads mostly name themselves early, and asking takes a system call. */
static bool is_time_to_introduce(uint32_t samples)
{
    enum { LONGEST_GAP = 256 };
    bool is_power_of_two = (samples & (samples - 1)) == 0;
    return is_power_of_two || samples % LONGEST_GAP == 0;
}

static uint32_t take_path(struct sampled *self, const ucontext_t *context)
{
    const struct editing *now = LOAD(editing, ACQUIRE);
    return path_take_for_tick(self, &(struct path_request){context, .editor = now ? now->editor : nullptr,
                                                           .argument = now ? now->argument : nullptr});
}

static void record_sample(struct sampled *self, const ucontext_t *context, uint64_t ns)
{
    /* A perf event is silent in the kernel, so that is where the periods without a signal went. */
    uint64_t user = self->signalled + self->cost;
    if (self->ticker.event && ns > user + sampler.period / 2) {
        charge_unplaced(kernel_node, ns - self->signalled, 0);
        ns = self->signalled;
    }
    if (is_time_to_introduce(self->samples))
        introduce(self);
    children_report();
    uint32_t node = self->last_node = take_path(self, context);
    if (!node) {
        charge_unplaced(NODE_UNSAMPLED, ns, 0);
        return;
    }
    charge(node, ns, 0, 0);
    if (self->samples++ == 0 && self->creator)
        STORE(first_samples[self->creator % COUNT_OF(first_samples)], (uint64_t)self->creator << 32 | node,
              RELEASE);
}

void cpu_sample(struct sampled *self, const ucontext_t *context)
{
    /* However slow a walk is, the program gets at least as long before the next. */
    uint64_t start = clock_monotonic();
    self->signalled += sampler.period;
    if (start < self->rest_ends)
        return;
    uint64_t ns = take_time(self, 0);
    uint64_t start_cpu = LOAD(self->counted, RELAXED);
    if (samples_are_wanted())
        record_sample(self, context, ns);
    else
        self->last_node = 0;
    sink_set_cpu_counted(LOAD(counted, RELAXED));
    self->signalled = 0;
    uint64_t end = clock_monotonic();
    self->cost = end - start;
    if (self->cost > sampler.period / 4) /* perhaps another thread had the processor */
        self->cost = clock_thread_cpu(0) - start_cpu;
    self->rest_ends = end + self->cost;
}

/* A thread that was too short for a sample is taken to have done what its siblings did at that age. */
static uint32_t likely_node(const struct sampled *thread)
{
    if (thread->samples || !thread->creator)
        return thread->last_node;
    uint64_t sibling = LOAD(first_samples[thread->creator % COUNT_OF(first_samples)], ACQUIRE);
    return sibling >> 32 == thread->creator ? (uint32_t)sibling : 0;
}

void cpu_close_thread(struct sampled *thread)
{
    bool is_own = thread == sampled_self;
    uint32_t tid = LOAD(thread->tid, ACQUIRE), other = is_own ? 0 : tid;
    uint64_t ns = tid ? take_time(thread, other) : 0;
    sink_set_cpu_counted(LOAD(counted, RELAXED));
    if (!ns || !samples_are_wanted())
        return;
    if (is_own)
        introduce(thread);
    if (LOAD(thread->ticker.event, RELAXED) && ns > 2 * sampler.period)
        charge_unplaced(kernel_node, ns, other);
    else
        charge_unplaced(ns <= sampler.period + 2 * LONGEST_TICK ? likely_node(thread) : 0, ns, other);
}

void cpu_close(void)
{
    if (!announced && clock_process_cpu() < BRIEF_CHILD)
        return;
    for (struct sampled *thread = sampled_all(); thread; thread = thread->next)
        cpu_close_thread(thread);
    uint64_t total = clock_process_cpu(), known = LOAD(counted, RELAXED);
    if (total > known && samples_are_wanted())
        charge_unplaced(NODE_UNSAMPLED, total - known, 0);
}
