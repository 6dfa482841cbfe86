/* What the system says about processes and threads. */
#pragma once

#include "base/base.h"

struct ancestor {
    uint32_t pid;
    uint64_t identity; /* differs between two processes that had the same pid */
};

enum { ANCESTOR_LIMIT = 64 };

/* This process, then its parent, and so on. Returns how many, at least one. */
size_t process_ancestors(struct ancestor *ancestors, size_t limit);
/* Whether the process was started with this variable set to this value. */
bool process_started_with(uint32_t pid, const char *variable, const char *value);
/* The arguments, each ended by a zero. Returns their length. */
size_t process_arguments(char *arguments, size_t size);
/* Whether it could change its user or root folder, and lose sight of its files. */
bool process_is_privileged(void);
/* How many seccomp filters it has, or 0 if the kernel does not say. */
unsigned long process_seccomp_filters(void);

uint32_t process_id(void);
/* A variable of the environment, or NULL, also in a setuid program. The text lasts until the next call, which
 * one thread at a time may make. */
const char *process_variable(const char *name);
/* Runs the handler in each child of fork(). */
void process_on_fork(void (*in_child)(void));
/* The same, with handlers for the parent too, which may be NULL. Not on Windows, nor is the next. */
void process_around_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));
/* Runs this library's handlers around a fork that would run none. Safe in a signal handler, as they are. */
int process_fork_by(int (*bare_fork)(void));
/* For a library's constructor: keeps it loaded, and runs the handler at exit if its destructor may not. */
void process_on_exit(void (*handler)(void *), void *argument);
/* For a library's destructor: runs the handler as late as it can, which may be at once. */
void process_after_destructors(void (*handler)(void *), void *argument);
/* NOLINTNEXTLINE(bugprone-reserved-identifier): unlike atexit, it can leave a handler without a library. */
int __cxa_atexit(void (*handler)(void *), void *argument, void *library);

/* Equal for processes that share CLOCK_MONOTONIC. */
uint64_t system_boot(void);
/* The host's name, fit for a file name. */
void system_host(char *host, size_t size);

uint32_t thread_id(void);
bool thread_is_gone(uint32_t tid);
/* The kernel's name for the calling thread. */
struct text thread_name(char name[16]);
