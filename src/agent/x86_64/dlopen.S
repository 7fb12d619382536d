// See st_before_dlopen().
        .text
        .globl  dlopen
        .type   dlopen, @function
dlopen:
        .cfi_startproc
        endbr64
        sub     $24, %rsp
        .cfi_adjust_cfa_offset 24
        mov     %rdi, (%rsp)
        mov     %rsi, 8(%rsp)
        call    st_before_dlopen
        mov     (%rsp), %rdi
        mov     8(%rsp), %rsi
        add     $24, %rsp
        .cfi_adjust_cfa_offset -24
        jmp     *%rax
        .cfi_endproc
        .size   dlopen, . - dlopen

        .section .note.GNU-stack, "", @progbits
