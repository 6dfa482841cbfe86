/* The three calls that POSIX lacks, as FreeBSD has them. Linux gets stand-ins, so that the portable build can
 * be tested there. */
#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#ifdef __linux__
#include <sys/syscall.h>
#include <unistd.h>

#define INHERIT_NONE MADV_DONTFORK
#define INHERIT_ZERO MADV_WIPEONFORK
#define minherit madvise
#define thr_self(tid) (*(tid) = syscall(SYS_gettid))
#define thr_kill(tid, signal) syscall(SYS_tgkill, getpid(), tid, signal)
#else
#include <sys/thr.h>
#include <ucontext.h>
#endif
