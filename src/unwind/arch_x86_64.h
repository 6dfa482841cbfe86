/* See arch.h. */
#pragma once

enum { REGISTER_FP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16, REGISTER_COUNT = 17 };
enum { HAS_LINK_REGISTER = 0, SIGRETURN_FIRST_LENGTH = 7, SIGRETURN_CONTEXT = 0, SIGRETURN_IS_PLANTED = 0 };

/* mov $15, %rax; syscall */
#define SIGRETURN_CODE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define REGISTERS_CAPTURED 0xf0c8u

static inline size_t arch_slot(unsigned number)
{
    static const uint8_t slots[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                    REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP, REG_RIP};
    return offsetof(ucontext_t, uc_mcontext.gregs) + (size_t)slots[number] * WORD;
}

static ALWAYS_INLINE uintptr_t arch_capture(uintptr_t values[REGISTER_COUNT])
{
    uintptr_t pc;
    __asm__ volatile("mov %%rbx, 24(%1)\n"
                     "mov %%rbp, 48(%1)\n"
                     "mov %%rsp, 56(%1)\n"
                     "mov %%r12, 96(%1)\n"
                     "mov %%r13, 104(%1)\n"
                     "mov %%r14, 112(%1)\n"
                     "mov %%r15, 120(%1)\n"
                     "1: lea 1b(%%rip), %0"
                     : "=a"(pc)
                     : "D"(values)
                     : "memory");
    return pc;
}

static ALWAYS_INLINE uintptr_t arch_strip(uintptr_t address)
{
    return address;
}

/* The length of an instruction with a one-byte opcode, from its ModRM and SIB bytes. */
static inline unsigned operand_length(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, base = modrm & 7u;
    if (mode == 3)
        return 2;
    unsigned length = base == 4 ? 3 : 2;
    if (mode == 1)
        return length + 1;
    return mode == 2 || (base == 4 ? sib & 7u : base) == 5 ? length + 4 : length;
}

static inline enum call arch_call_before(uintptr_t address, const uint8_t code[CALL_BYTES], uintptr_t *target)
{
    if (code[CALL_BYTES - 5] == 0xe8) {
        int32_t distance;
        memcpy(&distance, code + CALL_BYTES - 4, sizeof distance);
        *target = address + (uintptr_t)(intptr_t)distance;
        return CALL_DIRECT;
    }
    for (unsigned length = 2; length < CALL_BYTES; length++) {
        const uint8_t *at = code + CALL_BYTES - length;
        if (at[0] == 0xff && (at[1] & 0x38) == 0x10 &&
            operand_length(at[1], length > 2 ? at[2] : 0) == length)
            return CALL_INDIRECT;
    }
    return CALL_NONE;
}

static inline uintptr_t arch_context_exit(const ucontext_t *context)
{
    return *(const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}
