#include "outside/machine.h"

// rbx holds the count so far. An error is passed on, since the next call might not get it again.
// EINTR and EAGAIN would have ended the first call with its count. The pops follow st_resume_frame,
// and leave rcx as `syscall` does.
__asm__(".pushsection .rodata\n"
        ".globl st_resumer\n"
        ".hidden st_resumer\n"
        "st_resumer:\n"
        "  syscall\n"
        "  cmp $-4, %rax\n"
        "  je 1f\n"
        "  cmp $-11, %rax\n"
        "  jne 2f\n"
        "1:xor %eax, %eax\n"
        "2:test %rax, %rax\n"
        "  js 3f\n"
        "  add %rbx, %rax\n"
        "3:pop %rbx\n"
        "  pop %rdi\n"
        "  pop %rsi\n"
        "  pop %rdx\n"
        "  pop %r10\n"
        "  pop %r8\n"
        "  popf\n"
        "  pop %rcx\n"
        "  pop %rsp\n"
        "  jmp *%rcx\n"
        ".org st_resumer + 64, 0xcc\n"
        ".popsection");
_Static_assert(ST_RESUMER_SIZE == 64, "as above");

void st_call_arguments(const struct user_regs_struct *registers,
                       uint64_t arguments[ST_CALL_ARGUMENTS]) {
  arguments[0] = registers->rdi;
  arguments[1] = registers->rsi;
  arguments[2] = registers->rdx;
  arguments[3] = registers->r10;
  arguments[4] = registers->r8;
}

st_resume_frame st_resume_frame_of(const struct user_regs_struct *registers) {
  const struct user_regs_struct *r = registers;
  return (st_resume_frame){
      {r->rbx, r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->eflags}, r->rip, r->rsp};
}

void st_aim_at_resumer(struct user_regs_struct *registers, uintptr_t resumer, uintptr_t frame,
                       const uint64_t arguments[ST_CALL_ARGUMENTS], bool again) {
  registers->rbx = (again ? registers->rbx : 0) + registers->rax;
  registers->rip = resumer + st_call_instruction.size;
  registers->rsp = frame;
  registers->rdi = arguments[0];
  registers->rsi = arguments[1];
  registers->rdx = arguments[2];
  registers->r10 = arguments[3];
  registers->r8 = arguments[4];
}
