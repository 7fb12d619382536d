// What C cannot say. The declarations are in self.h and machine.h.
#include <cet.h>

.macro function name
  .section .text.\name, "ax", @progbits
  .globl \name
  .hidden \name
  .type \name, @function
  .p2align 4
\name:
  .cfi_startproc
  _CET_ENDBR
.endm

.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

function st_caller_registers
  mov (%rsp), %rax
  mov %rax, 0(%rdi)
  lea 8(%rsp), %rax
  mov %rax, 8(%rdi)
  mov %rbp, 16(%rdi)
  movq $0, 24(%rdi)
  movq $0, 32(%rdi)
  ret
end st_caller_registers

function st_self_thread_pointer
  mov %fs:0, %rax
  ret
end st_self_thread_pointer

function st_call_on_stack
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  and $-16, %rdx
  mov %rdx, %rsp
  mov %rdi, %rax
  mov %rsi, %rdi
  call *%rax
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  ret
end st_call_on_stack

function st_raw_syscall
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  mov 8(%rsp), %r9
  syscall
  ret
end st_raw_syscall

.section .note.GNU-stack, "", @progbits
