/* What the unwinder's tests share. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "unwind/unwind.h"

/* The build gives their full paths. */
#ifndef SMALL_PLUGIN
#define SMALL_PLUGIN "./libunwind_plugin_256.so"
#define LARGE_PLUGIN "./libunwind_plugin_1024.so"
#endif

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                \
        }                                                                           \
    } while (0)

#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif
#if defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)
#define THREAD_SANITIZED 1
#else
#define THREAD_SANITIZED 0
#endif
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer) || THREAD_SANITIZED
#define SANITIZED 1
#else
#define SANITIZED 0
#endif

/* Keeps a function whole and at its own address. */
#ifdef __clang__
#define DISTINCT __attribute__((noinline))
#else
#define DISTINCT __attribute__((noipa))
#endif

typedef void caller_function(void (*callback)(void));

[[noreturn]] static inline void skip(const char *reason)
{
    printf("skipped: %s\n", reason);
    exit(77);
}

static inline void need_unwinder(void)
{
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (!unwind_available())
        skip("this libc has no _dl_find_object");
}

static inline struct unwind_stack own_stack(void)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &low, &size) == 0);
    pthread_attr_destroy(&attributes);
    return (struct unwind_stack){(uintptr_t)low, (uintptr_t)low + size};
}

static inline void *map_pages(size_t size)
{
    void *pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    return pages;
}

static inline caller_function *load_plugin(const char *path, void **handle)
{
    CHECK((*handle = dlopen(path, RTLD_NOW)));
    return (caller_function *)dlsym(*handle, "plugin_call");
}

static inline bool passes_through(const uintptr_t *frames, size_t count, uintptr_t function)
{
    for (size_t i = 0; i < count; i++)
        if (frames[i] - function < 4 * KIB && unwind_function_start(frames[i]) == function)
            return true;
    return false;
}

static inline uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

static inline double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * SECOND + (double)time.tv_nsec;
}
