// Keeps the kernel's own functions from one recording to the next.
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "symbolize/kernel.h"

// The ranges follow it, and then their text. A new layout needs a new name.
typedef struct header {
  uint64_t key, count, text_size;
} header;

static const char NAME[] = "stacktick-kernel-symbols-1";

const char *st_kernel_symbols_folder(void) {
  const char *folder = geteuid() == 0 ? "/run" : secure_getenv("XDG_RUNTIME_DIR");
  struct stat status;
  return folder && stat(folder, &status) == 0 && status.st_uid == geteuid() &&
                 !(status.st_mode & (S_IWGRP | S_IWOTH))
             ? folder
             : NULL;
}

// Unlike other files it can be mapped, since it is only ever replaced by renaming.
bool st_kernel_symbols_load(st_kernel_symbols *symbols, const char *folder, uint64_t key) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, NAME);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  off_t size = lseek(file, 0, SEEK_END);
  header *start =
      size > (off_t)sizeof *start ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
  close(file);
  if (start == MAP_FAILED)
    return false;
  symbols->mapping = start;
  symbols->mapping_size = size;
  uint64_t room = size - sizeof *start;
  if (start->key != key || start->count > room / sizeof(st_range) ||
      start->text_size != room - start->count * sizeof(st_range) || ((char *)start)[size - 1])
    return false;
  st_range *ranges = (st_range *)(start + 1);
  symbols->saved = (st_kernel_table){{ranges, start->count},
                                     {(char *)(ranges + start->count), start->text_size}};
  return true;
}

// The addresses are a secret, and mkostemp() makes a file that only its owner can read.
void st_kernel_table_save(const st_kernel_table *table, const char *folder, uint64_t key) {
  struct rlimit limit; // passing it would raise SIGXFSZ
  if (!table->functions.count || getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur != RLIM_INFINITY)
    return;
  char path[PATH_MAX], draft[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, NAME);
  snprintf(draft, sizeof draft, "%s/%s.XXXXXX", folder, NAME);
  int file = mkostemp(draft, O_CLOEXEC);
  if (file < 0)
    return;
  header start = {key, table->functions.count, table->text.count};
  struct iovec parts[] = {{&start, sizeof start},
                          {table->functions.items, start.count * sizeof(st_range)},
                          {table->text.items, start.text_size}};
  size_t size = parts[0].iov_len + parts[1].iov_len + parts[2].iov_len;
  if (writev(file, parts, 3) != (ssize_t)size || rename(draft, path) != 0)
    unlink(draft);
  close(file);
}
