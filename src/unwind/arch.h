/* What differs between processors. Registers go by their DWARF numbers. Each header defines:
 *
 *   REGISTER_*          the count, the stack and frame pointers, and the column of the return address
 *   HAS_LINK_REGISTER   whether a call leaves its return address in a register
 *   SIGRETURN_*         the stub that a handler returns to, where its ucontext_t lies above sp, and whether
 *                       the system supplies it, perhaps outside any module
 *   arch_slot()         where a ucontext_t keeps a register, with REGISTER_COUNT standing for the pc
 *   arch_capture()      stores the caller's preserved registers, and returns an address in the caller
 *   arch_strip()        a return address without its signature
 *   arch_call_before()  what ends at a return address, given the CALL_BYTES before it
 *   arch_context_exit() where the function of a fresh makecontext would return to
 *   arch_syscall()      a system call that returns -errno
 */
#pragma once

#include <ucontext.h>

#include "base/base.h"

enum call { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };

enum { WORD = sizeof(uintptr_t), CALL_BYTES = 8 };

#if defined(__x86_64__)
#include "unwind/arch_x86_64.h"
#elif defined(__aarch64__)
#include "unwind/arch_aarch64.h"
#else
#error "ittprof runs on x86-64 and aarch64"
#endif
