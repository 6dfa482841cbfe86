/* See os/system.h. */
#pragma once

#include "base/base.h"

struct lock {
    uint64_t holder; /* see lock.c */
    uint32_t waiters;
    void *released; /* an event, made by the first waiter */
};

struct interruptions {
    char none;
};

/* A CRITICAL_SECTION. */
typedef struct {
    void *words[5];
} native_mutex;

#define HAS_WIDE_TEXT 1
/* The size of a long double depends on the program's compiler, and MinGW's printf does not know the rest. */
#define PRINTF_REFUSED "nL$qwZ"

/* GCC would emulate thread-local data with malloc, and free it before the thread's last call. So this does
 * what other compilers do: a variable is part of the image's template, of which the loader gives each thread
 * a copy. */
#define THREAD_LOCAL __attribute__((section(".tls$")))
#define THREAD_COPY(name) (*(typeof(name) *)thread_copy(&(name)))

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names. */
extern uint32_t _tls_index;
extern char _tls_start[];
/* NOLINTEND(bugprone-reserved-identifier) */

/* Places in the thread's environment block. */
enum { TEB_TLS_COPIES = 0x58, TEB_LAST_ERROR = 0x68 };

static ALWAYS_INLINE void *thread_copy(void *variable)
{
    char **copies;
    /* The loader moves the array when a library is loaded, so it is read each time. */
    __asm__ volatile("mov %%gs:%c1, %0" : "=r"(copies) : "i"(TEB_TLS_COPIES));
    return copies[_tls_index] + ((uintptr_t)variable - (uintptr_t)_tls_start);
}
