// Preloaded into RADV, this takes the place of LLVM 19's back end. The shell command STAND_IN gets each module on its
// standard input and the chip in CHIP, and prints the object.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MANAGERS = 8, VTABLE_HEAD = 2, VTABLE_ENTRIES = 64 };

static struct {
  void *manager, *stream;
} outputs[MOST_MANAGERS];
static int output_count;

_Noreturn static void fail(const char *what) {
  fprintf(stderr, "error: the stand-in %s\n", what);
  exit(1);
}

static void *llvm(const char *name) {
  void *found = dlsym(dlopen("libLLVM.so.19.1", RTLD_NOW | RTLD_NOLOAD), name);
  if (!found) fail("needs LLVM 19");
  return found;
}

// The driver makes a pass manager for each stream, and runs it for each shader.
static bool add_passes(void *machine, void *manager, void *stream) {
  if (output_count == MOST_MANAGERS) fail("has too many pass managers");
  outputs[output_count].manager = manager;
  outputs[output_count++].stream = stream;
  (void)machine;
  return false;
}

void *LLVMCreateTargetMachine(void *target, const char *triple, const char *chip, const char *features, int level,
                              int relocation, int model) {
  __typeof__(LLVMCreateTargetMachine) *create = llvm(__func__);
  void ***machine = create(target, triple, chip, features, level, relocation, model);
  void **table = malloc(sizeof(void *[VTABLE_HEAD + VTABLE_ENTRIES]));
  memcpy(table, *machine - VTABLE_HEAD, sizeof(void *[VTABLE_HEAD + VTABLE_ENTRIES]));
  *machine = table + VTABLE_HEAD;
  setenv("CHIP", chip, true);
  for (int i = 0; i < VTABLE_ENTRIES; ++i) {
    Dl_info entry;
    if (!dladdr((*machine)[i], &entry) || !entry.dli_sname || !strstr(entry.dli_sname, "addPassesToEmitFile")) continue;
    (*machine)[i] = add_passes;
    return machine;
  }
  fail("finds no addPassesToEmitFile");
}

bool run_passes(void *manager, void *module) __asm__("_ZN4llvm6legacy11PassManager3runERNS_6ModuleE");

bool run_passes(void *manager, void *module) {
  int (*write_bitcode)(void *, const char *) = llvm("LLVMWriteBitcodeToFile");
  void (*write_bytes)(void *, const char *, size_t) = llvm("_ZN4llvm11raw_ostream5writeEPKcm");
  int own = output_count - 1;
  while (own >= 0 && outputs[own].manager != manager) --own;
  if (own < 0 || write_bitcode(module, "stand_in.bc") != 0) fail("cannot take the module");
  unsetenv("LD_PRELOAD");
  FILE *object = popen("eval \"$STAND_IN\" < stand_in.bc", "r");
  char bytes[4096];
  for (size_t size; object && (size = fread(bytes, 1, sizeof bytes, object)) > 0;)
    write_bytes(outputs[own].stream, bytes, size);
  if (!object || pclose(object) != 0) fail("got no object");
  return true;
}
