/* A program that was built with ThreadSanitizer sees our calls of memcpy and mmap, and not the atomics that
 * order them, so it would report races that are not there. Between these two it looks away.
 * When we are built with it ourselves, it sees everything and must keep looking. */
#pragma once

#ifdef __SANITIZE_THREAD__
#define RACE_HOOK(name) ((void)0)
#else
#define RACE_HOOK(name) (name ? name(__FILE__, __LINE__) : (void)0)
#endif

__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

static inline void race_checks_off(void)
{
    RACE_HOOK(AnnotateIgnoreWritesBegin);
}

static inline void race_checks_on(void)
{
    RACE_HOOK(AnnotateIgnoreWritesEnd);
}
