/* Comber: a back end for AMD GPUs, from memory to memory.
 *
 * Every function may be called from any number of threads at once. None exits, aborts or prints: each gives a result
 * that says what happened, and that the caller passes to comber_free. Strings are UTF-8 and end with a zero byte.
 */
#ifndef COMBER_H
#define COMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COMBER_API __attribute__((visibility("default")))

typedef enum comber_status {
  COMBER_SUCCESS = 0,
  COMBER_REFUSED = 1,            /* The input is wrong or unsupported, or the launch failed. */
  COMBER_BAD_ARGUMENT = 2,       /* The options are wrong, such as an unknown chip. */
  COMBER_FINDINGS = 3,           /* The checker found a fault, or the emulator a race or the like. */
  COMBER_OVER_SCRATCH_LIMIT = 4, /* See comber_options.max_scratch. */
  COMBER_OUT_OF_MEMORY = 5
} comber_status;

typedef enum comber_file_type { COMBER_CODE_OBJECT = 0, COMBER_OBJECT = 1, COMBER_ASSEMBLY = 2 } comber_file_type;

/* When a multiplication and an addition may be fused: where the IR says `contract`, never, or always. */
typedef enum comber_fp_contract { COMBER_FP_STANDARD = 0, COMBER_FP_OFF = 1, COMBER_FP_FAST = 2 } comber_fp_contract;

/* Start from comber_default_options(). A null string is an empty one. */
typedef struct comber_options {
  const char* name;       /* Of the input, for messages. */
  const char* cpu;        /* A chip or a target id; if empty, the input must name one. */
  const char* attributes; /* As for -mattr. */
  const char* triple;
  comber_file_type file_type;
  comber_fp_contract fp_contract;
  uint32_t opt_level;           /* 0 to 3; the default is 3. */
  uint32_t code_object_version; /* 5 or 6; zero keeps the module's. */
  uint32_t threads;             /* Zero is one per core; the default is 1. The output does not depend on it. */
  uint32_t max_scratch;         /* Give up once a lane needs more bytes than this; the default is UINT32_MAX. */
  bool keep_assembly;           /* Also give the assembly of a binary output. */
  bool line_tables;             /* The default is true. */
  bool verify;                  /* Verify every pass, and check the result's waits. */
  bool pedantic;                /* comber_check also notes waits that are stronger than needed. */
} comber_options;

typedef enum comber_severity { COMBER_NOTE = 0, COMBER_WARNING = 1, COMBER_ERROR = 2 } comber_severity;

/* Empty strings and zeros are unknown. */
typedef struct comber_diagnostic {
  comber_severity severity;
  uint32_t line;
  uint32_t column;
  const char* file;
  const char* function;
  const char* message;
  const char* text; /* All of the above, as the command line prints it. */
} comber_diagnostic;

/* A kernel's needs include its callees'; its static counts of instructions do not. */
typedef struct comber_kernel {
  const char* name;
  const char* limit; /* What bounds `waves`: "chip", "vgprs", "sgprs" or "lds". */
  uint32_t waves;    /* Per SIMD, without dynamic LDS. */
  uint32_t vgprs;
  uint32_t agprs;
  uint32_t sgprs;
  uint32_t lds_bytes;
  uint32_t scratch_bytes; /* Per lane. */
  uint32_t spilled_vgprs;
  uint32_t spilled_sgprs;
  uint32_t code_bytes;
  uint32_t instructions;
  uint32_t waits;
  uint32_t nops;
} comber_kernel;

/* It owns all that it points to. Its strings and `output` are never null. */
typedef struct comber_result {
  comber_status status;
  uint32_t needed_scratch; /* With COMBER_OVER_SCRATCH_LIMIT: at least this many bytes. */
  const char* output;      /* A zero byte follows it. */
  size_t output_size;
  const char* assembly; /* With comber_options.keep_assembly. */
  const char* target;   /* The target id. */
  const comber_diagnostic* diagnostics;
  size_t diagnostic_count;
  const comber_kernel* kernels;
  size_t kernel_count;
} comber_result;

/* Such as "0.1.0". */
COMBER_API const char* comber_version(void);

COMBER_API comber_options comber_default_options(void);

/* In all of these, null options are the defaults, and the result is never null. */

/* Compiles LLVM IR, as text or bitcode. */
COMBER_API const comber_result* comber_compile(const void* input, size_t size, const comber_options* options);

/* Finds missing waits and wait states in assembly text, an object file or a code object. The findings are the
 * diagnostics, and `output` has them as the JSON of `comber check --json`. */
COMBER_API const comber_result* comber_check(const void* input, size_t size, const comber_options* options);

/* Assembles text into a code object or an object file. `.include` is refused. */
COMBER_API const comber_result* comber_assemble(const void* input, size_t size, const comber_options* options);

/* Disassembles a code object or an object file. */
COMBER_API const comber_result* comber_disassemble(const void* input, size_t size, const comber_options* options);

typedef enum comber_argument_kind {
  COMBER_VALUE = 0,  /* `size` bytes at `data`, passed by value. */
  COMBER_BUFFER = 1, /* A pointer to `size` bytes at `data`, which the kernel changes in place. */
  COMBER_LOCAL = 2,  /* A pointer to `size` bytes of LDS. */
  COMBER_NULL = 3
} comber_argument_kind;

typedef struct comber_argument {
  comber_argument_kind kind;
  void* data;
  size_t size;
} comber_argument;

/* Zeros in `groups`, `group_size`, `dimensions`, `stack` and `step_limit` stand for the defaults. */
typedef struct comber_launch {
  const char* kernel; /* May be null if the code object has only one. */
  uint32_t groups[3];
  uint32_t group_size[3];
  uint64_t global_offset[3];
  uint32_t dimensions;
  uint32_t dynamic_lds;
  uint32_t stack;      /* Bytes per lane, for recursion. */
  uint64_t step_limit; /* Wave-instructions that may run without any wave ending. */
  const comber_argument* arguments;
  size_t argument_count;
  bool cooperative; /* All workgroups run at once, so they may wait for one another. */
} comber_launch;

/* Runs a kernel of a code object or an object file on the emulator. */
COMBER_API const comber_result* comber_run(const void* input, size_t size, const comber_launch* launch);

/* An emulated GPU, whose memory and modules last from one launch to the next. An address is passed to a kernel as a
 * COMBER_VALUE of eight bytes, and works wherever it is stored. Calls on one device take turns. */
typedef struct comber_device comber_device;

typedef struct comber_properties {
  uint32_t wave_size;
  uint32_t lds_bytes; /* The most that one workgroup may use. */
  uint32_t compute_units;
  uint32_t lanes_per_unit;
  uint32_t registers_per_unit;
} comber_properties;

/* The cycles are modelled, for short and for long memory latencies. They rank kernels, and are no run times. */
typedef struct comber_statistics {
  uint64_t instructions;
  uint64_t cycles_low_latency;
  uint64_t cycles_high_latency;
} comber_statistics;

/* `cpu` is a chip or a target id. */
COMBER_API const comber_result* comber_device_open(const char* cpu, comber_device** device);
/* Frees all that is on the device. Takes null too. */
COMBER_API void comber_device_close(comber_device* device);
COMBER_API comber_properties comber_device_properties(const comber_device* device);

/* Memory that starts as junk, and that the host cannot address. Reports call it `name`, which may be null. */
COMBER_API const comber_result* comber_device_allocate(comber_device* device, size_t size, const char* name,
                                                       uint64_t* address);
/* Lets kernels use the caller's memory in place, at the address `data`. It must last until it is released. */
COMBER_API const comber_result* comber_device_share(comber_device* device, void* data, size_t size, const char* name);
/* Takes the start of what was allocated or shared. */
COMBER_API const comber_result* comber_device_release(comber_device* device, uint64_t address);
COMBER_API const comber_result* comber_device_write(comber_device* device, uint64_t address, const void* data,
                                                    size_t size);
COMBER_API const comber_result* comber_device_read(comber_device* device, uint64_t address, void* data, size_t size);

/* Loads a code object or an object file, and runs its constructors. The result's `kernels` have their names, registers,
 * LDS, scratch and spills. */
COMBER_API const comber_result* comber_device_load(comber_device* device, const void* input, size_t size,
                                                   uint64_t* module);
/* Runs the module's destructors, and frees its variables. */
COMBER_API const comber_result* comber_device_unload(comber_device* device, uint64_t module);
/* `address` and `size` may be null. */
COMBER_API const comber_result* comber_device_variable(comber_device* device, uint64_t module, const char* name,
                                                       uint64_t* address, uint64_t* size);
/* As comber_run. `statistics` may be null, and the launch is then quicker. */
COMBER_API const comber_result* comber_device_launch(comber_device* device, uint64_t module,
                                                     const comber_launch* launch, comber_statistics* statistics);

/* Takes a result, or null. */
COMBER_API void comber_free(const comber_result* result);

#ifdef __cplusplus
}
#endif

#endif
