// Times the naming of random addresses in a binary, in batches as the recorder sends them.
// Usage: naming BINARY [ADDRESSES [BATCHES]]
#include <stdio.h>
#include <sys/resource.h>

#include "core/macros.h"
#include "support/test.h"
#include "symbolize/binary.h"

typedef struct counter {
  st_name_sink sink;
  size_t named, with_line, inlined;
} counter;

static void count_name(st_name_sink *sink, size_t index, const st_place *places, size_t count) {
  (void)index;
  counter *counts = ST_CONTAINER_OF(sink, counter, sink);
  counts->named += !(places[count - 1].function.flags & STACKTICK_FUNCTION_UNNAMED);
  counts->with_line += places[0].line != 0;
  counts->inlined += count > 1;
}

int main(int count, char **arguments) {
  size_t total = count > 2 ? strtoul(arguments[2], NULL, 10) : 5000;
  size_t batches = count > 3 ? strtoul(arguments[3], NULL, 10) : 20;
  if (count < 2 || !batches || total < batches) {
    fputs("usage: naming BINARY [ADDRESSES [BATCHES]]\n", stderr);
    return 2;
  }
  st_files files;
  st_files_init(&files);
  st_binary *binary = st_binary_of_file(&files, arguments[1]);
  const Elf64_Shdr *text = binary ? st_elf_section(&binary->image, ".text") : NULL;
  size_t size = total / batches;
  uint64_t *addresses = text ? calloc(size, sizeof *addresses) : NULL;
  if (!addresses) {
    fprintf(stderr, "%s: no code to name\n", arguments[1]);
    return 1;
  }

  counter counts = {{count_name}};
  uint64_t seed = 1, start = stacktick_now(), step = text->sh_size / size + 1;
  for (size_t batch = 0; batch < batches; batch++) {
    for (size_t i = 0; i < size; i++)
      addresses[i] = text->sh_addr + i * step + random_below(&seed, step);
    st_binary_name(binary, addresses, size, &counts.sink);
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%s: %zu addresses (%zu named, %zu with lines, %zu inlined) in %.1f ms, %ld MB\n",
         binary->name, size * batches, counts.named, counts.with_line, counts.inlined,
         (double)(stacktick_now() - start) / ST_MILLISECOND, usage.ru_maxrss >> 10);
  free(addresses);
  st_binary_destroy(binary);
  st_files_deinit(&files);
  return 0;
}
