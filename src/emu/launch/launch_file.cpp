#include "emu/launch/launch_file.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <map>
#include <set>

#include "emu/float_formats.h"
#include "emu/launch/images.h"
#include "emu/launch/json_fields.h"
#include "support/bits.h"
#include "support/error.h"
#include "support/file.h"

namespace comber::emu {
namespace {

/// Python writes NaN and Infinity as bare words, which JSON lacks. This makes them strings.
std::string quote_special_floats(std::string text) {
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (text[at] == '\\') ++at;
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || at >= text.size() || text.compare(at, word.size(), word) != 0) continue;
      text.replace(at, word.size(), fmt::format("\"{}\"", word));
      at += word.size() + 1;
    }
  }
  return text;
}

Json parse_json(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const std::string_view before = std::string_view(text).substr(0, std::max<size_t>(error.byte, 1) - 1);
    const std::string_view cause = error.what();
    throw Error({.line = static_cast<uint32_t>(std::count(before.begin(), before.end(), '\n') + 1),
                 .column = static_cast<uint32_t>(before.size() - before.rfind('\n')),
                 .message = fmt::format("not valid JSON: {}", cause.substr(cause.find(": ") + 2))});
  } catch (const Json::out_of_range&) {
    fail("not valid JSON: a number is too large");
  }
}

std::optional<double> tolerance(const Json& entry, const char* key) {
  if (!entry.contains(key)) return std::nullopt;
  if (!entry[key].is_number() || entry[key].get<double>() < 0) fail("'{}' must be a number, at least 0", key);
  return entry[key].get<double>();
}

std::string resolve(const std::string& folder, const std::string& path) {
  return path.starts_with('/') ? path : folder + path;
}

Array load_array(const std::string& path) {
  try {
    return parse_npy(read_file(path));
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

Expectation read_expectation(const Json& entry, const std::string& path, size_t buffer_bytes) {
  Expectation expectation{.array = load_array(path),
                          .rtol = tolerance(entry, "rtol"),
                          .atol = tolerance(entry, "atol"),
                          .ulp = tolerance(entry, "ulp")};
  if (expectation.array.bytes.size() != buffer_bytes) {
    fail("the buffer has {} bytes, but the expected array has {}", buffer_bytes, expectation.array.bytes.size());
  }
  if (entry.contains("as")) {
    if (to_text(entry["as"], "as") != "bf16" || expectation.array.type.bytes != 2) {
      fail("'as' must be \"bf16\", on an array of 16-bit elements");
    }
    expectation.array.type.kind = ElementType::Kind::bf16;
  }
  if (entry.contains("stride") || entry.contains("compare")) {
    expectation.stride = to_count<uint64_t>(required(entry, "stride"), "stride", 1);
    expectation.compared = to_count<uint64_t>(required(entry, "compare"), "compare", 1);
  }
  return expectation;
}

std::vector<uint8_t> parse_hex(const std::string& text) {
  std::vector<uint8_t> bytes(text.size() / 2);
  bool valid = text.size() % 2 == 0;
  for (size_t i = 0; valid && i < bytes.size(); ++i) {
    const char* digits = &text[2 * i];
    valid = std::from_chars(digits, digits + 2, bytes[i], 16).ptr == digits + 2;
  }
  if (!valid) fail("'bytes' must be pairs of hexadecimal digits");
  return bytes;
}

uint64_t integer_bits(const Json& value, const std::string& key, unsigned width) {
  const bool fits = value.is_number_unsigned() ? value.get<uint64_t>() <= low_mask(width)
                                               : value.is_number_integer() && fits_signed(value.get<int64_t>(), width);
  if (!fits) fail("'{}' must be a whole number that fits {} bits", key, width);
  return value.get<uint64_t>();
}

uint64_t float_bits(const Json& value, const std::string& key, unsigned width) {
  const bool is_special = value == "NaN" || value == "Infinity" || value == "-Infinity";
  if (!value.is_number() && !is_special) fail("'{}' must be a number, NaN, Infinity or -Infinity", key);
  const double number = is_special ? std::stod(value.get<std::string>()) : value.get<double>();
  return width == 64 ? std::bit_cast<uint64_t>(number) : (width == 32 ? f32_format : f16_format).encode(number);
}

std::vector<uint8_t> read_scalar(const std::string& key, const Json& value) {
  unsigned width = 0;
  std::from_chars(key.data() + 1, key.data() + key.size(), width);
  const uint64_t bits = key[0] == 'i' ? integer_bits(as_whole(value), key, width) : float_bits(value, key, width);
  std::vector<uint8_t> bytes(width / 8);
  std::memcpy(bytes.data(), &bits, bytes.size());
  return bytes;
}

std::vector<Argument::Pointer> read_pointers(const Json& entry, size_t buffer_bytes, size_t part) {
  std::vector<Argument::Pointer> offsets;
  if (!entry.contains("pointers")) return offsets;
  if (!entry["pointers"].is_array()) fail("'pointers' must be a list of offsets");
  for (const Json& written : entry["pointers"]) {
    const auto offset = to_count<uint64_t>(written, "pointers");
    if (offset % 8 != 0 || offset / 8 >= buffer_bytes / 8)
      fail("'pointers' takes multiples of 8 inside the buffer, which has {} bytes", buffer_bytes);
    if (!offsets.empty() && offset <= offsets.back().at) fail("'pointers' must be in rising order");
    offsets.push_back({offset, part});
  }
  return offsets;
}

/// JSON has no hexadecimal numbers, and not every writer keeps 64 bits.
uint64_t to_address(const Json& value) {
  if (!value.is_string()) return to_count<uint64_t>(value, "at");
  const std::string text = value.get<std::string>();
  uint64_t address = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + std::min<size_t>(text.size(), 2), end, address, 16);
  if (!text.starts_with("0x") || stop != end || error != std::errc())
    fail("'at' takes a number, or a string such as \"0x10000\"");
  return address;
}

template <typename T>
std::vector<T> load_table(const Json& root, const char* key, const std::string& folder, size_t rows) {
  if (!root.contains(key)) return {};
  const Array array = load_array(resolve(folder, to_text(root[key], key)));
  if (array.type.bytes != sizeof(T) || array.bytes.size() % (rows * sizeof(T)) != 0)
    fail("'{}' must be an array of {}-bit elements, in a multiple of {}", key, 8 * sizeof(T), rows);
  std::vector<T> table(array.bytes.size() / sizeof(T));
  std::ranges::copy(array.bytes, reinterpret_cast<uint8_t*>(table.data()));
  return table;
}

ShaderLaunch read_shader(const Json& root, const std::string& folder) {
  allow_keys(root, {"module", "stage", "lanes", "wave_size", "float_mode", "sgprs", "vgprs", "active", "attributes",
                    "primitive_mask", "memory", "exports"});
  constexpr auto stages =
      std::to_array<std::string_view>({"compute", "pixel", "vertex", "geometry", "export", "hull", "local"});
  const auto* stage = std::ranges::find(stages, to_text(root["stage"], "stage"));
  if (stage == stages.end()) fail("'stage' must be pixel, vertex, geometry, hull, compute, export or local");
  ShaderLaunch shader{.stage = static_cast<ShaderStage>(stage - stages.begin()),
                      .lanes = to_count<uint32_t>(required(root, "lanes"), "lanes", 1)};
  if (shader.lanes > 1024) fail("a workgroup has at most 1024 lanes");
  shader.wave_size = to_count<uint32_t>(required(root, "wave_size"), "wave_size", 1);
  if (shader.wave_size % 32 != 0 || shader.wave_size > 64) fail("'wave_size' must be 32 or 64");
  if (root.contains("float_mode")) shader.float_mode = to_count<uint8_t>(root["float_mode"], "float_mode");
  if (root.contains("primitive_mask"))
    shader.primitive_mask = to_count<uint32_t>(root["primitive_mask"], "primitive_mask");
  shader.sgprs = load_table<uint32_t>(root, "sgprs", folder, 1);
  shader.vgprs = load_table<uint32_t>(root, "vgprs", folder, shader.lanes);
  shader.active = load_table<uint8_t>(root, "active", folder, shader.lanes);
  shader.attributes = load_table<uint32_t>(root, "attributes", folder, 12);
  return shader;
}

Launch read_geometry(const Json& root) {
  Launch launch{.kernel = to_text(required(root, "kernel"), "kernel"),
                .groups = to_triple<uint32_t>(required(root, "groups"), "groups", 1),
                .group_size = to_triple<uint32_t>(required(root, "group_size"), "group_size", 1)};
  if (root.contains("global_offset")) {
    launch.global_offset = to_triple<uint64_t>(root["global_offset"], "global_offset", 0);
  }
  if (root.contains("dimensions")) launch.dimensions = to_count<uint32_t>(root["dimensions"], "dimensions", 1);
  if (root.contains("dynamic_lds")) launch.dynamic_lds = to_count<uint32_t>(root["dynamic_lds"], "dynamic_lds");
  if (root.contains("stack")) launch.stack = to_count<uint32_t>(root["stack"], "stack");
  return launch;
}

}  // namespace

/// Reads the arguments, and then the buffers that their `addresses` lead to.
class LaunchFile::Reader {
 public:
  Reader(LaunchFile& file, std::string folder, bool recording)
      : launch_(file.launch_), storage_(file.storage_), folder_(std::move(folder)), recording_(recording) {}

  void read(const Json& arguments) {
    for (const Json& entry : arguments) entries_.push_back(&entry);
    launch_.arguments.resize(entries_.size());
    read_parts();
  }

  void read_shader_buffers(const Json& root, ShaderLaunch& shader) {
    const auto add = [&](const Json& entry, std::string name) {
      if (!entry.is_object() || !entry.contains("buffer")) fail("{} must be an object with 'buffer'", name);
      entries_.push_back(&entry);
      launch_.other_buffers.push_back({.name = std::move(name)});
      return entries_.size() - 1;
    };
    if (root.contains("memory")) {
      if (!root["memory"].is_array()) fail("'memory' must be a list");
      for (const Json& entry : root["memory"]) {
        const size_t index = add(entry, fmt::format("memory {}", entries_.size()));
        shader.addresses[index] = to_address(required(entry, "at"));
      }
    }
    if (root.contains("exports")) {
      if (!root["exports"].is_object()) fail("'exports' must be an object");
      for (const auto& [target, entry] : root["exports"].items())
        shader.outputs[target] = add(entry, fmt::format("export '{}'", target));
    }
    read_parts();
  }

 private:
  void read_parts() {
    for (size_t index = 0; index < entries_.size(); ++index) about_part(index, [&] { read_part(index); });
    for (const Reference& reference : references_) about_part(reference.part, [&] { resolve_name(reference); });
  }

  struct Reference {
    size_t part;
    uint64_t at;
    std::string name;
  };

  Argument& part(size_t index) {
    const size_t count = launch_.arguments.size();
    return index < count ? launch_.arguments[index] : launch_.other_buffers[index - count];
  }

  template <typename Action>
  void about_part(size_t index, Action action) {
    try {
      action();
    } catch (const Error& error) {
      fail("{}: {}", launch_.part_name(index), error.what());
    }
  }

  void read_part(size_t index) {
    const Json& entry = *entries_[index];
    if (!entry.is_object()) fail("must be an object such as {{\"i32\": 1}}");
    Storage& storage = storage_.emplace_back();
    if (entry.contains("buffer")) {
      allow_keys(entry, {"buffer", "name", "pointers", "addresses", "descriptors", "expect", "rtol", "atol", "ulp",
                         "as", "stride", "compare", index < launch_.arguments.size() ? "buffer" : "at"});
      read_buffer(entry, "buffer", index, storage);
    } else if (texels_.contains(index)) {
      read_texels(entry, index, storage);
    } else if (entry.contains("image") || entry.contains("sampler")) {
      read_object(entry, index, storage);
    } else {
      part(index) = read_value(entry, storage);
    }
    if (entry.contains("addresses")) read_addresses(entry["addresses"], index);
    if (entry.contains("descriptors")) read_descriptors(entry["descriptors"], index);
  }

  /// An image's texels become a buffer of their own.
  Argument::Descriptor read_descriptor(const Json& entry, size_t index, std::string_view other_key) {
    if (!entry.contains("image")) {
      allow_keys(entry, {"sampler", other_key});
      return {.contents = read_sampler(required(entry, "sampler"))};
    }
    allow_keys(entry, {"image", "format", "size", "dim", "levels", "samples", "swizzle", "name", "expect", "rtol",
                       "atol", "ulp", "stride", "compare", other_key == "at" ? "at" : "image"});
    const Argument::Descriptor descriptor{.contents = read_image(entry), .texels = entries_.size()};
    texels_.insert(entries_.size());
    entries_.push_back(&entry);
    const std::string place = entry.contains("at") ? fmt::format("at {} in", entry["at"].dump()) : "of";
    launch_.other_buffers.push_back({.name = fmt::format("the image {} {}", place, launch_.part_name(index))});
    return descriptor;
  }

  void read_texels(const Json& entry, size_t index, Storage& storage) {
    read_buffer(entry, "image", index, storage);
    if (const uint64_t bytes = read_image(entry).bytes(); bytes != storage.bytes.size())
      fail("its size and format take {} bytes, but the array has {}", bytes, storage.bytes.size());
  }

  /// OpenCL and HIP pass a pointer to the descriptor, which for an image the runtime's own words follow.
  void read_object(const Json& entry, size_t index, Storage& storage) {
    const Argument::Descriptor descriptor = read_descriptor(entry, index, "sampler");
    storage.bytes.resize(sizeof(ImageWords));
    if (const Image* image = std::get_if<Image>(&descriptor.contents)) {
      const auto more = std::bit_cast<std::array<uint8_t, 16>>(runtime_words(*image));
      storage.bytes.insert(storage.bytes.end(), more.begin(), more.end());
    }
    part(index) = {.kind = Argument::Kind::buffer, .bytes = storage.bytes, .descriptors = {descriptor}};
  }

  void read_descriptors(const Json& list, size_t index) {
    if (!list.is_array()) fail("'descriptors' must be a list");
    for (const Json& entry : list) {
      if (!entry.is_object()) fail("each of 'descriptors' is an object with 'at', and with 'image' or 'sampler'");
      Argument::Descriptor descriptor = read_descriptor(entry, index, "at");
      descriptor.at = to_count<uint32_t>(required(entry, "at"), "at");
      if (descriptor.at + descriptor.bytes() > part(index).bytes.size())
        fail("a descriptor at {} does not fit in {} bytes", descriptor.at, part(index).bytes.size());
      part(index).descriptors.push_back(descriptor);
    }
  }

  void read_buffer(const Json& entry, const char* key, size_t index, Storage& storage) {
    Array array = load_array(resolve(folder_, to_text(entry[key], key)));
    storage.type = array.type;
    storage.bytes = std::move(array.bytes);
    if (entry.contains("expect")) {
      storage.expected_path = resolve(folder_, to_text(entry["expect"], "expect"));
      if (!recording_) storage.expectation = read_expectation(entry, storage.expected_path, storage.bytes.size());
    }
    Argument& buffer = part(index);
    buffer.kind = Argument::Kind::buffer;
    buffer.bytes = storage.bytes;
    buffer.pointers = read_pointers(entry, storage.bytes.size(), index);
    if (!entry.contains("name")) return;
    const std::string name = to_text(entry["name"], "name");
    if (!named_.emplace(name, index).second) fail("two buffers have the name '{}'", name);
    buffer.name = fmt::format("buffer '{}'", name);
  }

  static Argument read_value(const Json& entry, Storage& storage) {
    const bool is_bytes = entry.contains("bytes");
    allow_keys(entry, {"i8", "i16", "i32", "i64", "f16", "f32", "f64", "bytes", "local", "null",
                       is_bytes ? "addresses" : "bytes", is_bytes ? "descriptors" : "bytes"});
    if (entry.size() != 1 + entry.count("addresses") + entry.count("descriptors")) fail("must give exactly one value");
    const std::string key = is_bytes ? "bytes" : entry.begin().key();
    const Json& value = entry[key];
    if (key == "local") return {.kind = Argument::Kind::local, .local_bytes = to_count<uint32_t>(value, key)};
    if (key == "null") {
      if (value != true) fail("'null' must be true");
      return {};
    }
    storage.bytes = is_bytes ? parse_hex(to_text(value, key)) : read_scalar(key, value);
    return {.kind = Argument::Kind::value, .bytes = storage.bytes};
  }

  void read_addresses(const Json& list, size_t index) {
    if (!list.is_array()) fail("'addresses' must be a list");
    std::set<uint64_t> taken;
    for (const Argument::Pointer& pointer : part(index).pointers) taken.insert(pointer.at);
    for (const Json& entry : list) {
      if (!entry.is_object() || entry.contains("buffer") == entry.contains("of"))
        fail("each of 'addresses' is an object with 'at', and with either 'buffer' or 'of'");
      const auto at = to_count<uint64_t>(required(entry, "at"), "at");
      const size_t size = part(index).bytes.size();
      if (size < 8 || at > size - 8) fail("an address at {} does not fit in {} bytes", at, size);
      const auto next = taken.lower_bound(at - std::min<uint64_t>(at, 7));
      if (next != taken.end() && *next < at + 8) fail("the addresses at {} and {} overlap", *next, at);
      taken.insert(at);
      if (entry.contains("of")) {
        allow_keys(entry, {"at", "of"});
        references_.push_back({index, at, to_text(entry["of"], "of")});
        continue;
      }
      part(index).pointers.push_back({at, entries_.size()});
      entries_.push_back(&entry);
      const std::string holder = index < launch_.arguments.size() ? launch_.part_name(index) : "another buffer";
      launch_.other_buffers.push_back({.name = fmt::format("the buffer whose address is at {} in {}", at, holder)});
    }
  }

  void resolve_name(const Reference& reference) {
    const auto found = named_.find(reference.name);
    if (found == named_.end()) fail("no buffer has the name '{}'", reference.name);
    part(reference.part).pointers.push_back({reference.at, found->second});
  }

  Launch& launch_;
  std::deque<Storage>& storage_;
  std::string folder_;
  bool recording_;
  std::vector<const Json*> entries_;  ///< By part.
  std::set<size_t> texels_;           ///< The parts that hold the texels of images.
  std::map<std::string, size_t> named_;
  std::vector<Reference> references_;
};

LaunchFile::LaunchFile(const std::string& path, Expected expected) {
  const Json root = parse_json(quote_special_floats(read_file(path)));
  if (!root.is_object()) fail("a launch file holds one JSON object");
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  const bool is_shader = root.contains("stage") && !root.contains("kernel");
  if (!is_shader) launch_ = read_geometry(root);
  if (root.contains("module")) module_ = resolve(folder, to_text(root["module"], "module"));
  if (is_shader) {
    Reader(*this, folder, expected == Expected::recorded)
        .read_shader_buffers(root, launch_.shader.emplace(read_shader(root, folder)));
    return;
  }

  const Json& entries = required(root, "args");
  if (!entries.is_array()) fail("'args' must be a list");
  Reader(*this, folder, expected == Expected::recorded).read(entries);
}

void LaunchFile::record() const {
  for (const Storage& buffer : storage_) {
    if (!buffer.expected_path.empty()) write_file(buffer.expected_path, to_npy(buffer.type, buffer.bytes));
  }
}

std::vector<std::string> LaunchFile::mismatches() const {
  std::vector<std::string> messages;
  for (size_t index = 0; index < storage_.size(); ++index) {
    const Storage& buffer = storage_[index];
    if (!buffer.expectation) continue;
    if (const auto mismatch = find_mismatch(buffer.bytes, *buffer.expectation)) {
      messages.push_back(fmt::format("{}: {}", launch_.part_name(index), *mismatch));
    }
  }
  return messages;
}

}  // namespace comber::emu
