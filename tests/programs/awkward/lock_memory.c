// Locks all its memory, without privileges and under a limit with little to spare.
#include <linux/capability.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

int main(void) {
  struct __user_cap_data_struct none[2] = {{0}};
  syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0}, none);
  setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){4 << 20, 4 << 20});
  printf("locked %d\n", mlockall(MCL_CURRENT | MCL_FUTURE));
  marker_work(300000000);
  setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){1 << 20, 1 << 20});
  munlockall();
  printf("locked %d\n", mlockall(MCL_CURRENT));
  return 0;
}
