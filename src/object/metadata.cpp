#include "object/metadata.h"

#include <llvm/BinaryFormat/MsgPackReader.h>
#include <llvm/BinaryFormat/MsgPackWriter.h>

#include "support/error.h"

namespace comber::object {
namespace {

namespace msgpack = llvm::msgpack;

// Each `visit_keys` lists a map's keys once, sorted, for both the reader and the writer.

/// A flag that is written even when it is false.
struct Always {
  bool& flag;
};

template <typename Visit>
void visit_keys(ArgumentMetadata& argument, Visit visit) {
  visit(".access", argument.access);
  visit(".actual_access", argument.actual_access);
  visit(".address_space", argument.address_space);
  visit(".is_const", argument.is_const);
  visit(".is_pipe", argument.is_pipe);
  visit(".is_restrict", argument.is_restrict);
  visit(".is_volatile", argument.is_volatile);
  visit(".name", argument.name);
  visit(".offset", argument.offset);
  visit(".pointee_align", argument.pointee_align);
  visit(".size", argument.size);
  visit(".type_name", argument.type_name);
  visit(".value_kind", argument.value_kind);
}

template <typename Visit>
void visit_keys(KernelMetadata& kernel, Visit visit) {
  Always uses_dynamic_stack{kernel.uses_dynamic_stack};
  visit(".agpr_count", kernel.agpr_count);
  visit(".args", kernel.args);
  visit(".cluster_dims", kernel.cluster_dims);
  visit(".device_enqueue_symbol", kernel.device_enqueue_symbol);
  visit(".group_segment_fixed_size", kernel.group_segment_fixed_size);
  visit(".kernarg_segment_align", kernel.kernarg_segment_align);
  visit(".kernarg_segment_size", kernel.kernarg_segment_size);
  visit(".kind", kernel.kind);
  visit(".language", kernel.language);
  visit(".language_version", kernel.language_version);
  visit(".max_flat_workgroup_size", kernel.max_flat_workgroup_size);
  visit(".max_num_workgroups_x", kernel.max_num_workgroups_x);
  visit(".max_num_workgroups_y", kernel.max_num_workgroups_y);
  visit(".max_num_workgroups_z", kernel.max_num_workgroups_z);
  visit(".name", kernel.name);
  visit(".private_segment_fixed_size", kernel.private_segment_fixed_size);
  visit(".reqd_workgroup_size", kernel.reqd_workgroup_size);
  visit(".sgpr_count", kernel.sgpr_count);
  visit(".sgpr_spill_count", kernel.sgpr_spill_count);
  visit(".symbol", kernel.symbol);
  visit(".uniform_work_group_size", kernel.uniform_work_group_size);
  visit(".uses_dynamic_stack", uses_dynamic_stack);
  visit(".vec_type_hint", kernel.vec_type_hint);
  visit(".vgpr_count", kernel.vgpr_count);
  visit(".vgpr_spill_count", kernel.vgpr_spill_count);
  visit(".wavefront_size", kernel.wavefront_size);
  visit(".workgroup_processor_mode", kernel.workgroup_processor_mode);
  visit(".workgroup_size_hint", kernel.workgroup_size_hint);
}

template <typename Visit>
void visit_keys(Metadata& metadata, Visit visit) {
  visit("amdhsa.kernels", metadata.kernels);
  visit("amdhsa.printf", metadata.printf_formats);
  visit("amdhsa.target", metadata.target);
  visit("amdhsa.version", metadata.version);
}

class Reader {
 public:
  explicit Reader(std::string_view bytes) : reader_(llvm::StringRef(bytes)) {}

  void read(uint32_t& value) { value = number(); }
  void read(bool& value) { value = number() != 0; }
  void read(Always& value) { read(value.flag); }
  void read(std::string_view& value) {
    // An assembler that guesses types makes a number or a flag of a name such as `n`.
    const msgpack::Object object = next();
    if (object.Kind == msgpack::Type::String) value = object.Raw;
    skip_contents(object);
  }
  template <typename T>
  void read(std::optional<T>& value) {
    read(value.emplace());
  }
  template <typename T>
  void read(std::vector<T>& values) {
    for (size_t left = length(msgpack::Type::Array); left != 0; --left) read(values.emplace_back());
  }
  template <size_t count>
  void read(std::array<uint32_t, count>& values) {
    if (length(msgpack::Type::Array) != count) damaged();
    for (uint32_t& value : values) read(value);
  }
  template <typename Map>
  void read(Map& map) {
    for (size_t left = length(msgpack::Type::Map); left != 0; --left) {
      std::string_view key;
      read(key);
      bool known = false;
      visit_keys(map, [&](std::string_view name, auto& value) {
        if (name != key) return;
        read(value);
        known = true;
      });
      if (!known) skip_contents(next());
    }
  }

 private:
  [[noreturn]] static void damaged() { fail("the metadata note is damaged"); }

  msgpack::Object next() {
    msgpack::Object object;
    llvm::Expected<bool> found = reader_.read(object);
    if (found && *found) return object;
    llvm::consumeError(found.takeError());
    damaged();
  }
  uint64_t number() {
    const msgpack::Object object = next();
    if (object.Kind == msgpack::Type::Boolean) return object.Bool ? 1 : 0;
    if (object.Kind != msgpack::Type::UInt && object.Kind != msgpack::Type::Int) damaged();
    return object.UInt;
  }
  size_t length(msgpack::Type kind) {
    const msgpack::Object object = next();
    if (object.Kind != kind) damaged();
    return object.Length;
  }
  static size_t children(const msgpack::Object& object) {
    if (object.Kind == msgpack::Type::Map) return 2 * object.Length;
    return object.Kind == msgpack::Type::Array ? object.Length : 0;
  }
  void skip_contents(const msgpack::Object& object) {
    for (size_t left = children(object); left != 0; --left) left += children(next());
  }

  msgpack::Reader reader_;
};

class Writer {
 public:
  Writer(llvm::raw_ostream& stream, std::span<const std::string_view> written_kernels)
      : stream_(stream), writer_(stream), written_kernels_(written_kernels) {}

  void write(uint32_t value) { writer_.write(uint64_t{value}); }
  void write(bool value) { writer_.write(value); }
  void write(std::vector<KernelMetadata>& /*kernels*/) {
    writer_.writeArraySize(written_kernels_.size());
    for (const std::string_view kernel : written_kernels_) stream_ << kernel;
  }
  void write(Always value) { writer_.write(value.flag); }
  void write(std::string_view value) { writer_.write(llvm::StringRef(value)); }
  template <typename T>
  void write(std::optional<T>& value) {
    if (value) write(*value);
  }
  template <typename T>
  void write(T& value) {
    if constexpr (requires { value.begin(); }) {
      writer_.writeArraySize(value.size());
      for (auto& element : value) write(element);
    } else {
      uint32_t count = 0;
      visit_keys(value, [&](std::string_view, const auto& field) { count += is_present(field); });
      writer_.writeMapSize(count);
      visit_keys(value, [&](std::string_view key, auto& field) {
        if (!is_present(field)) return;
        write(key);
        write(field);
      });
    }
  }

 private:
  static bool is_present(bool flag) { return flag; }
  static bool is_present(std::string_view text) { return !text.empty(); }
  static bool is_present(const std::vector<std::string_view>& texts) { return !texts.empty(); }
  template <typename T>
  static bool is_present(const std::optional<T>& value) {
    return value.has_value();
  }
  template <typename T>
  static bool is_present(const T&) {
    return true;
  }

  llvm::raw_ostream& stream_;
  msgpack::Writer writer_;
  std::span<const std::string_view> written_kernels_;
};

template <typename Map>
std::string write_map(const Map& map, std::span<const std::string_view> written_kernels) {
  std::string bytes;
  size_t size = 0;
  for (const std::string_view kernel : written_kernels) size += kernel.size();
  if (size != 0) bytes.reserve(size + 256);
  llvm::raw_string_ostream stream(bytes);
  stream.SetBufferSize(4096);
  // The writer changes nothing; it shares the reader's list of keys, which takes mutable references.
  Writer(stream, written_kernels).write(const_cast<Map&>(map));
  stream.flush();
  return bytes;
}

}  // namespace

Metadata read_metadata(std::string_view bytes) {
  Metadata metadata;
  Reader(bytes).read(metadata);
  return metadata;
}

std::string write_kernel_metadata(const KernelMetadata& kernel) { return write_map(kernel, {}); }

std::string write_metadata(const Metadata& metadata, std::span<const std::string_view> written_kernels) {
  return write_map(metadata, written_kernels);
}

}  // namespace comber::object
