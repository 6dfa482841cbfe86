/* syscall(), which is how programs reach seccomp. It makes the call itself, since allocators use it while
 * they start up and dlsym is not yet safe. Like libc's, it has no frame across the call, for vfork and clone. */
#include <sys/syscall.h>

    .text
    .globl syscall
    .type syscall, %function
    .p2align 4
syscall:
    .cfi_startproc
#if defined(__x86_64__)
    cmp $SYS_seccomp, %edi
    jne 1f
    .irp register, rsi, rdx, rcx
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    call before_seccomp
    .irp register, rcx, rdx, rsi
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    mov $SYS_seccomp, %edi
1:  mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    mov %rax, %rdi
    cmp $-4095, %rax
    jae syscall_failed
    ret
#else
    cmp w0, SYS_seccomp
    b.ne 1f
    stp x1, x2, [sp, -32]!
    .cfi_def_cfa_offset 32
    stp x3, x30, [sp, 16]
    .cfi_offset x30, -8
    mov x0, x1
    mov x1, x2
    mov x2, x3
    bl before_seccomp
    ldp x3, x30, [sp, 16]
    ldp x1, x2, [sp], 32
    .cfi_restore x30
    .cfi_def_cfa_offset 0
    mov x0, SYS_seccomp
1:  mov w8, w0
    mov x0, x1
    mov x1, x2
    mov x2, x3
    mov x3, x4
    mov x4, x5
    mov x5, x6
    svc 0
    cmn x0, 4095
    b.cs 2f
    ret
2:  b syscall_failed
#endif
    .cfi_endproc
    .size syscall, . - syscall
    .section .note.GNU-stack, "", %progbits
