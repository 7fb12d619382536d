#include "inject/program.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/macros.h"
#include "core/syscall.h"
#include "inject/environment.h"

enum { MAX_INTERPRETERS = 4, SHEBANG_SIZE = 256, MAX_SEGMENTS = 16, MAX_DYNAMIC_ENTRIES = 64 };

static size_t read_at(int fd, uint64_t offset, void *out, size_t size) {
  long count = ST_SYSCALL(SYS_pread64, fd, out, size, offset);
  return count > 0 ? (size_t)count : 0;
}

static bool is_our_loader(const st_injection *injection, int fd, const Elf64_Phdr *interpreter) {
  char path[SHEBANG_SIZE] = "";
  read_at(fd, interpreter->p_offset, path, ST_MIN(interpreter->p_filesz, sizeof path - 1));
  struct stat file;
  return stat(path, &file) == 0 && file.st_dev == injection->loader_device &&
         file.st_ino == injection->loader_inode;
}

// Go installs its handlers without libc, and dies of a signal that it did not expect.
static bool is_go(int fd, const Elf64_Ehdr *header) {
  static const char section[] = ".go.buildinfo";
  Elf64_Shdr names = {0};
  char text[1024];
  read_at(fd, header->e_shoff + header->e_shstrndx * sizeof names, &names, sizeof names);
  size_t size = read_at(fd, names.sh_offset, text, ST_MIN(names.sh_size, sizeof text));
  return memmem(text, size, section, sizeof section);
}

// ASan's library ends a program in which it is not the first to be loaded.
static bool needs_asan_first(int fd, const Elf64_Phdr *segments, size_t count) {
  Elf64_Dyn entries[MAX_DYNAMIC_ENTRIES] = {0};
  for (size_t i = 0; i < count; i++)
    if (segments[i].p_type == PT_DYNAMIC)
      read_at(fd, segments[i].p_offset, entries, ST_MIN(segments[i].p_filesz, sizeof entries));
  char name[32] = "";
  for (size_t i = 0; entries[0].d_tag == DT_NEEDED && i < ST_COUNT(entries); i++)
    for (size_t j = 0; entries[i].d_tag == DT_STRTAB && j < count; j++) {
      uint64_t into = entries[i].d_un.d_ptr + entries[0].d_un.d_val - segments[j].p_vaddr;
      if (segments[j].p_type == PT_LOAD && into < segments[j].p_filesz)
        read_at(fd, segments[j].p_offset + into, name, sizeof name - 1);
    }
  return strstr(name, "libasan.so") || strstr(name, "libclang_rt.asan");
}

static st_program_kind inspect_elf(const st_injection *injection, int fd,
                                   const Elf64_Ehdr *header) {
  Elf64_Phdr segments[MAX_SEGMENTS] = {0};
  size_t count = ST_MIN(header->e_phnum, MAX_SEGMENTS);
  read_at(fd, header->e_phoff, segments, count * sizeof *segments);
  for (size_t i = 0; header->e_ident[EI_CLASS] == ELFCLASS64 && i < count; i++)
    if (segments[i].p_type == PT_INTERP && is_our_loader(injection, fd, &segments[i]) &&
        !is_go(fd, header) && !needs_asan_first(fd, segments, count))
      return ST_PROGRAM_TAKES_AGENT;
  return ST_PROGRAM_SELF_CONTAINED;
}

static bool gains_privileges(const char *path, const struct stat *file) {
  uid_t user = file->st_mode & S_ISUID ? file->st_uid : geteuid();
  gid_t group = file->st_mode & S_ISGID ? file->st_gid : getegid();
  return user != getuid() || group != getgid() ||
         (user != 0 && ST_SYSCALL(SYS_getxattr, path, "security.capability", NULL, 0) > 0);
}

static st_program_kind inspect_file(const st_injection *injection, const char *path) {
  char interpreter[SHEBANG_SIZE];
  for (int depth = 0; depth <= MAX_INTERPRETERS; depth++) {
    struct stat file;
    if (stat(path, &file) || !S_ISREG(file.st_mode) || access(path, X_OK))
      return ST_PROGRAM_MISSING;
    if (gains_privileges(path, &file))
      return ST_PROGRAM_PRIVILEGED;
    int fd = (int)ST_SYSCALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
      return ST_PROGRAM_SELF_CONTAINED;
    union {
      Elf64_Ehdr elf;
      char text[SHEBANG_SIZE];
    } start = {.text = ""};
    read_at(fd, 0, &start, sizeof start - 1);
    bool is_elf = memcmp(start.text, ELFMAG, SELFMAG) == 0;
    st_program_kind kind = is_elf ? inspect_elf(injection, fd, &start.elf) : ST_PROGRAM_MISSING;
    ST_SYSCALL(SYS_close, fd);
    if (is_elf)
      return kind;
    // What the kernel cannot run, libc and shells hand to sh.
    const char *name = strncmp(start.text, "#!", 2) == 0 ? start.text + 2 : "/bin/sh";
    name += strspn(name, " \t");
    *(char *)mempcpy(interpreter, name, strcspn(name, " \t\n")) = '\0';
    path = interpreter;
  }
  return ST_PROGRAM_MISSING;
}

st_program_kind st_program_inspect(const st_injection *injection, const char *path, bool search) {
  if (!search || strchr(path, '/'))
    return inspect_file(injection, path);
  char **entry = st_environment_find(environ, "PATH");
  const char *folder = entry ? *entry + strlen("PATH=") : "/bin:/usr/bin";
  for (size_t name_size = strlen(path) + 1;; folder++) {
    char candidate[1024];
    size_t length = strcspn(folder, ":");
    if (length + 1 + name_size <= sizeof candidate) {
      char *end = mempcpy(candidate, folder, length);
      memcpy(length ? stpcpy(end, "/") : end, path, name_size);
      st_program_kind kind = inspect_file(injection, candidate);
      if (kind != ST_PROGRAM_MISSING)
        return kind;
    }
    folder += length;
    if (!*folder)
      return ST_PROGRAM_MISSING;
  }
}
