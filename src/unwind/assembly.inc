// Brackets for a function in assembly: hidden, in a section of its own, and with an unwind table.
.macro function name
  .section .text.\name, "ax", %progbits
  .globl \name
  .hidden \name
  .type \name, %function
  .p2align 4
\name:
  .cfi_startproc
.endm

.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

.section .note.GNU-stack, "", %progbits
