        .text
        .globl  st_syscall6
        .hidden st_syscall6
        .type   st_syscall6, @function
st_syscall6:
        .cfi_startproc
        mov     %rdi, %rax
        mov     %rsi, %rdi
        mov     %rdx, %rsi
        mov     %rcx, %rdx
        mov     %r8, %r10
        mov     %r9, %r8
        mov     8(%rsp), %r9
        syscall
        ret
        .cfi_endproc
        .size   st_syscall6, . - st_syscall6

        .section .note.GNU-stack, "", @progbits
