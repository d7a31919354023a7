#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "emu/device.h"
#include "hip/streams.h"

namespace comber::hip {

class Runtime;

/// A hipFunction_t.
struct Function {
  const emu::Module* module;
  const object::Kernel* kernel;
  const char* name = nullptr;
};

/// A hipModule_t, or the device code of one of the program's source files.
struct Module {
  struct ManagedVariable {
    std::string name;
    void* memory;
  };

  const char* image = nullptr;  ///< Of the program's own code, which is loaded when it is first used.
  const emu::Module* loaded = nullptr;
  std::map<std::string, Function, std::less<>> functions;
  std::vector<ManagedVariable> managed;
};

/// The program's device code, and the host's addresses by which it names kernels and variables.
class Modules {
 public:
  explicit Modules(Runtime& runtime) : runtime_(runtime) {}

  Module* add_image(const char* image) { return modules_.add({image}); }
  /// Takes a code object or an offload bundle.
  Module* load(std::string_view image);
  void unload(Module* module);
  void add_kernel(const void* stub, Module* module, const char* name);
  void add_variable(const void* shadow, Module* module, const char* name);
  void add_managed(void** pointer, Module* module, const char* name, uint64_t size);
  /// Gives the variables of the program's own code their first values again.
  void reset();

  // These refuse what they cannot find.
  const Function& function(Module* module, const char* name);
  const Function& function(const void* stub);
  const Function& checked(const Function* function) const;
  emu::Module::Variable variable(Module* module, const char* name);
  emu::Module::Variable variable(const void* shadow);

 private:
  struct Symbol {
    Module* module;
    const char* name;
  };

  const emu::Module& load_code(std::string_view image);
  const emu::Module& loaded(Module* module);
  void unload_code(Module& module);

  Runtime& runtime_;
  Handles<Module> modules_;
  std::unordered_map<const void*, Symbol> kernels_;
  std::unordered_map<const void*, Symbol> variables_;
  std::unordered_map<const void*, emu::Module::Variable> managed_;
  std::unordered_set<const Function*> functions_;
};

}  // namespace comber::hip
