// Faults on a protected page 20,000 times; a SIGSEGV handler on an alternate stack works and
// unprotects it. A right profile shows marker_work under main, half of it through on_fault.
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

static char *page;
static volatile sig_atomic_t faults;

static void on_fault(int sig, siginfo_t *info, void *context) {
  (void)context;
  if (info->si_addr != page)
    _exit(sig);
  marker_work(18000);
  mprotect(page, 4096, PROT_READ | PROT_WRITE);
  faults++;
}

int main(void) {
  enum { GUARD = 4096, STACK = 32768 };
  char *area = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(area + GUARD, STACK, PROT_READ | PROT_WRITE);
  sigaltstack(&(stack_t){.ss_sp = area + GUARD, .ss_size = STACK}, NULL);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);
  page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < 20000; i++) {
    mprotect(page, 4096, PROT_NONE);
    *(volatile char *)page = 1;
    marker_work(18000);
  }
  printf("recovered from %d faults\n", faults);
  return 0;
}
