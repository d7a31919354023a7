#include <llvm/BinaryFormat/MsgPackDocument.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include "object/metadata.h"
#include "support/error.h"

namespace comber::object {
namespace {

namespace msgpack = llvm::msgpack;
namespace yaml = llvm::yaml;

constexpr unsigned deepest_nesting = 32;

/// Builds a document from YAML. LLVM's own conversion prints its errors, and recurses without a limit.
class YamlReader {
 public:
  explicit YamlReader(std::string_view text) : stream_(llvm::StringRef(text), sources_) {
    sources_.setDiagHandler(keep_first_error, &error_);
  }

  std::string to_messagepack() {
    document_.getRoot() = convert(stream_.begin()->getRoot(), {}, 0);
    if (!error_.message.empty()) throw Error(error_);
    if (!document_.getRoot().isMap()) fail("the metadata must be a YAML map");
    std::string bytes;
    document_.writeToBlob(bytes);
    return bytes;
  }

 private:
  static void keep_first_error(const llvm::SMDiagnostic& found, void* context) {
    auto& error = *static_cast<Diagnostic*>(context);
    if (!error.message.empty()) return;
    error.line = found.getLineNo();
    error.message = "in the metadata: " + found.getMessage().str();
  }

  msgpack::DocNode convert_scalar(yaml::ScalarNode& node, llvm::StringRef key) {
    llvm::SmallVector<char, 64> storage;
    const llvm::StringRef text = node.getValue(storage);
    const bool is_name = key == ".name" || key == ".symbol" || key == ".type_name";
    if (!is_name && !node.getRawTag().ends_with("str")) {
      if (uint64_t number = 0; !text.getAsInteger(0, number)) return document_.getNode(number);
      if (int64_t number = 0; !text.getAsInteger(0, number)) return document_.getNode(number);
      if (text == "true" || text == "false") return document_.getNode(text == "true");
    }
    return document_.getNode(text, /*Copy=*/true);
  }

  msgpack::DocNode convert(yaml::Node* node, llvm::StringRef key, unsigned depth) {
    if (depth > deepest_nesting) fail("the metadata nests deeper than {} levels", deepest_nesting);
    if (auto* scalar = llvm::dyn_cast_or_null<yaml::ScalarNode>(node)) return convert_scalar(*scalar, key);
    if (auto* sequence = llvm::dyn_cast_or_null<yaml::SequenceNode>(node)) {
      msgpack::ArrayDocNode array = document_.getArrayNode();
      for (yaml::Node& element : *sequence) array.push_back(convert(&element, {}, depth + 1));
      return array;
    }
    if (auto* mapping = llvm::dyn_cast_or_null<yaml::MappingNode>(node)) {
      msgpack::MapDocNode map = document_.getMapNode();
      for (yaml::KeyValueNode& entry : *mapping) {
        auto* name = llvm::dyn_cast_or_null<yaml::ScalarNode>(entry.getKey());
        if (name == nullptr && !error_.message.empty()) throw Error(error_);
        if (name == nullptr) fail("a key in the metadata is not a name");
        const msgpack::DocNode converted = convert_scalar(*name, ".name");
        // PAL's registers go by their numbers, which a name may follow.
        uint64_t number = 0;
        const bool is_register = key == ".registers" && !converted.getString().split(' ').first.getAsInteger(0, number);
        map[is_register ? document_.getNode(number) : converted] =
            convert(entry.getValue(), converted.getString(), depth + 1);
      }
      return map;
    }
    return document_.getNode("");
  }

  llvm::SourceMgr sources_;
  Diagnostic error_;
  yaml::Stream stream_;
  msgpack::Document document_;
};

/// LLVM's document takes only names and numbers as keys, has no form for binary data, and recurses; it does not check
/// for these.
void require_printable(msgpack::Reader& reader, bool is_key, unsigned depth) {
  msgpack::Object object;
  llvm::Expected<bool> found = reader.read(object);
  if (!found || !*found) {
    llvm::consumeError(found.takeError());
    fail("the metadata note is damaged");
  }
  const msgpack::Type kind = object.Kind;
  if (depth > deepest_nesting || kind == msgpack::Type::Binary || kind == msgpack::Type::Extension ||
      (is_key && kind != msgpack::Type::String && kind != msgpack::Type::UInt)) {
    fail("the metadata note has no form in YAML");
  }
  if (kind != msgpack::Type::Array && kind != msgpack::Type::Map) return;
  for (size_t left = object.Length; left != 0; --left) {
    if (kind == msgpack::Type::Map) require_printable(reader, true, depth + 1);
    require_printable(reader, false, depth + 1);
  }
}

}  // namespace

void require_plain_metadata(std::string_view bytes) {
  msgpack::Reader reader{llvm::StringRef(bytes)};
  require_printable(reader, false, 0);
}

std::string metadata_to_yaml(std::string_view bytes) {
  require_plain_metadata(bytes);
  msgpack::Document document;
  if (!document.readFromBlob(bytes, /*Multi=*/false)) fail("the metadata note is damaged");
  std::string text;
  llvm::raw_string_ostream stream(text);
  document.toYAML(stream);
  return text;
}

std::string metadata_from_yaml(std::string_view text) { return YamlReader(text).to_messagepack(); }

}  // namespace comber::object
