        .text
        .globl  st_syscall6
        .hidden st_syscall6
        .type   st_syscall6, %function
st_syscall6:
        .cfi_startproc
        mov     x8, x0
        mov     x0, x1
        mov     x1, x2
        mov     x2, x3
        mov     x3, x4
        mov     x4, x5
        mov     x5, x6
        svc     #0
        ret
        .cfi_endproc
        .size   st_syscall6, . - st_syscall6

        .section .note.GNU-stack, "", %progbits
