#include "unwind/loader.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

// glibc's, from 2.35. It is declared here so that older headers will do.
typedef struct found_object {
  unsigned long long flags;
  uintptr_t start, end, link_map, eh_frame, reserved[7];
} found_object;
extern int find_object(uintptr_t address, found_object *found) __asm__("_dl_find_object")
    __attribute__((weak));

enum { MAX_OBJECTS = 1 << 16 };

// What never changes. Whichever thread comes first works it out; several get the same answer.
static struct {
  atomic_bool ready;
  _Atomic uintptr_t segments, segment_count, bias, start, end, entry, debug, vdso, interpreter;
  _Atomic uintptr_t last_permanent;
} program;

static uintptr_t dynamic_value(const Elf64_Dyn *dynamic, Elf64_Sxword tag) {
  for (; dynamic && dynamic->d_tag != DT_NULL; dynamic++)
    if (dynamic->d_tag == tag)
      return dynamic->d_un.d_val;
  return 0;
}

static void learn_program(void) {
  if (atomic_load_explicit(&program.ready, memory_order_acquire))
    return;
  int saved_errno = errno;
  st_image image = {(const Elf64_Phdr *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
  program.entry = getauxval(AT_ENTRY);
  program.vdso = getauxval(AT_SYSINFO_EHDR);
  program.interpreter = getauxval(AT_BASE);
  errno = saved_errno;

  // Without PT_PHDR, the program headers follow the ELF header at the start of the first segment.
  const Elf64_Phdr *dynamic = NULL;
  bool placed = false;
  for (const Elf64_Phdr *at = image.segments; at < image.segments + image.segment_count; at++) {
    if (!placed && (at->p_type == PT_PHDR || at->p_type == PT_LOAD)) {
      image.bias = (uintptr_t)image.segments - at->p_vaddr -
                   (at->p_type == PT_LOAD ? sizeof(Elf64_Ehdr) : 0);
      placed = true;
    }
    if (at->p_type == PT_DYNAMIC)
      dynamic = at;
  }
  st_mapping mapping;
  st_unwind_module module;
  st_image_describe(&image, &mapping, &module);
  program.segments = (uintptr_t)image.segments;
  program.segment_count = image.segment_count;
  program.bias = image.bias;
  program.start = mapping.start;
  program.end = mapping.end;
  if (dynamic)
    program.debug = dynamic_value((const Elf64_Dyn *)(image.bias + dynamic->p_vaddr), DT_DEBUG);
  program.ready = true;
}

static const struct link_map *first_object(void) {
  const struct r_debug *debug = (const void *)program.debug;
  return debug ? debug->r_map : NULL;
}

ST_UNCHECKED_READS bool st_loader_is_unloading(void) {
  const volatile struct r_debug *debug = (const void *)program.debug;
  return !debug || debug->r_state == RT_DELETE;
}

static bool read_object(st_self_reader *reader, const void *address, struct link_map *object) {
  return st_read(&reader->reader, (uintptr_t)address, object, sizeof *object);
}

static bool find_program(uintptr_t address, st_loaded *loaded) {
  learn_program();
  *loaded = (st_loaded){.header = program.start, .bias = program.bias};
  return address >= program.start && address < program.end;
}

// Shared objects are linked at address zero, so the nearest bias below an address is its object's.
bool st_loader_search(st_self_reader *reader, uintptr_t address, st_loaded *loaded) {
  static const char vdso_name[] = ST_VDSO_NAME;
  if (find_program(address, loaded))
    return true;
  *loaded = (st_loaded){0};
  if (program.vdso <= address)
    *loaded = (st_loaded){0, program.vdso, program.vdso, (uintptr_t)vdso_name};
  struct link_map object;
  const struct link_map *at = first_object();
  for (int i = 0; at && i < MAX_OBJECTS && read_object(reader, at, &object); i++) {
    if (object.l_addr <= address && object.l_addr > loaded->header)
      *loaded = (st_loaded){(uintptr_t)at, object.l_addr, object.l_addr, (uintptr_t)object.l_name};
    at = object.l_next;
  }
  return loaded->header != 0;
}

bool st_loader_find(st_self_reader *reader, uintptr_t address, st_loaded *loaded) {
  if (find_program(address, loaded))
    return true;
  if (!find_object || !program.debug)
    return st_loader_search(reader, address, loaded);
  found_object found;
  struct link_map object;
  if (find_object(address, &found) != 0)
    return false;
  // glibc can take a vDSO that lies in a gap of the loader's own image for part of it.
  if (found.start < program.vdso && program.vdso <= address)
    return st_loader_search(reader, address, loaded);
  if (!st_loader_is_unloading())
    st_copy_unchecked(&object, found.link_map, sizeof object);
  else if (!read_object(reader, (const void *)found.link_map, &object))
    return false;
  *loaded = (st_loaded){found.link_map, found.start, object.l_addr, (uintptr_t)object.l_name};
  return true;
}

bool st_loader_open_image(st_self_reader *reader, const st_loaded *loaded, st_image *image,
                          uintptr_t *entry) {
  if (loaded->header == program.start) {
    *image = (st_image){(const void *)program.segments, program.segment_count, program.bias};
    *entry = program.entry;
    return true;
  }
  Elf64_Ehdr header;
  if (!st_read(&reader->reader, loaded->header, &header, sizeof header) ||
      !st_image_header_is_valid(&header) || header.e_phoff % 8 ||
      !st_self_reader_reach(reader, loaded->header + header.e_phoff,
                            header.e_phnum * sizeof(Elf64_Phdr)))
    return false;
  *image =
      (st_image){(const void *)(loaded->header + header.e_phoff), header.e_phnum, loaded->bias};
  *entry = header.e_entry ? loaded->bias + header.e_entry : 0;
  return true;
}

void st_loader_name(st_self_reader *reader, const st_loaded *loaded, char *name, size_t capacity) {
  size_t length = 0;
  while (loaded->name && length + 1 < capacity &&
         st_read(&reader->reader, loaded->name + length, &name[length], 1) && name[length])
    length++;
  name[length] = '\0';
}

static bool is_called(st_self_reader *reader, const struct link_map *object, const char *needed) {
  struct link_map copy;
  if (!read_object(reader, object, &copy))
    return false;
  const char *expected = needed; // NULL once this part of the path has differed
  char letter;
  for (uintptr_t at = (uintptr_t)copy.l_name; st_read(&reader->reader, at, &letter, 1); at++) {
    if (!letter)
      return expected && !*expected;
    if (expected && *expected == letter)
      expected++;
    else
      expected = letter == '/' ? needed : NULL;
  }
  return false;
}

// The loader lists what came with the program first, breadth first, and appends what dlopen()
// adds. So the permanent objects run at least to the loader's own entry, and then for as long as
// the next is one that an earlier one needs.
ST_UNCHECKED_READS static const struct link_map *find_last_permanent(st_self_reader *reader) {
  const struct link_map *first = first_object(), *last = first, *at = first;
  struct link_map object;
  for (int i = 0; at && i < MAX_OBJECTS && read_object(reader, at, &object); i++) {
    if (program.interpreter && object.l_addr == program.interpreter) {
      last = at;
      break;
    }
    at = object.l_next;
  }
  for (at = first; at && last->l_next; at = at == last ? NULL : at->l_next) {
    uintptr_t strings = dynamic_value(at->l_ld, DT_STRTAB);
    strings += strings < at->l_addr ? at->l_addr : 0; // only a writable section is relocated
    for (const Elf64_Dyn *entry = at->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
      const struct link_map *next = last->l_next;
      if (entry->d_tag == DT_NEEDED && next &&
          is_called(reader, next, (const char *)(strings + entry->d_un.d_val)))
        last = next;
    }
  }
  return last;
}

bool st_loader_is_permanent(st_self_reader *reader, const st_loaded *loaded) {
  if (!loaded->link_map)
    return true;
  if (!program.last_permanent)
    program.last_permanent = (uintptr_t)find_last_permanent(reader);
  for (const struct link_map *at = first_object(); at; at = at->l_next) {
    if ((uintptr_t)at == loaded->link_map)
      return true;
    if ((uintptr_t)at == program.last_permanent)
      break;
  }
  return false;
}
