/* What the parts of the sampler share. docs/sampler.md describes the whole. */
#pragma once

#include <errno.h>
#include <ittprof.h>

#include "format/heap.h"
#include "os/ticker.h"
#include "recorder/emit.h"
#include "sources/sampler/hooks.h"
#include "unwind/unwind.h"

enum { FRAME_LIMIT = 4096, CALL_LEVELS = 2 };
/* The highest rate that is left to CPU timers, which most kernels check this often. */
enum { TIMER_RATE = 250 };

/* A sample in progress. */
struct draft {
    bool dropped;
    uintptr_t frames[FRAME_LIMIT];
};

/* A page fault whose path is known. */
struct traced_fault {
    uintptr_t pc, address;
    uint32_t node;
};

/* A thread's page faults; see sources/heap/touch.c. */
struct watch {
    void *log;  /* or NULL */
    bool taken; /* by whoever reads the log */
    struct ticker ticker;
    uint32_t stride; /* faults for each signal */
    uint32_t credit; /* of faults that are each to get one */
    unsigned numa_node;
    struct traced_fault last;
};

/* One thread's state. It is never unmapped, and passes to a new thread with its cache still warm. */
struct sampled {
    struct launch launch;
    struct sampled *next, *next_spare;

    /* From here to `cache` it is zeroed for each thread. */
    uint32_t tid;     /* 0 unless its CPU time is being counted */
    uint64_t counted; /* the CPU time that is accounted for */
    struct ticker ticker;
    uint64_t cost;      /* of the last sample, in nanoseconds */
    uint64_t rest_ends; /* no sample starts before this time */
    uint64_t signalled; /* the periods of the signals since the last sample */
    uint32_t samples, last_node;
    uint32_t creator;
    bool creator_recorded;
    bool ending;
    bool blocks_signal; /* as far as the program knows */
    bool holds_signal;  /* and really, because one of the program's own is pending */
    stack_t own_signal_stack;
    struct unwind_stack stack;
    size_t stack_size;
    char name[16];
    unsigned calls; /* of the API, in progress */
    struct draft *editing;
    struct watch watch;

    struct unwind_cache cache;
    struct draft tick, drafts[CALL_LEVELS];
};

extern thread_local struct sampled *sampled_self __attribute__((tls_model("initial-exec")));

extern struct sampler {
    bool running;       /* CPU time, memory or both are being sampled */
    bool confined;      /* no system call is safe any more */
    bool has_filter;    /* of seccomp, whether or not sampling was running then */
    bool forbids_files; /* the filter might kill a program for starting to record */
    bool disabled;
    bool uses_events;
    uint32_t pid;  /* differs from getpid() in the child of vfork or of a raw clone */
    uint32_t rate; /* 0 if CPU time is not wanted */
    uint64_t period;
    enum heap_mode memory;
} sampler;

static inline bool samples_are_wanted(void)
{
    const struct thread *thread = thread_known();
    return !LOAD(sampler.disabled, RELAXED) && !locals.guarded && !recording_is_paused() &&
           !(thread && thread->ignored);
}

static inline void restore_errno(const int *error)
{
    errno = *error;
}

#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int kept_errno = errno

/* start.c */

/* By ITTPROF_MEMORY, as it was at the first call. */
enum heap_mode memory_asked_for(void);
/* Only the first call does anything. */
void sampler_start(void);
bool sampler_has_started(void);
/* Whether it is running, and not in the parent of a vfork or of a raw clone. */
bool sampler_runs_here(void);
/* Whether a new program could join the run in `folder`. */
bool run_is_in_reach(const char *folder);

/* children.c */

size_t children_check(const struct program *program, char *const *environment);
char **children_spare(void *room, char *const *environment);
/* Records the messages about children that have been waiting. */
void children_report(void);

/* threads.c */

/* Lies just below each `struct sampled`. It is roomy, since the program's handlers may run on it too. */
constexpr size_t SIGNAL_STACK_SIZE = 256 * KIB;

/* The calling thread's state, which is made if need be. NULL without memory. */
struct sampled *sampled_current(void);
/* The first of all states, in use or not. */
struct sampled *sampled_all(void);
struct launch *sampled_prepare(const pthread_attr_t *attributes, const void *caller);
void sampled_begin(struct launch *launch);
void sampled_abandon(struct launch *launch);
/* Starts to sample the thread that starts the sampler, or that is left after a fork. */
void sampled_begin_first(uint64_t counted);
void sampled_start_tickers(struct sampled *self);
void sampled_stop_tickers(struct sampled *thread);

/* paths.c */

struct path_request {
    const ucontext_t *context; /* or else the path of the call that returns to `caller` */
    const void *caller;
    unsigned skip;
    ittprof_editor *editor;
    void *argument;
    uint32_t root; /* what a whole path hangs under, or 0 for NODE_ROOT */
    bool recurs;   /* the same path is likely to come again soon */
};

/* 0 if the path was dropped, or if memory ran out. */
uint32_t path_take_for_tick(struct sampled *self, const struct path_request *request);
/* The same for a call, which a signal handler may interrupt with another. */
uint32_t path_take_for_call(const struct path_request *request);
/* For an allocation, which may come before or after its thread has any state. Never 0. */
uint32_t path_take_for_block(const void *caller);

/* cpu.c */

/* Starts this process image's account, of which `settled` is in the past. */
void cpu_open(uint64_t settled);
/* In the signal handler. */
void cpu_sample(struct sampled *self, const ucontext_t *context);
/* Accounts for the time since the thread's last sample. */
void cpu_close_thread(struct sampled *thread);
/* Accounts for all that is left. */
void cpu_close(void);
/* Records what does not wait for a sample: the rate, and the time before the sampler started. */
void cpu_announce(uint64_t unsampled);
void cpu_set_editor(ittprof_editor *editor, void *argument);
/* Records why sampling is off or limited, if nothing has said so yet. `error` may be 0. */
void sampler_problem(bool *said, const char *message, int error);

/* signals.c */

bool signal_claim(void);
/* Gives the calling thread a signal stack, and unblocks the signal. */
void signal_admit(struct sampled *self);
void signal_dismiss(struct sampled *self);
int signal_set_action(action_function *next, int signal, const struct sigaction *action,
                      struct sigaction *old);
int signal_set_mask(mask_function *next, int how, const sigset_t *set, sigset_t *old);
int signal_set_stack(stack_function *next, const stack_t *stack, stack_t *old);
