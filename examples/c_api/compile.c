/* compile CHIP IN OUT: compiles LLVM IR to a code object, and prints each kernel's registers. */
#include <comber.h>
#include <stdio.h>
#include <stdlib.h>

static char* read_whole(const char* path, size_t* size) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return NULL;
  fseek(file, 0, SEEK_END);
  const long length = ftell(file);
  rewind(file);
  char* bytes = length < 0 ? NULL : malloc(length + 1);
  if (bytes != NULL) *size = fread(bytes, 1, length, file);
  fclose(file);
  return bytes;
}

static bool write_whole(const char* path, const char* bytes, size_t size) {
  FILE* file = fopen(path, "wb");
  if (file == NULL) return false;
  const bool written = fwrite(bytes, 1, size, file) == size;
  return fclose(file) == 0 && written;
}

int main(int count, char** words) {
  if (count != 4) {
    fputs("usage: compile CHIP IN OUT\n", stderr);
    return 2;
  }
  size_t size = 0;
  char* module = read_whole(words[2], &size);
  if (module == NULL) {
    perror(words[2]);
    return 1;
  }

  comber_options options = comber_default_options();
  options.cpu = words[1];
  options.name = words[2];
  const comber_result* result = comber_compile(module, size, &options);
  for (size_t i = 0; i < result->diagnostic_count; ++i) fprintf(stderr, "%s\n", result->diagnostics[i].text);
  for (size_t i = 0; i < result->kernel_count; ++i) {
    printf("%s: %u VGPRs, %u waves\n", result->kernels[i].name, result->kernels[i].vgprs, result->kernels[i].waves);
  }
  bool done = result->status == COMBER_SUCCESS;
  if (done && !write_whole(words[3], result->output, result->output_size)) {
    perror(words[3]);
    done = false;
  }
  comber_free(result);
  free(module);
  return done ? 0 : 1;
}
