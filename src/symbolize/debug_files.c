#include "symbolize/debug_files.h"

#include <dlfcn.h>
#include <lzma.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "core/macros.h"
#include "symbolize/dwarf_file.h"

enum { CHUNK_SIZE = 64 << 10, MOST_EMBEDDED_BYTES = 256 << 20 };

static const char DEBUG_FOLDER[] = "/usr/lib/debug";

typedef struct wanted {
  st_files *files;
  const uint8_t *build_id;
  size_t build_id_size;
  bool has_checksum;
  uint32_t checksum;
  const st_file *stripped;
} wanted;

static bool has_checksum(const st_elf *image, uint32_t expected) {
  uint8_t chunk[CHUNK_SIZE];
  uint64_t size = image->file->status.st_size;
  uLong checksum = 0;
  for (uint64_t at = 0; at < size; at += sizeof chunk) {
    size_t count = ST_MIN(size - at, sizeof chunk);
    if (!st_elf_read(image, at, chunk, count))
      return false;
    checksum = crc32(checksum, chunk, count);
  }
  return checksum == expected;
}

// Build ids settle it where both have one, which spares reading the whole file.
static bool accept(const wanted *want, st_file *file, st_elf *found) {
  if (file == want->stripped || !st_elf_init(found, file, 0))
    return false;
  if (want->build_id_size && found->build_id_size
          ? st_elf_has_id(found, want->build_id, want->build_id_size)
          : want->has_checksum && has_checksum(found, want->checksum))
    return true;
  st_elf_deinit(found);
  return false;
}

static bool find_by_id(const wanted *want, const char *root, st_elf *found) {
  char hex[2 * ST_MAX_BUILD_ID + 1];
  for (size_t i = 0; i < want->build_id_size; i++)
    snprintf(hex + 2 * i, 3, "%02x", want->build_id[i]);
  if (want->build_id_size < 2)
    return false;
  st_file *file =
      st_files_open(want->files, "%s%s/.build-id/%.2s/%s.debug", root, DEBUG_FOLDER, hex, hex + 2);
  return accept(want, file, found);
}

static bool find_by_name(const wanted *want, const char *root, const char *name, st_elf *found) {
  const char *path = want->stripped->path, *slash = strrchr(path, '/');
  int length = slash && *name != '/' ? (int)(slash - path) : 0;
  static const char *const PLACES[][2] = {{"", ""}, {"", "/.debug"}, {DEBUG_FOLDER, ""}};
  for (size_t i = 0; i < ST_COUNT(PLACES); i++) {
    st_file *file = st_files_open(want->files, "%s%s%.*s%s/%s", root, PLACES[i][0], length, path,
                                  PLACES[i][1], name);
    if (accept(want, file, found))
      return true;
  }
  return false;
}

// The client is loaded only now, since it brings in some thirty libraries.
static bool download(const wanted *want, st_elf *found) {
  const char *servers = getenv("DEBUGINFOD_URLS");
  if (!servers || !*servers || !want->build_id_size)
    return false;
  void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
  if (!library)
    return false;
  void *(*begin)(void) = dlsym(library, "debuginfod_begin");
  int (*find)(void *, const uint8_t *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
  void (*end)(void *) = dlsym(library, "debuginfod_end");
  void *client = begin && find && end ? begin() : NULL;
  if (!client)
    return false;
  int descriptor = find(client, want->build_id, (int)want->build_id_size, NULL);
  end(client);
  return accept(want, st_files_adopt(want->files, descriptor), found);
}

// A link is a file name and then something to know the file by, of which `rest` is the size.
static char *read_link(const st_elf *image, const char *section_name, size_t *rest) {
  const Elf64_Shdr *section = st_elf_section(image, section_name);
  char *link = section ? st_elf_load(image, section->sh_offset, section->sh_size) : NULL;
  *rest = link && strlen(link) < section->sh_size ? section->sh_size - strlen(link) - 1 : 0;
  return link;
}

static void find_separate(st_files *files, const char *root, const st_elf *image, st_elf *found) {
  wanted want = {files, image->build_id, image->build_id_size, .stripped = image->file};
  size_t rest;
  char *link = read_link(image, ".gnu_debuglink", &rest);
  want.has_checksum = link && rest >= sizeof want.checksum;
  if (want.has_checksum)
    memcpy(&want.checksum, link + strlen(link) + 1 + rest - sizeof want.checksum,
           sizeof want.checksum);
  if (!find_by_id(&want, root, found) &&
      !(want.has_checksum && find_by_name(&want, root, link, found)) && !*root)
    download(&want, found);
  free(link);
}

static void find_shared(st_files *files, const char *root, const st_elf *image, st_elf *found) {
  size_t rest;
  char *link = read_link(image, ".gnu_debugaltlink", &rest);
  if (!link)
    return;
  wanted want = {files, (uint8_t *)link + strlen(link) + 1, ST_MIN(rest, ST_MAX_BUILD_ID),
                 .stripped = image->file};
  if (!find_by_name(&want, root, link, found) && !find_by_id(&want, root, found) && !*root)
    download(&want, found);
  free(link);
}

void st_debug_files_find(st_debug_files *found, st_files *files, const char *root,
                         const st_elf *image) {
  if (!found->separate.file && !st_dwarf_present(image))
    find_separate(files, root, image, &found->separate);
  if (!found->shared.file)
    find_shared(files, root, found->separate.file ? &found->separate : image, &found->shared);
}

void st_debug_files_deinit(st_debug_files *found) {
  st_elf_deinit(&found->separate);
  st_elf_deinit(&found->shared);
}

bool st_find_embedded_symbols(st_files *files, const st_elf *image, st_elf *found) {
  const Elf64_Shdr *section = st_elf_section(image, ".gnu_debugdata");
  uint8_t *packed = section ? st_elf_load(image, section->sh_offset, section->sh_size) : NULL;
  if (!packed)
    return false;
  ST_VECTOR(uint8_t) plain = {0};
  lzma_stream stream = {.next_in = packed, .avail_in = section->sh_size};
  lzma_ret status = lzma_stream_decoder(&stream, MOST_EMBEDDED_BYTES, 0);
  while (status == LZMA_OK && plain.count < MOST_EMBEDDED_BYTES && ST_RESERVE(&plain, CHUNK_SIZE)) {
    stream.next_out = plain.items + plain.count;
    stream.avail_out = CHUNK_SIZE;
    status = lzma_code(&stream, LZMA_FINISH);
    plain.count = stream.total_out;
  }
  lzma_end(&stream);
  st_file *file = status == LZMA_STREAM_END ? st_files_copy(files, plain.items, plain.count) : NULL;
  ST_FREE(&plain);
  free(packed);
  return st_elf_init(found, file, 0);
}
