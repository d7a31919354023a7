#include "object/bundle.h"

#include <elf.h>
#include <llvm/Support/Compression.h>
#include <llvm/Support/Error.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "object/code_object.h"
#include "support/error.h"

namespace comber::object {
namespace {

constexpr std::string_view plain_magic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view compressed_magic = "CCOB";
constexpr uint64_t largest_bundle = uint64_t{2} << 30;

/// Takes a little-endian number from the front; zero if the bytes run out.
uint64_t take_number(std::string_view& bytes, size_t size) {
  uint64_t value = 0;
  if (bytes.size() >= size) std::memcpy(&value, bytes.data(), size);
  bytes.remove_prefix(std::min(size, bytes.size()));
  return value;
}

// The magic words also occur as ordinary text, so whatever is not a whole bundle is passed over.

void read_plain(std::string_view bundle, std::string_view magic, std::vector<BundledCode>& found) {
  std::string_view header = bundle.substr(plain_magic.size());
  for (uint64_t left = take_number(header, 8); left != 0; --left) {
    const uint64_t offset = take_number(header, 8);
    const uint64_t size = take_number(header, 8);
    const uint64_t name_size = take_number(header, 8);
    if (name_size == 0 || name_size > header.size() || offset > bundle.size() || size > bundle.size() - offset) return;
    const std::string_view name = header.substr(0, name_size);
    header.remove_prefix(name_size);
    const size_t target = name.find("-gfx");
    if (target == std::string_view::npos || !bundle.substr(offset, size).starts_with(magic)) continue;
    found.push_back({std::string(name.substr(target + 1)), std::string(bundle.substr(offset, size))});
  }
}

/// Version 1 does not record its own size, so it must end with the file. Version 3 has sizes of 64 bits.
void read_compressed(std::string_view bundle, std::string_view magic, std::vector<BundledCode>& found) {
  std::string_view rest = bundle.substr(compressed_magic.size());
  const uint64_t version = take_number(rest, 2);
  const uint64_t method = take_number(rest, 2);
  if (version < 1 || version > 3 || method > 1) return;
  const size_t size_bytes = version == 3 ? 8 : 4;
  const uint64_t total = version == 1 ? bundle.size() : take_number(rest, size_bytes);
  const uint64_t unpacked_size = take_number(rest, size_bytes);
  take_number(rest, 8);  // A hash.
  if (total > bundle.size() || bundle.size() - total > rest.size() || unpacked_size > largest_bundle) return;
  rest.remove_suffix(bundle.size() - total);

  namespace compression = llvm::compression;
  llvm::SmallVector<uint8_t, 0> unpacked;
  const llvm::ArrayRef packed(reinterpret_cast<const uint8_t*>(rest.data()), rest.size());
  const compression::Format format = method == 0 ? compression::Format::Zlib : compression::Format::Zstd;
  if (llvm::errorToBool(compression::decompress(format, packed, unpacked, unpacked_size))) return;
  const std::string_view plain(reinterpret_cast<const char*>(unpacked.data()), unpacked.size());
  if (plain.starts_with(plain_magic)) read_plain(plain, magic, found);
}

template <typename T>
T read_at(const char* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

uint64_t plain_size(const char* start) {
  const char* entry = start + plain_magic.size() + 8;
  uint64_t end = 0;
  for (auto left = read_at<uint64_t>(entry - 8); left != 0; --left) {
    const auto [offset, size, name_size] = read_at<std::array<uint64_t, 3>>(entry);
    entry += 24 + name_size;
    end = std::max<uint64_t>({end, offset + size, static_cast<uint64_t>(entry - start)});
  }
  return end;
}

uint64_t elf_size(const char* start) {
  const auto header = read_at<Elf64_Ehdr>(start);
  uint64_t end = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr), sizeof header);
  for (unsigned index = 0; index < header.e_shnum; ++index) {
    const auto section = read_at<Elf64_Shdr>(start + header.e_shoff + index * sizeof(Elf64_Shdr));
    if (section.sh_type != SHT_NOBITS) end = std::max(end, section.sh_offset + section.sh_size);
  }
  return end;
}

}  // namespace

std::string_view image_at(const char* start) {
  const auto starts_with = [&](std::string_view magic) { return std::strncmp(start, magic.data(), magic.size()) == 0; };
  if (starts_with(ELFMAG)) return {start, elf_size(start)};
  if (starts_with(plain_magic)) return {start, plain_size(start)};
  if (!starts_with(compressed_magic)) return {};
  const auto version = read_at<uint16_t>(start + 4);
  if (version != 2 && version != 3) fail("a compressed bundle of version {} does not say how long it is", version);
  return {start, version == 2 ? read_at<uint32_t>(start + 8) : read_at<uint64_t>(start + 8)};
}

std::vector<BundledCode> find_bundled_code(std::string_view file, std::string_view magic) {
  std::vector<BundledCode> found;
  size_t plain = file.find(plain_magic);
  size_t compressed = file.find(compressed_magic);
  while (plain != compressed) {
    if (plain < compressed) {
      read_plain(file.substr(plain), magic, found);
      plain = file.find(plain_magic, plain + 1);
    } else {
      read_compressed(file.substr(compressed), magic, found);
      compressed = file.find(compressed_magic, compressed + 1);
    }
  }
  return found;
}

}  // namespace comber::object
