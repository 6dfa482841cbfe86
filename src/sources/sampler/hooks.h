/* What the preload library calls in the runtime. Each `next` is the function that a wrapper hides. */
#pragma once

#include <pthread.h>
#include <signal.h>

#include "base/base.h"

/* Ignored by default, so one that outlives our handler kills nothing, and few programs have a use for it. */
enum { SAMPLE_SIGNAL = SIGURG };

struct sampled;

/* The start of a new thread's `struct sampled`, for the wrapper to fill in. */
struct launch {
    void (*routine)(void);
    void *argument;
};

/* A file to run, named as for execveat. */
struct program {
    int folder;
    const char *path;
    bool is_searched; /* in PATH */
};

typedef int action_function(int signal, const struct sigaction *action, struct sigaction *old);
typedef int mask_function(int how, const sigset_t *set, sigset_t *old);
typedef int stack_function(const stack_t *stack, stack_t *old);

struct sampler_hooks {
    void (*start)(void);
    /* Before the process ends without exit(). */
    void (*finish)(void);
    /* Before the process forbids itself system calls, by a `struct sock_fprog` or, with NULL, strictly. */
    void (*confine)(const void *filter);
    /* Before it changes to this effective user, or with -1 perhaps to another root folder. */
    void (*losing_access)(uid_t user);
    /* In place of a fork that runs no handlers. */
    pid_t (*fork)(pid_t (*next)(void));
    /* Before a program is started. Returns 0, or if it must not get our libraries, the bytes for the next. */
    size_t (*launching)(const struct program *program, char *const *environment);
    /* Makes a copy of the environment in `room`. */
    char **(*without_preload)(void *room, char *const *environment);
    /* Before and after dlclose. */
    void (*unloading)(void);
    /* In the creator, whose call returns to `caller`. NULL if the thread is not to be sampled. */
    struct launch *(*thread_prepare)(const pthread_attr_t *attributes, const void *caller);
    /* Then one of these: in the new thread, or if there is none. */
    void (*thread_begin)(struct launch *launch);
    void (*thread_abandon)(struct launch *launch);
    int (*set_action)(action_function *next, int signal, const struct sigaction *action,
                      struct sigaction *old);
    int (*set_mask)(mask_function *next, int how, const sigset_t *set, sigset_t *old);
    int (*set_stack)(stack_function *next, const stack_t *stack, stack_t *old);
};

extern EXPORT const struct sampler_hooks ittprof_preload_hooks;
