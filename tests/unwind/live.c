/* Samples running code by a timer. 99.9% of the paths must be whole and pass through the right function. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "odd_frames.h"

enum { SAMPLES = 3000, LIMIT = 512, PERIOD_NS = 50000 };

static struct unwind_cache cache;
static struct unwind_stack stack;
static timer_t timer;
static void (*workload)(void);
static volatile sig_atomic_t sampling, taken, good;
static caller_function *callee;

/* One shot at a time, so that the program advances however slow the machine is. */
static void arm(void)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, PERIOD_NS}}, nullptr);
}

static DISTINCT void repeat(void);

static void on_timer(int, siginfo_t *, void *context)
{
    static uintptr_t frames[LIMIT];
    if (!sampling)
        return;
    bool whole;
    int saved = errno;
    errno = EDOM;
    size_t count = unwind_context(&cache, stack, context, frames, LIMIT, &whole);
    good += whole && errno == EDOM && passes_through(frames, count, (uintptr_t)repeat);
    if (++taken < SAMPLES)
        arm();
    errno = saved;
}

static DISTINCT void repeat(void)
{
    taken = good = 0;
    sampling = 1;
    arm();
    while (taken < SAMPLES)
        workload();
    sampling = 0;
}

static DISTINCT void spin(void)
{
    for (volatile int i = 0; i < 300; i++)
        continue;
}

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static void sort(void)
{
    static uint64_t seed = 1;
    char words[300][4];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        snprintf(words[i], sizeof *words, "%u", (unsigned)(next_random(&seed) % 1000));
    qsort(words, COUNT_OF(words), sizeof *words, compare);
}

static DISTINCT void descend(int depth)
{
    depth ? descend(depth - 1) : sort();
    __asm__ volatile("");
}

static void deep(void)
{
    descend(256);
}

static void stubs(void)
{
    static const char *volatile empty = "";
    for (int i = 0; i < 100; i++)
        CHECK(strlen(empty) == 0);
}

static void vdso(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
}

static void on_own_signal(int)
{
    spin();
}

static void handler(void)
{
    raise(SIGUSR1);
}

static void handler_aside(void)
{
    raise(SIGUSR2);
}

static void through_callee(void)
{
    callee(spin);
}

static void spoiled(void)
{
    spoil_registers(spin);
}

static void odd_register(void)
{
    cfa_in_register(spoiled);
}

/* As under the preload library. Unannounced, an old rule can lead to another frame's return address; paths.c
 * has that case where it cannot. */
static void reloading(void)
{
    static unsigned turn;
    void *handle;
    load_plugin(turn++ % 2 ? SMALL_PLUGIN : LARGE_PLUGIN, &handle)(spin);
    dlclose(handle);
    unwind_forget();
}

/* The timer's walks interrupt these, with the same cache. */
static void walking(void)
{
    uintptr_t frames[LIMIT];
    bool whole;
    unwind_forget();
    CHECK(unwind_here(&cache, stack, frames, LIMIT, &whole) > 2 && whole);
}

static void *on_this_thread(void *body)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    ((void (*)(void))body)();
    timer_delete(timer);
    return nullptr;
}

static void in_thread(void)
{
    pthread_t thread;
    timer_t own = timer;
    CHECK(pthread_create(&thread, nullptr, on_this_thread, (void *)repeat) == 0);
    pthread_join(thread, nullptr);
    timer = own;
}

static void in_coroutine(void)
{
    static ucontext_t home, coroutine;
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = map_pages(MIB), .ss_size = MIB};
    coroutine.uc_link = &home;
    makecontext(&coroutine, repeat, 0);
    CHECK(swapcontext(&home, &coroutine) == 0);
}

static bool failed;

static void measure(const char *name, void (*place)(void), void (*work)(void))
{
    workload = work;
    place();
    printf("%-24s %d of %d\n", name, good, taken);
    failed |= good * 1000 < taken * 999;
}

static void measure_callee(const char *name, caller_function *function)
{
    callee = function;
    measure(name, repeat, through_callee);
}

static void measure_all(void)
{
    void *handle;
    measure("qsort", repeat, sort);
    measure("depth 256", repeat, deep);
    measure("PLT", repeat, stubs);
    measure("vDSO", repeat, vdso);
    measure("handler", repeat, handler);
    measure("alternate stack", repeat, handler_aside);
    measure("thread", in_thread, deep);
    measure("coroutine", in_coroutine, deep);
    measure("CFA in a register", repeat, odd_register);
    measure("interrupted walk", repeat, walking);
    measure("dlopen and dlclose", repeat, reloading);
    measure_callee("CFA by expression", cfa_by_expression);
    measure_callee("realigned", realigned);
    measure_callee("plugin", load_plugin(SMALL_PLUGIN, &handle));
    measure_callee("JIT with a frame", jit_copy(jit_framed));
    measure_callee("JIT leaf", jit_copy(jit_leaf));
    measure_callee("JIT kernel", jit_copy(jit_kernel));
    measure_callee("JIT kernel with a buffer", jit_copy(jit_buffer));
    measure_callee("assembly without a table", (caller_function *)(uintptr_t)jit_framed);
}

int main(void)
{
    need_unwinder();
    if (THREAD_SANITIZED)
        skip("ThreadSanitizer delays signals, so their contexts are out of date");
    stack = own_stack();
    stack_t aside = {.ss_sp = map_pages(MIB), .ss_size = MIB}, before;
    CHECK(sigaltstack(&aside, &before) == 0);
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART},
              nullptr);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_own_signal}, nullptr);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_own_signal, .sa_flags = SA_ONSTACK}, nullptr);
    on_this_thread((void *)measure_all);
    sigaltstack(&before, nullptr);
    return failed;
}
