/* Functions with frames that compilers seldom make. Those that take a callback call it. */
#pragma once

#include "check.h"

#pragma GCC visibility push(hidden)
/* The first has its CFA in a preserved register, which the second overwrites. */
caller_function cfa_in_register, spoil_registers, cfa_by_expression;
/* Position-independent code without tables, to be copied. */
extern const char jit_start[], jit_framed[], jit_leaf[], jit_kernel[], jit_buffer[], jit_end[];
#pragma GCC visibility pop

/* clang-format off */
__asm__(".globl cfa_in_register, spoil_registers, cfa_by_expression\n"
        ".globl jit_start, jit_framed, jit_leaf, jit_kernel, jit_buffer, jit_end");
#if defined(__x86_64__)
__asm__(".pushsection .text\n"
        "cfa_in_register: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
        "mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
        "and $-64, %rsp; sub $64, %rsp; call *%rdi\n"
        "mov %rbx, %rsp; .cfi_def_cfa_register %rsp\n"
        "pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n"

        "spoil_registers: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16\n"
        "xor %ebx, %ebx; call *%rdi\n"
        "pop %rbx; .cfi_def_cfa_offset 8; .cfi_restore %rbx; ret; .cfi_endproc\n"

        /* As in OpenSSL: the CFA is *(rsp + 8) + 8. */
        "cfa_by_expression: .cfi_startproc\n"
        "mov %rsp, %rax; .cfi_def_cfa_register %rax\n"
        "sub $64, %rsp; and $-64, %rsp; mov %rax, 8(%rsp); .cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8\n"
        "call *%rdi\n"
        "mov 8(%rsp), %rsp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n"

        "jit_start:\n"
        "jit_framed: push %rbp; mov %rsp, %rbp; push $0; push $0; mov $300, %ecx\n"
        "1: dec %ecx; jnz 1b; call *%rdi; leave; ret\n"
        "jit_leaf: mov $3000, %ecx\n"
        "1: dec %ecx; jnz 1b; ret\n"
        /* As in oneDNN: saves registers, and counts in rbp. */
        "jit_kernel: push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15; mov $3000, %ebp\n"
        "1: dec %ebp; jnz 1b; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx; ret\n"
        /* The same, below an aligned buffer that holds the earlier sp. */
        "jit_buffer: push %rbx; push %rbp; mov %rsp, %rbp; lea -0x10000(%rsp), %rbx; and $-4096, %rbx\n"
        "mov %rbx, %rsp; mov %rbp, 0x98(%rsp); mov $3000, %ebp\n"
        "1: dec %ebp; jnz 1b; mov 0x98(%rsp), %rsp; pop %rbp; pop %rbx; ret\n"
        "jit_end: .popsection");
#else
__asm__(".pushsection .text; .balign 4\n"
        "cfa_in_register: .cfi_startproc\n"
        "stp x19, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; .cfi_offset x30, -8\n"
        "mov x19, sp; .cfi_def_cfa_register x19\n"
        "sub sp, sp, #64; blr x0\n"
        "mov sp, x19; .cfi_def_cfa_register sp\n"
        "ldp x19, x30, [sp], #16; .cfi_def_cfa_offset 0; .cfi_restore x19; .cfi_restore x30\n"
        "ret; .cfi_endproc\n"

        "spoil_registers: .cfi_startproc\n"
        "stp x19, x30, [sp, #-16]!; .cfi_def_cfa_offset 16; .cfi_offset x19, -16; .cfi_offset x30, -8\n"
        "mov x19, #0; blr x0\n"
        "ldp x19, x30, [sp], #16; .cfi_def_cfa_offset 0; .cfi_restore x19; .cfi_restore x30\n"
        "ret; .cfi_endproc\n"

        /* The CFA is sp + 8 + 8. */
        "cfa_by_expression: .cfi_startproc\n"
        "str x30, [sp, #-16]!; .cfi_escape 0x0f, 4, 0x8f, 8, 0x23, 8; .cfi_offset x30, -16\n"
        "blr x0\n"
        "ldr x30, [sp], #16; .cfi_def_cfa sp, 0; .cfi_restore x30; ret; .cfi_endproc\n"

        "jit_start:\n"
        "jit_framed: stp x29, x30, [sp, #-48]!; mov x29, sp; mov x9, #3000\n"
        "1: subs x9, x9, #1; b.ne 1b; blr x0; ldp x29, x30, [sp], #48; ret\n"
        "jit_leaf: mov x9, #3000\n"
        "1: subs x9, x9, #1; b.ne 1b; ret\n"
        "jit_buffer: jit_kernel: stp x29, x30, [sp, #-16]!; mov x29, sp; sub sp, sp, #96; mov x9, #3000\n"
        "1: subs x9, x9, #1; b.ne 1b; add sp, sp, #96; ldp x29, x30, [sp], #16; ret\n"
        "jit_end: .popsection");
#endif
/* clang-format on */

/* The copy of one of the jit_ functions in memory that belongs to no module. */
static inline caller_function *jit_copy(const char *function)
{
    static char *code;
    if (!code) {
        size_t size = (uintptr_t)jit_end - (uintptr_t)jit_start;
        code = memcpy(map_pages(size), jit_start, size);
        if (mprotect(code, size, PROT_READ | PROT_EXEC) != 0)
            skip("this system forbids generated code");
        __builtin___clear_cache(code, code + size);
    }
    return (caller_function *)(code + ((uintptr_t)function - (uintptr_t)jit_start));
}

/* On x86-64, GCC describes this frame by expressions over rbp. */
static DISTINCT __attribute__((unused)) void realigned(void (*callback)(void))
{
    static volatile size_t size = 40;
    alignas(64) char aligned[64];
    char varying[size];
    __asm__ volatile("" : : "r"(aligned), "r"(varying) : "memory");
    callback();
    __asm__ volatile("" : : "r"(aligned), "r"(varying) : "memory");
}
