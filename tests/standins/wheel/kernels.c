// Finds the real kernels' signatures, so that the simulated driver can say how many arguments each has, and how large.
//
//   wrapper -> fat binary -> a compressed ELF file for each GPU -> a section ".nv.info.KERNEL" -> an attribute for each argument
#include "kernels.h"

#include <elf.h>
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t ZSTD_decompress(void *to, size_t room, const void *from, size_t bytes);
int LZ4_decompress_safe(const char *from, char *to, int bytes, int room);

typedef struct { uint32_t magic, version; const char *fat_binary; } Wrapper;
typedef struct { uint32_t magic; uint16_t version, header_bytes; uint64_t bytes; } FatBinary;
typedef struct {
  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t bytes;
  uint32_t packed_bytes, unused[2], architecture, name[2];
  uint64_t flags, reserved, unpacked_bytes;
} Entry;
typedef struct { uint8_t format, name; uint16_t bytes; } Attribute;
typedef struct { uint32_t index; uint16_t ordinal, offset; uint32_t flags; } Argument;

enum { ELF_ENTRY = 2, SIMULATED_ARCHITECTURE = 90, LZ4 = 0x2000, ZSTD = 0x8000 };
enum { SIZED_FORMAT = 4, ARGUMENT = 0x17, LARGE_ARGUMENT = 0x45, MOST_ARGUMENTS = 1024 };
static const char INFO[] = ".nv.info.";

static void *kernels;

static int compare(const void *one, const void *other) {
  const void *left = ((const Kernel *)one)->host_function, *right = ((const Kernel *)other)->host_function;
  return (left > right) - (left < right);
}

void *__cudaRegisterFatBinary(const void *wrapper) {
  Image *image = malloc(sizeof *image);
  *image = (Image){.wrapper = wrapper};
  return image;
}

void __cudaRegisterFunction(Image *image, const void *host_function, const char *name) {
  Kernel *kernel = malloc(sizeof *kernel);
  *kernel = (Kernel){host_function, name, image};
  tsearch(kernel, &kernels, compare);
}

void __cudaRegisterVar(void) {}
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}

Kernel *kernel_of(const void *host_function) {
  Kernel **found = tfind(&(Kernel){host_function}, &kernels, compare);
  if (!found) errx(1, "no kernel is registered at %p", host_function);
  return *found;
}

// The newest that the simulated device could run.
static const Entry *best_entry(const Wrapper *wrapper) {
  const FatBinary *header = (const FatBinary *)wrapper->fat_binary;
  const char *next = wrapper->fat_binary + header->header_bytes, *end = next + header->bytes;
  const Entry *best = NULL;
  while (next < end) {
    const Entry *entry = (const Entry *)next;
    next += entry->header_bytes + entry->bytes;
    if (entry->kind != ELF_ENTRY || entry->architecture > SIMULATED_ARCHITECTURE) continue;
    if (!best || entry->architecture > best->architecture) best = entry;
  }
  if (!best) errx(1, "a fat binary has no code for the simulated device");
  return best;
}

static char *unpack(const Entry *entry) {
  const char *packed = (const char *)entry + entry->header_bytes;
  if (!(entry->flags & (LZ4 | ZSTD))) return memcpy(malloc(entry->bytes), packed, entry->bytes);
  char *file = malloc(entry->unpacked_bytes);
  size_t bytes = entry->flags & ZSTD ? ZSTD_decompress(file, entry->unpacked_bytes, packed, entry->packed_bytes)
                                     : LZ4_decompress_safe(packed, file, entry->packed_bytes, entry->unpacked_bytes);
  if (bytes != entry->unpacked_bytes) errx(1, "cannot unpack a fat binary");
  return file;
}

static void declare(FILE *ptx, const char *name, const char *next, const char *end) {
  unsigned sizes[MOST_ARGUMENTS] = {0};
  while (next < end) {
    const Attribute *attribute = (const Attribute *)next;
    const Argument *argument = (const Argument *)(attribute + 1);
    next += sizeof *attribute + (attribute->format == SIZED_FORMAT ? attribute->bytes : 0);
    if (attribute->name == ARGUMENT) sizes[argument->ordinal] = argument->flags >> 18;
    if (attribute->name == LARGE_ARGUMENT) sizes[argument->ordinal] = argument->flags & 0xffff;
  }
  fprintf(ptx, ".entry %s(", name);
  for (int i = 0; sizes[i]; i++) fprintf(ptx, "%s.param .b8 p%d[%u]", i ? ", " : "", i, sizes[i]);
  fputs(") {}\n", ptx);
}

char *declare_kernels(const Image *image) {
  char *file = unpack(best_entry(image->wrapper)), *text;
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
  size_t length;
  FILE *ptx = open_memstream(&text, &length);
  for (int i = 0; i < header->e_shnum; i++) {
    const char *name = file + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
    const char *contents = file + sections[i].sh_offset;
    if (!strncmp(name, INFO, strlen(INFO))) declare(ptx, name + strlen(INFO), contents, contents + sections[i].sh_size);
  }
  fclose(ptx);
  free(file);
  return text;
}
