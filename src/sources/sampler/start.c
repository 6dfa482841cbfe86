/* Starting and ending the sampling of a process image, at the preload library's word. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/parse.h"
#include "format/rate.h"
#include "os/file.h"
#include "os/process.h"
#include "os/seccomp.h"
#include "recorder/sink.h"
#include "sources/heap/heap.h"
#include "sources/sampler/owners.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): only programs that were built with a sanitizer have these. */
extern void __tsan_init(void) __attribute__((weak));
extern void __msan_init(void) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

struct sampler sampler;

static bool started;
static bool has_changed_user; /* or root folder; in this process or one that it was forked from */

static bool wants_cpu_time(void)
{
    const char *off = getenv("ITTPROF_NO_SAMPLE");
    bool is_off = false;
    return !(off && parse_switch(off, &is_off) && is_off);
}

enum heap_mode memory_asked_for(void)
{
    static int answer = -1;
    if (LOAD(answer, RELAXED) < 0) {
        const char *wish = getenv("ITTPROF_MEMORY");
        enum heap_mode mode;
        STORE(answer, wish && heap_mode_parse(wish, &mode) ? (int)mode : HEAP_OFF, RELAXED);
    }
    return (enum heap_mode)LOAD(answer, RELAXED);
}

static bool is_asked_for(void)
{
    sampler.memory = memory_asked_for();
    return ittprof_active() && (wants_cpu_time() || sampler.memory != HEAP_OFF);
}

bool run_is_in_reach(const char *folder)
{
    size_t length = strnlen(folder, PATH_MAX);
    char path[length + sizeof "/" RUN_FILE];
    stpcpy(mempcpy(path, folder, length), "/" RUN_FILE);
    return access(path, W_OK) == 0;
}

/* In these cases nothing can be recorded, not even the reason, and trying might kill or disturb the program:
 * it has a seccomp filter that `ittprof record` had not, it is another user, or the recording is gone. */
static bool is_shut_out(void)
{
    const char *filters = getenv("ITTPROF_SECCOMP_FILTERS");
    if (filters && process_seccomp_filters() > strtoul(filters, nullptr, 10))
        return sampler.has_filter = true;
    const char *output = getenv("ITTPROF_OUTPUT");
    return output && getenv("ITTPROF_RUN") && !run_is_in_reach(output);
}

static const char *obstacle(void)
{
    if (!unwind_available())
        return "sampling is off: it needs glibc 2.35 or later, to find unwind tables without taking a lock";
    if (__tsan_init || __msan_init)
        return "sampling is off in a program built with ThreadSanitizer or MemorySanitizer, which must "
               "see every signal first";
    return signal_claim() ? nullptr : "sampling is off: the system refused a signal handler";
}

static void choose_rate(void)
{
    static bool said;
    const char *wish = getenv("ITTPROF_RATE");
    if (!wish || !*wish || !rate_parse(wish, &sampler.rate)) {
        sampler.rate = RATE_DEFAULT;
        if (wish && *wish)
            sampler_problem(&said, "sampling at the default rate: ITTPROF_RATE takes " RATE_EXPECTED, 0);
    }
    sampler.period = SECOND / sampler.rate;
}

static void begin_image(uint64_t process_counted, uint64_t thread_counted)
{
    sampler.pid = (uint32_t)getpid();
    cpu_open(process_counted);
    if (sampler.memory != HEAP_OFF)
        heap_open();
    STORE(sampler.running, true, RELAXED);
    sampled_begin_first(thread_counted);
}

static bool make_file(void)
{
    struct guard guard;
    if (!guard_enter(&guard))
        return false;
    guard_leave(&guard);
    return true;
}

/* The child makes its file at its first sample, so most that only exec make none. One that needs a descriptor
 * for that cannot wait, since daemons close them all. */
static void after_fork(void)
{
    int error = errno;
    if (sampler.running && has_changed_user)
        make_file();
    if (sampler.running)
        begin_image(0, 0);
    errno = error;
}

static void begin(void)
{
    static bool said;
    const char *reason = obstacle();
    if (reason) {
        sampler_problem(&said, reason, 0);
        return;
    }
    if (!make_file()) /* now, before the program can lose the right to */
        return;
    if (wants_cpu_time())
        choose_rate();
    process_on_fork(after_fork);
    /* The clocks run on through exec. */
    uint64_t thread = clock_thread_cpu(0), process = clock_process_cpu(), earlier = sink_cpu_counted();
    begin_image(process, thread);
    if (sampler.rate)
        cpu_announce(process - MIN(earlier, process));
}

/* Another library's constructor may create a thread or allocate before ours have run. */
void sampler_start(void)
{
    if (LOAD(started, RELAXED) || __atomic_exchange_n(&started, true, __ATOMIC_RELAXED))
        return;
    int error = errno;
    guest_load();
    if (is_asked_for() && !is_shut_out())
        begin();
    errno = error;
}

bool sampler_has_started(void)
{
    return LOAD(started, RELAXED);
}

bool sampler_runs_here(void)
{
    return LOAD(sampler.running, RELAXED) && !locals.guarded && (uint32_t)getpid() == sampler.pid;
}

/* A forked child may not have made its file yet, and this is its last chance. Shells set the user that they
 * have already. */
static void losing_access(uid_t user)
{
    struct guard guard;
    if (!sampler_runs_here() || user == geteuid() || !guard_enter(&guard))
        return;
    sink_keep_access();
    has_changed_user = true;
    guard_leave(&guard);
}

/* Returns whether it was running. */
static bool stop(void)
{
    if (!sampler_runs_here() || !__atomic_exchange_n(&sampler.running, false, __ATOMIC_RELAXED))
        return false;
    int error = errno;
    children_report();
    touch_flush_all();
    if (sampler.rate)
        cpu_close();
    errno = error;
    return true;
}

static void finish(void)
{
    stop();
}

static void stop_sampling(void)
{
    static bool said;
    if (!stop())
        return;
    for (struct sampled *thread = sampled_all(); thread; thread = thread->next)
        sampled_stop_tickers(thread);
    sampler_problem(&said, "sampling stopped where a program restricted its own system calls with seccomp",
                    0);
    STORE(sampler.confined, true, RELAXED);
}

/* Programs find out whether the kernel has filters by installing one that has no steps. */
static void confine(const void *argument)
{
    static bool said;
    const struct sock_fprog *filter = argument;
    if (filter && (!filter->filter || !filter->len))
        return;
    guest_leave_quietly();
    STORE(sampler.has_filter, true, RELAXED);
    stop_sampling();
    enum confinement confinement = filter ? seccomp_judge(filter) : CONFINED_FROM_MAPPING;
    /* The filter of a child of vfork does not bind its parent. */
    if (confinement == CONFINED_LOOSELY || (uint32_t)getpid() != sampler.pid)
        return;
    sampler_problem(&said,
                    "a seccomp filter kills for calls that recording needs, so programs that were started "
                    "under it are not recorded",
                    0);
    STORE(sampler.forbids_files, true, RELAXED);
    sink_confine(confinement == CONFINED_TO_MAPPINGS);
}

static void at_exit(void *)
{
    stop();
}

/* Registered last, this runs after all destructors and just before the recorder tidies the file. */
__attribute__((destructor(101))) static void unload(void)
{
    if (LOAD(sampler.running, RELAXED))
        __cxa_atexit(at_exit, nullptr, nullptr);
}

static void unloading(void)
{
    unwind_forget();
    owners_doubt();
}

static struct launch *prepare(const pthread_attr_t *attributes, const void *caller)
{
    sampler_start();
    return LOAD(sampler.running, RELAXED) ? sampled_prepare(attributes, caller) : nullptr;
}

const struct sampler_hooks ittprof_preload_hooks = {
    .start = sampler_start,
    .finish = finish,
    .confine = confine,
    .losing_access = losing_access,
    .fork = process_fork_by,
    .launching = children_check,
    .without_preload = children_spare,
    .unloading = unloading,
    .thread_prepare = prepare,
    .thread_begin = sampled_begin,
    .thread_abandon = sampled_abandon,
    .set_action = signal_set_action,
    .set_mask = signal_set_mask,
    .set_stack = signal_set_stack,
};
