/* See arch.h. */
#pragma once

enum { REGISTER_FP = 29, REGISTER_RETURN = 30, REGISTER_SP = 31, REGISTER_COUNT = 32 };
/* A siginfo_t comes before the context. */
enum { HAS_LINK_REGISTER = 1, SIGRETURN_FIRST_LENGTH = 4, SIGRETURN_CONTEXT = 128, SIGRETURN_IS_PLANTED = 1 };

/* mov x8, #139; svc #0 */
#define SIGRETURN_CODE "\x68\x11\x80\xd2\x01\x00\x00\xd4"
#define REGISTERS_CAPTURED 0xfff80000u

/* sp and pc follow x30. */
static inline size_t arch_slot(unsigned number)
{
    return offsetof(ucontext_t, uc_mcontext.regs) + (size_t)number * WORD;
}

static ALWAYS_INLINE uintptr_t arch_capture(uintptr_t values[REGISTER_COUNT])
{
    uintptr_t pc;
    __asm__ volatile("stp x19, x20, [%1, #152]\n"
                     "stp x21, x22, [%1, #168]\n"
                     "stp x23, x24, [%1, #184]\n"
                     "stp x25, x26, [%1, #200]\n"
                     "stp x27, x28, [%1, #216]\n"
                     "stp x29, x30, [%1, #232]\n"
                     "mov x16, sp\n"
                     "str x16, [%1, #248]\n"
                     "adr %0, ."
                     : "=r"(pc)
                     : "r"(values)
                     : "x16", "memory");
    return pc;
}

static ALWAYS_INLINE uintptr_t arch_strip(uintptr_t address)
{
    /* xpaclri, which does nothing on processors without pointer authentication. */
    register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
}

static inline enum call arch_call_before(uintptr_t address, const uint8_t code[CALL_BYTES], uintptr_t *target)
{
    uint32_t instruction;
    memcpy(&instruction, code + CALL_BYTES - 4, sizeof instruction);
    if (address % 4)
        return CALL_NONE;
    if (instruction >> 26 == 0x25) { /* bl */
        *target = address - 4 + (uintptr_t)(intptr_t)((int32_t)(instruction << 6) >> 4);
        return CALL_DIRECT;
    }
    bool blr = (instruction & 0xfffffc1f) == 0xd63f0000, blra = (instruction & 0xfefff800) == 0xd63f0800;
    return blr || blra ? CALL_INDIRECT : CALL_NONE;
}

static inline uintptr_t arch_context_exit(const ucontext_t *context)
{
    return context->uc_mcontext.regs[30];
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = 0;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}
